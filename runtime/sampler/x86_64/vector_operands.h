/* The operands of vector instructions, for the files that carry them out. */
#ifndef SP_SAMPLER_X86_64_VECTOR_OPERANDS_H
#define SP_SAMPLER_X86_64_VECTOR_OPERANDS_H

#include "sampler/x86_64/vector_forms.h"

enum {
    LANE = 16
};

/* Puts back the elements of OLD, or zeros, where the instruction's mask is clear. */
void sp_mask_apply(const struct sp_machine *machine,
                   const struct sp_emulated_instruction *instruction, union sp_vector *result,
                   const union sp_vector *old);

/* These move the CHOSEN elements of the memory operand; a load gives zeros for the rest.  Like the
 * processor, they touch no page that holds none of them. */
void sp_mask_load(struct sp_machine *machine, const struct sp_emulated_instruction *instruction,
                  uint64_t chosen, union sp_vector *value);
void sp_mask_store(struct sp_machine *machine, const struct sp_emulated_instruction *instruction,
                   uint64_t chosen, const union sp_vector *value);

/* The actions of the same names. */
sp_execute sp_mask_move_by_signs, sp_mask_blend, sp_mask_expand, sp_mask_compress, sp_mask_gather,
    sp_mask_scatter;

SP_INLINE unsigned traits_of(const struct sp_emulated_instruction *instruction)
{
    return sp_vector_forms[instruction->form].traits;
}

SP_INLINE union sp_vector *vector_at(struct sp_machine *machine, unsigned number)
{
    if (!machine->has_vectors)
        sp_machine_import_vectors(machine);
    return &machine->vectors[number % 32];
}

SP_INLINE uint64_t element_at(const union sp_vector *vector, unsigned offset, unsigned size)
{
    uint64_t value = 0;
    memcpy(&value, vector->bytes + offset, size);
    return value;
}

/* The operand r/m as a vector, in BUFFER unless it is a vector register. */
SP_INLINE const union sp_vector *read_source(struct sp_machine *machine,
                                             const struct sp_emulated_instruction *instruction,
                                             union sp_vector *buffer)
{
    if (instruction->source != SP_MEMORY)
        return vector_at(machine, instruction->source);
    uint64_t address = sp_machine_address(machine, instruction);
    unsigned size = instruction->size;
    if (size > 8) {
        sp_memory_read(&machine->memory, address, buffer, size);
        return buffer;
    }
    uint64_t value = sp_memory_load(&machine->memory, address, size);
    if (instruction->is_broadcast)
        value *= UINT64_MAX / sp_size_mask(size);
    for (unsigned place = 0; place < 8; place++)
        buffer->quadwords[place] = value;
    return buffer;
}

SP_INLINE uint64_t all_elements(const struct sp_emulated_instruction *instruction)
{
    return UINT64_MAX >> (64 - instruction->element_count);
}

/* A bit for each element that the instruction works on.  The vectors must have been imported. */
SP_INLINE uint64_t chosen_elements(const struct sp_machine *machine,
                                   const struct sp_emulated_instruction *instruction)
{
    return all_elements(instruction) &
           (instruction->mask ? machine->masks[instruction->mask] : UINT64_MAX);
}

SP_INLINE uint64_t sign_bits(const union sp_vector *vector,
                             const struct sp_emulated_instruction *instruction)
{
    uint64_t bits = 0;
    unsigned size = instruction->element_size;
    for (unsigned element = 0; element < instruction->element_count; element++)
        bits |= (uint64_t)(vector->bytes[(element + 1) * size - 1] >> 7) << element;
    return bits;
}

/* Clears what lies beyond WIDTH, unless the instruction is a legacy one. */
SP_INLINE void set_vector(union sp_vector *vector,
                          const struct sp_emulated_instruction *instruction,
                          const union sp_vector *value, unsigned width)
{
    memcpy(vector, value, LANE);
    for (unsigned offset = LANE; !instruction->is_legacy && offset < 64; offset += LANE) {
        if (offset < width)
            memcpy(vector->bytes + offset, value->bytes + offset, LANE);
        else
            memset(vector->bytes + offset, 0, LANE);
    }
}

#endif
