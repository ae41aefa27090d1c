/* Checks the new file as a whole, by what is written in the two files and nothing else.
 *
 * The comparison of graphs in blocks.c cannot see what the graphs lack: a table that was not found,
 * bytes that were taken for padding.  So this reads bytes, symbols, relocations and unwind entries
 * afresh.  It may suspect what is harmless, which costs one function its new layout. */
#include "rewrite/verify/audit.h"

bool sp_audit_is_vacated(const struct sp_audit *audit, uint64_t old)
{
    return sp_spans_hold(&audit->address_map->vacated, old);
}

void sp_audit_keep(struct sp_audit *audit, struct sp_span span, const char *finding)
{
    const struct sp_spans *vacated = &audit->address_map->vacated;
    if (!sp_address_map_affects(audit->address_map, span))
        return;
    uint64_t room = vacated->items[sp_spans_from(vacated, span.start)].start;
    sp_rewriter_object(audit->rewriter, SP_MAX(span.start, room), finding);
}

uint64_t sp_audit_new_address(const struct sp_audit *audit, uint64_t old)
{
    const struct sp_rewriter *rewriter = audit->rewriter;
    if (old && old == rewriter->old_frame_mark)
        return rewriter->new_frame_mark;
    if (!sp_audit_is_vacated(audit, old))
        return old;
    uint64_t moved = sp_rewriter_find_label(rewriter, old);
    return moved || sp_translate_address(audit->address_map, old, &moved) ? moved : 0;
}

bool sp_audit_follows(const struct sp_audit *audit, uint64_t old, uint64_t moved)
{
    return moved == sp_audit_new_address(audit, old) && (moved || !old);
}

bool sp_audit_is_border(const struct sp_audit *audit, uint64_t old)
{
    const struct sp_program *program = audit->rewriter->program;
    size_t number = sp_program_part_from(program, old);
    if (number == program->parts.count || program->parts.items[number].address > old)
        return true;
    const struct sp_part *part = &program->parts.items[number];
    return part->address == old && program->functions.items[part->function].parts[0].address != old;
}

static bool find_copy(const struct sp_audit *audit, uint64_t place, size_t size, uint64_t *moved)
{
    const struct sp_address_map *address_map = audit->address_map;
    *moved = place;
    if (!sp_address_map_affects(address_map, (struct sp_span){place, place + size}))
        return true;
    size_t number = sp_address_map_piece_from(address_map, place);
    if (number == address_map->pieces.count)
        return false;
    const struct sp_piece *piece = &address_map->pieces.items[number];
    *moved = piece->new_address + (place - piece->old_address);
    return place >= piece->old_address && place + size <= piece->old_address + piece->copied;
}

bool sp_audit_read_field(const struct sp_audit *audit, uint64_t place, size_t size,
                         struct sp_field *field)
{
    field->old_place = place;
    if (!find_copy(audit, place, size, &field->new_place))
        return false;
    const uint8_t *before = sp_image_bytes_at(audit->old_image, place, size);
    const uint8_t *after = sp_image_bytes_at(audit->new_image, field->new_place, size);
    if (!before || !after)
        return false;
    field->old_value = (uint64_t)sp_load_signed(before, size);
    field->new_value = (uint64_t)sp_load_signed(after, size);
    return true;
}

uint64_t sp_audit_anchor_of(const struct sp_audit *audit, uint64_t place)
{
    size_t after = SP_ARRAY_SEARCH(&audit->anchors, place + 1);
    return after ? audit->anchors.items[after - 1] : 0;
}

void sp_rewriter_audit(struct sp_rewriter *rewriter, const struct sp_image *image,
                       const struct sp_unwind *unwind)
{
    struct sp_audit audit = {.rewriter = rewriter,
                             .address_map = &rewriter->address_map,
                             .old_image = rewriter->image,
                             .new_image = image,
                             .old_frames = sp_image_section_named(rewriter->image, ".eh_frame")};
    for (uint32_t number = 0; number < audit.old_image->section_count; number++) {
        const struct sp_section *section = &audit.old_image->sections[number];
        if (section->bytes && (section->header.sh_flags & SHF_EXECINSTR))
            rewriter->arch->scan_taken_addresses(sp_section_code(section), &audit.anchors);
    }
    SP_ARRAY_COMBINE(&audit.anchors, sp_addresses_compare, NULL);
    sp_audit_unwind(&audit, unwind);
    sp_audit_neighbours(&audit);
    for (size_t number = 0; number < audit.anchors.count; number++)
        sp_audit_label(&audit, audit.anchors.items[number], true);
    sp_audit_relocations(&audit);
    sp_audit_changes(&audit);
    SP_ARRAY_DESTROY(&audit.anchors);
    SP_ARRAY_DESTROY(&audit.dropped_code);
    rewriter->arch->free_decoder(audit.decoder);
    sp_index_destroy(&audit.judged_fields);
    sp_index_destroy(&audit.dynamic_places);
}
