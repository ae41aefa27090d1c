#!/usr/bin/env bash
# A step runs once for each content of its files, and a failed step is never taken for done.
. "$ROOT/testsuite/common.bash"

BENCH_CACHE=$PWD/cache
. "$ROOT/testsuite/bench/harness.bash"
export RUNS=$PWD/runs

copy_step() {
    echo run >>"$RUNS"
    cp "${1#*=}" copy
    touch finished
}

echo one >input
cp input twin
bench_cached step copy_step "--file=$PWD/input" >first &
bench_cached step copy_step "--file=$PWD/twin" >second
wait $!
cmp first second
expect_equal "$(wc -l <runs)" 1

echo two >input
expect_equal "$(cat "$(bench_cached step copy_step "--file=$PWD/input")/copy")" two

for _ in 1 2; do
    expect_failure 1 'failed to make step' bench_cached step copy_step "--file=$PWD/absent"
done
expect_equal "$(wc -l <runs)" 4
