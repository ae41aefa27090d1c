/* The relocation sections of a linked file, whatever their encoding. */
#ifndef SP_ELF_RELOCATIONS_H
#define SP_ELF_RELOCATIONS_H

#include "base/array.h"
#include "elf/image.h"

struct sp_relocations {
    Elf64_Rela *items;
    size_t count;
    size_t capacity; /* as in SP_ARRAY, whose macros apply */
};

/* Whether SECTION holds relocations, be their encoding known or not. */
bool sp_section_holds_relocations(const struct sp_section *section);

/* The section that the static relocations in TABLE apply to; null for any other TABLE. */
const struct sp_section *sp_relocations_subject(const struct sp_image *image,
                                                const struct sp_section *table);

bool sp_image_is_from_gold(const struct sp_image *image);

/* Whether some entries of TABLE are known to name the wrong place. */
bool sp_relocations_are_misplaced(const struct sp_image *image, const struct sp_section *table);

/* Replaces the contents of RELOCATIONS with those of TABLE.  It reads RELA, RELR, whose entries
 * come as plain ones, and static CREL.  False for any other encoding, for damage, and if they are
 * misplaced. */
bool sp_relocations_read(struct sp_relocations *relocations, const struct sp_image *image,
                         const struct sp_section *table);

static inline struct sp_relocation_type sp_relocation_type_of(const struct sp_image *image,
                                                              const Elf64_Rela *relocation)
{
    return image->arch->classify_relocation(ELF64_R_TYPE(relocation->r_info));
}

/* The symbol that an entry of TABLE names.  That of a section has the section's address, which is
 * what addends count from; lld may write the address of a piece that it added. */
Elf64_Sym sp_relocation_symbol(const struct sp_image *image, const struct sp_section *table,
                               const Elf64_Rela *relocation);

/* The address of the field from which the dynamic linker takes the addend of entry NUMBER. */
uint64_t sp_relocation_addend_place(const struct sp_section *table, size_t number,
                                    const Elf64_Rela *relocation);

#endif
