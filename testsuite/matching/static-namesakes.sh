#!/usr/bin/env bash
# Static namesakes keep their own counts, though a recursive make compiles both files as "util.c".
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

for side in a b; do
    mkdir $side
    cat >$side/util.c <<E
#include "work.h"
KEEP static unsigned f(unsigned value) {
#ifdef NEW
    value += 2;
#endif
    COLLATZ_BODY(value);
}
KEEP static unsigned g(unsigned value) { DIGITS_BODY(value); }
unsigned run_$side(unsigned value) { return value < 9000 ? f(value) : g(value); }
E
done
cat >main.c <<'E'
#include "work.h"
unsigned run_a(unsigned), run_b(unsigned);
int main(void) {
    unsigned sum = 0;
    for (unsigned value = 0; value < 5000; value++) sum += run_a(value);
    for (unsigned value = 0; value < 7; value++) sum += run_b(value) + run_b(value + 9000);
    printf("%u\n", sum);
}
E

compile_sides() {
    for side in a b; do
        (cd $side && "$CC" -O2 "$PLUGIN" "$@" -c util.c)
    done
}

for lto in -fno-lto -flto; do
    compile_sides $lto "$ARG-exact"
    train old $lto main.c a/util.o b/util.o
    compile_sides $lto -DNEW "$ARG-profile=../old.afdo"
    fit app old.afdo $lto main.c a/util.o b/util.o
    expect_equal "$(field f entry_count | xargs)" "$((5000 * 1024)) $((7 * 1024))"
    expect_equal "$(field g treatment | xargs)" "annotated cold"
done

cd a
dump f ../old.afdo -DNEW util.c
expect_match dump "entry count $((5000 * 1024))"
cd ../b
dump f ../old.afdo -DNEW util.c
expect_match dump "entry count $((7 * 1024))"
