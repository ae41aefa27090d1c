/* The block matcher: on small cases, and on generated functions under seeded edits. */
#include "unit.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/hash.h"
#include "base/memory.h"
#include "match/blocks.h"

#define BLOCK(hash)                                                                                \
    {                                                                                              \
        .strict_hash = (hash), .loose_hash = (hash) / 10, .size = 4                                \
    }
#define PLAIN(from, to)                                                                            \
    {                                                                                              \
        (from), (to), 0, SP_EDGE_PLAIN                                                             \
    }
#define ARM(from, to, label)                                                                       \
    {                                                                                              \
        (from), (to), (label), SP_EDGE_CONDITION                                                   \
    }
#define SHAPE(block_list, edge_list)                                                               \
    {                                                                                              \
        .blocks = (block_list), .edges = (edge_list), .block_count = SP_COUNT_OF(block_list),      \
        .edge_count = SP_COUNT_OF(edge_list)                                                       \
    }

enum {
    LESS = 1,
    NOT_LESS
};

static struct sp_arena arena;

static struct sp_shape_edge diamond[] = {PLAIN(0, 1), ARM(1, 2, LESS), ARM(1, 3, NOT_LESS),
                                         PLAIN(2, 4), PLAIN(3, 4)};
static struct sp_shape_edge inverted[] = {PLAIN(0, 1), ARM(1, 2, NOT_LESS), ARM(1, 3, LESS),
                                          PLAIN(2, 4), PLAIN(3, 4)};

SP_TEST(an_unchanged_function_is_identical)
{
    struct sp_shape_block blocks[] = {{0}, BLOCK(10), BLOCK(20), BLOCK(20), BLOCK(40)};
    struct sp_shape shape = SHAPE(blocks, diamond);
    struct sp_block_match match = sp_match_blocks(&shape, &shape, &arena);
    for (uint32_t block = 0; block < shape.block_count; block++) {
        assert_int_equal(match.old_block[block], block);
        assert_int_equal(match.method[block], SP_BLOCK_IDENTICAL);
    }
}

/* The checksum is the same in each case.  The arms are swapped, alike, edited, and left as they
 * were, so that they now run on the other occasions. */
SP_TEST(an_inverted_condition_keeps_hot_and_cold_apart)
{
    static const uint32_t arms[][4] = {
        {20, 30, 30, 20}, {20, 20, 20, 20}, {20, 30, 50, 60}, {20, 30, 20, 30}};
    for (size_t i = 0; i < SP_COUNT_OF(arms); i++) {
        const uint32_t *arm = arms[i];
        struct sp_shape_block before[] = {{0}, BLOCK(10), BLOCK(arm[0]), BLOCK(arm[1]), BLOCK(40)};
        struct sp_shape_block now[] = {{0}, BLOCK(10), BLOCK(arm[2]), BLOCK(arm[3]), BLOCK(40)};
        struct sp_shape old_shape = SHAPE(before, diamond);
        struct sp_shape new_shape = SHAPE(now, inverted);
        struct sp_block_match match = sp_match_blocks(&old_shape, &new_shape, &arena);
        assert_int_equal(match.old_block[2], 3);
        assert_int_equal(match.old_block[3], 2);
        assert_int_equal(match.old_edge[1], 2);
        assert_int_equal(match.old_edge[2], 1);
    }
}

SP_TEST(a_new_branch_takes_no_old_edge)
{
    struct sp_shape_block before[] = {{0}, BLOCK(10), BLOCK(20)};
    struct sp_shape_edge straight[] = {PLAIN(0, 1), PLAIN(1, 2)};
    struct sp_shape_block now[] = {{0}, BLOCK(50), BLOCK(60), BLOCK(20)};
    struct sp_shape_edge branching[] = {PLAIN(0, 1), ARM(1, 2, LESS), ARM(1, 3, NOT_LESS),
                                        PLAIN(2, 3)};
    struct sp_shape old_shape = SHAPE(before, straight);
    struct sp_shape new_shape = SHAPE(now, branching);
    struct sp_block_match match = sp_match_blocks(&old_shape, &new_shape, &arena);
    assert_int_equal(match.old_block[2], SP_NONE);
    assert_int_equal(match.old_block[3], 2);
    assert_int_equal(match.old_edge[1], SP_NONE);
    assert_int_equal(match.old_edge[2], SP_NONE);
}

