/* Looks at the bytes that were dropped, and at the places where old neighbours were parted.
 *
 * Padding and jumps may go, and with relocations so may code that nothing names.  Bytes may be
 * parted where control is all that led from one to the other.  That is in question before an entry
 * and before a label that something names, since a program may read what lies there. */
#include "disasm/pools.h"
#include "disasm/veneers.h"
#include "rewrite/plan/marks.h"
#include "rewrite/verify/audit.h"

/* The size of the direct jump or call at ADDRESS, if it is of that KIND; else zero. */
static unsigned size_at(const struct sp_image *image, uint64_t address,
                        enum sp_instruction_kind kind)
{
    struct sp_decoded decoded;
    return sp_image_decode(image, address, &decoded) && decoded.instruction.kind == kind
               ? decoded.instruction.size
               : 0;
}

static bool is_padding(const struct sp_audit *audit, struct sp_span span)
{
    const uint8_t *bytes = sp_image_bytes_at(audit->old_image, span.start, span.end - span.start);
    return bytes && audit->rewriter->arch->is_padding(bytes, span.end - span.start);
}

static bool holds_code(struct sp_audit *audit, struct sp_span span)
{
    struct sp_code code = sp_image_code_at(audit->old_image, span.start);
    struct sp_decoded decoded;
    const struct sp_instruction *first = &decoded.instruction;
    code.size = span.end - span.start;
    while (audit->rewriter->arch->decode(&audit->decoder, code, &decoded) &&
           (first->kind == SP_INSTRUCTION_NOP || first->kind == SP_INSTRUCTION_JUMP ||
            (first->flags & SP_IS_BREAKPOINT)))
        code = sp_code_after(code, first->size);
    return code.size && !is_padding(audit, (struct sp_span){code.address, span.end});
}

/* The jump of a block that was only padding stands for one byte of a nop. */
static uint64_t old_end_of(const struct sp_piece *piece)
{
    return piece->old_address + piece->old_size - (piece->old_size - piece->copied == 1);
}

/* A breakpoint within a function, after a return or a jump, stops speculation. */
static void audit_guard(struct sp_audit *audit, const struct sp_piece *piece)
{
    const struct sp_program *program = audit->rewriter->program;
    uint64_t end = old_end_of(piece);
    uint32_t function = sp_program_function_at(program, piece->old_address);
    if (!sp_image_has_breakpoint(audit->old_image, end) ||
        sp_function_part_at(&program->functions.items[function], end) == SP_NONE)
        return;
    uint64_t place = piece->new_address + piece->copied;
    if (piece->old_size > piece->copied) {
        unsigned size = size_at(audit->new_image, place, SP_INSTRUCTION_JUMP);
        if (!size || piece->new_size < piece->copied + size)
            return;
        place += size;
    }
    if (!sp_image_has_breakpoint(audit->new_image, place))
        sp_rewriter_object(audit->rewriter, end, "a return or a jump without its guard");
}

static void audit_dropped(struct sp_audit *audit, struct sp_span span)
{
    if (!holds_code(audit, span))
        return;
    SP_ARRAY_PUSH(&audit->dropped_code, span);
    if (audit->rewriter->is_in_place)
        sp_rewriter_object(audit->rewriter, span.start, "lost code that may be in use");
}

static void audit_room(struct sp_audit *audit, struct sp_span room)
{
    const struct sp_address_map *address_map = audit->address_map;
    const struct sp_piece *before = NULL;
    for (size_t number = sp_address_map_piece_from(address_map, room.start);; number++) {
        const struct sp_piece *piece =
            number < address_map->pieces.count ? &address_map->pieces.items[number] : NULL;
        struct sp_span dropped = {before ? old_end_of(before) : room.start,
                                  piece ? SP_MIN(piece->old_address, room.end) : room.end};
        if (dropped.start < dropped.end) {
            audit_dropped(audit, dropped);
            if (before)
                audit_guard(audit, before);
        }
        if (dropped.end == room.end)
            return;
        before = piece;
    }
}

static bool keeps_distance(const struct sp_audit *audit, uint64_t old, uint64_t later)
{
    uint64_t moved;
    return sp_translate_address(audit->address_map, old, &moved) &&
           sp_audit_follows(audit, later, moved + (later - old));
}

