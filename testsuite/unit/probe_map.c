#include <string.h>

#include "base/memory.h"
#include "probemap/chunks.h"
#include "unit.h"

enum {
    UNIT_ID = 1000
};

static struct sp_shape_block shape_blocks[3] = {{0}, {.strict_hash = 7, .size = 2}, {.size = 1}};
static struct sp_shape_edge shape_edges[] = {{0, 1, 0, SP_EDGE_PLAIN},
                                             {1, 2, 5, SP_EDGE_CONDITION}};
static struct sp_shape_call shape_calls[] = {{1, "callee", {3, 1}}, {2, NULL, {-4, 0}}};
static struct sp_shape shape = {.name = "function",
                                .file = "dir/file.c",
                                .blocks = shape_blocks,
                                .edges = shape_edges,
                                .calls = shape_calls,
                                .block_count = 3,
                                .edge_count = 2,
                                .call_count = 2};

static void write_example(struct sp_buffer *section, uint64_t address, uint32_t probed_block)
{
    struct sp_map_unit unit = {"file.c", UNIT_ID, SP_FINGERPRINT_VERSION, false, &shape, 1, {0}};
    struct sp_map_context contexts[] = {{UNIT_ID, NULL, SP_NONE, SP_NONE}, {UNIT_ID, NULL, 0, 0}};
    struct sp_map_probe probes[] = {{0, 1, SP_PROBE_WITNESS_BRANCH, 1},
                                    {1, probed_block, SP_PROBE_WITNESS_EFFECT, 8}};
    struct sp_map_test tests[] = {{0, SP_NONE, true, false, SP_NONE, 3},
                                  {1, 1, true, true, 2, 7},
                                  {0, 1, false, false, SP_NONE, 0}};
    struct sp_map_block blocks[] = {
        {address, 16, true, 99, probes, 2, SP_NONE, SP_NONE, tests, 3, false},
        {address + 16, 5, false, 0, NULL, 0, 1, 1, NULL, 0, true},
        {0x900, 3, false, 0, NULL, 0, SP_NONE, SP_NONE, NULL, 0, false}};
    struct sp_map_code code = {UNIT_ID, false, contexts, blocks, 2, 3};
    struct sp_probe_map map = {.units = {&unit, 1, 1}, .code = {&code, 1, 1}};
    sp_probe_map_write(&map, section);
}

SP_TEST(joined_maps_lose_only_repeated_and_discarded_parts)
{
    struct sp_buffer section = {0};
    struct sp_error error;
    write_example(&section, 0x2000, 2);
    write_example(&section, 0, 2);
    write_example(&section, 0x2000, 1);
    write_example(&section, 0x1000, 2);
    struct sp_probe_map *map = sp_probe_map_read(section.bytes, section.size, "map", &error);
    assert_non_null(map);
    assert_int_equal(map->units.count, 1);
    assert_int_equal(map->code.count, 2);
    const struct sp_map_code *code = &map->code.items[1];
    assert_int_equal(code->blocks[0].count, 99);
    assert_int_equal(code->blocks[0].probes[1].block, 2);
    assert_int_equal(code->blocks[0].probes[1].copies, 8);
    const struct sp_map_test *tests = code->blocks[0].tests;
    assert_int_equal(code->blocks[0].test_count, 3);
    assert_true(tests[0].is_move && tests[0].block == SP_NONE && tests[0].offset == 3);
    assert_true(tests[1].context == 1 && tests[1].arm == 2 && tests[1].holds_for_arm);
    assert_true(!tests[2].is_move && tests[2].context == 0 && tests[2].block == 1);
    assert_true(code->blocks[1].has_vectors);
    assert_int_equal(code->blocks[1].address, 0x2010);
    assert_int_equal(code->blocks[1].call, 1);
    assert_int_equal(code->blocks[2].address, 0x900);
    assert_int_equal(sp_shape_checksum(&shape), code->contexts[1].shape->checksum);
    assert_int_equal(code->contexts[1].shape->calls[1].position.line_offset, -4);
    assert_null(sp_probe_map_unit_of(map, UNIT_ID + 1));
    sp_probe_map_free(map);
    sp_buffer_destroy(&section);
}

SP_TEST(bad_maps_are_refused_with_the_cause)
{
    struct sp_buffer section = {0};
    struct sp_error error;
    write_example(&section, 0x1000, 3);
    assert_null(sp_probe_map_read(section.bytes, section.size, "map", &error));
    assert_non_null(strstr(error.message, "a probe lies outside its function"));
    assert_null(sp_probe_map_read(section.bytes, section.size - 1, "map", &error));
    assert_non_null(strstr(error.message, "ends too early"));
    section.bytes[4] = SP_CHUNK_VERSION + 1;
    assert_null(sp_probe_map_read(section.bytes, section.size, "map", &error));
    assert_non_null(strstr(error.message, "upgrade staleprof"));
    sp_buffer_destroy(&section);
}

