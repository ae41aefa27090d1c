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

/* An ELF file with the names of SECTIONS, but not their contents. */
static void write_headers(const struct sp_elf_file *file, const struct sp_view_section *sections,
                          size_t count, struct sp_buffer *image)
{
    Elf64_Shdr *headers = SP_ALLOCATE(Elf64_Shdr, count + 2);
    sp_buffer_extend(image, sizeof(Elf64_Ehdr));
    sp_buffer_u8(image, 0);
    for (size_t number = 0; number < count; number++) {
        headers[number + 1] = (Elf64_Shdr){.sh_name = (uint32_t)(image->size - sizeof(Elf64_Ehdr)),
                                           .sh_type = SHT_PROGBITS,
                                           .sh_size = 1};
        sp_buffer_string(image, sections[number].name);
    }
    headers[count + 1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_offset = sizeof(Elf64_Ehdr),
                                      .sh_size = image->size - sizeof(Elf64_Ehdr)};
    sp_buffer_extend(image, -image->size % sizeof(uint64_t));
    Elf64_Ehdr header = {.e_type = file->image.header.e_type,
                         .e_machine = file->image.header.e_machine,
                         .e_version = EV_CURRENT,
                         .e_ehsize = sizeof header,
                         .e_shoff = image->size,
                         .e_shentsize = sizeof *headers,
                         .e_shnum = (uint16_t)(count + 2),
                         .e_shstrndx = (uint16_t)(count + 1)};
    memcpy(header.e_ident, file->image.header.e_ident, EI_NIDENT);
    header.e_ident[EI_CLASS] = ELFCLASS64;
    sp_buffer_bytes(image, headers, (count + 2) * sizeof *headers);
    memcpy(image->bytes, &header, sizeof header);
    free(headers);
}

/* libelf lets its user point the data of a section elsewhere, and libdw takes it from there. */
void sp_dwarf_view_open(struct sp_dwarf_view *view, const struct sp_elf_file *file,
                        const struct sp_view_section *sections, size_t count)
{
    write_headers(file, sections, count, &view->headers);
    view->made_up = elf_memory((char *)view->headers.bytes, view->headers.size);
    for (size_t number = 0; number < count; number++) {
        Elf_Data *data = elf_getdata(elf_getscn(view->made_up, number + 1), NULL);
        if (!data)
            return;
        data->d_buf = (void *)sections[number].bytes;
        data->d_size = sections[number].size;
    }
    view->handle = dwarf_begin_elf(view->made_up, DWARF_C_READ, NULL);
}

static bool open_unpacked(struct sp_dwarf_view *view, const struct sp_elf_file *file,
                          struct sp_error *error)
{
    struct sp_view_section sections[SP_COUNT_OF(needed_sections)];
    size_t count = 0;
    for (size_t number = 0; number < SP_COUNT_OF(needed_sections); number++) {
        struct sp_elf_section section;
        if (!sp_elf_file_find_section(file, needed_sections[number], &section))
            continue;
        if (!sp_elf_file_unpack(file, &section, &view->unpacked, error))
            return false;
        sections[count++] = (struct sp_view_section){needed_sections[number], NULL, section.size};
    }
    for (size_t number = 0, offset = 0; number < count; offset += sections[number++].size)
        sections[number].bytes = view->unpacked.bytes + offset;
    sp_dwarf_view_open(view, file, sections, count);
    return true;
}

static bool open_view(struct sp_dwarf_view *view, const struct sp_elf_file *file,
                      struct sp_error *error)
{
    if (!is_compressed(file))
        view->handle = dwarf_begin_elf(file->image.handle, DWARF_C_READ, NULL);
    else if (!open_unpacked(view, file, error))
        return false;
    if (!view->handle)
        return SP_FAIL(error,
                       "%s: cannot read its debug information: %s; it is damaged or of an unknown "
                       "form, so copy or link the file again",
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
    dwarf->file = file;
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

void sp_dwarf_view_close(struct sp_dwarf_view *view)
{
    dwarf_end(view->handle);
    elf_end(view->made_up);
    sp_buffer_destroy(&view->headers);
    sp_buffer_destroy(&view->unpacked);
}

void sp_dwarf_close(struct sp_dwarf *dwarf)
{
    sp_dwarf_view_close(&dwarf->own);
    sp_dwarf_view_close(&dwarf->shared);
    sp_elf_file_close(dwarf->shared_file);
    *dwarf = (struct sp_dwarf){0};
}
