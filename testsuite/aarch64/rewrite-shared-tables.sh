#!/usr/bin/env bash
# The bytes of a jump table are not changed where they may serve something else too.
. "$ROOT/testsuite/aarch64/rewrite.bash"

cat >tables.S <<'END'
.macro switch name, table, bound, extension
    .text
    .globl \name
    .type \name, %function
\name:
    .ifnb \bound
    cmp w0, \bound
    b.hi 4f
    .endif
    adrp x1, \table
    add x1, x1, :lo12:\table
    ldrb w1, [x1, w0, uxtw]
    adr x2, 1f
    .ifc \extension, none
    add x1, x2, x1, lsl 2
    .else
    add x1, x2, w1, \extension 2
    .endif
    br x1
1:  mov w0, 11
    ret
    mov w0, 22
    ret
    mov w0, 33
    ret
4:  mov w0, 44
    ret
    .size \name, . - \name
.endm

    /* GCC's form, as lld leaves it when it has folded two tables. */
    switch first, .Lfolded, 2, sxtb
    switch second, .Lfolded, 2, sxtb
    switch checked, .Lalso_folded, 2, sxtb
    switch unchecked, .Lalso_folded, , sxtb
    /* Clang's, with no check but the program's own. */
    switch loose, .Lshort, 6, none

    .section .rodata
.Lfolded:
    .byte 0, 2, 4
.Lalso_folded:
    .byte 0, 2, 4
.Lshort:
    .byte 0, 2, 4
    .globl neighbour
neighbour:
    .byte 4, 2, 0, 2
    .section .note.GNU-stack, "", %progbits
END
cat >main.c <<'END'
#include <stdio.h>

int first(int), second(int), checked(int), unchecked(int), loose(int);
extern const char neighbour[4];

int main(void)
{
    for (int index = 0; index < 3; index++)
        printf("%d %d %d %d %d %d\n", first(index), second(index), checked(index),
               unchecked(index), loose(index), neighbour[index]);
    return 0;
}
END
arm_cc -O2 -c main.c tables.S

arm_cc main.o tables.o -Wl,-q -o app
shuffle app 1 2 3 4
expect_rewritten first second checked loose
expect_pinned 'a jump table of unproven size' unchecked

# Without relocations there can be no copy.
arm_cc main.o tables.o -o app
shuffle app 1
expect_pinned 'named by code or data' first second checked
expect_pinned 'a jump table of unproven size' loose
