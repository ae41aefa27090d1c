/* The table of vector instructions.  An entry says only what the processor cannot be left to know:
 * how much memory is touched, what a bit of the mask governs, and where the result goes. */
#include "sampler/x86_64/vector_forms.h"

#include "base/memory.h"
#include "sampler/x86_64/stubs.h"

enum prefixes {
    NP = 1 << SP_NO_PREFIX,
    P66 = 1 << SP_PREFIX_66,
    PF3 = 1 << SP_PREFIX_F3,
    PF2 = 1 << SP_PREFIX_F2,
    PACKED = NP | P66,
    SCALAR = PF3 | PF2,
    ANY = PACKED | SCALAR
};

enum encodings {
    SSE = 1 << SP_LEGACY,
    VEX = 1 << SP_VEX,
    EVEX = 1 << SP_EVEX,
    OLD = SSE | VEX,
    NEW = VEX | EVEX,
    ALL = OLD | EVEX
};

#define TO_GENERAL SP_REG_GENERAL
#define FLAGS_ONLY (SP_TO_NOTHING | SP_SETS_FLAGS)
#define MASKS (SP_REG_MASK | SP_RM_MASK)
#define HALF_PAIRS (SP_FROM_HALVES | SP_ODD_IS_SCALAR)
#define GENERAL (SP_REG_GENERAL | SP_RM_GENERAL)

#define FORM(first_code, last_code, prefix_bits, encoding_bits, memory, element, ...)              \
    {                                                                                              \
        .first = first_code, .last = last_code, .prefixes = prefix_bits,                           \
        .encodings = encoding_bits, .memory_size = memory, .element_size = element,                \
        .traits = __VA_ARGS__                                                                      \
    }

/* VPMOV with unsigned saturation, with signed saturation and with none. */
#define NARROWING_MOVES(code, memory, element)                                                     \
    FORM(code, code, PF3, EVEX, memory, element, SP_TO_RM),                                        \
        FORM((code) + 0x10, (code) + 0x10, PF3, EVEX, memory, element, SP_TO_RM),                  \
        FORM((code) + 0x20, (code) + 0x20, PF3, EVEX, memory, element, SP_TO_RM)

#define ACT(name) .action = SP_ACT_##name
#define LANES(page, shift) ACT(LANES), .lane_page = SP_LANE_##page, .lane_shift = shift

