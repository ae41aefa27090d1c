/* Fitting, on generated shapes: what cannot be brought about with a compiler, and what must hold
 * for any profile. */
#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "apply/match_records.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/names.h"
#include "formats/native/native.h"
#include "infer/flow.h"
#include "profile/merge.h"

enum {
    FUNCTION_COUNT = 12,
    STAGE_COUNT = 9
};

struct world {
    struct sp_profile *profile;
    struct sp_shape shapes[FUNCTION_COUNT];
    struct sp_function old[FUNCTION_COUNT];
    struct sp_store *store;
    struct sp_apply *fit;
};

/* A row of "if" statements, of which the bits of EXITS return early; SEED gives the contents. */
static struct sp_shape make_shape(struct sp_arena *arena, unsigned number, uint64_t seed,
                                  uint32_t skipped_stages, uint32_t exits)
{
    char name[32];
    snprintf(name, sizeof name, "function%u", number);
    struct sp_shape shape = {.name = sp_arena_string(arena, name),
                             .file = "unit.c",
                             .blocks = SP_ARENA_NEW(arena, struct sp_shape_block, 32),
                             .edges = SP_ARENA_NEW(arena, struct sp_shape_edge, 32),
                             .calls = SP_ARENA_NEW(arena, struct sp_shape_call, 1),
                             .block_count = 1,
                             .edge_count = 1,
                             .call_count = 1};
    uint32_t last = 1 + 2 * (STAGE_COUNT - (uint32_t)__builtin_popcount(skipped_stages));
    shape.edges[0].target = 1;
    for (uint32_t stage = 0; stage < STAGE_COUNT; stage++) {
        if (skipped_stages >> stage & 1)
            continue;
        uint32_t test = shape.block_count;
        for (uint32_t part = 0; part < 2; part++) {
            uint32_t hash = (uint32_t)sp_hash_mix(seed, 2 * stage + part);
            shape.blocks[shape.block_count++] =
                (struct sp_shape_block){.strict_hash = hash, .loose_hash = ~hash, .size = 5};
        }
        shape.edges[shape.edge_count++] =
            (struct sp_shape_edge){test, test + 1, 1, SP_EDGE_CONDITION};
        shape.edges[shape.edge_count++] =
            (struct sp_shape_edge){test, test + 2, 2, SP_EDGE_CONDITION};
        shape.edges[shape.edge_count++] = (struct sp_shape_edge){
            test + 1, exits >> stage & 1 ? last : test + 2, 0, SP_EDGE_PLAIN};
    }
    shape.blocks[shape.block_count++] =
        (struct sp_shape_block){.strict_hash = 7, .size = 1, .flags = SP_BLOCK_RETURNS};
    shape.calls[0].block = last;
    shape.checksum = sp_shape_checksum(&shape);
    return shape;
}

/* Every other arm is never taken, and the rest a quarter of the time. */
static void give_counts(struct sp_arena *arena, struct sp_function *function, uint64_t calls)
{
    const struct sp_shape *shape = &function->shape;
    struct sp_context *context = function->contexts = SP_ARENA_NEW(arena, struct sp_context, 1);
    function->context_count = 1;
    context->block_counts = SP_ARENA_NEW(arena, uint64_t, shape->block_count);
    context->edge_counts = SP_ARENA_NEW(arena, uint64_t, shape->edge_count);
    context->block_evidence = SP_ARENA_NEW(arena, uint8_t, shape->block_count);
    memset(context->block_evidence, SP_CONFIDENCE_FIRM, shape->block_count);
    context->block_counts[0] = calls;
    for (uint32_t number = 0; number < shape->edge_count; number++) {
        const struct sp_shape_edge *edge = &shape->edges[number];
        uint64_t count = context->block_counts[edge->source];
        uint64_t taken = edge->source % 4 == 1 ? count / 4 : 0;
        context->edge_counts[number] = !edge->label       ? count
                                       : edge->label == 1 ? taken
                                                          : count - taken;
        context->block_counts[edge->target] += context->edge_counts[number];
    }
    const struct sp_site_value targets[] = {sp_call_target(0, "rare", calls / 4),
                                            sp_call_target(0, "usual", calls)};
    context->values =
        (struct sp_site_values){SP_ARENA_COPY(arena, struct sp_site_value, targets, 2), 2};
}

