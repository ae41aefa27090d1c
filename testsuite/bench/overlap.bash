# Exact and sampled profiles, and how near the plugin comes to the one when given the other.
# shellcheck shell=bash

exact_step() {
    bench_command "$1" "$2" "$3" 1
    "$STALEPROF" record -q -o profile.afdo -- "${BENCH_COMMAND[@]}" >output
}

# exact_profile PROGRAM RELEASE train|measure
exact_profile() {
    local build directory
    build=$(bench_build "$1" "$2" -O2 "$BENCH_PLUGIN" "$BENCH_ARG-exact")
    directory=$(bench_cached "$1-exact" exact_step "$1" "$build" "$3" \
        "$(bench_workload_digest "$1")" "$STALEPROF")
    echo "$directory/profile.afdo"
}

# sampled_profile PROGRAM RELEASE
sampled_profile() {
    local build
    build=$(bench_build "$1" "$2" -O2 -gdwarf-4 "$BENCH_PLUGIN")
    bench_record "$1" "$build"
}

# fitted_binary PROGRAM PROFILE
fitted_binary() {
    local build
    build=$(bench_build "$1" new -O2 "$BENCH_PLUGIN" "$BENCH_ARG-profile=$2")
    bench_binary "$1" "$build"
}

# edge_overlap PROGRAM PROFILE TRUTH
edge_overlap() {
    local binary
    binary=$(fitted_binary "$1" "$2")
    "$STALEPROF" overlap --json "$binary" "$3" | jq .edge_overlap
}
