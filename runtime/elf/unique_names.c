#include "elf/unique_names.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

/* Returns the set's copy. */
static const char *add_spelling(struct sp_unique_names *names, const char *spelling, size_t symbol)
{
    uint32_t number = sp_names_intern(&names->spellings, spelling);
    if (number == names->spelled.count)
        SP_ARRAY_PUSH(&names->spelled, (uint32_t)symbol);
    return names->spellings.list.items[number];
}

/* Counts the uses of STEM in USES, and adds it with its number.  Takes over STEM. */
static const char *add_numbered(struct sp_unique_names *names, struct sp_index *uses, char *stem,
                                size_t symbol)
{
    uint64_t key = sp_hash_string(stem);
    uint32_t number = sp_index_intern(uses, key, 0) + 1;
    sp_index_set(uses, key, number);
    char *spelling = sp_memory_format("%s/%u", stem, number);
    const char *copy = add_spelling(names, spelling, symbol);
    free(spelling);
    free(stem);
    return copy;
}

struct sp_unique_names sp_unique_names_make(const struct sp_elf *elf)
{
    size_t count;
    struct sp_unique_names names = {.symbols = sp_elf_functions(elf, &count)};
    names.names = SP_ALLOCATE(const char *, count);
    struct sp_index uses = {0};
    for (size_t number = 0; number < count; number++) {
        const struct sp_elf_function *symbol = &names.symbols[number];
        if (!symbol->is_local) {
            names.names[number] = add_spelling(&names, symbol->name, number);
            continue;
        }
        names.names[number] =
            add_numbered(&names, &uses, sp_memory_format("%s", symbol->name), number);
        if (symbol->file)
            add_numbered(&names, &uses, sp_memory_format("%s/%s", symbol->name, symbol->file),
                         number);
    }
    sp_index_destroy(&uses);
    return names;
}

void sp_unique_names_destroy(struct sp_unique_names *names)
{
    free((void *)names->names);
    sp_names_destroy(&names->spellings);
    SP_ARRAY_DESTROY(&names->spelled);
}

const char *sp_unique_name(const struct sp_unique_names *names,
                           const struct sp_elf_function *symbol)
{
    return names->names[symbol - names->symbols];
}

const struct sp_elf_function *sp_unique_names_find(const struct sp_unique_names *names,
                                                   const char *name)
{
    uint32_t number = sp_names_find(&names->spellings, name);
    return number == SP_NONE ? NULL : &names->symbols[names->spelled.items[number]];
}

size_t sp_unique_name_symbol_length(const char *name)
{
    return strcspn(name, "/(@");
}
