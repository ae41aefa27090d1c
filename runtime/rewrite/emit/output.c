/* Lays out the new file the way a linker does: every byte in a section, loaded sections first and
 * in the order of their addresses.  Tools that strip a file or split off its debug information
 * rebuild it from the section headers, and lose or misplace whatever those do not describe. */
#include "rewrite/emit/output.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/search.h"
#include "elf/relocations.h"
#include "rewrite/free_ranges.h"

enum {
    MOST_FILE_ALIGNMENT = 4096, /* of a section that is not loaded */
    EXTRA_ALIGNMENT = 64,
};

static bool is_loaded(const Elf64_Shdr *header)
{
    return header->sh_flags & SHF_ALLOC;
}

void sp_new_file_start(struct sp_new_file *output, const struct sp_image *image)
{
    *output = (struct sp_new_file){
        .image = image, .header = image->header, .page_size = image->arch->page_size};
    uint64_t file_end = image->header.e_phoff + image->segment_count * sizeof(Elf64_Phdr);
    uint64_t memory_end = 0;
    for (uint32_t number = 0; number < image->segment_count; number++) {
        const Elf64_Phdr *segment = &image->segments[number];
        SP_ARRAY_PUSH(&output->segments, *segment);
        if (segment->p_filesz || (segment->p_type == PT_LOAD && segment->p_offset <= image->size))
            file_end = SP_MAX(file_end, segment->p_offset + segment->p_filesz);
        if (segment->p_type == PT_LOAD) {
            memory_end = SP_MAX(memory_end, segment->p_vaddr + segment->p_memsz);
            output->page_size = SP_MAX(output->page_size, segment->p_align);
        }
    }
    sp_buffer_bytes(&output->file, image->bytes, file_end);
    output->extra_offset = sp_align_up(file_end, EXTRA_ALIGNMENT);
    sp_buffer_extend(&output->file, output->extra_offset - file_end);
    output->extra_address =
        sp_align_up(memory_end, output->page_size) + output->extra_offset % output->page_size;

    for (uint32_t number = 0; number < image->section_count; number++) {
        const struct sp_section *old = &image->sections[number];
        bool is_static_relocation = sp_section_holds_relocations(old) && !is_loaded(&old->header);
        SP_ARRAY_PUSH(&output->sections,
                      (struct sp_new_file_section){.name = old->name,
                                                   .header = old->header,
                                                   .bytes = old->bytes,
                                                   .is_dropped = is_static_relocation});
    }
}

void sp_new_file_align_loading(struct sp_new_file *output, uint64_t alignment)
{
    uint64_t first_free = output->extra_address & -output->page_size;
    output->page_size = SP_MAX(output->page_size, alignment);
    output->extra_address =
        sp_align_up(first_free, output->page_size) + output->extra_offset % output->page_size;
}

uint64_t sp_new_file_start_extra_on_page(struct sp_new_file *output, uint64_t alignment)
{
    output->extra_offset = sp_align_up(output->extra_offset, alignment);
    sp_buffer_extend(&output->file, output->extra_offset - output->file.size);
    sp_new_file_align_loading(output, alignment);
    return output->extra_address;
}

void sp_new_file_destroy(struct sp_new_file *output)
{
    for (size_t number = 0; number < output->sections.count; number++)
        sp_buffer_destroy(&output->sections.items[number].replacement);
    SP_ARRAY_DESTROY(&output->sections);
    SP_ARRAY_DESTROY(&output->segments);
    sp_buffer_destroy(&output->file);
}

uint64_t sp_new_file_extra_end(const struct sp_new_file *output)
{
    return output->extra_address + (output->file.size - output->extra_offset);
}

uint8_t *sp_new_file_at(struct sp_new_file *output, uint64_t address, uint64_t size)
{
    uint64_t end = sp_new_file_extra_end(output);
    if (address >= output->extra_address && address <= end && size <= end - address)
        return output->file.bytes + output->extra_offset + (address - output->extra_address);
    const uint8_t *old = sp_image_bytes_at(output->image, address, size);
    return old ? output->file.bytes + (old - output->image->bytes) : NULL;
}

void sp_new_file_overflow(struct sp_new_file *output, uint64_t address)
{
    if (!output->has_failed)
        output->failed_address = address;
    output->has_failed = true;
}

void sp_new_file_store(struct sp_new_file *output, uint64_t address, uint64_t value, size_t size)
{
    uint8_t *field = sp_new_file_at(output, address, size);
    if (!field || !sp_store_signed(field, value, size))
        sp_new_file_overflow(output, address);
}

uint64_t sp_new_file_extend(struct sp_new_file *output, uint64_t size, uint64_t alignment)
{
    uint64_t end = sp_new_file_extra_end(output);
    uint64_t address = sp_align_up(end, alignment);
    sp_buffer_extend(&output->file, address - end + size);
    return address;
}

struct sp_new_file_section *sp_new_file_section_for(struct sp_new_file *output,
                                                    const struct sp_section *old)
{
    return &output->sections.items[old - output->image->sections];
}

