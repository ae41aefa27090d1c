/* What the parts of "staleprof record" share. */
#ifndef SP_CLI_RECORD_RECORD_H
#define SP_CLI_RECORD_RECORD_H

#include "attach/attacher.h"
#include "cli/cli.h"
#include "cli/flags.h"

enum sp_record_method {
    SP_METHOD_AUTO, /* the library, and attaching where it cannot be loaded */
    SP_METHOD_RUN_AHEAD,
    SP_METHOD_ATTACH,
    SP_METHOD_LBR,
    SP_METHOD_PERF
};

/* Which of the processes that outlive the command are waited for. */
enum sp_record_following {
    SP_FOLLOW_AUTO,
    SP_FOLLOW_ALL,
    SP_FOLLOW_NONE
};

enum {
    SP_RECORD_CONTINUE = -1, /* in place of an exit status */
    SP_RECORD_NOT_FOUND = 127
};

struct sp_record_request {
    const char *output;
    double overhead;
    double duration;      /* seconds; 0 for no limit */
    double min_agreement; /* percent; 0 for none */
    enum sp_record_method method;
    enum sp_record_following following;
    SP_ARRAY(const char *) binaries;
    struct sp_write_options write_options;
    bool is_quiet;
    bool is_raw;
    sp_words recipe; /* the whole command line, for the profile to tell how it was made */
    /* Either a command, or what to attach to. */
    char **command;
    sp_task_ids processes;
    const char *cgroup;
    /* Filled in later. */
    char *program;        /* the command's file */
    bool needs_attaching; /* the command itself does */
    char *cgroup_directory;
    char *directory; /* of the samples */
    char *perf_data;
};

static inline bool sp_record_uses_perf(const struct sp_record_request *request)
{
    return request->method == SP_METHOD_LBR || request->method == SP_METHOD_PERF;
}

/* options.c: returns SP_RECORD_CONTINUE, or the exit status. */
int sp_record_parse(struct sp_record_request *request, int count, char **arguments);

/* methods.c: settles the method for the command, and prepares its environment. */
bool sp_record_prepare_method(struct sp_record_request *request, struct sp_error *error);

/* Starts the command, under perf if that is the method.  As sp_child_start(). */
pid_t sp_record_start_command(const struct sp_record_request *request);

/* waiting.c: both record until it is time to stop.  *ATTACHER is set, unless there is no need of
 * one.  The first returns the command's status. */
int sp_record_command(const struct sp_record_request *request, struct sp_attacher **attacher);
bool sp_record_processes(struct sp_record_request *request, struct sp_attacher **attacher,
                         struct sp_error *error);

/* child.c: the command that is being recorded. */

/* The file that the shell would run for NAME, which the caller frees; null if there is none. */
char *sp_child_find(const char *name);

/* From here on, every signal that would end us is held back, so that the profile still gets
 * written and the samples removed. */
void sp_child_hold_signals(void);

/* Waits a moment for one of those, while ATTACHER, which may be null, samples.  Returns it or 0. */
int sp_child_next_signal(struct sp_attacher *attacher, siginfo_t *details);

/* Negative, with a message, on failure.  A quiet command has no input or output. */
pid_t sp_child_start(char *const *command, bool is_quiet);

/* Passes on the signals that were sent only to us, and returns the status as the shell would give
 * it.  Other children that end are reaped.  *WAS_ASKED_TO_END, if given, is set by Ctrl-C and such.
 */
int sp_child_wait(pid_t child, struct sp_attacher *attacher, bool *was_asked_to_end);

#endif
