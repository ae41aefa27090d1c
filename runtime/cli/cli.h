/* What the commands share: exit statuses, the form of messages, inputs and other programs. */
#ifndef SP_CLI_CLI_H
#define SP_CLI_CLI_H

#include <stdbool.h>

#include "base/error.h"
#include "cli/options.h"
#include "elf/linked_file.h"
#include "formats/io.h"

enum {
    SP_EXIT_SUCCESS = 0,
    SP_EXIT_BAD_INPUT = 1,
    SP_EXIT_BAD_USAGE = 2
};

/* Each gets its own name as ARGUMENTS[0], and returns the exit status. */
int sp_command_record(int count, char **arguments);
int sp_command_sampler(int count, char **arguments);
int sp_command_convert(int count, char **arguments);
int sp_command_merge(int count, char **arguments);
int sp_command_show(int count, char **arguments);
int sp_command_overlap(int count, char **arguments);
int sp_command_report(int count, char **arguments);
int sp_command_rewrite(int count, char **arguments);
int sp_command_flags(int count, char **arguments);
int sp_command_wrap(int count, char **arguments);
int sp_command_compare(int count, char **arguments);

/* Prints "staleprof: MESSAGE" on stderr. */
void sp_cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Passes each note to sp_cli_say(). */
extern const struct sp_notes sp_cli_notes;

/* Prints the error and returns SP_EXIT_BAD_INPUT. */
int sp_cli_fail(const struct sp_error *error);

/* Prints the complaint with a pointer to COMMAND's help, and returns SP_EXIT_BAD_USAGE. */
int sp_cli_misuse(const char *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns SP_EXIT_SUCCESS. */
int sp_cli_print_version(void);

/* Whether the file of -o can be written, which is better known before long work than after. */
bool sp_cli_check_output(const char *path, struct sp_error *error);

bool sp_cli_is_same_file(const char *left, const char *right);

/* Whether writing to one would lose what was written to the other.  They need not exist yet. */
bool sp_cli_is_same_output(const char *left, const char *right);

/* The absolute path of a file that is built and installed beside the command, such as the sampler.
 * The caller frees it. */
char *sp_cli_find_companion(const char *name, struct sp_error *error);

/* Shows what long work is at, on a terminal only; null clears the line. */
void sp_cli_progress(const char *stage);

/* "-" is standard input, unless a file has that name. */
const char *sp_cli_input_path(const char *name);

/* Reads a profile in any format, or the counts that the plugin gave a binary. */
struct sp_profile *sp_cli_read_profile(const char *path, struct sp_reading *reading,
                                       struct sp_error *error);

/* Notes in each recording of PROFILE that this staleprof made it, by a COMMAND of COUNT words. */
void sp_cli_note_command(struct sp_profile *profile, char *const *command, size_t count);

/* Says why ELF has no probe map. */
void sp_cli_explain_missing_map(const struct sp_elf *elf, struct sp_error *error);

/* Drops the branches that were recorded with the sampled addresses, or the build ids, or both. */
void sp_cli_forget(struct sp_profile *profile, bool branches, bool build_ids);

/* The map of a binary that has one; the caller frees it. */
struct sp_probe_map *sp_cli_read_probe_map(struct sp_elf *elf, struct sp_error *error);

#endif
