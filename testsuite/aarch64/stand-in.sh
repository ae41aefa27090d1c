#!/usr/bin/env bash
# The empty library for 32-bit children is written by hand, and must survive a package's strip.
. "$ROOT/testsuite/aarch64/aarch64.bash"

"$ARM_CC" -c "$ROOT/runtime/sampler/aarch64/foreign.s" -o stand-in.o
"${ARM_BINUTILS}objcopy" -O binary -j .data stand-in.o before.so
"${ARM_BINUTILS}strip" --remove-section=.comment --strip-unneeded before.so -o after.so 2>complaints
expect_empty "$(cat complaints)"
readelf -Wld after.so >headers
expect_match headers '\(STRTAB\)'
expect_equal "$(cat headers)" "$(readelf -Wld before.so)"
