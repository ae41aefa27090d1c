/* The parts of "staleprof rewrite". */
#ifndef SP_CLI_REWRITE_REWRITE_H
#define SP_CLI_REWRITE_REWRITE_H

#include "rewrite/rewrite.h"

struct sp_rewrite_command {
    SP_ARRAY(const char *) paths;
    bool replaces_inputs; /* --in-place, which alone allows several paths and directories */
    const char *input;    /* the first path */
    const char *output;
    const char *profile;       /* null for the counts in the probe map */
    const char *saved_profile; /* of -w */
    struct sp_rewrite_options options;
    SP_ARRAY(const char *) exclusions; /* each a list of patterns, with commas between them */
    bool prints_statistics;
    uint32_t verbosity;
};

/* Fills a zeroed COMMAND.  Returns SP_CLI_PROCEED, or an exit status. */
int sp_rewrite_parse(int count, char **arguments, struct sp_rewrite_command *command);

/* Tells what was done: in short on stderr, and if asked in full on stdout.  COUNTS may be null. */
void sp_rewrite_print(const struct sp_rewrite_command *command, const struct sp_program *program,
                      const struct sp_counts *counts, const struct sp_rewrite_report *report);

#endif
