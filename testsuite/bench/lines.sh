#!/usr/bin/env bash
# The plugin against stock -fauto-profile, both given the same create_gcov profile of the old
# release: one made from branch traces, and one from plain samples.
. "$(dirname "$0")/harness.bash"
# shellcheck source=testsuite/bench/peers.bash
. "$BENCH_HOME/peers.bash"

# profile_of_traces PROGRAM
profile_of_traces() {
    local traces
    traces=$(traces "$1" profiled_build "$1" old)
    bench_cached "$1-autofdo" autofdo_traces_step "$traces" "$CREATE_GCOV"
}

# profile_of_samples PROGRAM
profile_of_samples() {
    local build
    build=$(BENCH_ORDER=0 bench_build "$1" old -O2 -gdwarf-4)
    bench_cached "$1-autofdo" autofdo_samples_step "$1" "$build" "$CREATE_GCOV" \
        "$(peer_setting "$1")"
}

# report_speedup WHAT TARGET PROGRAM BASELINE BUILD
report_speedup() {
    local result
    result=$(bench_compare "${@:3}")
    bench_figure "$1" "$(awk '{ printf "%+.1f%% (%+.1f to %+.1f)", $1, $2, $3 }' <<<"$result")" "$2"
}

# compare PROGRAM traces|samples
compare() {
    local program=$1 directory plain stock ours
    directory=$("profile_of_$2" "$program")
    plain=$(pipeline_O2 "$program")
    stock=$("pipeline_autofdo_$2" "$program" old)
    ours=$(bench_build "$program" new -O2 "$BENCH_PLUGIN" \
        "$BENCH_ARG-profile=$directory/profile.afdo")
    report_speedup "$program: create_gcov $2, plugin over -fauto-profile" "above 0" \
        "$program" "$stock" "$ours"
    report_speedup "$program: create_gcov $2, plugin over -O2" "at least -1%" \
        "$program" "$plain" "$ours"
}

bench_have AutoFDO "$CREATE_GCOV" || exit 0
for program in $BENCH_PROGRAMS; do
    compare "$program" traces
    if bench_have "plain samples" perf; then
        compare "$program" samples
    fi
done
