/* What stays the same in a symbol's name while compilers and programmers change the rest. */
#ifndef SP_SYMBOL_NAMES_H
#define SP_SYMBOL_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of NAME without clone, partition and LTO suffixes: 1 for "f.isra.0.cold". */
size_t sp_symbol_plain_length(const char *name);

/* A hash of the plain name. */
uint64_t sp_symbol_plain_hash(const char *name);

/* A hash of the name without parameter types and lambda numbers, if it is a mangled one.
 * It is stored in the index of a profile. */
uint64_t sp_symbol_base_hash(const char *name);

/* Whether the name holds a number that the compiler gave to a lambda, an unnamed type or a nested
 * function.  Adding another one above passes such a name on to a different function. */
bool sp_symbol_is_numbered(const char *name);

#endif
