#!/usr/bin/env bash
# The rewriter on real programs: their own tests under random layouts, and with a profile, what it
# covers and what it does to the file.  Speed-ups and costs beside BOLT's are among the pipelines.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/peers.bash"
. "$BENCH_HOME/ours.bash"

SEEDS=${BENCH_SEEDS:-1 2 3}

# Each PROGRAM_tests function builds the tests in the current directory, given the source and a
# plain build.  Each PROGRAM_passes function runs them under one seed.

# Lua's test suite is not in its source package, so the workloads' checksums stand in for it.
lua_tests() {
    ln -s "$2" build
}

lua_passes() {
    local shuffled
    shuffled=$(bench_derive lua "$(realpath "$1/build")" "$STALEPROF" rewrite @in -o @out --random="$2")
    bench_same_output lua "$(realpath "$1/build")" "$shuffled"
    cmp <(bench_run lua "$1/build" train) <(bench_run lua "$shuffled" train)
}

sqlite_tests() {
    ln -s "$1" source
    cp "$2/libsqlite3.so" plain.so
    "$CC" -w -I source -I source/test -I source/ext/recover -DSQLITE_STATIC_RANDOMJSON \
        -DSQLITE_OSS_FUZZ source/test/{fuzzcheck,ossfuzz,vt02,fuzzinvariants}.c \
        source/ext/recover/{dbdata,sqlite3recover}.c source/ext/misc/randomjson.c plain.so -lm \
        -o fuzzcheck
    "$CC" -w -I source source/test/speedtest1.c plain.so -o speedtest1
    LD_LIBRARY_PATH=$2 sqlite_hashes . >hashes
    [ -s hashes ]
}

sqlite_hashes() {
    local set
    for set in main cte orm fp; do
        "$1/speedtest1" --testset "$set" --size 5 --verify :memory: | grep 'Verification Hash'
    done
}

sqlite_passes() {
    "$STALEPROF" rewrite "$1/plain.so" -o libsqlite3.so --random="$2"
    export LD_LIBRARY_PATH=$PWD
    sqlite_hashes "$1" | cmp - "$1/hashes"
    "$1/fuzzcheck" --quiet "$1"/source/test/fuzzdata[1456].db
}

zstd_tests() {
    local test
    "$CC" -O1 -c "$1"/programs/{datagen,util,timefn}.c
    for test in fuzzer zstreamtest; do
        "$CC" -O1 -w -I "$1/lib" -I "$1/programs" -I "$1/lib/common" -I "$1/lib/compress" \
            "$1/tests/"{$test,seqgen,external_matchfinder}.c ./*.o "$2"/objects/*.o -pthread -Wl,-q \
            -o "$test"
    done
}

zstd_passes() {
    local test
    for test in fuzzer zstreamtest; do
        "$STALEPROF" rewrite "$1/$test" -o "$test" --random="$2"
        "./$test" -s"$2" -t1 -i40 --no-big-tests
    done
}

report_own_tests() {
    local program=$1 source build tests seed passed=0
    source=$(bench_source "$program" new)
    build=$(bench_build "$program" new -O2 -g)
    tests=$(bench_cached "$program-tests" "${program}_tests" "$source" "$build")
    for seed in $SEEDS; do
        bench_cached "$program-shuffled-tests" "${program}_passes" "$tests" "$seed" "$STALEPROF" >/dev/null
        passed=$((passed + 1))
    done
    bench_figure "$program: random layouts that pass its tests" "$passed" "all $(wc -w <<<"$SEEDS")"
}

stripped_size() {
    local copy
    copy=$(mktemp)
    strip -o "$copy" "$1"
    stat -c %s "$copy"
    rm "$copy"
}

# statistic BUILD REGEX: the last column of that row of --dyno-stats
statistic() {
    awk -v row="^  $2" '$0 ~ row { print $NF; exit }' "$1/step.log"
}

report_rewriting() {
    local program=$1 build growth
    build=$(pipeline_rewriter "$program" old)
    growth=$(awk -v old="$(stripped_size "$(bench_binary "$program" "$build/step.parent")")" \
        -v new="$(stripped_size "$(bench_binary "$program" "$build")")" \
        'BEGIN { printf "%+.2f%%", 100 * (new - old) / old }')
    bench_figure "$program: samples in functions that were rewritten" \
        "$(statistic "$build" rewritten)" "at least 99%"
    bench_figure "$program: stripped size after rewriting" "$growth" "at most +3%"
    build=$(pipeline_both "$program" old)
    bench_figure "$program: taken branches, rewriting after the plugin" \
        "$(statistic "$build" 'taken branches')" "fewer"
}

for program in $BENCH_PROGRAMS; do
    report_own_tests "$program"
    report_rewriting "$program"
done
