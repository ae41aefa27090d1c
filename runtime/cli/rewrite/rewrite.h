/* The parts of "staleprof rewrite". */
#ifndef SP_CLI_REWRITE_REWRITE_H
#define SP_CLI_REWRITE_REWRITE_H

#include "cli/rewrite/selection.h"
#include "formats/io.h"
#include "rewrite/rewrite.h"

struct sp_rewrite_command {
    SP_ARRAY(const char *) paths;
    bool replaces_inputs; /* --in-place, which alone allows several paths and directories */
    const char *input;    /* the first path */
    const char *output;
    const char *profile;       /* null for the counts in the probe map */
    const char *saved_profile; /* of -w */
    struct sp_rewrite_options options;
    struct sp_selection selection;
    struct sp_reading reading;
    bool ignores_branches;
    bool ignores_build_id;
    bool prints_statistics;
    uint32_t verbosity;
};

/* Fills a zeroed COMMAND.  Returns SP_CLI_PROCEED, or an exit status. */
int sp_rewrite_parse(int count, char **arguments, struct sp_rewrite_command *command);

/* Reads the profile that COMMAND names, as its options ask. */
struct sp_profile *sp_rewrite_read_profile(const struct sp_rewrite_command *command,
                                           struct sp_error *error);

enum sp_job_state {
    SP_JOB_READY, /* for the next step */
    SP_JOB_REWRITTEN,
    /* For all that follow, the job's error tells more. */
    SP_JOB_ALREADY_REWRITTEN,
    SP_JOB_NOT_EXERCISED,
    SP_JOB_NOTHING_TO_DO,
    SP_JOB_UNKNOWN,    /* to the profile */
    SP_JOB_REFUSED,    /* it would have to be built otherwise */
    SP_JOB_UNREADABLE, /* damaged, without code, or for another processor */
    SP_JOB_FAILED,
    SP_JOB_STATE_COUNT
};

/* The work on one binary.  The caller fills in the first three members, and zeroes the rest. */
struct sp_rewrite_job {
    const struct sp_rewrite_command *command;
    const char *input;
    struct sp_notes notes;
    enum sp_job_state state;
    struct sp_error error;
    struct sp_elf *elf;
    struct sp_program *program;
    struct sp_counts *counts; /* null in the random mode */
    struct sp_rewriter *rewriter;
    struct sp_selected selected;
};

/* The two steps.  PROFILE is the command's, or null. */
void sp_rewrite_job_open(struct sp_rewrite_job *job);
void sp_rewrite_job_run(struct sp_rewrite_job *job, const struct sp_profile *profile);
void sp_rewrite_job_destroy(struct sp_rewrite_job *job);

/* Returns the exit status. */
int sp_rewrite_in_place(const struct sp_rewrite_command *command);

/* Tells what was done: in short on stderr, and if asked in full on stdout. */
void sp_rewrite_print(const struct sp_rewrite_job *job, const char *output);

#endif
