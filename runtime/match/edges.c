/* Matches edges and calls, given the blocks.
 *
 * An edge out of a matched block is known by its target, else by its label, else as the only one
 * left.  So code inserted on an edge does not lose the branch its probability.  Calls go by the
 * callee's name, first within their block and then anywhere, since an edit often splits a block. */
#include "base/hash.h"
#include "base/memory.h"
#include "match/block_state.h"

struct edge_matcher {
    struct sp_matcher *matcher;
    bool *is_taken; /* by old edge */
};

/* A block that ran straight on and now ends in a branch has a new branch, of which the old count
 * says nothing.  But equal operations mean that one shape just omits an edge. */
static bool are_comparable(const struct sp_matcher *matcher, const struct sp_shape_edge *old_edge,
                           const struct sp_shape_edge *new_edge)
{
    return old_edge->kind == new_edge->kind ||
           (matcher->sides[SP_OLD].shape->blocks[old_edge->source].loose_hash ==
                matcher->sides[SP_NEW].shape->blocks[new_edge->source].loose_hash &&
            !old_edge->label && !new_edge->label);
}

static void take_edge(struct edge_matcher *edges, uint32_t old_edge, uint32_t new_edge)
{
    struct sp_matcher *matcher = edges->matcher;
    if (old_edge == SP_NONE || edges->is_taken[old_edge] ||
        matcher->result.old_edge[new_edge] != SP_NONE ||
        !are_comparable(matcher, sp_matcher_edge(matcher, SP_OLD, old_edge),
                        sp_matcher_edge(matcher, SP_NEW, new_edge)))
        return;
    edges->is_taken[old_edge] = true;
    matcher->result.old_edge[new_edge] = old_edge;
}

/* The only edge of a block that is neither matched nor an exception edge, or SP_NONE. */
static uint32_t last_free_edge(const struct edge_matcher *edges, enum sp_side side,
                               const struct sp_matcher_block *block)
{
    uint32_t found = SP_NONE;
    for (uint32_t i = 0; i < block->degree[SP_SUCCESSORS]; i++) {
        uint32_t edge = block->edges[SP_SUCCESSORS][i];
        bool is_taken = side == SP_OLD ? edges->is_taken[edge]
                                       : edges->matcher->result.old_edge[edge] != SP_NONE;
        if (is_taken || sp_matcher_edge(edges->matcher, side, edge)->kind == SP_EDGE_EXCEPTION)
            continue;
        if (found != SP_NONE)
            return SP_NONE;
        found = edge;
    }
    return found;
}

static void match_edges_of(struct edge_matcher *edges, const struct sp_matcher_block *block)
{
    const struct sp_matcher *matcher = edges->matcher;
    const uint32_t *list = block->edges[SP_SUCCESSORS];
    for (uint32_t i = 0; i < block->degree[SP_SUCCESSORS] && !block->labels_prevail; i++) {
        uint32_t target =
            matcher->result.old_block[sp_matcher_edge(matcher, SP_NEW, list[i])->target];
        take_edge(edges, sp_matcher_edge_between(matcher, block->mate, target), list[i]);
    }
    bool trusts_labels = block->labels_prevail || !block->labels_mislead;
    for (uint32_t i = 0; i < block->degree[SP_SUCCESSORS] && trusts_labels; i++) {
        uint32_t label = sp_matcher_edge(matcher, SP_NEW, list[i])->label;
        take_edge(edges, sp_matcher_edge_labelled(matcher, block->mate, label), list[i]);
    }
    uint32_t new_edge = last_free_edge(edges, SP_NEW, block);
    if (new_edge != SP_NONE &&
        sp_matcher_edge(matcher, SP_NEW, new_edge)->kind <= SP_EDGE_CONDITION)
        take_edge(edges,
                  last_free_edge(edges, SP_OLD, sp_matcher_block(matcher, SP_OLD, block->mate)),
                  new_edge);
}

