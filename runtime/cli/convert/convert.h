/* The parts of "staleprof convert". */
#ifndef SP_CLI_CONVERT_CONVERT_H
#define SP_CLI_CONVERT_CONVERT_H

#include "cli/inputs.h"
#include "formats/io.h"

struct sp_convert_output {
    const char *path;
    struct sp_write_options options;
    const struct sp_format *format;
};

struct sp_convert_command {
    SP_ARRAY(const char *) inputs;
    SP_ARRAY(const char *) binaries;
    SP_ARRAY(const char *) symbol_lists;
    SP_ARRAY(struct sp_convert_output) outputs; /* of -o, then of -w */
    struct sp_input_options reading;
    const char *event;
    const char *dwarf_package;
    uint32_t pid;
    bool ignores_branches;
    bool ignores_build_id;
};

/* Fills a zeroed COMMAND.  Returns SP_CLI_PROCEED, or an exit status. */
int sp_convert_parse(int count, char **arguments, struct sp_convert_command *command);
void sp_convert_command_destroy(struct sp_convert_command *command);

/* binaries.c: makes one profile of INPUTS, one for each of the command's, joined to its binaries.
 * INPUTS are used up, but remain the caller's to free. */
struct sp_profile *sp_convert_join(const struct sp_convert_command *command,
                                   struct sp_profile **inputs, struct sp_error *error);

#endif
