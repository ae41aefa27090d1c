#!/usr/bin/env bash
# -fopt-info and dump=FUNCTION tell what was matched.
. "$ROOT/testsuite/plugin/plugin.bash"

train_exactly p.afdo "$CC" -O2 -DROUNDS=1000 "$PROGRAMS/machine.c"
"$CC" -O2 -c "$PROGRAMS/machine.c" "$PLUGIN" "$ARG-profile=p.afdo" -fopt-info 2>info
expect_match info 'machine.c:[0-9]+:[0-9]+: optimized: staleprof: run.*annotated'
expect_match info 'staleprof: serve_for_ever.*cold'
"$CC" -O2 -c "$PROGRAMS/machine.c" "$PLUGIN" "$ARG-profile=p.afdo" "$ARG-dump=mix" 2>dump
expect_match dump 'note: staleprof: mix'
expect_no_match dump 'staleprof: run'
expect_true "$(grep -c block dump) > 5"
