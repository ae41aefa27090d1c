/* Loads and stores of one register or a pair.  One thread alone sees no ordering, so those that
 * acquire or release are plain ones. */
#include "sampler/aarch64/decode.h"

enum mode {
    OFFSET,   /* Rn plus the immediate */
    INDEXED,  /* Rn plus the extended Rm */
    UPDATING, /* adds the immediate to Rn, before the access if the option is set */
    MODE_COUNT
};

/* The first four are as in the field opc. */
enum transfer {
    STORE,
    LOAD,
    LOAD_SIGNED,
    LOAD_SIGNED_TO_WORD,
    STORE_VECTOR,
    LOAD_VECTOR,
    PREFETCH,
    RESERVED
};

/* Each moves SIZE bytes between ADDRESS and the register NUMBER. */

SP_INLINE void store(struct sp_machine *machine, unsigned number, uint64_t address, unsigned size)
{
    sp_memory_store(&machine->memory, address, size, machine->registers[number]);
}

SP_INLINE void load(struct sp_machine *machine, unsigned number, uint64_t address, unsigned size)
{
    machine->registers[number] = sp_memory_load(&machine->memory, address, size);
}

SP_INLINE void load_signed(struct sp_machine *machine, unsigned number, uint64_t address,
                           unsigned size)
{
    uint64_t value = sp_memory_load(&machine->memory, address, size);
    machine->registers[number] = (uint64_t)sp_sign_extend(value, size);
}

SP_INLINE void load_signed_to_word(struct sp_machine *machine, unsigned number, uint64_t address,
                                   unsigned size)
{
    load_signed(machine, number, address, size);
    machine->registers[number] &= UINT32_MAX;
}

static void store_vector(struct sp_machine *machine, unsigned number, uint64_t address,
                         unsigned size)
{
    sp_vector value = machine->vectors[number];
    sp_memory_store(&machine->memory, address, size > 8 ? 8 : size, value[0]);
    if (size > 8)
        sp_memory_store(&machine->memory, address + 8, 8, value[1]);
}

static void load_vector(struct sp_machine *machine, unsigned number, uint64_t address,
                        unsigned size)
{
    uint64_t low = sp_memory_load(&machine->memory, address, size > 8 ? 8 : size);
    uint64_t high = size > 8 ? sp_memory_load(&machine->memory, address + 8, 8) : 0;
    sp_machine_set_vector(machine, number, (sp_vector){low, high});
}

SP_INLINE uint64_t address_offset(struct sp_machine *machine,
                                  const struct sp_emulated_instruction *instruction)
{
    return machine->registers[instruction->first] + instruction->immediate;
}

SP_INLINE uint64_t address_indexed(struct sp_machine *machine,
                                   const struct sp_emulated_instruction *instruction)
{
    return machine->registers[instruction->first] + sp_machine_extended(machine, instruction);
}

SP_INLINE uint64_t address_updating(struct sp_machine *machine,
                                    const struct sp_emulated_instruction *instruction)
{
    uint64_t before = machine->registers[instruction->first];
    uint64_t after = before + instruction->immediate;
    machine->registers[instruction->first] = after;
    return instruction->option ? after : before;
}

