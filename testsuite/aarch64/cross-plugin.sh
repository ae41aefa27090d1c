#!/usr/bin/env bash
# The plugin is not tied to x86: a cross compiler takes a profile that was recorded here.
. "$ROOT/testsuite/plugin/plugin.bash"
. "$ROOT/testsuite/aarch64/aarch64.bash"

train p.afdo "$CC" -O2 "$PROGRAMS/machine.c"
arm_cc -O2 -fchecking=2 "$ARM_PLUGIN" "$ARG-profile=p.afdo" \
    -c "$PROGRAMS/machine.c"
expect_equal "$(section_of machine.o run)" .text.hot
expect_equal "$(section_of machine.o serve_for_ever)" .text.unlikely
arm_cc machine.o -o machine
staleprof report --min-match=99 machine >/dev/null

arm_cc -O2 -c "$PROGRAMS/machine.c" -o plain.o
arm_cc -O2 "$ARM_PLUGIN" -c "$PROGRAMS/machine.c" -o probed.o
cmp <(readelf -x .text plain.o) <(readelf -x .text probed.o)
