#!/usr/bin/env bash
# The targets on the line of an indirect call promote it, after the line has moved.
# shellcheck source=testsuite/lines/lines.bash
. "$ROOT/testsuite/lines/lines.bash"
need_x86 "the names of its instructions"

# GCC promotes a call only to a function that it may inline.
sed -i 's/__attribute__((noinline)) static/static/' new.c
"$CC" -O2 "$PLUGIN" "$ARG-profile=tokens.prof" -S new.c
expect_match new.s '(lea|cmp).*often'
sed 's/ often:937500 seldom:62500//' tokens.prof >untargeted.prof
"$CC" -O2 "$PLUGIN" "$ARG-profile=untargeted.prof" -S new.c
expect_no_match new.s '(lea|cmp).*often'
