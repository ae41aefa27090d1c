#!/usr/bin/env bash
# Code that the training missed is moved away, but compiled as the command line says.
. "$ROOT/testsuite/plugin/plugin.bash"
need_x86 "the names of its instructions"

# Code that is optimised for size divides with an instruction, and calls "stir".
cat >partial.c <<'END'
volatile unsigned sink, never;
#define STIR(n) sink = (sink ^ value) * n + (sink >> 3);
static inline void stir(unsigned value) { STIR(3) STIR(5) STIR(7) STIR(11) }
void bulky(unsigned value) { STIR(3) STIR(5) STIR(7) STIR(11) STIR(13) STIR(17) STIR(19) STIR(23) }
static inline unsigned reduce(unsigned value)
{
    STIR(3) STIR(5)
    return never ? sink / 41 : value;
}
__attribute__((noipa)) void untrained(int *to, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        to[i] += i / 37;
        stir(i);
    }
}
__attribute__((noipa)) unsigned borrower(unsigned value) { return reduce(value) + 1; }
__attribute__((noipa)) void seldom(unsigned value) { stir(value / 43); }
__attribute__((noipa)) void trained(unsigned value, unsigned *from)
{
    bulky(reduce(value));
    if (never) {
        for (unsigned i = 0; i < value; i++)
            stir(from[i] / 47);
        bulky(value);
        sink++;
    }
}
int main(void)
{
    seldom(1);
    for (unsigned turn = 0; turn < 1000000; turn++)
        trained(turn, 0);
}
END
train_exactly p.afdo "$CC" -O2 partial.c

# build OUTPUT FLAG...: each kind of section stays apart in the program
build() {
    "$CC" -O2 -fchecking=2 -rdynamic -Wl,--unique='.text.*' "${@:2}" partial.c -o "$1"
}

# mnemonics ELF FUNCTION, without the padding that depends on addresses
mnemonics() {
    body_of "$1" "$2" | awk -F '\t' '/^ +[0-9a-f]+:/ && $2 !~ /nop|xchg/ { print $2 }' | cut -d ' ' -f 1
}

for linking in -fno-lto -flto; do
    fitted=("$linking" "$PLUGIN" "$ARG-profile=p.afdo")
    build plain "$linking"
    build on "${fitted[@]}"
    build size "${fitted[@]}" "$ARG-cold=size"
    build off "${fitted[@]}" "$ARG-cold=off"

    for program in on size; do
        expect_equal "$(section_of $program untrained)" .text.unlikely
        expect_equal "$(section_of $program trained.cold)" .text.unlikely
        expect_equal "$(section_of $program trained)" .text.hot
    done
    expect_equal "$(section_of on seldom)" .text
    expect_equal "$(section_of off untrained)" .text
    expect_empty "$(section_of off trained.cold)"

    for function in untrained trained.cold; do
        body_of size $function >body
        expect_match body '\sdiv'
        expect_match body 'call.*<stir'
    done
    for program in on off; do
        for function in untrained borrower seldom trained trained.cold; do
            [ "$program $function" = 'off trained.cold' ] || body_of $program $function
        done >bodies
        expect_no_match bodies '\sdiv|<stir|<reduce'
        # The wide limits are for the hot call alone.
        expect_equal "$(grep -c 'call.*<bulky' bodies)" 1
        expect_equal "$(mnemonics $program untrained)" "$(mnemonics plain untrained)"
        expect_equal "$((0x$(nm $program | awk '$3 == "untrained" { print $1 }') % 16))" 0
    done
done

# The passes that a profile turns on leave a rare loop alone, even beside a hot one.
cat >loops.c <<'END'
int a[1000], b[1000];
__attribute__((noipa)) void scale(int *to, int *from, int count, int is_rare)
{
    for (int i = 0; i < count; i++)
        to[i] = from[i] * 5;
    if (is_rare)
        for (int i = 0; i < count; i++)
            from[i] = to[i] * 7;
    if (count < 0)
        for (int i = 0; i < 1000; i++)
            a[i] ^= b[i];
}
int main(void) { for (int turn = 0; turn < 1000; turn++) scale(a, b, 1000, turn == 7); }
END
train_exactly p.afdo "$CC" -O2 loops.c
"$CC" -O2 -c loops.c "$PLUGIN" "$ARG-profile=p.afdo" -fopt-info-vec=grown
expect_match grown 'loops.c:4:.*loop vectorized'
expect_no_match grown 'loops.c:7:.*loop vectorized'

# But those of the command line do not.  -O2 vectorises the last loop from GCC 12 on.
"$CC" -O2 -c loops.c -fopt-info-vec=ordinary
touch ordinary
if grep -q 'loop vectorized' ordinary; then
    expect_match grown 'loops.c:10:.*loop vectorized'
else
    expect_no_match grown 'loops.c:10:.*loop vectorized'
fi
"$CC" -O3 -c loops.c "$PLUGIN" "$ARG-profile=p.afdo" -fopt-info-vec=asked
expect_match asked 'loops.c:7:.*loop vectorized'

# A loop whose test was reached, but never its body, is not taken for a short one.
cat >unentered.c <<'END'
unsigned char a[4096], b[4096];
__attribute__((noipa)) void mix(unsigned blocks)
{
    for (unsigned long i = 0; i < blocks * 16ul; i++)
        a[i] ^= b[i];
}
int main(void) { for (int turn = 0; turn < 100000; turn++) mix(0); }
END
train_exactly p.afdo "$CC" -O3 unentered.c
"$CC" -O3 -c unentered.c "$PLUGIN" "$ARG-profile=p.afdo" -fopt-info-vec=entered
expect_match entered 'unentered.c:4:.*loop vectorized'
