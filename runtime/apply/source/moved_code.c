/* Follows code that has crossed the border of a function.
 *
 * When a loop is moved into a new helper, the caller's old blocks are left over and the helper has
 * no past.  When a callee is folded into its caller, it is the other way round.  Either way the two
 * shapes are matched again, with the blocks that have a partner made unrecognisable. */
#include <string.h>

#include "apply/source/by_probes.h"
#include "base/count.h"
#include "base/hash.h"
#include "profile/weight.h"
#include "symbol/names.h"

static bool is_free(uint8_t match_kind)
{
    return match_kind == SP_BLOCK_UNMATCHED || match_kind == SP_BLOCK_BY_POSITION;
}

static struct sp_shape without_taken_blocks(struct sp_shape shape, const uint8_t *match_kinds,
                                            struct sp_arena *arena)
{
    shape.blocks = SP_ARENA_COPY(arena, struct sp_shape_block, shape.blocks, shape.block_count);
    shape.calls = SP_ARENA_COPY(arena, struct sp_shape_call, shape.calls, shape.call_count);
    for (uint32_t number = 0; number < shape.block_count; number++) {
        struct sp_shape_block *block = &shape.blocks[number];
        if (is_free(match_kinds[number]))
            continue;
        block->strict_hash = block->loose_hash = (uint32_t)sp_hash_mix(block->strict_hash, number);
        block->callee_hash = 0;
        block->vocabulary = block->test_hash = 0;
    }
    uint32_t kept = 0;
    for (uint32_t call = 0; call < shape.call_count; call++) {
        if (is_free(match_kinds[shape.calls[call].block]))
            shape.calls[kept++] = shape.calls[call];
    }
    shape.call_count = kept;
    return shape;
}

/* Matches the blocks that are free by OLD_MATCH_KINDS and MATCH_KINDS, one of which is null for
 * "all". */
static struct sp_block_match match_free_blocks(const struct sp_shape *old_shape,
                                               const uint8_t *old_match_kinds,
                                               const struct sp_shape *shape,
                                               const uint8_t *match_kinds, struct sp_arena *arena)
{
    struct sp_shape old_part =
        old_match_kinds ? without_taken_blocks(*old_shape, old_match_kinds, arena) : *old_shape;
    struct sp_shape part = match_kinds ? without_taken_blocks(*shape, match_kinds, arena) : *shape;
    struct sp_block_match match = sp_match_blocks(&old_part, &part, arena);
    for (uint32_t block = 0; block < shape->block_count; block++) {
        uint32_t old_block = match.old_block[block];
        if (old_block == SP_NONE)
            continue;
        if (!block || !old_block ||
            !is_free(old_match_kinds ? old_match_kinds[old_block] : match_kinds[block])) {
            match.old_block[block] = SP_NONE;
            match.method[block] = SP_BLOCK_UNMATCHED;
        }
    }
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        if (match.old_block[shape->edges[edge].source] == SP_NONE)
            match.old_edge[edge] = SP_NONE;
    }
    return match;
}

static bool is_within_budget(const struct sp_shape *old_shape, const struct sp_shape *shape)
{
    return old_shape->block_count && shape->block_count &&
           (uint64_t)old_shape->block_count + shape->block_count <= MOVE_BLOCK_LIMIT;
}

static void lend_to_helper(struct sp_apply_recording *recording, struct sp_apply_pair *pair,
                           uint32_t helper, const struct sp_block_match *match)
{
    struct sp_apply *apply = recording->apply;
    const struct sp_shape *shape = &apply->request.functions[helper];
    uint64_t found_size = 0;
    uint64_t work = 0;
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (is_free(match->method[block]))
            continue;
        found_size += shape->blocks[block].size;
        work = sp_count_add(
            work, sp_apply_block_work(&pair->old->shape, pair->counts, match->old_block[block]));
    }
    if (!work || 100 * found_size < HELPER_PERCENT * sp_shape_size(shape))
        return;

    struct sp_mapped_counts *evidence = sp_mapped_counts_new(shape, &apply->arena);
    sp_engine_transfer(pair->counts, sp_apply_scale_of(apply, recording->number), match, shape,
                       evidence);
    evidence->work = sp_apply_scale(apply, recording->number, work);
    evidence->is_good = evidence->is_borrowed = true;
    SP_ARRAY_PUSH(&apply->functions[helper].evidence, evidence);
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (match->old_block[block] != SP_NONE)
            pair->match_kinds[match->old_block[block]] = SP_MATCH_KIND_MOVED;
    }
}

