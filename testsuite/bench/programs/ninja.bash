# ninja: C++, which its CMake build compiles with -flto in every pipeline.
# shellcheck shell=bash disable=SC2034 # BENCH_COMMAND is for the caller

ninja_identity() {
    echo ninja-build
}

ninja_is_large() {
    true
}

ninja_fetch() {
    bench_fetch "$1" ninja-build
}

ninja_compile() {
    wrapped_run "cmake -S '$(realpath source)' -B . -DCMAKE_BUILD_TYPE=Release \
        -DFETCHCONTENT_FULLY_DISCONNECTED=ON"
    wrapped_build ninja 'make ninja' "$@"
}

ninja_link() {
    wrapped_link ninja "$@"
}

ninja_binary() {
    echo tree/ninja
}

ninja_command() {
    local project
    project=$(bench_cached ninja-project awk -v workload="$2" -f "$BENCH_HOME/workloads/ninja.awk")
    BENCH_COMMAND=("$BENCH_HOME/workloads/ninja" "$1/tree/ninja" "$project" "$2" "$3")
}
