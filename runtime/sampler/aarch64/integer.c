/* Data processing in the general registers.  The rarer instructions are left to native.c. */
#include "sampler/aarch64/decode.h"

enum shift {
    SHIFT_LEFT,
    SHIFT_RIGHT,
    SHIFT_RIGHT_SIGNED,
    ROTATE_RIGHT
};

/* Of the second operand. */
enum form {
    PLAIN,
    SHIFTED,
    EXTENDED,
    FORM_COUNT
};

#define FIRST machine->registers[instruction->first]
#define SECOND machine->registers[instruction->second]
#define THIRD machine->registers[instruction->third]

/* Only the low SIZE bytes of the result count.  It has no branch, which would be mispredicted. */
SP_INLINE uint64_t shift(uint64_t value, enum shift kind, unsigned amount, unsigned size)
{
    uint64_t right = (value & sp_size_mask(size)) >> amount;
    const uint64_t results[] = {
        [SHIFT_LEFT] = value << amount,
        [SHIFT_RIGHT] = right,
        [SHIFT_RIGHT_SIGNED] = (uint64_t)(sp_sign_extend(value, size) >> amount),
        [ROTATE_RIGHT] = right | value << (-amount & (8 * size - 1)),
    };
    return results[kind];
}

/* With the operands at the top of a word, both sizes have the same flags. */
SP_INLINE uint32_t flags_of_sum(uint64_t left, uint64_t right, bool carry, unsigned size)
{
    unsigned unused_bits = 64 - 8 * size;
    uint64_t sum = (left + right + carry) << unused_bits;
    left <<= unused_bits;
    right <<= unused_bits;
    uint64_t carries = (left & right) | ((left | right) & ~sum);
    uint64_t overflows = (left ^ sum) & (right ^ sum);
    return (sum >> 63) * SP_NEGATIVE | (sum == 0) * SP_IS_ZERO | (carries >> 63) * SP_CARRY |
           (overflows >> 63) * SP_OVERFLOW;
}

/* Arithmetic and logic.  The second operand is XORed with the immediate: a constant comes with
 * the register SP_ZERO, and BIC has all ones. */

struct operands {
    struct sp_machine *machine;
    uint64_t left, right;
    unsigned size;
};

SP_INLINE uint64_t add(struct operands in)
{
    return in.left + in.right;
}

SP_INLINE uint64_t subtract(struct operands in)
{
    return in.left - in.right;
}

SP_INLINE uint64_t add_with_flags(struct operands in)
{
    in.machine->flags = flags_of_sum(in.left, in.right, false, in.size);
    return in.left + in.right;
}

SP_INLINE uint64_t subtract_with_flags(struct operands in)
{
    in.machine->flags = flags_of_sum(in.left, ~in.right, true, in.size);
    return in.left - in.right;
}

SP_INLINE uint64_t bitwise_and(struct operands in)
{
    return in.left & in.right;
}

SP_INLINE uint64_t bitwise_or(struct operands in)
{
    return in.left | in.right;
}

SP_INLINE uint64_t bitwise_xor(struct operands in)
{
    return in.left ^ in.right;
}

SP_INLINE uint64_t and_with_flags(struct operands in)
{
    in.machine->flags = flags_of_sum(in.left & in.right, 0, false, in.size);
    return in.left & in.right;
}

