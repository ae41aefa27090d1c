#!/usr/bin/env bash
# A new branch in hot code gets the static estimate, not zero, also where it leads around old code.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cat >app.c <<'E'
#include "work.h"
unsigned flags, total;
KEEP unsigned step(unsigned value) {
    if (value % 3 == 0) total += value >> 1;
#ifdef NEW
    if (flags & 1)
        total *= 7; /* detour */
    if (flags > value)
        return total / flags; /* exit */
#endif
    if (value == 0xffffffff)
        total = (unsigned)puts("never"); /* never */
    DIGITS_BODY(value);
}
int main(void) {
    unsigned sum = 0;
    for (unsigned value = 0; value < 50000; value++) sum += step(value);
    printf("%u\n", sum + total);
}
E
two_releases app.c
dump step old.afdo -DNEW app.c
calls=$((50000 * 1024))
expect_true "$(count_at app.c detour) >= 0.3 * $calls && $(count_at app.c detour) <= 0.7 * $calls"
expect_true "$(count_at app.c exit) >= 0.05 * $calls"
expect_equal "$(count_at app.c never)" 0
expect_field step cold_blocks 1
