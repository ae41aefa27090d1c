#!/usr/bin/env bash
# What merging a fleet takes.  The hosts' recordings are a few runs of SQLite, each named many times.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/peers.bash"

RUNS=5

# record_hosts BUILD COMMAND RUNS SAMPLER
record_hosts() {
    local run
    bench_command sqlite "$1" train 0.5
    for ((run = 0; run < $3; run++)); do
        "$2" record --quiet --raw --overhead=25 -o "$run.raw" -- "${BENCH_COMMAND[@]}" >/dev/null
        "$2" convert --debug-dir="$1" "$run.raw" -o "$run.afdo" 2>/dev/null
    done
}

# merge_cost EXTENSION COUNT: prints the CPU seconds and the megabytes
merge_cost() {
    local host
    for ((host = 0; host < $2; host++)); do
        echo "$hosts/$((host % RUNS)).$1"
    done | bench_cost cost "$STALEPROF" merge --raw --files-from=- -o /dev/null
    awk '{ print $1, int($3 / 1024) }' cost
}

export DEBUGINFOD_URLS=
hosts=$(bench_cached fleet record_hosts "$(profiled_build sqlite old)" "$STALEPROF" $RUNS \
    "$BUILD/libstaleprof-sampler.so")
cd "$hosts"
for kind in 'raw raw recordings' 'afdo whole profiles'; do
    read -r extension label <<<"$kind"
    read -r few_seconds few_megabytes < <(merge_cost "$extension" 200)
    read -r seconds megabytes < <(merge_cost "$extension" 2000)
    bench_figure "merging 200 $label of SQLite, of $(($(wc -c <"0.$extension") / 1000)) kB each" \
        "$(printf '%.1f s, %d MB' "$few_seconds" "$few_megabytes")"
    bench_figure "merging 2,000 $label" "$(printf '%.1f s, %d MB' "$seconds" "$megabytes")" \
        'under 500 MB, and ten times as long'
done
