#!/usr/bin/env bash
# A handler runs where it would without the sampler, to the byte, and leaves the same mask behind.
. "$ROOT/testsuite/sampler/sampler.bash"

build handlers -U_FORTIFY_SOURCE
for scenario in jumps cancel-and-exec sizes nested two-at-once disarmed overflows queries; do
    expect_unchanged ./handlers $scenario
done
[ "$PROCESSOR" != aarch64 ] || expect_unchanged ./handlers wide-vectors

build handlers -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
expect_match <(nm handlers) __longjmp_chk
expect_unchanged ./handlers jumps-down
