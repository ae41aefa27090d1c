#!/usr/bin/env bash
# The rewriter on real AArch64 programs, under qemu-user: what it covers, the taken branches that it
# and BOLT save from one recording, and the programs' tests under random layouts with PAC and BTI
# enforced.  None of this tells speed.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/aarch64.bash"

bench_arm_have || exit 0

BOLT=${BOLT:-llvm-bolt-22}
PERF2BOLT=${PERF2BOLT:-perf2bolt-22}
SEEDS=${BENCH_SEEDS:-1 2}

# saving PROGRAM PLAIN BUILD: the percentage of PLAIN's taken branches that BUILD does without
saving() {
    local percent
    percent=$(bench_arm_saving branches "$@")
    printf '%.3f%%' "$percent"
}

bolt_counts_step() {
    "$STALEPROF" convert "$1" --binary="$2" --format=preagg -o traces.txt
    "$3" "$2" --pa -p traces.txt -o profile.fdata
}

# bolted PROGRAM BUILD PROFILE: without --strict, BOLT leaves the main loop of Lua as it is
bolted() {
    local counts
    counts=$(bench_cached "$1-arm-bolt" bolt_counts_step "$3" "$(bench_binary "$1" "$2")" "$PERF2BOLT")
    bench_derive "$1" "$2" "$BOLT" @in -o @out --data="$counts/profile.fdata" \
        --reorder-blocks=ext-tsp --reorder-functions=cdsort --split-functions --split-all-cold \
        --split-eh --strict --dyno-stats
}

report_layout() {
    local program=$1 plain profile ours direct peer target=
    plain=$(bench_arm_build "$program" old -O2 "$ARM_PLUGIN")
    profile=$(bench_arm_record "$program" "$plain")
    ours=$(bench_derive "$program" "$plain" "$STALEPROF" rewrite @in -o @out --data="$profile" \
        --dyno-stats -v=1)
    direct=$(bench_derive "$program" "$plain" "$STALEPROF" rewrite @in -o @out --data="$profile" \
        --plt=none)
    bench_figure "$program: samples in functions that were rewritten, on Arm" \
        "$(awk '/^  rewritten/ { print $NF; exit }' "$ours/step.log")" "at least 99%"
    if bench_have BOLT "$BOLT" "$PERF2BOLT"; then
        peer=$(bolted "$program" "$plain" "$profile")
        target="at least BOLT's $(saving "$program" "$plain" "$peer")"
    fi
    bench_figure "$program: taken branches saved on Arm" "$(saving "$program" "$plain" "$ours")" "$target"
    bench_figure "$program: the same with --plt=none" "$(saving "$program" "$plain" "$direct")" "$target"
}

# Each PROGRAM_tests function builds the program's own tests in the current directory, given the
# source and a guarded build.  Each PROGRAM_results function runs them, given that directory, a
# shuffled build or the guarded one, and a command that does to a file what was done to the build.

# Lua's test suite is not in its source package, so the workloads stand in for it.
lua_tests() {
    :
}

lua_results() {
    bench_arm_run lua "$2" untrained 0.02
}

sqlite_tests() {
    ln -s "$1" source
    "$ARM_CC" -w -I source -I source/test -I source/ext/recover -DSQLITE_OSS_FUZZ -DSQLITE_CORE \
        source/test/{fuzzcheck,ossfuzz,vt02,fuzzinvariants}.c \
        source/ext/recover/{dbdata,sqlite3recover}.c "$2/libsqlite3.so" -lm -o fuzzcheck
    "$ARM_CC" -w -I source source/test/speedtest1.c "$2/libsqlite3.so" -o speedtest1
}

sqlite_results() {
    local set
    for set in main cte orm fp; do
        arm_run -E "LD_LIBRARY_PATH=$2" "$1/speedtest1" --testset "$set" --size 1 --verify :memory: |
            grep 'Verification Hash'
    done
    arm_run -E "LD_LIBRARY_PATH=$2" "$1/fuzzcheck" --quiet "$1"/source/test/fuzzdata[46].db >&2
}

zstd_tests() {
    local test
    "$ARM_CC" "$ARM_FLAGS" -O1 -c "$1"/programs/{datagen,util,timefn}.c
    for test in fuzzer zstreamtest; do
        "$ARM_CC" "$ARM_FLAGS" -O1 -w -I "$1/lib" -I "$1/programs" -I "$1/lib/common" \
            -I "$1/lib/compress" "$1/tests/"{$test,seqgen,external_matchfinder}.c ./*.o \
            "$2"/objects/*.o -pthread "${ARM_GUARDED[@]}" -Wl,-q -o "$test"
    done
}

# A first test other than 0 leaves out the basic ones, which would take minutes here.
zstd_results() {
    local test
    for test in fuzzer zstreamtest; do
        "${@:3}" "$1/$test" "$test"
        arm_run "./$test" -s1 -t1 -i10 --no-big-tests >&2
    done
}

tests_step() {
    . "$ROOT/testsuite/aarch64/tools.bash"
    "$1_tests" "${@:2}"
}

# results_step PROGRAM TESTS BUILD COMMAND...
results_step() {
    . "$ROOT/testsuite/aarch64/tools.bash"
    {
        bench_arm_run "$1" "$3" train 0.02
        bench_arm_run "$1" "$3" measure 0.02
        "$1_results" "${@:2}"
    } >results
}

# Every second layout is stripped as well.
# shellcheck disable=SC2016 # for the inner shell
shuffle_script='"$0" rewrite "$2" -o "$3" --random="$1" && { [ $(($1 % 2)) = 1 ] || aarch64-linux-gnu-strip "$3"; }'

# expect_killed PROGRAM BUILD pads|signing STATUS
expect_killed() {
    local bare status=0
    # shellcheck disable=SC2016 # for the inner shell
    bare=$(bench_derive "$1" "$2" bash -c '. "$ROOT/testsuite/aarch64/tools.bash"
        arm_without "$0" "$1" >"$2" && chmod +x "$2"' "$3" @in @out)
    (ulimit -c 0 && bench_arm_run "$1" "$bare" measure 0.02) >/dev/null 2>&1 || status=$?
    [ $status = "$4" ] || bench_die "$1 ends with status $status without its $3, so that is not enforced"
}

report_own_tests() {
    local program=$1 guarded tests expected seed shuffled results passed=0
    guarded=$(BENCH_LDFLAGS=${ARM_GUARDED[*]} bench_arm_build "$program" old -O2 "$ARM_PLUGIN")
    tests=$(bench_cached "$program-arm-tests" tests_step "$program" \
        "$(bench_source "$program" old)" "$guarded")
    expected=$(bench_cached "$program-arm-results" results_step "$program" "$tests" "$guarded" cp)
    for seed in $SEEDS; do
        local shuffle=(bash -c "$shuffle_script" "$STALEPROF" "$seed")
        shuffled=$(bench_derive "$program" "$guarded" "${shuffle[@]}" @in @out)
        expect_killed "$program" "$shuffled" pads 132
        expect_killed "$program" "$shuffled" signing 139
        results=$(bench_cached "$program-arm-results" results_step "$program" "$tests" "$shuffled" \
            "${shuffle[@]}")
        cmp "$expected/results" "$results/results" || bench_die "$shuffled gives other results"
        passed=$((passed + 1))
    done
    bench_figure "$program: random layouts that pass on Arm, with PAC and BTI" "$passed" \
        "all $(wc -w <<<"$SEEDS")"
}

for program in $BENCH_PROGRAMS; do
    report_layout "$program"
    report_own_tests "$program"
done
