#!/usr/bin/env bash
# What the plugin costs a build: compile time, and the size of the probe map.
. "$(dirname "$0")/harness.bash"

# section_bytes ELF REGEX
section_bytes() {
    size -A "$1" | awk -v pattern="$2" '$1 ~ pattern { sum += $2 } END { print sum }'
}

report_map_size() {
    local program=$1 plain mapped map debug
    plain=$(bench_build "$program" old -O2 -g)
    mapped=$(bench_build "$program" old -O2 -gdwarf-4 "$BENCH_PLUGIN")
    map=$(section_bytes "$(bench_binary "$program" "$mapped")" '^[.]debug[.]staleprof')
    debug=$(section_bytes "$(bench_binary "$program" "$plain")" '^[.]debug_')
    bench_figure "$program: the probe map as a share of -g's output" \
        "$((100 * map / debug))%" "under 25%"
}

# Without a profile the plugin changes no code, so all that it adds is its own work.
compile_time_step() {
    # shellcheck disable=SC2016 # the inner shell expands these
    local compile=(bash -c '. "$BENCH_HOME/harness.bash"; cd "$(mktemp -d -p .)"
        bench_compile_step "$@"' bench "$1" "$2" - -O2)
    JOBS=1 "$BENCH_TIMER" together 1 "${compile[@]}" --versus "${compile[@]}" "$3" >seconds
}

report_compile_time() {
    local program=$1 source directory
    source=$(bench_source "$program" new)
    directory=$(bench_cached "$program-compile-time" compile_time_step "$program" "$source" \
        "$BENCH_PLUGIN")
    bench_figure "$program: compile time added by the plugin, without a profile" \
        "$(awk 'NF { printf "%+.1f%%", 100 * ($2 / $1 - 1) }' "$directory/seconds")" "under 3%"
}

for program in $BENCH_PROGRAMS; do
    report_map_size "$program"
    report_compile_time "$program"
done
