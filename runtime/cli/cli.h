/* What the commands share: exit statuses and the form of messages. */
#ifndef SP_CLI_CLI_H
#define SP_CLI_CLI_H

#include "base/error.h"

enum {
    SP_EXIT_SUCCESS = 0,
    SP_EXIT_BAD_INPUT = 1,
    SP_EXIT_BAD_USAGE = 2
};

/* Each gets its own name as ARGUMENTS[0], and returns the exit status. */
int sp_command_record(int count, char **arguments);
int sp_command_convert(int count, char **arguments);
int sp_command_merge(int count, char **arguments);
int sp_command_show(int count, char **arguments);
int sp_command_overlap(int count, char **arguments);
int sp_command_report(int count, char **arguments);
int sp_command_rewrite(int count, char **arguments);
int sp_command_flags(int count, char **arguments);

/* Prints "staleprof: MESSAGE" on stderr. */
void sp_cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Passes each note to sp_cli_say(). */
extern const struct sp_notes sp_cli_notes;

/* Prints the error and returns SP_EXIT_BAD_INPUT. */
int sp_cli_fail(const struct sp_error *error);

/* Prints the complaint with a pointer to COMMAND's help, and returns SP_EXIT_BAD_USAGE. */
int sp_cli_misuse(const char *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same for the '?' or ':' that getopt_long() just returned, its options starting with ":". */
int sp_cli_bad_option(const char *command, int result, char **arguments);

bool sp_cli_is_same_file(const char *left, const char *right);

/* The absolute path of a file that is built and installed beside the command, such as the sampler.
 * To be released with free(). */
char *sp_cli_find_companion(const char *name, struct sp_error *error);

/* Shows what long work is at, on a terminal only; null clears the line. */
void sp_cli_progress(const char *stage);

#endif
