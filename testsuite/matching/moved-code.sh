#!/usr/bin/env bash
# Code that is moved into a new helper, or folded into its caller, keeps its counts.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cat >app.c <<'E'
#include "work.h"
unsigned table[64];
#define SCAN                                              \
    for (unsigned step = 0; step < 20000; step++) {       \
        if (table[step & 63] % 11 == 3)                   \
            table[step & 31] ^= step * 5;                 \
        else if (step % 97 == 0)                          \
            table[7] -= table[step & 15] >> 2;            \
        table[step & 63] += step;                         \
    }
#ifdef NEW
KEEP static void scan(void) { SCAN }
#else
#define scan() SCAN
#endif
KEEP void update(unsigned seed) {
    table[0] = seed;
    if (seed > 100) puts("large");
    scan();
    table[1] += 3;
}
int main(void) {
    for (unsigned seed = 0; seed < 10; seed++) update(seed);
    printf("%u\n", table[7]);
}
E
two_releases app.c
expect_field scan treatment from_callers
expect_field scan reason moved_out
expect_calls scan 10
expect_field update treatment annotated
expect_overlap 99

# The way back.
fit app truth.afdo app.c
expect_field update treatment annotated
expect_calls update 10
expect_equal "$(jq .verdict app.json)" '"good"'
expect_overlap 99 app old.afdo

# A helper that has nothing in common with the old code is as hot as its calls.
cat >other.c <<'E'
#include "work.h"
#ifdef NEW
KEEP static unsigned extra(unsigned value) { BITS_BODY(value); }
#else
#define extra(value) 0
#endif
KEEP unsigned digits(unsigned value) { DIGITS_BODY(value); }
int main(void) {
    unsigned sum = 0;
    for (unsigned value = 0; value < 30000; value++) sum += digits(value) + extra(value);
    printf("%u\n", sum);
}
E
two_releases other.c
expect_field extra treatment from_callers
expect_calls extra 30000
expect_equal "$(section_of extra -DNEW "$PLUGIN" "$ARG-profile=old.afdo" other.c)" .text.hot
