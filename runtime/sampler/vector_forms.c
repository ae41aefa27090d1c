/* The table of vector instructions, and their decoding.  An entry says only what the processor
 * cannot be left to know: how much memory is touched, and where the result goes. */
#include "base/memory.h"
#include "sampler/stubs.h"
#include "sampler/vector.h"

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

enum size_rule {
    FULL = 64,
    HALF,
    QUARTER,
    EIGHTH,
    BY_W,       /* 4 or 8 */
    SMALL_BY_W, /* 1 or 2 */
    REAL,       /* 4 or 8, by prefix */
    REALS,      /* a full vector or one real, by prefix */
    DUPLICATED, /* MOVDDUP */
    WIDENED,    /* half a vector, or a full one with EVEX.W */
    MASK_SIZE   /* KMOV */
};

#define TO_GENERAL SP_REG_GENERAL
#define FLAGS_ONLY (SP_TO_NOTHING | SP_SETS_FLAGS)
#define MASKS (SP_REG_MASK | SP_RM_MASK)
#define GENERAL (SP_REG_GENERAL | SP_RM_GENERAL)

#define FORM(first_code, last_code, prefix_bits, encoding_bits, memory, element, ...)              \
    {                                                                                              \
        .first = first_code, .last = last_code, .prefixes = prefix_bits,                           \
        .encodings = encoding_bits, .memory_size = memory, .element_size = element,                \
        .traits = __VA_ARGS__                                                                      \
    }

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
    FORM(0x110, 0x110, SCALAR, ALL, REAL, 0, 0),
    FORM(0x111, 0x111, SCALAR, ALL, REAL, 0, SP_TO_RM),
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
    FORM(0x17e, 0x17e, PF3, ALL, 8, 0, 0),
    FORM(0x1d6, 0x1d6, P66, ALL, 8, 0, SP_TO_RM),
    FORM(0x1d7, 0x1d7, P66, OLD, FULL, 0, TO_GENERAL),
    FORM(0x1e7, 0x1e7, P66, ALL, FULL, 0, SP_TO_RM),
    FORM(0x1f0, 0x1f0, PF2, OLD, FULL, 0, 0),
    FORM(0x22a, 0x22a, P66, ALL, FULL, 0, 0),
    FORM(0x22c, 0x22d, P66, VEX, FULL, 0, 0),
    FORM(0x22e, 0x22f, P66, VEX, FULL, 0, SP_TO_RM | SP_KEEPS_MEMORY),
    FORM(0x28c, 0x28c, P66, VEX, FULL, 0, 0),
    FORM(0x28e, 0x28e, P66, VEX, FULL, 0, SP_TO_RM | SP_KEEPS_MEMORY),
    FORM(0x177, 0x177, NP, VEX, 0, 0, 0, ACT(ZERO_UPPER)),
    FORM(0x1ae, 0x1ae, NP, OLD, 4, 0, 0, ACT(CONTROL)),

    /* Floating point. */
    FORM(0x114, 0x115, PACKED, ALL, FULL, REAL, 0),
    FORM(0x12a, 0x12a, SCALAR, ALL, BY_W, 0, SP_RM_GENERAL),
    FORM(0x12c, 0x12d, SCALAR, ALL, REAL, 0, TO_GENERAL),
    FORM(0x12e, 0x12f, PACKED, ALL, REAL, 0, FLAGS_ONLY),
    FORM(0x15a, 0x15a, NP, ALL, HALF, 0, 0),
    FORM(0x15a, 0x15a, P66, ALL, FULL, 0, 0),
    FORM(0x15b, 0x15b, PACKED | PF3, ALL, FULL, 0, 0),
    FORM(0x151, 0x15f, PACKED, ALL, FULL, REAL, 0),
    FORM(0x151, 0x15f, SCALAR, ALL, REAL, 0, 0),
    FORM(0x178, 0x179, SCALAR, EVEX, REAL, 0, TO_GENERAL),
    FORM(0x17b, 0x17b, SCALAR, EVEX, BY_W, 0, SP_RM_GENERAL),
    FORM(0x17c, 0x17d, P66 | PF2, OLD, FULL, 0, 0),
    FORM(0x1d0, 0x1d0, P66 | PF2, OLD, FULL, 0, 0),
    FORM(0x1e6, 0x1e6, PF3, ALL, WIDENED, 0, 0),
    FORM(0x1e6, 0x1e6, P66 | PF2, ALL, FULL, 0, 0),
    FORM(0x213, 0x213, P66, NEW, HALF, 0, 0),
    /* Fused multiply-add; sp_vector_decode() knows the scalar ones among them. */
    FORM(0x296, 0x29f, P66, NEW, FULL, BY_W, 0),
    FORM(0x2a6, 0x2af, P66, NEW, FULL, BY_W, 0),
    FORM(0x2b6, 0x2bf, P66, NEW, FULL, BY_W, 0),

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

    /* Integers that take a mask by byte, by word and by doubleword or quadword. */
    FORM(0x174, 0x176, P66, OLD, FULL, 0, 0),
    FORM(0x1d1, 0x1d3, P66, ALL, 16, 0, 0),
    FORM(0x1e1, 0x1e2, P66, ALL, 16, 0, 0),
    FORM(0x1f1, 0x1f3, P66, ALL, 16, 0, 0),
    FORM(0x1d4, 0x1d4, P66, ALL, FULL, 8, 0),
    FORM(0x1da, 0x1da, P66, ALL, FULL, 1, 0),
    FORM(0x1db, 0x1db, P66, ALL, FULL, BY_W, 0),
    FORM(0x1de, 0x1de, P66, ALL, FULL, 1, 0),
    FORM(0x1df, 0x1df, P66, ALL, FULL, BY_W, 0),
    FORM(0x1eb, 0x1eb, P66, ALL, FULL, BY_W, 0),
    FORM(0x1ef, 0x1ef, P66, ALL, FULL, BY_W, 0),
    FORM(0x1f4, 0x1f4, P66, ALL, FULL, 8, 0),
    FORM(0x1f8, 0x1f8, P66, ALL, FULL, 1, 0),
    FORM(0x1f9, 0x1f9, P66, ALL, FULL, 2, 0),
    FORM(0x1fa, 0x1fb, P66, ALL, FULL, BY_W, 0),
    FORM(0x1fc, 0x1fc, P66, ALL, FULL, 1, 0),
    FORM(0x1fd, 0x1fd, P66, ALL, FULL, 2, 0),
    FORM(0x1fe, 0x1fe, P66, ALL, FULL, 4, 0),
    FORM(0x200, 0x200, P66, ALL, FULL, 1, 0),
    FORM(0x21e, 0x21f, P66, ALL, FULL, BY_W, 0),
    FORM(0x236, 0x236, P66, NEW, FULL, BY_W, 0),
    FORM(0x239, 0x239, P66, ALL, FULL, BY_W, 0),
    FORM(0x23b, 0x23b, P66, ALL, FULL, BY_W, 0),
    FORM(0x23d, 0x23d, P66, ALL, FULL, BY_W, 0),
    FORM(0x23f, 0x240, P66, ALL, FULL, BY_W, 0),
    FORM(0x244, 0x247, P66, NEW, FULL, BY_W, 0),
    FORM(0x276, 0x277, P66, EVEX, FULL, BY_W, 0),
    FORM(0x27e, 0x27f, P66, EVEX, FULL, BY_W, 0),

    /* Widening and broadcasts. */
    FORM(0x221, 0x221, P66, ALL, QUARTER, 4, 0),
    FORM(0x222, 0x222, P66, ALL, EIGHTH, 8, 0),
    FORM(0x224, 0x224, P66, ALL, QUARTER, 8, 0),
    FORM(0x220, 0x225, P66, ALL, HALF, 0, 0),
    FORM(0x231, 0x231, P66, ALL, QUARTER, 4, 0),
    FORM(0x232, 0x232, P66, ALL, EIGHTH, 8, 0),
    FORM(0x234, 0x234, P66, ALL, QUARTER, 8, 0),
    FORM(0x230, 0x235, P66, ALL, HALF, 0, 0),
    FORM(0x218, 0x218, P66, NEW, 4, 4, 0),
    FORM(0x219, 0x219, P66, NEW, 8, BY_W, 0),
    FORM(0x21a, 0x21a, P66, NEW, 16, BY_W, 0),
    FORM(0x258, 0x258, P66, NEW, 4, 4, 0),
    FORM(0x259, 0x259, P66, NEW, 8, BY_W, 0),
    FORM(0x25a, 0x25a, P66, NEW, 16, BY_W, 0),
    FORM(0x278, 0x278, P66, NEW, 1, 1, 0),
    FORM(0x279, 0x279, P66, NEW, 2, 2, 0),
    FORM(0x27a, 0x27a, P66, EVEX, 0, 1, SP_RM_GENERAL),
    FORM(0x27b, 0x27b, P66, EVEX, 0, 2, SP_RM_GENERAL),
    FORM(0x27c, 0x27c, P66, EVEX, 0, BY_W, SP_RM_GENERAL),

    /* Other integers, without masks. */
    FORM(0x160, 0x16d, P66, ALL, FULL, 0, 0),
    FORM(0x1d5, 0x1f6, P66, ALL, FULL, 0, 0),
    FORM(0x20e, 0x20f, P66, VEX, FULL, 0, FLAGS_ONLY),
    FORM(0x217, 0x217, P66, OLD, FULL, 0, FLAGS_ONLY),
    FORM(0x201, 0x21d, P66, OLD, FULL, 0, 0),
    FORM(0x201, 0x20d, P66, EVEX, FULL, 0, 0),
    FORM(0x216, 0x216, P66, EVEX, FULL, BY_W, 0),
    FORM(0x228, 0x22b, P66, ALL, FULL, 0, 0),
    FORM(0x237, 0x241, P66, ALL, FULL, 0, 0),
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
    FORM(0x319, 0x319, P66, NEW, 16, 0, SP_TO_RM, ACT(EXTRACT)),
    FORM(0x339, 0x339, P66, NEW, 16, 0, SP_TO_RM, ACT(EXTRACT)),
    FORM(0x31b, 0x31b, P66, EVEX, 32, 0, SP_TO_RM, ACT(EXTRACT)),
    FORM(0x33b, 0x33b, P66, EVEX, 32, 0, SP_TO_RM, ACT(EXTRACT)),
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
};

