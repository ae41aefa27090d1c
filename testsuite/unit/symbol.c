/* Plain names and base names of symbols. */
#include "unit.h"

#include <string.h>

#include "base/memory.h"
#include "symbol/names.h"

SP_TEST(fragments_are_known_by_their_suffixes)
{
    assert_int_equal(sp_symbol_cold_owner_length("f.isra.0.cold"), 8);
    assert_int_equal(sp_symbol_cold_owner_length("f.cold.12/a.c/1"), 1);
    assert_int_equal(sp_symbol_cold_owner_length("f.coldest"), 0);
    assert_int_equal(sp_symbol_cold_owner_length("f/a.cold.c/1"), 0);
    assert_true(sp_symbol_is_part("f.part.0.constprop.1"));
    assert_false(sp_symbol_is_part("f.cold"));
    assert_true(sp_symbol_is_fragment("f.cold"));
    assert_false(sp_symbol_is_fragment("main.partition"));
}

SP_TEST(clone_suffixes_are_dropped)
{
    static const char *const cases[][2] = {
        {"f", "f"},
        {"f.cold", "f"},
        {"f.part.0.isra.12.constprop.3.cold.1", "f"},
        {"f.lto_priv.0.lto_priv.1", "f"},
        {"f.localalias", "f"},
        {"_ZL1fv.__uniq.184467440737095516151234.llvm.99", "_ZL1fv"},
        {"main._omp_fn.1.cold", "main._omp_fn.1"},
        {"inner.3", "inner.3"},
        {"f.partial", "f.partial"},
        {"cold", "cold"},
        {".cold", ".cold"},
        {"", ""},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        assert_int_equal(sp_symbol_plain_length(cases[i][0]), strlen(cases[i][1]));
        assert_int_equal(sp_symbol_plain_hash(cases[i][0]), sp_symbol_plain_hash(cases[i][1]));
    }
}

/* The names of a row have one base name, which no other row has. */
static const char *const families[][5] = {
    {"parse", "_Z5parsePKc", "_ZL5parsePKcm.isra.0", "_Z5parseB5cxx11i", "_Z5parseIiEvT_"},
    {"_ZN2ns5parseEv", "_ZNK2ns5parseERKSt6vectorIiSaIiEE", "_ZN2nsL5parseEi"},
    {"_ZN3BoxIiE3getEv", "_ZNKR3BoxISt5arrayIPFviELm12EEE3getEl", "_ZN3BoxILN1a1EE3EE3getEv",
     "_ZN3BoxIXplLi1ELi2EEE3getEv", "_ZN3BoxIA12_cE3getEv"},
    {"_ZN3BoxIiE3setEv"},
    {"_ZN3BoxC1Ev", "_ZN3BoxC2ERKS_"},
    {"_ZN3BoxD1Ev", "_ZN3BoxD2Ev"},
    {"_ZN3BoxD0Ev"},
    {"_ZN3BoxplEi", "_ZNK3BoxplERKS_"},
    {"_ZN3BoxmiEi"},
    {"_ZNK3BoxcvPKcEv"},
    {"_ZZ3runvENKUliE_clEi", "_ZZ3runlENKUlRK3BoxE12_clES1_", "_ZZ3runvENK3$_4clEi",
     "_ZZ3runIiEvT_ENKUlS0_E0_clIdEEDaS0_"},
    {"_ZZ4walkvENKUliE_clEi"},
    {"_ZSt4sortIPiZ3runvEUliiE_EvT_S2_T0_", "_ZSt4sortIPiZ3runvEUliiE3_EvT_S2_T0_"},
    {"_ZNSt8functionIZ3runvEUlvE0_E4callEv", "_ZNSt8functionIZ3runvEUlvE1_E4callEi"},
    {"inner.0", "inner.17"},
    {"_ZThn8_N3Box3getEv"},
};

SP_TEST(base_names_ignore_signatures_and_lambda_numbers)
{
    for (size_t row = 0; row < SP_COUNT_OF(families); row++) {
        uint64_t hash = sp_symbol_base_hash(families[row][0]);
        for (size_t i = 1; i < SP_COUNT_OF(families[row]) && families[row][i]; i++)
            if (sp_symbol_base_hash(families[row][i]) != hash)
                fail_msg("%s differs from %s", families[row][i], families[row][0]);
        for (size_t other = 0; other < row; other++)
            assert_int_not_equal(sp_symbol_base_hash(families[other][0]), hash);
    }
}

SP_TEST(numbered_names_are_known)
{
    assert_true(sp_symbol_is_numbered("_ZZ3runvENKUliE_clEi"));
    assert_true(sp_symbol_is_numbered("_ZSt4sortIPiZ3runvEUliiE3_EvT_S2_T0_"));
    assert_true(sp_symbol_is_numbered("inner.3"));
    assert_false(sp_symbol_is_numbered("_ZN3Box4UlamEv"));
    assert_false(sp_symbol_is_numbered("parse.part.3"));
}

SP_TEST(broken_names_are_their_own_base_names)
{
    assert_int_not_equal(sp_symbol_base_hash("_ZN3Box99999999999999999999get"),
                         sp_symbol_base_hash("_ZN3Box99999999999999999999set"));
    assert_int_not_equal(sp_symbol_base_hash("_ZN3BoxI"), sp_symbol_base_hash("_ZN3Box"));

    static char deep[100000] = "_ZN1a";
    memset(deep + 5, 'I', sizeof deep - 6);
    uint64_t hash = sp_symbol_base_hash(deep);
    memset(deep + 2, 'Z', sizeof deep - 3);
    assert_int_not_equal(sp_symbol_base_hash(deep), hash);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fragments_are_known_by_their_suffixes),
        cmocka_unit_test(clone_suffixes_are_dropped),
        cmocka_unit_test(base_names_ignore_signatures_and_lambda_numbers),
        cmocka_unit_test(numbered_names_are_known),
        cmocka_unit_test(broken_names_are_their_own_base_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
