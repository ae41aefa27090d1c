/* Pointer authentication.
 *
 * The real processor signs, which inside the program gives the program's own signatures.  From
 * outside it has other keys.  So authenticating only strips the signature, and accepts any: where
 * a real one is wrong, the program dies and its burst does not matter.
 *
 * For code pointers the real instructions are hints, which do nothing on an older processor. */
#include "sampler/aarch64/decode.h"

enum key {
    CODE_A,
    CODE_B,
    DATA_A,
    DATA_B
};

SP_INLINE uint64_t signed_with(enum key key, uint64_t pointer, uint64_t modifier)
{
    register uint64_t x17 __asm__("x17") = pointer;
    register uint64_t x16 __asm__("x16") = modifier;
    if (key == CODE_A)
        __asm__ volatile("hint #8" : "+r"(x17) : "r"(x16)); /* pacia1716 */
    else if (key == CODE_B)
        __asm__ volatile("hint #10" : "+r"(x17) : "r"(x16)); /* pacib1716 */
    else if (key == DATA_A)
        __asm__ volatile(".inst 0xdac10a11" : "+r"(x17) : "r"(x16)); /* pacda x17, x16 */
    else
        __asm__ volatile(".inst 0xdac10e11" : "+r"(x17) : "r"(x16)); /* pacdb x17, x16 */
    return x17;
}

SP_INLINE uint64_t stripped_code(uint64_t pointer)
{
    register uint64_t x30 __asm__("x30") = pointer;
    __asm__("hint #7" : "+r"(x30)); /* xpaclri */
    return x30;
}

SP_INLINE uint64_t stripped_data(uint64_t pointer)
{
    register uint64_t x17 __asm__("x17") = pointer;
    __asm__ volatile(".inst 0xdac147f1" : "+r"(x17)); /* xpacd x17 */
    return x17;
}

/* The option is the key, and the first register the modifier. */
SP_EXECUTE(sign)
{
    uint64_t *pointer = &machine->registers[instruction->destination];
    *pointer = signed_with(instruction->option, *pointer, machine->registers[instruction->first]);
}

SP_EXECUTE(strip_code)
{
    uint64_t *pointer = &machine->registers[instruction->destination];
    *pointer = stripped_code(*pointer);
}

SP_EXECUTE(strip_data)
{
    uint64_t *pointer = &machine->registers[instruction->destination];
    *pointer = stripped_data(*pointer);
}

SP_EXECUTE(strip_and_branch)
{
    uint64_t target = sp_untagged(stripped_code(machine->registers[instruction->first]));
    machine->registers[instruction->destination] = machine->next;
    sp_machine_branch(machine, target);
}

/* The second register gets the address. */
SP_EXECUTE(strip_and_load)
{
    uint64_t address =
        stripped_data(machine->registers[instruction->first]) + instruction->immediate;
    machine->registers[instruction->destination] =
        sp_memory_load(&machine->memory, sp_untagged(address), 8);
    machine->registers[instruction->second] = address;
}

SP_DECODE(decode_link_hint)
{
    instruction->destination = SP_LINK;
    instruction->first = sp_bit(word, 5) ? SP_STACK_POINTER : SP_ZERO;
    instruction->option = sp_bit(word, 6) ? CODE_B : CODE_A;
    return sp_bit(word, 7) ? strip_code : sign;
}

SP_DECODE(decode_1716_hint)
{
    sp_execute *execute = decode_link_hint(word, address, instruction);
    instruction->destination = 17;
    instruction->first = 16;
    return execute;
}

SP_DECODE(decode_sign_or_authenticate)
{
    bool has_zero_modifier = sp_bit(word, 13);
    if (has_zero_modifier && instruction->first != 31)
        return NULL;
    if (has_zero_modifier)
        instruction->first = SP_ZERO;
    instruction->destination = sp_target(instruction->destination);
    instruction->option = sp_bits(word, 10, 2);
    if (!sp_bit(word, 12))
        return sign;
    return instruction->option >= DATA_A ? strip_data : strip_code;
}

SP_DECODE(decode_strip)
{
    instruction->destination = sp_target(instruction->destination);
    return sp_bit(word, 10) ? strip_data : strip_code;
}

SP_DECODE(decode_branch)
{
    bool is_return = sp_bit(word, 22);
    instruction->ends_block = true;
    instruction->first = is_return ? SP_LINK : sp_source(instruction->first);
    instruction->destination = sp_bit(word, 21) ? SP_LINK : SP_DISCARD;
    return strip_and_branch;
}

SP_DECODE(decode_load)
{
    instruction->destination = sp_target(instruction->destination);
    instruction->second = sp_bit(word, 11) ? instruction->first : SP_DISCARD;
    instruction->immediate = 8 * (sp_signed_bits(word, 22, 1) << 9 | sp_bits(word, 12, 9));
    bool is_unpredictable = sp_bit(word, 11) && instruction->destination == instruction->first;
    return is_unpredictable ? NULL : strip_and_load;
}

/* PACGA is left out: programs compare its result, which from outside would be wrong. */
const struct sp_encoding sp_authentication_encodings[] = {
    {0xffffff1f, 0xd503231f, decode_link_hint}, /* PACIASP, AUTIASP and the like */
    {0xffffffff, 0xd50320ff, decode_link_hint}, /* XPACLRI */
    {0xffffff3f, 0xd503211f, decode_1716_hint},
    {0xfffffbff, 0xd65f0bff, decode_branch}, /* RETAA */
    {0xffdff81f, 0xd61f081f, decode_branch}, /* BRAAZ and BLRAAZ */
    {0xffdff800, 0xd71f0800, decode_branch}, /* BRAA and BLRAA */
    {0xffffc000, 0xdac10000, decode_sign_or_authenticate},
    {0xfffffbe0, 0xdac143e0, decode_strip},
    {0xff200400, 0xf8200400, decode_load},
    {0},
};
