/* Masks: their effect on a result and on memory, and the instructions that they steer. */
#include "sampler/x86_64/vector_operands.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

/* Ones in the bytes of a quadword whose elements, of SIZE bytes, have their bit in CHOSEN. */
static uint64_t spread_bits(uint64_t chosen, unsigned size)
{
    static const uint64_t bit_of_byte[] = {[1] = UINT64_C(0x8040201008040201),
                                           [2] = UINT64_C(0x0808040402020101),
                                           [4] = UINT64_C(0x0202020201010101),
                                           [8] = EACH_BYTE};
    uint64_t bits = (chosen & 0xff) * EACH_BYTE & bit_of_byte[size];
    return ((bits + 0x7f * EACH_BYTE) >> 7 & EACH_BYTE) * 0xff;
}

/* Copies the CHOSEN elements, and leaves the others of TO. */
static void copy_elements(const struct sp_emulated_instruction *instruction, uint64_t chosen,
                          union sp_vector *to, const union sp_vector *from)
{
    unsigned size = instruction->element_size;
    for (unsigned place = 0; chosen; place++, chosen >>= 8 / size) {
        uint64_t bytes = spread_bits(chosen, size);
        to->quadwords[place] = (to->quadwords[place] & ~bytes) | (from->quadwords[place] & bytes);
    }
}

void sp_mask_apply(const struct sp_machine *machine,
                   const struct sp_emulated_instruction *instruction, union sp_vector *result,
                   const union sp_vector *old)
{
    static const union sp_vector zeros;
    copy_elements(instruction, all_elements(instruction) & ~chosen_elements(machine, instruction),
                  result, instruction->is_zeroing ? &zeros : old);
}

/* The bytes from the first chosen element to the last. */
struct reach {
    uint64_t address;
    unsigned offset, size;
};

static struct reach reach_of(const struct sp_machine *machine,
                             const struct sp_emulated_instruction *instruction, uint64_t chosen)
{
    if (!chosen)
        return (struct reach){0};
    unsigned start = (unsigned)__builtin_ctzll(chosen) * instruction->element_size;
    unsigned end = (64 - (unsigned)__builtin_clzll(chosen)) * instruction->element_size;
    return (struct reach){sp_machine_address(machine, instruction) + start, start, end - start};
}

void sp_mask_load(struct sp_machine *machine, const struct sp_emulated_instruction *instruction,
                  uint64_t chosen, union sp_vector *value)
{
    struct reach reach = reach_of(machine, instruction, chosen);
    union sp_vector memory = {0};
    sp_memory_read(&machine->memory, reach.address, memory.bytes + reach.offset, reach.size);
    *value = (union sp_vector){0};
    copy_elements(instruction, chosen, value, &memory);
}

void sp_mask_store(struct sp_machine *machine, const struct sp_emulated_instruction *instruction,
                   uint64_t chosen, const union sp_vector *value)
{
    struct reach reach = reach_of(machine, instruction, chosen);
    union sp_vector memory = {0};
    sp_memory_read(&machine->memory, reach.address, memory.bytes + reach.offset, reach.size);
    copy_elements(instruction, chosen, &memory, value);
    sp_memory_write(&machine->memory, reach.address, memory.bytes + reach.offset, reach.size);
}

/* AVX has no mask registers, and takes the signs of a vector. */
void sp_mask_move_by_signs(struct sp_machine *machine,
                           const struct sp_emulated_instruction *instruction)
{
    uint64_t chosen = sign_bits(vector_at(machine, instruction->third), instruction);
    union sp_vector *vector = vector_at(machine, instruction->destination);
    if (traits_of(instruction) & SP_TO_RM)
        sp_mask_store(machine, instruction, chosen, vector);
    else
        sp_mask_load(machine, instruction, chosen, vector);
}

void sp_mask_blend(struct sp_machine *machine, const struct sp_emulated_instruction *instruction)
{
    union sp_vector buffer;
    union sp_vector result = *read_source(machine, instruction, &buffer);
    sp_mask_apply(machine, instruction, &result, vector_at(machine, instruction->third));
    set_vector(vector_at(machine, instruction->destination), instruction, &result,
               instruction->width);
}

