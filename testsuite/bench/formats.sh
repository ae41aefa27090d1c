#!/usr/bin/env bash
# How fast "convert" is beside create_gcov and perf2bolt, and how much memory a huge input needs.
#
# The perf.data files have branch stacks of depth 32.  They are random walks over a recording of
# Lua, so that a machine without LBR can make them.
. "$(dirname "$0")/harness.bash"

MAKER=$BUILD/testsuite/formats/make_perf_data
SPEED_SAMPLES=${FORMATS_SAMPLES:-250000} # 200 MB
HUGE_SAMPLES=${FORMATS_HUGE_SAMPLES:-2500000} # 2 GB

build=$(bench_build lua old -O2 -gdwarf-4)
binary=$(bench_binary lua "$build")
profile=$(bench_record lua "$build")
work=$(mktemp -d "$BENCH_CACHE/formats.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
"$STALEPROF" convert "$profile" --binary="$binary" --format=autofdo-text -o walk.txt 2>log

# make_perf_data file|pipe SAMPLES
make_perf_data() {
    local offset size
    read -r offset size < <(readelf -lW "$binary" | awk '$1 == "LOAD" && / R E / { print $2, $5 }')
    "$MAKER" "$1" "$2" walk.txt "$binary" 0x555500000000 "$offset" $(((size + 4095) / 4096 * 4096))
}

# cpu_of OUTPUT COMMAND...: the least CPU time of three runs
cpu_of() {
    local _
    for _ in 1 2 3; do
        bench_cost cost "${@:2}" >log 2>&1 || bench_die "$(cat log)"
        [ "$(wc -c <"$1")" -gt 2000 ] || bench_die "$2 wrote next to nothing: $(cat log)"
        cut -d ' ' -f 1 cost
    done | sort -n | sed -n 1p
}

# compare PEER THEIR_SECONDS OUR_SECONDS
compare() {
    bench_figure "convert against $1, $(($(wc -c <lbr.data) / 1000000)) MB of branch stacks" \
        "$(awk -v theirs="$2" -v ours="$3" \
            'BEGIN { printf "%.1f times (%.2f s, %.2f s)", theirs / ours, ours, theirs }')" \
        "at least 3 times as fast"
}

# peak_memory HOW INPUT
peak_memory() {
    bench_cost cost "$STALEPROF" convert "$2" --binary="$binary" -o ours.afdo 2>log
    bench_figure "memory to convert $((HUGE_SAMPLES * 808 / 1000000)) MB of perf.data $1" \
        "$(awk '{ printf "%.0f MB", $3 * 1024 / 1e6 }' cost)" "under 300 MB"
}

make_perf_data file "$SPEED_SAMPLES" >lbr.data
if bench_have create_gcov create_gcov; then
    theirs=$(cpu_of peer.afdo create_gcov -binary="$binary" -profile=lbr.data -gcov=peer.afdo -gcov_version=1)
    ours=$(cpu_of ours.afdo "$STALEPROF" convert lbr.data --binary="$binary" --format=afdo-v1 -o ours.afdo)
    compare create_gcov "$theirs" "$ours"
fi
if bench_have perf2bolt perf2bolt-22 perf; then
    theirs=$(cpu_of peer.fdata perf2bolt-22 "$binary" -p lbr.data -o peer.fdata)
    ours=$(cpu_of ours.fdata "$STALEPROF" convert lbr.data --binary="$binary" --format=fdata -o ours.fdata)
    compare perf2bolt "$theirs" "$ours"
fi

make_perf_data file "$HUGE_SAMPLES" >lbr.data
peak_memory "from a file" lbr.data
peak_memory "gzipped, from a pipe" <(gzip -1 <lbr.data)
