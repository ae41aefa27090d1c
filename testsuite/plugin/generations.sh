#!/usr/bin/env bash
# Recording an optimised build, and building again from that, does not drift from the truth,
# although the profile makes GCC unroll the loops.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >loops.c <<'END'
#define KEEP __attribute__((noipa))
char text[64];
KEEP unsigned mix(unsigned value) { return value * 2654435761u >> 3; }
KEEP void fill(unsigned seed)
{
    for (int place = 0; place < 63; place++) {
        seed = seed * 1103515245 + 12345;
        text[place] = (seed >> 16) % 8 ? 'a' + (seed >> 20) % 26 : ' ';
    }
}
KEEP unsigned stir(unsigned sum)
{
    for (int turn = 0; turn < 60; turn++)
        sum += mix(sum + turn);
    return sum;
}
int main(void)
{
    unsigned sum = 0;
    for (unsigned round = 0; round < 250000; round++) {
        fill(round);
        sum += stir(text[round % 63]);
    }
    __builtin_printf("%u\n", sum);
}
END

train_exactly truth.afdo "$CC" -O2 loops.c
train 0.afdo "$CC" -O2 loops.c
for generation in 1 2 3; do
    train "$generation.afdo" "$CC" -O2 "$ARG-profile=$((generation - 1)).afdo" loops.c
    expect_equal "$(cat sampled.out)" "$(cat counting.out)"
    expect_true "$(edge_overlap truth.afdo "$generation.afdo") > 85"
done