/* Today's code equals the old, of which all but the last function ran. */
static void begin(struct world *world, uint64_t calls, uint32_t skipped_stages)
{
    *world = (struct world){.profile = sp_profile_new()};
    struct sp_arena *arena = &world->profile->arena;
    for (unsigned number = 0; number < FUNCTION_COUNT; number++) {
        struct sp_shape shape = make_shape(arena, number, number, skipped_stages, 0);
        struct sp_function *old = &world->old[number];
        world->shapes[number] = shape;
        *old = (struct sp_function){.id = sp_function_id(1000, number),
                                    .body_hash = sp_shape_body_hash(&shape),
                                    .flags = SP_FUNCTION_EMITTED,
                                    .shape = {.name = shape.name, .file = shape.file}};
        if (number + 1 < FUNCTION_COUNT) {
            old->shape = shape;
            give_counts(arena, old, calls);
        }
    }
}

static void estimate_evenly(void *context, uint32_t function, uint32_t *probabilities)
{
    const struct sp_shape *shape = &((struct world *)context)->shapes[function];
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        probabilities[edge] =
            shape->edges[edge].label ? SP_PROBABILITY_ONE / 2 : SP_PROBABILITY_ONE;
}

static void add_object(struct world *world, const char *name, uint32_t fingerprint_version)
{
    if (!world->profile->recordings.count)
        sp_profile_add_recording(world->profile, "test", SP_COUNTS_EXACT);
    struct sp_object *object =
        sp_profile_add_object(world->profile, world->profile->recordings.items, name, "");
    SP_ARRAY_PUSH(&object->units, (struct sp_unit){"unit.c", 1000, fingerprint_version, world->old,
                                                   FUNCTION_COUNT});
}

static void apply_profile(struct world *world, const struct sp_profile *profile)
{
    struct sp_error error;
    world->store = sp_store_from_profile(profile, "profile", &error);
    assert_non_null(world->store);
    struct sp_apply_request request = {.unit_path = "unit.c",
                                       .functions = world->shapes,
                                       .function_count = FUNCTION_COUNT,
                                       .allow_cold = true,
                                       .estimate = estimate_evenly,
                                       .estimate_context = world};
    world->fit = sp_apply_new(world->store, &request, &error);
    assert_non_null(world->fit);
}

static void fit(struct world *world, uint32_t fingerprint_version)
{
    add_object(world, "/old/app", fingerprint_version);
    sp_profile_normalise(world->profile);
    apply_profile(world, world->profile);
}

static void end(struct world *world)
{
    sp_apply_free(world->fit);
    sp_store_close(world->store);
    sp_profile_free(world->profile);
}

static void expect_consistent(const struct sp_shape *shape,
                              const struct sp_apply_function *function)
{
    uint64_t in[32] = {function->block_counts[0]};
    uint64_t out[32] = {0};
    out[shape->block_count - 1] = function->block_counts[0];
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        out[shape->edges[edge].source] += function->edge_counts[edge];
        in[shape->edges[edge].target] += function->edge_counts[edge];
    }
    for (uint32_t block = 0; block < shape->block_count; block++) {
        assert_int_equal(in[block], function->block_counts[block]);
        assert_int_equal(out[block], function->block_counts[block]);
        assert_true(function->block_counts[block] < UINT64_C(1) << 50);
        assert_false(function->is_cold[block] && function->block_counts[block]);
    }
    uint64_t target_total = 0;
    for (uint32_t target = 0; target < function->values.count; target++)
        target_total += function->values.items[target].count;
    assert_true(target_total <= function->block_counts[shape->calls[0].block]);
}

