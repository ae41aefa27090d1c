/* Functions with data in the code.  Each takes a small number, and pools.c calls it. */
#include "macros.inc"

/* One pool is in its middle, and each constant reads as two calls. */
begin inner_pools
    cbz x0, 1f
    ldr x1, =0x9400000294000004
    b 2f
    .ltorg
1:  ldr w1, =0x94000001
2:  ldr x2, =0x9400000394000005
    eor x0, x1, x2, lsl 1
    ret
    .ltorg
end inner_pools

/* As GCC has it in the large model: after the symbol, after a call that does not return, with
 * padding between the constants, and with a pointer to a function that moves. */
begin trailing_pool
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset 30, -8
    tbnz x0, 40, 1f
    adrp x1, .Lpointer
    ldr x1, [x1, :lo12:.Lpointer]
    blr x1
    adrp x1, .Lquad
    ldr q0, [x1, :lo12:.Lquad]
    adrp x1, .Lsingle
    add x1, x1, :lo12:.Lsingle
    ldr w2, [x1]
    mov x1, 0
    mov x1, v0.d[1]
    add x0, x0, x1
    add x0, x0, x2
    ldp x29, x30, [sp], 16
    ret
1:  bl abort
end trailing_pool
    .balign 8
.Lpointer:
    .xword inner_pools
    .balign 16
.Lquad:
    .xword 11, 12
.Lsingle:
    .word 13

/* Of the rest, none may move. */
begin indexes_pool
    adr x1, 1f
    ldr x2, 1f
    ldr x0, [x1, x0, lsl 3]
    add x0, x0, x2
    ret
    .balign 8
1:  .xword 21, 0, 0, 0
end indexes_pool

begin counts_from_pool
    adr x1, 1f
    ldr x2, [x1]
    add x1, x1, x2
    ldr x0, [x1]
    ret
    .balign 8
1:  .xword constant - .
end counts_from_pool

begin holds_distance
    ldr x0, 1f
    ret
    .balign 8
1:  .xword constant - .
end holds_distance

/* The word is "add x0, x0, 1". */
begin runs_data
    ldr w1, 1f
1:  .word 0x91000400
    add x0, x0, x1
    ret
end runs_data

begin lends_pool
    ldr x0, .Llent
    ret
    .balign 8
.Llent:
    .xword 31
end lends_pool

begin borrows_pool
    ldr x0, .Llent
    ret
end borrows_pool

    .section .rodata
    .balign 8
constant:
    .xword 41
