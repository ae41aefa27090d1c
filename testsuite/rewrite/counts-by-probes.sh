#!/usr/bin/env bash
# An old release's probes reach machine code that no hash would find, each inlined copy with its own
# counts; and with no profile at hand, the counts that the plugin left behind are used.
. "$ROOT/testsuite/rewrite/counts.bash"

build_release old "$PLUGIN"
build_release new -DNEW "$PLUGIN" "$ARG-profile=old.afdo"

check() {
    count new "${@:2}"
    expect_true "$(share "$1") > 50 && $(share 'not matched') < 10"
    expect_overlap new 80
}

check 'by probes' --data=old.afdo
convert new.perf new fdata true.fdata
for callee in note/1 warn/1; do
    got=$(calls step/1 "$callee")
    truth=$(awk -v callee="$callee" '$2 == "step/1" && $5 == callee { sum += $8 } END { print sum }' true.fdata)
    expect_true "$got >= 0.95 * $truth && $got <= 1.05 * $truth"
done
# The mean of the two copies of report() would make both of its arms run in each.
expect_equal "$(grep -c '^1 step/1 .* 1 \(note\|warn\)/1 0 0 [0-9]\{2,\}$' got.fdata)" 4

# YAML carries the probes along.
convert old.perf old yaml old.yaml
check 'by probes' --data=old.yaml

check "by the compiler's counts"
expect_failure 1 'holds no counts.*--data' staleprof rewrite old -o out
