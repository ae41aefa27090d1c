/* The name of a C++ function without scopes, template arguments or parameters.  It is all that
 * GCC's DWARF tells of an inlined function with internal linkage. */
#ifndef SP_SYMBOL_BARE_NAMES_H
#define SP_SYMBOL_BARE_NAMES_H

#include <stdint.h>

/* These agree for one function: "_ZL5twistIjET_S0_" and "twist<unsigned int>".  All destructors
 * have one hash, and so have all operators that are spelled with a word. */

/* Zero unless SYMBOL is mangled. */
uint64_t sp_bare_hash_of_symbol(const char *symbol);

/* Zero if NAME is mangled. */
uint64_t sp_bare_hash_of_spelling(const char *name);

#endif
