/* Exclusives and the atomics of LSE.  They work on private copies, which no other thread touches.
 *
 * So an exclusive store always succeeds.  The real one fails if the signal has come between it and
 * its load, but that retry is the sampler's doing and does not belong in a profile. */
#include "sampler/aarch64/decode.h"

/* As in bits 12 to 15. */
enum operation {
    ADD,
    CLEAR,
    TOGGLE,
    SET,
    SIGNED_MAXIMUM,
    SIGNED_MINIMUM,
    MAXIMUM,
    MINIMUM,
    SWAP
};

/* A register or a pair.  For the first, the other half is 0. */
struct datum {
    uint64_t halves[2];
};

/* Registers have their numbers as encoded, since those of a pair may follow each other. */
static struct datum get(const struct sp_machine *machine,
                        const struct sp_emulated_instruction *instruction, unsigned low,
                        unsigned high)
{
    uint64_t mask = sp_size_mask(instruction->size);
    return (struct datum){{machine->registers[sp_source(low)] & mask,
                           instruction->option ? machine->registers[sp_source(high)] & mask : 0}};
}

/* In all of these, the option says whether the datum is a pair. */
static void set(struct sp_machine *machine, const struct sp_emulated_instruction *instruction,
                unsigned low, unsigned high, struct datum datum)
{
    machine->registers[sp_target(low)] = datum.halves[0];
    if (instruction->option)
        machine->registers[sp_target(high)] = datum.halves[1];
}

static struct datum load(struct sp_machine *machine,
                         const struct sp_emulated_instruction *instruction)
{
    struct datum datum = {0};
    uint64_t address = sp_machine_base(machine, instruction);
    for (unsigned half = 0; half <= instruction->option; half++, address += instruction->size)
        datum.halves[half] = sp_memory_load(&machine->memory, address, instruction->size);
    return datum;
}

static void store(struct sp_machine *machine, const struct sp_emulated_instruction *instruction,
                  struct datum datum)
{
    uint64_t address = sp_machine_base(machine, instruction);
    for (unsigned half = 0; half <= instruction->option; half++, address += instruction->size)
        sp_memory_store(&machine->memory, address, instruction->size, datum.halves[half]);
}

SP_EXECUTE(load_exclusive)
{
    set(machine, instruction, instruction->destination, instruction->third,
        load(machine, instruction));
}

SP_EXECUTE(store_exclusive)
{
    store(machine, instruction,
          get(machine, instruction, instruction->destination, instruction->third));
    machine->registers[sp_target(instruction->second)] = 0;
}

SP_EXECUTE(compare_and_swap)
{
    unsigned compared = instruction->second;
    unsigned stored = instruction->destination;
    struct datum expected = get(machine, instruction, compared, compared + 1);
    struct datum found = load(machine, instruction);
    if (found.halves[0] == expected.halves[0] && found.halves[1] == expected.halves[1])
        store(machine, instruction, get(machine, instruction, stored, stored + 1));
    set(machine, instruction, compared, compared + 1, found);
}

static uint64_t combine(enum operation operation, uint64_t found, uint64_t operand, unsigned size)
{
    bool is_greater = sp_sign_extend(found, size) > sp_sign_extend(operand, size);
    bool is_higher = found > (operand & sp_size_mask(size));
    const uint64_t results[] = {
        [ADD] = found + operand,
        [CLEAR] = found & ~operand,
        [TOGGLE] = found ^ operand,
        [SET] = found | operand,
        [SIGNED_MAXIMUM] = is_greater ? found : operand,
        [SIGNED_MINIMUM] = is_greater ? operand : found,
        [MAXIMUM] = is_higher ? found : operand,
        [MINIMUM] = is_higher ? operand : found,
        [SWAP] = operand,
    };
    return results[operation];
}

/* The immediate is the operation. */
SP_EXECUTE(modify)
{
    uint64_t address = sp_machine_base(machine, instruction);
    uint64_t found = sp_memory_load(&machine->memory, address, instruction->size);
    uint64_t operand = machine->registers[sp_source(instruction->second)];
    sp_memory_store(&machine->memory, address, instruction->size,
                    combine(instruction->immediate, found, operand, instruction->size));
    machine->registers[sp_target(instruction->destination)] = found;
}

/* Processors differ where one register has two roles. */
SP_DECODE(decode_exclusive)
{
    bool is_pair = sp_bit(word, 21);
    unsigned status = instruction->second;
    instruction->size = 1U << sp_bits(word, 30, 2);
    instruction->option = is_pair;
    if (sp_bit(word, 22)) {
        bool is_twice = is_pair && instruction->destination == instruction->third;
        return status == 31 && !is_twice ? load_exclusive : NULL;
    }
    bool is_shared = status == instruction->destination ||
                     (is_pair && status == instruction->third) ||
                     sp_target(status) == instruction->first;
    return is_shared ? NULL : store_exclusive;
}

SP_DECODE(decode_compare_and_swap)
{
    instruction->size = 1U << sp_bits(word, 30, 2);
    return compare_and_swap;
}

SP_DECODE(decode_compare_and_swap_pair)
{
    instruction->size = 4U << sp_bit(word, 30);
    instruction->option = true;
    return compare_and_swap;
}

SP_DECODE(decode_memory_operation)
{
    instruction->size = 1U << sp_bits(word, 30, 2);
    instruction->immediate = sp_bits(word, 12, 4);
    return modify;
}

const struct sp_encoding sp_atomic_encodings[] = {
    {0x3f208c00, 0x38200000, decode_memory_operation},
    {0x3f20fc00, 0x38208000, decode_memory_operation}, /* SWP */
    {0x3fa07c00, 0x08a07c00, decode_compare_and_swap},
    {0xbfa17c01, 0x08207c00, decode_compare_and_swap_pair},
    {0x3fa07c00, 0x08007c00, decode_exclusive},
    {0xbfa00000, 0x88200000, decode_exclusive}, /* of a pair */
    {0},
};
