#!/usr/bin/env bash
# Hot handlers get their own copies of the dispatch, which share one table.  The result can be
# recorded and rewritten.
. "$ROOT/testsuite/plugin/dispatch.bash"

train_exactly truth.afdo "$CC" -O2 "$MACHINE"

# build OUTPUT FLAG...
build() {
    "$CC" -O2 "$PLUGIN" "$ARG-profile=truth.afdo" "$ARG-next-case=off" "${@:2}" "$MACHINE" -o "$1"
}

# Six handlers are hot.
for flags in -fPIC '-fno-pic -no-pie' -flto -fcf-protection; do
    # shellcheck disable=SC2086 # several flags
    build copied $flags
    expect_equal "$(indirect_jumps copied run)" 6
    expect_equal "$(count_in copied run 'cmp.*0x9,')" 6
done
expect_equal "$(count_in copied run 'notrack jmp')" 6
build copied.s -S -fPIC
expect_equal "$(grep -cE '\.long\s+\.L[0-9]+-\.L[0-9]+$' copied.s)" 10

for flag in "$ARG-copy-dispatch=off" -Os; do
    build single "$flag"
    expect_equal "$(indirect_jumps single run)" 1
done

train 1.afdo "$CC" -O2 "$ARG-profile=truth.afdo" "$ARG-next-case=off" "$MACHINE"
expect_true "$(edge_overlap truth.afdo 1.afdo) > 95"
"$CC" -O2 "$PLUGIN" "$ARG-profile=1.afdo" "$ARG-next-case=off" "$MACHINE" -o again
expect_equal "$(indirect_jumps again run)" 6

for flags in -Wl,-q '-fno-pic -no-pie' -fPIE; do
    # shellcheck disable=SC2086 # several flags
    build copied $flags
    staleprof rewrite copied -o rewritten --data=1.afdo >log 2>&1
    expect_match log 'with (100|9[0-9])\.[0-9]% of the samples'
    expect_same_output ./copied 7 -- ./rewritten 7
done

check_under_flags truth.afdo "$CC" "$MACHINE"
