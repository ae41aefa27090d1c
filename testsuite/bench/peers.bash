# The pipelines of other tools, each with the best flags that its documentation gives.
#
# A pipeline function takes PROGRAM PROFILED: it builds the new release with a profile of the release
# PROFILED, and prints the build.  Those that BOLT follows also take the release to build, and flags.
# shellcheck shell=bash

export BOLT=${BOLT:-llvm-bolt-22} PERF2BOLT=${PERF2BOLT:-perf2bolt-22} CLANG=${CLANG:-clang-19}
export PROFGEN=${PROFGEN:-llvm-profgen-19} CREATE_GCOV=${CREATE_GCOV:-create_gcov}

# The assembler does for every jump what our plugin does for the hot ones.
export PAD_ALL_JUMPS=-Wa,-mbranches-within-32B-boundaries

# The inlining limits of our plugin, and no "rep movs" for a copy whose size the profile has seen.
export TUNED_FLAGS="--param=max-inline-insns-auto=80 --param=max-inline-insns-single=300
    --param=inline-heuristics-hint-percent=600 --param=inline-min-speedup=8
    -mstringop-strategy=libcall"

# A program says that it is large by having a function PROGRAM_is_large.  It then does without debug
# information, and by default has only the main rows.
is_large() {
    declare -F "$1_is_large" >/dev/null && "$1_is_large"
}

pipeline_O2() {
    bench_build "$1" new -O2
}

pipeline_control() {
    bench_derive "$1" "$(pipeline_O2 "$1")" cp @in @out
}

pipeline_padded() {
    bench_build "$1" new -O2 "$PAD_ALL_JUMPS"
}

pipeline_O3() {
    bench_build "$1" new -O3
}

# The passes that -fprofile-use turns on, without the profile.
pipeline_fdo_flags() {
    bench_build "$1" new -O2 -funroll-loops -fpeel-loops -ftracer -finline-functions -fipa-cp \
        -fipa-cp-clone -fipa-bit-cp -fpredictive-commoning -fsplit-loops -funswitch-loops \
        -fgcse-after-reload -ftree-loop-vectorize -ftree-slp-vectorize -fvect-cost-model=dynamic \
        -ftree-loop-distribute-patterns -ftree-loop-distribution -floop-interchange \
        -floop-unroll-and-jam -fversion-loops-for-strides
}

# mapped_build PROGRAM RELEASE [FLAG]...: the code of plain -O2, with a probe map.  The packaged
# create_gcov cannot read DWARF 5.
mapped_build() {
    local debug=(-gdwarf-4)
    ! is_large "$1" || debug=()
    bench_build "$1" "$2" -O2 "${debug[@]}" "$BENCH_PLUGIN" "${@:3}"
}

# The build that is sampled for every GCC pipeline.
profiled_build() {
    BENCH_ORDER=0 mapped_build "$@"
}

instrumented_step() {
    GCOV_PREFIX=$PWD bench_run "$1" "$2" train 2 >output
}

# instrumented_counts PROGRAM PROFILED FLAG...
instrumented_counts() {
    local build
    build=$(BENCH_ORDER=0 bench_build "$@" -fprofile-generate=/gcda)
    bench_cached "$1-gcda" instrumented_step "$1" "$build" "$(bench_workload_digest "$1")"
}

# instrumented_build PROGRAM PROFILED BUILT MODE [FLAG]...: MODE is -flto or empty.  The flags must
# act only after GCC has read the counts, since all variants share those.
instrumented_build() {
    local counts tolerance=(-Wno-coverage-mismatch)
    counts=$(instrumented_counts "$1" "$2" -O2 ${4:+"$4"})
    # Old counts that happen to pass the checksum of changed code are an error without this.
    [ "$2" = "$3" ] || tolerance+=(-fprofile-correction)
    bench_build "$1" "$3" -O2 ${4:+"$4"} "${@:5}" -fprofile-use="$counts/gcda" "${tolerance[@]}"
}

pipeline_instrumented() {
    instrumented_build "$1" "$2" "${3:-new}" '' "${@:4}"
}

pipeline_instrumented_tuned() {
    # shellcheck disable=SC2086 # several words
    pipeline_instrumented "$1" "$2" "${3:-new}" $TUNED_FLAGS "${@:4}"
}

pipeline_instrumented_padded() {
    pipeline_instrumented "$1" "$2" new "$PAD_ALL_JUMPS"
}

pipeline_lto() {
    bench_build "$1" new -O2 -flto
}

pipeline_lto_instrumented() {
    instrumented_build "$1" "$2" new -flto
}

traces_step() {
    local program=$1 build profile
    build=$(BENCH_ORDER=0 "${@:3}")
    profile=$(bench_record "$program" "$build")
    ln -s "$(bench_binary "$program" "$build")" binary
    ln -s "$profile" profile.afdo
}

# traces PROGRAM COMMAND...: records the build that the command prints, and prints a directory with
# links to its binary and profile.  These are the very samples that our own pipelines get, but they
# are kept when staleprof is rebuilt, so that the peers need not be built again.
traces() {
    bench_cached "$1-traces" traces_step "$1" "$(peer_setting "$1")" "${@:2}"
}

# All that a peer's samples depend on.
peer_setting() {
    "$STALEPROF" --version
    "$CC" --version
    echo "$(bench_source "$1" old) $(bench_source "$1" new) $(bench_workload_digest "$1")"
    echo "${BENCH_TRAIN:-} $(declare -f bench_record | bench_digest)"
}

# export_traces TRACES FORMAT OUTPUT
export_traces() {
    "$STALEPROF" convert "$1/profile.afdo" --binary="$1/binary" --format="$2" -o "$3"
}