/* A generated function.  A statement's number decides what it is, whatever the edits around it. */
struct function {
    SP_ARRAY(struct sp_shape_block) blocks;
    SP_ARRAY(struct sp_shape_edge) edges;
    SP_ARRAY(struct sp_shape_call) calls;
    SP_ARRAY(uint64_t) origins; /* by block: the right answer */
    struct sp_shape shape;
    uint64_t edit_seed;
    unsigned edit_percent;
    bool is_machine_code; /* no labels, no names, and strict hashes that never agree */
};

struct span {
    uint32_t first;
    uint32_t last;
};

enum edit {
    INSERT,
    DELETE,
    CHANGE_CONSTANT,
    REWRITE,
    INVERT,
    REORDER,
    RENUMBER
};

static bool is_edited(const struct function *function, uint64_t number, enum edit edit)
{
    uint64_t roll = sp_hash_mix(sp_hash_mix(function->edit_seed, number), edit);
    return roll % 100 < (uint64_t)function->edit_percent * (edit >= INVERT ? 5 : 1);
}

/* Contents come from a small stock, so that most blocks have twins. */
static uint32_t add_block(struct function *function, uint64_t number, uint32_t kind)
{
    static const char *const callees[] = {"get", "put", "check", "grow", "fail", "hash", "next"};
    uint32_t index = (uint32_t)function->blocks.count;
    uint32_t contents = (uint32_t)(sp_hash_mix(number, 99) % 30);
    struct sp_shape_block block = {.strict_hash = 100 * kind + contents,
                                   .loose_hash = 100 * kind + contents / 3,
                                   .size = 1 + contents / 3};
    if (is_edited(function, number, CHANGE_CONSTANT))
        block.strict_hash += 1000;
    if (is_edited(function, number, REWRITE))
        block.strict_hash = block.loose_hash = (uint32_t)number;
    if (function->is_machine_code) {
        block.strict_hash = (uint32_t)sp_hash_mix(function->edit_seed, number);
    } else if (contents % 4 == 0) {
        uint32_t callee = (uint32_t)(sp_hash_mix(number, 98) % SP_COUNT_OF(callees));
        block.callee_hash = callee + 1;
        SP_ARRAY_PUSH(&function->calls,
                      (struct sp_shape_call){.block = index, .callee = callees[callee]});
    }
    SP_ARRAY_PUSH(&function->blocks, block);
    SP_ARRAY_PUSH(&function->origins, number);
    return index;
}

static void add_edge(struct function *function, struct sp_shape_edge edge)
{
    edge.label = function->is_machine_code ? 0 : edge.label;
    SP_ARRAY_PUSH(&function->edges, edge);
}

static struct span add_sequence(struct function *function, uint64_t number, uint32_t length,
                                unsigned depth);

/* An if, or a switch. */
static struct span add_choice(struct function *function, uint64_t number, uint32_t arm_count,
                              unsigned depth)
{
    bool is_switch = arm_count > 2;
    uint32_t head = add_block(function, number, 2 + is_switch);
    bool is_reversed = is_edited(function, number, is_switch ? REORDER : INVERT);
    uint32_t first_label = 1 + (is_switch && is_edited(function, number, RENUMBER));
    uint32_t *ends = SP_ARENA_NEW(&arena, uint32_t, arm_count);
    for (uint32_t place = 0; place < arm_count; place++) {
        uint32_t arm = is_reversed ? arm_count - 1 - place : place;
        struct span body = add_sequence(function, sp_hash_mix(number, 100 + arm), 1, depth);
        add_edge(function, (struct sp_shape_edge){head, body.first, first_label + arm,
                                                  is_switch ? SP_EDGE_CASE : SP_EDGE_CONDITION});
        ends[place] = body.last;
    }
    uint32_t join = add_block(function, sp_hash_mix(number, 1), 1);
    for (uint32_t place = 0; place < arm_count; place++)
        add_edge(function, (struct sp_shape_edge)PLAIN(ends[place], join));
    return (struct span){head, join};
}

static struct span add_loop(struct function *function, uint64_t number, unsigned depth)
{
    uint32_t head = add_block(function, number, 2);
    struct span body = add_sequence(function, sp_hash_mix(number, 2), 2, depth);
    uint32_t after = add_block(function, sp_hash_mix(number, 1), 1);
    add_edge(function, (struct sp_shape_edge)ARM(head, body.first, LESS));
    add_edge(function, (struct sp_shape_edge)ARM(head, after, NOT_LESS));
    add_edge(function, (struct sp_shape_edge)PLAIN(body.last, head));
    return (struct span){head, after};
}

