/* The counts of an old function, and how far each is known.
 *
 * A profile has a consistent flow, but evidence only for the blocks that left instructions.  What
 * conservation determines from those is as good as measured.  The rest was shared out blindly when
 * the profile was made, and today's static estimate can do better. */
#include "apply/source/by_probes.h"
#include "base/count.h"
#include "base/memory.h"
#include "cfg/edges.h"

struct deduction {
    const struct sp_shape *shape;
    struct sp_apply_old_counts counts;
    struct sp_apply_side sides[2];
    uint32_t *open_edges[2]; /* for each block and side, those below LEVEL */
    SP_ARRAY(uint32_t) pending;
    enum sp_confidence level;
};

enum {
    OUT,
    IN
};

static void settle_edges(struct deduction *deduction, uint32_t block, struct sp_apply_side side)
{
    for (uint32_t place = side.first[block]; place < side.first[block + 1]; place++) {
        uint32_t number = side.edges[place];
        if (deduction->counts.edges[number].evidence >= deduction->level)
            continue;
        const struct sp_shape_edge *edge = &deduction->shape->edges[number];
        deduction->counts.edges[number].evidence = deduction->level;
        deduction->open_edges[OUT][edge->source]--;
        deduction->open_edges[IN][edge->target]--;
        SP_ARRAY_PUSH(&deduction->pending, edge->source == block ? edge->target : edge->source);
    }
}

static void examine(struct deduction *deduction, uint32_t block)
{
    struct sp_apply_count *count = &deduction->counts.blocks[block];
    for (unsigned side = OUT; side <= IN; side++) {
        if (sp_apply_degree(deduction->sides[side], block) && !deduction->open_edges[side][block])
            count->evidence = SP_MAX(count->evidence, deduction->level);
    }
    if (count->evidence < deduction->level)
        return;
    for (unsigned side = OUT; side <= IN; side++) {
        uint32_t open_edges = deduction->open_edges[side][block];
        if (open_edges == 1 || (open_edges && !count->count))
            settle_edges(deduction, block, deduction->sides[side]);
    }
}

static void deduce_level(struct deduction *deduction, enum sp_confidence level,
                         struct sp_arena *arena)
{
    const struct sp_shape *shape = deduction->shape;
    deduction->level = level;
    deduction->open_edges[OUT] = SP_ARENA_NEW(arena, uint32_t, shape->block_count);
    deduction->open_edges[IN] = SP_ARENA_NEW(arena, uint32_t, shape->block_count);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        bool is_open = deduction->counts.edges[edge].evidence < level;
        deduction->open_edges[OUT][shape->edges[edge].source] += is_open;
        deduction->open_edges[IN][shape->edges[edge].target] += is_open;
    }
    for (uint32_t block = 0; block < shape->block_count; block++)
        SP_ARRAY_PUSH(&deduction->pending, block);
    while (deduction->pending.count)
        examine(deduction, deduction->pending.items[--deduction->pending.count]);
}

static void deduce(const struct sp_shape *shape, struct sp_apply_old_counts counts, bool is_exact)
{
    struct sp_arena arena = {0};
    struct deduction deduction = {
        .shape = shape,
        .counts = counts,
        .sides = {sp_apply_edges_out(shape, &arena), sp_apply_edges_in(shape, &arena)}};
    deduce_level(&deduction, SP_CONFIDENCE_FIRM, &arena);
    deduce_level(&deduction, SP_CONFIDENCE_WEAK, &arena);
    /* A call that left no instruction was mostly proved dead, which the profile has allowed for
     * and the static estimate cannot know. */
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (shape->blocks[block].callee_hash)
            counts.blocks[block].evidence =
                SP_MAX(counts.blocks[block].evidence, SP_CONFIDENCE_WEAK);
    }
    /* Between known blocks there is little room, and instrumentation counts the edges themselves.
     */
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint8_t ends = SP_MIN(counts.blocks[shape->edges[edge].source].evidence,
                              counts.blocks[shape->edges[edge].target].evidence);
        uint8_t level = is_exact ? ends : SP_MIN(ends, SP_CONFIDENCE_WEAK);
        counts.edges[edge].evidence = SP_MAX(counts.edges[edge].evidence, level);
    }
    SP_ARRAY_DESTROY(&deduction.pending);
    sp_arena_destroy(&arena);
}

static uint64_t context_work(const struct sp_shape *shape, const struct sp_context *context)
{
    uint64_t work = 0;
    for (uint32_t block = 0; block < shape->block_count; block++)
        work = sp_count_add(
            work, sp_count_multiply(context->block_counts[block], shape->blocks[block].size));
    return work;
}

bool sp_apply_counts_agree(const struct sp_shape *shape, struct sp_apply_old_counts counts)
{
    uint64_t *inflows = SP_ALLOCATE(uint64_t, shape->block_count);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint64_t *inflow = &inflows[shape->edges[edge].target];
        *inflow = sp_count_add(*inflow, counts.edges[edge].count);
    }
    uint64_t total = 0;
    uint64_t imbalance = 0;
    for (uint32_t block = 1; block < shape->block_count; block++) {
        uint64_t greater = SP_MAX(inflows[block], counts.blocks[block].count);
        /* Weighting and merging may have rounded each count. */
        uint64_t gap = greater - SP_MIN(inflows[block], counts.blocks[block].count);
        total = sp_count_add(total, greater);
        imbalance = sp_count_add(imbalance, sp_count_subtract(gap, 1));
    }
    free(inflows);
    return sp_count_scale(imbalance, 100, total) <= IMBALANCE_PERCENT;
}

struct sp_apply_old_counts sp_apply_sum_contexts(const struct sp_apply_recording *recording,
                                                 const struct sp_shape *shape,
                                                 const struct sp_context *contexts,
                                                 uint32_t context_count, struct sp_arena *arena)
{
    struct sp_apply_old_counts counts = {
        SP_ARENA_NEW(arena, struct sp_apply_count, shape->block_count),
        SP_ARENA_NEW(arena, struct sp_apply_count, shape->edge_count)};
    struct sp_apply_tally *tallies = SP_ALLOCATE(struct sp_apply_tally, shape->block_count);
    for (const struct sp_context *context = contexts; context < contexts + context_count;
         context++) {
        uint64_t heat = sp_count_add(context_work(shape, context), 1);
        for (uint32_t block = 0; block < shape->block_count; block++) {
            struct sp_apply_count count = {.count = context->block_counts[block],
                                           .evidence = context->block_evidence[block],
                                           .is_matched = true};
            sp_apply_tally_add(&tallies[block], count, heat);
        }
        for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
            counts.edges[edge].count =
                sp_count_add(counts.edges[edge].count, context->edge_counts[edge]);
            counts.edges[edge].is_matched = true;
        }
    }
    for (uint32_t block = 0; block < shape->block_count; block++)
        counts.blocks[block] = sp_apply_tally_result(&tallies[block], tallies[block].matched_heat);
    free(tallies);
    deduce(shape, counts,
           sp_store_recording(recording->apply->store, recording->number)->source ==
               SP_COUNTS_EXACT);
    return counts;
}
