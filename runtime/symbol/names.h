/* What stays the same in a symbol's name while compilers and programmers change the rest. */
#ifndef SP_SYMBOL_NAMES_H
#define SP_SYMBOL_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of NAME without clone, partition and LTO suffixes: 1 for "f.isra.0.cold". */
size_t sp_symbol_plain_length(const char *name);

/* The length of what comes before a last ".cold" or ".cold.N"; zero unless NAME is a cold part's.
 * BOLT's "/1" or "(*2)" may follow. */
size_t sp_symbol_cold_owner_length(const char *name);

/* Whether NAME is of the tail that GCC splits off a function as ".part", or of a clone of that. */
bool sp_symbol_is_part(const char *name);

/* Whether NAME is of a cold part or such a tail: entering it is no call in the source. */
bool sp_symbol_is_fragment(const char *name);

/* A hash of the plain name. */
uint64_t sp_symbol_plain_hash(const char *name);

/* A hash of the name without parameter types and lambda numbers, if it is a mangled one.
 * It is stored in the index of a profile. */
uint64_t sp_symbol_base_hash(const char *name);

/* Whether the name holds a number that the compiler gave to a lambda, an unnamed type or a nested
 * function.  Adding another one above passes such a name on to a different function. */
bool sp_symbol_is_numbered(const char *name);

/* An identifier, or a code of the mangling such as "C" for a constructor.  It is not terminated. */
struct sp_symbol_part {
    const char *text;
    size_t length;
    bool is_identifier;
};

/* The last two parts of the base name; false unless NAME is a mangled one that was understood. */
bool sp_symbol_last_parts(const char *name, struct sp_symbol_part *scope,
                          struct sp_symbol_part *last);

#endif
