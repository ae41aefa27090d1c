/* The few instructions of floating point and Advanced SIMD that are not left to native.c: those
 * with a constant, which would need too many stubs, and the conditional select. */
#include "sampler/aarch64/decode.h"

/* The immediate is for each half of a result of the given size. */

SP_INLINE void set_result(struct sp_machine *machine,
                          const struct sp_emulated_instruction *instruction, sp_vector value)
{
    sp_machine_set_vector(machine, instruction->destination,
                          (sp_vector){value[0], instruction->size > 8 ? value[1] : 0});
}

SP_EXECUTE(set_constant)
{
    set_result(machine, instruction, (sp_vector){instruction->immediate, instruction->immediate});
}

SP_EXECUTE(set_bits)
{
    set_result(machine, instruction,
               machine->vectors[instruction->destination] | instruction->immediate);
}

SP_EXECUTE(clear_bits)
{
    set_result(machine, instruction,
               machine->vectors[instruction->destination] & ~instruction->immediate);
}

/* The real of SIZE bytes for which the eight bits of CODE stand: a sign, a signed exponent of
 * three bits, and four of the fraction. */
static uint64_t expand_real(unsigned code, unsigned size)
{
    unsigned exponent_bits = size == 2 ? 5 : size == 4 ? 8 : 11;
    unsigned fraction_bits = 8 * size - 1 - exponent_bits;
    uint64_t exponent = (UINT64_C(1) << (exponent_bits - 1)) + sp_signed_bits(code, 4, 3);
    return (uint64_t)sp_bit(code, 7) << (8 * size - 1) | exponent << fraction_bits |
           (uint64_t)sp_bits(code, 0, 4) << (fraction_bits - 4);
}

static uint64_t expand_to_bytes(unsigned code)
{
    uint64_t bytes = 0;
    for (unsigned place = 0; place < 8; place++)
        bytes |= sp_bit(code, place) * (UINT64_C(0xff) << 8 * place);
    return bytes;
}

/* For the values of cmode below 14. */
static uint64_t expand_shifted(unsigned code, unsigned mode)
{
    if (mode < 8)
        return sp_replicate((uint64_t)code << 8 * (mode / 2), 4);
    if (mode < 12)
        return sp_replicate(code << 8 * (mode / 2 % 2), 2);
    return sp_replicate(mode == 12 ? code << 8 | 0xff : code << 16 | 0xffff, 4);
}

SP_DECODE(decode_modified_immediate)
{
    unsigned code = sp_bits(word, 16, 3) << 5 | sp_bits(word, 5, 5);
    unsigned mode = sp_bits(word, 12, 4);
    bool is_variant = sp_bit(word, 29);
    bool is_half = sp_bit(word, 11);
    instruction->size = 8U << sp_bit(word, 30);
    if (is_half && (mode != 15 || is_variant))
        return NULL;
    if (mode == 15) {
        unsigned size = is_half ? 2 : is_variant ? 8 : 4;
        instruction->immediate = sp_replicate(expand_real(code, size), size);
        return size < instruction->size ? set_constant : NULL;
    }
    if (mode == 14) {
        instruction->immediate = is_variant ? expand_to_bytes(code) : sp_replicate(code, 1);
        return set_constant;
    }
    instruction->immediate = expand_shifted(code, mode);
    if (mode < 12 && mode % 2)
        return is_variant ? clear_bits : set_bits;
    if (is_variant)
        instruction->immediate = ~instruction->immediate;
    return set_constant;
}

/* From the field ftype; 0 if that is reserved. */
static unsigned real_size(uint32_t word)
{
    static const uint8_t sizes[] = {4, 8, 0, 2};
    return sizes[sp_bits(word, 22, 2)];
}

SP_DECODE(decode_real_immediate)
{
    instruction->size = real_size(word);
    if (!instruction->size)
        return NULL;
    instruction->immediate = expand_real(sp_bits(word, 13, 8), instruction->size);
    return set_constant;
}

/* Like a blend on x86-64, this does not note its condition: the probe map does not list it. */
SP_EXECUTE(select_if)
{
    unsigned chosen =
        sp_machine_holds(machine, instruction) ? instruction->first : instruction->second;
    uint64_t value = machine->vectors[chosen][0] & sp_size_mask(instruction->size);
    sp_machine_set_vector(machine, instruction->destination, (sp_vector){value, 0});
}

SP_DECODE(decode_select)
{
    sp_set_condition(instruction, sp_bits(word, 12, 4));
    instruction->size = real_size(word);
    return instruction->size ? select_if : NULL;
}

const struct sp_encoding sp_vector_encodings[] = {
    {0x9ff80400, 0x0f000400, decode_modified_immediate},
    {0xff201fe0, 0x1e201000, decode_real_immediate},
    {0xff200c00, 0x1e200c00, decode_select},
    {0},
};
