/* The part of SVE that glibc's string functions use: counting elements, making predicates, and
 * filling, loading and storing vectors of bytes.  The size is that of an element. */
#include "base/array.h"
#include "sampler/aarch64/decode.h"

enum {
    LOW_WORDS = SP_VECTOR_SIZE / 8
};

enum pattern {
    POWER_OF_TWO = 0,
    EXACTLY_8 = 8, /* and so on down to 1 */
    EXACTLY_256 = 13,
    MULTIPLE_OF_4 = 29,
    MULTIPLE_OF_3 = 30,
    ALL = 31
};

static unsigned vector_length(struct sp_machine *machine)
{
    if (!machine->vector_length)
        sp_machine_stop(machine, SP_STOP_NOT_MODELLED);
    return machine->vector_length;
}

static uint64_t get_word(const struct sp_machine *machine, unsigned number, unsigned place)
{
    if (place < LOW_WORDS)
        return machine->vectors[number][place];
    return machine->has_upper[number] ? machine->uppers[number][place - LOW_WORDS] : 0;
}

/* For an instruction that sets them all. */
static void set_word(struct sp_machine *machine, unsigned number, unsigned place, uint64_t word)
{
    if (place < LOW_WORDS)
        machine->vectors[number][place] = word;
    else
        machine->uppers[number][place - LOW_WORDS] = word;
    machine->has_upper[number] = true;
}

/* The option is the pattern. */
static unsigned pattern_count(struct sp_machine *machine,
                              const struct sp_emulated_instruction *instruction)
{
    unsigned elements = vector_length(machine) / instruction->size;
    unsigned pattern = instruction->option;
    if (pattern == ALL)
        return elements;
    if (pattern == POWER_OF_TWO)
        return 1U << (31 - __builtin_clz(elements));
    if (pattern >= MULTIPLE_OF_4)
        return elements - elements % (pattern == MULTIPLE_OF_3 ? 3 : 4);
    if (pattern > EXACTLY_256)
        return 0;
    unsigned wanted = pattern <= EXACTLY_8 ? pattern : 8U << (pattern - EXACTLY_8);
    return wanted <= elements ? wanted : 0;
}

/* Adds a multiple of the count to the first register. */
SP_EXECUTE(count_elements)
{
    machine->registers[instruction->destination] =
        machine->registers[instruction->first] +
        pattern_count(machine, instruction) * instruction->immediate;
}

/* Makes the first COUNT elements of the destination active.  It has a bit for each byte. */
static void activate(struct sp_machine *machine, const struct sp_emulated_instruction *instruction,
                     unsigned count)
{
    unsigned full = 0xff / ((1U << instruction->size) - 1);
    unsigned left = count * instruction->size;
    for (unsigned place = 0; place < machine->vector_length / 8; place++) {
        unsigned bits = SP_MIN(left, 8);
        machine->predicates[instruction->destination][place] = full & ((1U << bits) - 1);
        left -= bits;
    }
}

SP_EXECUTE(activate_pattern)
{
    activate(machine, instruction, pattern_count(machine, instruction));
}

/* The amount is the size of the operands, and the immediate their sign bit if they have one. */
SP_EXECUTE(activate_while_less)
{
    uint64_t mask = sp_size_mask(instruction->amount);
    uint64_t start = (machine->registers[instruction->first] ^ instruction->immediate) & mask;
    uint64_t end = (machine->registers[instruction->second] ^ instruction->immediate) & mask;
    unsigned elements = vector_length(machine) / instruction->size;
    unsigned count = start < end ? SP_MIN(end - start, elements) : 0;
    activate(machine, instruction, count);
    machine->flags = (count ? SP_NEGATIVE : SP_IS_ZERO) | (count < elements ? SP_CARRY : 0);
}

SP_EXECUTE(duplicate)
{
    uint64_t word = sp_replicate(machine->registers[instruction->first], instruction->size);
    for (unsigned place = 0; place < vector_length(machine) / 8; place++)
        set_word(machine, instruction->destination, place, word);
}

