/* getopt_long() that never lets a later option silently replace an earlier one. */
#ifndef SP_CLI_OPTIONS_H
#define SP_CLI_OPTIONS_H

#include <getopt.h>

/* What they return for an option that comes again with another value. */
enum {
    SP_CLI_REPEATED = -2
};

/* Like getopt_long() and getopt_long_only(); SHORT_OPTIONS starts with ":" or "+:".  LISTS has the
 * codes of the options whose values the caller collects, ended by zero, or is null.  Hand what is
 * not one of your codes to sp_cli_bad_option(). */
int sp_cli_getopt(int count, char **arguments, const char *short_options,
                  const struct option *known, const int *lists);
int sp_cli_getopt_only(int count, char **arguments, const char *short_options,
                       const struct option *known, const int *lists);

/* Where a value is on the command line: it is the rest of one word. */
struct sp_cli_place {
    int word;
    int offset; /* past "-o" or "--output=", or zero if the value is a word of its own */
};

/* That of the option just returned.  It lasts only under "+:", which leaves the words in order. */
struct sp_cli_place sp_cli_place_of_value(char *const *arguments);

/* Complains of the '?', ':' or SP_CLI_REPEATED just returned, and returns SP_EXIT_BAD_USAGE. */
int sp_cli_bad_option(const char *command, int result, char **arguments);

/* That last complaint, for a parser of its own.  NAME has no dashes; a bare switch has a null
 * value. */
int sp_cli_repeated_option(const char *command, const char *name, const char *first_value,
                           const char *second_value);

#endif
