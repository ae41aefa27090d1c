/* Adds the program header of the extra segment.
 *
 * The table of program headers has to stay right after the ELF header: GNU strip puts it back
 * there, whatever it then overwrites.  So the table grows in place.  What follows it are notes and
 * the tables of the dynamic linker, which only headers and dynamic tags point to.  The smallest of
 * those that frees enough room goes to the extra segment, and the ones before it slide up.  Notes
 * go only if nothing else can, as a core dump finds the build id in the first page. */
#include <string.h>

#include "rewrite/emit/output.h"
#include "rewrite/free_ranges.h"

enum {
    SLIDE = sizeof(Elf64_Phdr),
    MOST_ALIGNMENT = 8, /* of what slides; it divides the slide */
};

static bool can_move(const struct sp_new_file_section *section)
{
    switch (section->header.sh_type) {
    case SHT_NOTE:
    case SHT_HASH:
    case SHT_GNU_HASH:
    case SHT_DYNSYM:
    case SHT_STRTAB:
    case SHT_GNU_versym:
    case SHT_GNU_verdef:
    case SHT_GNU_verneed:
        return (section->header.sh_flags & SHF_ALLOC) &&
               section->header.sh_addralign <= MOST_ALIGNMENT;
    default:
        return strcmp(section->name, ".interp") == 0;
    }
}

static uint64_t end_of(const struct sp_new_file_section *section)
{
    return section->header.sh_addr + section->header.sh_size;
}

/* The addresses to be cleared, among the sections that can move; empty if they are too few. */
static struct sp_span choose_eviction(const struct sp_new_file *output)
{
    const struct sp_new_file_section *first = &output->sections.items[1];
    const struct sp_new_file_section *smallest = NULL;
    uint64_t end = first->header.sh_addr;
    for (size_t number = 1; number < output->image->section_count; number++) {
        const struct sp_new_file_section *section = &output->sections.items[number];
        if (!can_move(section) || section->header.sh_addr - end >= MOST_ALIGNMENT)
            break;
        end = end_of(section);
        if (section->header.sh_type != SHT_NOTE && section->header.sh_size >= SLIDE &&
            (!smallest || section->header.sh_size < smallest->header.sh_size))
            smallest = section;
    }
    if (smallest)
        return (struct sp_span){smallest->header.sh_addr, end_of(smallest)};
    return (struct sp_span){end - first->header.sh_addr < SLIDE ? end : first->header.sh_addr, end};
}

static bool is_address_tag(int64_t tag)
{
    return tag == DT_HASH || tag == DT_GNU_HASH || tag == DT_SYMTAB || tag == DT_STRTAB ||
           tag == DT_VERSYM || tag == DT_VERDEF || tag == DT_VERNEED;
}

static void shift_dynamic_tags(struct sp_new_file *output, struct sp_span span, uint64_t shift)
{
    const struct sp_section *section = sp_image_section_of_type(output->image, SHT_DYNAMIC);
    for (size_t number = 0; number < sp_section_count(section, sizeof(Elf64_Dyn)); number++) {
        size_t offset = number * sizeof(Elf64_Dyn);
        uint64_t value = (uint64_t)sp_load_signed(section->bytes + offset + 8, 8);
        if (is_address_tag(sp_load_signed(section->bytes + offset, 8)) && value >= span.start &&
            value < span.end)
            sp_new_file_store(output, section->header.sh_addr + offset + 8, value + shift, 8);
    }
}

