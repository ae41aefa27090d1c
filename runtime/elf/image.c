/* Reads the headers of an ELF file through libelf and checks each against the size of the file,
 * once, so that the code that follows pointers through it needs no checks of its own. */
#include "elf/image.h"

#include <limits.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"

static bool holds(const struct sp_image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->size && size <= image->size - offset;
}

static void read_segments(struct sp_image *image)
{
    size_t count = 0;
    elf_getphdrnum(image->handle, &count);
    image->segments = SP_ALLOCATE(Elf64_Phdr, count);
    image->segment_count = (uint32_t)count;
    for (uint32_t number = 0; number < count; number++) {
        Elf64_Phdr *segment = &image->segments[number];
        if (gelf_getphdr(image->handle, (int)number, segment) &&
            (!segment->p_filesz || holds(image, segment->p_offset, segment->p_filesz)))
            continue;
        image->cut_segment = SP_MIN(image->cut_segment, number);
        segment->p_filesz = 0;
    }
}

/* In the lower half of the address space, or near the top like a kernel's, so that sums of
 * addresses and sizes never wrap around. */
static bool is_addressable(const Elf64_Shdr *header)
{
    const uint64_t kernel_start = UINT64_C(0xffff000000000000);
    const uint64_t kernel_end = UINT64_C(0xffffffffffff0000);
    return header->sh_addr <= INT64_MAX ||
           (header->sh_addr >= kernel_start && header->sh_addr < kernel_end &&
            header->sh_size <= kernel_end - header->sh_addr);
}

static bool read_section(const struct sp_image *image, Elf_Scn *handle, struct sp_section *section)
{
    const Elf64_Shdr *header = gelf_getshdr(handle, &section->header);
    if (!header || header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL)
        return header;
    if (!holds(image, header->sh_offset, header->sh_size) || !is_addressable(header))
        return false;
    section->bytes = image->bytes + header->sh_offset;
    if (header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM ||
        header->sh_type == SHT_RELA)
        section->entries = elf_getdata(handle, NULL);
    return true;
}

static void read_sections(struct sp_image *image)
{
    size_t count = 0;
    size_t names = SIZE_MAX;
    elf_getshdrnum(image->handle, &count);
    elf_getshdrstrndx(image->handle, &names);
    image->sections = SP_ALLOCATE(struct sp_section, count);
    image->section_count = (uint32_t)count;
    for (uint32_t number = 0; number < count; number++) {
        if (!read_section(image, elf_getscn(image->handle, number), &image->sections[number]))
            image->cut_section = SP_MIN(image->cut_section, number);
    }
    for (uint32_t number = 0; number < count; number++)
        image->sections[number].name = sp_section_string(
            names < count ? &image->sections[names] : NULL, image->sections[number].header.sh_name);
}

static bool tables_are_whole(const struct sp_image *image)
{
    const Elf64_Ehdr *header = &image->header;
    return holds(image, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize) &&
           holds(image, header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize);
}

static bool is_debug_file(const struct sp_image *image)
{
    bool lacks_code = false;
    for (uint32_t number = 0; number < image->section_count; number++) {
        const Elf64_Shdr *header = &image->sections[number].header;
        if ((header->sh_flags & SHF_EXECINSTR) && header->sh_type != SHT_NOBITS)
            return false;
        lacks_code |= (header->sh_flags & SHF_EXECINSTR) != 0;
    }
    return lacks_code;
}

