#!/usr/bin/env bash
# Sampled counts have the true ratio.  The other tests of the sampler allow a wide band around it.
. "$ROOT/testsuite/sampler/sampler.bash"

build plain
staleprof record --overhead=50 --binary=plain -o p.afdo -- ./plain 300
often=$(entries p.afdo often)
seldom=$(entries p.afdo seldom)
echo "$often to $seldom"
expect_true "$seldom > 1000 && $often > 2.9 * $seldom && $often < 3.1 * $seldom"
