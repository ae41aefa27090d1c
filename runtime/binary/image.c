/* Reads the headers of an ELF file and checks each against the size of the file, once, so that
 * the code that follows pointers through it needs no checks of its own. */
#include "binary/image.h"

#include <string.h>

#include "base/array.h"
#include "base/memory.h"

static bool holds(const struct sp_image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->size && size <= image->size - offset;
}

static bool fail_as_damaged(const struct sp_image *image, const char *what, uint32_t number,
                            struct sp_error *error)
{
    return SP_FAIL(error,
                   "%s: %s %u does not fit the file, which is truncated or damaged; copy or link "
                   "it again",
                   image->path, what, number);
}

static bool read_segments(struct sp_image *image, struct sp_error *error)
{
    const Elf64_Ehdr *header = &image->header;
    if (header->e_phentsize != sizeof(Elf64_Phdr) ||
        !holds(image, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)))
        return fail_as_damaged(image, "segment", 0, error);
    image->segment_count = header->e_phnum;
    image->segments = SP_ALLOCATE(Elf64_Phdr, header->e_phnum);
    memcpy(image->segments, image->bytes + header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
    for (uint32_t number = 0; number < image->segment_count; number++) {
        const Elf64_Phdr *segment = &image->segments[number];
        if (segment->p_filesz && !holds(image, segment->p_offset, segment->p_filesz))
            return fail_as_damaged(image, "segment", number, error);
    }
    return true;
}

static bool read_sections(struct sp_image *image, struct sp_error *error)
{
    const Elf64_Ehdr *header = &image->header;
    if (header->e_shnum && (header->e_shentsize != sizeof(Elf64_Shdr) ||
                            !holds(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr))))
        return fail_as_damaged(image, "section", 0, error);
    image->section_count = header->e_shnum;
    image->sections = SP_ALLOCATE(struct sp_section, header->e_shnum);
    for (uint32_t number = 0; number < image->section_count; number++) {
        struct sp_section *section = &image->sections[number];
        memcpy(&section->header, image->bytes + header->e_shoff + number * sizeof(Elf64_Shdr),
               sizeof(Elf64_Shdr));
        if (section->header.sh_type == SHT_NOBITS || section->header.sh_type == SHT_NULL)
            continue;
        if (!holds(image, section->header.sh_offset, section->header.sh_size) ||
            section->header.sh_addr > INT64_MAX)
            return fail_as_damaged(image, "section", number, error);
        section->bytes = image->bytes + section->header.sh_offset;
    }
    const struct sp_section *names =
        header->e_shstrndx < image->section_count ? &image->sections[header->e_shstrndx] : NULL;
    for (uint32_t number = 0; number < image->section_count; number++)
        image->sections[number].name =
            sp_section_string(names, image->sections[number].header.sh_name);
    return true;
}

bool sp_image_read(struct sp_image *image, const void *bytes, size_t size, const char *path,
                   struct sp_error *error)
{
    *image = (struct sp_image){.path = path, .bytes = bytes, .size = size};
    if (size >= sizeof(Elf64_Ehdr))
        memcpy(&image->header, bytes, sizeof(Elf64_Ehdr));
    const Elf64_Ehdr *header = &image->header;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != EM_X86_64)
        return SP_FAIL(error,
                       "%s: not built for 64-bit x86, the only machine code that is understood; "
                       "name an x86-64 program or library",
                       path);
    return read_segments(image, error) && read_sections(image, error);
}

void sp_image_release(struct sp_image *image)
{
    free(image->sections);
    free(image->segments);
    *image = (struct sp_image){0};
}

const struct sp_section *sp_image_section_named(const struct sp_image *image, const char *name)
{
    for (uint32_t number = 0; number < image->section_count; number++) {
        if (image->sections[number].bytes && strcmp(image->sections[number].name, name) == 0)
            return &image->sections[number];
    }
    return NULL;
}

const struct sp_section *sp_image_section_of_type(const struct sp_image *image, uint32_t type)
{
    for (uint32_t number = 0; number < image->section_count; number++) {
        if (image->sections[number].bytes && image->sections[number].header.sh_type == type)
            return &image->sections[number];
    }
    return NULL;
}

const struct sp_section *sp_image_section_at(const struct sp_image *image, uint64_t address)
{
    for (uint32_t number = 0; number < image->section_count; number++) {
        const struct sp_section *section = &image->sections[number];
        if (sp_section_holds(section, address) && section->bytes &&
            (section->header.sh_flags & SHF_ALLOC))
            return section;
    }
    return NULL;
}

const uint8_t *sp_image_bytes_at(const struct sp_image *image, uint64_t address, uint64_t size)
{
    for (uint32_t number = 0; number < image->segment_count; number++) {
        const Elf64_Phdr *segment = &image->segments[number];
        uint64_t offset = address - segment->p_vaddr;
        if (offset < segment->p_filesz && size <= segment->p_filesz - offset &&
            segment->p_type == PT_LOAD)
            return image->bytes + segment->p_offset + offset;
    }
    return NULL;
}

struct sp_cursor sp_image_cursor_at(const struct sp_image *image, uint64_t address)
{
    const struct sp_section *section = sp_image_section_at(image, address);
    struct sp_cursor cursor = sp_cursor_make(image->bytes, 0, image->path);
    if (!section) {
        sp_cursor_fail(&cursor, "an address outside all sections");
        return cursor;
    }
    cursor = sp_cursor_make(section->bytes, section->header.sh_size, section->name);
    cursor.origin = section->header.sh_addr;
    cursor.position = address - section->header.sh_addr;
    return cursor;
}

const struct sp_section *sp_image_linked(const struct sp_image *image,
                                         const struct sp_section *section)
{
    if (!section || section->header.sh_link >= image->section_count)
        return NULL;
    const struct sp_section *linked = &image->sections[section->header.sh_link];
    return linked->bytes ? linked : NULL;
}

size_t sp_section_count(const struct sp_section *table, size_t entry_size)
{
    return table && table->bytes ? table->header.sh_size / entry_size : 0;
}

Elf64_Sym sp_section_symbol(const struct sp_section *table, size_t number)
{
    Elf64_Sym symbol = {0};
    if (number < sp_section_count(table, sizeof(symbol)))
        memcpy(&symbol, table->bytes + number * sizeof(symbol), sizeof(symbol));
    return symbol;
}

Elf64_Rela sp_section_relocation(const struct sp_section *table, size_t number)
{
    Elf64_Rela relocation = {0};
    if (number < sp_section_count(table, sizeof(relocation)))
        memcpy(&relocation, table->bytes + number * sizeof(relocation), sizeof(relocation));
    return relocation;
}

const char *sp_section_string(const struct sp_section *table, size_t offset)
{
    size_t size = sp_section_count(table, 1);
    if (offset >= size || table->bytes[size - 1])
        return "";
    return (const char *)table->bytes + offset;
}

int64_t sp_load_signed(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t position = 0; position < size; position++)
        value |= (uint64_t)bytes[position] << (8 * position);
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((value ^ sign) - sign);
}
