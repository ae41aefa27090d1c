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
#ifndef SP_SAMPLER_STUBS_H
#define SP_SAMPLER_STUBS_H

#define SP_STUB_SIZE 8

/* A page of stubs has one for each opcode, or for each immediate byte.  The pages of opcodes are
 * ordered by shape (legacy; VEX with 16 and 32 bytes; EVEX with 16, 32 and 64), then by map (0F,
 * 0F38), prefix, W, and whether r/m is memory. */
#define SP_STUB_PAGE (256 * SP_STUB_SIZE)
#define SP_OPCODE_PAGES (6 * 2 * 4 * 2 * 2)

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
#define SP_LANE_PAGES 27

/* Then one page for each x87 opcode, by ModRM byte. */
#define SP_X87_PAGE (SP_OPCODE_PAGES + SP_LANE_PAGES)

#ifndef __ASSEMBLER__
extern const unsigned char sp_stubs[] __attribute__((visibility("hidden")));

/* Calls the operand named "stub" from inline assembly, sparing the red zone. */
#define SP_CALL_STUB(before, after)                                                                \
    "lea -128(%%rsp), %%rsp\n" before "call *%[stub]\n" after "lea 128(%%rsp), %%rsp\n"
#endif

#endif
