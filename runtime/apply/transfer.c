/* Carries the counts of an old function over to the blocks and edges of today's. */
#include "apply/source/by_probes.h"
#include "base/count.h"
#include "base/hash.h"
#include "cfg/edges.h"
#include "profile/weight.h"

uint64_t sp_fit_shape_size(const struct sp_shape *shape)
{
    uint64_t size = 0;
    for (uint32_t block = 0; block < shape->block_count; block++)
        size += shape->blocks[block].size;
    return size;
}

uint64_t sp_fit_block_work(const struct sp_shape *shape, struct sp_fit_old_counts counts,
                           uint32_t block)
{
    return sp_count_multiply(counts.blocks[block].count, shape->blocks[block].size);
}

uint32_t sp_fit_likeness(const struct sp_function *old, const struct sp_shape *shape)
{
    struct sp_index unused = {0}; /* old blocks, by hash */
    for (uint32_t block = 0; block < old->shape.block_count; block++) {
        uint32_t hash = old->shape.blocks[block].strict_hash;
        sp_index_set(&unused, hash, sp_index_intern(&unused, hash, 0) + 1);
    }
    uint64_t shared_size = 0;
    for (uint32_t block = 0; block < shape->block_count; block++) {
        uint32_t hash = shape->blocks[block].strict_hash;
        uint32_t count = sp_index_intern(&unused, hash, 0);
        if (count) {
            sp_index_set(&unused, hash, count - 1);
            shared_size += shape->blocks[block].size;
        }
    }
    sp_index_release(&unused);
    uint64_t sizes = sp_fit_shape_size(&old->shape) + sp_fit_shape_size(shape);
    return (uint32_t)SP_MIN(sp_count_scale(2 * shared_size, 1000, sizes), 1000U);
}

/* Calls anchor blocks, so the callees of an old shape get the names that they have today. */
static struct sp_shape with_new_callees(const struct sp_fit_release *release, struct sp_shape shape,
                                        struct sp_arena *arena)
{
    shape.calls = SP_ARENA_COPY(arena, struct sp_shape_call, shape.calls, shape.call_count);
    for (uint32_t call = 0; call < shape.call_count; call++)
        shape.calls[call].callee = sp_fit_new_name(release, shape.calls[call].callee);
    return shape;
}

/* Replaces the fingerprints by what every version of the plugin sees alike. */
static struct sp_shape with_plain_fingerprints(struct sp_shape shape, struct sp_arena *arena)
{
    struct sp_fit_side out = sp_fit_edges_out(&shape, arena);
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
        block->loose_hash = (uint32_t)sp_hash_mix(sp_fit_degree(out, number), block->size);
        block->strict_hash = (uint32_t)sp_hash_mix(block->loose_hash, block->callee_hash);
    }
    return shape;
}

static struct sp_block_match match_pair(struct sp_fit_release *release,
                                        const struct sp_fit_pair *pair)
{
    struct sp_shape shape = release->fit->request.functions[pair->function];
    struct sp_shape old_shape = with_new_callees(release, pair->old->shape, &release->arena);
    if (!pair->is_incomparable)
        return sp_match_blocks(&old_shape, &shape, &release->arena);

    old_shape = with_plain_fingerprints(old_shape, &release->arena);
    shape = with_plain_fingerprints(shape, &release->arena);
    struct sp_block_match match = sp_match_blocks(&old_shape, &shape, &release->arena);
    for (uint32_t block = 0; block < shape.block_count; block++) {
        if (match.method[block] == SP_BLOCK_IDENTICAL ||
            match.method[block] == SP_BLOCK_BY_STRICT_HASH)
            match.method[block] = SP_BLOCK_BY_LOOSE_HASH;
    }
    return match;
}

static struct sp_fit_count carried(const struct sp_fit_release *release, struct sp_fit_count count,
                                   bool is_doubtful)
{
    count.count = sp_fit_scale(release->fit, release->number, count.count);
    if (is_doubtful)
        count.evidence = SP_MIN(count.evidence, SP_EVIDENCE_WEAK);
    return count;
}

void sp_fit_transfer(const struct sp_fit_release *release, struct sp_fit_old_counts counts,
                     const struct sp_block_match *match, const struct sp_shape *shape,
                     struct sp_fit_evidence *evidence)
{
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (match->old_block[block] == SP_NONE)
            continue;
        evidence->block_methods[block] = match->method[block];
        evidence->blocks[block] = carried(release, counts.blocks[match->old_block[block]],
                                          match->method[block] == SP_BLOCK_BY_POSITION);
    }
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        if (match->old_edge[edge] != SP_NONE)
            evidence->edges[edge] =
                carried(release, counts.edges[match->old_edge[edge]],
                        match->method[shape->edges[edge].source] == SP_BLOCK_BY_POSITION);
    }
}

/* An edge without a match is only new if its block did not use to have as many. */
static void mark_new_edges(const struct sp_fit_pair *pair, const struct sp_shape *shape)
{
    struct sp_arena arena = {0};
    struct sp_fit_side out = sp_fit_edges_out(shape, &arena);
    struct sp_fit_side old_out = sp_fit_edges_out(&pair->old->shape, &arena);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint32_t source = shape->edges[edge].source;
        uint32_t old_source = pair->match.old_block[source];
        uint32_t old_degree = old_source == SP_NONE ? 1 : sp_fit_degree(old_out, old_source);
        pair->evidence->edges[edge].is_new = pair->match.old_edge[edge] == SP_NONE &&
                                             sp_fit_degree(out, source) > SP_MAX(old_degree, 1U);
    }
    sp_arena_release(&arena);
}

void sp_fit_carry_counts(struct sp_fit_release *release, struct sp_fit_pair *pair)
{
    struct sp_fit *fit = release->fit;
    const struct sp_shape *shape = &fit->request.functions[pair->function];
    const struct sp_function *old = pair->old;
    pair->counts = sp_fit_sum_contexts(release, &old->shape, old->contexts, old->context_count,
                                       &release->arena);
    pair->match = match_pair(release, pair);
    pair->fates = SP_ARENA_NEW(&release->arena, uint8_t, old->shape.block_count);
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (pair->match.old_block[block] != SP_NONE)
            pair->fates[pair->match.old_block[block]] = pair->match.method[block];
    }

    struct sp_fit_evidence *evidence = pair->evidence = sp_fit_evidence_new(fit, pair->function);
    sp_fit_transfer(release, pair->counts, &pair->match, shape, evidence);
    mark_new_edges(pair, shape);
    sp_fit_carry_handlers(release, pair);
    evidence->entry_count = sp_fit_scale(fit, release->number, pair->counts.blocks[0].count);
    evidence->work = sp_fit_scale(fit, release->number, sp_function_work(old));
    evidence->proves_zeros = !pair->is_incomparable && sp_fit_object_samples(fit, pair->object) >=
                                                           sp_fit_parameters.cold_samples;
}
