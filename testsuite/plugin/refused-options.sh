#!/usr/bin/env bash
# What an attribute or a pragma turns off stays off with a profile, wherever the code is inlined.
. "$ROOT/testsuite/plugin/plugin.bash"

# Under -ffast-math a vectorised sum comes out differently.
cat >total.h <<'END'
#ifdef PRAGMA
#pragma GCC push_options
#pragma GCC optimize("no-tree-vectorize")
#endif
HOW float total(float *terms, int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += terms[i];
    return sum;
}
#ifdef PRAGMA
#pragma GCC pop_options
#endif
END
cat >sum.c <<'END'
#include <stdio.h>
#ifdef APART
float total(float *, int);
#else
#include "total.h"
#endif
float terms[1000];
volatile int count = 1000;
int main(void)
{
    float sum = 0;
    for (int i = 0; i < 1000; i++)
        terms[i] = i ? 1 : 1e8f;
    for (int turn = 0; turn < 1000; turn++)
        sum = total(terms, count);
    printf("%.0f\n", sum);
}
END
train_exactly p.afdo "$CC" -O2 -ffast-math -DHOW= sum.c
fitted=("$CC" -O2 -ffast-math "$PLUGIN" "$ARG-profile=p.afdo")
in_order=100000000

# sum_with ARGUMENT...
sum_with() {
    "${fitted[@]}" -fchecking=2 "$@" sum.c -o sum
    ./sum
}

# Before GCC 12, an attribute drops -ffast-math.
for how in '' 'optimize("fast-math,no-tree-vectorize","tree-vectorize")' \
    'optimize("fast-math,no-tracer")'; do
    expect_true "$(sum_with "-DHOW=__attribute__((noipa,$how))") != $in_order"
done
for words in '"no-tree-vectorize"' '"-fno-tree-loop-vectorize"' '"O2,no-tree-vectorize"' 1; do
    expect_equal "$(sum_with "-DHOW=__attribute__((noipa,optimize($words)))")" $in_order
done
expect_equal "$(sum_with -DHOW= -DPRAGMA)" $in_order
expect_equal "$(sum_with -DHOW= -DPRAGMA -flto)" $in_order
inlined='-DHOW=static inline __attribute__((always_inline,optimize("no-tree-vectorize")))'
expect_equal "$(sum_with "$inlined")" $in_order
expect_equal "$(sum_with "$inlined" -flto)" $in_order

# So does what the command line of another unit turns off.
"${fitted[@]}" -flto -DHOW= -c -x c total.h -o total.o
expect_true "$(sum_with -DAPART -flto total.o) != $in_order"
"${fitted[@]}" -flto -DHOW= -c -x c total.h -o total.o -fno-tree-vectorize
expect_equal "$(sum_with -DAPART -flto total.o)" $in_order

# Other passes obey too.
cat >choose.c <<'END'
volatile int sink;
HOW void choose(int count, int way)
{
    for (int i = 0; i < count; i++) {
        if (way)
            sink = i;
        else
            sink += 3;
    }
}
int main(void) { for (int turn = 0; turn < 1000; turn++) choose(1000, turn & 1); }
END
train_exactly p.afdo "$CC" -O2 -DHOW= choose.c

# loop_passes_with ATTRIBUTE: what they did is written to the file done.txt
loop_passes_with() {
    : >unswitched
    : >unrolled
    "${fitted[@]}" -c choose.c "-DHOW=__attribute__((noipa,$1))" \
        -fdump-tree-unswitch-details=unswitched -fopt-info-loop=unrolled
    cat unswitched unrolled >done.txt
}

loop_passes_with ''
expect_match done.txt '[Uu]nswitching loop'
loop_passes_with 'optimize("no-unswitch-loops,no-unroll-loops")'
expect_no_match done.txt '[Uu]nswitching loop|choose.c:[2-9]:.*unrolled'

# A pragma does not stop the ordinary inlining, without which this does not compile.
cat >needed.c <<'END'
#pragma GCC push_options
#ifdef SAME
#pragma GCC optimize("O2")
#else
#pragma GCC optimize("no-strict-aliasing")
#endif
volatile unsigned sink;
#define STIR(n) sink = (sink ^ value) * n + (sink >> 3);
static inline void stir(unsigned value, int constant)
{
    __asm__ volatile("" : : "i"(constant));
    STIR(3) STIR(5) STIR(7) STIR(11)
}
#ifdef SAME
#pragma GCC pop_options
#endif
__attribute__((noipa)) void untrained(int count) { while (count--) stir(count, 1); }
__attribute__((noipa)) void trained(int count) { while (count--) stir(count, 2); }
int main(void) { trained(100000); }
END
train_exactly p.afdo "$CC" -O2 needed.c
for flag in -fno-lto -flto -DSAME; do
    "$CC" -O2 "$flag" "$PLUGIN" "$ARG-profile=p.afdo" -rdynamic needed.c -o needed
done
