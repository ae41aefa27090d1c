# staleprof's own pipelines; peers.bash says what a pipeline function does.
# shellcheck shell=bash

# our_profile PROGRAM PROFILED [FLAG]...
our_profile() {
    local build
    build=$(profiled_build "$@")
    bench_record "$1" "$build"
}

# plugin_build PROGRAM PROFILE [FLAG]...
plugin_build() {
    bench_build "$1" new -O2 "$BENCH_PLUGIN" "$BENCH_ARG-profile=$2" "${@:3}"
}

# rewrite PROGRAM PROFILE BUILD
rewrite() {
    bench_derive "$1" "$3" "$STALEPROF" rewrite @in -o @out --data="$2" --dyno-stats
}

pipeline_plugin() {
    local profile
    profile=$(our_profile "$1" "$2")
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

pipeline_both() {
    local profile build
    profile=$(our_profile "$1" "$2")
    build=$(plugin_build "$1" "$profile")
    rewrite "$1" "$profile" "$build"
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

pipeline_unrelated() {
    local other=lua profile
    [ "$1" != lua ] || other=zstd
    profile=$(our_profile "$other" "$2")
    plugin_build "$1" "$profile"
}

pipeline_shuffled() {
    local profile directory
    profile=$(our_profile "$1" "$2")
    directory=$(bench_cached "$1-shuffled" "$BENCH_SHUFFLE" "$profile" profile.afdo)
    plugin_build "$1" "$directory/profile.afdo"
}
