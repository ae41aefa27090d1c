/* Our own format gives back what it was given, and no damage goes unnoticed. */
#include <string.h>

#include "../store/random_profile.h"
#include "base/memory.h"
#include "formats/gcov/afdo.h"
#include "formats/native/native.h"
#include "formats/native/pages.h"
#include "formats/native/reader.h"
#include "profile/weight.h"
#include "symbol/names.h"
#include "unit.h"

static struct sp_error error;

/* From a copy of exactly SIZE bytes, so that the sanitizer sees an overrun. */
static struct sp_file copy_of(const uint8_t *bytes, size_t size)
{
    return (struct sp_file){.bytes = memcpy(SP_ALLOCATE(uint8_t, size), bytes, size), .size = size};
}

static struct sp_profile *read_bytes(const uint8_t *bytes, size_t size)
{
    struct sp_file file = copy_of(bytes, size);
    struct sp_input input = {.bytes = file.bytes, .size = size, .name = "p.afdo"};
    const struct sp_format *format = sp_format_detect(file.bytes, size);
    struct sp_profile *profile = format ? sp_format_read(format, &input, &error) : NULL;
    if (!format)
        sp_format_refuse(file.bytes, size, input.name, &error);
    sp_file_close(&file);
    return profile;
}

static struct sp_buffer encode_random(uint32_t size)
{
    struct sp_profile *profile = random_profile(1, 1, size);
    struct sp_buffer bytes = {0};
    sp_native_encode(&bytes, profile, SP_AFDO_DEFAULT_VERSION);
    sp_profile_free(profile);
    return bytes;
}

static void assert_same_function(const struct sp_function *left, const struct sp_function *right)
{
    const struct sp_shape *shape = &left->shape;
    assert_int_equal(left->id, right->id);
    assert_int_equal(left->body_hash, right->body_hash);
    assert_string_equal(shape->name, right->shape.name);
    assert_int_equal(shape->block_count, right->shape.block_count);
    assert_int_equal(left->context_count, right->context_count);
    for (uint32_t number = 0; number < left->context_count; number++) {
        const struct sp_context *one = &left->contexts[number];
        const struct sp_context *other = &right->contexts[number];
        assert_int_equal(one->frame_count, other->frame_count);
        assert_memory_equal(one->block_counts, other->block_counts, 8 * shape->block_count);
        assert_memory_equal(one->edge_counts, other->edge_counts, 8 * shape->edge_count);
        assert_memory_equal(one->block_evidence, other->block_evidence, shape->block_count);
        assert_int_equal(one->values.items[0].count, other->values.items[0].count);
    }
}

static bool holds(struct sp_store_numbers numbers, uint32_t number)
{
    for (uint32_t place = 0; place < numbers.count; place++)
        if (numbers.items[place] == number)
            return true;
    return false;
}

SP_TEST(every_level_survives_a_round_trip)
{
    struct sp_profile *original = random_profile(1, 1, 50);
    struct sp_buffer first = encode_random(50);
    struct sp_profile *read = read_bytes(first.bytes, first.size);
    assert_non_null(read);
    for (uint32_t level = SP_LEVEL_PROBES; level <= SP_LEVEL_ADDRESSES; level <<= 1) {
        size_t object = level == SP_LEVEL_LINES;
        uint64_t total = sp_object_total(&original->recordings.items->objects.items[object], level);
        assert_true(total > 0);
        assert_int_equal(sp_object_total(&read->recordings.items->objects.items[object], level),
                         total);
    }
    struct sp_buffer second = {0};
    sp_native_encode(&second, read, SP_AFDO_DEFAULT_VERSION);
    assert_int_equal(second.size, first.size);
    assert_memory_equal(second.bytes, first.bytes, first.size);
    sp_buffer_destroy(&first);
    sp_buffer_destroy(&second);
    sp_profile_free(read);
    sp_profile_free(original);
}

