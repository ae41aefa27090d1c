#!/usr/bin/env bash
# A user's own program goes through the pipelines into JSON, a table and a chart.
. "$ROOT/testsuite/common.bash"

need_programs jq
mkdir old new
cp "$ROOT/testsuite/install/programs/app.c" old
sed 's/count_steps/path_length/' old/app.c >new/app.c
# shellcheck disable=SC2016 # the benchmark expands $CC
export OLD_TREE=old NEW_TREE=new BUILD_COMMAND='$CC -c app.c && $CC app.o -o app' BINARY=app \
    TRAIN=./app MEASURE='./app small' UNTRAINED='./app other' \
    BENCH_PROGRAMS=own BENCH_CACHE=$PWD/cache \
    BENCH_RESULTS=$PWD/results ORDERS='0 1' ROUNDS=1 AGES=stale
run=$ROOT/testsuite/bench/run

PIPELINES='control instrumented bolt both' BOLT=absent-bolt "$run" 2>stderr
expect_match stderr 'skipping BOLT: absent-bolt is not installed'
expect_equal "$(jq -c '[.rows[] | [.pipeline, .age, .orders]]' results/benchmarks.json)" \
    '[["control","none",2],["instrumented","stale",2],["both","stale",2]]'
expect_match results/tables.md '^\| staleprof plugin and rewriter \| stale \| [-+][0-9]+\.[0-9] \('
jq -e 'all(.rows[]; .untrained.speedup)' results/benchmarks.json
expect_match results/benchmarks.svg '>staleprof plugin and rewriter</text>'

# shellcheck disable=SC2016 # the workload's shell expands this
MEASURE='echo $PWD' PIPELINES=control expect_failure 1 'does not print what' "$run"
PIPELINES=warp expect_failure 1 "no pipeline 'warp'" "$run"
BINARY='' expect_failure 1 'set BINARY' "$run"
BINARY=other PIPELINES=control expect_failure 1 'check BINARY' "$run"
