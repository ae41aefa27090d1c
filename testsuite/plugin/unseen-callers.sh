#!/usr/bin/env bash
# A long loop stays optimised for speed although no sample saw the calls that led to it.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >loop.c <<'END'
volatile unsigned hits;
unsigned loop(unsigned end, unsigned step)
{
    unsigned sum = 0;
    for (unsigned value = 0; value < end; value++) {
        sum += value / 37 + step;
        if (sum % 64 == 0)
            hits++;
    }
    return sum;
}
END
cat >main.c <<'END'
unsigned loop(unsigned, unsigned);
extern volatile unsigned hits;
__attribute__((noinline)) static unsigned start(unsigned count) { return loop(count * 60000000, 3) + 1; }
int main(int count, char **arguments)
{
#ifdef BUSY
    for (int step = 0; step < 20000000; step++)
        hits += step;
    if (count == 1)
        hits = loop(count * 60000000, 3);
#else
    hits = start(count);
#endif
}
END

for variant in -UBUSY -DBUSY; do
    train recorded.afdo "$CC" -O2 "$variant" main.c loop.c
    # Now and then a sample does catch a call, so only what ran again and again is kept.
    staleprof convert recorded.afdo --binary=sampled --format=preagg -o all.txt
    awk '$4 > 50' all.txt >loops.txt
    staleprof convert loops.txt --binary=sampled -o p.afdo
    "$CC" -O2 "$variant" -flto -fchecking=2 "$PLUGIN" "$ARG-profile=p.afdo" -fopt-info main.c loop.c \
        -o fitted 2>log
    code_of fitted >code
    expect_no_match code '\sdiv\s'
    expect_no_match log 'staleprof: main: cold'
    # From GCC 13 on, x86 unrolls only tiny loops, even with a profile.
    [ "$("$CC" -dumpversion | cut -d . -f 1)" -ge 13 ] || expect_match log 'loop.c.*loop unrolled'
done
