#!/usr/bin/env bash
# A program notices nothing of recorders that come, and go by timeout, Ctrl-C or kill -9.
. "$ROOT/testsuite/sampler/attach.bash"

build server
attaches=${ATTACHES:-40}
serve ./server threads
"$ROOT/testsuite/sampler/attach-often" "$attaches" $served 3>&- >totals
expect_match totals "^$attaches attaches, [1-9][0-9]* with a profile"
stop_serving
expect_nothing_noticed

for scenario in alone deaf alarmed; do
    serve ./server $scenario
    staleprof record --overhead=50 --pid=$served --duration=1 -o p.afdo 3>&-
    stop_serving
    expect_nothing_noticed
    expect_known_work p.afdo
done

# Each recorder has to find out anew that the thread blocks what it seems not to.
serve ./server listening
for _ in $(seq 15); do
    staleprof record -q --raw --overhead=100 --pid=$served --duration=0.05 -o p.afdo 3>&- 2>summary ||
        expect_match summary 'no samples'
done
stop_serving
expect_nothing_noticed

# Of a thousand ignored signals, one may fall in the instant of which the manual warns.
serve ./server pestered
staleprof record --overhead=50 --pid=$served --duration=1 -o p.afdo 3>&-
stop_serving
expect_match rest "^[012]${NOTHING_NOTICED#0}$"
expect_known_work p.afdo

# Without perf_event_open there is no clock to send a signal.
build forbid
./forbid true || skip "cannot install a seccomp filter"
serve ./server deaf
./forbid staleprof record --overhead=50 --pid=$served --duration=1 -o p.afdo 3>&- 2>summary
stop_serving
expect_nothing_noticed
expect_known_work p.afdo
expect_match summary 'perf_event_open is not allowed'
expect_equal "$(query p.afdo .method)" 'run-ahead, thread CPU clock'

serve ./server waiting
./forbid staleprof record --overhead=50 --pid=$served --duration=1 -o p.afdo 3>&-
stop_serving
expect_nothing_noticed
