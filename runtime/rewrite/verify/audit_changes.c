/* Compares the two files byte by byte, outside the room of the code that was laid out anew.
 *
 * A byte may differ only within a field that named something which moved, and now names it at its
 * new place.  The other way round, what reads as a table of distances into moved code must have
 * changed; relocations settle that where there are any. */
#include <string.h>

#include "rewrite/verify/audit.h"

enum {
    DISTANCE_SIZE = 4,
    WORD = 8,
    STRIDE = 256, /* bytes that are compared at once */
};

/* These are written anew, or may move to make room for a program header. */
static bool is_rebuilt(const struct sp_section *section)
{
    switch (section->header.sh_type) {
    case SHT_NOTE:
    case SHT_HASH:
    case SHT_GNU_HASH:
    case SHT_DYNSYM:
    case SHT_DYNAMIC:
    case SHT_STRTAB:
    case SHT_GNU_versym:
    case SHT_GNU_verdef:
    case SHT_GNU_verneed:
        return true;
    default:
        return sp_section_is_unwind_table(section) || strcmp(section->name, ".interp") == 0 ||
               strcmp(section->name, ".gcc_except_table") == 0;
    }
}

static bool is_corrected(const struct sp_audit *audit, uint64_t place, size_t size)
{
    struct sp_field field;
    if (!sp_audit_read_field(audit, place, size, &field))
        return false;
    const uint64_t bases[] = {0, place + audit->rewriter->arch->distance_bias, place,
                              sp_audit_anchor_of(audit, place)};
    for (size_t number = 0; number < (size == WORD ? 1 : sizeof(bases) / sizeof(*bases));
         number++) {
        if (sp_audit_follows(audit, bases[number] + field.old_value,
                             bases[number] + field.new_value))
            return true;
    }
    return false;
}

/* Nothing but its dispatch tells where such a table lies, so blocks.c has to judge its entries. */
static uint64_t end_of_compact_table(const struct sp_audit *audit, uint64_t address)
{
    size_t number = sp_spans_from(&audit->compact_tables, address);
    return sp_spans_hold(&audit->compact_tables, address) ? audit->compact_tables.items[number].end
                                                          : 0;
}

/* The end of the corrected field that holds ADDRESS; zero if there is none. */
static uint64_t explain(const struct sp_audit *audit, uint64_t address)
{
    const struct sp_arch *arch = audit->rewriter->arch;
    uint64_t word = address - address % arch->unit;
    if (arch->has_bit_fields &&
        (sp_image_section_at(audit->old_image, address)->header.sh_flags & SHF_EXECINSTR) &&
        sp_audit_is_corrected_instruction(audit, word))
        return word + arch->unit;
    uint64_t table_end = end_of_compact_table(audit, address);
    if (table_end)
        return table_end;
    for (size_t size = DISTANCE_SIZE; size <= WORD; size *= 2) {
        for (uint64_t place = address; address - place < size; place--) {
            if (is_corrected(audit, place, size))
                return place + size;
        }
    }
    return sp_audit_descriptor_relocation_end(audit, address);
}

static void compare(struct sp_audit *audit, struct sp_span span)
{
    size_t size = span.end - span.start;
    const uint8_t *before = sp_image_bytes_at(audit->old_image, span.start, size);
    const uint8_t *after = sp_image_bytes_at(audit->new_image, span.start, size);
    for (size_t offset = 0; before && after && offset < size;) {
        if (offset % STRIDE == 0 &&
            memcmp(before + offset, after + offset, SP_MIN(size - offset, STRIDE)) == 0) {
            offset += STRIDE;
        } else if (before[offset] == after[offset]) {
            offset++;
        } else {
            uint64_t end = explain(audit, span.start + offset);
            if (!end)
                sp_rewriter_object(audit->rewriter, span.start + offset,
                                   "a changed byte that nothing explains");
            offset = end ? end - span.start : offset + 1;
        }
    }
}

static void compare_section(struct sp_audit *audit, const struct sp_section *section)
{
    const struct sp_spans *vacated = &audit->address_map->vacated;
    uint64_t start = section->header.sh_addr;
    uint64_t end = sp_section_end(section);
    for (size_t number = sp_spans_from(vacated, start); start < end; number++) {
        struct sp_span next =
            number < vacated->count ? vacated->items[number] : (struct sp_span){end, end};
        if (start < next.start)
            compare(audit, (struct sp_span){start, SP_MIN(next.start, end)});
        start = next.end;
    }
}

static void audit_table(struct sp_audit *audit, uint64_t table, uint64_t end)
{
    const struct sp_program *program = audit->rewriter->program;
    if (sp_section_is_text(sp_image_section_at(audit->old_image, table)))
        return;
    struct sp_field field;
    for (uint64_t place = table;
         place + DISTANCE_SIZE <= end && sp_audit_read_field(audit, place, DISTANCE_SIZE, &field);
         place += DISTANCE_SIZE) {
        uint64_t target = table + field.old_value;
        if (sp_program_function_at(program, target) == SP_NONE)
            return;
        if (!sp_audit_follows(audit, target, table + field.new_value) &&
            !sp_audit_is_border(audit, target))
            sp_rewriter_object(audit->rewriter, target, "a table that leads to the old code");
    }
}

void sp_audit_changes(struct sp_audit *audit)
{
    if (audit->rewriter->arch->read_dispatch)
        sp_rewriter_list_jump_tables(audit->rewriter, &audit->compact_tables);
    for (uint32_t number = 0; number < audit->old_image->section_count; number++) {
        const struct sp_section *section = &audit->old_image->sections[number];
        if (section->bytes && (section->header.sh_flags & SHF_ALLOC) && !is_rebuilt(section))
            compare_section(audit, section);
    }
    const uint64_t *anchors = audit->anchors.items;
    size_t count = audit->rewriter->is_in_place ? audit->anchors.count : 0;
    for (size_t number = 0; number < count; number++)
        audit_table(audit, anchors[number], number + 1 < count ? anchors[number + 1] : UINT64_MAX);
    SP_ARRAY_DESTROY(&audit->compact_tables);
}
