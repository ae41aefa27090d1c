#!/usr/bin/env bash
# Sampling from outside: what it costs Redis, how good its profiles are, and that a server notices
# nothing.  ATTACH_ROWS picks among the four functions at the end.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/peers.bash"
. "$BENCH_HOME/ours.bash"
. "$BENCH_HOME/sampling.bash"

# attached_script STALEPROF OPTION...: a script for sh that becomes its arguments, while a recorder
# attaches to it.  That is an orphan, so that its time is not counted, and is free of any pinning.
attached_script() {
    local record
    record=$(bench_quote taskset -c "0-$(($(nproc --all) - 1))" "$1" record "${@:2}")
    echo "( (sleep 0.05; $record --pid=\$\$) >>record.log 2>&1 & ); exec \"\$@\""
}

# wait_for_profiles COUNT: of the recorders of that script
wait_for_profiles() {
    # shellcheck disable=SC2016 # the inner shell expands this
    timeout 60 sh -c 'until [ "$(grep -c "^staleprof: wrote" record.log)" -ge "$0" ]
        do sleep 0.1; done' "$1"
}

overhead_step() {
    bench_command redis "$1" train 2
    bench_time together "$3" "$(bench_quote sh -c 'exec "$@"' sh "${BENCH_COMMAND[@]}")" \
        "$(bench_quote sh -c "$(attached_script "$2" -o /dev/null)" sh "${BENCH_COMMAND[@]}")" >seconds
    wait_for_profiles "$3"
}

delays_step() {
    local side servers=()
    for side in plain attached; do
        "$(bench_binary redis "$1")" --port 0 --unixsocket $side --save '' --logfile /dev/null &
        servers+=($!)
        until [ -S $side ]; do sleep 0.1; done
    done
    # shellcheck disable=SC2064 # the array is gone by then
    trap "kill ${servers[*]}; wait" EXIT
    "$2" record --pid="${servers[1]}" -o /dev/null &
    "$3" latency 10000 plain attached >latency.ms
    "$3" pauses 4000000 attached "${servers[1]}" >pauses.ms
    # Its CPU time over its age, in ticks of 10 ms.
    awk 'NR == 1 { now = 100 * $1 } NR == 2 { printf "%.1f", 100 * ($14 + $15) / (now - $22) }' \
        /proc/uptime /proc/$!/stat >recorder.percent
    kill -INT $!
    wait $!
}

cost() {
    local build directory plain attached median longest
    build=$(pipeline_O2 redis)
    directory=$(bench_cached redis-attach-overhead overhead_step "$build" "$STALEPROF" \
        "${BENCH_ROUNDS:-15}")
    bench_figure "redis, attached at the default rate: CPU time added in the server" \
        "$(added_time <"$directory/seconds")" "at most 2%"
    directory=$(bench_cached redis-attach-delays delays_step "$build" "$STALEPROF" \
        "$BENCH_TOOLS/redis_delays")
    read -r plain attached <"$directory/latency.ms"
    read -r median longest <"$directory/pauses.ms"
    bench_figure "redis, attached: median and longest pause" "$median, $longest ms"
    bench_figure "redis, alone and attached: p99 latency of 100 commands" "$plain, $attached ms"
    bench_figure "redis, attached: share of a processor that record takes" \
        "$(cat "$directory/recorder.percent")%"
}

attached_step() {
    bench_command "$1" "$2" train "$3"
    sh -c "$(attached_script "$5" -o profile.afdo "${@:6}")" sh "${BENCH_COMMAND[@]}" >output
    wait_for_profiles 1
}

# attached_profile PROGRAM BUILD SECONDS [OPTION]...: as bench_record, but through --pid
attached_profile() {
    echo "$(bench_cached "$1-attached" attached_step "${@:1:3}" "$(bench_workload_digest "$1")" \
        "$STALEPROF" "${@:4}")/profile.afdo"
}

by_library() {
    BENCH_TRAIN=$2 bench_record lua "$1" --method=run-ahead
}

by_pid() {
    attached_profile lua "$1" "$2"
}

by_command() {
    BENCH_TRAIN=$2 bench_record lua "$1" --method=auto
}

# report_overlap WHAT BUILD RECORDER [TARGET]: the mean of five recordings, since one differs from
# the next by more than the target allows.  Their lengths tell them apart in the cache.
report_overlap() {
    local more profile overlaps=
    for more in -2 -1 0 1 2; do
        profile=$("$3" "$2" $((SAMPLER_SECONDS + more)))
        overlaps+=$(edge_overlap lua "$2" "$profile")$'\n'
    done
    bench_figure "lua, $1: edge overlap with exact counts" \
        "$(awk 'NF { sum += $1; runs++ } END { printf "%.1f%%", sum / runs }' <<<"$overlaps")" "${4:-}"
}

accuracy() {
    local target="within 2 points of the library's" build
    bench_have "exact edge counts" valgrind musl-gcc || return 0
    build=$(bench_build lua new -O2 -g)
    report_overlap "by the library" "$build" by_library
    report_overlap attached "$build" by_pid "$target"
    build=$(BENCH_LDFLAGS=-static bench_build lua new -O2 -g)
    report_overlap "static, with its C library" "$build" by_command "$target"
    # The macro tells the cache of the other headers.
    build=$(CC=musl-gcc bench_build lua new -O2 -g -DWITH_MUSL)
    report_overlap "with musl" "$build" by_command "$target"
}

# report_gain WHAT PROFILE [TARGET]: of the plugin and the rewriter, over three link orders
report_gain() {
    local order plain tuned times=
    for order in 0 1 2; do
        plain=$(BENCH_ORDER=$order pipeline_O2 redis)
        tuned=$(BENCH_ORDER=$order both redis "$2")
        times+=$(BENCH_ROUNDS=${BENCH_ROUNDS:-7} bench_rounds redis "$plain" "$tuned")$'\n\n'
    done
    bench_figure "redis 7, with the profile of 6 $1: speed-up" \
        "$(bench_summarize <<<"$times" | awk '{ printf "%.1f%% (%.1f to %.1f)", $1, $2, $3 }')" \
        "${3:-}"
}

gain() {
    local build profile
    build=$(profiled_build redis old)
    profile=$(bench_record redis "$build")
    report_gain "by the library" "$profile"
    profile=$(attached_profile redis "$build" "${BENCH_TRAIN:-8}" --overhead=100)
    report_gain attached "$profile" "the library's, within the interval"
}

endurance_step() {
    "$CC" -O2 -g -D_GNU_SOURCE "$1" -pthread -o server
    mkfifo requests replies
    ./server threads <requests >replies &
    exec 3>requests 4<replies
    read -r _ <&4
    PATH=${3%/*}:$PATH "$2" 1000 $! >totals 3>&-
    exec 3>&-
    cat <&4 >noticed
    wait $!
}

endurance() {
    local directory
    directory=$(bench_cached attach-endurance endurance_step \
        "$ROOT/testsuite/sampler/programs/server.c" "$ROOT/testsuite/sampler/attach-often" "$STALEPROF")
    bench_figure "1,000 attaches to a server, ended at random: faults that it notices" \
        "$(tr , '\n' <"$directory/noticed" | awk '{ sum += $1 } END { print sum }')" none
}

for row in ${ATTACH_ROWS:-cost accuracy gain endurance}; do
    "$row"
done
