#!/usr/bin/env bash
# The benchmark's counts of instructions and of taken branches are exact.
. "$ROOT/testsuite/aarch64/aarch64.bash"

cat >loop.s <<'END'
    .globl _start
_start:
    mov x1, #1000
1:  tbz x1, #0, 2f
    nop
2:  subs x1, x1, #1
    b.ne 1b
    mov x0, #0
    mov x8, #93
    svc #0
END
arm_cc -nostdlib -static loop.s -o loop
"$CC" -shared -fPIC "$ROOT/testsuite/aarch64/qemu_counter.c" -o counter.so
arm_run -plugin ./counter.so,count=instructions -d plugin -D count ./loop
expect_equal "$(cat count)" $((1 + 3 * 1000 + 500 + 3))
arm_run -plugin ./counter.so,count=branches -d plugin -D count ./loop
expect_equal "$(cat count)" $((1 + 500 + 999))
