/* The function matcher. */
#include "unit.h"

#include <stdio.h>

#include "base/array.h"
#include "base/memory.h"
#include "match/functions.h"

enum {
    BLOCK_COUNT = 10
};

/* A straight run of blocks.  Two functions with one BODY differ in their first EDITS blocks. */
struct sketch {
    const char *name;
    uint32_t body;
    uint32_t edits;
    const char *callees[2];
    bool is_foreign;
    bool is_static;
    bool never_ran;
};

static struct sp_arena arena;

static struct sp_shape draw(const struct sketch *sketch, uint32_t line)
{
    struct sp_shape shape = {
        .name = sketch->name,
        .file = "util.c",
        .line = line,
        .flags = sketch->is_static ? SP_SHAPE_LOCAL : 0,
        .blocks = SP_ARENA_NEW(&arena, struct sp_shape_block, BLOCK_COUNT),
        .edges = SP_ARENA_NEW(&arena, struct sp_shape_edge, BLOCK_COUNT),
        .calls = SP_ARENA_NEW(&arena, struct sp_shape_call, 2),
        .block_count = BLOCK_COUNT,
    };
    for (uint32_t block = 1; block < BLOCK_COUNT; block++) {
        uint32_t hash = 100 * sketch->body + block + (block <= sketch->edits ? 50 : 0);
        shape.blocks[block] =
            (struct sp_shape_block){.strict_hash = hash, .loose_hash = hash, .size = 3};
        shape.edges[shape.edge_count++] =
            (struct sp_shape_edge){.source = block - 1, .target = block};
    }
    for (uint32_t call = 0; call < 2 && sketch->callees[call]; call++)
        shape.calls[shape.call_count++] =
            (struct sp_shape_call){.block = 5 + call, .callee = sketch->callees[call]};
    shape.checksum = sp_shape_checksum(&shape);
    return shape;
}

static const struct sp_function_match *match_sketches(const struct sketch *old, uint32_t old_count,
                                                      const struct sketch *new, uint32_t new_count)
{
    struct sp_shape *shapes = SP_ARENA_NEW(&arena, struct sp_shape, old_count + new_count);
    struct sp_match_candidate *candidates =
        SP_ARENA_NEW(&arena, struct sp_match_candidate, old_count + new_count);
    for (uint32_t i = 0; i < old_count + new_count; i++) {
        shapes[i] = i < old_count ? draw(&old[i], i) : draw(&new[i - old_count], i - old_count);
        candidates[i] =
            (struct sp_match_candidate){.shape = &shapes[i],
                                        .body_hash = sp_shape_body_hash(&shapes[i]),
                                        .is_foreign = i < old_count && old[i].is_foreign};
        if (i < old_count && old[i].never_ran)
            shapes[i].block_count = shapes[i].edge_count = shapes[i].call_count = 0;
    }
    return sp_match_functions(&sp_unit_passes, candidates, old_count, candidates + old_count,
                              new_count, &arena);
}

