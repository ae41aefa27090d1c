/* LD1 to LD4 and ST1 to ST4 of Advanced SIMD, which move up to four registers.
 *
 * The size is that of an element, the amount that of a register or else the offset of one lane,
 * and the third the number of registers.  Afterwards Rn grows by the second register plus the
 * immediate. */
#include "sampler/aarch64/decode.h"

/* The flags in the option. */
enum {
    IS_LOAD = 1,
    IS_INTERLEAVED = 2
};

static unsigned register_at(const struct sp_emulated_instruction *instruction, unsigned place)
{
    return (instruction->destination + place) % 32;
}

/* Returns the address as it was. */
static uint64_t advance(struct sp_machine *machine,
                        const struct sp_emulated_instruction *instruction)
{
    uint64_t address = sp_machine_base(machine, instruction);
    machine->registers[instruction->first] +=
        machine->registers[instruction->second] + instruction->immediate;
    return address;
}

/* Moves SIZE bytes, at most 8, between ADDRESS and OFFSET in a vector. */
static void move_piece(struct sp_machine *machine, bool is_load, sp_vector *vector, unsigned offset,
                       uint64_t address, unsigned size)
{
    unsigned shift = 8 * (offset % 8);
    uint64_t half = (*vector)[offset / 8];
    if (is_load)
        (*vector)[offset / 8] = (half & ~(sp_size_mask(size) << shift)) |
                                sp_memory_load(&machine->memory, address, size) << shift;
    else
        sp_memory_store(&machine->memory, address, size, half >> shift);
}

SP_EXECUTE(move_registers)
{
    bool is_load = instruction->option & IS_LOAD;
    bool is_interleaved = instruction->option & IS_INTERLEAVED;
    unsigned size = instruction->size;
    unsigned count = instruction->third;
    unsigned width = instruction->amount;
    uint64_t address = advance(machine, instruction);
    for (unsigned place = 0; place < count; place++) {
        unsigned number = register_at(instruction, place);
        if (is_load)
            sp_machine_set_vector(machine, number, (sp_vector){0});
        for (unsigned offset = 0; offset < width; offset += size) {
            unsigned distance =
                is_interleaved ? offset * count + place * size : place * width + offset;
            move_piece(machine, is_load, &machine->vectors[number], offset, address + distance,
                       size);
        }
    }
}

SP_EXECUTE(move_lanes)
{
    bool is_load = instruction->option & IS_LOAD;
    uint64_t address = advance(machine, instruction);
    for (unsigned place = 0; place < instruction->third; place++, address += instruction->size) {
        unsigned number = register_at(instruction, place);
        sp_vector vector = machine->vectors[number];
        move_piece(machine, is_load, &vector, instruction->amount, address, instruction->size);
        if (is_load)
            sp_machine_set_vector(machine, number, vector);
    }
}

SP_EXECUTE(load_and_replicate)
{
    unsigned size = instruction->size;
    uint64_t address = advance(machine, instruction);
    for (unsigned place = 0; place < instruction->third; place++, address += size) {
        uint64_t half = sp_replicate(sp_memory_load(&machine->memory, address, size), size);
        sp_machine_set_vector(machine, register_at(instruction, place),
                              (sp_vector){half, instruction->amount > 8 ? half : 0});
    }
}

/* For an instruction that moves so many BYTES.  False if the encoding is reserved. */
static bool take_addressing(uint32_t word, struct sp_emulated_instruction *instruction,
                            unsigned bytes)
{
    bool is_updating = sp_bit(word, 23);
    unsigned increment = instruction->second;
    instruction->second = is_updating ? sp_source(increment) : SP_ZERO;
    instruction->immediate = increment == 31 ? bytes : 0;
    instruction->option |= sp_bit(word, 22) ? IS_LOAD : 0;
    return is_updating || increment == 0;
}

SP_DECODE(decode_multiple)
{
    static const uint8_t counts[16] = {
        [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    unsigned opcode = sp_bits(word, 12, 4);
    bool is_interleaved = opcode % 4 == 0;
    instruction->third = counts[opcode];
    instruction->amount = 8U << sp_bit(word, 30);
    instruction->size = is_interleaved ? 1U << sp_bits(word, 10, 2) : 8;
    instruction->option = is_interleaved ? IS_INTERLEAVED : 0;
    if (!counts[opcode] || (is_interleaved && instruction->size == instruction->amount))
        return NULL;
    unsigned bytes = counts[opcode] * instruction->amount;
    return take_addressing(word, instruction, bytes) ? move_registers : NULL;
}

SP_DECODE(decode_single)
{
    unsigned scale = sp_bits(word, 14, 2);
    bool is_replicating = scale == 3;
    unsigned offset = sp_bit(word, 30) << 3 | sp_bits(word, 10, 3);
    if (is_replicating) {
        scale = sp_bits(word, 10, 2);
    } else if (scale == 2 && offset % 2) {
        scale = 3;
        offset--;
    }
    instruction->size = 1U << scale;
    instruction->third = (sp_bit(word, 13) << 1 | sp_bit(word, 21)) + 1;
    instruction->amount = is_replicating ? 8U << sp_bit(word, 30) : offset;
    if (!take_addressing(word, instruction, instruction->third * instruction->size))
        return NULL;
    if (is_replicating)
        return sp_bit(word, 22) && !sp_bit(word, 12) ? load_and_replicate : NULL;
    return offset % instruction->size == 0 ? move_lanes : NULL;
}

const struct sp_encoding sp_structure_encodings[] = {
    {0xbf200000, 0x0c000000, decode_multiple},
    {0xbf000000, 0x0d000000, decode_single},
    {0},
};
