/* Carries the counts of an old function over to the blocks and edges of today's. */
#include "apply/source/by_probes.h"
#include "base/count.h"
#include "base/hash.h"
#include "cfg/edges.h"
#include "profile/weight.h"

uint64_t sp_apply_block_work(const struct sp_shape *shape, struct sp_apply_old_counts counts,
                             uint32_t block)
{
    return sp_count_multiply(counts.blocks[block].count, shape->blocks[block].size);
}

/* Calls anchor blocks, so the callees of an old shape get the names that they have today. */
static struct sp_shape with_new_callees(const struct sp_apply_recording *recording,
                                        struct sp_shape shape, struct sp_arena *arena)
{
    shape.calls = SP_ARENA_COPY(arena, struct sp_shape_call, shape.calls, shape.call_count);
    for (uint32_t call = 0; call < shape.call_count; call++)
        shape.calls[call].callee = sp_apply_new_name(recording, shape.calls[call].callee);
    return shape;
}

/* Replaces the fingerprints by what every version of the plugin sees alike. */
static struct sp_shape with_plain_fingerprints(struct sp_shape shape, struct sp_arena *arena)
{
    struct sp_apply_side out = sp_apply_edges_out(&shape, arena);
    shape.blocks = SP_ARENA_COPY(arena, struct sp_shape_block, shape.blocks, shape.block_count);
    shape.edges = SP_ARENA_COPY(arena, struct sp_shape_edge, shape.edges, shape.edge_count);
    for (uint32_t edge = 0; edge < shape.edge_count; edge++)
        shape.edges[edge].label = 0;
    for (uint32_t block = 0; block < shape.block_count; block++) {
        shape.blocks[block].callee_hash = shape.blocks[block].test_hash = 0;
        shape.blocks[block].vocabulary = 0;
    }
    for (uint32_t call = 0; call < shape.call_count; call++) {
        const char *callee = shape.calls[call].callee;
        uint32_t *hash = &shape.blocks[shape.calls[call].block].callee_hash;
        *hash = (uint32_t)sp_hash_mix(*hash, sp_hash_string(callee ? callee : ""));
    }
    for (uint32_t number = 0; number < shape.block_count; number++) {
        struct sp_shape_block *block = &shape.blocks[number];
        block->loose_hash = (uint32_t)sp_hash_mix(sp_apply_degree(out, number), block->size);
        block->strict_hash = (uint32_t)sp_hash_mix(block->loose_hash, block->callee_hash);
    }
    return shape;
}

static struct sp_block_match match_pair(struct sp_apply_recording *recording,
                                        const struct sp_apply_pair *pair)
{
    struct sp_shape shape = recording->apply->request.functions[pair->function];
    struct sp_shape old_shape = with_new_callees(recording, pair->old->shape, &recording->arena);
    if (!pair->is_incomparable)
        return sp_match_blocks(&old_shape, &shape, &recording->arena);

    old_shape = with_plain_fingerprints(old_shape, &recording->arena);
    shape = with_plain_fingerprints(shape, &recording->arena);
    struct sp_block_match match = sp_match_blocks(&old_shape, &shape, &recording->arena);
    for (uint32_t block = 0; block < shape.block_count; block++) {
        if (match.method[block] == SP_BLOCK_IDENTICAL ||
            match.method[block] == SP_BLOCK_BY_STRICT_HASH)
            match.method[block] = SP_BLOCK_BY_LOOSE_HASH;
    }
    return match;
}

/* An edge without a match is only new if its block did not use to have as many. */
static void mark_new_edges(const struct sp_apply_pair *pair, const struct sp_shape *shape)
{
    struct sp_arena arena = {0};
    struct sp_apply_side out = sp_apply_edges_out(shape, &arena);
    struct sp_apply_side old_out = sp_apply_edges_out(&pair->old->shape, &arena);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint32_t source = shape->edges[edge].source;
        uint32_t old_source = pair->match.old_block[source];
        uint32_t old_degree = old_source == SP_NONE ? 1 : sp_apply_degree(old_out, old_source);
        pair->evidence->edges[edge].is_new = pair->match.old_edge[edge] == SP_NONE &&
                                             sp_apply_degree(out, source) > SP_MAX(old_degree, 1U);
    }
    sp_arena_destroy(&arena);
}

void sp_apply_carry_counts(struct sp_apply_recording *recording, struct sp_apply_pair *pair)
{
    struct sp_apply *apply = recording->apply;
    const struct sp_shape *shape = &apply->request.functions[pair->function];
    const struct sp_function *old = pair->old;
    pair->counts = sp_apply_sum_contexts(recording, &old->shape, old->contexts, old->context_count,
                                         &recording->arena);
    pair->match = match_pair(recording, pair);
    pair->match_kinds = SP_ARENA_NEW(&recording->arena, uint8_t, old->shape.block_count);
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (pair->match.old_block[block] != SP_NONE)
            pair->match_kinds[pair->match.old_block[block]] = pair->match.method[block];
    }

    struct sp_mapped_counts *evidence = pair->evidence = sp_mapped_counts_new(shape, &apply->arena);
    sp_engine_transfer(pair->counts, sp_apply_scale_of(apply, recording->number), &pair->match,
                       shape, evidence);
    mark_new_edges(pair, shape);
    sp_apply_carry_handlers(recording, pair);
    evidence->entry_count = sp_apply_scale(apply, recording->number, pair->counts.blocks[0].count);
    evidence->work = sp_apply_scale(apply, recording->number, sp_function_work(old));
    evidence->proves_zeros =
        !pair->is_incomparable && sp_apply_object_samples(apply, pair->object) >= COLD_SAMPLES;
}
