#!/usr/bin/env bash
# The sampler: its overhead, its accuracy against exact counts, and its emulator against the
# processor.  SAMPLER_SECONDS is the length of a recording, and SAMPLER_STEPS the number of
# instructions to single-step, of which half are random.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/sampling.bash"

TOOLS=$BUILD/testsuite/sampler
SAMPLER=$BUILD/libstaleprof-sampler.so
SAMPLER_STEPS=${SAMPLER_STEPS:-10000000}

reals_binary() {
    echo reals
}

reals_command() {
    BENCH_COMMAND=("$1/reals" "$3")
}

reals_step() {
    "$CC" -O2 -g "$1" -lm -o reals
}

build_of() {
    if [ "$1" = reals ]; then
        bench_cached reals reals_step "$ROOT/testsuite/sampler/programs/reals.c"
    else
        bench_build "$1" new -O2 -g
    fi
}

report_accuracy() {
    local program=$1 build=$2 profile full overlap
    profile=$(BENCH_TRAIN=$SAMPLER_SECONDS bench_record "$program" "$build" --method=run-ahead)
    full=$("$STALEPROF" show --json "$profile" |
        jq '.releases[0] | 100 * .input["bursts of full length"] / .samples')
    bench_figure "$program: bursts that run their full length" "$(printf %.1f%% "$full")" \
        "at least 98%"
    bench_have "exact edge counts" valgrind || return 0
    overlap=$(edge_overlap "$program" "$build" "$profile")
    bench_figure "$program: edge overlap with exact counts, $SAMPLER_SECONDS s at the default rate" \
        "$overlap%" "at least 90%"
}

overhead_step() {
    bench_command "$1" "$2" train 3
    bench_time together "$4" "$(bench_quote env "${BENCH_COMMAND[@]}")" \
        "$(bench_quote env LD_PRELOAD="$3" STALEPROF_DIR="$PWD/samples" "${BENCH_COMMAND[@]}")" >seconds
    rm -r samples
}

report_overhead() {
    local directory
    directory=$(bench_cached "$1-overhead" overhead_step "$1" "$2" "$SAMPLER" "${BENCH_ROUNDS:-15}")
    bench_figure "$1: CPU time added by sampling at the default rate" \
        "$(added_time <"$directory/seconds")" "at most 2%"
}

# Any difference fails the step.  The workload is long enough never to end first.
follow_step() {
    bench_command "$1" "$2" train 1000
    STEPS=$4 LD_PRELOAD=$3 "${BENCH_COMMAND[@]}" 2>&1 >/dev/null | tee totals
}

random_step() {
    "$1" 2 "$2" | tee totals
}

# report_agreement WHAT STEP_DIRECTORY
report_agreement() {
    bench_figure "$1: instructions equal to single-stepping" "$(cut -d ' ' -f 1 "$2/totals")" \
        "no difference"
}

read -ra programs <<<"$BENCH_PROGRAMS reals"
for program in "${programs[@]}"; do
    build=$(build_of "$program")
    report_accuracy "$program" "$build"
    report_overhead "$program" "$build"
    bench_have_x86 "single-stepping $program" || continue
    followed=$(bench_cached "$program-stepping" follow_step "$program" "$build" \
        "$TOOLS/stepper/follow.so" $((SAMPLER_STEPS / 2 / ${#programs[@]})))
    report_agreement "$program" "$followed"
done
bench_have_x86 "single-stepping random instructions" || exit 0
followed=$(bench_cached random-stepping random_step "$TOOLS/stepper/random" $((SAMPLER_STEPS / 2)))
report_agreement "random instructions" "$followed"
