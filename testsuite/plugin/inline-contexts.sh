#!/usr/bin/env bash
# A callee that behaves differently at two sites gets each site's own probabilities.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >sites.c <<'END'
volatile unsigned sink;
__attribute__((noipa)) void left(void) { sink += 1; }
__attribute__((noipa)) void right(void) { sink += 2; }
static inline INLINING void choose(unsigned value)
{
    if (value % 32 == 0)
        left();
    else
        right();
    sink += value;
}
__attribute__((noipa)) void mostly_left(unsigned value) { choose(value); }
__attribute__((noipa)) void mostly_right(unsigned value) { choose(value); }
int main(void)
{
    for (unsigned turn = 0; turn < 20000000; turn++) {
        mostly_left(turn % 16 ? 0 : 1);
        mostly_right(turn % 16 ? 1 : 0);
    }
}
END

# The likely arm is the one that is laid out first.
expect_own_layouts() {
    local side
    for side in left right; do
        expect_equal "$(body_of "$1" "mostly_$side" | grep -oE '<(left|right)>' | sed -n 1p)" "<$side>"
    done
}

train p.afdo "$CC" -O2 '-DINLINING=__attribute__((always_inline))' sites.c
for flags in '-DINLINING=__attribute__((always_inline))' '-DINLINING= -fno-early-inlining' \
    '-DINLINING= -fno-early-inlining -flto'; do
    read -ra words <<<"$flags"
    "$CC" -O2 -fchecking=2 "$PLUGIN" "$ARG-profile=p.afdo" "${words[@]}" sites.c -o optimised
    expect_own_layouts optimised
done

# So does a switch, although two arms left no instruction by which to count them.
cat >kinds.c <<'END'
volatile unsigned sink;
__attribute__((noipa)) void left(void) { sink += 1; }
__attribute__((noipa)) void right(void) { sink += 2; }
static inline __attribute__((always_inline)) void choose(unsigned kind)
{
    switch (kind & 7) {
    case 0: left(); break;
    case 1: right(); break;
    case 2: sink *= 3; break;
    case 3: sink ^= 5; break;
    case 4: sink /= 7; break;
    case 5: if (kind == 1) sink = 0; break;
    case 6: if (kind == 2) sink = 1; break;
    }
    sink += kind;
}
__attribute__((noipa)) void mostly_left(unsigned kind) { choose(kind); }
__attribute__((noipa)) void mostly_right(unsigned kind) { choose(kind); }
int main(void)
{
    for (unsigned turn = 0; turn < 20000000; turn++) {
        mostly_left(turn % 16 ? 0 : 1);
        mostly_right(turn % 16 ? 1 : 0);
    }
}
END
train kinds.afdo "$CC" -O2 kinds.c
"$CC" -O2 -fchecking=2 "$PLUGIN" "$ARG-profile=kinds.afdo" kinds.c -o optimised
expect_own_layouts optimised
