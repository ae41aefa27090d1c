#!/usr/bin/env bash
# What a profile of 100,000 functions adds to a small compile, and what the commands need for it.
# The functions are made up, around a real recording of the file that is compiled.
. "$(dirname "$0")/harness.bash"

FUNCTIONS=100000
ROUNDS=${BENCH_ROUNDS:-21}

# make_profiles COMPILER PLUGIN COMMAND INFLATER SOURCE FUNCTIONS
make_profiles() {
    cp "$5" ledger.c
    "$1" -O2 -DRELEASE=1 -fplugin="$2" ledger.c -o probes
    "$1" -O2 -DRELEASE=1 -g ledger.c -o lines
    local level
    for level in probes lines; do
        "$3" record --quiet --overhead=25 -o "small-$level.afdo" -- "./$level"
        "$3" convert "small-$level.afdo" --binary="$level" -o "small-$level.afdo"
        "$4" "small-$level.afdo" "$level" "$6" "$level.afdo"
    done
}

# cpu_time SOURCE FLAG...: compiles once, and prints the seconds
cpu_time() {
    bench_cost cost "$CC" -O2 -DRELEASE=2 -S -o /dev/null "$@"
    cut -d ' ' -f 1 cost
}

# added_time SOURCE PROFILE FLAG...: the median of what the plugin with PROFILE takes beyond FLAGS
added_time() {
    local round
    for ((round = 0; round < ROUNDS; round++)); do
        echo "$(cpu_time "$1" "$BENCH_PLUGIN" "$BENCH_ARG-profile=$2") $(cpu_time "$1" "${@:3}")"
    done | awk '{ printf "%.1f ms\n", 1000 * ($1 - $2) }' | sort -n | sed -n "$(((ROUNDS + 1) / 2))p"
}

# command_cost COMMAND...
command_cost() {
    bench_cost cost "$STALEPROF" "$@" >/dev/null
    awk '{ printf "%.1f s, %d MB", $1, $3 / 1024 }' cost
}

profiles=$(bench_cached store make_profiles "$CC" "$BUILD/staleprof.so" "$STALEPROF" \
    "$BUILD/testsuite/store/inflate_profile" "$ROOT/testsuite/store/programs/ledger.c" "$FUNCTIONS")
cd "$profiles"

echo 'int twice(int x) { return 2 * x; }' >new.c
for level in probes lines; do
    bench_figure "100,000 functions by $level: CPU time added to a file of new code" \
        "$(added_time new.c "$level.afdo")" 'under 20 ms'
    bench_figure "the same for a hot file, with the passes that a profile turns on" \
        "$(added_time ledger.c "$level.afdo")" 'under 20 ms'
    bench_figure "the part of that which a profile of the file alone does not cost" \
        "$(added_time ledger.c "$level.afdo" "$BENCH_PLUGIN" "$BENCH_ARG-profile=small-$level.afdo")"
done
bench_figure 'size of the profile of 100,000 functions with probes' \
    "$(($(wc -c <probes.afdo) / 1000000)) MB"
bench_figure 'show, on that profile' "$(command_cost show probes.afdo)"
bench_figure 'merge of that profile with itself' "$(command_cost merge probes.afdo probes.afdo -o /dev/null)"
