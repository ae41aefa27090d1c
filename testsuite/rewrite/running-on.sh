#!/usr/bin/env bash
# Assembly that runs on into the next function still gets there: after a call that returns, with a
# frame or without, and by a jump to its own end.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its assembly"

assemble running <<'END'
    .macro finish name
    .cfi_endproc
    end \name
    .p2align 5
    .endm

    .macro adds name, value
    begin \name
    .cfi_startproc
    lea \value(%rdi), %eax
    ret
    finish \name
    .endm

    begin double_it
    .cfi_startproc
    add %edi, %edi
    ret
    finish double_it

    begin after_call
    .cfi_startproc
    call double_it
    finish after_call
    adds first_sequel, 100

    begin by_jump
    .cfi_startproc
    test $1, %edi
    jnz 1f
    xor %eax, %eax
    ret
1:  finish by_jump
    adds second_sequel, 200

    begin with_frame
    .cfi_startproc
    push %rbx
    .cfi_adjust_cfa_offset 8
    call double_it
    finish with_frame
    begin third_sequel
    .cfi_startproc
    .cfi_adjust_cfa_offset 8
    pop %rbx
    .cfi_adjust_cfa_offset -8
    lea 300(%rdi), %eax
    ret
    finish third_sequel
END
cat >main.c <<'END'
#include <stdio.h>
int after_call(int), by_jump(int), with_frame(int);
int main(void) { printf("%d %d %d %d\n", after_call(1), by_jump(2), by_jump(3), with_frame(4)); }
END
for flags in -pie -Wl,-q; do
    "$CC" -O2 main.c running.o "$flags" -o app
    shuffle app 1 2 3 4
    expect_match expected '^102 0 203 308$'
done
expect_rewritten after_call by_jump with_frame
