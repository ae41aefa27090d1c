#!/usr/bin/env bash
# Each release is matched alone, and the results are summed by weight.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cat >app.c <<'E'
#include "work.h"
#ifdef NEW
#define collatz hailstones
#endif
unsigned total;
KEEP unsigned collatz(unsigned value) { COLLATZ_BODY(value); }
KEEP unsigned bits(unsigned value) { BITS_BODY(value); }
KEEP unsigned digits(unsigned value) {
#ifdef NEW
    if (value % 10 == 0)
        total += value; /* young */
#endif
    DIGITS_BODY(value);
}
int main(int count, char **arguments) {
    for (unsigned value = 0; value < 10000; value++)
        total += digits(value) + collatz(value) + (count > 1 ? bits(value) : 0);
    printf("%u\n", total);
}
E
WORKLOAD=(bits)
train old app.c
WORKLOAD=()
train newer -DNEW app.c
staleprof merge old.afdo 4,newer.afdo -o both.afdo
staleprof merge 4,newer.afdo old.afdo -o reversed.afdo
cmp both.afdo reversed.afdo

# The weightiest release has the scale of a single one.
fit app both.afdo -DNEW app.c
expect_calls hailstones 12500
expect_calls bits 2500
expect_equal "$(jq -c '[.releases[].weight] | sort' app.json)" '[1,4]'

# A branch that only the newer release knows has that release's odds.
dump digits both.afdo -DNEW app.c
expect_true "($(count_at app.c young) / (1250 * 1024) - 1) ^ 2 < 0.01"

# What either workload ran is not cold.
fit app newer.afdo -DNEW app.c
expect_field bits treatment cold
