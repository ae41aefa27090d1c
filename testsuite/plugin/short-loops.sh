#!/usr/bin/env bash
# Of two loops with the same mean trip count, that which nearly always ends at once is neither
# unrolled nor vectorised; and neither changes when that build is recorded for the next.
. "$ROOT/testsuite/plugin/plugin.bash"
need_x86 "the names of its instructions"

cat >loops.c <<'END'
#define SUM(name) \
    __attribute__((noipa)) unsigned name(const unsigned *values, unsigned count) { \
        unsigned sum = 0; \
        for (unsigned place = 0; place < count; place++) \
            sum += values[place] ^ 5; \
        return sum; \
    }
SUM(lopsided)
SUM(steady)
unsigned values[1024];
int main(void)
{
    unsigned sum = 0;
    for (unsigned round = 0; round < 3000000; round++)
        sum += lopsided(values, round % 32 ? 2 : 898) + steady(values, 30);
    __builtin_printf("%u\n", sum);
}
END

# xors ELF FUNCTION: the copies of the loop's body
xors() {
    body_of "$1" "$2" | grep -Ec 'pxor.*xmm|xor +[$]0x5'
}

train 0.afdo "$CC" -O2 loops.c
mv sampled.out expected
staleprof show --function=steady 0.afdo >shown
expect_match shown 'block [0-9]+: [0-9]+ with a trip count up to 32'
"$CC" -O2 "$PLUGIN" "$ARG-profile=0.afdo" "$ARG-dump=lopsided" -c loops.c 2>dump
expect_match dump 'loop ends within 8 trips: 9[0-9.]+%; short'

for generation in 1 2; do
    train "$generation.afdo" "$CC" -O2 -fchecking=2 "$ARG-profile=$((generation - 1)).afdo" loops.c
    cmp sampled.out expected
    expect_equal "$(xors sampled lopsided)" 1
    expect_true "$(xors sampled steady) > 1"
done

"$CC" -O2 -flto -fchecking=2 "$PLUGIN" "$ARG-profile=0.afdo" loops.c -o linked
expect_equal "$(xors linked lopsided)" 1
for wish in "$ARG-trip-counts=off" -funroll-loops; do
    "$CC" -O2 "$PLUGIN" "$ARG-profile=0.afdo" "$wish" loops.c -o grown
    expect_true "$(xors grown lopsided) > 1"
done
