#!/usr/bin/env bash
# "overlap" pairs functions as the plugin does: one that was renamed, even with an edit, is itself.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"
need_programs jq

cat >app.c <<'END'
#include "work.h"
KEEP unsigned NAME(unsigned value) { EDIT BODY(value); }
int main(void)
{
    unsigned sum = 0;
    for (unsigned value = 0; value < 10000; value++)
        sum += NAME(value);
    printf("%u\n", sum);
}
END

overlap_with() {
    train new "$@" app.c
    staleprof overlap --json old.afdo new.afdo | jq .edge_overlap
}

train old -DNAME=steps -DEDIT= -DBODY=COLLATZ_BODY app.c
expect_true "$(overlap_with -DNAME=hailstones -DEDIT= -DBODY=COLLATZ_BODY) > 99.9"
expect_true "$(overlap_with -DNAME=hailstones '-DEDIT=if (value > 99999) puts("large");' \
    -DBODY=COLLATZ_BODY) > 90"
expect_true "$(overlap_with -DNAME=bits -DEDIT= -DBODY=BITS_BODY) < 30"
