#include <string.h>

#include "base/count.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/search.h"
#include "io/compress.h"
#include "unit.h"

SP_TEST(numbers_survive_a_round_trip)
{
    static const int64_t values[] = {0, 1, -1, 63, 64, -64, -65, 1 << 20, INT64_MAX, INT64_MIN};
    struct sp_buffer buffer = {0};
    for (size_t number = 0; number < SP_COUNT_OF(values); number++) {
        sp_buffer_sleb(&buffer, values[number]);
        sp_buffer_uleb(&buffer, (uint64_t)values[number]);
    }
    struct sp_cursor cursor = sp_cursor_make(buffer.bytes, buffer.size, "numbers");
    for (size_t number = 0; number < SP_COUNT_OF(values); number++) {
        assert_int_equal(sp_cursor_sleb(&cursor), values[number]);
        assert_int_equal(sp_cursor_uleb(&cursor), values[number]);
    }
    assert_null(cursor.failure);
    sp_buffer_destroy(&buffer);
}

SP_TEST(an_overrun_is_reported_once_with_its_offset)
{
    struct sp_cursor whole = sp_cursor_make("abcdefg", 7, "file");
    sp_cursor_u16(&whole);
    struct sp_cursor part = sp_cursor_slice(&whole, 3);
    sp_cursor_u8(&part);
    assert_int_equal(sp_cursor_u32(&part), 0);
    assert_string_equal(sp_cursor_string(&part), "");
    sp_cursor_join(&whole, &part);
    struct sp_error error;
    assert_false(sp_cursor_check(&whole, "copy it again", &error));
    assert_string_equal(error.message, "file: offset 3: the data ends too early; copy it again");
}

SP_TEST(compression_honours_its_limit)
{
    struct sp_buffer packed = {0};
    struct sp_buffer unpacked = {0};
    sp_compress_pack(&packed, "hello, hello", 12);
    struct sp_cursor cursor = sp_cursor_make(packed.bytes, packed.size, "packed");
    sp_compress_unpack(&cursor, 11, &unpacked);
    assert_non_null(cursor.failure);
    cursor = sp_cursor_make(packed.bytes, packed.size, "packed");
    sp_compress_unpack(&cursor, 12, &unpacked);
    assert_string_equal(sp_buffer_text(&unpacked), "hello, hello");
    sp_buffer_destroy(&packed);
    sp_buffer_destroy(&unpacked);
}

SP_TEST(names_keep_their_numbers)
{
    struct sp_names names = {0};
    for (uint32_t number = 0; number < 2000; number++) {
        char *name = sp_memory_format("name%u", number % 1000);
        assert_int_equal(sp_names_intern(&names, name), number % 1000);
        free(name);
    }
    assert_int_equal(sp_names_find(&names, "name77"), 77);
    assert_int_equal(sp_names_find(&names, "other"), SP_NONE);
    sp_names_destroy(&names);
}

SP_TEST(counts_saturate)
{
    assert_int_equal(sp_count_add(UINT64_MAX, 2), UINT64_MAX);
    assert_int_equal(sp_count_multiply(UINT64_MAX / 2, 3), UINT64_MAX);
    assert_int_equal(sp_count_scale(UINT64_MAX, 3, 3), UINT64_MAX);
    assert_int_equal(sp_count_scale(10, 2, 3), 7);
}

SP_TEST(searches_take_keys_of_both_widths)
{
    static const struct {
        uint32_t narrow;
        uint32_t neighbour;
        uint64_t wide;
    } items[] = {{1, 9, 1},
                 {5, 9, UINT64_C(1) << 40},
                 {5, 9, UINT64_C(1) << 40},
                 {UINT32_MAX, 9, UINT64_MAX}};
    assert_int_equal(SP_SEARCH_FROM(items, 0, narrow, 5), 0);
    assert_int_equal(SP_SEARCH_FROM(items, 4, narrow, 5), 1);
    assert_int_equal(SP_SEARCH_AFTER(items, 4, narrow, 0), 0);
    assert_int_equal(SP_SEARCH_AFTER(items, 4, narrow, 5), 3);
    assert_int_equal(SP_SEARCH_AFTER(items, 4, narrow, UINT32_MAX), 4);
    assert_int_equal(SP_SEARCH_FROM(items, 4, wide, 2), 1);
    assert_int_equal(SP_SEARCH_FROM(items, 4, wide, UINT64_MAX), 3);
    assert_int_equal(SP_SEARCH_AFTER(items, 4, wide, UINT64_MAX), 4);
    static const uint32_t numbers[] = {2, 2, 7};
    assert_int_equal(sp_search_numbers(numbers, 3, 3), 2);
    assert_int_equal(sp_search_numbers(numbers, 3, UINT64_C(1) << 32), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_survive_a_round_trip),
        cmocka_unit_test(an_overrun_is_reported_once_with_its_offset),
        cmocka_unit_test(compression_honours_its_limit),
        cmocka_unit_test(names_keep_their_numbers),
        cmocka_unit_test(counts_saturate),
        cmocka_unit_test(searches_take_keys_of_both_widths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
