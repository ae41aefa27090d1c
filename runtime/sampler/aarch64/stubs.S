/* See stubs.h. */
#include "sampler/aarch64/stubs.h"

.macro stubs symbol, mask, value, registers
    .set free, 0xffffffff & ~(\mask | \registers)
    .set count, 1
    .set rest, free
    .rept 32
    .set count, count << (rest & 1)
    .set rest, rest >> 1
    .endr

    .globl \symbol
    .hidden \symbol
\symbol:
    .set bits, 0
    .rept count
    hint #34 /* bti c */
    .inst \value | bits | (SP_STUB_REGISTERS & \registers)
    ret
    .set bits, (bits - free) & free /* counts up in just those bits */
    .endr
.endm

#define ASSEMBLE(name, mask, value, registers, run) stubs sp_stubs_##name, mask, value, registers;

    .text
    .balign 4
    SP_GENERAL_STUBS(ASSEMBLE)
    SP_VECTOR_STUBS(ASSEMBLE)

#include "sampler/aarch64/properties.inc"