/* Where the caller took a block that has in fact moved, only its position was alike. */
static void forget_moved_blocks(struct sp_apply_pair *pair, const struct sp_shape *shape)
{
    struct sp_block_match *match = &pair->match;
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint32_t old_edge = match->old_edge[edge];
        if (old_edge != SP_NONE &&
            pair->match_kinds[pair->old->shape.edges[old_edge].source] == SP_MATCH_KIND_MOVED) {
            match->old_edge[edge] = SP_NONE;
            pair->evidence->edges[edge] = (struct sp_apply_count){0};
        }
    }
    for (uint32_t block = 0; block < shape->block_count; block++) {
        uint32_t old_block = match->old_block[block];
        if (old_block != SP_NONE && pair->match_kinds[old_block] == SP_MATCH_KIND_MOVED) {
            match->old_block[block] = SP_NONE;
            match->method[block] = pair->evidence->block_methods[block] = SP_BLOCK_UNMATCHED;
            pair->evidence->blocks[block] = (struct sp_apply_count){0};
        }
    }
}

static bool has_work_left(const struct sp_apply_pair *pair)
{
    for (uint32_t block = 0; block < pair->old->shape.block_count; block++) {
        if (is_free(pair->match_kinds[block]) &&
            sp_apply_block_work(&pair->old->shape, pair->counts, block))
            return true;
    }
    return false;
}

/* Tries the new functions that the pair's function calls, and those that they call. */
static void find_helpers(struct sp_apply_recording *recording, struct sp_apply_pair *pair)
{
    const struct sp_shape *shapes = recording->apply->request.functions;
    SP_ARRAY(uint32_t) callers = {0};
    struct sp_index tried = {0};
    SP_ARRAY_PUSH(&callers, pair->function);
    for (size_t next = 0; next < callers.count && has_work_left(pair); next++) {
        const struct sp_shape *caller = &shapes[callers.items[next]];
        for (uint32_t call = 0; call < caller->call_count && tried.count < MOVE_LIMIT; call++) {
            uint32_t helper = sp_apply_function_named(recording->apply, caller->calls[call].callee);
            if (helper == SP_NONE || recording->is_paired[helper] ||
                sp_index_find(&tried, helper) != SP_NONE ||
                !is_within_budget(&pair->old->shape, &shapes[helper]))
                continue;
            sp_index_set(&tried, helper, 0);
            SP_ARRAY_PUSH(&callers, helper);
            struct sp_arena arena = {0};
            struct sp_block_match match = match_free_blocks(&pair->old->shape, pair->match_kinds,
                                                            &shapes[helper], NULL, &arena);
            lend_to_helper(recording, pair, helper, &match);
            sp_arena_destroy(&arena);
        }
    }
    forget_moved_blocks(pair, &shapes[pair->function]);
    SP_ARRAY_DESTROY(&callers);
    sp_index_destroy(&tried);
}

/* A function that the old code called, and today's does not. */
struct lost_callee {
    const char *name;
    uint64_t count; /* of the calls */
};

static int compare_callee_names(const void *left, const void *right)
{
    return strcmp(((const struct lost_callee *)left)->name,
                  ((const struct lost_callee *)right)->name);
}

static void add_callee(void *sum_item, const void *item)
{
    struct lost_callee *sum = sum_item;
    sum->count = sp_count_add(sum->count, ((const struct lost_callee *)item)->count);
}

static int compare_callee_counts(const void *left_item, const void *right_item)
{
    const struct lost_callee *left = left_item;
    const struct lost_callee *right = right_item;
    if (left->count != right->count)
        return SP_COMPARE(right->count, left->count);
    return strcmp(left->name, right->name);
}

/* The sampled function that a call to NAME reached from the old function of PAIR, or SP_NONE. */
static uint32_t find_old_callee(const struct sp_apply_recording *recording,
                                const struct sp_apply_pair *pair, const char *name)
{
    struct sp_store *store = recording->apply->store;
    struct sp_store_numbers numbers =
        sp_apply_recording_find(recording, SP_KEY_PLAIN_NAME, sp_symbol_plain_hash(name));
    uint32_t found = SP_NONE;
    for (uint32_t place = 0; place < numbers.count; place++) {
        uint32_t number = numbers.items[place];
        bool is_near = sp_store_unit_of(store, number) == sp_store_unit_of(store, pair->number);
        if (!is_near && place >= RIVAL_LIMIT)
            continue;
        const struct sp_function *old = sp_store_function(store, number);
        if (old && old->context_count &&
            (is_near || (found == SP_NONE && !(old->shape.flags & SP_SHAPE_LOCAL))))
            found = number;
    }
    return found;
}

static uint64_t free_size(const struct sp_shape *shape, const uint8_t *methods)
{
    uint64_t size = 0;
    for (uint32_t block = 0; block < shape->block_count; block++)
        size += is_free(methods[block]) ? shape->blocks[block].size : 0;
    return size;
}

/* Leaves the share of a callee's counts that CALLS of its entries stand for. */
static void keep_share(const struct sp_shape *shape, struct sp_apply_old_counts counts,
                       uint64_t calls)
{
    uint64_t entries = counts.blocks[0].count;
    if (calls >= entries)
        return;
    for (uint32_t block = 0; block < shape->block_count; block++)
        counts.blocks[block].count = sp_count_scale(counts.blocks[block].count, calls, entries);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        counts.edges[edge].count = sp_count_scale(counts.edges[edge].count, calls, entries);
}

