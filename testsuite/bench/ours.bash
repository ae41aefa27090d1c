# staleprof's own pipelines; peers.bash says what a pipeline function does.
# shellcheck shell=bash

record_profiled_build() {
    local build
    build=$(profiled_build "$@")
    bench_record "$1" "$build"
}

# our_profile PROGRAM PROFILED [FLAG]...: $BENCH_RECORDER may name an earlier build of staleprof
# to make it with, so that a change to this one needs no new profile
our_profile() {
    bench_with "${BENCH_RECORDER:-$BUILD}" record_profiled_build "$@"
}

# plugin_build PROGRAM PROFILE [FLAG]...
plugin_build() {
    bench_build "$1" new -O2 "$BENCH_PLUGIN" "$BENCH_ARG-profile=$2" "${@:3}"
}

# rewrite PROGRAM PROFILE BUILD [OPTION]...: the rewriter undoes a link order, and jitter stands for it
rewrite() {
    bench_derive "$1" "$3" "$STALEPROF" rewrite @in -o @out --data="$2" --dyno-stats \
        --jitter="${BENCH_ORDER:-0}" "${@:4}"
}

pipeline_plugin() {
    local profile
    profile=$(our_profile "$1" "$2")
    plugin_build "$1" "$profile"
}

# With neither sampling nor staleness, only the way that GCC is driven differs from -fprofile-use.
pipeline_exact() {
    local profile
    profile=$(BENCH_ORDER=0 bench_with "${BENCH_RECORDER:-$BUILD}" exact_profile "$1" "$2" train)
    plugin_build "$1" "$profile"
}

pipeline_rewriter() {
    local profile build
    profile=$(our_profile "$1" "$2")
    build=$(mapped_build "$1" new)
    rewrite "$1" "$profile" "$build"
}

# A BOLT user's command and profile, on a binary that was built without the plugin.
pipeline_rewriter_yaml() {
    local traces directory build
    traces=$(traces "$1" profiled_build "$1" "$2")
    directory=$(bench_cached "$1-bolt" bolt_profile_step "$traces" "$PERF2BOLT")
    build=$(bench_build "$1" new -O2 -gdwarf-4)
    bench_derive "$1" "$build" "$STALEPROF" rewrite --data="$directory/profile.yaml" --dyno-stats \
        --eliminate-unreachable --icf --icp-eliminate-loads --infer-stale-profile --inline-all \
        --match-profile-with-function-hash --reorder-blocks=ext-tsp --reorder-functions=cdsort \
        --split-all-cold --split-eh --split-functions --update-debug-sections --use-gnu-stack \
        @in -o @out -v=1
}

# both PROGRAM PROFILE [FLAG]...
both() {
    local build
    build=$(plugin_build "$@")
    rewrite "$1" "$2" "$build"
}

pipeline_both() {
    local profile
    profile=$(our_profile "$1" "$2")
    both "$1" "$profile"
}

pipeline_cold_size() {
    local profile
    profile=$(our_profile "$1" "$2")
    both "$1" "$profile" "$BENCH_ARG-cold=size"
}

pipeline_checking() {
    local profile
    profile=$(our_profile "$1" "$2")
    plugin_build "$1" "$profile" -fchecking=2
}

pipeline_lto_plugin() {
    local profile
    profile=$(our_profile "$1" "$2" -flto)
    plugin_build "$1" "$profile" -flto
}

pipeline_lto_both() {
    local profile
    profile=$(our_profile "$1" "$2" -flto)
    both "$1" "$profile" -flto
}

pipeline_unrelated() {
    local other=lua profile
    [ "$1" != lua ] || other=zstd
    profile=$(our_profile "$other" "$2")
    plugin_build "$1" "$profile"
}

shuffled_profile() {
    local profile directory
    profile=$(our_profile "$1" "$2")
    directory=$(bench_cached "$1-shuffled" "$BENCH_SHUFFLE" "$profile" profile.afdo)
    echo "$directory/profile.afdo"
}

pipeline_shuffled() {
    local profile
    profile=$(shuffled_profile "$@")
    plugin_build "$1" "$profile"
}

pipeline_shuffled_both() {
    local profile
    profile=$(shuffled_profile "$@")
    both "$1" "$profile"
}
