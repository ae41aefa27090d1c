#!/usr/bin/env bash
# The part of "convert" that reads the binary: its speed beside create_gcov and perf2bolt when the
# samples are already summed, and how much of our fdata and YAML BOLT applies.  formats.sh measures
# large perf.data files.
. "$(dirname "$0")/harness.bash"

work=$(mktemp -d "$BENCH_CACHE/convert.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

# cpu_of COMMAND...
cpu_of() {
    bench_cost cost "$@" >log 2>&1 || bench_die "$(cat log)"
    cut -d ' ' -f 1 cost
}

# compare PEER THEIR_SECONDS FORMAT INPUT
compare() {
    local ours
    ours=$(cpu_of "$STALEPROF" convert "$4" --binary="$binary" --format="$3" -o converted)
    bench_figure "$program: convert against $1, summed branches" \
        "$(awk -v theirs="$2" -v ours="$ours" \
            'BEGIN { printf "%.1f times (%.2f s, %.2f s)", theirs / ours, ours, theirs }')" \
        "at least 3 times as fast"
}

# applied PROFILE: the instructions that BOLT takes to have run.  It drops a stale function whole.
applied() {
    llvm-bolt-22 "$binary" -data="$1" -dyno-stats -o /dev/null 2>&1 |
        awk '/: executed instructions/ && !seen++ { print $1 }'
}

for program in $BENCH_PROGRAMS; do
    build=$(bench_build "$program" old -O2 -gdwarf-4)
    binary=$(bench_binary "$program" "$build")
    profile=$(bench_record "$program" "$build")
    for format in autofdo-text preagg fdata yaml; do
        "$STALEPROF" convert "$profile" --binary="$binary" --format="$format" -o "ours.$format" 2>log
    done
    if bench_have create_gcov create_gcov; then
        theirs=$(cpu_of create_gcov -binary="$binary" -profile=ours.autofdo-text -profiler=text \
            -gcov=peer.afdo -gcov_version=1)
        compare create_gcov "$theirs" afdo-v1 ours.autofdo-text
    fi
    bench_have BOLT perf2bolt-22 llvm-bolt-22 || continue
    theirs=$(cpu_of perf2bolt-22 "$binary" --pa -p ours.preagg -o peer.fdata)
    compare perf2bolt "$theirs" fdata ours.preagg
    whole=$(applied peer.fdata)
    for format in fdata yaml; do
        bench_figure "$program: what BOLT applies of our $format, against perf2bolt's fdata" \
            "$(awk -v part="$(applied "ours.$format")" -v whole="$whole" \
                'BEGIN { printf "%.1f%%", 100 * part / whole }')" "at least 95%"
    done
done
