#!/usr/bin/env bash
# An inverted condition, or swapped arms, leave the CFG as it was; hot and cold must not be swapped.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cat >app.c <<'E'
#include "work.h"
unsigned rare, common;
KEEP void inverted(unsigned value) {
#ifdef NEW
    if (value % 100 != 0) common += value; else rare ^= value;
#else
    if (value % 100 == 0) rare ^= value; else common += value;
#endif
}
KEEP void swapped(unsigned value) {
#ifdef NEW
    if (value >= 500)
        common *= value | 1; /* common */
    else
        rare -= value; /* rare */
#else
    if (value < 500) rare -= value; else common *= value | 1;
#endif
}
KEEP void equal_arms(unsigned value, unsigned *left, unsigned *right) {
#ifdef NEW
    if (value > 99) *right += value; else *left += value;
#else
    if (value <= 99) *left += value; else *right += value;
#endif
}
int main(void) {
    for (unsigned value = 0; value < 50000; value++) {
        inverted(value);
        swapped(value);
        equal_arms(value, &rare, &common);
    }
    printf("%u %u\n", rare, common);
}
E
two_releases app.c
expect_overlap 99.9
dump swapped old.afdo -DNEW app.c
expect_equal "$(count_at app.c rare)" $((500 * 1024))
expect_equal "$(count_at app.c common)" $((49500 * 1024))