#define FORM(operation, form, operand)                                                             \
    SP_EXECUTE(operation##_##form)                                                                 \
    {                                                                                              \
        uint64_t right = (operand) ^ instruction->immediate;                                       \
        struct operands in = {machine, FIRST, right, instruction->size};                           \
        sp_machine_result(machine, instruction, operation(in));                                    \
    }

#define LOGICAL_FORMS(operation)                                                                   \
    FORM(operation, plain, SECOND)                                                                 \
    FORM(operation, shifted,                                                                       \
         shift(SECOND, instruction->option, instruction->amount, instruction->size))

#define ARITHMETIC_FORMS(operation)                                                                \
    LOGICAL_FORMS(operation)                                                                       \
    FORM(operation, extended, sp_machine_extended(machine, instruction))

ARITHMETIC_FORMS(add)
ARITHMETIC_FORMS(add_with_flags)
ARITHMETIC_FORMS(subtract)
ARITHMETIC_FORMS(subtract_with_flags)
LOGICAL_FORMS(bitwise_and)
LOGICAL_FORMS(bitwise_or)
LOGICAL_FORMS(bitwise_xor)
LOGICAL_FORMS(and_with_flags)

static sp_execute *arithmetic(uint32_t word, enum form form)
{
    static sp_execute *const executors[][FORM_COUNT] = {
        {add_plain, add_shifted, add_extended},
        {add_with_flags_plain, add_with_flags_shifted, add_with_flags_extended},
        {subtract_plain, subtract_shifted, subtract_extended},
        {subtract_with_flags_plain, subtract_with_flags_shifted, subtract_with_flags_extended},
    };
    return executors[sp_bits(word, 29, 2)][form];
}

static sp_execute *logical(uint32_t word, enum form form)
{
    static sp_execute *const executors[][EXTENDED] = {
        {bitwise_and_plain, bitwise_and_shifted},
        {bitwise_or_plain, bitwise_or_shifted},
        {bitwise_xor_plain, bitwise_xor_shifted},
        {and_with_flags_plain, and_with_flags_shifted},
    };
    return executors[sp_bits(word, 29, 2)][form];
}

SP_DECODE(decode_add_immediate)
{
    if (sp_bit(word, 29))
        instruction->destination = sp_target(instruction->destination);
    instruction->second = SP_ZERO;
    instruction->immediate = sp_bits(word, 10, 12) << 12 * sp_bit(word, 22);
    return arithmetic(word, PLAIN);
}

SP_DECODE(decode_add_extended)
{
    if (sp_bit(word, 29))
        instruction->destination = sp_target(instruction->destination);
    instruction->second = sp_source(instruction->second);
    instruction->amount = sp_bits(word, 10, 3);
    instruction->option = sp_bits(word, 13, 3);
    return instruction->amount <= 4 ? arithmetic(word, EXTENDED) : NULL;
}

/* False if the shift is too long. */
static bool take_shift(uint32_t word, struct sp_emulated_instruction *instruction)
{
    sp_exclude_stack_pointer(instruction);
    instruction->amount = sp_bits(word, 10, 6);
    instruction->option = sp_bits(word, 22, 2);
    return instruction->amount < 8 * instruction->size;
}

SP_DECODE(decode_add_shifted)
{
    if (!take_shift(word, instruction) || instruction->option == ROTATE_RIGHT)
        return NULL;
    return arithmetic(word, instruction->amount ? SHIFTED : PLAIN);
}

SP_DECODE(decode_logical_shifted)
{
    if (!take_shift(word, instruction))
        return NULL;
    instruction->immediate = sp_bit(word, 21) ? UINT64_MAX : 0;
    return logical(word, instruction->amount ? SHIFTED : PLAIN);
}

/* A rotated run of ones, repeated at a period of 2 to 64 bits; 0 if the encoding is reserved. */
static uint64_t bit_pattern(uint32_t word)
{
    unsigned period_code = sp_bit(word, 22) << 6 | sp_bits(~word, 10, 6);
    if (period_code < 2)
        return 0;
    unsigned period = 1U << (31 - __builtin_clz(period_code));
    unsigned ones = sp_bits(word, 10, 6) % period + 1;
    if (ones == period)
        return 0;
    uint64_t pattern = (UINT64_C(1) << ones) - 1;
    for (; period < 64; period *= 2)
        pattern |= pattern << period;
    return shift(pattern, ROTATE_RIGHT, sp_bits(word, 16, 6), 8);
}

SP_DECODE(decode_logical_immediate)
{
    if (sp_bits(word, 29, 2) == 3)
        instruction->destination = sp_target(instruction->destination);
    instruction->first = sp_source(instruction->first);
    instruction->second = SP_ZERO;
    instruction->immediate = bit_pattern(word);
    if (!instruction->immediate || sp_bit(word, 22) > sp_bit(word, 31))
        return NULL;
    return logical(word, PLAIN);
}

/* The option says whether it sets the flags. */
SP_EXECUTE(add_with_carry)
{
    uint64_t left = FIRST;
    uint64_t right = SECOND ^ instruction->immediate;
    bool carry = machine->flags & SP_CARRY;
    if (instruction->option)
        machine->flags = flags_of_sum(left, right, carry, instruction->size);
    sp_machine_result(machine, instruction, left + right + carry);
}

SP_DECODE(decode_add_with_carry)
{
    sp_exclude_stack_pointer(instruction);
    instruction->immediate = sp_bit(word, 30) ? UINT64_MAX : 0;
    instruction->option = sp_bit(word, 29);
    return add_with_carry;
}

/* Constants. */

SP_EXECUTE(set_constant)
{
    machine->registers[instruction->destination] = instruction->immediate;
}

SP_EXECUTE(insert_constant)
{
    uint64_t kept = ~(UINT64_C(0xffff) << instruction->amount);
    sp_machine_result(machine, instruction,
                      (machine->registers[instruction->destination] & kept) |
                          instruction->immediate);
}

SP_DECODE(decode_move_wide)
{
    enum {
        INVERTS,
        RESERVED,
        ZEROES,
        KEEPS
    } kind = sp_bits(word, 29, 2);
    instruction->destination = sp_target(instruction->destination);
    instruction->amount = 16 * sp_bits(word, 21, 2);
    instruction->immediate = (uint64_t)sp_bits(word, 5, 16) << instruction->amount;
    if (kind == INVERTS)
        instruction->immediate ^= sp_size_mask(instruction->size);
    if (kind == RESERVED || instruction->amount >= 8 * instruction->size)
        return NULL;
    return kind == KEEPS ? insert_constant : set_constant;
}

SP_DECODE(decode_relative_address)
{
    uint64_t distance = sp_signed_bits(word, 5, 19) << 2 | sp_bits(word, 29, 2);
    unsigned scale = sp_bit(word, 31) ? 12 : 0;
    instruction->destination = sp_target(instruction->destination);
    instruction->immediate = ((address >> scale) + distance) << scale;
    return set_constant;
}

/* Bit fields.  The field is shifted to the top by the amount, to the bottom by the option, and up
 * to its place by the third.  The immediate has the bits that the destination keeps. */

SP_EXECUTE(move_unsigned_field)
{
    uint64_t field = FIRST << instruction->amount >> instruction->option;
    uint64_t kept = machine->registers[instruction->destination] & instruction->immediate;
    machine->registers[instruction->destination] = kept | field << instruction->third;
}

SP_EXECUTE(move_signed_field)
{
    int64_t field = (int64_t)(FIRST << instruction->amount) >> instruction->option;
    sp_machine_result(machine, instruction, (uint64_t)field << instruction->third);
}

SP_DECODE(decode_bit_field)
{
    enum {
        SIGNED,
        INSERTS,
        UNSIGNED,
        RESERVED
    } kind = sp_bits(word, 29, 2);
    unsigned bits = 8 * instruction->size;
    unsigned rotation = sp_bits(word, 16, 6);
    unsigned top = sp_bits(word, 10, 6);
    if (kind == RESERVED || sp_bit(word, 22) != sp_bit(word, 31) || (rotation | top) >= bits)
        return NULL;
    sp_exclude_stack_pointer(instruction);
    instruction->amount = 63 - top;
    instruction->option = instruction->amount + (top >= rotation ? rotation : 0);
    instruction->third = top >= rotation ? 0 : bits - rotation;
    if (kind == INSERTS)
        instruction->immediate = sp_size_mask(instruction->size) &
                                 ~(UINT64_MAX >> instruction->option << instruction->third);
    return kind == SIGNED ? move_signed_field : move_unsigned_field;
}

SP_EXECUTE(extract)
{
    uint64_t low = (SECOND & sp_size_mask(instruction->size)) >> instruction->amount;
    uint64_t high = FIRST << 1 << (8 * instruction->size - 1 - instruction->amount);
    sp_machine_result(machine, instruction, high | low);
}

SP_DECODE(decode_extract)
{
    return take_shift(word, instruction) && sp_bit(word, 22) == sp_bit(word, 31) ? extract : NULL;
}

SP_EXECUTE(shift_by_register)
{
    unsigned amount = SECOND & (8 * instruction->size - 1);
    sp_machine_result(machine, instruction,
                      shift(FIRST, instruction->option, amount, instruction->size));
}

SP_DECODE(decode_shift_by_register)
{
    sp_exclude_stack_pointer(instruction);
    instruction->option = sp_bits(word, 10, 2);
    return shift_by_register;
}

/* Conditions. */

/* The other value is XORed with the immediate, and has the third added. */
SP_EXECUTE(select_if)
{
    bool is_met = sp_machine_holds(machine, instruction);
    uint64_t chosen = FIRST;
    uint64_t other = (SECOND ^ instruction->immediate) + instruction->third;
    machine->conditions = machine->conditions << 1 | is_met;
    sp_machine_result(machine, instruction, is_met ? chosen : other);
}

SP_DECODE(decode_select)
{
    sp_exclude_stack_pointer(instruction);
    sp_set_condition(instruction, sp_bits(word, 12, 4));
    instruction->immediate = sp_bit(word, 30) ? UINT64_MAX : 0;
    instruction->third = sp_bit(word, 10);
    return select_if;
}

/* The third is the carry that makes a sum a difference, and the destination the other flags. */
SP_EXECUTE(compare_if)
{
    uint32_t flags =
        flags_of_sum(FIRST, SECOND ^ instruction->immediate, instruction->third, instruction->size);
    machine->flags = sp_machine_holds(machine, instruction) ? flags : instruction->destination;
}

SP_DECODE(decode_conditional_compare)
{
    sp_exclude_stack_pointer(instruction);
    sp_set_condition(instruction, sp_bits(word, 12, 4));
    if (sp_bit(word, 11)) {
        instruction->second = SP_ZERO;
        instruction->immediate = sp_bits(word, 16, 5);
    }
    instruction->third = sp_bit(word, 30);
    if (instruction->third)
        instruction->immediate = ~instruction->immediate;
    return compare_if;
}

/* Products.  The immediate is 1 to add them, and -1 to subtract. */

SP_EXECUTE(multiply)
{
    sp_machine_result(machine, instruction, THIRD + FIRST * SECOND * instruction->immediate);
}

SP_EXECUTE(multiply_signed_words)
{
    uint64_t product = (uint64_t)(sp_sign_extend(FIRST, 4) * sp_sign_extend(SECOND, 4));
    sp_machine_result(machine, instruction, THIRD + product * instruction->immediate);
}

SP_EXECUTE(multiply_unsigned_words)
{
    uint64_t product = (FIRST & UINT32_MAX) * (SECOND & UINT32_MAX);
    sp_machine_result(machine, instruction, THIRD + product * instruction->immediate);
}

SP_DECODE(decode_multiply)
{
    sp_exclude_stack_pointer(instruction);
    instruction->immediate = sp_bit(word, 15) ? UINT64_MAX : 1;
    if (!sp_bit(word, 21))
        return multiply;
    return sp_bit(word, 23) ? multiply_unsigned_words : multiply_signed_words;
}

const struct sp_encoding sp_immediate_encodings[] = {
    {0x1f800000, 0x11000000, decode_add_immediate},
    {0x1f800000, 0x12800000, decode_move_wide},
    {0x1f000000, 0x10000000, decode_relative_address},
    {0x1f800000, 0x12000000, decode_logical_immediate},
    {0x1f800000, 0x13000000, decode_bit_field},
    {0x7fa00000, 0x13800000, decode_extract},
    {0},
};

const struct sp_encoding sp_register_encodings[] = {
    {0x1f000000, 0x0a000000, decode_logical_shifted},
    {0x1f200000, 0x0b000000, decode_add_shifted},
    {0x1fe00000, 0x0b200000, decode_add_extended},
    {0x3fe00800, 0x1a800000, decode_select},
    {0x3fe00410, 0x3a400000, decode_conditional_compare},
    {0x7fe0f000, 0x1ac02000, decode_shift_by_register},
    {0x7fe00000, 0x1b000000, decode_multiply},
    {0xff600000, 0x9b200000, decode_multiply}, /* of words, giving doublewords */
    {0x1fe0fc00, 0x1a000000, decode_add_with_carry},
    {0},
};
