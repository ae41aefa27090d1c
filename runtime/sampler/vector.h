/* SSE, AVX and AVX-512 instructions, and the general ones that are encoded like them. */
#ifndef SP_SAMPLER_VECTOR_H
#define SP_SAMPLER_VECTOR_H

#include "sampler/decode.h"

enum sp_vector_action {
    SP_ACT_NATIVE,  /* runs the instruction's own stub */
    SP_ACT_GENERAL, /* the same, without vector registers */
    SP_ACT_MOVE,
    SP_ACT_ZERO_UPPER,
    SP_ACT_CONTROL, /* LDMXCSR and STMXCSR */
    /* The rest have an immediate byte. */
    SP_ACT_LANES, /* runs a stub on each 16 bytes */
    SP_ACT_SHIFT,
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
    SP_KEEPS_MEMORY = 1 << 7, /* may store only a part of its operand */
    SP_ONE_SOURCE = 1 << 8,   /* r/m stands for both sources of the lane's stub */
    SP_IS_UNSIGNED = 1 << 9,
    SP_TO_COUNTER = 1 << 10 /* ECX */
};

struct sp_vector_form {
    uint16_t first, last; /* opcodes, with the map in the high byte */
    uint8_t prefixes;     /* a bit for each enum sp_prefix */
    uint8_t encodings;    /* a bit for each enum sp_encoding */
    uint8_t memory_size;  /* in bytes, or a rule */
    uint8_t element_size; /* likewise; zero where masks and broadcasts are not modelled */
    uint16_t traits;
    uint8_t action;
    uint8_t lane_page;  /* of the first opcode or prefix */
    uint8_t lane_shift; /* how many bits of the immediate each lane uses up */
};

extern const struct sp_vector_form sp_vector_forms[];

/* These take over after the opcode; false if the instruction is not modelled. */
bool sp_vector_decode(struct sp_decoder *decoder);
bool sp_x87_decode(struct sp_decoder *decoder);

/* The code for a decoded instruction. */
sp_execute *sp_vector_select(const struct sp_instruction *instruction);

#endif
