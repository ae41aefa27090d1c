/* Matches the blocks of two versions of a function.
 *
 * An edit renumbers blocks and moves their lines, so only their contents and their neighbours can
 * tell which is which.  Neither is enough alone: many blocks are equal, and a changed one is like
 * nothing.  Take this edit:
 *
 *     old                          new
 *     A: if (is_key(item))         P: if (is_key(item))
 *     B:     count++;              Q:     count++;
 *     C: if (is_value(item))       R: if (is_value(item))
 *     D:     count++;              S:     count++;
 *     E: store(item, 1);           T: store(item, 2);
 *
 * A and C have fingerprints that are unique on both sides, so they are matched first, with P and R.
 * B and D are equal, but the match grows along the edges (propagate.c), and only Q follows P as B
 * follows A.  Matched blocks also fence in the search: a repeated block need only be unique between
 * two of them.  E has changed, and is left for a later round, in which it shares a callee with T.
 *
 * The rounds accept weaker and weaker similarity: the strict hash, the same test, a callee in
 * common, the same set of operations, much the same vocabulary, and at last position alone.  Before
 * all that, each handler of a dispatch is matched with its mate in the same way (handlers.h).
 * Nothing is compared with everything, so the cost is that of a few sorts.
 *
 * The hashes follow "Stale Profile Matching" (Ayupov, Panchenko and Pupyrev, 2024). */
#include "match/blocks.h"

#include <string.h>

#include "base/hash.h"
#include "match/block_state.h"
#include "match/parameters.h"

enum fence {
    FENCE_NONE,
    FENCE_BEFORE = 1 << 0,
    FENCE_AFTER = 1 << 1,
    FENCE_BOTH = FENCE_BEFORE | FENCE_AFTER,
};

/* Zero is no key. */
typedef uint64_t block_key(const struct sp_matcher_side *side, uint32_t block);

static uint64_t exact_key(const struct sp_matcher_side *side, uint32_t block)
{
    return side->blocks[block].exact_key;
}

static uint64_t callee_key(const struct sp_matcher_side *side, uint32_t block)
{
    return side->shape->blocks[block].callee_hash;
}

static uint64_t loose_key(const struct sp_matcher_side *side, uint32_t block)
{
    return side->shape->blocks[block].loose_hash;
}

static uint64_t test_key(const struct sp_matcher_side *side, uint32_t block)
{
    return side->shape->blocks[block].test_hash;
}

static uint64_t vocabulary_key(const struct sp_matcher_side *side, uint32_t block)
{
    return side->shape->blocks[block].vocabulary;
}

static uint64_t surroundings_key(const struct sp_matcher_side *side, uint32_t index)
{
    const struct sp_matcher_block *block = &side->blocks[index];
    uint64_t key = loose_key(side, index);
    for (int way = SP_SUCCESSORS; way <= SP_PREDECESSORS; way++) {
        uint64_t sum = 0;
        for (uint32_t i = 0; i < block->degree[way]; i++) {
            uint32_t end = sp_edge_end(&side->shape->edges[block->edges[way][i]], way);
            sum += sp_hash_mix(0, loose_key(side, end));
        }
        key = sp_hash_mix(key, sum);
    }
    return key;
}

static uint64_t degree_key(const struct sp_matcher_side *side, uint32_t block)
{
    return side->blocks[block].degree[SP_SUCCESSORS] + 1;
}

static bool is_telling(const struct sp_matcher *matcher, uint32_t new_block)
{
    const struct sp_shape_block *block = &matcher->sides[SP_NEW].shape->blocks[new_block];
    return block->size >= TELLING_SIZE || block->callee_hash;
}

/* Adds the free blocks of one side, a run at a time.  Fences go by their old numbers. */
static void add_free_blocks(struct sp_matcher *matcher, enum sp_side which, block_key *key_of,
                            enum fence fence)
{
    const struct sp_matcher_side *side = &matcher->sides[which];
    uint32_t count = side->shape->block_count;
    uint32_t before = SP_NONE;
    for (uint32_t block = 0; block < count; block++) {
        uint32_t end = block;
        while (end < count && side->blocks[end].mate == SP_NONE)
            end++;
        uint32_t after = SP_NONE;
        if (end < count)
            after = which == SP_OLD ? end : side->blocks[end].mate;
        uint64_t place =
            sp_hash_mix(fence & FENCE_BEFORE ? before : 0, fence & FENCE_AFTER ? after : 0);
        for (; block < end; block++) {
            uint64_t key = key_of(side, block);
            if (key)
                sp_pairing_add(&matcher->pairing, which, sp_hash_mix(place, key), block);
        }
        before = after;
    }
}

