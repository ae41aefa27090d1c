/* From machine code to instructions that the machine can run.
 *
 * The sampler has a decoder of its own because it must bring no library into the program, and
 * because it decodes inside a signal handler, where a general decoder would cost more than the
 * emulation.  It reads no byte beyond the instruction. */
#ifndef SP_SAMPLER_X86_64_DECODE_H
#define SP_SAMPLER_X86_64_DECODE_H

#include "sampler/processor.h"

enum sp_vector_prefix {
    SP_LEGACY,
    SP_VEX,
    SP_EVEX
};

/* In the numbering of VEX. */
enum sp_prefix {
    SP_NO_PREFIX,
    SP_PREFIX_66,
    SP_PREFIX_F3,
    SP_PREFIX_F2
};

enum sp_opcode_map {
    SP_MAP_PLAIN,
    SP_MAP_0F,
    SP_MAP_0F38,
    SP_MAP_0F3A,
    SP_MAP_5 = 5, /* these two hold half precision */
    SP_MAP_6
};

struct sp_decoding {
    struct sp_emulated_instruction *instruction;
    const uint8_t *next;
    uint64_t bias; /* from where the code is read to where it runs */
    enum sp_vector_prefix encoding;
    enum sp_opcode_map map;
    enum sp_prefix prefix;
    uint8_t opcode;
    uint8_t modrm;
    uint8_t reg, rm, vvvv;   /* register numbers; RM may be SP_MEMORY */
    uint8_t index_extension; /* REX.X, as 0 or 8 */
    uint8_t vector_length;   /* 0, 1 or 2 for 16, 32 or 64 bytes */
    bool is_wide;            /* REX.W */
    bool has_rex;
    bool has_size_prefix;
    bool has_odd_addressing; /* 32-bit addresses, or GS */
    bool has_short_displacement;
    bool is_relative;
};

/* Reads the ModRM byte and the address that may follow it. */
void sp_decoding_read_operands(struct sp_decoding *decoder);

/* The next SIZE bytes, sign-extended. */
uint64_t sp_decoding_read_number(struct sp_decoding *decoder, unsigned size);

/* These take over after the opcode; false if the instruction is not modelled.  The first has SSE,
 * AVX and AVX-512, and the general instructions that are encoded like them. */
bool sp_vector_decode(struct sp_decoding *decoder);
bool sp_x87_decode(struct sp_decoding *decoder);

/* The code for a decoded vector instruction. */
sp_execute *sp_vector_select(const struct sp_emulated_instruction *instruction);

#endif
