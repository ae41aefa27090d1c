#!/usr/bin/env bash
# The demo runs to its end, and prints its commands, the match and three timings.
. "$ROOT/testsuite/common.bash"

ORDERS='0 1' ROUNDS=1 "$ROOT/testsuite/demo/run" work >output
expect_match output '^\$ staleprof record '
expect_equal "$(grep -c '% interval' output)" 3
staleprof report --min-match=80 work/pebble-2 >verdict
expect_match verdict 'probe_for_key'