static unsigned lowest_element(uint64_t chosen)
{
    return (unsigned)__builtin_ctzll(chosen);
}

/* Deals neighbouring elements out to the chosen places. */
void sp_mask_expand(struct sp_machine *machine, const struct sp_emulated_instruction *instruction)
{
    union sp_vector *destination = vector_at(machine, instruction->destination);
    union sp_vector result = instruction->is_zeroing ? (union sp_vector){0} : *destination;
    uint64_t address = sp_machine_address(machine, instruction);
    unsigned size = instruction->element_size;
    uint64_t chosen = chosen_elements(machine, instruction);
    for (unsigned offset = 0; chosen; chosen &= chosen - 1, offset += size) {
        uint64_t value = instruction->source == SP_MEMORY
                             ? sp_memory_load(&machine->memory, address + offset, size)
                             : element_at(vector_at(machine, instruction->source), offset, size);
        memcpy(result.bytes + lowest_element(chosen) * size, &value, size);
    }
    set_vector(destination, instruction, &result, instruction->width);
}

/* The reverse, from reg to r/m. */
void sp_mask_compress(struct sp_machine *machine, const struct sp_emulated_instruction *instruction)
{
    const union sp_vector *values = vector_at(machine, instruction->destination);
    union sp_vector *target = vector_at(machine, instruction->source);
    union sp_vector result = instruction->is_zeroing ? (union sp_vector){0} : *target;
    unsigned size = instruction->element_size;
    unsigned filled = 0;
    for (uint64_t chosen = chosen_elements(machine, instruction); chosen; chosen &= chosen - 1) {
        memcpy(result.bytes + filled, values->bytes + lowest_element(chosen) * size, size);
        filled += size;
    }
    if (instruction->source == SP_MEMORY)
        sp_memory_write(&machine->memory, sp_machine_address(machine, instruction), &result,
                        filled);
    else
        set_vector(target, instruction, &result, instruction->width);
}

/* The selector names the vector of indices, and the source size is theirs. */
static uint64_t indexed_address(struct sp_machine *machine,
                                const struct sp_emulated_instruction *instruction, unsigned element)
{
    unsigned size = instruction->source_size;
    uint64_t index = element_at(vector_at(machine, instruction->selector), element * size, size);
    return sp_machine_address(machine, instruction) +
           ((uint64_t)sp_sign_extend(index, size) << instruction->scale);
}

/* Clears its mask, which with VEX is the signs of a vector. */
void sp_mask_gather(struct sp_machine *machine, const struct sp_emulated_instruction *instruction)
{
    union sp_vector *destination = vector_at(machine, instruction->destination);
    union sp_vector *signs = vector_at(machine, instruction->third);
    uint64_t chosen =
        instruction->mask ? chosen_elements(machine, instruction) : sign_bits(signs, instruction);
    unsigned size = instruction->element_size;
    union sp_vector result = {0};
    copy_elements(instruction, all_elements(instruction) & ~chosen, &result, destination);
    for (; chosen; chosen &= chosen - 1) {
        unsigned element = lowest_element(chosen);
        uint64_t value =
            sp_memory_load(&machine->memory, indexed_address(machine, instruction, element), size);
        memcpy(result.bytes + element * size, &value, size);
    }
    *destination = result;
    if (instruction->mask)
        machine->masks[instruction->mask] = 0;
    else
        *signs = (union sp_vector){0};
}

/* Where indices are equal, the last element stays. */
void sp_mask_scatter(struct sp_machine *machine, const struct sp_emulated_instruction *instruction)
{
    const union sp_vector *values = vector_at(machine, instruction->destination);
    unsigned size = instruction->element_size;
    for (uint64_t chosen = chosen_elements(machine, instruction); chosen; chosen &= chosen - 1) {
        unsigned element = lowest_element(chosen);
        sp_memory_store(&machine->memory, indexed_address(machine, instruction, element), size,
                        element_at(values, element * size, size));
    }
    machine->masks[instruction->mask] = 0;
}
