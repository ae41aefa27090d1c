/* Merging, comparing and deriving lines, on the model alone; and the JSON writer. */
#include <math.h>
#include <string.h>

#include "../store/random_profile.h"
#include "base/memory.h"
#include "formats/native/native.h"
#include "io/json.h"
#include "profile/flatten.h"
#include "profile/merge.h"
#include "profile/overlap.h"
#include "profile/weight.h"
#include "unit.h"

#define HALF (SP_WEIGHT_ONE / 2)

static struct sp_error error;

static struct sp_object *app_of(const struct sp_profile *profile, size_t recording)
{
    return profile->recordings.items[recording].objects.items;
}

static struct sp_profile *merge(const struct sp_merge_input *inputs, size_t count, uint32_t keep,
                                uint64_t decay)
{
    return sp_profile_merge(inputs, count, &(struct sp_merge_options){keep, decay}, NULL, &error);
}

static void free_inputs(const struct sp_merge_input *inputs, size_t count)
{
    while (count--)
        sp_profile_free((struct sp_profile *)inputs[count].profile);
}

SP_TEST(any_order_gives_the_same_bytes)
{
    struct sp_merge_input inputs[] = {
        {random_profile(1, 1, 3), SP_WEIGHT_ONE}, {random_profile(1, 2, 3), SP_WEIGHT_ONE},
        {random_profile(1, 3, 3), HALF},          {random_profile(2, 1, 3), SP_WEIGHT_ONE},
        {random_profile(3, 1, 3), SP_WEIGHT_ONE}, {random_profile(2, 1, 3), SP_WEIGHT_ONE}};
    inputs[4].profile->recordings.items->time = 2; /* a tie between versions */
    uint64_t seed = 1;
    uint64_t first_hash = 0;
    for (unsigned round = 0; round < 30; round++) {
        struct sp_profile *merged = merge(inputs, SP_COUNT_OF(inputs), 0, 0);
        assert_int_equal(merged->recordings.count, 4);
        struct sp_buffer bytes = {0};
        sp_native_encode(&bytes, merged, 2);
        uint64_t hash = sp_hash_bytes(bytes.bytes, bytes.size);
        first_hash = round ? first_hash : hash;
        assert_int_equal(hash, first_hash);
        sp_buffer_destroy(&bytes);
        sp_profile_free(merged);
        size_t other = 1 + sp_random_next(&seed) % (SP_COUNT_OF(inputs) - 1);
        struct sp_merge_input swapped = inputs[0];
        inputs[0] = inputs[other];
        inputs[other] = swapped;
    }
    free_inputs(inputs, SP_COUNT_OF(inputs));
}

SP_TEST(recordings_of_one_build_are_added_exactly)
{
    struct sp_merge_input inputs[] = {{random_profile(1, 1, 5), HALF},
                                      {random_profile(1, 2, 5), HALF}};
    struct sp_profile *merged = merge(inputs, 2, 0, 0);
    assert_int_equal(merged->recordings.count, 1);
    assert_int_equal(merged->recordings.items->weight, HALF);
    assert_int_equal(merged->recordings.items->sample_count, 200);
    assert_int_equal(app_of(merged, 0)->units.count, 5);
    assert_int_equal(app_of(merged, 0)->units.items->functions[1].context_count, 2);
    for (uint32_t level = SP_LEVEL_PROBES; level <= SP_LEVEL_ADDRESSES; level <<= 1) {
        size_t object = level == SP_LEVEL_LINES;
        assert_int_equal(sp_object_total(app_of(merged, 0) + object, level),
                         sp_object_total(app_of(inputs[0].profile, 0) + object, level) +
                             sp_object_total(app_of(inputs[1].profile, 0) + object, level));
    }
    sp_profile_free(merged);

    /* The same source, optimised in another way: its addresses mean something else. */
    app_of(inputs[1].profile, 0)->build_id = "cc";
    merged = merge(inputs, 2, 1, 0);
    assert_int_equal(merged->recordings.count, 2);
    sp_profile_free(merged);
    free_inputs(inputs, 2);
}

SP_TEST(a_rolling_profile_stays_small)
{
    struct sp_profile *rolling = random_profile(1, 1, 1);
    for (uint32_t version = 2; version <= 10; version++) {
        struct sp_merge_input inputs[] = {{rolling, SP_WEIGHT_ONE},
                                          {random_profile(version, 1, 1), SP_WEIGHT_ONE}};
        rolling = merge(inputs, 2, 3, HALF);
        free_inputs(inputs, 2);
    }
    assert_int_equal(rolling->recordings.count, 3);
    for (size_t recording = 0; recording < 3; recording++) {
        assert_int_equal(rolling->recordings.items[recording].time, 8 + recording);
        assert_int_equal(rolling->recordings.items[recording].weight,
                         SP_WEIGHT_ONE / 4 << recording);
    }
    sp_profile_free(rolling);
}

static struct sp_overlap measure(const struct sp_profile *first, const struct sp_profile *second,
                                 uint32_t level)
{
    struct sp_overlap overlap;
    assert_true(sp_overlap_measure(&overlap, (const struct sp_profile *[]){first, second}, level,
                                   NULL, &error));
    sp_overlap_destroy(&overlap);
    return overlap;
}

