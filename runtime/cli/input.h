/* A profile named on the command line. */
#ifndef SP_CLI_INPUT_H
#define SP_CLI_INPUT_H

#include "elf/linked_file.h"
#include "formats/io.h"

/* Reads a profile in any format, or the counts that the plugin gave a binary. */
struct sp_profile *sp_cli_read_profile(const char *path, struct sp_reading *reading,
                                       struct sp_error *error);

/* The map of a binary that has one; the caller frees it. */
struct sp_probe_map *sp_cli_read_probe_map(struct sp_elf *elf, struct sp_error *error);

#endif
