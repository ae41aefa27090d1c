/* The layout of the native stubs, for both C and the assembler.
 *
 * Hundreds of vector, floating-point and bit instructions would each need code of their own, exact
 * to the last NaN.  Instead the processor runs them, on private copies of their operands.  Since
 * the sampler must not make memory executable, every opcode is assembled beforehand, with fixed
 * operands and followed by a return:
 *
 *     vvvv   register 0
 *     reg    register 1
 *     r/m    register 2, or the memory that RDX points to
 *
 * Only the stubs that the table of vector instructions names are ever called. */
#ifndef SP_SAMPLER_X86_64_STUBS_H
#define SP_SAMPLER_X86_64_STUBS_H

#define SP_STUB_SIZE 8

/* A page of stubs has one for each opcode, or for each immediate byte.  The pages of opcodes are
 * ordered by shape (legacy; VEX with 16 and 32 bytes; EVEX with 16, 32 and 64; the same for half
 * precision), then by map (0F or 5, 0F38 or 6), prefix, W, and whether r/m is memory. */
#define SP_STUB_PAGE (256 * SP_STUB_SIZE)
#define SP_OPCODE_PAGES (9 * 2 * 4 * 2 * 2)

/* The pages of immediate bytes follow.  These work on 16 bytes, with registers only. */
#define SP_LANE_PSHUFD 0
#define SP_LANE_PSHUFHW 1
#define SP_LANE_PSHUFLW 2
#define SP_LANE_SHUFPS 3
#define SP_LANE_SHUFPD 4
#define SP_LANE_COMPARE 5     /* four, by prefix */
#define SP_LANE_VEX_COMPARE 9 /* likewise */
#define SP_LANE_ROUND 13      /* eight, for the opcodes 0F3A 08 to 0F */
#define SP_LANE_BLENDPS 17
#define SP_LANE_BLENDPD 18
#define SP_LANE_INSERTPS 21
#define SP_LANE_DPPS 22
#define SP_LANE_DPPD 23
#define SP_LANE_PCLMULQDQ 24
#define SP_LANE_PCMPISTRI 25
#define SP_LANE_SHA1RNDS4 26
#define SP_LANE_AFFINE 27 /* two */
#define SP_LANE_CVTPS2PH 29
#define SP_LANE_PAGES 30

/* Then one page for each x87 opcode, by ModRM byte. */
#define SP_X87_PAGE (SP_OPCODE_PAGES + SP_LANE_PAGES)

/* Last come the pages of immediate bytes for opcodes of 0F3A that only EVEX has, also on 16 bytes.
 * A key is the prefix, W and the opcode, in one, one and two hexadecimal digits. */
#define SP_EVEX_LANE_PAGE (SP_X87_PAGE + 8)
#define SP_EVEX_LANE_KEYS                                                                          \
    0x1008, 0x1109, 0x100a, 0x110b, 0x0008, 0x000a,     /* VRNDSCALE */                            \
        0x1026, 0x1126, 0x1027, 0x1127, 0x0026, 0x0027, /* VGETMANT */                             \
        0x1056, 0x1156, 0x1057, 0x1157, 0x0056, 0x0057, /* VREDUCE */                              \
        0x1066, 0x1166, 0x1067, 0x1167, 0x0066, 0x0067, /* VFPCLASS */                             \
        0x1050, 0x1150, 0x1051, 0x1151,                 /* VRANGE */                               \
        0x1054, 0x1154, 0x1055, 0x1155,                 /* VFIXUPIMM */                            \
        0x1170, 0x1071, 0x1171, 0x1172, 0x1073, 0x1173, /* VPSHLD and VPSHRD */                    \
        0x00c2, 0x20c2,                                 /* VCMPPH and VCMPSH */                    \
        0x1042                                          /* VDBPSADBW */

#ifndef __ASSEMBLER__
extern const unsigned char sp_stubs[] __attribute__((visibility("hidden")));

/* Calls the operand named "stub" from inline assembly, sparing the red zone.  A stub has no room
 * for ENDBR64. */
#define SP_CALL_STUB(before, after)                                                                \
    "lea -128(%%rsp), %%rsp\n" before "notrack call *%[stub]\n" after "lea 128(%%rsp), %%rsp\n"
#endif

#endif