static void pair_free_blocks(struct sp_matcher *matcher, block_key *key_of, enum fence fence)
{
    add_free_blocks(matcher, SP_OLD, key_of, fence);
    add_free_blocks(matcher, SP_NEW, key_of, fence);
    sp_pairing_run(&matcher->pairing,
                   fence == FENCE_BOTH ? SP_REPEATS_IF_AS_MANY : SP_REPEATS_NEVER);
}

static void offer_by_key(struct sp_matcher *matcher, block_key *key_of, enum fence fence)
{
    pair_free_blocks(matcher, key_of, fence);
    for (size_t i = 0; i < matcher->pairing.pairs.count; i++)
        sp_matcher_offer(matcher, matcher->pairing.pairs.items[i],
                         fence == FENCE_NONE ? unique_bonus : fenced_bonus);
}

static void join_unique_blocks(struct sp_matcher *matcher)
{
    pair_free_blocks(matcher, exact_key, FENCE_NONE);
    for (size_t i = 0; i < matcher->pairing.pairs.count; i++) {
        struct sp_pair pair = matcher->pairing.pairs.items[i];
        if (is_telling(matcher, pair.index[SP_NEW]) && !sp_matcher_are_apart(matcher, pair))
            sp_matcher_join(matcher, pair);
    }
}

/* Offers the free blocks that are alone in calling some function. */
static void offer_call_anchors(struct sp_matcher *matcher)
{
    for (int which = SP_OLD; which <= SP_NEW; which++) {
        const struct sp_matcher_side *side = &matcher->sides[which];
        for (uint32_t call = 0; call < side->shape->call_count; call++) {
            uint32_t block = side->shape->calls[call].block;
            if (side->callee[call] && side->blocks[block].mate == SP_NONE)
                sp_pairing_add(&matcher->pairing, which, side->callee[call], block);
        }
    }
    sp_pairing_run(&matcher->pairing, SP_REPEATS_NEVER);
    for (size_t i = 0; i < matcher->pairing.pairs.count; i++)
        sp_matcher_offer(matcher, matcher->pairing.pairs.items[i], unique_bonus);
}

static bool has_vocabulary(const struct sp_shape *shape)
{
    for (uint32_t block = 0; block < shape->block_count; block++)
        if (shape->blocks[block].vocabulary)
            return true;
    return false;
}

static bool is_finished(const struct sp_matcher *matcher)
{
    return matcher->matched_count == matcher->sides[SP_OLD].shape->block_count ||
           matcher->matched_count == matcher->sides[SP_NEW].shape->block_count;
}

static void grow_within_fences(struct sp_matcher *matcher, block_key *key_of)
{
    if (is_finished(matcher))
        return;
    offer_by_key(matcher, key_of, FENCE_BOTH);
    offer_by_key(matcher, key_of, FENCE_BEFORE);
    offer_by_key(matcher, key_of, FENCE_AFTER);
    sp_matcher_grow(matcher);
}

static bool has_matched_edge(const struct sp_matcher *matcher, const struct sp_matcher_block *block)
{
    const uint32_t *old_block = matcher->result.old_block;
    for (int way = SP_SUCCESSORS; way <= SP_PREDECESSORS; way++) {
        for (uint32_t i = 0; i < block->degree[way]; i++) {
            const struct sp_shape_edge *edge =
                sp_matcher_edge(matcher, SP_NEW, block->edges[way][i]);
            if (sp_matcher_edge_between(matcher, old_block[edge->source],
                                        old_block[edge->target]) != SP_NONE)
                return true;
        }
    }
    return false;
}

/* A match on little content that no neighbour confirms is likelier chance than kinship. */
static void drop_chance_matches(struct sp_matcher *matcher)
{
    for (uint32_t index = 1; index < matcher->sides[SP_NEW].shape->block_count; index++) {
        const struct sp_matcher_block *block = sp_matcher_block(matcher, SP_NEW, index);
        bool is_weak =
            matcher->result.method[index] >= SP_BLOCK_BY_LOOSE_HASH || !is_telling(matcher, index);
        if (block->mate != SP_NONE && is_weak && !block->is_settled &&
            !has_matched_edge(matcher, block))
            sp_matcher_part(matcher, index);
    }
}

