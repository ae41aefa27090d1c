#!/usr/bin/env bash
# What the plugin costs a build: compile time, and the size of the probe map.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/peers.bash"
. "$BENCH_HOME/ours.bash"

# section_bytes ELF REGEX
section_bytes() {
    size -A "$1" | awk -v pattern="$2" '$1 ~ pattern { sum += $2 } END { print sum }'
}

report_map_size() {
    local program=$1 plain mapped map debug
    plain=$(bench_build "$program" old -O2 -g)
    mapped=$(profiled_build "$program" old)
    map=$(section_bytes "$(bench_binary "$program" "$mapped")" '^[.]debug[.]staleprof')
    debug=$(section_bytes "$(bench_binary "$program" "$plain")" '^[.]debug_')
    bench_figure "$program: the probe map as a share of -g's output" \
        "$((100 * map / debug))%" "under 25%"
}

# From GCC's own timers, whose lines read "NAME : USER (N%) SYSTEM (N%) ...".
report_compile_time() {
    local program=$1 profile objects share
    profile=$(our_profile "$program" old)
    objects=$(JOBS=1 bench_objects "$program" new -O2 "$BENCH_PLUGIN" "$BENCH_ARG-profile=$profile" \
        -ftime-report)
    share=$(sed 's/([^)]*)//g' "$objects/step.log" | awk -F : '{ split($2, seconds, " ") }
        /^ plugin / { own += seconds[1] + seconds[2] }
        /^ TOTAL / { total += seconds[1] + seconds[2] }
        END { printf "%.1f%%", 100 * own / total }')
    bench_figure "$program: the plugin's own share of compile time, with the stale profile" \
        "$share" "under 3%"
}

for program in $BENCH_PROGRAMS; do
    report_map_size "$program"
    report_compile_time "$program"
done
