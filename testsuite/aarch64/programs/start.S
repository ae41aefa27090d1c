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
    adrp x0, enter_main
    add x0, x0, :lo12:enter_main
    mov x3, 0
    mov x4, 0
    bl __libc_start_main
    brk 1000
    .cfi_endproc
    .size _start, . - _start

/* A benchmark's driver has no landing pad of its own, and a library has no main(). */
    .weak main
    .type enter_main, %function
enter_main:
    .cfi_startproc
    bti c
    b main
    .cfi_endproc
    .size enter_main, . - enter_main

    .data
    .balign 8
    .globl __dso_handle
    .hidden __dso_handle
__dso_handle:
    .xword __dso_handle

    .section .note.GNU-stack, "", %progbits
