# Cross-builds the small benchmark programs for AArch64, and runs them under qemu-user.  That shows
# correctness, accuracy and counts of instructions, never speed.  Source it after harness.bash.
#
#   old=$(bench_arm_build lua old -O2 "$ARM_PLUGIN")
#   profile=$(bench_arm_record lua "$old")
#   new=$(bench_arm_build lua new -O2 "$ARM_PLUGIN" "$BENCH_ARG-profile=$profile")
#   bench_arm_run lua "$new" measure 0.1
#
# shellcheck shell=bash
. "$ROOT/testsuite/aarch64/tools.bash"

# The scales of training, and of the runs in which QEMU counts.
BENCH_ARM_TRAIN=${BENCH_ARM_TRAIN:-0.5}
BENCH_ARM_SCALE=${BENCH_ARM_COUNTED:-0.1}

# bench_arm_have: true if all is there, else says what is skipped
bench_arm_have() {
    bench_have AArch64 "$ARM_CC" qemu-aarch64
}

# bench_arm_build PROGRAM RELEASE FLAG...: as bench_build, with Debian's flags for arm64
bench_arm_build() {
    CC=$ARM_CC CXX=$ARM_CXX bench_build "$@" "$ARM_FLAGS"
}

# bench_arm_run PROGRAM BUILD WORKLOAD [SCALE]: takes some ten times as long as bench_run
bench_arm_run() {
    bench_command "$@"
    arm_run "${BENCH_COMMAND[@]}"
}

bench_arm_sample_step() {
    . "$ROOT/testsuite/aarch64/tools.bash"
    bench_command "$1" "$2" train "$3"
    ARM_OVERHEAD=100 arm_sample "$PWD/samples" "${BENCH_COMMAND[@]}" >output
}

# bench_arm_samples PROGRAM BUILD: prints the sampler's directory, after training
bench_arm_samples() {
    echo "$(bench_cached "$1-arm-samples" bench_arm_sample_step "$1" "$2" \
        "$BENCH_ARM_TRAIN" "$(bench_workload_digest "$1")" "$ARM_SAMPLER")/samples"
}

bench_arm_convert_step() {
    "$1" convert "$2" --binary="$3" -o profile.afdo
}

# bench_arm_record PROGRAM BUILD: prints the profile of that training
bench_arm_record() {
    local samples
    samples=$(bench_arm_samples "$1" "$2")
    echo "$(bench_cached "$1-arm-profile" bench_arm_convert_step "$STALEPROF" "$samples" \
        "$(bench_binary "$1" "$2")")/profile.afdo"
}

bench_arm_count_step() {
    . "$ROOT/testsuite/aarch64/tools.bash"
    bench_command "$1" "$2" measure "$3"
    arm_run -plugin "$4,count=$5" -d plugin -D count "${BENCH_COMMAND[@]}" >output
}

# bench_arm_count instructions|branches PROGRAM BUILD: prints a directory with the measuring
# workload's "output", and the "count", which includes the C library's
bench_arm_count() {
    local counter
    counter=$(bench_cached qemu-counter "$CC" -O2 -shared -fPIC \
        "$ROOT/testsuite/aarch64/qemu_counter.c" -o counter.so)
    bench_cached "$2-arm-count" bench_arm_count_step "$2" "$3" "$BENCH_ARM_SCALE" \
        "$counter/counter.so" "$1" "$(bench_workload_digest "$2" measure)"
}

# bench_arm_saving instructions|branches PROGRAM PLAIN BUILD: the percentage of PLAIN's that BUILD
# does without
bench_arm_saving() {
    local before after
    before=$(bench_arm_count "$1" "$2" "$3")
    after=$(bench_arm_count "$1" "$2" "$4")
    cmp "$before/output" "$after/output" >&2 || bench_die "$4 does not print what $3 prints"
    awk "BEGIN { print 100 - 100 * $(cat "$after/count") / $(cat "$before/count") }"
}
