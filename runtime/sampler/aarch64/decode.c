/* Finds the encoding of an instruction, and leaves the rest to the file that models it. */
#include "sampler/aarch64/decode.h"

enum {
    MOST_TABLES = 5
};

#define SCALABLE sp_scalable_encodings
#define IMMEDIATE sp_immediate_encodings
#define CONTROL sp_branch_encodings, sp_authentication_encodings, sp_control_encodings
#define MEMORY                                                                                     \
    sp_transfer_encodings, sp_atomic_encodings, sp_structure_encodings, sp_bulk_encodings,         \
        sp_authentication_encodings
#define REGISTER sp_register_encodings, sp_native_general_encodings, sp_authentication_encodings
#define VECTOR sp_vector_encodings, sp_native_vector_encodings

/* By bits 25 to 28. */
static const struct sp_encoding *const groups[16][MOST_TABLES + 1] = {
    [2] = {SCALABLE},  [4] = {MEMORY},    [5] = {REGISTER}, [6] = {MEMORY},   [7] = {VECTOR},
    [8] = {IMMEDIATE}, [9] = {IMMEDIATE}, [10] = {CONTROL}, [11] = {CONTROL}, [12] = {MEMORY},
    [13] = {REGISTER}, [14] = {MEMORY},   [15] = {VECTOR},
};

const struct sp_encoding *sp_encoding_find(uint32_t word)
{
    for (const struct sp_encoding *const *table = groups[sp_bits(word, 25, 4)]; *table; table++) {
        for (const struct sp_encoding *encoding = *table; encoding->mask; encoding++) {
            if ((word & encoding->mask) == encoding->value)
                return encoding;
        }
    }
    return NULL;
}

void sp_set_condition(struct sp_emulated_instruction *instruction, unsigned code)
{
    /* The values of the flags in which each is set. */
    enum {
        V = 0xaaaa,
        C = 0xcccc,
        Z = 0xf0f0,
        N = 0xff00,
        ALWAYS = 0xffff,
        AT_LEAST = ALWAYS ^ N ^ V
    };
    static const uint16_t truths[] = {Z, C, N, V, C & ~Z, AT_LEAST, AT_LEAST & ~Z, ALWAYS};
    bool is_inverse = code % 2 && code != 15;
    instruction->truth = truths[code / 2] ^ (is_inverse ? ALWAYS : 0);
}

void sp_do_nothing(struct sp_machine *machine, const struct sp_emulated_instruction *instruction)
{
    (void)machine;
    (void)instruction;
}

void sp_refuse(struct sp_machine *machine, const struct sp_emulated_instruction *instruction)
{
    (void)instruction;
    sp_machine_stop(machine, SP_STOP_NOT_MODELLED);
}

void sp_machine_decode(const uint8_t *code, uint64_t address,
                       struct sp_emulated_instruction *instruction)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    *instruction = (struct sp_emulated_instruction){
        .destination = sp_bits(word, 0, 5),
        .first = sp_bits(word, 5, 5),
        .second = sp_bits(word, 16, 5),
        .third = sp_bits(word, 10, 5),
        .size = sp_bit(word, 31) ? 8 : 4,
        .length = sizeof word,
    };
    const struct sp_encoding *encoding = sp_encoding_find(word);
    instruction->execute = encoding ? encoding->decode(word, address, instruction) : NULL;
    if (!instruction->execute) {
        instruction->execute = sp_refuse;
        instruction->ends_block = true;
    }
}
