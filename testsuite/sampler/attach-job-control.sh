#!/usr/bin/env bash
# Under record --pid a program stops, goes on and ends as it would alone; a stopped recorder does
# not hold it up.
. "$ROOT/testsuite/sampler/attach.bash"

build plain
./plain 1000000 &
busy=$!
trap 'kill -9 $busy 2>/dev/null || true' EXIT
# In a group of its own, or the kernel might drop SIGTSTP.
set -m
start_recording --pid=$busy
set +m

cpu_time() {
    awk '{ print $14 }' /proc/$busy/stat
}

for _ in 1 2 3 4 5; do
    kill -STOP $busy
    wait_for_state $busy T
    before=$(cpu_time)
    sleep 0.1
    expect_equal "$(cpu_time)" "$before"
    kill -CONT $busy
    wait_for_state $busy R

    kill -TSTP $recorder
    wait_for_state $recorder T
    expect_match /proc/$busy/status '^TracerPid:.0$'
    kill -CONT $recorder
    sleep 0.05
done

kill -USR1 $busy
status=0
wait $busy || status=$?
expect_equal $status $((128 + $(kill -l USR1)))
finish_recording
expect_known_work p.afdo