/* The immediate counts vectors. */
static uint64_t address_of(struct sp_machine *machine,
                           const struct sp_emulated_instruction *instruction)
{
    return sp_untagged(machine->registers[instruction->first] +
                       machine->registers[instruction->second] +
                       instruction->immediate * vector_length(machine));
}

/* Takes the lowest run of ones out of the eight bits of ACTIVE. */
static void take_run(unsigned *active, unsigned *start, unsigned *size)
{
    *start = __builtin_ctz(*active);
    *size = __builtin_ctz(~(*active >> *start));
    *active &= ~0U << (*start + *size);
}

/* The third is the predicate.  Bytes outside it may lie where there is no memory. */
SP_EXECUTE(load_bytes)
{
    uint64_t address = address_of(machine, instruction);
    for (unsigned place = 0; place < machine->vector_length / 8; place++, address += 8) {
        uint64_t word = 0;
        for (unsigned active = machine->predicates[instruction->third][place], start, size;
             active;) {
            take_run(&active, &start, &size);
            word |= sp_memory_load(&machine->memory, address + start, size) << 8 * start;
        }
        set_word(machine, instruction->destination, place, word);
    }
}

SP_EXECUTE(store_bytes)
{
    uint64_t address = address_of(machine, instruction);
    for (unsigned place = 0; place < machine->vector_length / 8; place++, address += 8) {
        uint64_t word = get_word(machine, instruction->destination, place);
        for (unsigned active = machine->predicates[instruction->third][place], start, size;
             active;) {
            take_run(&active, &start, &size);
            sp_memory_store(&machine->memory, address + start, size, word >> 8 * start);
        }
    }
}

static void take_size(uint32_t word, struct sp_emulated_instruction *instruction)
{
    instruction->size = 1U << sp_bits(word, 22, 2);
}

SP_DECODE(decode_element_count)
{
    uint64_t multiplier = sp_bits(word, 16, 4) + 1;
    take_size(word, instruction);
    instruction->option = sp_bits(word, 5, 5);
    instruction->first = sp_bit(word, 20) ? sp_source(instruction->destination) : SP_ZERO;
    instruction->destination = sp_target(instruction->destination);
    instruction->immediate = sp_bit(word, 10) ? -multiplier : multiplier;
    return count_elements;
}

SP_DECODE(decode_predicate_true)
{
    take_size(word, instruction);
    instruction->option = sp_bits(word, 5, 5);
    return activate_pattern;
}

SP_DECODE(decode_while)
{
    take_size(word, instruction);
    sp_exclude_stack_pointer(instruction);
    instruction->amount = sp_bit(word, 12) ? 8 : 4;
    instruction->immediate = sp_bit(word, 11) ? 0 : UINT64_C(1) << (8 * instruction->amount - 1);
    return activate_while_less;
}

SP_DECODE(decode_duplicate)
{
    take_size(word, instruction);
    return duplicate;
}

SP_DECODE(decode_transfer)
{
    instruction->third = sp_bits(word, 10, 3);
    if (sp_bit(word, 15)) {
        instruction->second = SP_ZERO;
        instruction->immediate = sp_signed_bits(word, 16, 4);
    } else if (instruction->second == 31) {
        return NULL;
    }
    return sp_bit(word, 30) ? store_bytes : load_bytes;
}

const struct sp_encoding sp_scalable_encodings[] = {
    {0xfff0e000, 0xa400a000, decode_transfer},      /* LD1B, scalar plus immediate */
    {0xfff0e000, 0xe400e000, decode_transfer},      /* ST1B, likewise */
    {0xff20e410, 0x25200400, decode_while},         /* WHILELO and WHILELT */
    {0xff30fc00, 0x0420e000, decode_element_count}, /* CNTB to CNTD */
    {0xff30f800, 0x0430e000, decode_element_count}, /* INCB to DECD */
    {0xff3ffc10, 0x2518e000, decode_predicate_true},
    {0xff3ffc00, 0x05203800, decode_duplicate},
    {0xffe0e000, 0xa4004000, decode_transfer}, /* LD1B, scalar plus scalar */
    {0xffe0e000, 0xe4004000, decode_transfer}, /* ST1B, likewise */
    {0},
};