SP_TEST(overlap_ignores_scale_at_every_level)
{
    struct sp_merge_input input = {random_profile(1, 1, 5), 3 * SP_WEIGHT_ONE};
    struct sp_profile *scaled = merge(&input, 1, 0, 0);
    struct sp_profile *other = random_profile(1, 2, 5);
    for (uint32_t level = SP_LEVEL_PROBES; level <= SP_LEVEL_ADDRESSES; level <<= 1) {
        struct sp_overlap same = measure(input.profile, scaled, level);
        struct sp_overlap different = measure(input.profile, other, level);
        assert_true(fabs((level == SP_LEVEL_LINES ? same.blocks : same.edges) - 1) < 1e-9);
        assert_true((level == SP_LEVEL_LINES ? different.blocks : different.edges) < 0.9);
    }
    sp_profile_free(other);
    sp_profile_free(scaled);
    free_inputs(&input, 1);
}

static double edge_count(const struct sp_function *function, uint32_t edge)
{
    double sum = 0;
    for (uint32_t context = 0; context < function->context_count; context++)
        sum += (double)function->contexts[context].edge_counts[edge];
    return sum;
}

SP_TEST(overlap_of_probes_agrees_with_its_definition)
{
    struct sp_profile *profiles[] = {random_profile(1, 1, 1), random_profile(1, 2, 1)};
    const struct sp_function *functions[] = {app_of(profiles[0], 0)->units.items->functions,
                                             app_of(profiles[1], 0)->units.items->functions};
    double totals[2] = {0};
    for (size_t side = 0; side < 2; side++)
        for (size_t number = 0; number < 10; number++)
            for (uint32_t edge = 0; edge < functions[side][number].shape.edge_count; edge++)
                totals[side] += edge_count(&functions[side][number], edge);
    double expected = 0;
    for (size_t number = 0; number < 10; number++)
        for (uint32_t edge = 0; edge < functions[0][number].shape.edge_count; edge++)
            expected += fmin(edge_count(&functions[0][number], edge) / totals[0],
                             edge_count(&functions[1][number], edge) / totals[1]);
    assert_true(fabs(measure(profiles[0], profiles[1], 0).edges - expected) < 1e-9);
    sp_profile_free(profiles[0]);
    sp_profile_free(profiles[1]);
}

SP_TEST(static_namesakes_in_units_of_one_name_stay_apart)
{
    struct sp_profile *profiles[] = {random_profile(1, 1, 2), random_profile(1, 1, 2)};
    for (size_t side = 0; side < 2; side++) {
        struct sp_unit *units = app_of(profiles[side], 0)->units.items;
        units[0].path = units[1].path = "util.c";
        for (uint32_t number = 0; number < 10; number++) {
            units[1].functions[number].shape.name = units[0].functions[number].shape.name;
            units[side].functions[number].context_count = 0;
        }
    }
    assert_true(measure(profiles[0], profiles[1], 0).edges < 1e-9);
    sp_profile_free(profiles[0]);
    sp_profile_free(profiles[1]);
}

SP_TEST(contexts_become_inline_trees)
{
    struct sp_profile *profile = random_profile(1, 1, 1);
    const struct sp_function *functions = app_of(profile, 0)->units.items->functions;
    struct sp_line_profile lines = {0};
    sp_lines_from_probes(&lines, app_of(profile, 0));
    const struct sp_line_instance *caller = &lines.functions.items[0];
    const struct sp_line_instance *callee = &lines.functions.items[1];
    assert_string_equal(caller->name, "function0");
    assert_int_equal(caller->head_count, functions[0].contexts[0].block_counts[0]);
    assert_int_equal(caller->inlinees.count, 1);
    assert_string_equal(caller->inlinees.items->name, "function1");
    assert_int_equal(caller->inlinees.items->site.line_offset, 1);
    for (uint32_t block = 0; block < functions[1].shape.block_count; block++) {
        assert_int_equal(callee->lines.items[block].count,
                         functions[1].contexts[0].block_counts[block]);
        assert_int_equal(caller->inlinees.items->lines.items[block].count,
                         functions[1].contexts[1].block_counts[block]);
    }
    assert_int_equal(caller->lines.items[1].targets.count, 0); /* that call was inlined */
    assert_string_equal(callee->lines.items[1].targets.items->name, "function2");
    assert_string_equal(callee->lines.items[2].targets.items->name, "handler");
    sp_line_profile_destroy(&lines);
    sp_profile_free(profile);
}

SP_TEST(json_keeps_text_as_text)
{
    struct sp_buffer output = {0};
    struct sp_json json = {.output = &output};
    sp_json_begin_array(&json, NULL);
    sp_json_string(&json, NULL, "\"\\\n</\xc3\xa9\xc0\x80\xed\xa0\x80\xe2\x82");
    sp_json_real(&json, NULL, 100);
    sp_json_real(&json, NULL, NAN);
    sp_json_begin_object(&json, NULL);
    sp_json_end_object(&json);
    sp_json_end_array(&json);
    assert_string_equal(sp_buffer_text(&output),
                        "[\n  \"\\\"\\\\\\u000a\\u003c/\xc3\xa9\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd"
                        "\\ufffd\\ufffd\",\n  100,\n  null,\n  {}\n]\n");
    sp_buffer_destroy(&output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_gives_the_same_bytes),
        cmocka_unit_test(recordings_of_one_build_are_added_exactly),
        cmocka_unit_test(a_rolling_profile_stays_small),
        cmocka_unit_test(overlap_ignores_scale_at_every_level),
        cmocka_unit_test(overlap_of_probes_agrees_with_its_definition),
        cmocka_unit_test(static_namesakes_in_units_of_one_name_stay_apart),
        cmocka_unit_test(contexts_become_inline_trees),
        cmocka_unit_test(json_keeps_text_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