gcov_version() {
    case $("$CC" -dumpversion) in
    11*) echo 1 ;;
    1[2-5]*) echo 2 ;;
    *) echo 3 ;;
    esac
}

# The packaged create_gcov writes only version 1, which is then encoded anew without loss.
run_create_gcov() {
    if [ "$(command -v "$CREATE_GCOV")" -ef /usr/bin/create_gcov ]; then
        "$CREATE_GCOV" "$@" --gcov=version1.afdo --gcov_version=1
        "$STALEPROF" convert version1.afdo --format="afdo-v$(gcov_version)" -o profile.afdo
    else
        "$CREATE_GCOV" "$@" --gcov=profile.afdo --gcov_version="$(gcov_version)"
    fi
}

autofdo_samples_step() {
    bench_command "$1" "$2" train "${BENCH_TRAIN:-8}"
    perf record -q -N -e cpu-clock:u -F 10000 -o perf.data -- "${BENCH_COMMAND[@]}" >output
    run_create_gcov --binary="$(bench_binary "$1" "$2")" --profile=perf.data --use_lbr=false
}

autofdo_traces_step() {
    export_traces "$1" autofdo-text traces.txt
    run_create_gcov --binary="$(realpath "$1/binary")" --profile=traces.txt --profiler=text
}

pipeline_autofdo_samples() {
    local build directory
    build=$(BENCH_ORDER=0 bench_build "$1" "$2" -O2 -gdwarf-4)
    directory=$(bench_cached "$1-autofdo" autofdo_samples_step "$1" "$build" "$CREATE_GCOV" \
        "$(peer_setting "$1")")
    bench_build "$1" new -O2 -g -fauto-profile="$directory/profile.afdo"
}

pipeline_autofdo_traces() {
    local traces directory
    traces=$(traces "$1" profiled_build "$1" "$2")
    directory=$(bench_cached "$1-autofdo" autofdo_traces_step "$traces" "$CREATE_GCOV")
    bench_build "$1" "${3:-new}" -O2 -g -fauto-profile="$directory/profile.afdo" "${@:4}"
}

pipeline_autofdo_padded() {
    pipeline_autofdo_traces "$1" "$2" new "$PAD_ALL_JUMPS"
}

# YAML, unlike fdata, has the hashes that stale matching needs.
bolt_profile_step() {
    export_traces "$1" preagg traces.txt
    "$PERF2BOLT" "$(realpath "$1/binary")" --pa -p traces.txt -o profile.fdata -w profile.yaml
}

# On Intel's models from Skylake to Comet Lake a jump that touches a 32-byte line is slow.  GCC's
# -march=native is no guide: it takes later models that it does not know for one of these.
has_jump_erratum() {
    grep -q GenuineIntel /proc/cpuinfo && grep -qE '^model\s*: (78|85|94|142|158|165|166)$' /proc/cpuinfo
}

# bolt PROGRAM TRACES BUILD: without --strict, BOLT skips the main loops of Lua and SQLite
bolt() {
    local directory padding=()
    if has_jump_erratum; then
        padding=(--x86-branches-within-32B-boundaries)
    fi
    directory=$(bench_cached "$1-bolt" bolt_profile_step "$2" "$PERF2BOLT")
    bench_derive "$1" "$3" "$BOLT" @in -o @out --data="$directory/profile.yaml" --strict \
        --reorder-blocks=ext-tsp --reorder-functions=cdsort --split-functions --split-all-cold \
        --split-eh --icf=safe --infer-stale-profile --match-profile-with-function-hash \
        --match-with-call-graph --update-debug-sections --dyno-stats "${padding[@]}"
}

pipeline_bolt() {
    local traces build
    traces=$(traces "$1" profiled_build "$1" "$2")
    build=$(mapped_build "$1" new)
    bolt "$1" "$traces" "$build"
}

# then_bolt PIPELINE PROGRAM PROFILED: BOLT's profile is of the profiled release as that pipeline
# built it.  BOLT leaves alone some functions that GCC has split, and asks for this flag.
then_bolt() {
    local traces build unsplit=-fno-reorder-blocks-and-partition
    traces=$(traces "$2" "$1" "$2" "$3" "$3" $unsplit)
    build=$("$1" "$2" "$3" new $unsplit)
    bolt "$2" "$traces" "$build"
}

pipeline_instrumented_bolt() {
    then_bolt pipeline_instrumented "$@"
}

pipeline_instrumented_tuned_bolt() {
    then_bolt pipeline_instrumented_tuned "$@"
}

pipeline_autofdo_bolt() {
    then_bolt pipeline_autofdo_traces "$@"
}

clang_build() {
    CC=$CLANG CXX=${CLANG/clang/clang++} bench_build "$@"
}

clang_probes_build() {
    clang_build "$1" "$2" -O2 -g -fdebug-info-for-profiling -fpseudo-probe-for-profiling "${@:3}"
}

clang_profile_step() {
    export_traces "$1" llvm-unsymbolized traces.txt
    "$PROFGEN" --binary="$(realpath "$1/binary")" --unsymbolized-profile=traces.txt \
        --output=profile.prof
}

pipeline_clang_O2() {
    clang_build "$1" new -O2
}

pipeline_clang() {
    local traces directory
    traces=$(traces "$1" clang_probes_build "$1" "$2")
    directory=$(bench_cached "$1-clang" clang_profile_step "$traces" "$PROFGEN")
    clang_probes_build "$1" new -fprofile-sample-use="$directory/profile.prof" \
        -fsample-profile-use-profi -mllvm -salvage-stale-profile -mllvm -salvage-unused-profile
}
