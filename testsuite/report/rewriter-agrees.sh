#!/usr/bin/env bash
# "report" and "rewrite --dyno-stats" mean the same by "matched": a function that is gone or was
# rewritten is lost, and one that several units share counts once.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"
need_programs jq

cat >shared.h <<'END'
#include "work.h"
template <typename T> KEEP unsigned collatz(T value) { COLLATZ_BODY(value); }
END
cat >other.cc <<'END'
#include "shared.h"
unsigned other(unsigned value) { return collatz<long>(value + 1); }
END
cat >main.cc <<'END'
#include "shared.h"
unsigned other(unsigned value);
double weights[16];
#ifdef NEW
KEEP unsigned rewritten(unsigned value) { return (unsigned)(weights[value & 15] += 0.5); }
#define removed(value) 0
#else
KEEP unsigned rewritten(unsigned value) { BITS_BODY(value); }
KEEP unsigned removed(unsigned value) { DIGITS_BODY(value); }
#endif
int main()
{
    unsigned sum = 0;
    for (unsigned value = 0; value < 10000; value++)
        sum += collatz<long>(value % 9) + other(value % 5) + rewritten(value) + removed(value);
    printf("%u\n", sum);
}
END
COMPILER=$CXX
train old main.cc other.cc
fit app old.afdo -DNEW -Wl,-q main.cc other.cc
reported=$(jq .matched_percent app.json)
expect_true "$reported > 10 && $reported < 90"

staleprof rewrite app --data=old.afdo -o rewritten --dyno-stats >stats 2>stderr
lost=$(awk '/^  not matched / { print $NF + 0 }' stats)
expect_true "$reported + $lost > 99.95 && $reported + $lost < 100.05"
