/* The block matcher's view of two shapes, and its record of which blocks are mates. */
#include "match/block_state.h"

#include "base/hash.h"
#include "match/parameters.h"
#include "symbol/names.h"

static uint64_t pair_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static bool has_callee_hashes(const struct sp_shape *shape)
{
    for (uint32_t block = 0; block < shape->block_count; block++)
        if (shape->blocks[block].callee_hash)
            return true;
    return false;
}

static void list_edges(struct sp_matcher_side *side, enum sp_way way, struct sp_arena *arena)
{
    const struct sp_shape *shape = side->shape;
    uint32_t *list = SP_ARENA_NEW(arena, uint32_t, shape->edge_count);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        side->blocks[sp_edge_end(&shape->edges[edge], !way)].free_degree[way]++;
    size_t start = 0;
    for (uint32_t block = 0; block < shape->block_count; block++) {
        side->blocks[block].edges[way] = list + start;
        start += side->blocks[block].free_degree[way];
    }
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        struct sp_matcher_block *block = &side->blocks[sp_edge_end(&shape->edges[edge], !way)];
        list[block->edges[way] - list + block->degree[way]++] = edge;
    }
}

static void init_side(struct sp_matcher *matcher, enum sp_side which, const struct sp_shape *shape)
{
    struct sp_matcher_side *side = &matcher->sides[which];
    side->shape = shape;
    side->blocks = SP_ARENA_NEW(&matcher->arena, struct sp_matcher_block, shape->block_count);
    side->callee = SP_ARENA_NEW(&matcher->arena, uint64_t, shape->call_count);
    for (uint32_t index = 0; index < shape->block_count; index++) {
        const struct sp_shape_block *block = &shape->blocks[index];
        side->blocks[index].mate = SP_NONE;
        side->blocks[index].exact_key =
            sp_hash_mix(pair_key(block->strict_hash, block->loose_hash),
                        matcher->has_callee_hashes ? block->callee_hash : 0);
    }
    list_edges(side, SP_SUCCESSORS, &matcher->arena);
    list_edges(side, SP_PREDECESSORS, &matcher->arena);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        if (shape->edges[edge].label)
            side->blocks[shape->edges[edge].source].label_key +=
                sp_hash_mix(0, shape->edges[edge].label);
    for (uint32_t index = 0; index < shape->call_count; index++) {
        const struct sp_shape_call *call = &shape->calls[index];
        if (!side->blocks[call->block].call_count++)
            side->blocks[call->block].first_call = index;
        if (call->callee && *call->callee)
            side->callee[index] = sp_symbol_plain_hash(call->callee);
    }
}

void sp_matcher_init(struct sp_matcher *matcher, const struct sp_shape *old_shape,
                     const struct sp_shape *new_shape, struct sp_block_match result)
{
    *matcher = (struct sp_matcher){
        .result = result,
        .has_callee_hashes = has_callee_hashes(old_shape) && has_callee_hashes(new_shape),
    };
    init_side(matcher, SP_OLD, old_shape);
    init_side(matcher, SP_NEW, new_shape);
    for (uint32_t index = 0; index < old_shape->edge_count; index++) {
        const struct sp_shape_edge *edge = &old_shape->edges[index];
        sp_index_set(&matcher->old_edge_by_target, pair_key(edge->source, edge->target), index);
        if (edge->label)
            sp_index_intern(&matcher->old_edge_by_label, pair_key(edge->source, edge->label),
                            index);
    }
    for (uint32_t call = 0; call < old_shape->call_count; call++) {
        uint64_t callee = matcher->sides[SP_OLD].callee[call];
        if (callee)
            sp_index_set(&matcher->old_call_by_callee,
                         sp_hash_mix(callee, old_shape->calls[call].block), call);
    }
}

void sp_matcher_destroy(struct sp_matcher *matcher)
{
    sp_index_destroy(&matcher->old_edge_by_target);
    sp_index_destroy(&matcher->old_edge_by_label);
    sp_index_destroy(&matcher->old_call_by_callee);
    SP_ARRAY_DESTROY(&matcher->offers);
    sp_heap_destroy(&matcher->queue);
    sp_pairing_destroy(&matcher->pairing);
    sp_arena_destroy(&matcher->arena);
}

uint32_t sp_matcher_edge_between(const struct sp_matcher *matcher, uint32_t old_source,
                                 uint32_t old_target)
{
    return sp_index_find(&matcher->old_edge_by_target, pair_key(old_source, old_target));
}

uint32_t sp_matcher_edge_labelled(const struct sp_matcher *matcher, uint32_t old_source,
                                  uint32_t label)
{
    return sp_index_find(&matcher->old_edge_by_label, pair_key(old_source, label));
}

