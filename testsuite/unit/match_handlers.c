/* Handlers of a dispatch: how they pair, and that any shape with names can be stored and matched.
 */
#include "unit.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/memory.h"
#include "cfg/shape.h"
#include "match/blocks.h"

enum {
    DISPATCH = 1,
    FIRST_HEAD,
    BLOCKS_PER_HANDLER = 2
};

static struct sp_arena arena;

/* A switch in a loop, whose handlers are all alike.  Cases are numbered in order. */
static struct sp_shape make_interpreter(const char *const *names, uint32_t count)
{
    struct sp_shape shape = {.name = "run",
                             .file = "",
                             .block_count = FIRST_HEAD + BLOCKS_PER_HANDLER * count,
                             .name_count = count};
    shape.blocks = SP_ARENA_NEW(&arena, struct sp_shape_block, shape.block_count);
    shape.edges = SP_ARENA_NEW(&arena, struct sp_shape_edge, 1 + 3 * count);
    shape.names = SP_ARENA_NEW(&arena, struct sp_shape_name, count);
    shape.blocks[DISPATCH] = (struct sp_shape_block){.strict_hash = count, .size = 1};
    shape.edges[shape.edge_count++] = (struct sp_shape_edge){0, DISPATCH, 0, SP_EDGE_PLAIN};
    for (uint32_t number = 0; number < count; number++) {
        uint32_t head = FIRST_HEAD + BLOCKS_PER_HANDLER * number;
        shape.names[number] = (struct sp_shape_name){head, names[number]};
        shape.edges[shape.edge_count++] =
            (struct sp_shape_edge){DISPATCH, head, number + 1, SP_EDGE_CASE};
    }
    for (uint32_t block = FIRST_HEAD; block < shape.block_count; block++) {
        bool is_head = block % BLOCKS_PER_HANDLER == 0;
        shape.blocks[block] = (struct sp_shape_block){.strict_hash = 1000000 + is_head, .size = 4};
        shape.edges[shape.edge_count++] =
            (struct sp_shape_edge){block, is_head ? block + 1 : DISPATCH, 0, SP_EDGE_PLAIN};
    }
    return shape;
}

static void expect_mates(const struct sp_block_match *match, uint32_t old, uint32_t new)
{
    assert_int_equal(match->old_edge[1 + new], 1 + old);
    for (uint32_t block = FIRST_HEAD; block < FIRST_HEAD + BLOCKS_PER_HANDLER; block++)
        assert_int_equal(match->old_block[block + BLOCKS_PER_HANDLER * new],
                         block + BLOCKS_PER_HANDLER * old);
}

SP_TEST(names_and_their_words_pair_equal_handlers)
{
    static const char *const before[] = {"OP_ADD", "OP_LOAD_NAME", "OP_CALL", "OP_JUMP", "OP_QUIT"};
    static const char *const now[] = {"OP_JUMP",    "OP_YIELD", "OP_CALL_FAST",
                                      "OpLoadName", "OP_CALL",  "OP_ADD"};
    struct sp_shape old_shape = make_interpreter(before, SP_COUNT_OF(before));
    struct sp_shape new_shape = make_interpreter(now, SP_COUNT_OF(now));
    struct sp_block_match match = sp_match_blocks(&old_shape, &new_shape, &arena);
    expect_mates(&match, 3, 0);
    expect_mates(&match, 1, 3);
    expect_mates(&match, 2, 4);
    expect_mates(&match, 0, 5);
    const struct sp_handler *handlers = match.handlers[SP_NEW].items;
    assert_int_equal(handlers[1].mate, SP_NONE);
    assert_int_equal(handlers[1].relative, SP_NONE);
    assert_int_equal(handlers[2].relative, 2);
}

SP_TEST(cases_that_now_share_a_body_are_relatives)
{
    static const char *const before[] = {"PLUS", "MINUS", "B", "C", "D"};
    static const char *const now[] = {"PLUS", "B", "C", "D"};
    struct sp_shape old_shape = make_interpreter(before, SP_COUNT_OF(before));
    struct sp_shape new_shape = make_interpreter(now, SP_COUNT_OF(now));
    struct sp_shape_name names[] = {{FIRST_HEAD, "MINUS"},
                                    new_shape.names[0],
                                    new_shape.names[1],
                                    new_shape.names[2],
                                    new_shape.names[3]};
    new_shape.names = names;
    new_shape.name_count = SP_COUNT_OF(names);
    const struct sp_handler *old =
        sp_match_blocks(&old_shape, &new_shape, &arena).handlers[SP_OLD].items;
    assert_true((old[0].mate == 0 && old[1].relative == 0) ||
                (old[1].mate == 0 && old[0].relative == 0));
}

