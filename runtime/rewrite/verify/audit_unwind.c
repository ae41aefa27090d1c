/* An unwinder finds an entry by a binary search, so one that overlaps another hides it.  Only the
 * ranges of the entries are judged here; blocks.c compares their rules. */
#include "disasm/pools.h"
#include "rewrite/verify/audit.h"

struct coverage {
    struct sp_spans covered;
    struct sp_spans overlaps;
};

static struct sp_span span_of(const struct sp_fde *fde)
{
    return (struct sp_span){fde->address, fde->address + fde->code_size};
}

static void measure(struct coverage *coverage, const struct sp_unwind *unwind)
{
    uint64_t reached = 0;
    for (size_t number = 0; number < unwind->fdes.count; number++) {
        struct sp_span span = span_of(&unwind->fdes.items[number]);
        SP_ARRAY_PUSH(&coverage->covered, span);
        if (span.start < reached)
            SP_ARRAY_PUSH(&coverage->overlaps,
                          (struct sp_span){span.start, SP_MIN(span.end, reached)});
        reached = SP_MAX(reached, span.end);
    }
    sp_spans_join(&coverage->covered, 0);
    sp_spans_join(&coverage->overlaps, 0);
}

static void destroy_coverage(struct coverage *coverage)
{
    SP_ARRAY_DESTROY(&coverage->covered);
    SP_ARRAY_DESTROY(&coverage->overlaps);
}

static bool contains(const struct sp_spans *spans, struct sp_span span)
{
    size_t number = sp_spans_from(spans, span.start);
    return number < spans->count && spans->items[number].start <= span.start &&
           spans->items[number].end >= span.end;
}

static void audit_entry(struct sp_audit *audit, struct sp_span old, const struct coverage *after,
                        struct sp_spans *moved)
{
    if (!contains(&audit->address_map->vacated, old))
        sp_audit_keep(audit, old, "an unwind entry over other code");
    moved->count = 0;
    sp_translate_span(audit->address_map, old, moved);
    for (size_t number = 0; number < moved->count; number++) {
        if (!contains(&after->covered, moved->items[number]))
            sp_rewriter_object(audit->rewriter, old.start, "code that lost its unwind entry");
    }
}

void sp_audit_unwind(struct sp_audit *audit, const struct sp_unwind *new_unwind)
{
    const struct sp_unwind *old_unwind = &audit->rewriter->program->unwind;
    struct coverage before = {0};
    struct coverage after = {0};
    measure(&before, old_unwind);
    measure(&after, new_unwind);
    struct sp_spans moved = {0};
    for (size_t number = 0; number < old_unwind->fdes.count; number++)
        audit_entry(audit, span_of(&old_unwind->fdes.items[number]), &after, &moved);
    SP_ARRAY_DESTROY(&moved);
    for (size_t number = 0; number < after.overlaps.count; number++) {
        if (!contains(&before.overlaps, after.overlaps.items[number]))
            sp_rewriter_object(audit->rewriter, after.overlaps.items[number].start,
                               "unwind entries that overlap");
    }
    for (size_t number = 0; number < audit->address_map->pieces.count; number++) {
        const struct sp_piece *piece = &audit->address_map->pieces.items[number];
        if (sp_spans_hold(&after.covered, piece->new_address) &&
            !sp_spans_hold(&before.covered, piece->old_address) &&
            !sp_program_has_pool_at(audit->rewriter->program, piece->old_address))
            sp_rewriter_object(audit->rewriter, piece->old_address,
                               "code under the unwind entry of another");
    }
    destroy_coverage(&before);
    destroy_coverage(&after);
}
