/* perf.data files whose records come in a chosen order, and whose right counts are known. */
#include <string.h>
#include <zstd.h>

#include "../formats/perf_builder.h"
#include "base/hash.h"
#include "base/memory.h"
#include "formats/perf/maps.h"
#include "formats/perf/perf.h"
#include "unit.h"

static struct sp_error error;
static struct sp_error note;

static void keep_note(void *context, const char *message)
{
    (void)context;
    sp_error_set(&note, "%s", message);
}

static struct sp_profile *try_to_read(const uint8_t *bytes, size_t size)
{
    static const struct sp_notes notes = {.receive = keep_note};
    struct sp_input input = {.bytes = bytes, .size = size, .name = "perf.data", .notes = &notes};
    return sp_format_read(&sp_format_perf_data, &input, &error);
}

/* Releases BYTES. */
static struct sp_profile *read_bytes(struct sp_buffer *bytes)
{
    struct sp_profile *profile = try_to_read(bytes->bytes, bytes->size);
    if (!profile)
        fail_msg("%s", error.message);
    sp_buffer_destroy(bytes);
    return profile;
}

static const struct sp_address_profile *addresses_in(const struct sp_profile *profile,
                                                     const char *path)
{
    static const struct sp_address_profile none;
    const struct sp_recording *recording = &profile->recordings.items[0];
    for (size_t number = 0; number < recording->objects.count; number++) {
        if (strcmp(recording->objects.items[number].name, path) == 0)
            return &recording->objects.items[number].addresses;
    }
    return &none;
}

static void expect_only_sample(const struct sp_profile *profile, const char *path, uint64_t offset,
                               uint64_t count)
{
    const struct sp_address_profile *addresses = addresses_in(profile, path);
    assert_int_equal(addresses->samples.count, 1);
    assert_memory_equal(addresses->samples.items, (&(struct sp_sample){offset, count}),
                        sizeof(struct sp_sample));
}

SP_TEST(a_sample_waits_for_an_older_mapping_of_the_next_round)
{
    struct sp_buffer bytes = {0};
    perf_pipe_header(&bytes);
    perf_mapping(&bytes, 7, 10, "/old", 0x5000, 0x1000, 0);
    perf_round(&bytes);
    perf_sample(&bytes, 7, 40, 0x5020, NULL, 0);
    perf_round(&bytes);
    perf_mapping(&bytes, 7, 30, "/new", 0x5000, 0x1000, 0x2000);
    perf_sample(&bytes, 7, 20, 0x5010, NULL, 0);
    perf_round(&bytes);
    struct sp_profile *profile = read_bytes(&bytes);
    expect_only_sample(profile, "/old", 0x10, 1);
    expect_only_sample(profile, "/new", 0x2020, 1);
    sp_profile_free(profile);
}

SP_TEST(a_child_inherits_mappings_until_it_executes)
{
    struct sp_buffer bytes = {0};
    perf_pipe_header(&bytes);
    perf_mapping(&bytes, 7, 1, "/parent", 0x5000, 0x1000, 0);
    perf_fork(&bytes, 8, 2, 7);
    perf_mapping(&bytes, 7, 3, "/later", 0x5000, 0x1000, 0);
    perf_sample(&bytes, 8, 4, 0x5010, NULL, 0);
    perf_exec(&bytes, 8, 5, "child");
    perf_sample(&bytes, 8, 6, 0x5020, NULL, 0);
    perf_sample(&bytes, 7, 7, 0x5030, NULL, 0);
    struct sp_profile *profile = read_bytes(&bytes);
    expect_only_sample(profile, "/parent", 0x10, 1);
    expect_only_sample(profile, "[unknown]", 0x5020, 1);
    expect_only_sample(profile, "/later", 0x30, 1);
    sp_profile_free(profile);
}