static uint32_t successor(const struct sp_matcher *matcher, enum sp_side side,
                          const struct sp_matcher_block *block, uint32_t which)
{
    return sp_matcher_edge(matcher, side, block->edges[SP_SUCCESSORS][which])->target;
}

/* Whether a block is all there is to one arm of a branch. */
static bool is_whole_arm(const struct sp_matcher *matcher, enum sp_side side, uint32_t index)
{
    const struct sp_matcher_block *block = sp_matcher_block(matcher, side, index);
    if (index == 0 || block->degree[SP_PREDECESSORS] != 1 || block->degree[SP_SUCCESSORS] > 1)
        return false;
    return !block->degree[SP_SUCCESSORS] ||
           sp_matcher_block(matcher, side, successor(matcher, side, block, 0))
                   ->degree[SP_PREDECESSORS] > 1;
}

/* Whether a block starts an if, with or without else, whose arms are single blocks. */
static bool has_simple_arms(const struct sp_matcher *matcher, const struct sp_matcher_block *block)
{
    if (block->degree[SP_SUCCESSORS] != 2)
        return false;
    for (uint32_t which = 0; which < 2; which++) {
        uint32_t arm = successor(matcher, SP_NEW, block, which);
        uint32_t other = successor(matcher, SP_NEW, block, !which);
        const struct sp_matcher_block *body = sp_matcher_block(matcher, SP_NEW, arm);
        if (is_whole_arm(matcher, SP_NEW, arm) &&
            (is_whole_arm(matcher, SP_NEW, other) ||
             (body->degree[SP_SUCCESSORS] && successor(matcher, SP_NEW, body, 0) == other)))
            return true;
    }
    return false;
}

static void rematch_arms(struct sp_matcher *matcher, struct sp_matcher_block *block)
{
    block->labels_prevail = true;
    for (uint32_t which = 0; which < 2; which++) {
        uint32_t arm = successor(matcher, SP_NEW, block, which);
        if (is_whole_arm(matcher, SP_NEW, arm) && matcher->result.old_block[arm] != SP_NONE)
            sp_matcher_part(matcher, arm);
    }
    for (uint32_t which = 0; which < 2; which++) {
        const struct sp_shape_edge *edge =
            sp_matcher_edge(matcher, SP_NEW, block->edges[SP_SUCCESSORS][which]);
        uint32_t old_edge = sp_matcher_edge_labelled(matcher, block->mate, edge->label);
        if (old_edge == SP_NONE || !is_whole_arm(matcher, SP_NEW, edge->target))
            continue;
        uint32_t old_arm = sp_matcher_edge(matcher, SP_OLD, old_edge)->target;
        if (is_whole_arm(matcher, SP_OLD, old_arm) &&
            sp_matcher_block(matcher, SP_OLD, old_arm)->mate == SP_NONE)
            sp_matcher_join(matcher, (struct sp_pair){{old_arm, edge->target}});
    }
}

/* The same test goes the same way as before, whatever its arms now do.  This holds against single
 * blocks only: where whole regions say otherwise, it is the tested value that has changed. */
static void follow_unchanged_tests(struct sp_matcher *matcher)
{
    sp_matcher_judge_labels(matcher);
    for (uint32_t index = 0; index < matcher->sides[SP_NEW].shape->block_count; index++) {
        struct sp_matcher_block *block = sp_matcher_block(matcher, SP_NEW, index);
        if (matcher->result.method[index] == SP_BLOCK_BY_STRICT_HASH && block->labels_mislead &&
            block->label_key == sp_matcher_block(matcher, SP_OLD, block->mate)->label_key &&
            has_simple_arms(matcher, block))
            rematch_arms(matcher, block);
    }
}

/* Joins two blocks for a reason outside them, if both are free. */
static void settle(struct sp_matcher *matcher, struct sp_pair pair, enum sp_block_method method)
{
    struct sp_matcher_block *block = sp_matcher_block(matcher, SP_NEW, pair.index[SP_NEW]);
    if (block->mate != SP_NONE ||
        sp_matcher_block(matcher, SP_OLD, pair.index[SP_OLD])->mate != SP_NONE)
        return;
    sp_matcher_join(matcher, pair);
    block->is_settled = true;
    uint8_t *found = &matcher->result.method[pair.index[SP_NEW]];
    *found = SP_MIN(*found, (uint8_t)method);
}