#define MATCH(old, new) match_sketches((old), SP_COUNT_OF(old), (new), SP_COUNT_OF(new))
#define ASSERT_MATCH(found, index, how)                                                            \
    (assert_int_equal((found).old_function, (index)),                                              \
     assert_int_equal((found).method, SP_FUNCTION_##how))

SP_TEST(each_method_finds_its_function)
{
    const struct sketch old[] = {{.name = "same", .body = 1},
                                 {.name = "f.lto_priv.0", .body = 2},
                                 {.name = "before", .body = 3, .never_ran = true},
                                 {.name = "_Z5parsei", .body = 4},
                                 {.name = "lookup", .body = 5},
                                 {.name = "gone", .body = 6}};
    const struct sketch new[] = {{.name = "same", .body = 11},
                                 {.name = "f", .body = 12},
                                 {.name = "after", .body = 3},
                                 {.name = "_Z5parsell", .body = 14},
                                 {.name = "find", .body = 5, .edits = 2},
                                 {.name = "fresh", .body = 6, .edits = 7}};
    const struct sp_function_match *found = MATCH(old, new);
    ASSERT_MATCH(found[0], 0, BY_NAME);
    ASSERT_MATCH(found[1], 1, BY_PLAIN_NAME);
    ASSERT_MATCH(found[2], 2, BY_BODY);
    ASSERT_MATCH(found[3], 3, BY_BASE_NAME);
    ASSERT_MATCH(found[4], 4, BY_SIMILARITY);
    ASSERT_MATCH(found[5], SP_NONE, UNMATCHED);
}

SP_TEST(look_alikes_go_by_their_callers_or_names_or_not_at_all)
{
    const struct sketch old[] = {{.name = "main", .body = 1, .callees = {"hot", "cold"}},
                                 {.name = "hot", .body = 2},
                                 {.name = "cold", .body = 2},
                                 {.name = "sum_even_rows", .body = 3},
                                 {.name = "sum_odd_columns", .body = 3},
                                 {.name = "alpha", .body = 4},
                                 {.name = "beta", .body = 4}};
    const struct sketch new[] = {{.name = "main", .body = 1, .callees = {"often", "seldom"}},
                                 {.name = "seldom", .body = 2},
                                 {.name = "often", .body = 2},
                                 {.name = "add_odd_columns", .body = 3},
                                 {.name = "add_even_rows", .body = 3},
                                 {.name = "one", .body = 4},
                                 {.name = "two", .body = 4}};
    const struct sp_function_match *found = MATCH(old, new);
    const uint32_t expected[] = {0, 2, 1, 4, 3, SP_NONE, SP_NONE};
    for (size_t i = 0; i < SP_COUNT_OF(expected); i++)
        assert_int_equal(found[i].old_function, expected[i]);
}

SP_TEST(renumbered_lambdas_keep_their_own_counts)
{
    const struct sketch old[] = {{.name = "_ZZ3runvENKUliE_clEi", .body = 1},
                                 {.name = "_ZZ3runvENKUliE0_clEi", .body = 1},
                                 {.name = "_ZZ3runvENKUliE1_clEi", .body = 2}};
    const struct sketch new[] = {{.name = "_ZZ3runvENKUliE_clEi", .body = 9},
                                 {.name = "_ZZ3runvENKUliE0_clEi", .body = 1},
                                 {.name = "_ZZ3runvENKUliE1_clEi", .body = 1},
                                 {.name = "_ZZ3runvENKUliE2_clEi", .body = 2, .edits = 4}};
    const struct sp_function_match *found = MATCH(old, new);
    const uint32_t expected[] = {SP_NONE, 0, 1, 2};
    for (size_t i = 0; i < SP_COUNT_OF(expected); i++)
        assert_int_equal(found[i].old_function, expected[i]);
}

SP_TEST(a_function_of_another_unit_needs_more_than_a_static_name)
{
    const struct sketch old[] = {
        {.name = "namesake", .body = 1, .is_foreign = true, .is_static = true},
        {.name = "moved", .body = 2, .is_foreign = true, .is_static = true},
        {.name = "global", .body = 3, .is_foreign = true},
        {.name = "own", .body = 4, .is_foreign = true, .is_static = true},
        {.name = "own", .body = 4, .edits = 3, .is_static = true},
        {.name = "similar", .body = 5, .is_foreign = true}};
    const struct sketch new[] = {{.name = "namesake", .body = 11, .is_static = true},
                                 {.name = "moved", .body = 2, .edits = 2, .is_static = true},
                                 {.name = "global", .body = 13},
                                 {.name = "own", .body = 4, .is_static = true},
                                 {.name = "copy", .body = 5, .edits = 1}};
    const struct sp_function_match *found = MATCH(old, new);
    const uint32_t expected[] = {SP_NONE, 1, 2, 4, SP_NONE};
    for (size_t i = 0; i < SP_COUNT_OF(expected); i++)
        assert_int_equal(found[i].old_function, expected[i]);
}

SP_TEST(ten_thousand_renamed_and_edited_functions_are_found)
{
    enum {
        COUNT = 10000
    };
    struct sketch *old = SP_ARENA_NEW(&arena, struct sketch, COUNT);
    struct sketch *new = SP_ARENA_NEW(&arena, struct sketch, COUNT);
    for (uint32_t i = 0; i < COUNT; i++) {
        char name[32];
        snprintf(name, sizeof name, "old%u", i);
        old[i] =
            (struct sketch){.name = sp_arena_string(&arena, name), .body = i, .callees = {"log"}};
        snprintf(name, sizeof name, "new%u", i);
        new[i] = old[i];
        new[i].name = sp_arena_string(&arena, name);
        new[i].body = COUNT - 1 - i;
        new[i].edits = i % 3;
    }
    const struct sp_function_match *found = match_sketches(old, COUNT, new, COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        assert_int_equal(found[i].old_function, COUNT - 1 - i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_method_finds_its_function),
        cmocka_unit_test(look_alikes_go_by_their_callers_or_names_or_not_at_all),
        cmocka_unit_test(renumbered_lambdas_keep_their_own_counts),
        cmocka_unit_test(a_function_of_another_unit_needs_more_than_a_static_name),
        cmocka_unit_test(ten_thousand_renamed_and_edited_functions_are_found),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sp_arena_destroy(&arena);
    return failures;
}