SP_TEST(every_function_is_found_in_any_order)
{
    enum {
        UNITS = 450,
        FUNCTIONS = 10 * UNITS,
        COPRIME_STRIDE = 1237
    };
    struct sp_profile *profile = random_profile(1, 1, UNITS);
    struct sp_buffer bytes = encode_random(UNITS);
    struct sp_store *store = sp_store_adopt(copy_of(bytes.bytes, bytes.size), "p", &error);
    const struct sp_unit *units = profile->recordings.items->objects.items->units.items;
    for (uint32_t step = 0; step < FUNCTIONS; step++) {
        uint32_t number = step * COPRIME_STRIDE % FUNCTIONS;
        const struct sp_function *function = &units[number / 10].functions[number % 10];
        const char *name = function->shape.name;
        assert_true(
            holds(sp_store_find(store, SP_KEY_PLAIN_NAME, sp_symbol_plain_hash(name)), number));
        assert_true(
            holds(sp_store_find(store, SP_KEY_BASE_NAME, sp_symbol_base_hash(name)), number));
        assert_true(holds(sp_store_find(store, SP_KEY_BODY, function->body_hash), number));
        assert_int_equal(sp_store_unit_of(store, number), number / 10);
        assert_int_equal(sp_store_function_flags(store, number),
                         SP_FUNCTION_EMITTED | (function->context_count ? SP_STORE_SAMPLED : 0));
        assert_same_function(function, sp_store_function(store, number));
    }
    assert_int_equal(sp_store_find(store, SP_KEY_PLAIN_NAME, sp_symbol_plain_hash("new")).count, 0);
    assert_true(sp_store_check(store, &error));
    sp_store_close(store);
    sp_buffer_destroy(&bytes);
    sp_profile_free(profile);
}

SP_TEST(trees_and_symbols_are_found_by_name)
{
    struct sp_profile *profile = random_profile(1, 1, 300);
    struct sp_store *store = sp_store_from_profile(profile, "p", &error);
    struct sp_store_numbers found =
        sp_store_find_lines(store, SP_LINE_KEY_PLAIN_NAME, sp_symbol_plain_hash("helper217"));
    assert_int_equal(found.count, 1);
    assert_string_equal(sp_store_line_function(store, found.items[0])->name, "plain217");
    uint64_t callee = sp_symbol_plain_hash("callee217");
    assert_true(holds(sp_store_find_lines(store, SP_LINE_KEY_TARGET, callee), found.items[0]));
    assert_int_equal(sp_store_find_lines(store, SP_LINE_KEY_PLAIN_NAME, callee).count, 0);
    assert_true(sp_store_lists_symbol(store, 1, "idle42"));
    assert_false(sp_store_lists_symbol(store, 0, "idle42"));
    assert_false(sp_store_lists_symbol(store, 1, "idle300"));
    assert_int_equal(sp_store_object(store, 0)->line_function_count, 0);
    assert_int_equal(sp_store_object(store, 1)->line_function_count, 300);
    sp_store_close(store);
    sp_profile_free(profile);
}

/* The work of the lines that ran at least LEAST times. */
static uint64_t work_from(const struct sp_line_profile *lines, uint64_t least)
{
    uint64_t work = 0;
    for (size_t number = 0; number < lines->functions.count; number++) {
        const struct sp_line_instance *root = &lines->functions.items[number];
        uint64_t counts[] = {root->lines.items->count, root->inlinees.items->lines.items->count};
        work += (counts[0] >= least ? counts[0] : 0) + (counts[1] >= least ? counts[1] : 0);
    }
    return work;
}

SP_TEST(summaries_agree_with_brute_force)
{
    static const uint32_t cutoffs[] = {1000, 500000, 990000, 999000, 999900, 1000000};
    struct sp_profile *profile = random_profile(1, 7, 200);
    const struct sp_line_profile *lines = &profile->recordings.items->objects.items[1].lines;
    struct sp_store *store = sp_store_from_profile(profile, "p", &error);
    uint64_t work = work_from(lines, 0);
    assert_int_equal(sp_store_object(store, 1)->work, work);
    assert_int_equal(work_from(lines, sp_store_object(store, 1)->maximum_count + 1), 0);
    for (size_t number = 0; number < SP_COUNT_OF(cutoffs); number++) {
        uint64_t hot = sp_store_hot_count(store, 1, cutoffs[number]);
        uint64_t goal = work * cutoffs[number] / 1000000;
        assert_true(work_from(lines, hot) >= goal && work_from(lines, hot + 1) < goal);
    }
    uint32_t count;
    const struct sp_store_hot_function *hottest = sp_store_hot_functions(store, 0, &count);
    assert_int_equal(count, sp_store_object(store, 0)->sampled_function_count);
    uint64_t sum = 0;
    for (uint32_t rank = 0; rank < count; sum += hottest[rank++].work) {
        assert_int_equal(hottest[rank].work,
                         sp_function_work(sp_store_function(store, hottest[rank].number)));
        assert_true(!rank || hottest[rank].work <= hottest[rank - 1].work);
    }
    assert_int_equal(sum, sp_store_object(store, 0)->work);
    sp_store_close(store);
    sp_profile_free(profile);
}

