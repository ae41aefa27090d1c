#!/usr/bin/env bash
# Children are sampled however they are started.
. "$ROOT/testsuite/sampler/sampler.bash"

build processes
for scenario in fork vfork spawn exec shared; do
    expect_unchanged ./processes "$scenario"
done
