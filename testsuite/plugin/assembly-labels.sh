#!/usr/bin/env bash
# A profile makes no second copy of an "asm" that defines a label.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >labels.c <<'END'
volatile unsigned sink;
#define KEEP __attribute__((noipa))
#define WORK(value) sink += value; sink ^= value; sink *= value; sink -= value; sink |= value; sink &= value
#define MARK(name) __asm__ volatile(TEXT(#name) ::)
void inlined(unsigned value) { MARK(in_inlined); WORK(value); WORK(value); }
static void nested(unsigned value) { MARK(in_nested); WORK(value); }
void outer(unsigned value) { nested(value); WORK(value); }
static void promoted(unsigned value) { MARK(in_promoted); sink = value; }
void (*volatile pointer)(unsigned) = promoted;
__attribute__((noinline)) void cloned(unsigned value, int how)
{
    MARK(in_cloned);
    if (how) { WORK(value); } else sink = value;
}
KEEP void unrolled(unsigned turns) { while (turns--) { MARK(in_unrolled); sink = turns; } }
static inline void mark(void) { MARK(in_unswitched); }
KEEP void unswitched(unsigned turns, int how) { while (turns--) { mark(); if (how) sink++; else sink = 1; } }
KEEP void traced(unsigned value) { if (value % 16) sink++; else sink = 1; MARK(in_traced); sink--; }
int main(void)
{
    for (unsigned turn = 0; turn < 2000000; turn++) {
        inlined(turn);
        outer(turn);
        pointer(turn);
        cloned(turn, 0);
        traced(turn);
        if (turn % 64 == 0)
            unrolled(64), unswitched(64, turn & 64);
    }
}
END

named='-DTEXT(name)="1: nop; " name " : nop"'
# Newer releases of GCC copy that loop even without a profile.
"$CC" -O2 "$named" -c labels.c 2>/dev/null || sed -i 's/{ mark(); /{ /' labels.c
train p.afdo "$CC" -O2 "$named" labels.c
optimise=(-O2 -fchecking=2 "$PLUGIN" "$ARG-profile=p.afdo" labels.c)
for flags in -fno-lto '-flto -rdynamic'; do
    # shellcheck disable=SC2086 # several flags
    "$CC" "${optimise[@]}" "$named" $flags -o optimised
done

# Labels that may be repeated hold nothing back.  From GCC 13 on, only tiny loops are unrolled.
copied=(inlined promoted)
[ "$("$CC" -dumpversion | cut -d . -f 1)" -ge 13 ] || copied+=(unrolled)
for text in 'name "%=: nop"' '"1: nop # " name ":"' '".ifndef " name "\n" name ":\n.endif"'; do
    "$CC" "${optimise[@]}" "-DTEXT(name)=$text" -S
    for name in "${copied[@]}"; do
        expect_true "$(grep -c "in_$name.*:" labels.s) > 1"
    done
done