static void take_from_callee(struct sp_apply_recording *recording, struct sp_apply_pair *pair,
                             uint32_t number, uint64_t calls, struct sp_arena *arena)
{
    struct sp_apply *apply = recording->apply;
    struct sp_mapped_counts *evidence = pair->evidence;
    const struct sp_shape *shape = &apply->request.functions[pair->function];
    const struct sp_function *callee = sp_store_function(apply->store, number);
    /* Without room for the callee's code, the call was simply removed. */
    if (!is_within_budget(&callee->shape, shape) ||
        2 * free_size(shape, evidence->block_methods) < sp_shape_size(&callee->shape))
        return;
    struct sp_apply_old_counts counts = sp_apply_sum_contexts(
        recording, &callee->shape, callee->contexts, callee->context_count, arena);
    struct sp_block_match match =
        match_free_blocks(&callee->shape, NULL, shape, evidence->block_methods, arena);
    uint64_t whole_work = sp_function_work(callee);
    uint64_t found_work = 0;
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (!is_free(match.method[block]))
            found_work = sp_count_add(
                found_work, sp_apply_block_work(&callee->shape, counts, match.old_block[block]));
    }

    uint64_t work = sp_count_scale(whole_work, calls, SP_MAX(calls, counts.blocks[0].count));
    if (sp_count_scale(found_work, 100, whole_work) >= apply->engine.policy->good_match_percent) {
        keep_share(&callee->shape, counts, calls);
        sp_engine_transfer(counts, sp_apply_scale_of(apply, recording->number), &match, shape,
                           evidence);
        pair->folded_work = sp_count_add(pair->folded_work, work);
        struct sp_outcome_claim claim = {
            .object = sp_store_unit(apply->store, sp_store_unit_of(apply->store, number))->object,
            .key = number,
            .work = {[SP_MATCH_KIND_MOVED] = found_work,
                     [SP_MATCH_KIND_UNMATCHED] = sp_count_subtract(whole_work, found_work)}};
        SP_ARRAY_PUSH(&apply->functions[pair->function].outcome.claims, claim);
    } else if (sp_store_unit_of(apply->store, number) ==
                   sp_store_unit_of(apply->store, pair->number) &&
               sp_index_find(&recording->new_names, sp_hash_string(callee->shape.name)) ==
                   SP_NONE &&
               !pair->calls_new_function) {
        /* The callee has vanished, and nothing but the caller can have taken over its work. */
        pair->absorbed_work = sp_count_add(pair->absorbed_work, work);
    } else {
        return;
    }
    evidence->work = sp_count_add(evidence->work, sp_apply_scale(apply, recording->number, work));
}

static void find_folded_callees(struct sp_apply_recording *recording, struct sp_apply_pair *pair)
{
    const struct sp_shape *shape = &recording->apply->request.functions[pair->function];
    const struct sp_shape *old_shape = &pair->old->shape;
    struct sp_index called = {0};
    for (uint32_t call = 0; call < shape->call_count; call++) {
        const char *callee = shape->calls[call].callee;
        uint32_t function = sp_apply_function_named(recording->apply, callee);
        if (callee)
            sp_index_set(&called, sp_hash_string(callee), 0);
        pair->calls_new_function |= function != SP_NONE && !recording->is_paired[function];
    }
    SP_ARRAY(struct lost_callee) callees = {0};
    for (uint32_t call = 0; call < old_shape->call_count; call++) {
        struct lost_callee callee = {old_shape->calls[call].callee,
                                     pair->counts.blocks[old_shape->calls[call].block].count};
        if (callee.name && callee.count &&
            sp_index_find(&called, sp_hash_string(sp_apply_new_name(recording, callee.name))) ==
                SP_NONE)
            SP_ARRAY_PUSH(&callees, callee);
    }
    SP_ARRAY_COMBINE(&callees, compare_callee_names, add_callee);
    SP_ARRAY_SORT(&callees, compare_callee_counts);
    for (size_t place = 0; place < SP_MIN(callees.count, MOVE_LIMIT); place++) {
        uint32_t number = find_old_callee(recording, pair, callees.items[place].name);
        struct sp_arena arena = {0};
        if (number != SP_NONE && number != pair->number)
            take_from_callee(recording, pair, number, callees.items[place].count, &arena);
        sp_arena_destroy(&arena);
    }
    SP_ARRAY_DESTROY(&callees);
    sp_index_destroy(&called);
}

void sp_apply_follow_moves(struct sp_apply_recording *recording, struct sp_apply_pair *pair)
{
    if (pair->is_incomparable || pair->old->body_hash == recording->today[pair->function].body_hash)
        return;
    find_helpers(recording, pair);
    find_folded_callees(recording, pair);
}
