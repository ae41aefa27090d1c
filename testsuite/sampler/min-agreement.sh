#!/usr/bin/env bash
# --min-agreement fails a recording that has too little data, and still writes its profile.
. "$ROOT/testsuite/sampler/sampler.bash"

build plain
expect_failure 2 'needs a percentage from 0 to 100' staleprof record --min-agreement=101 true
expect_failure 2 'cannot judge what perf records' \
    staleprof record --min-agreement=80 --method=perf true
expect_failure 1 'too little data: --min-agreement needs 500 samples, and there are [0-9]+; run' \
    staleprof record -q --overhead=10 --min-agreement=50 -o few.afdo -- ./plain 100
expect_known_work few.afdo

staleprof record --overhead=100 --min-agreement=90 -o p.afdo -- ./plain 1500
expect_failure 1 'agree to [0-9.]+%, below --min-agreement=100; run for longer' \
    staleprof record -q --overhead=100 --min-agreement=100 -o p.afdo -- ./plain 1500
