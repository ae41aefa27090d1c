#!/usr/bin/env bash
# An inline function is fitted once for all units, and each unit's copy still gets its own counts.
. "$ROOT/testsuite/rewrite/counts.bash"

cat >pick.h <<'END'
void often();
void seldom();
void first();
void second();
inline __attribute__((always_inline)) void pick(int round, int period)
{
    if (round % period)
        often();
    else
        seldom();
}
END
for unit in first:2 second:10; do
    cat >"${unit%:*}.cc" <<END
#include "pick.h"
void ${unit%:*}() { for (int round = 0; round < 1000; round++) pick(round, ${unit#*:}); }
END
done
cat >main.cc <<'END'
#include "pick.h"
volatile int sum;
void often() { sum += 1; }
void seldom() { sum -= 2; }
int main() { first(); second(); }
END

"$CXX" -O1 -Wl,-q "$PLUGIN" first.cc second.cc main.cc -o old
trace old.perf ./old
staleprof convert old.perf --binary=old -o old.afdo 2>stderr
"$CXX" -O2 -Wl,-q "$PLUGIN" first.cc second.cc main.cc -o new
count new --data=old.afdo
expect_true "$(share 'by probes') > 50"
expect_true "$(calls _Z5firstv _Z6seldomv) >= 475 && $(calls _Z5firstv _Z6seldomv) <= 525"
expect_true "$(calls _Z6secondv _Z6seldomv) >= 90 && $(calls _Z6secondv _Z6seldomv) <= 110"
