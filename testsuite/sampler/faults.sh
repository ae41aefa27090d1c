#!/usr/bin/env bash
# A burst's faults never reach the program, and the program's own all do.
. "$ROOT/testsuite/sampler/sampler.bash"

build faults
for scenario in unmapped unmapped-code guard-page on-alternate-stack truncated-file; do
    expect_unchanged ./faults "$scenario"
    expect_true "$(query p.afdo '.input["bursts ended by a fault"]') > 0"
done
expect_unchanged ./faults generated-code
expect_true "$(query p.afdo '.input["bursts of full length"] / .samples') > 0.9"
