/* Names that tell local namesakes apart, as BOLT's profiles spell them.
 *
 * A global function has its own name.  A local one is "name/N", the Nth of that name by address,
 * and is also found as "name/file.c/N", counted within its file. */
#ifndef SP_ELF_UNIQUE_NAMES_H
#define SP_ELF_UNIQUE_NAMES_H

#include "base/names.h"
#include "elf/linked_file.h"

struct sp_unique_names {
    const struct sp_elf_function *symbols;
    const char **names;         /* one for each symbol */
    struct sp_names spellings;  /* all of them */
    SP_ARRAY(uint32_t) spelled; /* for each spelling, the number of its symbol */
};

/* ELF must outlive the result. */
struct sp_unique_names sp_unique_names_make(const struct sp_elf *elf);
void sp_unique_names_destroy(struct sp_unique_names *names);

const char *sp_unique_name(const struct sp_unique_names *names,
                           const struct sp_elf_function *symbol);

/* The symbol with this name, or null. */
const struct sp_elf_function *sp_unique_names_find(const struct sp_unique_names *names,
                                                   const char *name);

/* The length of the symbol's own name within NAME: without "/1", "(*2)" or "@PLT". */
size_t sp_unique_name_symbol_length(const char *name);

#endif
