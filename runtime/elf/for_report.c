#include "elf/for_report.h"

#include <string.h>

#include "base/memory.h"
#include "elf/stripping.h"
#include "symbol/names.h"

static void add_undefined(const struct sp_image *image, uint32_t type, struct sp_index *hashes)
{
    const struct sp_section *table = sp_image_section_of_type(image, type);
    const struct sp_section *names = sp_image_linked(image, table);
    size_t count = sp_section_count(table, gelf_fsize(image->handle, ELF_T_SYM, 1, EV_CURRENT));
    for (size_t number = 0; number < count; number++) {
        Elf64_Sym symbol = sp_section_symbol(table, number);
        if (symbol.st_shndx != SHN_UNDEF)
            continue;
        const char *name = sp_section_string(names, symbol.st_name);
        char *unversioned = sp_memory_format("%.*s", (int)strcspn(name, "@"), name);
        sp_index_set(hashes, sp_symbol_plain_hash(unversioned), 0);
        free(unversioned);
    }
}

struct sp_report_binary sp_report_binary_make(const struct sp_elf *elf)
{
    struct sp_report_binary binary = {.path = sp_elf_path(elf),
                                      .is_stripped = sp_elf_is_stripped(elf)};
    size_t count;
    const struct sp_elf_function *symbols = sp_elf_functions(elf, &count);
    for (size_t number = 0; number < count; number++)
        sp_index_set(&binary.functions, sp_symbol_plain_hash(symbols[number].name), 0);
    /* A debug file has only the full table. */
    add_undefined(sp_elf_image(elf), sp_elf_facts(elf)->is_debug_file ? SHT_SYMTAB : SHT_DYNSYM,
                  &binary.imports);
    return binary;
}

void sp_report_binary_destroy(struct sp_report_binary *binary)
{
    sp_index_destroy(&binary->functions);
    sp_index_destroy(&binary->imports);
}
