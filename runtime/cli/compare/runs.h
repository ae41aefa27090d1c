/* Runs one shell command, or two at once, and measures them. */
#ifndef SP_CLI_COMPARE_RUNS_H
#define SP_CLI_COMPARE_RUNS_H

#include <stdbool.h>

#include "base/error.h"
#include "cli/compare/activity.h"

enum {
    SP_STANDARD_OUTPUT,
    SP_STANDARD_ERROR,
    SP_STREAM_COUNT
};

struct sp_run_settings {
    bool is_pinned;    /* to one core, the same for all commands */
    bool is_watched;   /* fills in the activity, which disturbs the times */
    bool keeps_output; /* standard error is always kept */
    size_t padding;    /* bytes added to the environment, which move the stack */
    double time_limit; /* in seconds, after which the commands are killed; zero for none */
};

struct sp_run {
    const char *command;
    /* The results. */
    int status;         /* as from wait() */
    double cpu_seconds; /* with those of the descendants that were waited for */
    double elapsed_seconds;
    struct sp_activity activity;
    uint64_t printed[SP_STREAM_COUNT]; /* hashes */
    char complaint[160];               /* the last line of standard error */
};

/* Starts the COUNT runs, one or two, in order, and waits for them.  A command that fails is no
 * error here.  A signal that ends us ends the commands first. */
bool sp_runs_execute(struct sp_run *const *runs, size_t count,
                     const struct sp_run_settings *settings, struct sp_error *error);

/* Whether RUN succeeded; if not, ERROR tells how it ended. */
bool sp_run_check(const struct sp_run *run, struct sp_error *error);

/* A clock that only goes forward. */
double sp_runs_seconds_now(void);

#endif
