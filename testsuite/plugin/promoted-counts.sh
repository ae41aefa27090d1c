#!/usr/bin/env bash
# A call that was promoted and inlined is still counted in full when the build is recorded.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >calls.c <<'END'
volatile unsigned sink;
static void usual(unsigned value) { sink += value; }
static void rare(unsigned value) { sink ^= value; }
void (*actions[])(unsigned) = {usual, rare};
__attribute__((noipa)) void always(unsigned turn) { actions[turn % 64 == 1](turn); }
__attribute__((noipa)) void mostly(void (*action)(unsigned), unsigned turn)
{
    if (turn % 8)
        action(turn);
}
int main(void)
{
    for (unsigned turn = 0; turn < 20000000; turn++) {
        always(turn);
        mostly(actions[turn % 64 == 1], turn);
    }
}
END
train_exactly truth.afdo "$CC" -O2 calls.c
train first.afdo "$CC" -O2 calls.c
train second.afdo "$CC" -O2 "$ARG-profile=first.afdo" -fopt-info-inline=inlined calls.c
expect_match inlined 'usual.* into always'
expect_match inlined 'usual.* into mostly'
expect_true "$(edge_overlap second.afdo truth.afdo) > 96"