SP_TEST(five_thousand_handlers_follow_their_names)
{
    enum {
        COUNT = 5000
    };
    static const char *before[COUNT];
    static const char *now[COUNT + 1] = {[COUNT] = "NEW"};
    for (uint32_t number = 0; number < COUNT; number++) {
        char name[16];
        snprintf(name, sizeof name, "OP_%u", number);
        before[number] = now[COUNT - 1 - number] = sp_arena_string(&arena, name);
    }
    struct sp_shape old_shape = make_interpreter(before, COUNT);
    struct sp_shape new_shape = make_interpreter(now, COUNT + 1);
    struct sp_block_match match = sp_match_blocks(&old_shape, &new_shape, &arena);
    for (uint32_t number = 0; number < COUNT; number++)
        expect_mates(&match, number, COUNT - 1 - number);
}

static uint32_t below(uint64_t *seed, uint32_t limit)
{
    return (uint32_t)(sp_random_next(seed) % limit);
}

/* Any graph that the codec accepts: dispatches into each other, themselves and the entry. */
static struct sp_shape make_tangle(uint64_t *seed)
{
    static const char *const words[] = {"",       "_",    "ADD",     "ADD_ONE",
                                        "addOne", "JUMP", "JUMP_IF", "X"};
    uint32_t count = 2 + below(seed, 24);
    struct sp_shape shape = {
        .name = "tangle",
        .file = "",
        .block_count = count,
        .blocks = SP_ARENA_NEW(&arena, struct sp_shape_block, count),
        .edges = SP_ARENA_NEW(&arena, struct sp_shape_edge, (size_t)count * count),
        .names = SP_ARENA_NEW(&arena, struct sp_shape_name, (size_t)2 * count)};
    for (uint32_t block = 0; block < count; block++) {
        shape.blocks[block] = (struct sp_shape_block){.strict_hash = below(seed, 9),
                                                      .size = below(seed, 6),
                                                      .vocabulary = (uint64_t)below(seed, 8) << 61,
                                                      .test_hash = below(seed, 3) * 0x7fff};
        bool is_dispatch = below(seed, 5) == 0;
        for (uint32_t target = 0; target < count; target++) {
            if (below(seed, is_dispatch ? 2 : count) == 0)
                shape.edges[shape.edge_count++] = (struct sp_shape_edge){
                    block, target, below(seed, 4), is_dispatch ? SP_EDGE_CASE : SP_EDGE_CONDITION};
        }
        for (uint32_t left = below(seed, 3); left; left--)
            shape.names[shape.name_count++] =
                (struct sp_shape_name){block, words[below(seed, SP_COUNT_OF(words))]};
    }
    return shape;
}

static void expect_one_to_one(const uint32_t *map, uint32_t count, uint32_t old_count)
{
    bool *is_taken = SP_ARENA_NEW(&arena, bool, old_count);
    for (uint32_t index = 0; index < count; index++) {
        if (map[index] == SP_NONE)
            continue;
        assert_true(map[index] < old_count && !is_taken[map[index]]);
        is_taken[map[index]] = true;
    }
}

SP_TEST(tangles_match_one_to_one)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 2000; round++) {
        struct sp_shape old = make_tangle(&seed);
        struct sp_shape new = make_tangle(&seed);
        struct sp_block_match match = sp_match_blocks(&old, &new, &arena);
        expect_one_to_one(match.old_block, new.block_count, old.block_count);
        expect_one_to_one(match.old_edge, new.edge_count, old.edge_count);
    }
}

SP_TEST(words_survive_storage_and_a_cut_is_noticed)
{
    uint64_t seed = 2;
    for (unsigned round = 0; round < 200; round++) {
        struct sp_shape shape = make_tangle(&seed);
        struct sp_buffer bytes = {0};
        sp_shape_write(&bytes, &shape);
        struct sp_shape copy = {0};
        struct sp_cursor input = sp_cursor_make(bytes.bytes, bytes.size, "shape");
        sp_shape_read(&input, &arena, &copy);
        assert_false(input.failure);
        assert_int_equal(copy.flags, shape.flags);
        assert_int_equal(copy.name_count, shape.name_count);
        for (uint32_t name = 0; name < shape.name_count; name++) {
            assert_int_equal(copy.names[name].block, shape.names[name].block);
            assert_string_equal(copy.names[name].text, shape.names[name].text);
        }
        for (uint32_t block = 0; block < shape.block_count; block++) {
            assert_int_equal(copy.blocks[block].vocabulary, shape.blocks[block].vocabulary);
            assert_int_equal(copy.blocks[block].test_hash, shape.blocks[block].test_hash);
        }
        input = sp_cursor_make(bytes.bytes, bytes.size - 1, "shape");
        sp_shape_read(&input, &arena, &copy);
        assert_true(input.failure);
        sp_buffer_destroy(&bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_and_their_words_pair_equal_handlers),
        cmocka_unit_test(cases_that_now_share_a_body_are_relatives),
        cmocka_unit_test(five_thousand_handlers_follow_their_names),
        cmocka_unit_test(tangles_match_one_to_one),
        cmocka_unit_test(words_survive_storage_and_a_cut_is_noticed),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sp_arena_destroy(&arena);
    return failures;
}