/* Moves the old bytes of SPAN to ADDRESS, with all that describes them. */
static void move(struct sp_new_file *output, struct sp_span span, uint64_t address)
{
    const struct sp_image *image = output->image;
    uint64_t size = span.end - span.start;
    uint64_t shift = address - span.start;
    uint8_t *target = sp_new_file_at(output, address, size);
    const uint8_t *source = sp_new_file_at(output, span.start, size);
    memmove(target, source, size);
    for (size_t number = 1; number < image->section_count; number++) {
        const struct sp_section *old = &image->sections[number];
        if ((old->header.sh_flags & SHF_ALLOC) && old->header.sh_addr - span.start < size)
            sp_new_file_move_section(
                output, &output->sections.items[number],
                (struct sp_span){old->header.sh_addr + shift, sp_section_end(old) + shift});
    }
    for (size_t number = 0; number < image->segment_count; number++) {
        Elf64_Phdr *segment = &output->segments.items[number];
        if (segment->p_type == PT_LOAD || !segment->p_filesz ||
            image->segments[number].p_vaddr - span.start >= size)
            continue;
        segment->p_offset += (uint64_t)(target - source);
        segment->p_vaddr += shift;
        segment->p_paddr += shift;
    }
    shift_dynamic_tags(output, span, shift);
}

static bool make_room(struct sp_new_file *output)
{
    const Elf64_Shdr *first = &output->sections.items[1].header;
    uint64_t table_end = output->header.e_phoff + output->segments.count * sizeof(Elf64_Phdr);
    const uint8_t *head = sp_image_bytes_at(output->image, first->sh_addr - first->sh_offset, 1);
    if (!(first->sh_flags & SHF_ALLOC) || first->sh_offset < table_end)
        return false;
    if (first->sh_offset >= table_end + SLIDE)
        return true;
    struct sp_span evicted = choose_eviction(output);
    struct sp_span sliding = {first->sh_addr, evicted.start};
    if (evicted.start == evicted.end || head != output->image->bytes ||
        !sp_image_bytes_at(output->image, sliding.start, evicted.end - sliding.start))
        return false;
    uint64_t skew = evicted.start % MOST_ALIGNMENT;
    uint64_t size = evicted.end - evicted.start;
    move(output, evicted, sp_new_file_extend(output, skew + size, MOST_ALIGNMENT) + skew);
    memset(sp_new_file_at(output, evicted.start, size), 0, size);
    move(output, sliding, sliding.start + SLIDE);
    return true;
}

static bool has_extra_code(const struct sp_new_file *output)
{
    for (size_t number = output->image->section_count; number < output->sections.count; number++) {
        if (output->sections.items[number].header.sh_flags & SHF_EXECINSTR)
            return true;
    }
    return false;
}

static const char *remedy_for_lack_of_room(const struct sp_new_file *output)
{
    if (output->header.e_phoff != sizeof(Elf64_Ehdr))
        return "a tool such as BOLT has moved the headers, so rewrite the file as the linker made "
               "it";
    return sp_image_section_named(output->image, ".note.gnu.build-id")
               ? "use --split-functions=0, which needs less room"
               : "link with -Wl,--build-id, or use --split-functions=0";
}

bool sp_new_file_add_extra_segment(struct sp_new_file *output, struct sp_error *error)
{
    if (!make_room(output))
        return SP_FAIL(error,
                       "the new code needs another segment, and there is no room for its program "
                       "header; %s",
                       remedy_for_lack_of_room(output));
    size_t position = 0;
    for (size_t number = 0; number < output->segments.count; number++) {
        Elf64_Phdr *segment = &output->segments.items[number];
        if (segment->p_type == PT_LOAD)
            position = number + 1;
        else if (segment->p_type == PT_PHDR)
            segment->p_memsz = segment->p_filesz += sizeof(Elf64_Phdr);
    }
    uint64_t size = output->file.size - output->extra_offset;
    SP_ARRAY_PUSH(&output->segments, (Elf64_Phdr){0});
    Elf64_Phdr *segment = &output->segments.items[position];
    memmove(segment + 1, segment, (output->segments.count - 1 - position) * sizeof(*segment));
    *segment = (Elf64_Phdr){.p_type = PT_LOAD,
                            .p_flags = has_extra_code(output) ? PF_R | PF_X : PF_R,
                            .p_offset = output->extra_offset,
                            .p_vaddr = output->extra_address,
                            .p_paddr = output->extra_address,
                            .p_filesz = size,
                            .p_memsz = size,
                            .p_align = output->page_size};
    return true;
}
