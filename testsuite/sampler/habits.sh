#!/usr/bin/env bash
# What a program does with signals, descriptors and its directory works as without the sampler.
. "$ROOT/testsuite/sampler/sampler.bash"

build habits
for scenario in handlers own-profiler blocked blocked-in-the-kernel closed-descriptors \
    no-interruptions kept-state long-jumps; do
    expect_unchanged ./habits "$scenario"
done