static void match_handler(struct sp_matcher *matcher, uint32_t old_handler, uint32_t new_handler)
{
    const struct sp_handlers *sides = matcher->result.handlers;
    struct sp_arena arena = {0};
    struct sp_slice old = sp_handlers_slice(&sides[SP_OLD], old_handler, &arena);
    struct sp_slice new = sp_handlers_slice(&sides[SP_NEW], new_handler, &arena);
    struct sp_block_match match = sp_match_slices(&old, &new, &arena);
    for (uint32_t block = SP_SLICE_HEAD; block < new.shape.block_count; block++) {
        if (match.old_block[block] != SP_NONE)
            settle(
                matcher,
                (struct sp_pair){{old.whole_block[match.old_block[block]], new.whole_block[block]}},
                match.method[block]);
    }
    struct sp_pair dispatches = {{sp_matcher_edge(matcher, SP_OLD, old.whole_edge[0])->source,
                                  sp_matcher_edge(matcher, SP_NEW, new.whole_edge[0])->source}};
    settle(matcher, dispatches, SP_BLOCK_BY_NAMES);
    sp_arena_destroy(&arena);
}

static void match_handlers(struct sp_matcher *matcher)
{
    const struct sp_handlers *sides = matcher->result.handlers;
    for (uint32_t number = 0; sides && number < sides[SP_NEW].count; number++) {
        if (sides[SP_NEW].items[number].mate != SP_NONE)
            match_handler(matcher, sides[SP_NEW].items[number].mate, number);
    }
}

/* The block that follows an empty entry and nothing else, or SP_NONE. */
static uint32_t first_block(const struct sp_matcher *matcher, enum sp_side side)
{
    const struct sp_matcher_block *entry = sp_matcher_block(matcher, side, 0);
    if (matcher->sides[side].shape->blocks[0].size || entry->degree[SP_SUCCESSORS] != 1)
        return SP_NONE;
    uint32_t first = successor(matcher, side, entry, 0);
    return sp_matcher_block(matcher, side, first)->degree[SP_PREDECESSORS] == 1 ? first : SP_NONE;
}

/* They run once for each call, however little they are alike. */
static void join_first_blocks(struct sp_matcher *matcher)
{
    struct sp_pair pair = {{first_block(matcher, SP_OLD), first_block(matcher, SP_NEW)}};
    if (pair.index[SP_OLD] != SP_NONE && pair.index[SP_NEW] != SP_NONE)
        settle(matcher, pair, SP_BLOCK_BY_POSITION);
}

static void match_changed_blocks(struct sp_matcher *matcher)
{
    sp_matcher_join(matcher, (struct sp_pair){{0, 0}});
    match_handlers(matcher);

    matcher->level = SP_BLOCK_BY_STRICT_HASH;
    join_unique_blocks(matcher);
    sp_matcher_grow(matcher);
    grow_within_fences(matcher, exact_key);

    if (has_vocabulary(matcher->sides[SP_OLD].shape)) {
        matcher->level = SP_BLOCK_BY_TEST;
        offer_by_key(matcher, test_key, FENCE_NONE);
        sp_matcher_grow(matcher);
        grow_within_fences(matcher, test_key);
    }

    matcher->level = SP_BLOCK_BY_CALLS;
    offer_by_key(matcher, callee_key, FENCE_NONE);
    offer_call_anchors(matcher);
    sp_matcher_grow(matcher);
    grow_within_fences(matcher, callee_key);

    matcher->level = SP_BLOCK_BY_LOOSE_HASH;
    offer_by_key(matcher, exact_key, FENCE_NONE);
    offer_by_key(matcher, surroundings_key, FENCE_NONE);
    sp_matcher_grow(matcher);
    offer_by_key(matcher, loose_key, FENCE_NONE);
    grow_within_fences(matcher, loose_key);

    if (has_vocabulary(matcher->sides[SP_OLD].shape)) {
        matcher->level = SP_BLOCK_BY_NAMES;
        sp_matcher_grow(matcher);
        grow_within_fences(matcher, vocabulary_key);
    }
    drop_chance_matches(matcher);

    matcher->level = SP_BLOCK_BY_POSITION;
    sp_matcher_grow(matcher);
    offer_by_key(matcher, degree_key, FENCE_BOTH);
    sp_matcher_grow(matcher);
    follow_unchanged_tests(matcher);
    join_first_blocks(matcher);
}