static unsigned code_of(const struct sp_decoder *decoder)
{
    return (unsigned)decoder->map << 8 | decoder->opcode;
}

static const struct sp_vector_form *find_form(const struct sp_decoder *decoder)
{
    unsigned code = code_of(decoder);
    for (size_t number = 0; number < SP_COUNT_OF(sp_vector_forms); number++) {
        const struct sp_vector_form *form = &sp_vector_forms[number];
        if (code >= form->first && code <= form->last && form->prefixes >> decoder->prefix & 1 &&
            form->encodings >> decoder->encoding & 1)
            return form;
    }
    return NULL;
}

static unsigned size_by_rule(const struct sp_decoder *decoder, unsigned rule)
{
    unsigned width = 16U << decoder->vector_length;
    unsigned real = decoder->prefix == SP_PREFIX_66 || decoder->prefix == SP_PREFIX_F2 ? 8 : 4;
    switch (rule) {
    case FULL ... EIGHTH:
        return width >> (rule - FULL);
    case BY_W:
        return decoder->is_wide ? 8 : 4;
    case SMALL_BY_W:
        return decoder->is_wide ? 2 : 1;
    case REAL:
        return real;
    case REALS:
        return decoder->prefix >= SP_PREFIX_F3 ? real : width;
    case DUPLICATED:
        return width == 16 ? 8 : width;
    case WIDENED:
        return decoder->encoding == SP_EVEX && decoder->is_wide ? width : width / 2;
    case MASK_SIZE:
        return (decoder->is_wide ? 4 : 1) * (decoder->prefix ? 1 : 2);
    default:
        return rule;
    }
}

