#!/usr/bin/env bash
# A function is cold only if enough samples missed it, it is unchanged, and nothing new calls it.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cat >app.c <<'E'
#include "work.h"
#ifdef NEW
#define CHANGE 1
#else
#define CHANGE 0
#endif
KEEP unsigned collatz(unsigned value) { COLLATZ_BODY(value); }
KEEP unsigned idle(unsigned value) { DIGITS_BODY(value); }
KEEP unsigned edited(unsigned value) { DIGITS_BODY(value * 3 + CHANGE); }
KEEP unsigned deep(unsigned value) { BITS_BODY(value + 9); }
KEEP unsigned woken(unsigned value) { BITS_BODY(deep(value)); }
KEEP unsigned served(unsigned value) { BITS_BODY(value / 5); }
#ifdef NEW
KEEP unsigned feature(unsigned value) { return served(value) + puts("feature"); }
#endif
int main(int count, char **arguments) {
    unsigned sum = 0;
    for (unsigned value = 0, end = (unsigned)atoi(arguments[1]); value < end; value++) {
        sum += collatz(value);
#ifdef NEW
        sum += woken(value);
#endif
        if (count > 5) sum += idle(value) + edited(value);
    }
    printf("%u\n", sum);
}
E
WORKLOAD=(20000)
two_releases app.c
expect_field idle treatment cold
expect_field edited reason changed
expect_field woken treatment from_callers
expect_field deep treatment from_callers
expect_field feature treatment new
expect_field served reason may_be_called
flags=(-DNEW "$PLUGIN" "$ARG-profile=old.afdo" app.c)
expect_equal "$(section_of idle "${flags[@]}")" .text.unlikely
for function in edited feature served; do
    expect_equal "$(section_of $function "${flags[@]}")" .text
done

fit app old.afdo -DNEW "$ARG-cold=off" app.c
expect_field idle reason cold_off
expect_equal "$(jq -c '[.treatments.cold, .cold_blocks]' app.json)" '[0,0]'

# A program that hardly ran freezes nothing, though its counts are exact.
WORKLOAD=(20)
train brief app.c
fit app brief.afdo app.c
expect_field idle reason few_samples
expect_equal "$(jq -c '[.treatments.cold, .cold_blocks]' app.json)" '[0,0]'

# Few functions ran, so a hundred traces' worth is enough for whole functions, but not for blocks.
WORKLOAD=(300)
train modest app.c
fit app modest.afdo app.c
expect_field idle treatment cold
expect_equal "$(jq .cold_blocks app.json)" 0

# Nothing is frozen by a recording of some 50 ms.
"$CC" -O2 "$PLUGIN" app.c -o sampled
staleprof record -q -o short.afdo -- ./sampled 250000 >output
fit app short.afdo app.c
expect_field collatz treatment annotated
expect_equal "$(jq -c '[.treatments.cold, .cold_blocks]' app.json)" '[0,0]'
expect_equal "$(jq -r .verdict app.json)" few_samples
