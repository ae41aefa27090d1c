#!/usr/bin/env bash
# Random layouts keep a program right under the flags that change the shape of its code.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its compiler flags"

while read -ra flags; do
    echo "${flags[*]}"
    build_control "${flags[@]}"
    shuffle app
    expect_true "$(sed -n 's/.*rewrote \([0-9]*\) of.*/\1/p' messages) >= 3"
done <<'END'
-O0
-O0 -fno-pie -no-pie
-Os
-O3 -funroll-loops -fno-omit-frame-pointer
-O2 -flto -ffunction-sections -Wl,--gc-sections
-O2 -fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2 -Wl,-z,relro,-z,now
-O2 -fcf-protection -Wl,-z,ibt,-z,shstk
-O2 -fcf-protection -fno-pie -no-pie
-O2 -fpatchable-function-entry=5
-O2 -fpatchable-function-entry=4,2
-O2 -mindirect-branch=thunk -mfunction-return=thunk -fcf-protection=none
-O2 -mcmodel=large -fPIE
-O2 -Wl,-z,noseparate-code -Wl,-z,max-page-size=0x200000
-O2 -static
-O2 -static-pie
END
