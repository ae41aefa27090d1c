#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "io/base64.h"
#include "unit.h"

SP_TEST(md5_is_right_on_both_sides_of_a_block_boundary)
{
    static const struct {
        size_t length;
        uint64_t hash;
    } runs_of_x[] = {
        {0, UINT64_C(338333539836370388)},     {55, UINT64_C(3409608519169881604)},
        {56, UINT64_C(10299758439008733798)},  {64, UINT64_C(15398531534513224641)},
        {150, UINT64_C(18178001652001405020)},
    };
    for (size_t number = 0; number < SP_COUNT_OF(runs_of_x); number++) {
        char name[200] = {0};
        memset(name, 'x', runs_of_x[number].length);
        assert_int_equal(sp_md5_name(name), runs_of_x[number].hash);
    }
    assert_int_equal(sp_md5_name("main"), UINT64_C(15822663052811949562));
}

SP_TEST(base64_pads_and_passes_over_line_breaks)
{
    struct sp_buffer text = {0};
    struct sp_buffer bytes = {0};
    for (size_t size = 1; size <= 3; size++)
        sp_base64_encode(&text, (const uint8_t *)"foo", size);
    assert_string_equal(sp_buffer_text(&text), "Zg==Zm8=Zm9v");
    assert_true(sp_base64_decode(&bytes, "Zm9v\nYmE=\n"));
    assert_string_equal(sp_buffer_text(&bytes), "fooba");
    assert_false(sp_base64_decode(&bytes, "Zm9*"));
    sp_buffer_destroy(&text);
    sp_buffer_destroy(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(md5_is_right_on_both_sides_of_a_block_boundary),
        cmocka_unit_test(base64_pads_and_passes_over_line_breaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