void sp_new_file_move_section(struct sp_new_file *output, struct sp_new_file_section *section,
                              struct sp_span span)
{
    section->header.sh_addr = span.start;
    section->header.sh_size = span.end - span.start;
    section->header.sh_offset =
        (uint64_t)(sp_new_file_at(output, span.start, 0) - output->file.bytes);
}

struct sp_new_file_section *sp_new_file_add_section(struct sp_new_file *output, const char *name,
                                                    uint64_t flags, uint64_t alignment,
                                                    struct sp_span span)
{
    struct sp_new_file_section *section = SP_ARRAY_ADD(&output->sections);
    section->name = name;
    section->header =
        (Elf64_Shdr){.sh_type = SHT_PROGBITS, .sh_flags = flags, .sh_addralign = alignment};
    if (flags & SHF_ALLOC)
        sp_new_file_move_section(output, section, span);
    return section;
}

void sp_new_file_replace(struct sp_new_file_section *section, struct sp_buffer *contents)
{
    sp_buffer_destroy(&section->replacement);
    section->replacement = *contents;
    section->bytes = contents->bytes;
    section->header.sh_size = contents->size;
    *contents = (struct sp_buffer){0};
}

/* The old order is kept but for what is in the extra segment, since .tbss has no address of its
 * own to be sorted by. */
static void number_sections(struct sp_new_file *output)
{
    struct ranked {
        uint64_t rank;
        size_t section;
    };
    size_t count = output->sections.count;
    struct ranked *ranked = SP_ALLOCATE(struct ranked, count);
    for (size_t number = 0; number < count; number++) {
        const Elf64_Shdr *header = &output->sections.items[number].header;
        uint64_t rank = number;
        if (number && !is_loaded(header))
            rank += UINT64_MAX - count;
        else if (number && header->sh_addr >= output->extra_address)
            rank += header->sh_addr * SHN_LORESERVE;
        ranked[number] = (struct ranked){rank, number};
    }
    sp_array_sort(ranked, count, sizeof(*ranked), sp_addresses_compare);
    uint32_t next = 0;
    for (size_t position = 0; position < count; position++) {
        struct sp_new_file_section *section = &output->sections.items[ranked[position].section];
        section->number = section->is_dropped ? SHN_UNDEF : next++;
    }
    output->header.e_shnum = (uint16_t)next;
    free(ranked);
}

bool sp_new_file_settle(struct sp_new_file *output, struct sp_error *error)
{
    if (output->has_failed)
        return SP_FAIL(error,
                       "the field at address %#" PRIx64 " cannot hold its new value; a file that "
                       "spans over 2 GiB cannot be rewritten",
                       output->failed_address);
    if (output->file.size > output->extra_offset && !sp_new_file_add_extra_segment(output, error))
        return false;
    number_sections(output);
    return true;
}

static uint32_t renumber(const struct sp_new_file *output, uint32_t old)
{
    return old < output->image->section_count ? output->sections.items[old].number : SHN_UNDEF;
}

static void name_sections(struct sp_new_file *output)
{
    struct sp_buffer names = {0};
    sp_buffer_u8(&names, 0);
    for (size_t number = 1; number < output->sections.count; number++) {
        struct sp_new_file_section *section = &output->sections.items[number];
        if (section->is_dropped)
            continue;
        section->header.sh_name = (uint32_t)names.size;
        sp_buffer_string(&names, section->name);
    }
    sp_new_file_replace(&output->sections.items[output->header.e_shstrndx], &names);
    output->header.e_shstrndx = (uint16_t)renumber(output, output->header.e_shstrndx);
}

static void pad_file(struct sp_buffer *file, uint64_t alignment)
{
    bool is_sane = alignment && alignment <= MOST_FILE_ALIGNMENT && !(alignment & (alignment - 1));
    sp_buffer_extend(file, sp_align_up(file->size, is_sane ? alignment : 1) - file->size);
}

void sp_new_file_finish(struct sp_new_file *output)
{
    name_sections(output);
    struct sp_buffer *file = &output->file;
    Elf64_Shdr *headers = SP_ALLOCATE(Elf64_Shdr, output->header.e_shnum);
    for (size_t number = 1; number < output->sections.count; number++) {
        struct sp_new_file_section *section = &output->sections.items[number];
        Elf64_Shdr *header = &section->header;
        if (section->is_dropped)
            continue;
        if (!is_loaded(header)) {
            pad_file(file, header->sh_addralign);
            header->sh_offset = file->size;
            sp_buffer_bytes(file, section->bytes, section->bytes ? header->sh_size : 0);
            sp_buffer_destroy(&section->replacement);
        }
        header->sh_link = renumber(output, header->sh_link);
        if (header->sh_type == SHT_RELA || (header->sh_flags & SHF_INFO_LINK))
            header->sh_info = renumber(output, header->sh_info);
        headers[section->number] = *header;
    }
    pad_file(file, sizeof(uint64_t));
    output->header.e_shoff = file->size;
    output->header.e_phnum = (uint16_t)output->segments.count;
    sp_buffer_bytes(file, headers, output->header.e_shnum * sizeof(Elf64_Shdr));
    free(headers);
    memcpy(file->bytes, &output->header, sizeof(output->header));
    memcpy(file->bytes + output->header.e_phoff, output->segments.items,
           output->segments.count * sizeof(Elf64_Phdr));
}
