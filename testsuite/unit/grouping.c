/* Merging gives the same bytes for any order and grouping of its inputs. */
#include "../store/random_profile.h"
#include "base/memory.h"
#include "formats/native/native.h"
#include "profile/merge.h"
#include "profile/trim.h"
#include "unit.h"

enum {
    INPUTS = 14,
    FLEETS = 40,
    GROUPINGS = 4,
    LATER_KIND = SP_VALUE_KIND(99, SP_SITE_BLOCK),
};

static struct sp_error error;

static uint32_t below(uint64_t *seed, uint32_t limit)
{
    return (uint32_t)(sp_random_next(seed) % limit);
}

/* A value of a kind that only a later staleprof knows. */
static void add_site_value(struct sp_profile *profile, struct sp_object *app, uint64_t number)
{
    struct sp_site_values *values = &app->units.items->functions->contexts->values;
    struct sp_site_value items[] = {values->items[0], {LATER_KIND, 1, NULL, number, 5}};
    *values =
        (struct sp_site_values){SP_ARENA_COPY(&profile->arena, struct sp_site_value, items, 2), 2};
}

/* Hosts differ in their builds, libraries, timers and paths, and some send raw recordings. */
static struct sp_profile *random_host(uint64_t *seed)
{
    struct sp_profile *profile = random_profile(1 + below(seed, 2), sp_random_next(seed), 2);
    struct maker maker = {profile, 1, sp_random_next(seed)};
    struct sp_recording *recording = profile->recordings.items;
    recording->method = below(seed, 2) ? "made up, fast" : "made up, slow";
    recording->time = below(seed, 3);
    recording->period = below(seed, 1000);
    recording->sample_count = below(seed, 4) * 37;
    recording->weight = SP_WEIGHT_ONE << !below(seed, 8);
    sp_profile_add_fact(profile, recording, make_name(&maker, "fact", below(seed, 3)), 1);
    for (unsigned count = 0; count < 4; count++)
        sp_recipe_list_add(&recording->recipe.commands, make_name(&maker, "run ", below(seed, 99)),
                           &profile->arena);
    struct sp_object *app = recording->objects.items;
    app->name = make_name(&maker, "app", below(seed, 3));
    add_site_value(profile, app, below(seed, 3));
    for (uint32_t count = below(seed, 4); count; count--) {
        const char *id = below(seed, 6) ? make_name(&maker, "cc", below(seed, 3)) : "";
        make_machine_counts(&maker, sp_profile_add_object(profile, recording, "libc.so", id), 1);
    }
    bool is_raw = below(seed, 2);
    for (size_t object = 0; is_raw && object < recording->objects.count; object++)
        sp_object_drop_levels(&recording->objects.items[object],
                              SP_LEVELS_ALL ^ SP_LEVEL_ADDRESSES);
    sp_profile_normalise(profile);
    return profile;
}

static struct sp_buffer merge_and_free(struct sp_profile **profiles, size_t count)
{
    struct sp_sums sums = {0};
    for (size_t number = 0; number < count; number++) {
        sp_merge_add(&sums, profiles[number], SP_WEIGHT_ONE);
        sp_profile_free(profiles[number]);
    }
    struct sp_profile *merged = sp_merge_finish(&sums, &(struct sp_merge_options){0}, NULL, &error);
    struct sp_buffer bytes = {0};
    sp_native_encode(&bytes, merged, 0);
    sp_profile_free(merged);
    return bytes;
}

static struct sp_profile *read_and_destroy(struct sp_buffer bytes)
{
    struct sp_input input = {.bytes = bytes.bytes, .size = bytes.size, .name = "part"};
    struct sp_profile *profile = sp_format_read(&sp_format_native, &input, &error);
    assert_non_null(profile);
    sp_buffer_destroy(&bytes);
    return profile;
}

/* Merges random groups, each through a file, until one is left.  Without a seed, all at once. */
static struct sp_buffer reduce(uint64_t fleet, uint64_t seed)
{
    struct sp_profile *profiles[INPUTS];
    for (size_t number = 0; number < INPUTS; number++)
        profiles[number] = random_host(&fleet);
    uint32_t count = INPUTS;
    while (seed && count > 2) {
        for (uint32_t place = count; place > 1; place--) {
            uint32_t other = below(&seed, place);
            struct sp_profile *swapped = profiles[other];
            profiles[other] = profiles[place - 1];
            profiles[place - 1] = swapped;
        }
        uint32_t size = 1 + below(&seed, SP_MIN(count, 5));
        count -= size;
        profiles[count] = read_and_destroy(merge_and_free(profiles + count, size));
        count++;
    }
    return merge_and_free(profiles, count);
}

SP_TEST(any_grouping_gives_the_same_bytes)
{
    size_t recording_count = 0;
    for (uint64_t fleet = 1; fleet <= FLEETS; fleet++) {
        struct sp_buffer flat = reduce(fleet, 0);
        for (uint64_t seed = 1; seed <= GROUPINGS; seed++) {
            struct sp_buffer tree = reduce(fleet, seed);
            assert_int_equal(tree.size, flat.size);
            assert_memory_equal(tree.bytes, flat.bytes, flat.size);
            sp_buffer_destroy(&tree);
        }
        struct sp_profile *merged = read_and_destroy(flat);
        recording_count += merged->recordings.count;
        sp_profile_free(merged);
    }
    assert_true(recording_count < FLEETS * INPUTS * 2 / 3);
}

SP_TEST(hosts_with_other_libraries_share_a_recording)
{
    struct sp_profile *hosts[] = {random_profile(1, 1, 2), random_profile(1, 2, 2),
                                  random_profile(1, 3, 2)};
    for (size_t number = 0; number < SP_COUNT_OF(hosts); number++) {
        hosts[number]->recordings.items->period = 10 + number * number;
        add_site_value(hosts[number], hosts[number]->recordings.items->objects.items, 7);
    }
    hosts[1]->recordings.items->objects.items[1].build_id = "dd";
    struct sp_profile *merged = read_and_destroy(merge_and_free(hosts, SP_COUNT_OF(hosts)));
    const struct sp_recording *recording = merged->recordings.items;
    assert_int_equal(merged->recordings.count, 1);
    assert_int_equal(recording->objects.count, 3);
    assert_int_equal(recording->period, 11);

    sp_profile_trim(merged, SP_LEAST_WORTH);
    struct sp_site_values values = sp_site_histogram(
        recording->objects.items->units.items->functions->contexts->values, LATER_KIND, 1);
    assert_int_equal(values.count, 1);
    assert_int_equal(values.items->count, 15);
    sp_profile_free(merged);
}

SP_TEST(a_trimmed_profile_adds_up_with_a_whole_one)
{
    struct sp_profile *parts[] = {random_profile(1, 1, 4), random_profile(1, 2, 4)};
    sp_profile_trim(parts[0], SP_GREATEST_WORTH);
    assert_int_equal(parts[0]->recordings.items->objects.items->units.items->function_count, 0);
    struct sp_profile *merged = read_and_destroy(merge_and_free(parts, 2));
    const struct sp_object *app = merged->recordings.items->objects.items;
    assert_int_equal(merged->recordings.count, 1);
    assert_int_equal(app->units.count, 4);
    assert_int_equal(app->units.items->function_count, 10);
    sp_profile_free(merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_grouping_gives_the_same_bytes),
        cmocka_unit_test(hosts_with_other_libraries_share_a_recording),
        cmocka_unit_test(a_trimmed_profile_adds_up_with_a_whole_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