SP_TEST(jump_tables_lose_only_repeated_and_discarded_ones)
{
    struct sp_map_table tables[] = {{0x2000, 0x9000, 300, 2},
                                    {0, 0x9100, 5, 1},
                                    {0x1000, 0x9200, 7, 1},
                                    {0x2000, 0x9300, 9, 4}};
    struct sp_probe_map map = {.tables = {.items = tables, .count = SP_COUNT_OF(tables)}};
    struct sp_buffer section = {0};
    sp_probe_map_write(&map, &section);
    struct sp_map_tables read;
    sp_probe_map_read_tables(section.bytes, section.size, &read);
    assert_int_equal(read.count, 2);
    assert_int_equal(read.items[0].address, 0x9200);
    assert_int_equal(read.items[1].entry_count, 300);
    assert_int_equal(read.items[1].entry_size, 2);
    SP_ARRAY_DESTROY(&read);
    sp_probe_map_read_tables(section.bytes, section.size - 1, &read);
    assert_int_equal(read.count, 0);
    sp_buffer_destroy(&section);
}

/* The weight of probe 1 in each of three machine blocks, as the digits of a number. */
static unsigned witnesses(struct sp_candidate *candidates, size_t count)
{
    struct sp_arena arena = {0};
    struct sp_map_block blocks[3] = {{0}};
    struct sp_map_code code = {.blocks = blocks, .block_count = 3};
    sp_select_probe_instructions(&code, candidates, count, false, &arena);
    unsigned digits = 0;
    for (uint32_t block = 0; block < 3; block++)
        digits = digits * 10 + (blocks[block].probe_count ? blocks[block].probes[0].copies : 0);
    sp_arena_destroy(&arena);
    return digits;
}

SP_TEST(a_call_speaks_for_its_block_rather_than_hoisted_code)
{
    struct sp_candidate candidates[] = {{0, 1, 0, 0, SP_PROBE_WITNESS_MOVABLE, 1, false},
                                        {0, 1, 1, 1, SP_PROBE_WITNESS_EFFECT, 2, true},
                                        {0, 1, 1, 2, SP_PROBE_WITNESS_EFFECT, 2, true}};
    assert_int_equal(witnesses(candidates, SP_COUNT_OF(candidates)), 11);
}

SP_TEST(an_unrolled_body_counts_each_copy)
{
    struct sp_candidate candidates[] = {{0, 1, 0, 1, SP_PROBE_WITNESS_MOVABLE, 1, false},
                                        {0, 1, 1, 1, SP_PROBE_WITNESS_MOVABLE, 2, false},
                                        {0, 1, 0, 1, SP_PROBE_WITNESS_MOVABLE, 1, false},
                                        {0, 1, 1, 1, SP_PROBE_WITNESS_MOVABLE, 2, false},
                                        {0, 1, 2, 1, SP_PROBE_WITNESS_BRANCH, 3, false}};
    assert_int_equal(witnesses(candidates, SP_COUNT_OF(candidates)), 20);
}

SP_TEST(a_lone_call_shows_that_repeats_beside_it_are_no_copies)
{
    /* Elsewhere, the test for its target may have been moved out of an unrolled loop. */
    for (uint32_t place = 0; place < 2; place++) {
        struct sp_candidate candidates[] = {{0, 1, 0, 1, SP_PROBE_WITNESS_MOVABLE, 1, false},
                                            {0, 1, 0, 1, SP_PROBE_WITNESS_MOVABLE, 1, false},
                                            {0, 1, 1, 1, SP_PROBE_WITNESS_MOVABLE, 2, false},
                                            {0, 1, 1, 1, SP_PROBE_WITNESS_MOVABLE, 2, false},
                                            {0, 1, 2, place, SP_PROBE_WITNESS_BRANCH, 3, true}};
        assert_int_equal(witnesses(candidates, SP_COUNT_OF(candidates)), place ? 10 : 20);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joined_maps_lose_only_repeated_and_discarded_parts),
        cmocka_unit_test(bad_maps_are_refused_with_the_cause),
        cmocka_unit_test(jump_tables_lose_only_repeated_and_discarded_ones),
        cmocka_unit_test(a_call_speaks_for_its_block_rather_than_hoisted_code),
        cmocka_unit_test(an_unrolled_body_counts_each_copy),
        cmocka_unit_test(a_lone_call_shows_that_repeats_beside_it_are_no_copies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