static void append_statement(struct function *function, struct span *span, uint64_t number,
                             unsigned depth)
{
    struct span statement;
    uint64_t kind = depth ? number % 8 : 0;
    if (kind < 3)
        statement.first = statement.last = add_block(function, number, 1);
    else if (kind < 7)
        statement = add_choice(function, number, kind < 6 ? 2 : 3 + number / 8 % 8, depth - 1);
    else
        statement = add_loop(function, number, depth - 1);
    add_edge(function, (struct sp_shape_edge)PLAIN(span->last, statement.first));
    span->last = statement.last;
}

static struct span add_sequence(struct function *function, uint64_t number, uint32_t length,
                                unsigned depth)
{
    struct span span;
    span.first = span.last = add_block(function, number, 1);
    for (uint32_t place = 0; place < length; place++) {
        uint64_t statement = sp_hash_mix(number, 1000 + place);
        if (is_edited(function, statement, INSERT))
            append_statement(function, &span, sp_hash_mix(statement, 3), depth);
        if (!is_edited(function, statement, DELETE))
            append_statement(function, &span, statement, depth);
    }
    return span;
}

static int compare_edges(const void *left_item, const void *right_item)
{
    const struct sp_shape_edge *left = left_item;
    const struct sp_shape_edge *right = right_item;
    int order = SP_COMPARE(left->source, right->source);
    return order ? order : SP_COMPARE(left->target, right->target);
}

static void finish(struct function *function)
{
    SP_ARRAY_SORT(&function->edges, compare_edges);
    function->shape = (struct sp_shape){
        .blocks = function->blocks.items,
        .edges = function->edges.items,
        .calls = function->calls.items,
        .block_count = (uint32_t)function->blocks.count,
        .edge_count = (uint32_t)function->edges.count,
        .call_count = (uint32_t)function->calls.count,
    };
}

static void recording(struct function *function)
{
    SP_ARRAY_DESTROY(&function->blocks);
    SP_ARRAY_DESTROY(&function->edges);
    SP_ARRAY_DESTROY(&function->calls);
    SP_ARRAY_DESTROY(&function->origins);
}

struct tally {
    uint64_t surviving; /* blocks that are in both versions */
    uint64_t right;
    uint64_t wrong; /* a new block that stands in for a deleted one counts too */
};

static void assert_one_to_one(const uint32_t *map, uint32_t new_count, uint32_t old_count)
{
    bool *is_taken = SP_ARENA_NEW(&arena, bool, old_count);
    for (uint32_t index = 0; index < new_count; index++) {
        if (map[index] == SP_NONE)
            continue;
        assert_true(map[index] < old_count && !is_taken[map[index]]);
        is_taken[map[index]] = true;
    }
}