static void set_sizes(struct sp_decoder *decoder, const struct sp_vector_form *form)
{
    struct sp_instruction *instruction = decoder->instruction;
    unsigned code = code_of(decoder);
    bool is_scalar_fma = form->first >= 0x296 && form->last <= 0x2bf && (code & 9) == 9;
    instruction->size = (uint8_t)size_by_rule(decoder, is_scalar_fma ? BY_W : form->memory_size);
    instruction->element_size =
        (uint8_t)(is_scalar_fma ? 0 : size_by_rule(decoder, form->element_size));
    if (instruction->is_broadcast)
        instruction->size = instruction->element_size;
    if (decoder->encoding == SP_EVEX && decoder->has_short_displacement)
        instruction->displacement *= instruction->size;
    /* A scalar instruction ignores the length, which a stub of ours would not. */
    bool is_scalar = form->action == SP_ACT_LANES && instruction->size < 16;
    instruction->width =
        is_scalar && !instruction->is_broadcast ? 16 : 16 << decoder->vector_length;
}

static uint32_t opcode_stub(const struct sp_decoder *decoder, unsigned opcode, bool has_memory)
{
    static const uint8_t first_shape[] = {[SP_LEGACY] = 0, [SP_VEX] = 1, [SP_EVEX] = 3};
    unsigned page = first_shape[decoder->encoding] + decoder->vector_length;
    page = page * 2 + (decoder->map == SP_MAP_0F38);
    page = ((page * 4 + decoder->prefix) * 2 + decoder->is_wide) * 2 + has_memory;
    return page * SP_STUB_PAGE + opcode * SP_STUB_SIZE;
}