SP_TEST(unchanged_code_gets_its_counts_back)
{
    struct world world;
    begin(&world, 100000, 0);
    fit(&world, SP_FINGERPRINT_VERSION);
    const struct sp_apply_function *function = sp_apply_function(world.fit, 0);
    uint64_t unit = sp_apply_summary(world.fit)->sample_unit;
    assert_int_equal(function->block_counts[2], 25000 * unit);
    assert_true(function->is_cold[4]);
    assert_int_equal(function->values.count, 2);
    assert_string_equal(function->values.items[0].name, "usual");
    assert_int_equal(function->values.items[0].count, 80000 * unit);
    assert_int_equal(sp_apply_function(world.fit, FUNCTION_COUNT - 1)->status, SP_STATUS_COLD);
    assert_null(sp_apply_remark(world.fit));
    end(&world);
}

/* Null if the reader refuses the file. */
static struct sp_profile *write_and_read(const struct sp_profile *profile, struct sp_error *error)
{
    struct sp_buffer bytes = {0};
    sp_native_encode(&bytes, profile, 2);
    struct sp_input input = {.bytes = bytes.bytes, .size = bytes.size, .name = "profile"};
    struct sp_profile *read = sp_format_read(&sp_format_native, &input, error);
    sp_buffer_destroy(&bytes);
    return read;
}

/* The product knows none of these. */
enum {
    KIND_AT_CALL = SP_VALUE_KIND(100, SP_SITE_CALL),
    KIND_AT_BLOCK = SP_VALUE_KIND(101, SP_SITE_BLOCK),
    KIND_AT_EDGE = SP_VALUE_KIND(102, SP_SITE_EDGE),
};

SP_TEST(unknown_kinds_of_values_are_stored_merged_and_transferred)
{
    struct sp_site_value values[] = {
        sp_call_target(0, "usual", 700),  {KIND_AT_CALL, 0, "allocator", 0, 300},
        {KIND_AT_BLOCK, 1, NULL, 8, 100}, {KIND_AT_BLOCK, 1, NULL, UINT64_MAX, 500},
        {KIND_AT_BLOCK, 4, NULL, 1, 5},  /* its block never ran */
        {KIND_AT_EDGE, 1, NULL, 0, 900}, /* more than the 250 of its edge */
    };
    struct world world;
    begin(&world, 1000, 1);
    world.old[0].contexts->values = (struct sp_site_values){values, SP_COUNT_OF(values)};
    add_object(&world, "/old/app", SP_FINGERPRINT_VERSION);
    struct sp_error error;
    struct sp_profile *read = write_and_read(world.profile, &error);
    assert_non_null(read);
    struct sp_merge_input inputs[] = {{read, SP_WEIGHT_ONE}, {read, SP_WEIGHT_ONE}};
    struct sp_profile *merged =
        sp_profile_merge(inputs, 2, &(struct sp_merge_options){0}, NULL, &error);
    assert_int_equal(merged->recordings.count, 1);

    /* Today's code has a new first stage, of two blocks and three edges. */
    world.shapes[0] = make_shape(&world.profile->arena, 0, 0, 0, 0);
    apply_profile(&world, merged);
    const struct sp_site_value expected[] = {
        sp_call_target(0, "usual", 1400),
        {KIND_AT_CALL, 0, "allocator", 0, 600},
        {KIND_AT_BLOCK, 3, NULL, UINT64_MAX, 1000},
        {KIND_AT_BLOCK, 3, NULL, 8, 200},
        {KIND_AT_EDGE, 4, NULL, 0, 500},
    };
    struct sp_site_values found = sp_apply_function(world.fit, 0)->values;
    assert_int_equal(found.count, SP_COUNT_OF(expected));
    for (uint32_t place = 0; place < found.count; place++) {
        const struct sp_site_value *value = &found.items[place];
        assert_int_equal(value->kind, expected[place].kind);
        assert_int_equal(value->site, expected[place].site);
        assert_int_equal(sp_compare_optional(value->name, expected[place].name), 0);
        assert_int_equal(value->number, expected[place].number);
        assert_int_equal(value->count,
                         expected[place].count * sp_apply_summary(world.fit)->sample_unit);
    }
    assert_int_equal(sp_site_histogram(found, KIND_AT_BLOCK, 3).count, 2);
    assert_int_equal(sp_site_histogram(found, KIND_AT_BLOCK, 1).count, 0);
    end(&world);
    sp_profile_free(merged);
    sp_profile_free(read);
}