/* The first entry that fits is taken. */
const struct sp_vector_form sp_vector_forms[] = {
    /* Moves. */
    FORM(0x110, 0x110, PACKED, ALL, FULL, REAL, 0, ACT(MOVE)),
    FORM(0x111, 0x111, PACKED, ALL, FULL, REAL, SP_TO_RM, ACT(MOVE)),
    FORM(0x128, 0x128, PACKED, ALL, FULL, REAL, 0, ACT(MOVE)),
    FORM(0x129, 0x129, PACKED, ALL, FULL, REAL, SP_TO_RM, ACT(MOVE)),
    FORM(0x16f, 0x16f, P66 | PF3, ALL, FULL, BY_W, 0, ACT(MOVE)),
    FORM(0x17f, 0x17f, P66 | PF3, ALL, FULL, BY_W, SP_TO_RM, ACT(MOVE)),
    FORM(0x16f, 0x16f, PF2, EVEX, FULL, SMALL_BY_W, 0, ACT(MOVE)),
    FORM(0x17f, 0x17f, PF2, EVEX, FULL, SMALL_BY_W, SP_TO_RM, ACT(MOVE)),
    FORM(0x110, 0x110, SCALAR, ALL, REAL, REAL, SP_IS_SCALAR),
    FORM(0x111, 0x111, SCALAR, ALL, REAL, REAL, SP_IS_SCALAR | SP_TO_RM),
    FORM(0x112, 0x112, PACKED, ALL, 8, 0, 0),
    FORM(0x112, 0x112, PF2, ALL, DUPLICATED, 8, 0),
    FORM(0x112, 0x112, PF3, ALL, FULL, 4, 0),
    FORM(0x113, 0x113, PACKED, ALL, 8, 0, SP_TO_RM),
    FORM(0x116, 0x116, PACKED, ALL, 8, 0, 0),
    FORM(0x116, 0x116, PF3, ALL, FULL, 4, 0),
    FORM(0x117, 0x117, PACKED, ALL, 8, 0, SP_TO_RM),
    FORM(0x12b, 0x12b, PACKED, ALL, FULL, 0, SP_TO_RM),
    FORM(0x150, 0x150, PACKED, OLD, FULL, 0, TO_GENERAL),
    FORM(0x16e, 0x16e, P66, ALL, BY_W, 0, SP_RM_GENERAL),
    FORM(0x17e, 0x17e, P66, ALL, BY_W, 0, SP_RM_GENERAL | SP_TO_RM),
    FORM(0x17e, 0x17e, PF3, OLD, 8, 0, 0),
    FORM(0x17e, 0x17e, PF3, EVEX, BY_W, 0, 0),
    FORM(0x1d6, 0x1d6, P66, OLD, 8, 0, SP_TO_RM),
    FORM(0x1d6, 0x1d6, P66, EVEX, BY_W, 0, SP_TO_RM),
    FORM(0x1d7, 0x1d7, P66, OLD, FULL, 0, TO_GENERAL),
    FORM(0x1e7, 0x1e7, P66, ALL, FULL, 0, SP_TO_RM),
    FORM(0x1f0, 0x1f0, PF2, OLD, FULL, 0, 0),
    FORM(0x22a, 0x22a, P66, ALL, FULL, 0, 0),
    FORM(0x22c, 0x22c, P66, VEX, FULL, 4, 0, ACT(MOVE_BY_SIGNS)),
    FORM(0x22d, 0x22d, P66, VEX, FULL, 8, 0, ACT(MOVE_BY_SIGNS)),
    FORM(0x22e, 0x22e, P66, VEX, FULL, 4, SP_TO_RM, ACT(MOVE_BY_SIGNS)),
    FORM(0x22f, 0x22f, P66, VEX, FULL, 8, SP_TO_RM, ACT(MOVE_BY_SIGNS)),
    FORM(0x28c, 0x28c, P66, VEX, FULL, BY_W, 0, ACT(MOVE_BY_SIGNS)),
    FORM(0x28e, 0x28e, P66, VEX, FULL, BY_W, SP_TO_RM, ACT(MOVE_BY_SIGNS)),
    FORM(0x290, 0x293, P66, NEW, BY_W, BY_W, 0, ACT(GATHER)),
    FORM(0x2a0, 0x2a3, P66, EVEX, BY_W, BY_W, SP_TO_RM, ACT(SCATTER)),
    FORM(0x177, 0x177, NP, VEX, 0, 0, 0, ACT(ZERO_UPPER)),
    FORM(0x1ae, 0x1ae, NP, OLD, 4, 0, 0, ACT(CONTROL)),

    /* Floating point. */
    FORM(0x114, 0x115, PACKED, ALL, FULL, REAL, 0),
    FORM(0x12a, 0x12a, SCALAR, ALL, BY_W, 0, SP_RM_GENERAL),
    FORM(0x12c, 0x12d, SCALAR, ALL, REAL, 0, TO_GENERAL),
    FORM(0x12e, 0x12f, PACKED, ALL, REAL, 0, FLAGS_ONLY),
    FORM(0x15a, 0x15a, NP, ALL, HALF, 8, 0),
    FORM(0x15a, 0x15a, P66, ALL, FULL, 4, SP_NARROWS),
    FORM(0x15a, 0x15a, PF3, ALL, 4, 8, SP_IS_SCALAR),
    FORM(0x15a, 0x15a, PF2, ALL, 8, 4, SP_IS_SCALAR),
    FORM(0x15b, 0x15b, PACKED | PF3, ALL, FULL, 4, SP_NARROWS),
    FORM(0x151, 0x15f, PACKED, ALL, FULL, REAL, 0),
    FORM(0x151, 0x15f, SCALAR, ALL, REAL, REAL, SP_IS_SCALAR),
    FORM(0x178, 0x179, SCALAR, EVEX, REAL, 0, TO_GENERAL),
    FORM(0x17b, 0x17b, SCALAR, EVEX, BY_W, 0, SP_RM_GENERAL),
    FORM(0x17c, 0x17d, P66 | PF2, OLD, FULL, 0, 0),
    FORM(0x1d0, 0x1d0, P66 | PF2, OLD, FULL, 0, 0),
    FORM(0x1e6, 0x1e6, PF3, ALL, WIDENED, 8, 0),
    FORM(0x1e6, 0x1e6, P66 | PF2, ALL, FULL, 4, SP_NARROWS),
    FORM(0x213, 0x213, P66, NEW, HALF, 4, 0),

    /* Fused multiply-add. */
    FORM(0x296, 0x297, P66, NEW, FULL, BY_W, 0),
    FORM(0x298, 0x29f, P66, NEW, FULL, BY_W, SP_ODD_IS_SCALAR),
    FORM(0x2a6, 0x2a7, P66, NEW, FULL, BY_W, 0),
    FORM(0x2a8, 0x2af, P66, NEW, FULL, BY_W, SP_ODD_IS_SCALAR),
    FORM(0x2b6, 0x2b7, P66, NEW, FULL, BY_W, 0),
    FORM(0x2b8, 0x2bf, P66, NEW, FULL, BY_W, SP_ODD_IS_SCALAR),

    /* Comparisons and tests into a mask, and the mask registers. */
    FORM(0x164, 0x164, P66, EVEX, FULL, 1, SP_REG_MASK),
    FORM(0x165, 0x165, P66, EVEX, FULL, 2, SP_REG_MASK),
    FORM(0x166, 0x166, P66, EVEX, FULL, 4, SP_REG_MASK),
    FORM(0x174, 0x174, P66, EVEX, FULL, 1, SP_REG_MASK),
    FORM(0x175, 0x175, P66, EVEX, FULL, 2, SP_REG_MASK),
    FORM(0x176, 0x176, P66, EVEX, FULL, 4, SP_REG_MASK),
    FORM(0x226, 0x226, P66 | PF3, EVEX, FULL, SMALL_BY_W, SP_REG_MASK),
    FORM(0x227, 0x227, P66 | PF3, EVEX, FULL, BY_W, SP_REG_MASK),
    FORM(0x229, 0x229, P66 | PF3, EVEX, FULL, 8, SP_REG_MASK),
    FORM(0x237, 0x237, P66, EVEX, FULL, 8, SP_REG_MASK),
    FORM(0x239, 0x239, PF3, EVEX, FULL, 0, SP_REG_MASK),
    FORM(0x228, 0x228, PF3, EVEX, FULL, 0, SP_RM_MASK),
    FORM(0x238, 0x238, PF3, EVEX, FULL, 0, SP_RM_MASK),
    FORM(0x141, 0x14b, PACKED, VEX, 0, 0, MASKS),
    FORM(0x190, 0x190, PACKED, VEX, MASK_SIZE, 0, MASKS),
    FORM(0x191, 0x191, PACKED, VEX, MASK_SIZE, 0, MASKS | SP_TO_RM),
    FORM(0x192, 0x192, PACKED | PF2, VEX, 0, 0, SP_REG_MASK | SP_RM_GENERAL),
    FORM(0x193, 0x193, PACKED | PF2, VEX, 0, 0, SP_RM_MASK | TO_GENERAL),
    FORM(0x198, 0x199, PACKED, VEX, 0, 0, MASKS | FLAGS_ONLY),

    /* Integers, by the size of their elements. */
    FORM(0x174, 0x176, P66, OLD, FULL, 0, 0),
    FORM(0x160, 0x160, P66, ALL, FULL, 1, 0),
    FORM(0x163, 0x163, P66, ALL, FULL, 1, 0),
    FORM(0x167, 0x168, P66, ALL, FULL, 1, 0),
    FORM(0x1d8, 0x1d8, P66, ALL, FULL, 1, 0),
    FORM(0x1da, 0x1da, P66, ALL, FULL, 1, 0),
    FORM(0x1dc, 0x1dc, P66, ALL, FULL, 1, 0),
    FORM(0x1de, 0x1de, P66, ALL, FULL, 1, 0),
    FORM(0x1e0, 0x1e0, P66, ALL, FULL, 1, 0),
    FORM(0x1e8, 0x1e8, P66, ALL, FULL, 1, 0),
    FORM(0x1ec, 0x1ec, P66, ALL, FULL, 1, 0),
    FORM(0x1f8, 0x1f8, P66, ALL, FULL, 1, 0),
    FORM(0x1fc, 0x1fc, P66, ALL, FULL, 1, 0),
    FORM(0x200, 0x200, P66, ALL, FULL, 1, 0),
    FORM(0x21c, 0x21c, P66, ALL, FULL, 1, 0),
    FORM(0x238, 0x238, P66, ALL, FULL, 1, 0),
    FORM(0x23c, 0x23c, P66, ALL, FULL, 1, 0),
    FORM(0x161, 0x161, P66, ALL, FULL, 2, 0),
    FORM(0x169, 0x169, P66, ALL, FULL, 2, 0),
    FORM(0x16b, 0x16b, P66, ALL, FULL, 2, 0),
    FORM(0x1d5, 0x1d5, P66, ALL, FULL, 2, 0),
    FORM(0x1d9, 0x1d9, P66, ALL, FULL, 2, 0),
    FORM(0x1dd, 0x1dd, P66, ALL, FULL, 2, 0),
    FORM(0x1e3, 0x1e5, P66, ALL, FULL, 2, 0),
    FORM(0x1e9, 0x1ea, P66, ALL, FULL, 2, 0),
    FORM(0x1ed, 0x1ee, P66, ALL, FULL, 2, 0),
    FORM(0x1f9, 0x1f9, P66, ALL, FULL, 2, 0),
    FORM(0x1fd, 0x1fd, P66, ALL, FULL, 2, 0),
    FORM(0x204, 0x204, P66, ALL, FULL, 2, 0),
    FORM(0x20b, 0x20b, P66, ALL, FULL, 2, 0),
    FORM(0x21d, 0x21d, P66, ALL, FULL, 2, 0),
    FORM(0x22b, 0x22b, P66, ALL, FULL, 2, 0),
    FORM(0x23a, 0x23a, P66, ALL, FULL, 2, 0),
    FORM(0x23e, 0x23e, P66, ALL, FULL, 2, 0),
    FORM(0x1f5, 0x1f5, P66, ALL, FULL, 4, 0),
    FORM(0x162, 0x162, P66, ALL, FULL, BY_W, 0),
    FORM(0x16a, 0x16a, P66, ALL, FULL, BY_W, 0),
    FORM(0x16c, 0x16d, P66, ALL, FULL, BY_W, 0),
    FORM(0x1d4, 0x1d4, P66, ALL, FULL, BY_W, 0),
    FORM(0x1db, 0x1db, P66, ALL, FULL, BY_W, 0),
    FORM(0x1df, 0x1df, P66, ALL, FULL, BY_W, 0),
    FORM(0x1eb, 0x1eb, P66, ALL, FULL, BY_W, 0),
    FORM(0x1ef, 0x1ef, P66, ALL, FULL, BY_W, 0),
    FORM(0x1f4, 0x1f4, P66, ALL, FULL, BY_W, 0),
    FORM(0x1fa, 0x1fb, P66, ALL, FULL, BY_W, 0),
    FORM(0x1fe, 0x1fe, P66, ALL, FULL, BY_W, 0),
    FORM(0x20c, 0x20d, P66, ALL, FULL, BY_W, 0),
    FORM(0x21e, 0x21f, P66, ALL, FULL, BY_W, 0),
    FORM(0x228, 0x228, P66, ALL, FULL, BY_W, 0),
    FORM(0x239, 0x239, P66, ALL, FULL, BY_W, 0),
    FORM(0x23b, 0x23b, P66, ALL, FULL, BY_W, 0),
    FORM(0x23d, 0x23d, P66, ALL, FULL, BY_W, 0),
    FORM(0x23f, 0x240, P66, ALL, FULL, BY_W, 0),
    FORM(0x216, 0x216, P66, NEW, FULL, BY_W, 0),
    FORM(0x236, 0x236, P66, NEW, FULL, BY_W, 0),
    FORM(0x244, 0x247, P66, NEW, FULL, BY_W, 0),
    FORM(0x250, 0x253, P66, NEW, FULL, 4, 0), /* VNNI */
    FORM(0x2b4, 0x2b5, P66, NEW, FULL, 8, 0), /* IFMA */
    FORM(0x2cf, 0x2cf, P66, ALL, FULL, 1, 0), /* GFNI */

    /* Shifts by a count in a register. */
    FORM(0x1d1, 0x1d1, P66, ALL, 16, 2, 0),
    FORM(0x1d2, 0x1d3, P66, ALL, 16, BY_W, 0),
    FORM(0x1e1, 0x1e1, P66, ALL, 16, 2, 0),
    FORM(0x1e2, 0x1e2, P66, ALL, 16, BY_W, 0),
    FORM(0x1f1, 0x1f1, P66, ALL, 16, 2, 0),
    FORM(0x1f2, 0x1f3, P66, ALL, 16, BY_W, 0),

    /* Widening and broadcasts. */
    FORM(0x221, 0x221, P66, ALL, QUARTER, 4, 0),
    FORM(0x222, 0x222, P66, ALL, EIGHTH, 8, 0),
    FORM(0x224, 0x224, P66, ALL, QUARTER, 8, 0),
    FORM(0x220, 0x220, P66, ALL, HALF, 2, 0),
    FORM(0x223, 0x223, P66, ALL, HALF, 4, 0),
    FORM(0x225, 0x225, P66, ALL, HALF, 8, 0),
    FORM(0x231, 0x231, P66, ALL, QUARTER, 4, 0),
    FORM(0x232, 0x232, P66, ALL, EIGHTH, 8, 0),
    FORM(0x234, 0x234, P66, ALL, QUARTER, 8, 0),
    FORM(0x230, 0x230, P66, ALL, HALF, 2, 0),
    FORM(0x233, 0x233, P66, ALL, HALF, 4, 0),
    FORM(0x235, 0x235, P66, ALL, HALF, 8, 0),
    FORM(0x218, 0x218, P66, NEW, 4, 4, 0),
    FORM(0x219, 0x219, P66, NEW, 8, BY_W, 0),
    FORM(0x21a, 0x21a, P66, NEW, 16, BY_W, 0),
    FORM(0x21b, 0x21b, P66, EVEX, 32, BY_W, 0),
    FORM(0x258, 0x258, P66, NEW, 4, 4, 0),
    FORM(0x259, 0x259, P66, NEW, 8, BY_W, 0),
    FORM(0x25a, 0x25a, P66, NEW, 16, BY_W, 0),
    FORM(0x25b, 0x25b, P66, EVEX, 32, BY_W, 0),
    FORM(0x278, 0x278, P66, NEW, 1, 1, 0),
    FORM(0x279, 0x279, P66, NEW, 2, 2, 0),
    FORM(0x27a, 0x27a, P66, EVEX, 0, 1, SP_RM_GENERAL),
    FORM(0x27b, 0x27b, P66, EVEX, 0, 2, SP_RM_GENERAL),
    FORM(0x27c, 0x27c, P66, EVEX, 0, BY_W, SP_RM_GENERAL),

    /* Other integers, without masks. */
    FORM(0x164, 0x166, P66, OLD, FULL, 0, 0),
    FORM(0x1f6, 0x1f6, P66, ALL, FULL, 0, 0),
    FORM(0x20e, 0x20f, P66, VEX, FULL, 0, FLAGS_ONLY),
    FORM(0x217, 0x217, P66, OLD, FULL, 0, FLAGS_ONLY),
    FORM(0x201, 0x215, P66, OLD, FULL, 0, 0),
    FORM(0x229, 0x229, P66, OLD, FULL, 0, 0),
    FORM(0x237, 0x237, P66, OLD, FULL, 0, 0),
    FORM(0x241, 0x241, P66, OLD, FULL, 0, 0),
    FORM(0x2c8, 0x2cd, NP, SSE, FULL, 0, 0),  /* SHA */
    FORM(0x2db, 0x2df, P66, ALL, FULL, 0, 0), /* AES */

    /* Bit counts, CRC32 and BMI. */
    FORM(0x1b8, 0x1b8, PF3, SSE, BY_W, 0, GENERAL | SP_SETS_FLAGS, ACT(GENERAL)),
    FORM(0x1bc, 0x1bd, NP | PF3, SSE, BY_W, 0, GENERAL | SP_SETS_FLAGS, ACT(GENERAL)),
    FORM(0x2f0, 0x2f0, PF2, SSE, 1, 0, GENERAL, ACT(GENERAL)),
    FORM(0x2f1, 0x2f1, PF2, SSE, BY_W, 0, GENERAL, ACT(GENERAL)),
    FORM(0x2f2, 0x2f2, NP, VEX, BY_W, 0, GENERAL | SP_SETS_FLAGS, ACT(GENERAL)),
    FORM(0x2f5, 0x2f7, NP, VEX, BY_W, 0, GENERAL | SP_SETS_FLAGS, ACT(GENERAL)),
    FORM(0x2f5, 0x2f7, P66 | SCALAR, VEX, BY_W, 0, GENERAL, ACT(GENERAL)),

    /* With an immediate byte. */
    FORM(0x170, 0x170, P66, ALL, FULL, 4, 0, LANES(PSHUFD, 0)),
    FORM(0x170, 0x170, PF3, ALL, FULL, 2, 0, LANES(PSHUFHW, 0)),
    FORM(0x170, 0x170, PF2, ALL, FULL, 2, 0, LANES(PSHUFLW, 0)),
    FORM(0x1c6, 0x1c6, NP, ALL, FULL, 4, 0, LANES(SHUFPS, 0)),
    FORM(0x1c6, 0x1c6, P66, ALL, FULL, 8, 0, LANES(SHUFPD, 2)),
    FORM(0x1c2, 0x1c2, ANY, SSE, REALS, 0, 0, LANES(COMPARE, 0)),
    FORM(0x1c2, 0x1c2, ANY, VEX, REALS, 0, 0, LANES(VEX_COMPARE, 0)),
    FORM(0x1c2, 0x1c2, PACKED, EVEX, FULL, REAL, SP_REG_MASK, LANES(VEX_COMPARE, 0)),
    FORM(0x1c2, 0x1c2, SCALAR, EVEX, REAL, REAL, SP_REG_MASK | SP_IS_SCALAR, LANES(VEX_COMPARE, 0)),
    FORM(0x302, 0x302, P66, VEX, FULL, 0, 0, LANES(BLENDPS, 4)),
    FORM(0x304, 0x304, P66, NEW, FULL, 4, 0, LANES(PSHUFD, 0)),
    FORM(0x305, 0x305, P66, NEW, FULL, 8, SP_ONE_SOURCE, LANES(SHUFPD, 2)),
    FORM(0x308, 0x309, P66, OLD, FULL, 0, 0, LANES(ROUND, 0)),
    FORM(0x30a, 0x30a, P66, OLD, 4, 0, 0, LANES(ROUND + 2, 0)),
    FORM(0x30b, 0x30b, P66, OLD, 8, 0, 0, LANES(ROUND + 3, 0)),
    FORM(0x30c, 0x30c, P66, OLD, FULL, 0, 0, LANES(BLENDPS, 4)),
    FORM(0x30d, 0x30d, P66, OLD, FULL, 0, 0, LANES(BLENDPD, 2)),
    FORM(0x30e, 0x30f, P66, ALL, FULL, 1, 0, LANES(ROUND + 6, 0)), /* PBLENDW and PALIGNR */
    FORM(0x321, 0x321, P66, ALL, 4, 0, 0, LANES(INSERTPS, 0)),
    FORM(0x340, 0x341, P66, OLD, FULL, 0, 0, LANES(DPPS, 0)),
    FORM(0x344, 0x344, P66, ALL, FULL, 0, 0, LANES(PCLMULQDQ, 0)),
    FORM(0x363, 0x363, P66, OLD, 16, 0, SP_TO_COUNTER | SP_SETS_FLAGS, LANES(PCMPISTRI, 0)),
    FORM(0x3cc, 0x3cc, NP, SSE, FULL, 0, 0, LANES(SHA1RNDS4, 0)),
    FORM(0x3ce, 0x3cf, P66, ALL, FULL, 1, 0, LANES(AFFINE, 0)),
    FORM(0x31d, 0x31d, P66, NEW, HALF, 2, SP_TO_RM, ACT(TO_HALVES)),
    FORM(0x171, 0x171, P66, ALL, FULL, 2, 0, ACT(SHIFT)),
    FORM(0x172, 0x173, P66, ALL, FULL, BY_W, 0, ACT(SHIFT)),
    FORM(0x1c4, 0x1c4, P66, ALL, 2, 0, SP_RM_GENERAL, ACT(INSERT)),
    FORM(0x320, 0x320, P66, ALL, 1, 0, SP_RM_GENERAL, ACT(INSERT)),
    FORM(0x322, 0x322, P66, ALL, BY_W, 0, SP_RM_GENERAL, ACT(INSERT)),
    FORM(0x318, 0x318, P66, NEW, 16, BY_W, 0, ACT(INSERT)),
    FORM(0x338, 0x338, P66, NEW, 16, BY_W, 0, ACT(INSERT)),
    FORM(0x31a, 0x31a, P66, EVEX, 32, BY_W, 0, ACT(INSERT)),
    FORM(0x33a, 0x33a, P66, EVEX, 32, BY_W, 0, ACT(INSERT)),
    FORM(0x1c5, 0x1c5, P66, ALL, 2, 0, TO_GENERAL, ACT(EXTRACT)),
    FORM(0x314, 0x314, P66, ALL, 1, 0, SP_RM_GENERAL | SP_TO_RM, ACT(EXTRACT)),
    FORM(0x315, 0x315, P66, ALL, 2, 0, SP_RM_GENERAL | SP_TO_RM, ACT(EXTRACT)),
    FORM(0x316, 0x316, P66, ALL, BY_W, 0, SP_RM_GENERAL | SP_TO_RM, ACT(EXTRACT)),
    FORM(0x317, 0x317, P66, ALL, 4, 0, SP_RM_GENERAL | SP_TO_RM, ACT(EXTRACT)),
    FORM(0x319, 0x319, P66, NEW, 16, BY_W, SP_TO_RM, ACT(EXTRACT)),
    FORM(0x339, 0x339, P66, NEW, 16, BY_W, SP_TO_RM, ACT(EXTRACT)),
    FORM(0x31b, 0x31b, P66, EVEX, 32, BY_W, SP_TO_RM, ACT(EXTRACT)),
    FORM(0x33b, 0x33b, P66, EVEX, 32, BY_W, SP_TO_RM, ACT(EXTRACT)),
    FORM(0x300, 0x301, P66, NEW, FULL, 8, 0, ACT(PERMUTE_QUADWORDS)),
    FORM(0x306, 0x306, P66, VEX, FULL, 0, 0, ACT(PERMUTE_LANES)),
    FORM(0x346, 0x346, P66, VEX, FULL, 0, 0, ACT(PERMUTE_LANES)),
    FORM(0x34a, 0x34a, P66, VEX, FULL, 4, 0, ACT(BLEND)),
    FORM(0x34b, 0x34b, P66, VEX, FULL, 8, 0, ACT(BLEND)),
    FORM(0x34c, 0x34c, P66, VEX, FULL, 1, 0, ACT(BLEND)),
    FORM(0x31e, 0x31e, P66, EVEX, FULL, BY_W, SP_REG_MASK | SP_IS_UNSIGNED, ACT(COMPARE)),
    FORM(0x31f, 0x31f, P66, EVEX, FULL, BY_W, SP_REG_MASK, ACT(COMPARE)),
    FORM(0x33e, 0x33e, P66, EVEX, FULL, SMALL_BY_W, SP_REG_MASK | SP_IS_UNSIGNED, ACT(COMPARE)),
    FORM(0x33f, 0x33f, P66, EVEX, FULL, SMALL_BY_W, SP_REG_MASK, ACT(COMPARE)),
    FORM(0x325, 0x325, P66, EVEX, FULL, BY_W, 0, ACT(TERNARY)),
    FORM(0x330, 0x330, P66, VEX, 0, SMALL_BY_W, MASKS, ACT(SHIFT_MASK)),
    FORM(0x331, 0x331, P66, VEX, 0, BY_W, MASKS, ACT(SHIFT_MASK)),
    FORM(0x332, 0x332, P66, VEX, 0, SMALL_BY_W, MASKS, ACT(SHIFT_MASK)),
    FORM(0x333, 0x333, P66, VEX, 0, BY_W, MASKS, ACT(SHIFT_MASK)),

    /* The rest need EVEX, and stand last so that older code does not search them.  Integers: */
    FORM(0x210, 0x212, P66, EVEX, FULL, 2, 0),    /* shifts */
    FORM(0x214, 0x215, P66, EVEX, FULL, BY_W, 0), /* rotations */
    FORM(0x270, 0x270, P66, EVEX, FULL, 2, 0),    /* double shifts */
    FORM(0x271, 0x271, P66, EVEX, FULL, BY_W, 0),
    FORM(0x272, 0x272, P66, EVEX, FULL, 2, 0),
    FORM(0x273, 0x273, P66, EVEX, FULL, BY_W, 0),
    FORM(0x254, 0x254, P66, EVEX, FULL, SMALL_BY_W, 0), /* VPOPCNT */
    FORM(0x255, 0x255, P66, EVEX, FULL, BY_W, 0),
    FORM(0x2c4, 0x2c4, P66, EVEX, FULL, BY_W, 0), /* VPCONFLICT */
    FORM(0x283, 0x283, P66, EVEX, FULL, 1, 0),    /* VPMULTISHIFTQB */
    FORM(0x28f, 0x28f, P66, EVEX, FULL, 1, SP_REG_MASK),
    FORM(0x22a, 0x22a, PF3, EVEX, 0, 0, SP_RM_MASK),
    FORM(0x23a, 0x23a, PF3, EVEX, 0, 0, SP_RM_MASK),
    FORM(0x342, 0x342, P66, EVEX, FULL, 2, 0, ACT(EVEX_LANES)),
    FORM(0x370, 0x370, P66, EVEX, FULL, 2, 0, ACT(EVEX_LANES)),
    FORM(0x371, 0x371, P66, EVEX, FULL, BY_W, 0, ACT(EVEX_LANES)),
    FORM(0x372, 0x372, P66, EVEX, FULL, 2, 0, ACT(EVEX_LANES)),
    FORM(0x373, 0x373, P66, EVEX, FULL, BY_W, 0, ACT(EVEX_LANES)),
    NARROWING_MOVES(0x210, HALF, 1),
    NARROWING_MOVES(0x211, QUARTER, 1),
    NARROWING_MOVES(0x212, EIGHTH, 1),
    NARROWING_MOVES(0x213, HALF, 2),
    NARROWING_MOVES(0x214, QUARTER, 2),
    NARROWING_MOVES(0x215, HALF, 4),

    /* Permutations, and what a mask steers. */
    FORM(0x275, 0x275, P66, EVEX, FULL, SMALL_BY_W, 0),
    FORM(0x276, 0x277, P66, EVEX, FULL, BY_W, 0),
    FORM(0x27d, 0x27d, P66, EVEX, FULL, SMALL_BY_W, 0),
    FORM(0x27e, 0x27f, P66, EVEX, FULL, BY_W, 0),
    FORM(0x28d, 0x28d, P66, EVEX, FULL, SMALL_BY_W, 0),
    FORM(0x303, 0x303, P66, EVEX, FULL, BY_W, 0, ACT(ALIGN)),
    FORM(0x323, 0x323, P66, EVEX, FULL, BY_W, 0, ACT(SHUFFLE_LANES)),
    FORM(0x343, 0x343, P66, EVEX, FULL, BY_W, 0, ACT(SHUFFLE_LANES)),
    FORM(0x264, 0x265, P66, EVEX, FULL, BY_W, 0, ACT(BLEND_BY_MASK)),
    FORM(0x266, 0x266, P66, EVEX, FULL, SMALL_BY_W, 0, ACT(BLEND_BY_MASK)),
    FORM(0x262, 0x262, P66, EVEX, SMALL_BY_W, SMALL_BY_W, 0, ACT(EXPAND)),
    FORM(0x288, 0x289, P66, EVEX, BY_W, BY_W, 0, ACT(EXPAND)),
    FORM(0x263, 0x263, P66, EVEX, SMALL_BY_W, SMALL_BY_W, 0, ACT(COMPRESS)),
    FORM(0x28a, 0x28b, P66, EVEX, BY_W, BY_W, 0, ACT(COMPRESS)),

    /* Single and double precision, and bfloat16. */
    FORM(0x178, 0x179, NP, EVEX, FULL, 4, SP_NARROWS),
    FORM(0x178, 0x17b, P66, EVEX, WIDENED, 8, 0),
    FORM(0x17a, 0x17a, PF3, EVEX, WIDENED, 8, 0),
    FORM(0x17a, 0x17a, PF2, EVEX, FULL, 4, SP_NARROWS),
    FORM(0x22c, 0x22d, P66, EVEX, FULL, BY_W, SP_ODD_IS_SCALAR), /* VSCALEF */
    FORM(0x242, 0x243, P66, EVEX, FULL, BY_W, SP_ODD_IS_SCALAR), /* VGETEXP */
    FORM(0x24c, 0x24f, P66, EVEX, FULL, BY_W, SP_ODD_IS_SCALAR), /* VRCP14 and VRSQRT14 */
    FORM(0x252, 0x252, PF3, EVEX, FULL, 4, 0),
    FORM(0x272, 0x272, PF3, EVEX, FULL, 2, SP_NARROWS),
    FORM(0x272, 0x272, PF2, EVEX, FULL, 2, 0),
    FORM(0x308, 0x309, P66, EVEX, FULL, BY_W, 0, ACT(EVEX_LANES)),
    FORM(0x30a, 0x30b, P66, EVEX, BY_W, BY_W, SP_IS_SCALAR, ACT(EVEX_LANES)),
    FORM(0x326, 0x327, P66, EVEX, FULL, BY_W, SP_ODD_IS_SCALAR, ACT(EVEX_LANES)),
    FORM(0x350, 0x351, P66, EVEX, FULL, BY_W, SP_ODD_IS_SCALAR, ACT(EVEX_LANES)),
    FORM(0x354, 0x357, P66, EVEX, FULL, BY_W, SP_ODD_IS_SCALAR, ACT(EVEX_LANES)),
    FORM(0x366, 0x367, P66, EVEX, FULL, BY_W, SP_ODD_IS_SCALAR | SP_REG_MASK, ACT(EVEX_LANES)),

    /* Half precision: moves and conversions. */
    FORM(0x510, 0x510, PF3, EVEX, 2, 2, SP_IS_SCALAR),
    FORM(0x511, 0x511, PF3, EVEX, 2, 2, SP_IS_SCALAR | SP_TO_RM),
    FORM(0x56e, 0x56e, P66, EVEX, 2, 0, SP_RM_GENERAL),
    FORM(0x57e, 0x57e, P66, EVEX, 2, 0, SP_RM_GENERAL | SP_TO_RM),
    FORM(0x51d, 0x51d, NP, EVEX, 4, 2, SP_IS_SCALAR),
    FORM(0x51d, 0x51d, P66, EVEX, FULL, 2, SP_NARROWS),
    FORM(0x52a, 0x52a, PF3, EVEX, BY_W, 0, SP_RM_GENERAL),
    FORM(0x52c, 0x52d, PF3, EVEX, 2, 0, TO_GENERAL),
    FORM(0x55a, 0x55a, NP, EVEX, QUARTER, 8, SP_FROM_HALVES),
    FORM(0x55a, 0x55a, P66, EVEX, FULL, 2, SP_NARROWS),
    FORM(0x55a, 0x55a, PF3, EVEX, 2, 8, SP_IS_SCALAR),
    FORM(0x55a, 0x55a, PF2, EVEX, 8, 2, SP_IS_SCALAR),
    FORM(0x55b, 0x55b, NP, EVEX, FULL, 2, SP_NARROWS),
    FORM(0x55b, 0x55b, P66 | PF3, EVEX, HALF, 4, SP_FROM_HALVES),
    FORM(0x578, 0x579, NP, EVEX, HALF, 4, SP_FROM_HALVES),
    FORM(0x578, 0x57b, P66, EVEX, QUARTER, 8, SP_FROM_HALVES),
    FORM(0x578, 0x579, PF3, EVEX, 2, 0, TO_GENERAL),
    FORM(0x57a, 0x57a, PF2, EVEX, FULL, 2, SP_NARROWS),
    FORM(0x57b, 0x57b, PF3, EVEX, BY_W, 0, SP_RM_GENERAL),
    FORM(0x57c, 0x57d, ANY, EVEX, FULL, 2, SP_FROM_HALVES),
    FORM(0x613, 0x613, NP, EVEX, 2, 4, SP_IS_SCALAR),
    FORM(0x613, 0x613, P66, EVEX, HALF, 4, SP_FROM_HALVES),

    /* Half precision: arithmetic. */
    FORM(0x52e, 0x52f, NP, EVEX, 2, 0, FLAGS_ONLY),
    FORM(0x551, 0x55f, NP, EVEX, FULL, 2, SP_FROM_HALVES),
    FORM(0x551, 0x55f, PF3, EVEX, 2, 2, SP_IS_SCALAR),
    FORM(0x62c, 0x62d, P66, EVEX, FULL, 2, HALF_PAIRS),
    FORM(0x642, 0x643, P66, EVEX, FULL, 2, HALF_PAIRS),
    FORM(0x64c, 0x64f, P66, EVEX, FULL, 2, HALF_PAIRS),
    FORM(0x656, 0x657, PF3 | PF2, EVEX, FULL, 4, SP_ODD_IS_SCALAR), /* complex */
    FORM(0x6d6, 0x6d7, PF3 | PF2, EVEX, FULL, 4, SP_ODD_IS_SCALAR),
    FORM(0x696, 0x697, P66, EVEX, FULL, 2, SP_FROM_HALVES),
    FORM(0x698, 0x69f, P66, EVEX, FULL, 2, HALF_PAIRS),
    FORM(0x6a6, 0x6a7, P66, EVEX, FULL, 2, SP_FROM_HALVES),
    FORM(0x6a8, 0x6af, P66, EVEX, FULL, 2, HALF_PAIRS),
    FORM(0x6b6, 0x6b7, P66, EVEX, FULL, 2, SP_FROM_HALVES),
    FORM(0x6b8, 0x6bf, P66, EVEX, FULL, 2, HALF_PAIRS),
    FORM(0x308, 0x308, NP, EVEX, FULL, 2, SP_FROM_HALVES, ACT(EVEX_LANES)),
    FORM(0x30a, 0x30a, NP, EVEX, 2, 2, SP_IS_SCALAR, ACT(EVEX_LANES)),
    FORM(0x326, 0x327, NP, EVEX, FULL, 2, HALF_PAIRS, ACT(EVEX_LANES)),
    FORM(0x356, 0x357, NP, EVEX, FULL, 2, HALF_PAIRS, ACT(EVEX_LANES)),
    FORM(0x366, 0x367, NP, EVEX, FULL, 2, HALF_PAIRS | SP_REG_MASK, ACT(EVEX_LANES)),
    FORM(0x3c2, 0x3c2, NP, EVEX, FULL, 2, SP_FROM_HALVES | SP_REG_MASK, ACT(EVEX_LANES)),
    FORM(0x3c2, 0x3c2, PF3, EVEX, 2, 2, SP_IS_SCALAR | SP_REG_MASK, ACT(EVEX_LANES)),
};

const size_t sp_vector_form_count = SP_COUNT_OF(sp_vector_forms);
