#!/usr/bin/env bash
# What cannot be attached to is named with the remedy, and an old profile stays whole.
. "$ROOT/testsuite/sampler/attach.bash"

build plain
echo old >p.afdo
for value in '' 0 -1 x 1x 1,,y 99999999999; do
    expect_failure 2 'needs the numbers of processes' staleprof record --pid="$value"
done
for value in 0 -1 nan 1h; do
    expect_failure 2 'needs a number of seconds' staleprof record --duration="$value" true
done

serve ./plain 1 serve
expect_failure 2 "'sleep' cannot be run with --pid" staleprof record --pid=$served sleep 1
expect_failure 2 'only with --method=attach' staleprof record --pid=$served --method=perf
expect_failure 1 'no samples' staleprof record --pid=$served --duration=0.1 -o p.afdo

if have_program strace; then
    strace -qq -o /dev/null -p $served 3>&- &
    until grep -q "^TracerPid:.$!" /proc/$served/status; do sleep 0.02; done
    expect_failure 1 "already traced by process $! \(strace\); detach" \
        staleprof record --pid=$served -o p.afdo
    kill $!
    wait $! || true
fi

if [ "$(id -u)" -eq 0 ] && have_program setpriv; then
    expect_failure 1 "process $served \(plain\): no permission .* CAP_SYS_PTRACE" \
        setpriv --bounding-set=-sys_ptrace staleprof record --pid=$served -o p.afdo
fi

start_recording --pid=$served
rm -r staleprof-*
kill -INT $recorder
wait $recorder && fail "a profile without its samples"
expect_match summary 'it was removed or emptied during the recording; set TMPDIR'

start_recording --pid=$served
stop_serving
wait $recorder && fail "a profile of a process that did nothing"
expect_match summary "ended too soon; .* 'staleprof record -- COMMAND'"
expect_failure 1 "process $served: it has ended, or there is none; check" \
    staleprof record --pid=$served -o p.afdo
expect_equal "$(cat p.afdo)" old
expect_equal "$(echo staleprof-*)" 'staleprof-*'
