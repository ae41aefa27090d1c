/* What the general-purpose instructions do.
 *
 * The emulator's time goes into mispredicted branches, so operand sizes are handled by masks and
 * shifts, and each common operation is compiled three times: for registers, for a source in memory
 * and for a destination in memory.  The auxiliary carry flag, which no compiler uses, is not kept.
 */
#include "sampler/x86_64/integer.h"

#include <x86intrin.h>

enum form {
    REGISTERS,
    FROM_MEMORY,
    TO_MEMORY,
    FORMS
};

/* An operation on the values of a destination and a source; yields the destination's new one. */
struct operands {
    struct sp_machine *machine;
    const struct sp_emulated_instruction *instruction;
    uint64_t left;
    uint64_t right;
    unsigned size;
};

enum access {
    READS = 1,
    WRITES = 2,
    UPDATES = READS | WRITES
};

SP_INLINE void apply(struct sp_machine *machine, const struct sp_emulated_instruction *instruction,
                     enum form form, enum access access, uint64_t (*operation)(struct operands))
{
    unsigned size = instruction->size;
    uint64_t address = form == REGISTERS ? 0 : sp_machine_address(machine, instruction);
    struct operands operands = {.machine = machine, .instruction = instruction, .size = size};
    if (form == FROM_MEMORY)
        operands.right = sp_memory_load(&machine->memory, address, instruction->source_size);
    else
        operands.right = (sp_machine_get(machine, instruction->source) + instruction->immediate) &
                         sp_size_mask(instruction->source_size);
    if (access & READS)
        operands.left = form == TO_MEMORY ? sp_memory_load(&machine->memory, address, size)
                                          : sp_machine_get(machine, instruction->destination) &
                                                sp_size_mask(size);
    uint64_t result = operation(operands);
    if (access & WRITES && form == TO_MEMORY)
        sp_memory_store(&machine->memory, address, size, result);
    else if (access & WRITES)
        sp_machine_set(machine, instruction->destination, size, result);
}