/* Whether the bytes that end at END were copied, and needed a jump to get to what followed. */
static bool ran_on(const struct sp_audit *audit, uint64_t end)
{
    size_t number = sp_address_map_piece_from(audit->address_map, end - 1);
    if (number == audit->address_map->pieces.count)
        return false;
    const struct sp_piece *piece = &audit->address_map->pieces.items[number];
    return piece->copied && piece->old_address + piece->copied == end &&
           piece->new_size > piece->copied &&
           size_at(audit->new_image, piece->new_address + piece->copied, SP_INSTRUCTION_JUMP);
}

static bool is_lone_jump(const struct sp_audit *audit, const struct sp_part *part)
{
    unsigned size = size_at(audit->old_image, part->address, SP_INSTRUCTION_JUMP);
    return size && sp_image_has_breakpoint(audit->old_image, part->address + size);
}

/* A compiler's function has an unwind entry, so what has none may be a prefix or a slot. */
static void audit_border(struct sp_audit *audit, const struct sp_part *before,
                         const struct sp_part *part)
{
    const struct sp_unwind *unwind = &audit->rewriter->program->unwind;
    struct sp_span gap = {before->address + before->size, part->address};
    if (!sp_address_map_affects(audit->address_map,
                                (struct sp_span){before->address, part->address + 1}) ||
        !sp_section_holds(sp_image_section_at(audit->old_image, before->address), part->address))
        return;
    if (gap.start < gap.end && !is_padding(audit, gap) &&
        !sp_is_veneer_room(audit->old_image, gap.start, gap.end)) {
        sp_rewriter_object(audit->rewriter, gap.start, "unknown bytes parted from a neighbour");
        return;
    }
    if (sp_unwind_find(unwind, before->address))
        return;
    bool is_described = sp_unwind_find(unwind, part->address);
    bool is_prefix = is_described && ran_on(audit, gap.start);
    bool is_slot = !is_described && is_lone_jump(audit, before) && is_lone_jump(audit, part);
    if ((is_prefix || is_slot) && !keeps_distance(audit, before->address, part->address)) {
        const char *finding =
            is_prefix ? "a prefix parted from its entry" : "a broken row of jumps";
        sp_rewriter_object(audit->rewriter, before->address, finding);
        sp_rewriter_object(audit->rewriter, part->address, finding);
    }
}

static void audit_marks(struct sp_audit *audit, const struct sp_section *section)
{
    struct sp_marks marks = {0};
    sp_marks_read(&marks, audit->rewriter->program, section);
    for (size_t number = 0; number < marks.count; number++)
        sp_audit_keep(audit, sp_mark_span(&marks.items[number], section),
                      "other bytes under a symbol that is no function");
    SP_ARRAY_DESTROY(&marks);
}

void sp_audit_neighbours(struct sp_audit *audit)
{
    for (size_t number = 0; number < audit->address_map->vacated.count; number++)
        audit_room(audit, audit->address_map->vacated.items[number]);
    const struct sp_program *program = audit->rewriter->program;
    for (size_t number = 1; number < program->parts.count; number++)
        audit_border(audit, &program->parts.items[number - 1], &program->parts.items[number]);
    for (uint32_t number = 0; number < audit->old_image->section_count; number++) {
        if (sp_section_is_text(&audit->old_image->sections[number]))
            audit_marks(audit, &audit->old_image->sections[number]);
    }
}

static bool follows_call(const struct sp_audit *audit, uint64_t label)
{
    unsigned size = audit->rewriter->arch->branch_size(SP_ALWAYS, INT32_MAX);
    return size_at(audit->old_image, label - size, SP_INSTRUCTION_CALL) == size;
}

/* Code takes the address after a call in order to compare it with a return address. */
void sp_audit_label(struct sp_audit *audit, uint64_t label, bool is_named_by_code)
{
    const struct sp_program *program = audit->rewriter->program;
    if (!sp_audit_is_vacated(audit, label) || sp_program_has_pool_at(program, label))
        return;
    size_t number = sp_program_part_from(program, label);
    if (number == program->parts.count || program->parts.items[number].address >= label)
        return;
    if (sp_spans_hold(&audit->dropped_code, label - 1))
        sp_rewriter_object(audit->rewriter, label, "a label without the bytes before it");
    if (is_named_by_code && follows_call(audit, label) && !keeps_distance(audit, label - 1, label))
        sp_rewriter_object(audit->rewriter, label, "a return address parted from its call");
}
