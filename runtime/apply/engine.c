/* The engine's steps for one function; engine.h explains them, and sum.c has the sum. */
#include "apply/engine.h"

#include "base/count.h"
#include "cfg/edges.h"

struct sp_mapped_counts *sp_mapped_counts_new(const struct sp_shape *shape, struct sp_arena *arena)
{
    struct sp_mapped_counts *mapped = SP_ARENA_NEW(arena, struct sp_mapped_counts, 1);
    mapped->blocks = SP_ARENA_NEW(arena, struct sp_apply_count, shape->block_count);
    mapped->edges = SP_ARENA_NEW(arena, struct sp_apply_count, shape->edge_count);
    mapped->block_methods = SP_ARENA_NEW(arena, uint8_t, shape->block_count);
    return mapped;
}

uint64_t sp_scale_count(struct sp_scale scale, uint64_t count)
{
    return SP_MAX(sp_count_scale(count, scale.numerator, scale.denominator), count ? 1U : 0U);
}

/* What was found by its position alone is only a hint. */
static struct sp_apply_count carried(struct sp_apply_count count, struct sp_scale scale,
                                     enum sp_block_method method)
{
    count.count = sp_scale_count(scale, count.count);
    if (method == SP_BLOCK_BY_POSITION)
        count.evidence = SP_MIN(count.evidence, SP_CONFIDENCE_WEAK);
    return count;
}

void sp_engine_transfer(struct sp_apply_old_counts old, struct sp_scale scale,
                        const struct sp_block_match *match, const struct sp_shape *shape,
                        struct sp_mapped_counts *mapped)
{
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (match->old_block[block] == SP_NONE)
            continue;
        mapped->block_methods[block] = match->method[block];
        mapped->blocks[block] =
            carried(old.blocks[match->old_block[block]], scale, match->method[block]);
    }
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        if (match->old_edge[edge] != SP_NONE)
            mapped->edges[edge] = carried(old.edges[match->old_edge[edge]], scale,
                                          match->method[shape->edges[edge].source]);
    }
}

bool sp_engine_accepts(const struct sp_apply_policy *policy, const uint64_t *placed, uint64_t moved,
                       uint64_t work)
{
    uint64_t kept = moved;
    for (unsigned method = 0; method < SP_BLOCK_METHOD_COUNT; method++)
        kept = sp_count_add(kept, sp_count_scale(placed[method], method_percent[method], 100));
    return sp_count_scale(kept, 100, work) >= policy->good_match_percent;
}

void sp_engine_discount(struct sp_flow_graph *flow, const bool *is_unusual)
{
    for (uint32_t number = 0; number < flow->edge_count; number++) {
        struct sp_flow_edge *edge = &flow->edges[number];
        if (is_unusual[edge->target] && edge->probability)
            edge->probability = SP_MAX(edge->probability / SILENT_DISCOUNT, 1U);
    }
}

/* Solving */

static uint64_t bounded(const struct sp_engine *engine, uint64_t count)
{
    /* The limit is kept by each context; sums and guessed loops get some room above it. */
    return SP_MIN(count, 16 * engine->policy->count_limit);
}

/* Returns whether any block has a count afterwards. */
static bool infer(const struct sp_engine *engine, const struct sp_shape *shape,
                  const struct sp_mapped_counts *sum, struct sp_flow_graph *flow)
{
    for (uint32_t block = 0; block < flow->block_count; block++) {
        flow->blocks[block].count = bounded(engine, sum->blocks[block].count);
        flow->blocks[block].evidence = sum->blocks[block].evidence;
    }
    for (uint32_t edge = 0; edge < flow->edge_count; edge++) {
        flow->edges[edge].count = bounded(engine, sum->edges[edge].count);
        flow->edges[edge].evidence = sum->edges[edge].evidence;
    }
    flow->entry_count = bounded(engine, sum->entry_count);
    flow->entry_evidence = sum->entry_count ? SP_CONFIDENCE_WEAK : SP_CONFIDENCE_NONE;
    sp_flow_infer_with_hub(flow);
    sp_apply_feed_new_branches(shape, sum->edges, flow);
    return sp_flow_greatest_count(flow) > 0;
}

/* Spreads ENTRY_COUNT by the static estimate.  If it takes more entries to do WORK, as when a loop
 * was hot, they are raised, but only until the function is hot: its callees are raised with it. */