SP_TEST(a_value_at_a_site_that_the_shape_lacks_is_damage)
{
    struct sp_site_value values[] = {{KIND_AT_CALL, 1, NULL, 0, 1},
                                     {KIND_AT_BLOCK, 32, NULL, 0, 1},
                                     {KIND_AT_EDGE, 32, NULL, 0, 1},
                                     {SP_VALUE_KIND(100, SP_SITE_EDGE + 1), 0, NULL, 0, 1}};
    for (size_t number = 0; number < SP_COUNT_OF(values); number++) {
        struct world world;
        begin(&world, 1000, 0);
        world.old[0].contexts->values = (struct sp_site_values){&values[number], 1};
        add_object(&world, "/old/app", SP_FINGERPRINT_VERSION);
        struct sp_error error;
        assert_null(write_and_read(world.profile, &error));
        assert_non_null(strstr(error.message, "damaged"));
        sp_profile_free(world.profile);
    }
}

SP_TEST(a_unit_in_two_objects_has_the_counts_of_both)
{
    struct world world;
    begin(&world, 100000, 0);
    add_object(&world, "/old/library.so", SP_FINGERPRINT_VERSION);
    fit(&world, SP_FINGERPRINT_VERSION);
    assert_int_equal(sp_apply_function(world.fit, 0)->block_counts[0],
                     200000 * sp_apply_summary(world.fit)->sample_unit);
    end(&world);
}

SP_TEST(shuffled_counts_are_set_aside)
{
    struct world world;
    begin(&world, 100000, 0);
    uint64_t *counts = world.old[2].contexts[0].block_counts;
    for (uint32_t block = 1; block + 1 < world.shapes[2].block_count; block += 2) {
        uint64_t count = counts[block];
        counts[block] = counts[block + 1];
        counts[block + 1] = count;
    }
    fit(&world, SP_FINGERPRINT_VERSION);
    assert_int_equal(sp_apply_function(world.fit, 1)->status, SP_STATUS_ANNOTATED);
    assert_int_equal(sp_apply_function(world.fit, 2)->status, SP_STATUS_NEW);
    end(&world);
}

SP_TEST(huge_counts_shrink)
{
    struct world world;
    begin(&world, UINT64_MAX / 2, 0);
    fit(&world, SP_FINGERPRINT_VERSION);
    const struct sp_apply_function *function = sp_apply_function(world.fit, 0);
    expect_consistent(&world.shapes[0], function);
    assert_in_range(function->block_counts[0] / function->block_counts[2], 3, 4);
    assert_in_range(sp_apply_summary(world.fit)->maximum_count, UINT64_C(1) << 40,
                    UINT64_C(1) << 45);
    end(&world);
}

SP_TEST(other_fingerprints_still_give_counts_but_nothing_cold)
{
    struct world world;
    begin(&world, 100000, 0);
    for (unsigned number = 0; number < FUNCTION_COUNT; number++)
        world.shapes[number] = make_shape(&world.profile->arena, number, 500 + number, 0, 0);
    fit(&world, SP_FINGERPRINT_VERSION + 1);
    const struct sp_apply_function *function = sp_apply_function(world.fit, 0);
    assert_int_equal(function->status, SP_STATUS_ANNOTATED);
    assert_int_equal(4 * function->block_counts[2], function->block_counts[0]);
    assert_false(function->is_cold[4]);
    assert_int_equal(sp_apply_function(world.fit, FUNCTION_COUNT - 1)->status, SP_STATUS_UNSAMPLED);
    assert_non_null(strstr(sp_apply_remark(world.fit), "record again"));
    end(&world);
}