#define SINGLE(transfer, mode)                                                                     \
    SP_EXECUTE(transfer##_##mode)                                                                  \
    {                                                                                              \
        uint64_t address = sp_untagged(address_##mode(machine, instruction));                      \
        transfer(machine, instruction->destination, address, instruction->size);                   \
    }

#define PAIR(transfer, mode)                                                                       \
    SP_EXECUTE(transfer##_pair_##mode)                                                             \
    {                                                                                              \
        uint64_t address = sp_untagged(address_##mode(machine, instruction));                      \
        transfer(machine, instruction->destination, address, instruction->size);                   \
        transfer(machine, instruction->third, address + instruction->size, instruction->size);     \
    }

#define SINGLES(transfer)                                                                          \
    SINGLE(transfer, offset) SINGLE(transfer, indexed) SINGLE(transfer, updating)
#define SINGLES_AND_PAIRS(transfer)                                                                \
    SINGLES(transfer) PAIR(transfer, offset) PAIR(transfer, updating)

SINGLES_AND_PAIRS(store)
SINGLES_AND_PAIRS(load)
SINGLES_AND_PAIRS(load_signed)
SINGLES(load_signed_to_word)
SINGLES_AND_PAIRS(store_vector)
SINGLES_AND_PAIRS(load_vector)

#define BY_MODE(transfer) transfer##_offset, transfer##_indexed, transfer##_updating
#define PAIR_BY_MODE(transfer) transfer##_pair_offset, NULL, transfer##_pair_updating

static sp_execute *const singles[RESERVED + 1][MODE_COUNT] = {
    [STORE] = {BY_MODE(store)},
    [LOAD] = {BY_MODE(load)},
    [LOAD_SIGNED] = {BY_MODE(load_signed)},
    [LOAD_SIGNED_TO_WORD] = {BY_MODE(load_signed_to_word)},
    [STORE_VECTOR] = {BY_MODE(store_vector)},
    [LOAD_VECTOR] = {BY_MODE(load_vector)},
    [PREFETCH] = {sp_do_nothing, sp_do_nothing, NULL},
};

static sp_execute *const pairs[RESERVED + 1][MODE_COUNT] = {
    [STORE] = {PAIR_BY_MODE(store)},
    [LOAD] = {PAIR_BY_MODE(load)},
    [LOAD_SIGNED] = {PAIR_BY_MODE(load_signed)},
    [STORE_VECTOR] = {PAIR_BY_MODE(store_vector)},
    [LOAD_VECTOR] = {PAIR_BY_MODE(load_vector)},
};

/* Settles what the register NUMBER is.  False if it is also the base that is updated, since
 * processors differ in that. */
static bool take_register(uint8_t *number, enum transfer transfer, enum mode mode, unsigned base)
{
    if (transfer >= STORE_VECTOR)
        return true;
    *number = transfer == STORE ? sp_source(*number) : sp_target(*number);
    return mode != UPDATING || *number != base;
}

static sp_execute *single(struct sp_emulated_instruction *instruction, enum transfer transfer,
                          enum mode mode)
{
    if (!take_register(&instruction->destination, transfer, mode, instruction->first))
        return NULL;
    return singles[transfer][mode];
}

/* From the fields size, V and opc.  Sets the size. */
static enum transfer usual_transfer(uint32_t word, struct sp_emulated_instruction *instruction)
{
    enum transfer transfer = sp_bits(word, 22, 2);
    instruction->size = 1U << sp_bits(word, 30, 2);
    if (sp_bit(word, 26)) {
        if (sp_bit(word, 23))
            instruction->size *= SP_VECTOR_SIZE;
        if (instruction->size > SP_VECTOR_SIZE)
            return RESERVED;
        return sp_bit(word, 22) ? LOAD_VECTOR : STORE_VECTOR;
    }
    if (transfer == LOAD_SIGNED && instruction->size == 8)
        return PREFETCH;
    return transfer == LOAD_SIGNED_TO_WORD && instruction->size >= 4 ? RESERVED : transfer;
}

SP_DECODE(decode_unsigned_offset)
{
    enum transfer transfer = usual_transfer(word, instruction);
    instruction->immediate = sp_bits(word, 10, 12) * instruction->size;
    return single(instruction, transfer, OFFSET);
}

SP_DECODE(decode_short_offset)
{
    enum transfer transfer = usual_transfer(word, instruction);
    /* LDTR, STTR, LDAPUR and STLUR take only general registers. */
    bool is_special = sp_bits(word, 10, 2) == 2 || !sp_bit(word, 29);
    if (is_special && transfer >= STORE_VECTOR)
        return NULL;
    instruction->immediate = sp_signed_bits(word, 12, 9);
    instruction->option = sp_bit(word, 11);
    return single(instruction, transfer, sp_bit(word, 10) ? UPDATING : OFFSET);
}

SP_DECODE(decode_register_offset)
{
    enum transfer transfer = usual_transfer(word, instruction);
    instruction->second = sp_source(instruction->second);
    instruction->option = sp_bits(word, 13, 3);
    instruction->amount = sp_bit(word, 12) ? __builtin_ctz(instruction->size) : 0;
    return single(instruction, transfer, INDEXED);
}

SP_DECODE(decode_literal)
{
    static const uint8_t transfers[2][4] = {{LOAD, LOAD, LOAD_SIGNED, PREFETCH},
                                            {LOAD_VECTOR, LOAD_VECTOR, LOAD_VECTOR, RESERVED}};
    enum transfer transfer = transfers[sp_bit(word, 26)][sp_bits(word, 30, 2)];
    instruction->size = transfer == LOAD_SIGNED ? 4 : 4U << sp_bits(word, 30, 2);
    instruction->first = SP_ZERO;
    instruction->immediate = address + 4 * sp_signed_bits(word, 5, 19);
    return single(instruction, transfer, OFFSET);
}

SP_DECODE(decode_ordered)
{
    instruction->size = 1U << sp_bits(word, 30, 2);
    bool is_load = sp_bit(word, 22) || sp_bit(word, 29);
    return single(instruction, is_load ? LOAD : STORE, OFFSET);
}

SP_DECODE(decode_pair)
{
    /* By the fields V, opc and L. */
    static const uint8_t transfers[2][4][2] = {
        {{STORE, LOAD}, {RESERVED, LOAD_SIGNED}, {STORE, LOAD}, {RESERVED, RESERVED}},
        {{STORE_VECTOR, LOAD_VECTOR},
         {STORE_VECTOR, LOAD_VECTOR},
         {STORE_VECTOR, LOAD_VECTOR},
         {RESERVED, RESERVED}},
    };
    bool is_vector = sp_bit(word, 26);
    bool is_load = sp_bit(word, 22);
    enum transfer transfer = transfers[is_vector][sp_bits(word, 30, 2)][is_load];
    enum mode mode = sp_bit(word, 23) ? UPDATING : OFFSET;
    bool is_non_temporal = sp_bits(word, 23, 2) == 0;
    if ((is_load && instruction->destination == instruction->third) ||
        (is_non_temporal && transfer == LOAD_SIGNED) ||
        !take_register(&instruction->destination, transfer, mode, instruction->first) ||
        !take_register(&instruction->third, transfer, mode, instruction->first))
        return NULL;
    if (is_vector)
        instruction->size = 4U << sp_bits(word, 30, 2);
    instruction->immediate = sp_signed_bits(word, 15, 7) * instruction->size;
    instruction->option = sp_bit(word, 24);
    return pairs[transfer][mode];
}

const struct sp_encoding sp_transfer_encodings[] = {
    {0x3b000000, 0x39000000, decode_unsigned_offset},
    {0x3a000000, 0x28000000, decode_pair},
    {0x3b200000, 0x38000000, decode_short_offset},
    {0x3b204c00, 0x38204800, decode_register_offset},
    {0x3b000000, 0x18000000, decode_literal},
    {0x3fbf7c00, 0x089f7c00, decode_ordered},      /* LDAR, STLR, LDLAR and STLLR */
    {0x3ffffc00, 0x38bfc000, decode_ordered},      /* LDAPR */
    {0x3f200c00, 0x19000000, decode_short_offset}, /* LDAPUR and STLUR */
    {0},
};
