/* Stands in for the start files, which on Debian 12 have no landing pads.  A file that is linked with
 * this, -nostartfiles and -z force-bti has BTI enforced. */
    .text
    .globl _start
    .hidden _start
    .type _start, %function
_start:
    .cfi_startproc
    .cfi_undefined x30
    bti jc
    mov x29, 0
    mov x5, x0
    ldr x1, [sp]
    add x2, sp, 8
    mov x6, sp
    adrp x0, :got:main
    ldr x0, [x0, :got_lo12:main]
    mov x3, 0
    mov x4, 0
    bl __libc_start_main
    brk 1000
    .cfi_endproc
    .size _start, . - _start
    .weak main

    .data
    .balign 8
    .globl __dso_handle
    .hidden __dso_handle
__dso_handle:
    .xword __dso_handle

    .section .note.GNU-stack, "", %progbits
