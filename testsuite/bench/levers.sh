#!/usr/bin/env bash
# What each transformation is worth: plugin and rewriter with a stale profile, over the same with
# that one turned off.  $LEVERS chooses among them, and $LEVER_PROGRAMS among the tuning programs.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/peers.bash"
. "$BENCH_HOME/ours.bash"

PLUGIN_LEVERS='dominant-case copy-dispatch next-case moves more-targets inline-exported trip-counts
    block-copies padding'
export BENCH_ROUNDS=${ROUNDS:-3}

# build_without LEVER PROGRAM
build_without() {
    local profile build
    profile=$(our_profile "$2" old)
    if [ "$1" = plt ]; then
        build=$(plugin_build "$2" "$profile")
        rewrite "$2" "$profile" "$build" --plt=none
    else
        both "$2" "$profile" "$BENCH_ARG-$1=off"
    fi
}

# code_digest PROGRAM BUILD
code_digest() {
    objcopy -O binary -j '*text*' "$(bench_binary "$1" "$2")" "$work/code"
    bench_digest <"$work/code"
}

# time_lever LEVER PROGRAM: prints the rounds, or nothing if the lever leaves the code as it is
time_lever() {
    local order off on
    for order in ${ORDERS:-0 1 2}; do
        off=$(BENCH_ORDER=$order build_without "$1" "$2")
        on=$(BENCH_ORDER=$order pipeline_both "$2" old)
        [ "$(code_digest "$2" "$off")" != "$(code_digest "$2" "$on")" ] || return 0
        bench_rounds "$2" "$off" "$on"
    done
}

report_lever() {
    local program gain
    for program in ${LEVER_PROGRAMS:-$BENCH_TUNING}; do
        [[ " $BENCH_TUNING " == *" $program "* ]] ||
            bench_die "'$program' is not for tuning; choose from: $BENCH_TUNING"
        time_lever "$1" "$program" >"$work/rounds"
        gain=same
        [ ! -s "$work/rounds" ] || gain=$(bench_summarize <"$work/rounds" | cut -d ' ' -f 1)
        echo "$program $gain"
    done | awk '{ sum += $2; each = each ", " $1 " " ($2 == "same" ? $2 : sprintf("%+.1f", $2)) }
        END { printf "mean %+.1f%s\n", sum / NR, each }'
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for lever in ${LEVERS:-$PLUGIN_LEVERS plt}; do
    gains=$(report_lever "$lever")
    bench_figure "$lever, in %" "$gains" "mean over 0, none under -1"
done