#define THREE_FORMS(name, access, operation)                                                       \
    SP_EXECUTE(name##_registers)                                                                   \
    {                                                                                              \
        apply(machine, instruction, REGISTERS, access, operation);                                 \
    }                                                                                              \
    SP_EXECUTE(name##_from_memory)                                                                 \
    {                                                                                              \
        apply(machine, instruction, FROM_MEMORY, access, operation);                               \
    }                                                                                              \
    SP_EXECUTE(name##_to_memory)                                                                   \
    {                                                                                              \
        apply(machine, instruction, TO_MEMORY, access, operation);                                 \
    }

SP_INLINE bool top_bit(uint64_t value, unsigned size)
{
    return value >> (8 * size - 1) & 1;
}

SP_INLINE uint64_t set_flags(struct operands in, uint64_t result, bool carry, bool overflow)
{
    result &= sp_size_mask(in.size);
    in.machine->flags = carry * SP_CARRY | !__builtin_parity(result & 0xff) * SP_PARITY |
                        (result == 0) * SP_IS_ZERO | top_bit(result, in.size) * SP_SIGN |
                        overflow * SP_OVERFLOW;
    return result;
}

SP_INLINE void set_carry_and_overflow(struct sp_machine *machine, bool carry, bool overflow)
{
    machine->flags &= ~(unsigned)(SP_CARRY | SP_OVERFLOW);
    machine->flags |= carry * SP_CARRY | overflow * SP_OVERFLOW;
}

SP_INLINE bool carry_of(struct operands in)
{
    return in.machine->flags & SP_CARRY;
}

/* Conditions come in pairs, of which the second is the opposite of the first. */
SP_INLINE bool holds(const struct sp_machine *machine, unsigned condition)
{
    static const uint16_t tested[] = {SP_OVERFLOW, SP_CARRY,  SP_IS_ZERO, SP_CARRY | SP_IS_ZERO,
                                      SP_SIGN,     SP_PARITY, 1 << 3,     1 << 3 | SP_IS_ZERO};
    unsigned flags = machine->flags;
    unsigned less = (flags / SP_SIGN ^ flags / SP_OVERFLOW) & 1;
    return (((flags | less << 3) & tested[condition / 2]) != 0) ^ (condition & 1);
}

SP_INLINE uint64_t add_with(struct operands in, bool carry)
{
    uint64_t sum = in.left + in.right + carry;
    uint64_t carries = (in.left & in.right) | ((in.left | in.right) & ~sum);
    return set_flags(in, sum, top_bit(carries, in.size),
                     top_bit((in.left ^ sum) & (in.right ^ sum), in.size));
}

SP_INLINE uint64_t subtract_with(struct operands in, bool borrow)
{
    uint64_t difference = in.left - in.right - borrow;
    uint64_t borrows = (~in.left & in.right) | ((~in.left | in.right) & difference);
    return set_flags(in, difference, top_bit(borrows, in.size),
                     top_bit((in.left ^ in.right) & (in.left ^ difference), in.size));
}

SP_INLINE uint64_t add(struct operands in)
{
    return add_with(in, false);
}

SP_INLINE uint64_t add_carry(struct operands in)
{
    return add_with(in, carry_of(in));
}

SP_INLINE uint64_t subtract(struct operands in)
{
    return subtract_with(in, false);
}

SP_INLINE uint64_t subtract_borrow(struct operands in)
{
    return subtract_with(in, carry_of(in));
}

/* INC and DEC: adds 1 or -1, and leaves the carry. */
SP_INLINE uint64_t step(struct operands in)
{
    bool carry = carry_of(in);
    uint64_t sum = add(in);
    set_carry_and_overflow(in.machine, carry, in.machine->flags & SP_OVERFLOW);
    return sum;
}

SP_INLINE uint64_t negate(struct operands in)
{
    in.right = in.left;
    in.left = 0;
    return subtract(in);
}

SP_INLINE uint64_t both(struct operands in)
{
    return set_flags(in, in.left & in.right, false, false);
}

SP_INLINE uint64_t either(struct operands in)
{
    return set_flags(in, in.left | in.right, false, false);
}

SP_INLINE uint64_t differ(struct operands in)
{
    return set_flags(in, in.left ^ in.right, false, false);
}

SP_INLINE uint64_t invert(struct operands in)
{
    return ~in.left;
}

SP_INLINE uint64_t move(struct operands in)
{
    return in.right;
}

SP_INLINE uint64_t move_signed(struct operands in)
{
    return (uint64_t)sp_sign_extend(in.right, in.instruction->source_size);
}

SP_INLINE bool note_condition(struct operands in)
{
    bool is_met = holds(in.machine, in.instruction->condition);
    in.machine->conditions = in.machine->conditions << 1 | is_met;
    return is_met;
}

SP_INLINE uint64_t move_if(struct operands in)
{
    return note_condition(in) ? in.right : in.left;
}

SP_INLINE uint64_t move_swapped(struct operands in)
{
    return __builtin_bswap64(in.right) >> (64 - 8 * in.size);
}

SP_INLINE uint64_t set_if(struct operands in)
{
    return note_condition(in);
}

SP_INLINE uint64_t multiply(struct operands in)
{
    __int128 product =
        (__int128)sp_sign_extend(in.left, in.size) * sp_sign_extend(in.right, in.size);
    bool is_cut = product != sp_sign_extend((uint64_t)product, in.size);
    return set_flags(in, (uint64_t)product, is_cut, is_cut);
}

SP_INLINE unsigned shift_count(uint64_t count, unsigned size)
{
    return count & (size == 8 ? 63 : 31);
}

SP_INLINE uint64_t shift_left(struct operands in)
{
    unsigned count = shift_count(in.right, in.size);
    if (!count)
        return in.left;
    bool carry = top_bit(in.left << (count - 1), in.size);
    return set_flags(in, in.left << count, carry, carry != top_bit(in.left << count, in.size));
}

SP_INLINE uint64_t shift_right(struct operands in)
{
    unsigned count = shift_count(in.right, in.size);
    if (!count)
        return in.left;
    return set_flags(in, in.left >> count, in.left >> (count - 1) & 1, top_bit(in.left, in.size));
}

SP_INLINE uint64_t shift_signed(struct operands in)
{
    unsigned count = shift_count(in.right, in.size);
    if (!count)
        return in.left;
    int64_t value = sp_sign_extend(in.left, in.size);
    return set_flags(in, (uint64_t)(value >> count), value >> (count - 1) & 1, false);
}

SP_INLINE uint64_t rotated_right(uint64_t value, uint64_t count, unsigned size)
{
    unsigned last = 8 * size - 1;
    return value >> (count & last) | value << (-count & last);
}

SP_INLINE uint64_t rotate_left(struct operands in)
{
    uint64_t result = rotated_right(in.left, -in.right, in.size);
    if (shift_count(in.right, in.size))
        set_carry_and_overflow(in.machine, result & 1, top_bit(result, in.size) != (result & 1));
    return result;
}

SP_INLINE uint64_t rotate_right(struct operands in)
{
    uint64_t result = rotated_right(in.left, in.right, in.size);
    if (shift_count(in.right, in.size))
        set_carry_and_overflow(in.machine, top_bit(result, in.size),
                               top_bit(result ^ result << 1, in.size));
    return result;
}

THREE_FORMS(add, UPDATES, add)
THREE_FORMS(adc, UPDATES, add_carry)
THREE_FORMS(sub, UPDATES, subtract)
THREE_FORMS(sbb, UPDATES, subtract_borrow)
THREE_FORMS(cmp, READS, subtract)
THREE_FORMS(step, UPDATES, step)
THREE_FORMS(neg, UPDATES, negate)
THREE_FORMS(both, UPDATES, both)
THREE_FORMS(test, READS, both)
THREE_FORMS(either, UPDATES, either)
THREE_FORMS(differ, UPDATES, differ)
THREE_FORMS(invert, UPDATES, invert)
THREE_FORMS(mov, WRITES, move)
THREE_FORMS(movsx, WRITES, move_signed)
THREE_FORMS(movbe, WRITES, move_swapped)
THREE_FORMS(cmov, UPDATES, move_if)
THREE_FORMS(set, WRITES, set_if)
THREE_FORMS(imul, UPDATES, multiply)
THREE_FORMS(shl, UPDATES, shift_left)
THREE_FORMS(shr, UPDATES, shift_right)
THREE_FORMS(sar, UPDATES, shift_signed)
THREE_FORMS(rol, UPDATES, rotate_left)
THREE_FORMS(ror, UPDATES, rotate_right)

/* The operands of the rarer instructions, without the immediate. */
static struct operands fetch(struct sp_machine *machine,
                             const struct sp_emulated_instruction *instruction)
{
    unsigned size = instruction->size;
    return (struct operands){
        .machine = machine,
        .instruction = instruction,
        .left = sp_machine_operand(machine, instruction, instruction->destination, size),
        .right = sp_machine_operand(machine, instruction, instruction->source, size),
        .size = size,
    };
}

static void put(struct operands in, uint64_t result)
{
    sp_machine_result(in.machine, in.instruction, in.instruction->destination, in.size, result);
}

SP_EXECUTE(multiply_immediate)
{
    struct operands in = fetch(machine, instruction);
    in.left = instruction->immediate;
    put(in, multiply(in));
}

/* Into DX:AX and its wider kin, or AH:AL. */
static void set_pair(struct operands in, uint64_t high, uint64_t low)
{
    sp_machine_set(in.machine, SP_RAX, in.size, low);
    sp_machine_set(in.machine, in.size == 1 ? SP_RAX + 1 : SP_RDX, in.size, high);
}

SP_EXECUTE(multiply_wide)
{
    struct operands in = fetch(machine, instruction);
    __uint128_t product =
        (__uint128_t)in.left * sp_machine_operand(machine, instruction, SP_RAX, in.size);
    uint64_t high = (uint64_t)(product >> 8 * in.size);
    set_pair(in, high, (uint64_t)product);
    set_carry_and_overflow(machine, high, high);
}

SP_EXECUTE(multiply_wide_signed)
{
    struct operands in = fetch(machine, instruction);
    in.right = sp_machine_get(machine, SP_RAX);
    __int128 product =
        (__int128)sp_sign_extend(in.left, in.size) * sp_sign_extend(in.right, in.size);
    set_pair(in, (uint64_t)(product >> 8 * in.size), multiply(in));
}

SP_EXECUTE(multiply_without_flags)
{
    struct operands in = fetch(machine, instruction);
    __uint128_t product =
        (__uint128_t)in.right * sp_machine_operand(machine, instruction, SP_RDX, in.size);
    sp_machine_set(machine, instruction->third, in.size, (uint64_t)product);
    put(in, (uint64_t)(product >> 8 * in.size));
}

static __uint128_t dividend_of(struct operands in)
{
    unsigned high = in.size == 1 ? SP_RAX + 1 : SP_RDX;
    if (!in.left)
        sp_machine_stop(in.machine, SP_STOP_FAULT);
    return (__uint128_t)sp_machine_operand(in.machine, in.instruction, high, in.size)
               << 8 * in.size |
           sp_machine_operand(in.machine, in.instruction, SP_RAX, in.size);
}

SP_EXECUTE(divide)
{
    struct operands in = fetch(machine, instruction);
    __uint128_t dividend = dividend_of(in);
    __uint128_t quotient = dividend / in.left;
    if (quotient > sp_size_mask(in.size))
        sp_machine_stop(machine, SP_STOP_FAULT);
    set_pair(in, (uint64_t)(dividend - quotient * in.left), (uint64_t)quotient);
}

SP_EXECUTE(divide_signed)
{
    struct operands in = fetch(machine, instruction);
    unsigned unused_bits = 128 - 16 * in.size;
    __int128 dividend = (__int128)(dividend_of(in) << unused_bits) >> unused_bits;
    int64_t divisor = sp_sign_extend(in.left, in.size);
    __int128 quotient = divisor == -1 ? (__int128)-(__uint128_t)dividend : dividend / divisor;
    if (quotient != sp_sign_extend((uint64_t)quotient, in.size))
        sp_machine_stop(machine, SP_STOP_FAULT);
    set_pair(in, (uint64_t)(dividend - quotient * divisor), (uint64_t)quotient);
}

static void shift_double(struct operands in, bool is_left)
{
    unsigned bits = 8 * in.size;
    unsigned count = shift_count(
        sp_machine_get(in.machine, in.instruction->third) + in.instruction->immediate, in.size);
    if (count >= bits) /* undefined */
        sp_machine_stop(in.machine, SP_STOP_NOT_MODELLED);
    uint64_t result = in.left;
    if (count) {
        result = is_left ? in.left << count | in.right >> (bits - count)
                         : in.left >> count | in.right << (bits - count);
        bool carry = in.left >> (is_left ? bits - count : count - 1) & 1;
        set_flags(in, result, carry, top_bit(result ^ in.left, in.size));
    }
    put(in, result);
}

SP_EXECUTE(shift_double_left)
{
    shift_double(fetch(machine, instruction), true);
}

SP_EXECUTE(shift_double_right)
{
    shift_double(fetch(machine, instruction), false);
}

SP_EXECUTE(rotate_without_flags)
{
    struct operands in = fetch(machine, instruction);
    put(in, rotated_right(in.right, instruction->immediate, in.size));
}

SP_EXECUTE(clear_lowest_bit)
{
    struct operands in = fetch(machine, instruction);
    put(in, set_flags(in, in.right & (in.right - 1), !in.right, false));
}

SP_EXECUTE(mask_to_lowest_bit)
{
    struct operands in = fetch(machine, instruction);
    put(in, set_flags(in, in.right ^ (in.right - 1), !in.right, false));
}

SP_EXECUTE(keep_lowest_bit)
{
    struct operands in = fetch(machine, instruction);
    put(in, set_flags(in, in.right & -in.right, in.right, false));
}

/* ADCX and ADOX carry through one FLAG, and leave the others. */
static void add_through(struct operands in, unsigned flag)
{
    unsigned flags = in.machine->flags;
    put(in, add_with(in, flags & flag));
    in.machine->flags = (flags & ~flag) | (carry_of(in) ? flag : 0);
}

SP_EXECUTE(add_through_carry)
{
    add_through(fetch(machine, instruction), SP_CARRY);
}

SP_EXECUTE(add_through_overflow)
{
    add_through(fetch(machine, instruction), SP_OVERFLOW);
}

/* BT, BTS, BTR and BTC, told apart by the condition. */
SP_EXECUTE(test_bit)
{
    unsigned size = instruction->size;
    int64_t number = sp_sign_extend(sp_machine_get(machine, instruction->source), size);
    uint64_t bit = UINT64_C(1) << (((uint64_t)number + instruction->immediate) & (8 * size - 1));
    /* A register can name a bit far outside an operand in memory. */
    struct sp_emulated_instruction moved = *instruction;
    moved.displacement += (uint64_t)(number >> 3) & -(uint64_t)size;
    struct operands in = fetch(machine, &moved);
    set_carry_and_overflow(machine, in.left & bit, machine->flags & SP_OVERFLOW);
    if (instruction->condition == SP_DO_BTS)
        put(in, in.left | bit);
    else if (instruction->condition == SP_DO_BTR)
        put(in, in.left & ~bit);
    else if (instruction->condition == SP_DO_BTC)
        put(in, in.left ^ bit);
}

SP_EXECUTE(swap_bytes)
{
    struct operands in = fetch(machine, instruction);
    in.right = in.left;
    put(in, move_swapped(in));
}

/* The source may be part of the destination's address, or be the destination itself. */
static void exchange_for(struct operands in, uint64_t result)
{
    put(in, result);
    if (in.instruction->source != in.instruction->destination)
        sp_machine_set(in.machine, in.instruction->source, in.size, in.left);
}

SP_EXECUTE(exchange)
{
    struct operands in = fetch(machine, instruction);
    exchange_for(in, in.right);
}

SP_EXECUTE(exchange_and_add)
{
    struct operands in = fetch(machine, instruction);
    exchange_for(in, add(in));
}

SP_EXECUTE(compare_and_exchange)
{
    struct operands in = fetch(machine, instruction);
    struct operands compared = in;
    compared.left = sp_machine_operand(machine, instruction, SP_RAX, in.size);
    compared.right = in.left;
    if (subtract(compared) == 0)
        put(in, in.right);
    else
        sp_machine_set(machine, SP_RAX, in.size, in.left);
}

SP_EXECUTE(widen)
{
    int64_t value = sp_sign_extend(sp_machine_get(machine, SP_RAX), instruction->size / 2);
    sp_machine_set(machine, SP_RAX, instruction->size, (uint64_t)value);
}

SP_EXECUTE(spread_sign)
{
    bool is_negative = top_bit(sp_machine_get(machine, SP_RAX), instruction->size);
    sp_machine_set(machine, SP_RDX, instruction->size, -(uint64_t)is_negative);
}

SP_EXECUTE(load_address)
{
    sp_machine_set(machine, instruction->destination, instruction->size,
                   sp_machine_address(machine, instruction));
}

SP_INLINE void push_value(struct sp_machine *machine, uint64_t value)
{
    sp_memory_store(&machine->memory, machine->registers[SP_RSP / 8] -= 8, 8, value);
}

SP_INLINE uint64_t pop_value(struct sp_machine *machine)
{
    return sp_memory_load(&machine->memory, (machine->registers[SP_RSP / 8] += 8) - 8, 8);
}

SP_INLINE uint64_t source_word(struct sp_machine *machine,
                               const struct sp_emulated_instruction *instruction)
{
    return sp_machine_operand(machine, instruction, instruction->source, 8) +
           instruction->immediate;
}

SP_EXECUTE(push)
{
    push_value(machine, source_word(machine, instruction));
}

SP_EXECUTE(pop)
{
    sp_machine_result(machine, instruction, instruction->destination, 8, pop_value(machine));
}

SP_EXECUTE(leave)
{
    (void)instruction;
    machine->registers[SP_RSP / 8] = machine->registers[SP_RBP / 8];
    machine->registers[SP_RBP / 8] = pop_value(machine);
}

/* MOVS and STOS; the condition is set for REP.  A long one runs out of room for its stores. */
static void write_string(struct sp_machine *machine,
                         const struct sp_emulated_instruction *instruction, bool is_copy)
{
    uint64_t *to = &machine->registers[SP_RDI / 8];
    uint64_t *from = &machine->registers[SP_RSI / 8];
    uint64_t count = instruction->condition ? machine->registers[SP_RCX / 8] : 1;
    unsigned size = instruction->size;
    if (count > SP_LINE_LIMIT * SP_LINE_SIZE / size)
        sp_machine_stop(machine, SP_STOP_NO_ROOM);
    uint8_t line[SP_LINE_SIZE];
    for (unsigned offset = 0; !is_copy && offset < sizeof line; offset++)
        line[offset] = (uint8_t)(machine->registers[SP_RAX / 8] >> 8 * (offset & (size - 1)));
    bool is_plain = !machine->is_backward && (!is_copy || *to - *from >= sizeof line);
    for (uint64_t left = count * size, piece; left; left -= piece) {
        piece = !is_plain ? size : left < sizeof line ? left : sizeof line;
        uint64_t advance = machine->is_backward ? -piece : piece;
        if (is_copy) {
            sp_memory_read(&machine->memory, *from, line, piece);
            *from += advance;
        }
        sp_memory_write(&machine->memory, *to, line, piece);
        *to += advance;
    }
    if (instruction->condition)
        machine->registers[SP_RCX / 8] = 0;
}

SP_EXECUTE(copy_string)
{
    write_string(machine, instruction, true);
}

SP_EXECUTE(fill_string)
{
    write_string(machine, instruction, false);
}

/* CLC, STC, CLD and STD, by the low bits of their opcodes. */
SP_EXECUTE(set_flag)
{
    bool value = instruction->condition & 1;
    if (instruction->condition & 4)
        machine->is_backward = value;
    else
        set_carry_and_overflow(machine, value, machine->flags & SP_OVERFLOW);
}

/* The program will read a later time, but this one leads to as likely a future. */
SP_EXECUTE(read_time)
{
    (void)instruction;
    uint64_t time = __rdtsc();
    machine->registers[SP_RAX / 8] = (uint32_t)time;
    machine->registers[SP_RDX / 8] = time >> 32;
}

SP_EXECUTE(read_time_and_processor)
{
    unsigned processor;
    __rdtscp(&processor);
    machine->registers[SP_RCX / 8] = processor;
    read_time(machine, instruction);
}

/* A signal aborts a transaction, and a burst ends where the next would begin. */
SP_EXECUTE(test_for_transaction)
{
    (void)instruction;
    machine->flags = SP_IS_ZERO;
}

SP_EXECUTE(do_nothing)
{
    (void)machine;
    (void)instruction;
}

SP_INLINE void branch(struct sp_machine *machine, bool is_taken, uint64_t target)
{
    machine->has_branched = is_taken;
    machine->next = is_taken ? target : machine->next;
}

SP_EXECUTE(jump)
{
    branch(machine, true, source_word(machine, instruction));
}

SP_EXECUTE(jump_if)
{
    branch(machine, holds(machine, instruction->condition), instruction->immediate);
}

SP_EXECUTE(jump_if_no_count)
{
    branch(machine, !machine->registers[SP_RCX / 8], instruction->immediate);
}

SP_EXECUTE(call)
{
    uint64_t target = source_word(machine, instruction);
    push_value(machine, machine->next);
    branch(machine, true, target);
}

SP_EXECUTE(return_from_call)
{
    (void)instruction;
    branch(machine, true, pop_value(machine));
}

SP_EXECUTE(stop_at_system_call)
{
    (void)instruction;
    sp_machine_stop(machine, SP_STOP_SYSTEM_CALL);
}

SP_EXECUTE(stop_not_modelled)
{
    (void)instruction;
    sp_machine_stop(machine, SP_STOP_NOT_MODELLED);
}

#define BY_FORM(name)                                                                              \
    {                                                                                              \
        name##_registers, name##_from_memory, name##_to_memory                                     \
    }

/* Where only the first is given, it serves every form. */
static sp_execute *const code[SP_INTEGER_OPERATIONS][FORMS] = {
    [SP_DO_ADD] = BY_FORM(add),
    [SP_DO_OR] = BY_FORM(either),
    [SP_DO_ADC] = BY_FORM(adc),
    [SP_DO_SBB] = BY_FORM(sbb),
    [SP_DO_AND] = BY_FORM(both),
    [SP_DO_SUB] = BY_FORM(sub),
    [SP_DO_XOR] = BY_FORM(differ),
    [SP_DO_CMP] = BY_FORM(cmp),
    [SP_DO_ROL] = BY_FORM(rol),
    [SP_DO_ROR] = BY_FORM(ror),
    [SP_DO_SHL] = BY_FORM(shl),
    [SP_DO_SHR] = BY_FORM(shr),
    [SP_DO_SAL] = BY_FORM(shl),
    [SP_DO_SAR] = BY_FORM(sar),
    [SP_DO_TEST] = BY_FORM(test),
    [SP_DO_MOV] = BY_FORM(mov),
    [SP_DO_MOVSX] = BY_FORM(movsx),
    [SP_DO_MOVBE] = BY_FORM(movbe),
    [SP_DO_CMOV] = BY_FORM(cmov),
    [SP_DO_SET] = BY_FORM(set),
    [SP_DO_INC] = BY_FORM(step),
    [SP_DO_DEC] = BY_FORM(step),
    [SP_DO_NOT] = BY_FORM(invert),
    [SP_DO_NEG] = BY_FORM(neg),
    [SP_DO_IMUL] = BY_FORM(imul),
    [SP_DO_IMUL_IMMEDIATE] = {multiply_immediate},
    [SP_DO_MUL_WIDE] = {multiply_wide},
    [SP_DO_IMUL_WIDE] = {multiply_wide_signed},
    [SP_DO_MULX] = {multiply_without_flags},
    [SP_DO_DIV] = {divide},
    [SP_DO_IDIV] = {divide_signed},
    [SP_DO_SHLD] = {shift_double_left},
    [SP_DO_SHRD] = {shift_double_right},
    [SP_DO_RORX] = {rotate_without_flags},
    [SP_DO_BT... SP_DO_BTC] = {test_bit},
    [SP_DO_BLSR] = {clear_lowest_bit},
    [SP_DO_BLSMSK] = {mask_to_lowest_bit},
    [SP_DO_BLSI] = {keep_lowest_bit},
    [SP_DO_ADCX] = {add_through_carry},
    [SP_DO_ADOX] = {add_through_overflow},
    [SP_DO_BSWAP] = {swap_bytes},
    [SP_DO_XCHG] = {exchange},
    [SP_DO_XADD] = {exchange_and_add},
    [SP_DO_CMPXCHG] = {compare_and_exchange},
    [SP_DO_WIDEN] = {widen},
    [SP_DO_SPREAD_SIGN] = {spread_sign},
    [SP_DO_LEA] = {load_address},
    [SP_DO_PUSH] = {push},
    [SP_DO_POP] = {pop},
    [SP_DO_LEAVE] = {leave},
    [SP_DO_MOVS] = {copy_string},
    [SP_DO_STOS] = {fill_string},
    [SP_DO_SET_FLAG] = {set_flag},
    [SP_DO_RDTSC] = {read_time},
    [SP_DO_RDTSCP] = {read_time_and_processor},
    [SP_DO_XTEST] = {test_for_transaction},
    [SP_DO_NOP] = {do_nothing},
    [SP_DO_JUMP] = {jump},
    [SP_DO_JUMP_IF] = {jump_if},
    [SP_DO_JRCXZ] = {jump_if_no_count},
    [SP_DO_CALL] = {call},
    [SP_DO_RETURN] = {return_from_call},
    [SP_DO_SYSCALL] = {stop_at_system_call},
};

void sp_integer_select(struct sp_emulated_instruction *instruction,
                       enum sp_integer_operation operation)
{
    enum form form = instruction->destination == SP_MEMORY ? TO_MEMORY
                     : instruction->source == SP_MEMORY    ? FROM_MEMORY
                                                           : REGISTERS;
    sp_execute *execute = code[operation][form] ? code[operation][form] : code[operation][0];
    instruction->execute = execute ? execute : stop_not_modelled;
    instruction->ends_block = !execute || operation >= SP_DO_JUMP;
    if (operation == SP_DO_INC || operation == SP_DO_DEC)
        instruction->immediate = operation == SP_DO_INC ? 1 : UINT64_MAX;
    if (operation >= SP_DO_BT && operation <= SP_DO_BTC)
        instruction->condition = (uint8_t)operation;
}