SP_TEST(truncation_at_any_length_is_refused)
{
    struct sp_buffer bytes = encode_random(1);
    for (size_t size = 0; size < bytes.size; size++) {
        assert_null(read_bytes(bytes.bytes, size));
        assert_true(size < 4 || strstr(error.message, "truncated"));
        assert_null(sp_store_adopt(copy_of(bytes.bytes, size), "p.afdo", &error));
    }
    sp_buffer_destroy(&bytes);
}

SP_TEST(damage_to_any_byte_is_refused)
{
    struct sp_buffer bytes = encode_random(1);
    for (size_t offset = 0; offset < bytes.size; offset++) {
        bytes.bytes[offset] ^= 1U << offset % 8;
        assert_null(read_bytes(bytes.bytes, bytes.size));
        assert_memory_equal(error.message, "p.afdo: ", strlen("p.afdo: "));
        bytes.bytes[offset] ^= 1U << offset % 8;
    }
    sp_buffer_destroy(&bytes);
}

SP_TEST(a_lookup_reports_the_damage_that_it_meets)
{
    struct sp_buffer bytes = encode_random(20);
    struct sp_store *store = sp_store_adopt(copy_of(bytes.bytes, bytes.size), "p", &error);
    assert_non_null(sp_store_function(store, 199));
    sp_store_close(store);

    /* The last byte before the section of flags belongs to the last page of functions. */
    struct sp_cursor directory = sp_cursor_make(bytes.bytes, bytes.size, "");
    sp_cursor_seek(&directory,
                   bytes.size - 40 - 32 * (SP_SECTION_KIND_COUNT - SP_SECTION_FUNCTION_FLAGS) + 8);
    bytes.bytes[sp_cursor_u64(&directory) - 1] ^= 1;
    store = sp_store_adopt(copy_of(bytes.bytes, bytes.size), "p", &error);
    assert_non_null(sp_store_function(store, 0));
    assert_true(sp_store_check(store, &error));
    assert_null(sp_store_function(store, 199));
    assert_false(sp_store_check(store, &error));
    assert_non_null(strstr(error.message, "checksum"));
    sp_store_close(store);
    sp_buffer_destroy(&bytes);
}

SP_TEST(a_newer_version_is_named)
{
    struct sp_buffer bytes = encode_random(1);
    sp_buffer_patch(&bytes, bytes.size - 20, 7, 4);
    assert_null(read_bytes(bytes.bytes, bytes.size));
    assert_non_null(strstr(error.message, "format version 7"));
    sp_buffer_destroy(&bytes);
}

SP_TEST(unknown_sections_are_skipped)
{
    struct sp_section_writer sections[] = {{.kind = 99}, {.kind = 0}};
    struct sp_buffer record = {0};
    for (size_t number = 0; number < SP_COUNT_OF(sections); number++) {
        sp_buffer_u32(&record, sections[number].kind + 1);
        sp_section_add(&sections[number], 5, &record);
    }
    struct sp_buffer bytes = {0};
    sp_container_finish(&bytes, sections, SP_COUNT_OF(sections));
    struct sp_arena arena = {0};
    struct sp_container container;
    assert_true(sp_container_open(&container, bytes.bytes, bytes.size, "p", 2, &arena, &error));
    struct sp_cursor found = sp_container_find(&container, 0, 5);
    assert_int_equal(sp_cursor_u32(&found), 1);
    assert_int_equal(sp_container_find(&container, 1, 5).size, 0);
    sp_container_verify(&container);
    assert_true(sp_container_check(&container, &error));
    sp_container_close(&container);
    sp_arena_destroy(&arena);
    sp_buffer_destroy(&bytes);
    sp_buffer_destroy(&record);
}

