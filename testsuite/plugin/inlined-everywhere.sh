#!/usr/bin/env bash
# A function that other units call stays optimised for speed, although the calls inlined in its own
# unit have come to outnumber all that the profile saw.
. "$ROOT/testsuite/plugin/plugin.bash"
need_x86 "the names of its instructions"

cat >mix.c <<'END'
volatile unsigned sink;
void mix(unsigned value)
{
    sink = (sink * 31 + value / 37) ^ (sink >> 3);
}
void mix_all(unsigned count)
{
    for (unsigned value = 0; value < count; value++) {
        mix(value);
#ifdef NEW
        mix(~value);
#endif
    }
}
END
cat >main.c <<'END'
void mix(unsigned), mix_all(unsigned);
int main(void)
{
    mix_all(900000);
    for (unsigned value = 0; value < 100000; value++)
        mix(value);
}
END
train_exactly p.afdo "$CC" -O2 main.c mix.c
"$CC" -O2 -DNEW -fno-early-inlining -c mix.c "$PLUGIN" "$ARG-profile=p.afdo" -fopt-info-inline=inlined
expect_match inlined 'mix/.* into mix_all'
body_of mix.o mix >code
expect_match code '\simul\s'
expect_no_match code '\sdivl?\s'
