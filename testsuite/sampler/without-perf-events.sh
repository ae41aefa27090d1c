#!/usr/bin/env bash
# Where perf_event_open is forbidden, another timer serves, and the profile names it.
. "$ROOT/testsuite/sampler/sampler.bash"

build forbid
build habits
./forbid true || skip "cannot install a seccomp filter"
for scenario in handlers no-interruptions; do
    ./habits $scenario >expected
    ./forbid staleprof record --overhead=50 --binary=habits -o p.afdo -- ./habits $scenario >actual
    cmp expected actual
    expect_known_work p.afdo
    expect_equal "$(query p.afdo .method)" 'run-ahead, thread CPU clock'
done
