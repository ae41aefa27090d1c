# How recordings are judged, whether the library made them or they come from attaching.
# shellcheck shell=bash

SAMPLER_SECONDS=${SAMPLER_SECONDS:-30}

# The workloads repeat themselves, so one second has the counts of thirty, in proportion.
exact_step() {
    bench_command "$1" "$2" train 1
    valgrind -q --tool=callgrind --dump-instr=yes --dump-line=no --collect-jumps=yes \
        --compress-pos=no --compress-strings=no --skip-plt=no --callgrind-out-file=counts \
        "${BENCH_COMMAND[@]}"
}

# edge_overlap PROGRAM BUILD PROFILE: with Callgrind's exact counts, in percent
edge_overlap() {
    local exact
    exact=$(bench_cached "$1-callgrind" exact_step "$1" "$2" "$(bench_workload_digest "$1")")
    "$BUILD/testsuite/sampler/edge_overlap" "$3" "$(bench_binary "$1" "$2")" "$exact/counts"
}

# added_time < TIMES: what the second command takes more, in percent, with its interval
added_time() {
    bench_summarize | awk '
        function cost(speedup) { return 100 / (1 + speedup / 100) - 100 }
        { printf "%.1f%% (%.1f to %.1f)", cost($1), cost($3), cost($2) }'
}
