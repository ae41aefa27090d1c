/* See stubs.h. */
#include "sampler/x86_64/stubs.h"

#define REGISTERS 0xca
#define MEMORY 0x0a

/* 256 stubs, in which the symbol "number" counts up. */
.macro page bytes:vararg
    .set number, 0
    .rept 256
    .byte \bytes
    ret
    .balign SP_STUB_SIZE, 0xcc
    .set number, number + 1
    .endr
.endm

.macro legacy_page map, prefix, wide, modrm
    /* A segment prefix without effect stands for none. */
    .set lead, (0xf2f3663e >> (8 * \prefix)) & 0xff
    .if \map == 1
    page lead, 0x40 | \wide << 3, 0x0f, number, \modrm
    .else
    page lead, 0x40 | \wide << 3, 0x0f, 0x38, number, \modrm
    .endif
.endm

.macro opcode_page shape, map, prefix, wide, modrm
    .if \shape == 0
    legacy_page \map, \prefix, \wide, \modrm
    .elseif \shape < 3
    page 0xc4, 0xe0 | \map, \wide << 7 | 0x78 | (\shape - 1) << 2 | \prefix, number, \modrm
    .else
    .set evex_map, \map + 4 * (\shape / 6)
    page 0x62, 0xf0 | evex_map, \wide << 7 | 0x7c | \prefix, (\shape % 3) << 5 | 8, number, \modrm
    .endif
.endm

.macro lane_page place, bytes:vararg
    .org sp_stubs + (SP_OPCODE_PAGES + \place) * SP_STUB_PAGE
    page \bytes, REGISTERS, number
.endm

    .text
    .balign 4096
    .globl sp_stubs
    .hidden sp_stubs
sp_stubs:
    .irp shape, 0, 1, 2, 3, 4, 5, 6, 7, 8
    .irp map, 1, 2
    .irp prefix, 0, 1, 2, 3
    .irp wide, 0, 1
    opcode_page \shape, \map, \prefix, \wide, REGISTERS
    opcode_page \shape, \map, \prefix, \wide, MEMORY
    .endr
    .endr
    .endr
    .endr

    lane_page SP_LANE_PSHUFD, 0x66, 0x0f, 0x70
    lane_page SP_LANE_PSHUFHW, 0xf3, 0x0f, 0x70
    lane_page SP_LANE_PSHUFLW, 0xf2, 0x0f, 0x70
    lane_page SP_LANE_SHUFPS, 0x0f, 0xc6
    lane_page SP_LANE_SHUFPD, 0x66, 0x0f, 0xc6
    lane_page SP_LANE_COMPARE, 0x0f, 0xc2
    lane_page (SP_LANE_COMPARE+1), 0x66, 0x0f, 0xc2
    lane_page (SP_LANE_COMPARE+2), 0xf3, 0x0f, 0xc2
    lane_page (SP_LANE_COMPARE+3), 0xf2, 0x0f, 0xc2
    .irp prefix, 0, 1, 2, 3
    lane_page (SP_LANE_VEX_COMPARE+\prefix), 0xc5, 0xf0 | \prefix, 0xc2
    .endr
    .irp offset, 0, 1, 2, 3, 4, 5, 6, 7
    lane_page (SP_LANE_ROUND+\offset), 0x66, 0x0f, 0x3a, 8 + \offset
    .endr
    lane_page SP_LANE_INSERTPS, 0x66, 0x0f, 0x3a, 0x21
    lane_page SP_LANE_DPPS, 0x66, 0x0f, 0x3a, 0x40
    lane_page SP_LANE_DPPD, 0x66, 0x0f, 0x3a, 0x41
    lane_page SP_LANE_PCLMULQDQ, 0x66, 0x0f, 0x3a, 0x44
    lane_page SP_LANE_PCMPISTRI, 0x66, 0x0f, 0x3a, 0x63
    lane_page SP_LANE_SHA1RNDS4, 0x0f, 0x3a, 0xcc
    lane_page SP_LANE_AFFINE, 0x66, 0x0f, 0x3a, 0xce
    lane_page (SP_LANE_AFFINE+1), 0x66, 0x0f, 0x3a, 0xcf
    lane_page SP_LANE_CVTPS2PH, 0xc4, 0xe3, 0x79, 0x1d

    .org sp_stubs + SP_X87_PAGE * SP_STUB_PAGE
    .irp offset, 0, 1, 2, 3, 4, 5, 6, 7
    page 0xd8 + \offset, number
    .endr

    .org sp_stubs + SP_EVEX_LANE_PAGE * SP_STUB_PAGE
    .irp key, SP_EVEX_LANE_KEYS
    .set wide_and_prefix, (\key & 0x100) >> 1 | \key >> 12
    page 0x62, 0xf3, wide_and_prefix | 0x7c, 8, \key & 0xff, REGISTERS, number
    .endr

#include "sampler/x86_64/properties.inc"
