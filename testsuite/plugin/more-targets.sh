#!/usr/bin/env bash
# Up to three targets of a hot indirect call are inlined, and tested for in the order of their counts.
# Recording that build leads to the same choices.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >targets.c <<'END'
volatile unsigned sink;
#define ACTION(name, factor) unsigned name(unsigned value) { sink = value; return value * factor; }
ACTION(first, 3) ACTION(second, 5) ACTION(third, 7) ACTION(fourth, 9)
END
cat >calls.c <<'END'
typedef unsigned action(unsigned);
action first, second, third, fourth;
/* No target has half of these, */
action *spread[] = {first, third, second, first, fourth, second, first, third, second, first, first,
                    second, third, first, second, first, third, second, first, fourth, first};
/* and here one has. */
action *skewed[] = {third, third, first, third, third, first, third, third, third, first, third};
__attribute__((noipa)) unsigned twice(action *one, action *other, unsigned sum)
{
    return one(sum) + other(sum + 1);
}
int main(void)
{
    unsigned sum = 0;
    for (unsigned turn = 0; turn < 15000000; turn++)
        sum = twice(spread[turn % 21], skewed[turn % 11], sum) + turn;
    __builtin_printf("%u\n", sum);
}
END
cat targets.c calls.c >both.c

# Each test of the first call runs less often than the one before it.
order_of_tests() {
    awk '$1 == "<bb" { count = $4 + 0 } $2 ~ /^\(one/ { sub(/\)/, "", $4); print count, $4 }' \
        both.optimized | sort -rn | awk '!seen[$2]++ { print $2 }' | xargs
}

train_exactly truth.afdo "$CC" -O2 both.c
train 0.afdo "$CC" -O2 both.c
for generation in 1 2; do
    train "$generation.afdo" "$CC" -O2 -fPIE -pie -fchecking=2 "$ARG-profile=$((generation - 1)).afdo" \
        -fopt-info-optimized=said -fdump-tree-optimized=both.optimized both.c
    expect_equal "$(cat sampled.out)" "$(cat counting.out)"
    expect_true "$(edge_overlap truth.afdo "$generation.afdo") > 95"
    expect_equal "$(order_of_tests)" 'first second third'
    expect_match said 'may promote its 3 hottest of 4 targets'
    expect_match said 'may promote its 2 hottest of 2 targets'
    expect_no_match said 'Inlined fourth'
    rm said
done

"$CC" -O2 "$PLUGIN" "$ARG-profile=0.afdo" "$ARG-dump=twice" -c both.c 2>dumped
expect_match dumped 'calls second: [1-9]'
expect_match dumped 'may promote its 3 hottest'

# inlined FLAG...: what is inlined into twice()
inlined() {
    rm -f said
    "$CC" -O2 -fchecking=2 "$PLUGIN" "$ARG-profile=0.afdo" -fopt-info-inline-optimized=said "$@" -o fitted
    ./fitted | cmp - counting.out
    sed -nE 's/.*Inlined ([a-z]+).* into twice.*/\1/p' said | sort | xargs
}

expect_equal "$(inlined both.c)" 'first first second third third'
expect_equal "$(inlined -flto targets.c calls.c)" 'first first second third third'
expect_equal "$(inlined both.c "$ARG-more-targets=off")" third
expect_empty "$(inlined both.c -fno-vpt)"
