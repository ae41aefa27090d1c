#!/usr/bin/env bash
# A function that matches badly keeps its hotness, and has no cold blocks.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cat >app.c <<'E'
#include "work.h"
double weights[16];
KEEP unsigned digits(unsigned value) { DIGITS_BODY(value); }
KEEP unsigned rewritten(unsigned value) {
#ifdef NEW
    switch (value & 3) {
    case 0: return (unsigned)(weights[value & 15] += 0.5);
    case 1: return (unsigned)snprintf(NULL, 0, "%u", value);
    default: return weights[2] < 3.0;
    }
#else
    COLLATZ_BODY(value);
#endif
}
int main(void) {
    unsigned sum = 0;
    for (unsigned value = 0; value < 10000; value++) sum += digits(value) + rewritten(value);
    printf("%u\n", sum);
}
E
two_releases app.c
expect_field rewritten treatment set_aside
expect_field rewritten reason rewritten
expect_field rewritten cold_blocks 0
expect_field digits treatment annotated
expect_equal "$(section_of rewritten -DNEW "$PLUGIN" "$ARG-profile=old.afdo" app.c)" .text.hot
