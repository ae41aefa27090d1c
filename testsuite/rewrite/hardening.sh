#!/usr/bin/env bash
# The int3 that stops speculation after a return or an indirect jump stays there.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its compiler flags"

# count_guards FILE: returns and indirect jumps, and those of them that have an int3 within the function
count_guards() {
    local name
    for name in halve grow flip apply main; do
        objdump -d --no-show-raw-insn --disassemble="$name" "$1"
        objdump -d --no-show-raw-insn --disassemble="$name.cold" "$1"
    done | awk '{ guarded += leaves && $2 == "int3" }
                { leaves = $2 == "ret" || ($2 == "jmp" && /\*|indirect_thunk/); all += leaves }
                END { print all, guarded }'
}

while read -ra flags; do
    echo "${flags[*]}"
    "$CC" -O2 -mharden-sls=all "$PROGRAMS/calls.c" "${flags[@]}" -o app
    read -r all guarded < <(count_guards app)
    expect_true "$all >= 6 && $guarded == $all"
    for seed in 1 2 3; do
        shuffle app "$seed"
        expect_equal "$(count_guards app.new)" "$all $all"
    done
done <<'END'
-pie
-Wl,-q -mindirect-branch=thunk -fcf-protection=none
-Wl,-q
END
expect_rewritten halve grow flip apply main
expect_mended app guards 'a return or a jump without its guard'
