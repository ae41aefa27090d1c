# Builds, trains and times the benchmark programs.  Sourced by the scripts beside it.
#
# A PROGRAM is described by a file in programs/.  Its RELEASE is "old" or "new", and its WORKLOAD
# "train", "measure" or "untrained".  A BUILD is a directory of the cache that holds the linked
# program.  Functions that make something print its path, and make it only once.
#
#   old=$(bench_build lua old -O2 "$BENCH_PLUGIN")
#   profile=$(bench_record lua "$old")
#   new=$(bench_build lua new -O2 "$BENCH_PLUGIN" "$BENCH_ARG-profile=$profile")
#   plain=$(bench_build lua new -O2)
#   bench_compare lua "$plain" "$new"
#
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
set -euo pipefail
shopt -s inherit_errexit

export LC_ALL=C
BENCH_HOME=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
ROOT=${BENCH_HOME%/*/*}
BUILD=$(realpath -m "${BUILD:-$ROOT/build}")
BENCH_CACHE=$(realpath -m "${BENCH_CACHE:-$ROOT/build/bench/cache}")
BENCH_RESULTS=$(realpath -m "${BENCH_RESULTS:-$ROOT/build/bench/results}")
BENCH_PROGRAMS=${BENCH_PROGRAMS:-lua sqlite zstd}
# No constant of staleprof is chosen by looking at the programs that are held out.
BENCH_TUNING='lua sqlite zstd python redis ninja'
BENCH_HELD_OUT='postgres perl'
# These do not follow bench_with, since an earlier build may lack them.
BENCH_TOOLS=$BUILD/testsuite/bench
BENCH_COMPARER=$BUILD/staleprof
BENCH_SHUFFLE=$BUILD/testsuite/bench/shuffle
BENCH_PLUGIN=-fplugin=$BUILD/staleprof.so
BENCH_ARG=-fplugin-arg-staleprof
STALEPROF=$BUILD/staleprof
export BENCH_HOME ROOT BUILD BENCH_CACHE BENCH_RESULTS BENCH_PROGRAMS BENCH_PLUGIN
export BENCH_TOOLS BENCH_COMPARER
export BENCH_ARG STALEPROF CC=${CC:-gcc} CXX=${CXX:-g++} JOBS=${JOBS:-$(nproc)}

for bench_file in "$BENCH_HOME"/{cache,wrapped}.bash "$BENCH_HOME"/programs/*.bash; do
    # shellcheck source=/dev/null
    . "$bench_file"
done

bench_say() {
    echo "bench: $*" >&2
}

bench_die() {
    bench_say "$*"
    exit 1
}

# bench_have PEER COMMAND...: true if all the commands are installed, else says what is skipped
bench_have() {
    local peer=$1 command
    shift
    for command; do
        if ! command -v "$command" >/dev/null; then
            bench_say "skipping $peer: $command is not installed"
            return 1
        fi
    done
}

# bench_have_x86 WHAT: true on that processor, else says what is skipped
bench_have_x86() {
    [ "$(uname -m)" != x86_64 ] || return 0
    bench_say "skipping $1: it is for x86-64"
    return 1
}

# On Arm /proc/cpuinfo has only numbers, whose names lscpu knows, and cores may be of several kinds.
# A virtual machine may give several generations one name, so the numbers are added.
bench_machine() {
    local model numbers
    numbers=$(lscpu | sed -n 's/^ *\(CPU family\|Model\): *//p' | paste -sd /)
    model=$(lscpu | sed -n 's/^ *Model name: *\([^ -].*\)/\1/p' | sort -u | paste -sd +)
    echo "${model:-$(uname -m)}${numbers:+ ($numbers)}, $(nproc) cores"
}

# Prints the last commit that changed the product, with a "+" if it has been edited since.
bench_commit() {
    local product=(include plugin runtime) commit
    if [ -n "${BENCH_COMMIT:-}" ]; then
        echo "$BENCH_COMMIT"
    elif commit=$(git -C "$ROOT" log -1 --format=%h -- "${product[@]}" 2>/dev/null); then
        git -C "$ROOT" diff --quiet HEAD -- "${product[@]}" || commit+=+
        echo "$commit"
    else
        echo unknown
    fi
}