bool sp_image_read(struct sp_image *image, const void *bytes, size_t size, const char *path,
                   struct sp_error *error)
{
    *image = (struct sp_image){
        .path = path, .bytes = bytes, .size = size, .cut_section = SP_NONE, .cut_segment = SP_NONE};
    if (size < SELFMAG || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return SP_FAIL(error, "%s: not an ELF file; name the linked program or library", path);
    elf_version(EV_CURRENT);
    image->handle = elf_memory((char *)bytes, size);
    if (!image->handle || !gelf_getehdr(image->handle, &image->header) || !tables_are_whole(image))
        return SP_FAIL(error,
                       "%s: the ELF file is truncated or damaged, its headers do not fit its %zu "
                       "bytes; copy or link it again",
                       path, size);
    read_segments(image);
    read_sections(image);
    image->is_debug_file = is_debug_file(image);
    image->arch = image->is_debug_file ? NULL : sp_arch_of(&image->header);
    return true;
}

void sp_image_destroy(struct sp_image *image)
{
    elf_end(image->handle);
    free(image->sections);
    free(image->segments);
    *image = (struct sp_image){0};
}

static bool fail_as_damaged(const struct sp_image *image, const char *what, uint32_t number,
                            struct sp_error *error)
{
    return SP_FAIL(error,
                   "%s: %s %u does not fit the file, which is truncated or damaged; copy or link "
                   "it again",
                   image->path, what, number);
}

bool sp_image_check(const struct sp_image *image, struct sp_error *error)
{
    const Elf64_Ehdr *header = &image->header;
    if (image->is_debug_file)
        return SP_FAIL(error,
                       "%s: only a debug file, which has no code; name its program or library",
                       image->path);
    if (!image->arch)
        return SP_FAIL(error,
                       "%s: not built for %s, the only machine code that is understood; name a "
                       "program or library that is",
                       image->path, sp_known_processors);
    if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum != image->segment_count)
        return fail_as_damaged(image, "segment", 0, error);
    if (header->e_shnum && header->e_shentsize != sizeof(Elf64_Shdr))
        return fail_as_damaged(image, "section", 0, error);
    if (image->cut_segment != SP_NONE)
        return fail_as_damaged(image, "segment", image->cut_segment, error);
    return image->cut_section == SP_NONE ||
           fail_as_damaged(image, "section", image->cut_section, error);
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

struct sp_code sp_image_code_at(const struct sp_image *image, uint64_t address)
{
    for (uint32_t number = 0; number < image->segment_count; number++) {
        const Elf64_Phdr *segment = &image->segments[number];
        uint64_t offset = address - segment->p_vaddr;
        if (offset < segment->p_filesz && segment->p_type == PT_LOAD)
            return (struct sp_code){image->bytes + segment->p_offset + offset,
                                    segment->p_filesz - offset, address};
    }
    return (struct sp_code){.address = address};
}

const uint8_t *sp_image_bytes_at(const struct sp_image *image, uint64_t address, uint64_t size)
{
    struct sp_code code = sp_image_code_at(image, address);
    return size <= code.size ? code.bytes : NULL;
}

bool sp_image_decode(const struct sp_image *image, uint64_t address, struct sp_decoded *decoded)
{
    return image->arch->decode(NULL, sp_image_code_at(image, address), decoded);
}

bool sp_image_has_breakpoint(const struct sp_image *image, uint64_t address)
{
    /* Decoding is slower, and needed only where barriers stand for breakpoints too. */
    struct sp_decoded decoded;
    if (image->arch->longest_guard > image->arch->unit)
        return sp_image_decode(image, address, &decoded) &&
               (decoded.instruction.flags & SP_IS_BREAKPOINT);
    uint8_t breakpoint[SP_INSTRUCTION_SIZE_LIMIT];
    const uint8_t *bytes = sp_image_bytes_at(image, address, image->arch->unit);
    image->arch->emit_breakpoints(breakpoint, image->arch->unit);
    return bytes && memcmp(bytes, breakpoint, image->arch->unit) == 0;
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
    if (table && number <= INT_MAX)
        gelf_getsym(table->entries, (int)number, &symbol);
    return symbol;
}

Elf64_Rela sp_section_relocation(const struct sp_section *table, size_t number)
{
    Elf64_Rela relocation = {0};
    if (table && number <= INT_MAX)
        gelf_getrela(table->entries, (int)number, &relocation);
    return relocation;
}

const char *sp_section_string(const struct sp_section *table, size_t offset)
{
    size_t size = sp_section_count(table, 1);
    if (offset >= size || table->bytes[size - 1])
        return "";
    return (const char *)table->bytes + offset;
}
