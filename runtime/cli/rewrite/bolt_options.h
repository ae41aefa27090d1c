/* What becomes of the options of llvm-bolt that "staleprof rewrite" has no code for. */
#ifndef SP_CLI_REWRITE_BOLT_OPTIONS_H
#define SP_CLI_REWRITE_BOLT_OPTIONS_H

#include <stdbool.h>

enum sp_bolt_fate {
    SP_BOLT_UNKNOWN,
    SP_BOLT_IMPLIED, /* BOLT does it on request, and we do always */
    SP_BOLT_IGNORED,
    SP_BOLT_REFUSED,
};

struct sp_bolt_option {
    enum sp_bolt_fate fate;
    bool needs_value;
    const char *reason; /* for a refusal, with the remedy */
};

/* NAME has no dashes and no value. */
struct sp_bolt_option sp_bolt_option_find(const char *name);

/* Looks for NAME in LIST, whose entries each end in a space.  An entry with "=" needs a value, and
 * one with "*" is a prefix.  The first that fits decides *NEEDS_VALUE, which may be null. */
bool sp_option_list_has(const char *list, const char *name, bool *needs_value);

#endif
