#!/usr/bin/env bash
# Threads of any life span and stacks of any size are sampled, and notice nothing.
. "$ROOT/testsuite/sampler/sampler.bash"

build threads
for scenario in short-lived cancelled small-stacks alternate-stacks; do
    expect_unchanged ./threads "$scenario"
done

# At the default rate each of these threads ends long before a period is over.
staleprof record --binary=threads -o p.afdo -- ./threads short-lived
expect_known_work p.afdo
