#!/usr/bin/env bash
# Only code that the profile shows not to run is split off: plain samples show no such thing,
# nor does a branch that was hardly seen.
. "$ROOT/testsuite/rewrite/counts.bash"

split_count() {
    awk '/of those, split/ { print $NF }' stats
}

cat >app.c <<'END'
#define TEN(x) x x x x x x x x x x
static volatile int sink;
int main(int count, char **arguments)
{
    volatile int rounds = count > 1 ? 2 : 50;
    for (int round = 0; round < rounds; round++) {
        if (sink == 77) {
            TEN(TEN(sink *= 3;))
        }
        sink = round;
    }
    return 0;
}
END
"$CC" -O2 -g -Wl,-q app.c -o app
trace app.perf ./app
count app --data=app.perf
expect_true "$(split_count) > 0"

convert app.perf app preagg traced.preagg
awk '$1 == "F" && $4 > 10 { print "S", $2, $4 }' traced.preagg >plain.preagg
count app --data=plain.preagg
expect_true "$(share 'by address') == 100"
expect_equal "$(split_count)" 0

trace brief.perf ./app briefly
count app --data=brief.perf
expect_equal "$(split_count)" 0
# A weight makes counts greater, but not surer.  More recordings do.
staleprof convert brief.perf --binary=app -o brief.afdo 2>stderr
staleprof merge 100,brief.afdo -o heavy.afdo
count app --data=heavy.afdo
expect_equal "$(split_count)" 0
staleprof merge brief.afdo brief.afdo brief.afdo -o thrice.afdo
count app --data=thrice.afdo
expect_true "$(split_count) > 0"

# A trace of little weight does not vouch for what plain samples have missed.
staleprof convert app.perf --binary=app -o traced.afdo 2>stderr
staleprof convert plain.preagg --binary=app -o plain.afdo 2>stderr
staleprof merge plain.afdo 0.000001,traced.afdo -o mixed.afdo
count app --data=mixed.afdo
expect_equal "$(split_count)" 0