SP_TEST(a_branch_stack_gives_branches_and_the_ranges_between_them)
{
    static const uint64_t stack[][3] = {
        {0x9008, 0x5040, 0},       /* returns from the library */
        {0x5030, 0x9000, 1},       /* calls it, mispredicted */
        {0x5500, 0x5600, 1 << 24}, /* on a wrong path */
        {0x5010, 0x5020, 0},
        {0x5000, 0x5018, 0}, /* the run from here would go backwards */
        {0, 0, 0},
    };
    struct sp_buffer bytes = {0};
    perf_pipe_header(&bytes);
    perf_mapping(&bytes, 7, 1, "/app", 0x5000, 0x1000, 0x1000);
    perf_mapping(&bytes, 7, 2, "/library", 0x9000, 0x1000, 0);
    perf_sample(&bytes, 7, 3, 0x5040, (const uint64_t *)stack, SP_COUNT_OF(stack));
    struct sp_profile *profile = read_bytes(&bytes);
    static const struct sp_branch expected[] = {{0x1000, 0x1018, 1, 0},
                                                {0x1010, 0x1020, 1, 0},
                                                {0x1030, SP_ADDRESS_OUTSIDE, 1, 1},
                                                {SP_ADDRESS_OUTSIDE, 0x1040, 1, 0}};
    const struct sp_address_profile *app = addresses_in(profile, "/app");
    assert_int_equal(app->branches.count, SP_COUNT_OF(expected));
    assert_memory_equal(app->branches.items, expected, sizeof expected);
    assert_int_equal(app->ranges.count, 1);
    assert_int_equal(app->ranges.items[0].first, 0x1020);
    assert_int_equal(app->ranges.items[0].last, 0x1030);
    assert_int_equal(addresses_in(profile, "/library")->ranges.items[0].last, 8);
    assert_int_equal(profile->recordings.items[0].source, SP_COUNTS_TRACED);
    sp_profile_free(profile);
}

static void add_samples(struct sp_buffer *records, uint64_t count)
{
    perf_mapping(records, 7, 1, "/app", 0x5000, 0x1000, 0);
    for (uint64_t number = 0; number < count; number++)
        perf_sample(records, 7, 2 + number, 0x5010, NULL, 0);
}

/* Appends RECORDS as one zstd stream, cut into records of TYPE that end anywhere. */
static void add_compressed(struct sp_buffer *bytes, struct sp_buffer *records, uint32_t type)
{
    size_t capacity = ZSTD_compressBound(records->size);
    uint8_t *packed = SP_ALLOCATE(uint8_t, capacity);
    size_t size = ZSTD_compress(packed, capacity, records->bytes, records->size, 1);
    for (size_t offset = 0; offset < size; offset += 101) {
        size_t start = perf_begin(bytes, type, 0);
        size_t length = SP_MIN(size - offset, 101);
        if (type == 83)
            sp_buffer_u64(bytes, length);
        sp_buffer_bytes(bytes, packed + offset, length);
        sp_buffer_extend(bytes, type == 83 ? -length % 8 : 0);
        perf_end(bytes, start);
    }
    free(packed);
    sp_buffer_destroy(records);
}

SP_TEST(records_may_span_compressed_records_of_either_type)
{
    for (uint32_t type = 81; type <= 83; type += 2) {
        struct sp_buffer bytes = {0};
        struct sp_buffer records = {0};
        perf_pipe_header(&bytes);
        add_samples(&records, 20000);
        add_compressed(&bytes, &records, type);
        struct sp_profile *profile = read_bytes(&bytes);
        expect_only_sample(profile, "/app", 0x10, 20000);
        sp_profile_free(profile);
    }
}

SP_TEST(a_zstd_bomb_is_refused)
{
    struct sp_buffer bytes = {0};
    struct sp_buffer records = {0};
    perf_pipe_header(&bytes);
    while (records.size < 10 << 20) {
        size_t start = perf_begin(&records, 1000, 0);
        sp_buffer_extend(&records, 60000);
        perf_end(&records, start);
    }
    add_compressed(&bytes, &records, 81);
    assert_null(try_to_read(bytes.bytes, bytes.size));
    assert_non_null(strstr(error.message, "over 400 times"));
    sp_buffer_destroy(&bytes);
}