# bench_with BUILD COMMAND...: runs the command with another build of staleprof
bench_with() {
    BUILD=$1 STALEPROF=$1/staleprof BENCH_PLUGIN=-fplugin=$1/staleprof.so "${@:2}"
}

# bench_source PROGRAM RELEASE: prints the source tree
bench_source() {
    echo "$(bench_cached "$1-$2-source" "$1_fetch" "$2" "$("$1_identity" "$2")")/tree"
}

# bench_fetch RELEASE PACKAGE [OLD_SUITE NEW_SUITE]: unpacks Debian's source into ./tree, as
# upstream shipped it
bench_fetch() {
    local suite=${3:-bookworm}
    [ "$1" = old ] || suite=${4:-trixie}
    "$BENCH_HOME/fetch" "$BENCH_CACHE/apt" "$suite" "$2" tree --skip-patches
}

# bench_compile_each FLAG... < SOURCES: compiles into the current directory
bench_compile_each() {
    xargs -P "$JOBS" -I '{}' "$CC" "$@" -c '{}'
}

# Sources are reached through a link, and gcda names lose the directory, so that the peers that
# depend on paths see the same ones in both releases.
bench_compile_step() {
    local program=$1 source=$2 flags=("${@:4}")
    ln -s "$source" source
    if [[ " ${flags[*]}" =~ \ -fprofile-(use|generate) ]]; then
        flags+=("-fprofile-prefix-path=$PWD")
    fi
    "${program}_compile" "${flags[@]}"
}

# bench_objects PROGRAM RELEASE FLAG...: prints the directory of the objects that $CC made
bench_objects() {
    local program=$1 release=$2 source recipe
    source=$(bench_source "$program" "$release")
    recipe="$("$CC" --version | sed -n 1p) $(declare -f "${program}_compile")"
    bench_cached "$program-$release-objects" bench_compile_step "$program" "$source" "$recipe" \
        "${@:3}"
}

# bench_driver PROGRAM: prints the C source, if any, that a build needs to run its workloads
bench_driver() {
    find "$BENCH_HOME/workloads" -name "$1.c" -exec cat {} +
}

bench_link_step() {
    local program=$1 objects=$2 order=$3
    ln -s "$objects" objects
    BENCH_ORDER=$order "${program}_link" "${@:5}" -Wl,-q
}

# bench_build PROGRAM RELEASE FLAG...: prints the build.  The flags serve both to compile and to
# link.  $BENCH_ORDER picks a link order (0 is the natural one), and $BENCH_LDFLAGS adds link flags.
bench_build() {
    local program=$1 release=$2 objects link_flags recipe
    objects=$(bench_objects "$@")
    read -ra link_flags <<<"${BENCH_LDFLAGS:-}"
    recipe="$(declare -f "${program}_link") $(bench_driver "$program" | bench_digest)"
    bench_cached "$program-$release" bench_link_step "$program" "$objects" "${BENCH_ORDER:-0}" \
        "$recipe" "${@:3}" "${link_flags[@]}"
}

# bench_binary PROGRAM BUILD: prints the ELF file that is being optimised
bench_binary() {
    echo "$2/$("$1_binary" "$2")"
}

# bench_text_bytes PROGRAM BUILD
bench_text_bytes() {
    size -A "$(bench_binary "$1" "$2")" | awk '$1 ~ /\.text/ { sum += $2 } END { print sum }'
}

