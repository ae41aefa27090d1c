#!/usr/bin/env bash
# A unit in which nothing matches is compiled as without a profile.
. "$ROOT/testsuite/plugin/plugin.bash"

train_exactly p.afdo "$CXX" -O2 "$PROGRAMS/figures.cc"
"$CC" -O2 -c "$PROGRAMS/machine.c" -o plain.o
"$CC" -O2 -c "$PROGRAMS/machine.c" "$PLUGIN" "$ARG-profile=p.afdo" 2>stderr
expect_empty "$(cat stderr)"
cmp <(code_of plain.o) <(code_of machine.o)
