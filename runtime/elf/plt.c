/* An entry of the PLT jumps through a slot of the GOT, whose dynamic relocation names the symbol.
 */
#include "elf/plt.h"

#include "elf/relocations.h"

static void read_relocations(struct sp_stubs *stubs, const struct sp_section *table)
{
    const struct sp_section *symbols = sp_image_linked(stubs->image, table);
    const struct sp_section *names = sp_image_linked(stubs->image, symbols);
    for (size_t number = 0; symbols && number < sp_section_count(table, sizeof(Elf64_Rela));
         number++) {
        Elf64_Rela relocation = sp_section_relocation(table, number);
        if (sp_relocation_type_of(stubs->image, &relocation).class != SP_RELOCATES_SLOT)
            continue;
        Elf64_Sym symbol = sp_section_symbol(symbols, ELF64_R_SYM(relocation.r_info));
        sp_index_set(&stubs->slots, relocation.r_offset, (uint32_t)stubs->names.count);
        SP_ARRAY_PUSH(&stubs->names, sp_section_string(names, symbol.st_name));
    }
}

struct sp_stubs sp_stubs_read(const struct sp_elf *elf)
{
    struct sp_stubs stubs = {.image = sp_elf_image(elf)};
    for (uint32_t number = 0; stubs.image->arch && number < stubs.image->section_count; number++) {
        const struct sp_section *section = &stubs.image->sections[number];
        if (section->header.sh_type == SHT_RELA && (section->header.sh_flags & SHF_ALLOC))
            read_relocations(&stubs, section);
    }
    return stubs;
}

void sp_stubs_destroy(struct sp_stubs *stubs)
{
    SP_ARRAY_DESTROY(&stubs->names);
    sp_index_destroy(&stubs->slots);
}

const char *sp_stubs_target(const struct sp_stubs *stubs, uint64_t address)
{
    if (!stubs->names.count)
        return NULL;
    uint64_t slot = stubs->image->arch->plt_slot(sp_image_code_at(stubs->image, address));
    uint32_t number = sp_index_find(&stubs->slots, slot);
    return slot && number != SP_NONE ? stubs->names.items[number] : NULL;
}
