/* Look-ups in the tables of the loader, which are short. */
#include "elf/loading.h"

struct sp_dynamic_entry sp_image_dynamic_entry(const struct sp_image *image, int64_t tag)
{
    const struct sp_section *section = sp_image_section_of_type(image, SHT_DYNAMIC);
    for (size_t number = 0; number < sp_section_count(section, sizeof(Elf64_Dyn)); number++) {
        size_t offset = number * sizeof(Elf64_Dyn);
        const uint8_t *entry = section->bytes + offset;
        if (sp_load_signed(entry, sizeof(Elf64_Sxword)) == tag)
            return (struct sp_dynamic_entry){
                section->header.sh_addr + offset,
                (uint64_t)sp_load_signed(entry + offsetof(Elf64_Dyn, d_un), sizeof(Elf64_Addr))};
    }
    return (struct sp_dynamic_entry){0};
}

bool sp_image_is_plain_code(const struct sp_image *image, uint64_t address)
{
    for (uint32_t number = 0; number < image->segment_count; number++) {
        const Elf64_Phdr *segment = &image->segments[number];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return (segment->p_flags & (PF_R | PF_W | PF_X)) == (PF_R | PF_X);
    }
    return false;
}

bool sp_image_has_landing_pads(const struct sp_image *image)
{
    const struct sp_section *section = sp_image_section_named(image, ".note.gnu.property");
    if (!section || !image->arch->landing_property)
        return false;
    struct sp_cursor input = sp_cursor_make(section->bytes, section->header.sh_size, section->name);
    sp_cursor_bytes(&input, sizeof(Elf64_Nhdr) + sizeof("GNU"));
    while (sp_cursor_left(&input)) {
        uint32_t type = sp_cursor_u32(&input);
        uint64_t size = sp_cursor_u32(&input);
        if (type == image->arch->landing_property)
            return sp_cursor_u32(&input) & 1;
        sp_cursor_bytes(&input, size + -size % sizeof(uint64_t));
    }
    return false;
}