static int compare_origins(const void *left, const void *right)
{
    return SP_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Also releases both functions. */
static void judge(struct function *old, struct function *new, struct tally *tally)
{
    finish(old);
    finish(new);
    struct sp_block_match match = sp_match_blocks(&old->shape, &new->shape, &arena);
    assert_one_to_one(match.old_block, new->shape.block_count, old->shape.block_count);
    assert_one_to_one(match.old_edge, new->shape.edge_count, old->shape.edge_count);
    assert_one_to_one(match.old_call, new->shape.call_count, old->shape.call_count);
    for (uint32_t block = 0; block < new->shape.block_count; block++) {
        uint32_t mate = match.old_block[block];
        assert_int_equal(mate == SP_NONE, match.method[block] == SP_BLOCK_UNMATCHED);
        if (mate != SP_NONE)
            ++*(old->origins.items[mate] == new->origins.items[block] ? &tally->right
                                                                      : &tally->wrong);
    }
    SP_ARRAY_SORT(&old->origins, compare_origins);
    for (uint32_t block = 0; block < new->shape.block_count; block++)
        tally->surviving += bsearch(&new->origins.items[block], old->origins.items,
                                    old->origins.count, sizeof(uint64_t), compare_origins) != NULL;
    recording(old);
    recording(new);
    sp_arena_destroy(&arena);
}

static void assert_quality(struct tally tally, unsigned least_right, unsigned most_wrong)
{
    print_message("%llu blocks: %.2f%% right, %.2f%% wrong\n", (unsigned long long)tally.surviving,
                  100.0 * (double)tally.right / (double)tally.surviving,
                  100.0 * (double)tally.wrong / (double)tally.surviving);
    assert_true(tally.right * 100 >= tally.surviving * least_right);
    assert_true(tally.wrong * 100 <= tally.surviving * most_wrong);
}

static struct tally edit_at_random(unsigned rounds, uint32_t length, unsigned percent,
                                   bool is_machine_code)
{
    struct tally tally = {0};
    for (uint64_t seed = 1; seed <= rounds; seed++) {
        struct function old = {.is_machine_code = is_machine_code};
        struct function new = {
            .edit_seed = seed, .edit_percent = percent, .is_machine_code = is_machine_code};
        add_sequence(&old, seed, length, 3);
        add_sequence(&new, seed, length, 3);
        judge(&old, &new, &tally);
    }
    return tally;
}

SP_TEST(light_edits_lose_next_to_nothing)
{
    assert_quality(edit_at_random(300, 6, 2, false), 99, 1);
}

SP_TEST(heavy_edits_lose_little)
{
    assert_quality(edit_at_random(300, 6, 8, false), 97, 6);
}

SP_TEST(machine_code_matches_on_loose_hashes_alone)
{
    assert_quality(edit_at_random(300, 6, 2, true), 99, 1);
}

SP_TEST(fifty_thousand_blocks_match)
{
    struct tally tally = edit_at_random(1, 3500, 2, false);
    assert_true(tally.surviving > 50000);
    assert_quality(tally, 99, 2);
}

SP_TEST(five_thousand_cases_match_in_reverse_order)
{
    struct function old = {0};
    struct function new = {.edit_percent = 2};
    uint64_t number = 1;
    while (!is_edited(&new, number, REORDER) || is_edited(&new, number, RENUMBER))
        number++;
    add_choice(&old, number, 5000, 0);
    add_choice(&new, number, 5000, 0);
    struct tally tally = {0};
    judge(&old, &new, &tally);
    assert_quality(tally, 99, 1);
}

SP_TEST(a_hundred_thousand_calls_follow_their_callees)
{
    enum {
        COUNT = 100000,
        DROPPED = 777
    };
    struct sp_shape_call *before = SP_ARENA_NEW(&arena, struct sp_shape_call, COUNT);
    struct sp_shape_call *now = SP_ARENA_NEW(&arena, struct sp_shape_call, COUNT);
    for (uint32_t call = 0; call < COUNT; call++) {
        const char name[] = {(char)('a' + call % 23), (char)('a' + call % 19),
                             (char)('a' + call % 7), 0};
        before[call] = (struct sp_shape_call){.block = 1, .callee = sp_arena_string(&arena, name)};
        now[call - (call > DROPPED)] = before[call];
    }
    struct sp_shape_block old_blocks[] = {{0}, BLOCK(10)};
    struct sp_shape_block new_blocks[] = {{0}, BLOCK(11)};
    struct sp_shape_edge edges[] = {PLAIN(0, 1)};
    struct sp_shape old_shape = SHAPE(old_blocks, edges);
    struct sp_shape new_shape = SHAPE(new_blocks, edges);
    old_shape.calls = before;
    old_shape.call_count = COUNT;
    new_shape.calls = now;
    new_shape.call_count = COUNT - 1;
    struct sp_block_match match = sp_match_blocks(&old_shape, &new_shape, &arena);
    assert_int_equal(match.method[1], SP_BLOCK_BY_CALLS);
    for (uint32_t call = 0; call < COUNT - 1; call++)
        assert_int_equal(match.old_call[call], call + (call >= DROPPED));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unchanged_function_is_identical),
        cmocka_unit_test(an_inverted_condition_keeps_hot_and_cold_apart),
        cmocka_unit_test(a_new_branch_takes_no_old_edge),
        cmocka_unit_test(light_edits_lose_next_to_nothing),
        cmocka_unit_test(heavy_edits_lose_little),
        cmocka_unit_test(machine_code_matches_on_loose_hashes_alone),
        cmocka_unit_test(fifty_thousand_blocks_match),
        cmocka_unit_test(five_thousand_cases_match_in_reverse_order),
        cmocka_unit_test(a_hundred_thousand_calls_follow_their_callees),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sp_arena_destroy(&arena);
    return failures;
}