/* The checksum is not consulted: it is no proof, and this is as quick. */
static bool are_identical(const struct sp_shape *old, const struct sp_shape *new)
{
    if (old->block_count != new->block_count || old->edge_count != new->edge_count ||
        old->call_count != new->call_count)
        return false;
    for (uint32_t i = 0; i < new->block_count; i++)
        if (old->blocks[i].strict_hash != new->blocks[i].strict_hash ||
            old->blocks[i].loose_hash != new->blocks[i].loose_hash ||
            old->blocks[i].callee_hash != new->blocks[i].callee_hash)
            return false;
    for (uint32_t i = 0; i < new->edge_count; i++)
        if (old->edges[i].source != new->edges[i].source ||
            old->edges[i].target != new->edges[i].target ||
            old->edges[i].label != new->edges[i].label)
            return false;
    for (uint32_t i = 0; i < new->call_count; i++)
        if (old->calls[i].block != new->calls[i].block)
            return false;
    return true;
}

static uint32_t *make_map(struct sp_arena *arena, uint32_t count, bool is_identity)
{
    uint32_t *map = SP_ARENA_NEW(arena, uint32_t, count);
    for (uint32_t index = 0; index < count; index++)
        map[index] = is_identity ? index : SP_NONE;
    return map;
}

static const struct sp_handlers *pair_handlers(const struct sp_shape *old_shape,
                                               const struct sp_shape *new_shape,
                                               struct sp_arena *arena)
{
    if (!old_shape->name_count || !new_shape->name_count)
        return NULL;
    struct sp_handlers *sides = SP_ARENA_NEW(arena, struct sp_handlers, 2);
    sides[SP_OLD] = sp_handlers_find(old_shape, arena);
    sides[SP_NEW] = sp_handlers_find(new_shape, arena);
    sp_handlers_pair(sides);
    return sides;
}

struct sp_block_match sp_match_blocks(const struct sp_shape *old_shape,
                                      const struct sp_shape *new_shape, struct sp_arena *arena)
{
    bool is_identical = are_identical(old_shape, new_shape);
    struct sp_block_match result = {
        .old_block = make_map(arena, new_shape->block_count, is_identical),
        .method = SP_ARENA_NEW(arena, uint8_t, new_shape->block_count),
        .old_edge = make_map(arena, new_shape->edge_count, is_identical),
        .old_call = make_map(arena, new_shape->call_count, is_identical),
    };
    if (is_identical)
        memset(result.method, SP_BLOCK_IDENTICAL, new_shape->block_count);
    if (is_identical || !old_shape->block_count || !new_shape->block_count)
        return result;

    result.handlers = pair_handlers(old_shape, new_shape, arena);
    struct sp_matcher matcher;
    sp_matcher_init(&matcher, old_shape, new_shape, result);
    match_changed_blocks(&matcher);
    sp_matcher_match_edges(&matcher);
    sp_matcher_match_calls(&matcher);
    sp_matcher_destroy(&matcher);
    return result;
}

struct sp_block_match sp_match_slices(const struct sp_slice *old_slice,
                                      const struct sp_slice *new_slice, struct sp_arena *arena)
{
    struct sp_block_match match = sp_match_blocks(&old_slice->shape, &new_slice->shape, arena);
    for (uint32_t block = SP_SLICE_HEAD; block < new_slice->shape.block_count; block++) {
        uint32_t old_block = match.old_block[block];
        if (old_block == SP_NONE)
            continue;
        if (new_slice->whole_block[block] == SP_NONE ||
            old_slice->whole_block[old_block] == SP_NONE) {
            match.old_block[block] = SP_NONE;
            match.method[block] = SP_BLOCK_UNMATCHED;
        } else if (match.method[block] == SP_BLOCK_IDENTICAL) {
            match.method[block] = SP_BLOCK_BY_STRICT_HASH;
        } else if (block == SP_SLICE_HEAD && old_block == SP_SLICE_HEAD) {
            match.method[block] = SP_MIN(match.method[block], SP_BLOCK_BY_NAMES);
        }
    }
    return match;
}
