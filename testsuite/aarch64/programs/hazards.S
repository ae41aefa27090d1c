/* Functions that are hard to move on AArch64.  hazards.c calls each with small numbers. */
#include "macros.inc"

    .section .rodata
    .balign 8
near_constant:
    .xword 77
    .bss
    .balign 8
    .skip BSS_SIZE
far_variable:
    .skip 8
    .text

/* Larger than the reach of a test of a bit. */
begin many_tests
    mov x1, 0
    .rept 1500
    tbz w0, 1, 1f
    add x1, x1, x0
    eor x1, x1, x1, lsl 7
    add x0, x0, 3
1:  ror x0, x0, 1
    cbz x1, 2f
    add x1, x1, 1
2:
    .endr
    mov x0, x1
    ret
end many_tests

/* One instruction of its sequence goes to a veneer, or its adrp becomes an adr. */
    .macro on_page_end name, symbol
    .balign 4096
begin before_\name
    .rept 1024 - 5
    add x0, x0, 1
    .endr
    ret
end before_\name
begin \name
    cbz x0, 1f
    add x0, x0, 1
    adrp x1, \symbol
    ldr x2, [sp]
    ldr x1, [x1, :lo12:\symbol]
    add x0, x0, x1
1:  ret
end \name
    .endm

    on_page_end patched_far, far_variable
    on_page_end patched_near, near_constant

/* Wherever this is put, it is likely to have such a sequence at the end of a page. */
begin many_sequences
    .rept 500
    adrp x1, near_constant
    ldr x2, [sp]
    ldr x1, [x1, :lo12:near_constant]
    add x0, x1, x0, lsl 1
    eor x0, x0, x0, lsr 9
    add x0, x0, 5
    tbnz w0, 2, 1f
    add x0, x0, 1
1:
    .endr
    ret
end many_sequences

/* lld makes a nop and an adr of each pair. */
begin relaxed
    cbz x0, 1f
    adrp x0, near_constant
    add x0, x0, :lo12:near_constant
    ldr x0, [x0]
    ret
1:  adrp x1, many_tests
    add x1, x1, :lo12:many_tests
    mov x9, x30
    blr x1
    ret x9
end relaxed

/* The halves of an address lie in two blocks. */
begin split_pair
    adrp x2, :got:many_tests /* and a stranger stands between these */
    add x0, x0, 1
    ldr x2, [x2, :got_lo12:many_tests]
    adrp x1, relaxed
    tbz w0, 0, 1f
    add x0, x0, 2
1:  add x1, x1, :lo12:relaxed
    mov x10, x30
    blr x1
    ret x10
end split_pair

begin exchanges
    sub sp, sp, 16
    .cfi_def_cfa_offset 16
    str xzr, [sp]
    .rept 6
1:  ldaxr x1, [sp]
    cmp x1, 5
    b.hi 2f
    add x1, x1, x0
    stlxr w2, x1, [sp]
    cbnz w2, 1b
2:
    .endr
    ldr x0, [sp], 16
    .cfi_def_cfa_offset 0
    ret
end exchanges

/* Each multiply-accumulate is parted from a store: by a jump, by a nop that looks like padding, or
 * by the linker if it is asked to. */
begin accumulates
    mov x1, 3
    .rept 12
    tbz x0, 0, 1f
    str x0, [sp, -8]
    b 2f
1:  add x1, x1, 1
2:  madd x0, x1, x0, x1
    .balign 8
    tbz x0, 1, 3f
    add x1, x1, 2
    str x0, [sp, -8]
    nop
3:  smsubl x0, w1, w0, x1
    .endr
    ret
end accumulates

begin unfixed
    cbz x0, 1f
    str x0, [sp, -8]
    madd x0, x0, x0, x0
1:  ret
end unfixed

/* The profile of the test says that its branch is always taken. */
begin straight
    tbz x0, 40, 1f
    .rept 30
    add x0, x0, 1
    .endr
1:  ret
end straight

begin takes_near
    adr x1, near_constant
    cbz x0, 1f
    ldr x0, [x1]
1:  ret
end takes_near

/* Its constant reads as two calls. */
begin has_pool
    cbz x0, 1f
    ldr x0, =0x9400000294000004
1:  ret
    .ltorg
end has_pool

begin after_pool
    cbz x0, 1f
    add x0, x0, 9
1:  ret
end after_pool
