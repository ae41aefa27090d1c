/* Hands debug sections to libdw.
 *
 * Left to itself libdw unpacks every compressed section, though location lists and macros are of
 * no use here, and older releases cannot unpack zstd at all.  So for a compressed file a small ELF
 * image is built in memory, with just the sections that are needed. */
#include "dwarf/open.h"

#include <string.h>

#include "base/memory.h"
#include "elf/debug_files.h"

static const char *const needed_sections[] = {
    ".debug_info", ".debug_abbrev", ".debug_line",     ".debug_str",         ".debug_line_str",
    ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_str_offsets", ".debug_types",
};

static bool is_compressed(const struct sp_elf_file *file)
{
    for (uint32_t number = 0; number < file->image.section_count; number++) {
        const struct sp_section *section = &file->image.sections[number];
        if ((section->header.sh_flags & SHF_COMPRESSED) || !strncmp(section->name, ".zdebug", 7))
            return true;
    }
    return false;
}

static void finish_image(const struct sp_elf_file *file, const Elf64_Shdr *sections, uint16_t count,
                         struct sp_buffer *image)
{
    sp_buffer_extend(image, -image->size % sizeof(uint64_t));
    Elf64_Ehdr header = {.e_type = file->image.header.e_type,
                         .e_machine = file->image.header.e_machine,
                         .e_version = EV_CURRENT,
                         .e_ehsize = sizeof header,
                         .e_shoff = image->size,
                         .e_shentsize = sizeof *sections,
                         .e_shnum = count,
                         .e_shstrndx = (uint16_t)(count - 1)};
    memcpy(header.e_ident, file->image.header.e_ident, EI_NIDENT);
    header.e_ident[EI_CLASS] = ELFCLASS64;
    sp_buffer_bytes(image, sections, count * sizeof *sections);
    memcpy(image->bytes, &header, sizeof header);
}

static bool build_image(const struct sp_elf_file *file, struct sp_buffer *image,
                        struct sp_error *error)
{
    Elf64_Shdr sections[SP_COUNT_OF(needed_sections) + 2] = {0};
    uint16_t count = 1;
    struct sp_buffer names = {0};
    sp_buffer_u8(&names, 0);
    sp_buffer_extend(image, sizeof(Elf64_Ehdr));
    bool is_unpacked = true;
    for (size_t number = 0; is_unpacked && number < SP_COUNT_OF(needed_sections); number++) {
        struct sp_elf_section section;
        if (!sp_elf_file_find_section(file, needed_sections[number], &section))
            continue;
        sections[count++] = (Elf64_Shdr){.sh_name = (uint32_t)names.size,
                                         .sh_type = SHT_PROGBITS,
                                         .sh_offset = image->size,
                                         .sh_size = section.size};
        sp_buffer_string(&names, needed_sections[number]);
        is_unpacked = sp_elf_file_unpack(file, &section, image, error);
    }
    sections[count++] =
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = image->size, .sh_size = names.size};
    sp_buffer_bytes(image, names.bytes, names.size);
    sp_buffer_destroy(&names);
    finish_image(file, sections, count, image);
    return is_unpacked;
}

static bool open_view(struct sp_dwarf_view *view, const struct sp_elf_file *file,
                      struct sp_error *error)
{
    Elf *handle = file->image.handle;
    if (is_compressed(file)) {
        if (!build_image(file, &view->image, error))
            return false;
        handle = view->unpacked = elf_memory((char *)view->image.bytes, view->image.size);
    }
    view->handle = handle ? dwarf_begin_elf(handle, DWARF_C_READ, NULL) : NULL;
    if (!view->handle)
        return SP_FAIL(error, "%s: cannot read its debug information: %s; build it again with -g",
                       file->path, dwarf_errmsg(-1));
    return true;
}

bool sp_dwarf_open(struct sp_dwarf *dwarf, const struct sp_elf *elf, struct sp_error *error)
{
    *dwarf = (struct sp_dwarf){0};
    struct sp_elf_section section;
    const struct sp_elf_file *file = sp_elf_main_file(elf);
    if (!sp_elf_file_find_section(file, ".debug_info", &section)) {
        file = sp_elf_debug_file(elf);
        if (!sp_elf_file_find_section(file, ".debug_info", &section))
            return true;
    }
    if (!sp_debug_file_open_shared(file, &dwarf->shared_file, error) ||
        !open_view(&dwarf->own, file, error))
        return false;
    if (!dwarf->shared_file)
        return true;
    if (!open_view(&dwarf->shared, dwarf->shared_file, error))
        return false;
    dwarf_setalt(dwarf->own.handle, dwarf->shared.handle);
    return true;
}

static void close_view(struct sp_dwarf_view *view)
{
    dwarf_end(view->handle);
    elf_end(view->unpacked);
    sp_buffer_destroy(&view->image);
}

void sp_dwarf_close(struct sp_dwarf *dwarf)
{
    close_view(&dwarf->own);
    close_view(&dwarf->shared);
    sp_elf_file_close(dwarf->shared_file);
    *dwarf = (struct sp_dwarf){0};
}
