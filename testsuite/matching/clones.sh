#!/usr/bin/env bash
# Samples in clones and in the parts of a split function reach the source function.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cat >app.c <<'E'
#include "work.h"
struct pair { unsigned first, second, unused[8]; };
KEEP static unsigned by_constant(unsigned value, unsigned bias) { COLLATZ_BODY(value + bias); }
KEEP static unsigned by_fields(const struct pair *pair) { COLLATZ_BODY(pair->first + pair->second); }
unsigned split(unsigned value) {
    if (value & 1) return 0;
    for (int turn = 0; turn < 3; turn++)
        if (value == 0xfffffff0 + turn) printf("%d %d %d %u\n", turn, rand(), rand(), value);
    COLLATZ_BODY(value);
}
int main(void) {
    unsigned sum = 0;
    for (unsigned value = 0; value < 400000; value++) {
        struct pair pair = {value, sum & 1};
        sum += by_constant(value, 3) + by_fields(&pair) + split(value) + split(value / 3);
    }
    printf("%u\n", sum);
}
E
"$CC" -O2 "$PLUGIN" app.c -o old
nm old >symbols
expect_match symbols 'by_constant\.constprop'
expect_match symbols 'by_fields\.isra'
expect_match symbols 'split\.part'
staleprof record --overhead=25 -o old.afdo -- ./old >output
fit app old.afdo -fno-ipa-cp -fno-ipa-sra app.c
for function in by_constant by_fields split; do
    expect_field $function treatment annotated
    expect_true "$(field $function samples_percent) > 10"
done
