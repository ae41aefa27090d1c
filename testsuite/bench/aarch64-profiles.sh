#!/usr/bin/env bash
# How well the profile of an old release serves the new one on AArch64, under qemu-user: how near
# its counts come to exact ones, from either processor to either, and how many instructions it
# saves.  None of this tells speed.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/aarch64.bash"

bench_arm_have || exit 0

# A workload's mix of jobs changes with its length, so all runs here have the same.
BENCH_ARM_SCALE=$BENCH_ARM_TRAIN

# A build that serves only for its counts is made with this, which is far quicker than -O2.  Shapes
# are taken before any optimisation.
QUICK=${BENCH_ARM_QUICK:--Og}

# build_for x86|arm PROGRAM RELEASE FLAG...: prints a build with the plugin
build_for() {
    if [ "$1" = arm ]; then
        bench_arm_build "${@:2:3}" "$ARM_PLUGIN" "${@:5}"
    else
        bench_build "${@:2:3}" "$BENCH_PLUGIN" "${@:5}"
    fi
}

# exact_step x86|arm PROGRAM BUILD SCALE
exact_step() {
    . "$ROOT/testsuite/aarch64/tools.bash"
    bench_command "$2" "$3" train "$4"
    if [ "$1" = arm ]; then
        mkdir counts # a library maps its counters before the sampler could make this
        ARM_OVERHEAD=1 arm_sample "$PWD/counts" "${BENCH_COMMAND[@]}" >output
        ls counts/exact-*
        "$STALEPROF" convert counts -o profile.afdo
    else
        "$STALEPROF" record -q -o profile.afdo -- "${BENCH_COMMAND[@]}" >output
    fi
}

# exact_profile x86|arm PROGRAM RELEASE
exact_profile() {
    local counting
    counting=$(build_for "$@" "$QUICK" "$BENCH_ARG-exact")
    echo "$(bench_cached "$2-$1-exact" exact_step "$1" "$2" "$counting" "$BENCH_ARM_TRAIN" \
        "$(bench_workload_digest "$2")")/profile.afdo"
}

# report_recording PROGRAM ARM_PROFILE: against exact counts of the release that was recorded
report_recording() {
    local truth overlap
    truth=$(exact_profile arm "$1" old)
    overlap=$("$STALEPROF" overlap --json "$2" "$truth" | jq -e .edge_overlap)
    bench_figure "$1: edge overlap of an Arm recording with its exact counts" \
        "$(printf '%.1f%%' "$overlap")" "at least 85%"
}

# overlap_on x86|arm PROGRAM PROFILE: of the counts that the new release is given, with its own
overlap_on() {
    local truth fitted
    truth=$(exact_profile "$1" "$2" new)
    fitted=$(build_for "$1" "$2" new "$QUICK" "$BENCH_ARG-profile=$3")
    "$STALEPROF" overlap --json "$(bench_binary "$2" "$fitted")" "$truth" | jq -e .edge_overlap
}

# ratio PART WHOLE: as "0.990 (89.1/90.0)"
ratio() {
    awk "BEGIN { printf \"%.3f (%.1f/%.1f)\", $1 / $2, $1, $2 }"
}

# report_overlaps PROGRAM ARM_PROFILE
report_overlaps() {
    local old from_x86 at_home abroad
    at_home=$(overlap_on arm "$1" "$2")
    abroad=$(overlap_on x86 "$1" "$2")
    bench_figure "$1: edge overlap on Arm, new release from the old" \
        "$(printf '%.1f%%' "$at_home")"
    bench_figure "$1: overlap of that recording, on x86-64 over on Arm" \
        "$(ratio "$abroad" "$at_home")"
    old=$(build_for x86 "$1" old -O2)
    from_x86=$(BENCH_TRAIN=2 bench_record "$1" "$old")
    at_home=$(overlap_on x86 "$1" "$from_x86")
    abroad=$(overlap_on arm "$1" "$from_x86")
    bench_figure "$1: overlap of an old x86-64 recording, on Arm over on x86-64" \
        "$(ratio "$abroad" "$at_home")" "at least 0.95"
}

gcda_step() {
    . "$ROOT/testsuite/aarch64/tools.bash"
    GCOV_PREFIX=$PWD bench_arm_run "$1" "$2" train "$3" >output
}

# instrumented_build PROGRAM: the new release, with fresh counts from -fprofile-generate
instrumented_build() {
    local training counts
    training=$(bench_arm_build "$1" new -O2 -fprofile-generate=/gcda)
    counts=$(bench_cached "$1-arm-gcda" gcda_step "$1" "$training" "$BENCH_ARM_TRAIN" \
        "$(bench_workload_digest "$1")")
    bench_arm_build "$1" new -O2 -fprofile-use="$counts/gcda" -Werror=missing-profile
}

# report_instructions PROGRAM ARM_PROFILE
report_instructions() {
    local plain build fresh stale
    plain=$(bench_arm_build "$1" new -O2)
    build=$(instrumented_build "$1")
    fresh=$(bench_arm_saving instructions "$1" "$plain" "$build")
    build=$(build_for arm "$1" new -O2 "$BENCH_ARG-profile=$2")
    stale=$(bench_arm_saving instructions "$1" "$plain" "$build")
    bench_figure "$1: % of instructions saved, old recording over fresh -fprofile-use" \
        "$(ratio "$stale" "$fresh")" "at least 0.9"
}

for program in $BENCH_PROGRAMS; do
    build=$(build_for arm "$program" old -O2)
    profile=$(bench_arm_record "$program" "$build")
    report_recording "$program" "$profile"
    report_overlaps "$program" "$profile"
    report_instructions "$program" "$profile"
done
