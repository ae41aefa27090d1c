#!/usr/bin/env bash
# BOLT finds in our fdata and YAML what its own converter finds in the same branches.
. "$ROOT/testsuite/collect/collect.bash"
need_programs perf2bolt-22 llvm-bolt-22

# executed PROFILE: BOLT's own totals for it
executed() {
    llvm-bolt-22 app -data="$1" -dyno-stats -o /dev/null >log 2>&1
    # Only the C runtime's functions, whose symbols have no size, may be taken for stale.
    expect_no_match log 'samples in the binary \(([1-9]|[0-9]{2,})\.[0-9]%\)'
    awk '/: (taken|total) branches/ && ++seen <= 2 { print $1 }' log | xargs
}

for flags in -pie '-fno-pie -no-pie'; do
    # shellcheck disable=SC2086 # several words
    "$CC" -O2 $flags -Wl,-q "$PROGRAMS/releases.c" -o app
    trace app.perf ./app
    for format in preagg fdata yaml; do
        convert app.perf app "$format" "ours.$format"
    done
    perf2bolt-22 app --pa -p ours.preagg -o theirs.fdata -w theirs.yaml >log 2>&1
    expect_match log 'traces mismatching disassembled function contents: 0 '

    read -r total taken < <(executed theirs.fdata)
    expect_true "$taken > 1000"
    expect_equal "$(executed ours.fdata)" "$total $taken"
    read -r our_total our_taken < <(executed ours.yaml)
    expect_true "$our_total > 0.99 * $total && $our_taken > 0.99 * $taken && $our_taken <= $taken"

    fingerprints theirs.yaml >theirs
    expect_true "$(wc -l <theirs) > 30"
    expect_empty "$(fingerprints ours.yaml | comm -13 - theirs)"
done
