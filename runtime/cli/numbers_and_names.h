/* Values on the command line, and names on the terminal. */
#ifndef SP_CLI_NUMBERS_AND_NAMES_H
#define SP_CLI_NUMBERS_AND_NAMES_H

#include "base/arena.h"
#include "formats/io.h"

/* What the parsers of options return if the command is to go on, in place of an exit status. */
enum {
    SP_CLI_PROCEED = -1
};

/* Decimal digits only. */
bool sp_cli_parse_count(const char *text, uint32_t *count);

/* A decimal number, which may have a sign, and "%" after it. */
bool sp_cli_parse_percent(const char *text, double *percent);

/* A decimal number from 0.000001 to 1000000000, as a multiple of 1 / SP_WEIGHT_ONE. */
bool sp_cli_parse_weight(const char *text, uint64_t *weight);

/* Fills OPTIONS from the values of --format and --gcov-version, either of which may be null.
 * Returns SP_CLI_PROCEED, or an exit status after a complaint. */
int sp_cli_choose_format(const char *command, const char *format, const char *gcov_version,
                         struct sp_write_options *options);

/* For --help. */
void sp_cli_print_formats(void);

/* Writes TEXT to standard output, and destroys it. */
void sp_cli_print(struct sp_buffer *text);

/* A copy of TEXT with "?" for each control character. */
const char *sp_cli_printable(struct sp_arena *arena, const char *text);

/* SYMBOL as a programmer writes it.  A suffix such as ".cold" or BOLT's "/1" stays. */
const char *sp_cli_demangle(struct sp_arena *arena, const char *symbol, bool with_parameters);

/* Both of these. */
const char *sp_cli_name(struct sp_arena *arena, const char *symbol);

#endif