bench_derive_step() {
    local program=$1 build=$2 input output command
    input=$(bench_binary "$program" "$build")
    output=$PWD${input#"$build"}
    find "$build" -mindepth 1 -maxdepth 1 ! -name 'step.*' -exec cp -al -t . {} +
    rm "$output"
    ln -s "$build" step.parent
    command=("${@:3}")
    command=("${command[@]/#@in/"$input"}")
    bench_cost step.tool-cost "${command[@]/#@out/"$output"}"
}

# bench_derive PROGRAM BUILD COMMAND...: prints a copy of the build whose binary COMMAND has made,
# with the words @in and @out for the two files.  Its file step.tool-cost is as bench_cost writes.
bench_derive() {
    bench_cached "$1-derived" bench_derive_step "$@"
}

# bench_command PROGRAM BUILD WORKLOAD [SCALE]: sets the array BENCH_COMMAND.  A run takes
# about SCALE seconds, 1 by default, and may be a fraction.
bench_command() {
    "$1_command" "$2" "$3" "${4:-1}"
}

# bench_run PROGRAM BUILD WORKLOAD [SCALE]
bench_run() {
    bench_command "$@"
    "${BENCH_COMMAND[@]}"
}

# bench_workload_digest PROGRAM [WORKLOAD]: changes whenever the workload does, by default the
# training
bench_workload_digest() {
    bench_command "$1" build "${2:-train}"
    bench_key "${BENCH_COMMAND[@]}"
}

bench_record_step() {
    bench_command "$1" "$2" train "$3"
    "$STALEPROF" record -o profile.afdo "${@:7}" -- "${BENCH_COMMAND[@]}" >output
}

# bench_record PROGRAM BUILD [OPTION]...: prints the profile of $BENCH_TRAIN seconds of training.
# With no option the rate is high, so that a short run stands for a long one in production.
bench_record() {
    local program=$1 build=$2 directory
    shift 2
    [ $# -gt 0 ] || set -- --overhead=100
    directory=$(bench_cached "$program-profile" bench_record_step "$program" "$build" \
        "${BENCH_TRAIN:-8}" "$(bench_workload_digest "$program")" "$STALEPROF" \
        "$BUILD/libstaleprof-sampler.so" "$@")
    echo "$directory/profile.afdo"
}

bench_output_step() {
    bench_run "$1" "$2" "$3" >output
    [ -s output ] || bench_die "the workload of $1 printed nothing"
}

# bench_same_output PROGRAM BUILD BUILD [WORKLOAD]: fails unless the workload, by default the
# measuring one, prints the same
bench_same_output() {
    local workload=${4:-measure} digest first second
    digest=$(bench_workload_digest "$1" "$workload")
    first=$(bench_cached "$1-output" bench_output_step "$1" "$2" "$workload" "$digest")
    second=$(bench_cached "$1-output" bench_output_step "$1" "$3" "$workload" "$digest")
    cmp "$first/output" "$second/output" >&2 || bench_die "$3 does not print what $2 prints"
}

# bench_quote WORD...: prints a command for sh, which becomes that program
bench_quote() {
    printf exec
    printf " '%s'" "${@//\'/\'\\\'\'}"
}

# bench_time TIMING ROUNDS BASELINE COMMAND: prints the two commands' times in each round, and then
# an empty line
bench_time() {
    "$BENCH_COMPARER" compare --times --timing="$1" --rounds="$2" "$3" "$4"
    echo
}

# bench_summarize < TIMES: prints "SPEEDUP LOW HIGH" in percent, over one or more of those
bench_summarize() {
    "$BENCH_TOOLS/summarize"
}

# bench_rounds PROGRAM BASELINE BUILD [WORKLOAD]: checks the output, then prints $BENCH_ROUNDS pairs
# of CPU times, as bench_time does
bench_rounds() {
    local workload=${4:-measure} baseline_command
    bench_same_output "$@"
    bench_command "$1" "$2" "$workload"
    baseline_command=$(bench_quote "${BENCH_COMMAND[@]}")
    bench_command "$1" "$3" "$workload"
    bench_time "${BENCH_TIMING:-together}" "${BENCH_ROUNDS:-15}" "$baseline_command" \
        "$(bench_quote "${BENCH_COMMAND[@]}")"
}

# bench_compare PROGRAM BASELINE BUILD [WORKLOAD]: prints "SPEEDUP LOW HIGH" in percent
bench_compare() {
    bench_rounds "$@" | bench_summarize
}

# bench_cost FILE COMMAND...: runs it, and writes "CPU_SECONDS WALL_SECONDS PEAK_KIB" to FILE
bench_cost() {
    "$BENCH_TOOLS/cost" "$@"
}

# bench_figure WHAT VALUE [TARGET]: prints a row of text, and keeps it for doc/benchmarks.md under
# the name of the running script
bench_figure() {
    printf '%-68s %20s   %s\n' "$1" "$2" "${3:+target: $3}"
    mkdir -p "$BENCH_RESULTS"
    jq -nc --arg part "$(basename "$0" .sh)" --arg what "$1" --arg value "$2" \
        --arg target "${3:-}" --arg machine "$(bench_machine)" --arg commit "$(bench_commit)" \
        '$ARGS.named' >>"$BENCH_RESULTS/figures.jsonl"
}
