#include "dwarf/discriminator.h"

#include "unit.h"

static void expect_decoded(enum sp_discriminator_style style, uint32_t value, uint32_t base,
                           uint32_t factor, uint32_t copy)
{
    struct sp_discriminator decoded = sp_discriminator_decode(style, value);
    assert_int_equal(decoded.base, base);
    assert_int_equal(decoded.factor, factor);
    assert_int_equal(decoded.copy, copy);
}

SP_TEST(the_producer_decides_the_style)
{
    assert_int_equal(sp_discriminator_style(NULL), SP_DISCRIMINATOR_PLAIN);
    assert_int_equal(sp_discriminator_style("GNU C17 12.2.0 -O2"), SP_DISCRIMINATOR_PLAIN);
    assert_int_equal(sp_discriminator_style("GNU C++20 15.3.0"), SP_DISCRIMINATOR_PLAIN);
    assert_int_equal(sp_discriminator_style("GNU AS 2.40"), SP_DISCRIMINATOR_PLAIN);
    assert_int_equal(sp_discriminator_style("GNU C23 16.2.0 -O2"), SP_DISCRIMINATOR_GCC_16);
    assert_int_equal(sp_discriminator_style("GNU GIMPLE 17.0.0"), SP_DISCRIMINATOR_GCC_16);
    assert_int_equal(sp_discriminator_style("Debian clang version 19.1.7"), SP_DISCRIMINATOR_LLVM);
}

SP_TEST(gcc_has_fixed_fields)
{
    expect_decoded(SP_DISCRIMINATOR_PLAIN, 300, 300, 1, 0);
    expect_decoded(SP_DISCRIMINATOR_GCC_16, 5, 5, 1, 0);
    expect_decoded(SP_DISCRIMINATOR_GCC_16, 5 | 4 << 8 | 2047 << 15, 5, 4, 2047);
}

SP_TEST(llvm_has_fields_of_three_widths)
{
    expect_decoded(SP_DISCRIMINATOR_LLVM, 0, 0, 1, 0);
    expect_decoded(SP_DISCRIMINATOR_LLVM, 3 << 1, 3, 1, 0);
    expect_decoded(SP_DISCRIMINATOR_LLVM, 1 | 4 << 2, 0, 4, 0);
    expect_decoded(SP_DISCRIMINATOR_LLVM, 3 << 1 | 4 << 8 | 2 << 15, 3, 4, 2);
    uint32_t wide = ((1000 & 0xfe0) << 1 | 0x20 | (1000 & 0x1f)) << 1;
    expect_decoded(SP_DISCRIMINATOR_LLVM, wide | 8 << 15, 1000, 8, 0);
    expect_decoded(SP_DISCRIMINATOR_LLVM, 0x1b200017, 0, 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_producer_decides_the_style),
        cmocka_unit_test(gcc_has_fixed_fields),
        cmocka_unit_test(llvm_has_fields_of_three_widths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
