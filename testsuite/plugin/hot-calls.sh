#!/usr/bin/env bash
# A function too large for -O2 to inline goes into its hottest call, and not into a warm one.
. "$ROOT/testsuite/plugin/plugin.bash"
need_x86 "the names of its instructions"

cat >calls.c <<'END'
volatile unsigned sink;
#define STIR(n) sink = (sink ^ value) * n + (sink >> 3);
void stir(unsigned value) { STIR(3) STIR(5) STIR(7) STIR(11) STIR(13) STIR(17) STIR(19) STIR(23) }
__attribute__((noipa)) void hot(unsigned value) { stir(value); sink++; }
__attribute__((noipa)) void warm(unsigned value) { stir(value); sink--; }
int main(void)
{
    for (unsigned turn = 0; turn < 1000000; turn++) {
        hot(turn);
        if (turn % 1024 == 0)
            warm(turn);
    }
}
END
train_exactly p.afdo "$CC" -O2 calls.c

# callers_of_stir FLAG...
callers_of_stir() {
    "$CC" -O2 "$PLUGIN" "$@" calls.c -o fitted
    for caller in hot warm; do
        body_of fitted "$caller" >body
        ! grep -q 'call.*<stir' body || echo "$caller"
    done | xargs
}

expect_equal "$(callers_of_stir)" "hot warm"
expect_equal "$(callers_of_stir "$ARG-profile=p.afdo")" warm
expect_equal "$(callers_of_stir "$ARG-profile=p.afdo" -flto -rdynamic)" warm
expect_equal "$(callers_of_stir "$ARG-profile=p.afdo" "$ARG-cold=off")" warm
expect_equal "$(callers_of_stir "$ARG-profile=p.afdo" "$ARG-cold=size")" warm
expect_equal "$(callers_of_stir "$ARG-profile=p.afdo" --param=max-inline-insns-auto=4)" "hot warm"
expect_equal "$(callers_of_stir "$ARG-profile=p.afdo" -finline-limit=8)" "hot warm"

# A warm function is still hot to the passes after the inliner, which here removes "callback".
cat >divide.c <<'END'
volatile unsigned sink;
#define STIR(n) sink = (sink ^ value) * n + (sink >> 3);
__attribute__((noinline)) static unsigned warm(unsigned value) { return sink + value / 37; }
static void callback(unsigned value) { STIR(3) STIR(5) STIR(7) STIR(11) STIR(13) }
static void apply(unsigned value, void (*act)(unsigned)) { STIR(3) STIR(5) STIR(7) STIR(11) act(value); }
int main(void)
{
    for (unsigned turn = 0; turn < 1000000; turn++) {
        sink += turn % 1024 ? turn : warm(turn);
        apply(turn, callback);
    }
}
END
train_exactly p.afdo "$CC" -O2 divide.c
"$CC" -O2 "$PLUGIN" "$ARG-profile=p.afdo" -c divide.c
body_of divide.o warm >body
expect_match body '\simul\s'
expect_equal "$(section_of divide.o warm)" .text.hot