/* Any four bytes of a stock file become a huge number; it is read or refused, within its size. */
SP_TEST(stock_files_bear_truncation_and_huge_counts)
{
    static const uint32_t versions[] = {SP_AFDO_LEGACY_VERSION, 1, 2, 3};
    enum {
        WORKING_SET_SIZE = 8 + 12 * SP_AFDO_WORKING_SET_ENTRIES,
        MODULES_SIZE = 12
    };
    struct sp_profile *profile = random_profile(1, 1, 2);
    for (size_t number = 0; number < SP_COUNT_OF(versions); number++) {
        struct sp_buffer bytes = {0};
        sp_afdo_encode(&bytes, &profile->recordings.items->objects.items[1].lines, versions[number],
                       0, NULL);
        size_t counts_end = bytes.size - WORKING_SET_SIZE - MODULES_SIZE;
        for (size_t size = 0; size <= bytes.size; size++) {
            struct sp_profile *read = read_bytes(bytes.bytes, size);
            assert_int_equal(read != NULL, size == counts_end ||
                                               size == counts_end + MODULES_SIZE ||
                                               size == bytes.size);
            sp_profile_free(read);
        }
        size_t refusals = 0;
        for (size_t offset = 0; offset < counts_end; offset++) {
            struct sp_file copy = copy_of(bytes.bytes, bytes.size);
            memset((uint8_t *)copy.bytes + offset, 0xfe, 4);
            struct sp_profile *read = read_bytes(copy.bytes, copy.size);
            refusals += !read;
            sp_profile_free(read);
            sp_file_close(&copy);
        }
        assert_true(refusals > counts_end / 4);
        sp_buffer_destroy(&bytes);
    }
    sp_profile_free(profile);
}

SP_TEST(deep_inlining_is_refused)
{
    struct sp_line_profile lines = {0};
    struct sp_line_instance *node = SP_ARRAY_ADD(&lines.functions);
    for (unsigned depth = 0; depth <= SP_MAX_INLINE_DEPTH + 1; depth++) {
        node->name = "f";
        SP_ARRAY_ADD(&node->lines)->count = 1;
        struct sp_buffer bytes = {0};
        if (depth >= SP_MAX_INLINE_DEPTH) {
            sp_afdo_encode(&bytes, &lines, 2, 0, NULL);
            struct sp_profile *read = read_bytes(bytes.bytes, bytes.size);
            assert_int_equal(read != NULL, depth == SP_MAX_INLINE_DEPTH);
            sp_profile_free(read);
        }
        sp_buffer_destroy(&bytes);
        node = SP_ARRAY_ADD(&node->inlinees);
    }
    sp_line_profile_destroy(&lines);
}

SP_TEST(a_long_name_cannot_be_used_without_end)
{
    enum {
        NAME_SIZE = 100000,
        TARGET_SIZE = 20,
        USES = 1000
    };
    struct sp_buffer bytes = {0};
    const uint32_t head[] = {SP_AFDO_MAGIC, 2, 0, SP_AFDO_TAG_NAMES, 0, 1, NAME_SIZE + 1};
    sp_buffer_bytes(&bytes, head, sizeof head);
    memset(sp_buffer_extend(&bytes, NAME_SIZE + 1), 'x', NAME_SIZE);
    const uint32_t function[] = {SP_AFDO_TAG_FUNCTIONS, 0, 1, 0, 0, 0, 1, 0, 0, USES, 1, 0};
    sp_buffer_bytes(&bytes, function, sizeof function);
    sp_buffer_extend(&bytes, USES * TARGET_SIZE);
    assert_null(read_bytes(bytes.bytes, bytes.size));
    assert_non_null(strstr(error.message, "long names"));
    sp_buffer_destroy(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_survives_a_round_trip),
        cmocka_unit_test(every_function_is_found_in_any_order),
        cmocka_unit_test(trees_and_symbols_are_found_by_name),
        cmocka_unit_test(summaries_agree_with_brute_force),
        cmocka_unit_test(truncation_at_any_length_is_refused),
        cmocka_unit_test(damage_to_any_byte_is_refused),
        cmocka_unit_test(a_lookup_reports_the_damage_that_it_meets),
        cmocka_unit_test(a_newer_version_is_named),
        cmocka_unit_test(unknown_sections_are_skipped),
        cmocka_unit_test(stock_files_bear_truncation_and_huge_counts),
        cmocka_unit_test(deep_inlining_is_refused),
        cmocka_unit_test(a_long_name_cannot_be_used_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
