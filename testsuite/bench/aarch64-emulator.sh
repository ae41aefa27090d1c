#!/usr/bin/env bash
# The AArch64 emulator against qemu, and how much of real code it models.  SAMPLER_STEPS is the
# number of instructions to check, at random and again in real programs.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/aarch64.bash"
. "$ROOT/testsuite/aarch64/stepper/stepper.bash"

SAMPLER_STEPS=${SAMPLER_STEPS:-10000000}
PROGRAMS=(lua sqlite zstd)
PROCESSORS=("$WITH_SVE" "$WITHOUT_SVE")

bench_arm_have || exit 0

# A step inherits functions, but not variables.
load_tools() {
    . "$ROOT/testsuite/aarch64/tools.bash"
    . "$ROOT/testsuite/aarch64/stepper/stepper.bash"
}

# Any difference fails a step.  Files among its arguments make it run again when they change.
random_step() {
    load_tools
    on_processor "$2" arm_run "$1" "${@:3}" | tee totals
}

report_random() {
    local processor=$1 directory
    directory=$(bench_cached arm-random-stepping random_step "$ARM_STEPPER/random" "$@")
    bench_figure "random instructions equal to qemu's, as $processor" \
        "$(head -n 1 "$directory/totals")" "no difference"
}

# The workload is long enough never to end first.
follow_step() {
    load_tools
    bench_command "$1" "$2" train 1000
    on_processor "$3" follow "$4" "${BENCH_COMMAND[@]}" | tee totals
}

report_following() {
    local program=$1 build=$2 processor=$3 directory
    local steps=$((SAMPLER_STEPS / ${#PROGRAMS[@]} / ${#PROCESSORS[@]} + 1))
    directory=$(bench_cached "$program-arm-stepping" follow_step "$program" "$build" "$processor" \
        "$steps" "$ARM_STEPPER/follow.so")
    bench_figure "$program: instructions equal to qemu's, as $processor" \
        "$(tail -n 1 "$directory/totals")" "no difference"
}

record_step() {
    load_tools
    bench_command "$1" "$2" train 0.1
    on_processor "$3" arm_sample "$PWD/samples" "${BENCH_COMMAND[@]}" >output
    "$STALEPROF" convert samples --binary="$(bench_binary "$1" "$2")" -o profile.afdo
    rm -r samples
}

report_length() {
    local program=$1 processor=$3 directory full
    directory=$(bench_cached "$program-arm-bursts" record_step "$@" "$ARM_SAMPLER")
    full=$("$STALEPROF" show --json "$directory/profile.afdo" | jq -r '.releases[0] |
        "\(1000 * .input["bursts of full length"] / .samples | floor / 10)% of \(.samples)"')
    bench_figure "$program: bursts that run their full length, as $processor" "$full" "at least 98%"
}

report_coverage() {
    local instructions gaps
    instructions=$(instructions_of "$ARM_LIBRARIES/lib/$1")
    gaps=$(unmodelled <<<"$instructions" | cut -f 2 | sort -u | paste -sd ' ')
    bench_figure "$1: mnemonics not modelled, in $(wc -l <<<"$instructions") instructions" \
        "${gaps:-none}" "only memory tagging"
}

for library in libc.so.6 libm.so.6 libstdc++.so.6; do
    report_coverage "$library"
done
for program in "${PROGRAMS[@]}"; do
    build=$(bench_arm_build "$program" old -O2 "$ARM_PLUGIN")
    for processor in "${PROCESSORS[@]}"; do
        report_length "$program" "$build" "$processor"
        report_following "$program" "$build" "$processor"
    done
done
report_random "$WITH_SVE" 4 $((SAMPLER_STEPS / 2))
report_random "$WITHOUT_SVE" 5 $((SAMPLER_STEPS / 2)) older
