#!/usr/bin/env bash
# What a profile of 100,000 functions adds to a small compile, and what the commands need for it.
# The functions are made up, around a real recording of the file that is compiled.
. "$(dirname "$0")/harness.bash"

FUNCTIONS=100000
ROUNDS=21

# make_profiles COMPILER PLUGIN COMMAND INFLATER SOURCE
make_profiles() {
    cp "$5" ledger.c
    "$1" -O2 -DRELEASE=1 -fplugin="$2" ledger.c -o probes
    "$1" -O2 -DRELEASE=1 -g ledger.c -o lines
    local level
    for level in probes lines; do
        "$3" record --quiet --overhead=25 -o small.afdo -- "./$level"
        "$3" convert small.afdo --binary="$level" -o small.afdo
        "$4" small.afdo "$level" "$FUNCTIONS" "$level.afdo"
    done
}

# compile_time FLAG...: prints the median CPU time in milliseconds
compile_time() {
    local round TIMEFORMAT='%3U %3S'
    for ((round = 0; round < ROUNDS; round++)); do
        { time "$CC" -O2 -DRELEASE=2 "$@" -S ledger.c -o /dev/null; } 2>&1
    done | awk '{ print 1000 * ($1 + $2) }' | sort -n | sed -n "$(((ROUNDS + 1) / 2))p"
}

# command_cost COMMAND...
command_cost() {
    bench_cost cost "$STALEPROF" "$@" >/dev/null
    awk '{ printf "%.1f s, %d MB", $1, $3 / 1024 }' cost
}

cd "$(bench_cached store make_profiles "$CC" "$BUILD/staleprof.so" "$STALEPROF" \
    "$BUILD/testsuite/store/inflate_profile" "$ROOT/testsuite/store/programs/ledger.c")"

plain=$(compile_time)
for level in probes lines; do
    added=$(($(compile_time "$BENCH_PLUGIN" "$BENCH_ARG-profile=$level.afdo") - plain))
    bench_figure "CPU time added to a $plain ms compile, 100,000 functions by $level" "$added ms" \
        'under 20 ms'
done
bench_figure 'size of the profile of 100,000 functions with probes' \
    "$(($(wc -c <probes.afdo) / 1000000)) MB"
bench_figure 'show, on that profile' "$(command_cost show probes.afdo)"
bench_figure 'merge of that profile with itself' "$(command_cost merge probes.afdo probes.afdo -o /dev/null)"