/* A shift by an immediate is run as the shift by a register that does the same. */
static bool prepare_shift(struct sp_decoder *decoder)
{
    struct sp_instruction *instruction = decoder->instruction;
    unsigned member = decoder->reg & 7;
    instruction->condition = (uint8_t)member;
    instruction->destination = instruction->is_legacy ? decoder->rm : decoder->vvvv;
    if (member == 2 || member == 4 || member == 6)
        instruction->stub = opcode_stub(decoder, decoder->opcode + 0x50 + 8 * member, false);
    return member >= 2 && instruction->destination != SP_MEMORY;
}

static void prepare_lanes(struct sp_decoder *decoder, const struct sp_vector_form *form)
{
    struct sp_instruction *instruction = decoder->instruction;
    unsigned code = code_of(decoder);
    unsigned page = form->lane_page + (code == 0x1c2 ? decoder->prefix : code - form->first);
    instruction->stub = (SP_OPCODE_PAGES + page) * SP_STUB_PAGE;
    if (form->traits & SP_TO_COUNTER)
        instruction->third = instruction->destination;
    if (form->lane_page == SP_LANE_INSERTPS && decoder->rm == SP_MEMORY)
        instruction->selector &= 0x3f;
}

static uint8_t register_number(unsigned number, bool is_general, bool is_mask)
{
    if (number == SP_MEMORY)
        return SP_MEMORY;
    return (uint8_t)(is_general ? 8 * (number & 15) : is_mask ? number & 7 : number);
}

/* Reg becomes the destination and r/m the source, whichever way the data goes. */
static void set_operands(struct sp_decoder *decoder, const struct sp_vector_form *form)
{
    struct sp_instruction *instruction = decoder->instruction;
    unsigned traits = form->traits;
    instruction->is_legacy = decoder->encoding == SP_LEGACY;
    instruction->destination =
        register_number(decoder->reg, traits & SP_REG_GENERAL, traits & SP_REG_MASK);
    instruction->source = register_number(decoder->rm, traits & SP_RM_GENERAL, traits & SP_RM_MASK);
    /* A legacy instruction has XMM0 there, which is what those with a hidden operand want. */
    instruction->third = register_number(decoder->vvvv, form->action == SP_ACT_GENERAL, false);
    if (instruction->is_legacy && form->action >= SP_ACT_LANES)
        instruction->third = instruction->destination;
}

static bool is_modelled(const struct sp_decoder *decoder, const struct sp_vector_form *form)
{
    const struct sp_instruction *instruction = decoder->instruction;
    bool has_memory = decoder->rm == SP_MEMORY;
    bool needs_elements = instruction->mask || instruction->is_broadcast;
    bool is_high_byte = form->action == SP_ACT_GENERAL && instruction->size == 1 && !has_memory &&
                        !decoder->has_rex && decoder->rm >= 4;
    bool has_two_prefixes = decoder->has_size_prefix && decoder->prefix != SP_PREFIX_66;
    if (form->action == SP_ACT_CONTROL && (!has_memory || (decoder->reg & 6) != 2))
        return false;
    return !(needs_elements && !instruction->element_size) && !is_high_byte && !has_two_prefixes &&
           !(instruction->is_broadcast && !has_memory) && decoder->vector_length < 3 &&
           instruction->size <= instruction->width && (instruction->size || !has_memory);
}

bool sp_vector_decode(struct sp_decoder *decoder)
{
    struct sp_instruction *instruction = decoder->instruction;
    const struct sp_vector_form *form = find_form(decoder);
    if (!form)
        return false;
    if (form->action != SP_ACT_ZERO_UPPER)
        sp_decoder_read_operands(decoder);
    if (form->action >= SP_ACT_LANES)
        instruction->selector = (uint8_t)sp_decoder_read_number(decoder, 1);
    instruction->form = (uint16_t)(form - sp_vector_forms);
    instruction->condition = form->action == SP_ACT_CONTROL ? decoder->reg : decoder->opcode;
    set_operands(decoder, form);
    set_sizes(decoder, form);
    if (!is_modelled(decoder, form))
        return false;
    bool has_memory = decoder->rm == SP_MEMORY;
    instruction->stub = opcode_stub(decoder, decoder->opcode, has_memory);
    if (form->action == SP_ACT_LANES)
        prepare_lanes(decoder, form);
    if (form->action == SP_ACT_SHIFT && !prepare_shift(decoder))
        return false;
    instruction->execute = sp_vector_select(instruction);
    return true;
}
