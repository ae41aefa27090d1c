#include "apply/contexts.h"
#include "unit.h"

enum {
    CALLER = 10,
    CALLEE = 20,
    LEFT_SITE = 111,
    RIGHT_SITE = 222,
    RARE_SITE = 333
};

/* The caller has three calls of a callee with one branch, in block 1. */
static void add_example(struct sp_inlining *table)
{
    static struct sp_shape_edge edges[] = {{.source = 0}, {.source = 1}, {.source = 1}};
    static const struct sp_apply_origin origins[] = {
        {0, LEFT_SITE}, {1, RIGHT_SITE}, {2, RARE_SITE}};
    static const uint64_t sites[][2] = {{LEFT_SITE, 1}, {LEFT_SITE, 2}, {RIGHT_SITE}, {RARE_SITE}};
    static const uint64_t counts[][3] = {{90, 80, 10}, {9, 9, 0}, {70, 0, 70}, {3, 2, 1}};
    static const struct sp_apply_context contexts[] = {{sites[0], 2, counts[0]},
                                                       {sites[1], 2, counts[1]},
                                                       {sites[2], 1, counts[2]},
                                                       {sites[3], 1, counts[3]}};
    struct sp_shape shape = {.edges = edges, .edge_count = 3};
    struct sp_apply_function caller = {.origins = origins, .origin_count = 3};
    struct sp_apply_function callee = {.contexts = contexts, .context_count = 4};
    sp_inlining_add(table, CALLER, &shape, &caller, 1);
    sp_inlining_add(table, CALLEE, &shape, &callee, 1);
}

static void check_example(struct sp_inlining *table)
{
    struct sp_inlining_branch branch;
    assert_true(sp_inlining_find(table, CALLEE, 1, &(struct sp_frame){CALLER, 0}, 1, &branch));
    assert_int_equal(branch.edge_count, 2);
    assert_int_equal(branch.counts[0], 89);
    assert_int_equal(branch.counts[1], 10);
    struct sp_frame deeper[] = {{CALLER, 1}, {99, 0}};
    assert_true(sp_inlining_find(table, CALLEE, 1, deeper, 2, &branch));
    assert_int_equal(branch.counts[1], 70);
    assert_false(sp_inlining_find(table, CALLEE, 1, &(struct sp_frame){CALLER, 2}, 1, &branch));
    assert_false(sp_inlining_find(table, CALLEE, 1, &(struct sp_frame){CALLER, 3}, 1, &branch));
}

SP_TEST(contexts_that_agree_with_the_stack_are_summed)
{
    struct sp_inlining table = {0};
    add_example(&table);
    check_example(&table);
    sp_inlining_destroy(&table);
}

SP_TEST(stored_records_answer_alike)
{
    struct sp_inlining table = {0};
    struct sp_inlining copy = {0};
    struct sp_buffer bytes = {0};
    add_example(&table);
    sp_inlining_write(&table, CALLEE, &bytes);
    sp_inlining_write(&table, CALLER, &bytes);
    sp_inlining_destroy(&table);
    struct sp_cursor input = sp_cursor_make(bytes.bytes, bytes.size, "records");
    sp_inlining_read(&copy, &input);
    assert_null(input.failure);
    check_example(&copy);
    sp_inlining_destroy(&copy);
    sp_buffer_destroy(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contexts_that_agree_with_the_stack_are_summed),
        cmocka_unit_test(stored_records_answer_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