static bool share_a_callee(const struct sp_matcher *matcher, struct sp_pair pair)
{
    const struct sp_matcher_block *block = sp_matcher_block(matcher, SP_NEW, pair.index[SP_NEW]);
    uint32_t stride = block->call_count / CALLS_COMPARED + 1;
    for (uint32_t call = 0; call < block->call_count; call += stride) {
        uint64_t callee = matcher->sides[SP_NEW].callee[block->first_call + call];
        uint64_t key = sp_hash_mix(callee, pair.index[SP_OLD]);
        if (callee && sp_index_find(&matcher->old_call_by_callee, key) != SP_NONE)
            return true;
    }
    return false;
}

double sp_matcher_shared_vocabulary(const struct sp_shape_block *before,
                                    const struct sp_shape_block *now)
{
    int shared = __builtin_popcountll(before->vocabulary & now->vocabulary);
    int both = __builtin_popcountll(before->vocabulary) + __builtin_popcountll(now->vocabulary);
    return shared ? 2.0 * shared / both : 0;
}

enum sp_block_method sp_matcher_kinship(const struct sp_matcher *matcher, struct sp_pair pair)
{
    const struct sp_matcher_side *old = &matcher->sides[SP_OLD];
    const struct sp_matcher_side *new = &matcher->sides[SP_NEW];
    const struct sp_shape_block *before = &old->shape->blocks[pair.index[SP_OLD]];
    const struct sp_shape_block *now = &new->shape->blocks[pair.index[SP_NEW]];
    bool lacks_strict_hash = !now->strict_hash && now->loose_hash;
    if (old->blocks[pair.index[SP_OLD]].exact_key == new->blocks[pair.index[SP_NEW]].exact_key &&
        !lacks_strict_hash)
        return SP_BLOCK_BY_STRICT_HASH;
    if (now->test_hash && now->test_hash == before->test_hash)
        return SP_BLOCK_BY_TEST;
    if ((now->callee_hash && now->callee_hash == before->callee_hash) ||
        share_a_callee(matcher, pair))
        return SP_BLOCK_BY_CALLS;
    if (now->loose_hash && now->loose_hash == before->loose_hash)
        return SP_BLOCK_BY_LOOSE_HASH;
    if (sp_matcher_shared_vocabulary(before, now) >= least_shared_vocabulary)
        return SP_BLOCK_BY_NAMES;
    return SP_BLOCK_BY_POSITION;
}

bool sp_matcher_are_apart(const struct sp_matcher *matcher, struct sp_pair pair)
{
    const struct sp_handlers *sides = matcher->result.handlers;
    if (!sides)
        return false;
    uint32_t old = sides[SP_OLD].owner[pair.index[SP_OLD]];
    uint32_t new = sides[SP_NEW].owner[pair.index[SP_NEW]];
    if (old == SP_NONE || new == SP_NONE || sides[SP_OLD].items[old].mate == new)
        return false;
    return sides[SP_OLD].items[old].mate != SP_NONE || sides[SP_NEW].items[new].mate != SP_NONE;
}

static void set_mate(struct sp_matcher *matcher, enum sp_side side, uint32_t index, uint32_t mate)
{
    struct sp_matcher_block *block = sp_matcher_block(matcher, side, index);
    block->mate = mate;
    for (int way = SP_SUCCESSORS; way <= SP_PREDECESSORS; way++) {
        for (uint32_t i = 0; i < block->degree[way]; i++) {
            uint32_t end = sp_edge_end(sp_matcher_edge(matcher, side, block->edges[way][i]), way);
            sp_matcher_block(matcher, side, end)->free_degree[!way] += mate == SP_NONE ? 1 : -1;
        }
    }
}

void sp_matcher_join(struct sp_matcher *matcher, struct sp_pair pair)
{
    set_mate(matcher, SP_OLD, pair.index[SP_OLD], pair.index[SP_NEW]);
    set_mate(matcher, SP_NEW, pair.index[SP_NEW], pair.index[SP_OLD]);
    matcher->result.old_block[pair.index[SP_NEW]] = pair.index[SP_OLD];
    matcher->result.method[pair.index[SP_NEW]] = (uint8_t)sp_matcher_kinship(matcher, pair);
    matcher->matched_count++;
}

void sp_matcher_part(struct sp_matcher *matcher, uint32_t new_block)
{
    set_mate(matcher, SP_OLD, matcher->result.old_block[new_block], SP_NONE);
    set_mate(matcher, SP_NEW, new_block, SP_NONE);
    matcher->result.old_block[new_block] = SP_NONE;
    matcher->result.method[new_block] = SP_BLOCK_UNMATCHED;
    matcher->matched_count--;
}
