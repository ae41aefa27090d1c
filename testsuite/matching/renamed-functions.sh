#!/usr/bin/env bash
# Counts follow a function that is renamed, even if it is edited too; look-alikes are not swapped.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cat >app.c <<'E'
#include "work.h"
#ifdef NEW
#define collatz hailstones
#define digits digit_sum
#define low_filter second
#define high_filter first
#endif
#define FILTER(limit) unsigned sum = 0; \
    for (unsigned step = 0; step < 8; step++) if ((value + step) % 100 < limit) sum += step * value; \
    return sum
KEEP static unsigned collatz(unsigned value) { COLLATZ_BODY(value); }
KEEP unsigned digits(unsigned value) {
#ifdef NEW
    value ^= 1;
#endif
    DIGITS_BODY(value);
}
#ifdef NEW
KEEP unsigned high_filter(unsigned value) { FILTER(95); }
#endif
KEEP unsigned low_filter(unsigned value) { FILTER(5); }
#ifndef NEW
KEEP unsigned high_filter(unsigned value) { FILTER(95); }
#endif
int main(void) {
    unsigned sum = 0;
    for (unsigned value = 0; value < 3000; value++) sum += collatz(value);
    for (unsigned value = 0; value < 5000; value++) sum += digits(value);
    for (unsigned value = 0; value < 7000; value++) sum += low_filter(value);
    for (unsigned value = 0; value < 900; value++) sum += high_filter(value);
    printf("%u\n", sum);
}
E
two_releases app.c
expect_field hailstones old_name collatz
expect_field hailstones method body
expect_calls hailstones 3000
expect_field digit_sum old_name digits
expect_field digit_sum method similarity
expect_calls digit_sum 5000
expect_calls second 7000
expect_calls first 900
expect_overlap 99
