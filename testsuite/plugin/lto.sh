#!/usr/bin/env bash
# Probes survive link-time optimisation, and profiles pass between LTO and ordinary builds.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >work.c <<'END'
volatile unsigned sink;
static unsigned step(unsigned value)
{
    if (value % 8 == 0)
        sink += value;
    return value * 7 + 1;
}
static unsigned rare(unsigned value) { return value + sink; }
unsigned (*actions[])(unsigned) = {step, rare};
unsigned digest(unsigned value)
{
    while (value > 1000) {
        sink ^= value;
        value /= 37;
    }
    return value;
}
END
cat >main.c <<'END'
#include <stdio.h>
extern unsigned (*actions[])(unsigned);
unsigned digest(unsigned value);
__attribute__((noipa)) unsigned drive(unsigned turn)
{
    return digest(actions[turn % 64 == 1](turn));
}
int main(void)
{
    unsigned sum = 0;
    for (unsigned turn = 0; turn < 15000000; turn++)
        sum += drive(turn);
    printf("%u\n", sum);
}
END
sources=(main.c work.c)
train_exactly truth.afdo "$CC" -O2 "${sources[@]}"

for flags in -flto '-flto=auto -g' '-flto -flto-partition=max' '-flto -flto-partition=none' \
    '-flto -ffat-lto-objects'; do
    read -ra words <<<"$flags"
    "$CC" -O2 "${words[@]}" "${sources[@]}" -o plain 2>/dev/null
    train lto.afdo "$CC" -O2 -fchecking=2 "${words[@]}" "${sources[@]}" 2>/dev/null
    echo "$flags"
    expect_same_output code_of plain -- code_of sampled
    expect_true "$(edge_overlap lto.afdo truth.afdo) > 85"
done

"$CC" -O2 "$PLUGIN" "$ARG-profile=lto.afdo" "${sources[@]}" -o ordinary
staleprof report --min-match=99 ordinary >/dev/null

train ordinary.afdo "$CC" -O2 "${sources[@]}"
"$CC" -O2 -flto -fchecking=2 "$PLUGIN" "$ARG-profile=ordinary.afdo" "${sources[@]}" -o optimised
./optimised | cmp - sampled.out
staleprof report --min-match=99 optimised >/dev/null
body_of optimised drive >drive.s
expect_match drive.s '<step[.>]'
# A division instruction would show that the loop was optimised for size.
expect_no_match drive.s '\sdiv'
staleprof rewrite optimised -o rewritten 2>/dev/null
./rewritten | cmp - sampled.out

# Objects made with the plugin link without it, and a fat one also without LTO.
"$CC" -O2 -g -flto -ffat-lto-objects "$PLUGIN" "$ARG-profile=ordinary.afdo" -c "${sources[@]}"
for linking in -flto -fno-lto; do
    "$CC" -O2 "$linking" main.o work.o -o linked
    ./linked | cmp - sampled.out
done
