/* How the table describes a vector instruction. */
#ifndef SP_SAMPLER_X86_64_VECTOR_FORMS_H
#define SP_SAMPLER_X86_64_VECTOR_FORMS_H

#include "sampler/x86_64/decode.h"

enum sp_vector_action {
    SP_ACT_NATIVE,  /* runs the instruction's own stub */
    SP_ACT_GENERAL, /* the same, without vector registers */
    SP_ACT_MOVE,
    SP_ACT_ZERO_UPPER,
    SP_ACT_CONTROL, /* LDMXCSR and STMXCSR */
    SP_ACT_MOVE_BY_SIGNS,
    SP_ACT_BLEND_BY_MASK,
    SP_ACT_EXPAND,
    SP_ACT_COMPRESS,
    SP_ACT_GATHER,
    SP_ACT_SCATTER,
    /* The rest have an immediate byte. */
    SP_ACT_LANES,      /* runs a stub on each 16 bytes */
    SP_ACT_EVEX_LANES, /* the same, with three operands */
    SP_ACT_TO_HALVES,
    SP_ACT_SHIFT,
    SP_ACT_ALIGN,
    SP_ACT_SHUFFLE_LANES,
    SP_ACT_INSERT,
    SP_ACT_EXTRACT,
    SP_ACT_PERMUTE_QUADWORDS,
    SP_ACT_PERMUTE_LANES,
    SP_ACT_BLEND,
    SP_ACT_COMPARE,
    SP_ACT_TERNARY,
    SP_ACT_SHIFT_MASK,
    SP_ACTIONS
};

/* What the fields of an instruction name, and which of them gets the result.  By default they are
 * vector registers, and it is reg. */
enum sp_vector_trait {
    SP_REG_GENERAL = 1 << 0,
    SP_RM_GENERAL = 1 << 1,
    SP_REG_MASK = 1 << 2,
    SP_RM_MASK = 1 << 3,
    SP_TO_RM = 1 << 4,
    SP_TO_NOTHING = 1 << 5,
    SP_SETS_FLAGS = 1 << 6,
    SP_NARROWS = 1 << 7,    /* has as many results as there are sources of 4 or 8 bytes, by W */
    SP_ONE_SOURCE = 1 << 8, /* r/m stands for both sources of the lane's stub */
    SP_IS_UNSIGNED = 1 << 9,
    SP_TO_COUNTER = 1 << 10,    /* ECX */
    SP_IS_SCALAR = 1 << 11,     /* a mask governs only the first element */
    SP_ODD_IS_SCALAR = 1 << 12, /* the odd opcodes are, and read one element */
    SP_FROM_HALVES = 1 << 13    /* a broadcast is of 2 bytes, and not of 4 or 8 by W */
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

struct sp_vector_form {
    uint16_t first, last; /* opcodes, with the map in the high byte */
    uint8_t prefixes;     /* a bit for each enum sp_prefix */
    uint8_t encodings;    /* a bit for each enum sp_vector_prefix */
    uint8_t memory_size;  /* in bytes, or a rule */
    uint8_t element_size; /* of the result, likewise; zero if it takes no mask or broadcast */
    uint16_t traits;
    uint8_t action;
    uint8_t lane_page;  /* of the first opcode or prefix */
    uint8_t lane_shift; /* how many bits of the immediate each lane uses up */
};

extern const struct sp_vector_form sp_vector_forms[];
extern const size_t sp_vector_form_count;

#endif
