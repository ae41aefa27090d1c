/* SSE, AVX and AVX-512 instructions, and the general ones that are encoded like them. */
#ifndef SP_SAMPLER_X86_64_VECTOR_H
#define SP_SAMPLER_X86_64_VECTOR_H

#include "sampler/x86_64/decode.h"

/* These take over after the opcode; false if the instruction is not modelled. */
bool sp_vector_decode(struct sp_decoder *decoder);
bool sp_x87_decode(struct sp_decoder *decoder);

/* The code for a decoded instruction. */
sp_execute *sp_vector_select(const struct sp_emulated_instruction *instruction);

#endif
