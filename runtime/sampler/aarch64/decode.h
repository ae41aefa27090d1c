/* What the files of instructions share.  Each has a table of the encodings that it models, named
 * as in the index of the Arm Architecture Reference Manual, with the most common first. */
#ifndef SP_SAMPLER_AARCH64_DECODE_H
#define SP_SAMPLER_AARCH64_DECODE_H

#include "sampler/processor.h"

/* Completes INSTRUCTION, which has the four register fields of WORD as they stand, and the size
 * that its top bit gives.  Returns null if the instruction is not modelled. */
typedef sp_execute *sp_decoder(uint32_t word, uint64_t address,
                               struct sp_emulated_instruction *instruction);

#define SP_DECODE(name)                                                                            \
    static sp_execute *name(__attribute__((unused)) uint32_t word,                                 \
                            __attribute__((unused)) uint64_t address,                              \
                            __attribute__((unused)) struct sp_emulated_instruction *instruction)

/* The first that matches decides.  A table ends with a row of zeros. */
struct sp_encoding {
    uint32_t mask, value;
    sp_decoder *decode;
};

#pragma GCC visibility push(hidden)

extern const struct sp_encoding sp_immediate_encodings[], sp_register_encodings[],
    sp_branch_encodings[], sp_control_encodings[], sp_authentication_encodings[],
    sp_transfer_encodings[], sp_atomic_encodings[], sp_structure_encodings[], sp_bulk_encodings[],
    sp_vector_encodings[], sp_native_general_encodings[], sp_native_vector_encodings[],
    sp_scalable_encodings[];

/* The encoding that WORD has, or null. */
const struct sp_encoding *sp_encoding_find(uint32_t word);

/* Makes INSTRUCTION depend on the condition with the four-bit CODE. */
void sp_set_condition(struct sp_emulated_instruction *instruction, unsigned code);

sp_execute sp_do_nothing, sp_refuse;

#pragma GCC visibility pop

SP_INLINE unsigned sp_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

SP_INLINE bool sp_bit(uint32_t word, unsigned place)
{
    return word >> place & 1;
}

/* Sign-extended. */
SP_INLINE uint64_t sp_signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (uint64_t)(int64_t)((int32_t)(word << (32 - lowest - count)) >> (32 - count));
}

/* A general register that is read, or written, where 31 is not the stack pointer. */
SP_INLINE uint8_t sp_source(unsigned number)
{
    return number == 31 ? SP_ZERO : number;
}

SP_INLINE uint8_t sp_target(unsigned number)
{
    return number == 31 ? SP_DISCARD : number;
}

/* For an instruction that has only such registers. */
SP_INLINE void sp_exclude_stack_pointer(struct sp_emulated_instruction *instruction)
{
    instruction->destination = sp_target(instruction->destination);
    instruction->first = sp_source(instruction->first);
    instruction->second = sp_source(instruction->second);
    instruction->third = sp_source(instruction->third);
}

#endif
