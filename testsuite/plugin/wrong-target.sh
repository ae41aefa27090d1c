#!/usr/bin/env bash
# The same release of GCC for another target is told so, and does not crash.
. "$ROOT/testsuite/plugin/plugin.bash"

cross=aarch64-linux-gnu-gcc-12
need_programs "$cross"
echo 'int main(void) { return 0; }' >x.c
expect_failure 1 'was built for .*; build it again' "$cross" -O2 -S x.c "$PLUGIN"
expect_no_match stderr 'internal compiler error'