SP_TEST(a_file_without_rounds_loses_nothing_when_the_queue_fills)
{
    static const uint64_t padding[3 * 2000];
    struct sp_buffer bytes = {0};
    perf_pipe_header(&bytes);
    add_samples(&bytes, 0);
    for (uint64_t number = 0; number < 1100; number++)
        perf_sample(&bytes, 7, 2 + (number ^ 5), 0x5010, padding, SP_COUNT_OF(padding) / 3);
    struct sp_profile *profile = read_bytes(&bytes);
    expect_only_sample(profile, "/app", 0x10, 1100);
    sp_profile_free(profile);
}

SP_TEST(unknown_records_and_trace_payloads_are_skipped)
{
    struct sp_buffer bytes = {0};
    perf_pipe_header(&bytes);
    for (uint32_t type = 50; type < 1000; type += 400)
        perf_end(&bytes, perf_begin(&bytes, type, 0));
    size_t start = perf_begin(&bytes, 71, 0);
    sp_buffer_u64(&bytes, 13);
    perf_end(&bytes, start);
    sp_buffer_extend(&bytes, 13);
    add_samples(&bytes, 3);
    struct sp_profile *profile = read_bytes(&bytes);
    expect_only_sample(profile, "/app", 0x10, 3);
    assert_string_equal(note.message, "perf.data: skipped 3 records of unknown types or events");
    sp_profile_free(profile);
}

SP_TEST(a_file_cut_anywhere_is_refused)
{
    struct sp_buffer bytes = {0};
    struct sp_buffer records = {0};
    add_samples(&records, 3);
    perf_file_header(&bytes, records.size);
    sp_buffer_bytes(&bytes, records.bytes, records.size);
    for (size_t size = 0; size < bytes.size; size++) {
        assert_null(try_to_read(bytes.bytes, size));
        assert_non_null(strstr(error.message, "ends too early"));
    }
    sp_profile_free(read_bytes(&bytes));
    sp_buffer_destroy(&records);
}

SP_TEST(mappings_replace_what_they_overlap)
{
    enum {
        SPACE = 200
    };
    uint64_t expected[SPACE] = {0}; /* file offsets, or zero where nothing is mapped */
    struct sp_perf_maps maps = {0};
    uint64_t random = 1;
    for (uint64_t round = 1; round <= 500; round++) {
        struct sp_perf_mapping mapping = {.start = sp_random_next(&random) % (SPACE - 30),
                                          .file_offset = 1000 * round};
        mapping.size = sp_random_next(&random) % 30;
        assert_true(sp_perf_maps_add(&maps, 7, mapping));
        for (uint64_t offset = 0; offset < mapping.size; offset++)
            expected[mapping.start + offset] = mapping.file_offset + offset;
        for (uint64_t address = 0; address < SPACE; address++) {
            const struct sp_perf_mapping *found =
                sp_perf_space_find(sp_perf_maps_space(&maps, 7), address);
            assert_int_equal(found ? found->file_offset + address - found->start : 0,
                             expected[address]);
        }
    }
    sp_perf_maps_destroy(&maps);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_waits_for_an_older_mapping_of_the_next_round),
        cmocka_unit_test(a_child_inherits_mappings_until_it_executes),
        cmocka_unit_test(a_branch_stack_gives_branches_and_the_ranges_between_them),
        cmocka_unit_test(records_may_span_compressed_records_of_either_type),
        cmocka_unit_test(a_zstd_bomb_is_refused),
        cmocka_unit_test(a_file_without_rounds_loses_nothing_when_the_queue_fills),
        cmocka_unit_test(unknown_records_and_trace_payloads_are_skipped),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(mappings_replace_what_they_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
