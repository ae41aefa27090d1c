#include "elf/stripping.h"

#include <string.h>

/* "strip --strip-debug" leaves the symbol table, but not the names of source files in it. */
static bool names_source_files(const struct sp_image *image)
{
    const struct sp_section *table = sp_image_section_of_type(image, SHT_SYMTAB);
    size_t count = sp_section_count(table, gelf_fsize(image->handle, ELF_T_SYM, 1, EV_CURRENT));
    for (size_t number = 0; number < count; number++) {
        if (GELF_ST_TYPE(sp_section_symbol(table, number).st_info) == STT_FILE)
            return true;
    }
    return false;
}

bool sp_elf_is_stripped(const struct sp_elf *elf)
{
    const struct sp_image *image = sp_elf_image(elf);
    for (uint32_t number = 0; number < image->section_count; number++) {
        if (strcmp(image->sections[number].name, ".debug_info") == 0 ||
            strcmp(image->sections[number].name, SP_PROBE_MAP_SECTION) == 0)
            return false;
    }
    return !sp_elf_debug_file(elf) &&
           (!names_source_files(image) || sp_image_section_named(image, ".gnu_debuglink"));
}
