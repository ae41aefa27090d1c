#!/usr/bin/env bash
# A jump table ends where the next begins, is found behind a thunk, and pins a stranger that it leads
# into.  All of that holds without relocations too.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its assembly"

# expect_understood: the functions may lack room, but nothing else
expect_understood() {
    expect_no_match <(sed '/no room/d' messages) 'left alone: (wide|narrow) at'
}

"$CC" -O2 -fPIE -pie -fno-toplevel-reorder "$PROGRAMS/switches.c" -o app
shuffle app 1 2 3 4 5 6
expect_understood
expect_mended app 'anchors doubts' 'another entry in a jump table'

for flags in '-fno-pie -no-pie -Wl,-q' '-fPIE -pie -Wl,-q' '-fno-pie -no-pie' '-fPIE -pie'; do
    read -ra words <<<"$flags"
    for thunk in thunk-inline thunk; do
        echo "$thunk $flags"
        "$CC" -O2 -fcf-protection=none -mindirect-branch=$thunk -fjump-tables "${words[@]}" \
            "$PROGRAMS/switches.c" -o app
        shuffle app 1 2 3 4
    done
    expect_understood
done
expect_mended app 'tables claims' 'a table that leads to the old code'

assemble strangers <<'END'
    begin dispatch
    lea .Ltable(%rip), %rdx
    movslq (%rdx, %rdi, 4), %rcx
    add %rdx, %rcx
    xor %eax, %eax
    jmp *%rcx
    end dispatch

    begin steps
    xor %eax, %eax
.Lone:  add $1, %eax
    jo 1f
.Ltwo:  add $20, %eax
    jo 1f
.Lthree: add $300, %eax
1:  ret
    end steps
    .p2align 6

    .section .rodata
.Ltable: .long .Lone - .Ltable, .Ltwo - .Ltable, .Lthree - .Ltable
END
cat >main.c <<'END'
#include <stdio.h>
int dispatch(long), steps(void);
int main(void) { printf("%d %d %d %d\n", steps(), dispatch(0), dispatch(1), dispatch(2)); }
END
for flags in -Wl,-q -pie; do
    "$CC" -O2 main.c strangers.o "$flags" -o app
    shuffle app
    expect_pinned 'an address inside it|named by' steps
done