static void guess(const struct sp_engine *engine, const struct sp_shape *shape,
                  uint64_t entry_count, uint64_t work, struct sp_flow_graph *flow)
{
    uint64_t trial = flow->entry_count = TRIAL_ENTRY_COUNT;
    sp_flow_propagate(flow);
    uint64_t trial_work = 0;
    for (uint32_t block = 0; block < flow->block_count; block++)
        trial_work = sp_count_add(
            trial_work, sp_count_multiply(flow->blocks[block].count, shape->blocks[block].size));
    uint64_t for_work = sp_count_scale(work, trial, trial_work);
    entry_count = SP_MAX(entry_count, SP_MIN(for_work, engine->hot_count));
    uint64_t limit =
        sp_count_scale(engine->policy->count_limit, trial, sp_flow_greatest_count(flow));
    flow->entry_count = SP_MAX(SP_MIN(entry_count, limit), 1U);
    sp_flow_propagate(flow);
}

bool sp_engine_solve(const struct sp_engine *engine, const struct sp_shape *shape,
                     const struct sp_mapped_counts *sum, struct sp_flow_graph *flow)
{
    /* A function that ran must not end up without a count, even if only its zeros matched. */
    if (sum->is_good && infer(engine, shape, sum, flow))
        return true;
    guess(engine, shape, sum->entry_count, sum->work, flow);
    return false;
}

/* Cold blocks
 *
 * Code without counts is warm as far as it is reached from code with counts.  Only a measured zero
 * bars the way, and only behind a branch that was seen often enough for its silence to tell. */

struct flood {
    const struct sp_shape *shape;
    const struct sp_mapped_counts *sum;
    const uint64_t *counts;
    bool needs_both_zeros;
    struct sp_apply_side out;
    uint32_t *stack;
};

static bool is_zero(struct sp_apply_count count)
{
    return count.is_matched && !count.count;
}

/* Where both zeros are needed, the block's must be firm, and surely that of the old block. */
static bool block_bars(const struct flood *flood, uint32_t block)
{
    struct sp_apply_count count = flood->sum->blocks[block];
    return is_zero(count) &&
           (!flood->needs_both_zeros || (count.evidence == SP_CONFIDENCE_FIRM &&
                                         flood->sum->block_methods[block] != SP_BLOCK_BY_POSITION));
}

/* Where one zero is enough, so is an exception's rarity, however few the samples. */
static bool edge_bars(const struct flood *flood, uint32_t edge, bool zeros_tell)
{
    return !flood->needs_both_zeros && (flood->shape->edges[edge].kind == SP_EDGE_EXCEPTION ||
                                        (zeros_tell && is_zero(flood->sum->edges[edge])));
}

/* Marks the blocks without a count that FIRST_EDGE leads to. */
static void flood_from(const struct flood *flood, uint32_t first_edge, bool zeros_tell, bool *marks)
{
    uint32_t depth = 0;
    flood->stack[depth++] = first_edge;
    while (depth) {
        uint32_t edge = flood->stack[--depth];
        uint32_t block = flood->shape->edges[edge].target;
        if (marks[block] || flood->counts[block] || edge_bars(flood, edge, zeros_tell) ||
            (zeros_tell && block_bars(flood, block)))
            continue;
        marks[block] = true;
        for (edge = flood->out.first[block]; edge < flood->out.first[block + 1]; edge++)
            flood->stack[depth++] = edge;
    }
}

void sp_engine_find_cold(const struct sp_engine *engine, const struct sp_shape *shape,
                         const struct sp_mapped_counts *sum, const uint64_t *counts, bool *is_cold)
{
    uint64_t often = sp_count_multiply(engine->sample_unit,
                                       engine->is_exact ? 1 : engine->policy->cold_branch_count);
    bool needs_both = engine->policy->cold_needs_both_zeros;
    struct sp_arena arena = {0};
    struct flood flood = {shape,
                          sum,
                          counts,
                          needs_both,
                          sp_apply_edges_out(shape, &arena),
                          SP_ARENA_NEW(&arena, uint32_t, (size_t)shape->edge_count + 1)};
    bool *is_doubtful = SP_ARENA_NEW(&arena, bool, shape->block_count);
    bool *is_unmeasured = SP_ARENA_NEW(&arena, bool, shape->block_count);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint64_t runs = counts[shape->edges[edge].source];
        bool zeros_tell =
            sum->proves_zeros && runs >= often && (!needs_both || is_zero(sum->edges[edge]));
        if (runs)
            flood_from(&flood, edge, zeros_tell, zeros_tell ? is_unmeasured : is_doubtful);
    }
    for (uint32_t block = 0; block < shape->block_count; block++)
        is_cold[block] = !counts[block] && !is_doubtful[block] && !is_unmeasured[block] &&
                         (!needs_both || is_zero(sum->blocks[block]));
    sp_arena_destroy(&arena);
}