/* A handler is entered as often as its mate was, whichever block it now starts with. */
static void match_dispatch_edges(struct edge_matcher *edges, const struct sp_handlers *sides)
{
    const struct sp_matcher *matcher = edges->matcher;
    for (uint32_t number = 0; number < sides[SP_NEW].count; number++) {
        const struct sp_handler *handler = &sides[SP_NEW].items[number];
        if (handler->mate == SP_NONE)
            continue;
        uint32_t old_edge = sides[SP_OLD].items[handler->mate].edge;
        uint32_t dispatch = sp_matcher_edge(matcher, SP_NEW, handler->edge)->source;
        if (matcher->result.old_block[dispatch] ==
            sp_matcher_edge(matcher, SP_OLD, old_edge)->source)
            take_edge(edges, old_edge, handler->edge);
    }
}

void sp_matcher_match_edges(struct sp_matcher *matcher)
{
    uint32_t old_count = matcher->sides[SP_OLD].shape->edge_count;
    struct edge_matcher edges = {matcher, SP_ARENA_NEW(&matcher->arena, bool, old_count)};
    sp_matcher_judge_labels(matcher);
    if (matcher->result.handlers)
        match_dispatch_edges(&edges, matcher->result.handlers);
    for (uint32_t block = 0; block < matcher->sides[SP_NEW].shape->block_count; block++)
        if (matcher->result.old_block[block] != SP_NONE)
            match_edges_of(&edges, sp_matcher_block(matcher, SP_NEW, block));
}

/* What two calls must have in common in one pass. */
struct call_pass {
    bool same_callee; /* otherwise, both direct or both indirect */
    bool same_block;
    bool same_fence; /* the matched call before them */
    enum sp_repeats repeats;
};

static const struct call_pass call_passes[] = {
    {.same_callee = true, .same_block = true, .repeats = SP_REPEATS_IF_AS_MANY},
    {.same_callee = true, .same_fence = true, .repeats = SP_REPEATS_IF_AS_MANY},
    {.same_callee = true, .same_block = true, .same_fence = true, .repeats = SP_REPEATS_ALWAYS},
    {.same_callee = true, .same_block = true, .repeats = SP_REPEATS_ALWAYS},
    {.same_callee = true, .repeats = SP_REPEATS_NEVER},
    {.same_block = true, .same_fence = true, .repeats = SP_REPEATS_IF_AS_MANY},
    {.same_block = true, .repeats = SP_REPEATS_IF_AS_MANY},
};

/* OLD_CALL has, for each call of this side, the old call of its pair or SP_NONE. */
static void add_calls(struct sp_matcher *matcher, enum sp_side which, const uint32_t *old_call,
                      const struct call_pass *pass)
{
    const struct sp_matcher_side *side = &matcher->sides[which];
    uint32_t fence = SP_NONE;
    for (uint32_t call = 0; call < side->shape->call_count; call++) {
        if (old_call[call] != SP_NONE) {
            fence = old_call[call];
            continue;
        }
        uint32_t block = side->shape->calls[call].block;
        if (pass->same_block && side->blocks[block].mate == SP_NONE)
            continue;
        uint64_t key = pass->same_callee ? side->callee[call] : !side->callee[call];
        if (pass->same_block)
            key = sp_hash_mix(key, which == SP_OLD ? block : side->blocks[block].mate);
        if (pass->same_fence)
            key = sp_hash_mix(key, fence);
        sp_pairing_add(&matcher->pairing, which, key, call);
    }
}

void sp_matcher_match_calls(struct sp_matcher *matcher)
{
    uint32_t old_count = matcher->sides[SP_OLD].shape->call_count;
    uint32_t *taken = SP_ARENA_NEW(&matcher->arena, uint32_t, old_count);
    for (uint32_t call = 0; call < old_count; call++)
        taken[call] = SP_NONE;
    for (size_t pass = 0; pass < SP_COUNT_OF(call_passes); pass++) {
        add_calls(matcher, SP_OLD, taken, &call_passes[pass]);
        add_calls(matcher, SP_NEW, matcher->result.old_call, &call_passes[pass]);
        sp_pairing_run(&matcher->pairing, call_passes[pass].repeats);
        for (size_t i = 0; i < matcher->pairing.pairs.count; i++) {
            const uint32_t *index = matcher->pairing.pairs.items[i].index;
            taken[index[SP_OLD]] = matcher->result.old_call[index[SP_NEW]] = index[SP_OLD];
        }
    }
}
