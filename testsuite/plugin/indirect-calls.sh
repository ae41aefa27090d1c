#!/usr/bin/env bash
# A call through a pointer that mostly has one target is promoted, and stays recordable.
. "$ROOT/testsuite/plugin/plugin.bash"

train p.afdo "$CC" -O2 "$PROGRAMS/machine.c"
for generation in 1 2; do
    train "$generation.afdo" "$CC" -O2 "$ARG-profile=p.afdo" "$PROGRAMS/machine.c"
    body_of sampled run >run.s
    expect_match run.s '<triple>'
    expect_no_match run.s '<halve>'
    cp "$generation.afdo" p.afdo
done

"$CC" -O2 -fno-vpt "$PLUGIN" "$ARG-profile=p.afdo" "$PROGRAMS/machine.c" -o unpromoted
body_of unpromoted run >run.s
expect_no_match run.s '<triple>'