SP_TEST(familiar_names_on_strange_bodies_are_not_believed)
{
    struct world world;
    begin(&world, 100000, 0);
    for (unsigned number = 0; number < FUNCTION_COUNT; number++)
        world.shapes[number] = make_shape(&world.profile->arena, number, 500 + number, 0, 0);
    fit(&world, SP_FINGERPRINT_VERSION);
    assert_false(sp_apply_summary(world.fit)->has_counts);
    end(&world);
}

SP_TEST(edited_code_has_consistent_counts_and_no_starved_new_branch)
{
    for (uint64_t seed = 0; seed < 150; seed++) {
        uint64_t random = seed;
        uint64_t bits = sp_random_next(&random);
        uint32_t added = (uint32_t)(bits & bits >> 8) & 0xff;
        uint32_t exits = (uint32_t)sp_random_next(&random) & added;
        struct world world;
        begin(&world, 1 + sp_random_next(&random) % 1000000, added);
        for (unsigned number = 0; number < FUNCTION_COUNT; number++)
            world.shapes[number] = make_shape(&world.profile->arena, number, number, 0, exits);
        fit(&world, SP_FINGERPRINT_VERSION);
        const struct sp_apply_function *function = sp_apply_function(world.fit, 3);
        assert_int_equal(function->status, SP_STATUS_ANNOTATED);
        expect_consistent(&world.shapes[3], function);
        for (uint32_t stage = 0; stage < STAGE_COUNT; stage++)
            assert_true(!(added >> stage & 1) || function->block_counts[2 + 2 * stage]);
        end(&world);
    }
}

static bool can_read(const struct world *world, const struct sp_buffer *bytes, size_t size,
                     bool is_digest)
{
    struct sp_arena arena = {0};
    struct sp_buffer again = {0};
    struct sp_cursor input = sp_cursor_make(bytes->bytes, size, "bytes");
    struct sp_outcome outcome;
    struct sp_digest digest;
    if (is_digest)
        sp_digest_read(&input, &arena, &digest);
    else
        sp_outcome_read(&input, world->shapes, FUNCTION_COUNT, &arena, &outcome);
    if (!input.failure) {
        is_digest ? sp_digest_write(&digest, &again) : sp_outcome_write(&outcome, &again);
        assert_int_equal(again.size, size);
        assert_memory_equal(again.bytes, bytes->bytes, size);
    }
    sp_buffer_destroy(&again);
    sp_arena_destroy(&arena);
    return !input.failure;
}

SP_TEST(outcomes_and_digests_are_read_whole_or_not_at_all)
{
    struct world world;
    begin(&world, 100000, 0);
    world.shapes[1].name = "renamed";
    fit(&world, SP_FINGERPRINT_VERSION);
    for (int is_digest = 0; is_digest < 2; is_digest++) {
        struct sp_buffer bytes = {0};
        (is_digest ? sp_apply_write_digest : sp_apply_write_outcome)(world.fit, &bytes);
        assert_null(memmem(bytes.bytes, bytes.size, "/old", 4));
        for (size_t size = 0; size <= bytes.size; size++)
            assert_int_equal(can_read(&world, &bytes, size, is_digest), size == bytes.size);
        bytes.bytes[0]++;
        assert_false(can_read(&world, &bytes, bytes.size, is_digest));
        sp_buffer_destroy(&bytes);
    }
    end(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unchanged_code_gets_its_counts_back),
        cmocka_unit_test(unknown_kinds_of_values_are_stored_merged_and_transferred),
        cmocka_unit_test(a_value_at_a_site_that_the_shape_lacks_is_damage),
        cmocka_unit_test(a_unit_in_two_objects_has_the_counts_of_both),
        cmocka_unit_test(shuffled_counts_are_set_aside),
        cmocka_unit_test(huge_counts_shrink),
        cmocka_unit_test(other_fingerprints_still_give_counts_but_nothing_cold),
        cmocka_unit_test(familiar_names_on_strange_bodies_are_not_believed),
        cmocka_unit_test(edited_code_has_consistent_counts_and_no_starved_new_branch),
        cmocka_unit_test(outcomes_and_digests_are_read_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
