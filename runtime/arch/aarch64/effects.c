/* Tells what an instruction does to the general registers and the flags.
 *
 * Copies, sums and comparisons are read in full.  Of the rest only the group is known, so a
 * register that an instruction of that group might write counts as written. */
#include "arch/aarch64/aarch64.h"

enum {
    REGISTER_FRAME = 29,
    FIELD_RD = 0,
    FIELD_RN = 5,
    FIELD_RT2 = 10,
    FIELD_RM = 16,
};

/* The register in a FIELD of WORD, where 31 is the stack pointer, */
static uint16_t base_in(uint32_t word, unsigned field)
{
    unsigned number = sp_a64_bits(word, field, 5);
    if (number == REGISTER_ZERO_OR_STACK)
        return SP_STACK_POINTER;
    return number == REGISTER_FRAME ? SP_FRAME_POINTER : SP_FIRST_OTHER_REGISTER + number;
}

/* and where it is zero. */
static uint16_t value_in(uint32_t word, unsigned field)
{
    uint16_t number = base_in(word, field);
    return number == SP_STACK_POINTER ? SP_NO_REGISTER : number;
}

static struct sp_operand register_operand(uint16_t number)
{
    return (struct sp_operand){number ? SP_OPERAND_REGISTER : SP_OPERAND_IMMEDIATE, .base = number};
}

static void note_written(struct sp_effect *effect, uint16_t number)
{
    if (number)
        effect->written[effect->written_count++] = number;
}

static void set_result(struct sp_effect *effect, enum sp_operation operation, uint16_t destination,
                       struct sp_operand source)
{
    effect->operation = operation;
    effect->destination = register_operand(destination);
    effect->source = source;
    note_written(effect, destination);
}

static void read_sum_with_immediate(uint32_t word, struct sp_effect *effect)
{
    uint64_t value = (uint64_t)sp_a64_bits(word, 10, 12) << 12 * sp_a64_bits(word, 22, 1);
    bool subtracts = sp_a64_bits(word, 30, 1);
    bool sets_flags = sp_a64_bits(word, 29, 1);
    uint16_t destination = sets_flags ? value_in(word, FIELD_RD) : base_in(word, FIELD_RD);
    uint16_t base = base_in(word, FIELD_RN);
    if (destination) {
        set_result(
            effect, SP_OPERATION_ADDRESS, destination,
            (struct sp_operand){SP_OPERAND_MEMORY, base, .value = subtracts ? -value : value});
    } else if (subtracts) {
        effect->operation = SP_OPERATION_COMPARE;
        effect->destination = register_operand(base);
        effect->source = (struct sp_operand){SP_OPERAND_IMMEDIATE, .value = value};
    }
    if (sets_flags)
        note_written(effect, SP_CONDITION_FLAGS);
}

static void read_immediate_group(uint32_t word, struct sp_effect *effect)
{
    if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
        set_result(effect, SP_OPERATION_ADDRESS, value_in(word, FIELD_RD),
                   (struct sp_operand){SP_OPERAND_MEMORY, .base = SP_PROGRAM_COUNTER});
    } else if ((word & 0x1f800000) == 0x11000000) {
        read_sum_with_immediate(word, effect);
    } else {
        note_written(effect, value_in(word, FIELD_RD));
        if ((word & 0x7f800000) == 0x72000000) /* ands */
            note_written(effect, SP_CONDITION_FLAGS);
    }
}

static void read_sum_of_registers(uint32_t word, struct sp_effect *effect)
{
    bool is_extended = sp_a64_bits(word, 21, 1);
    bool sets_flags = sp_a64_bits(word, 29, 1);
    uint16_t destination =
        is_extended && !sets_flags ? base_in(word, FIELD_RD) : value_in(word, FIELD_RD);
    uint16_t base = is_extended ? base_in(word, FIELD_RN) : value_in(word, FIELD_RN);
    if (destination)
        set_result(effect, SP_OPERATION_ADDRESS, destination,
                   (struct sp_operand){SP_OPERAND_MEMORY, base, .index = value_in(word, FIELD_RM)});
    if (sets_flags)
        note_written(effect, SP_CONDITION_FLAGS);
}

static void read_register_group(uint32_t word, struct sp_effect *effect)
{
    if ((word & 0x7fe0ffe0) == 0x2a0003e0) { /* mov */
        set_result(effect, SP_OPERATION_COPY, value_in(word, FIELD_RD),
                   register_operand(value_in(word, FIELD_RM)));
    } else if ((word & 0x1f000000) == 0x0b000000) {
        read_sum_of_registers(word, effect);
    } else {
        if ((word & 0x1fe00000) != 0x1a400000) /* ccmp has flags in that field */
            note_written(effect, value_in(word, FIELD_RD));
        if ((word & 0x7f000000) == 0x6a000000 || (word & 0x3f000000) == 0x3a000000)
            note_written(effect, SP_CONDITION_FLAGS);
    }
}

/* A load or store of one register that leaves its base as it was. */
static void read_transfer(uint32_t word, struct sp_operand place, struct sp_effect *effect)
{
    bool is_vector = sp_a64_bits(word, 26, 1);
    bool loads = sp_a64_bits(word, 22, is_vector ? 1 : 2);
    bool prefetches = !is_vector && sp_a64_bits(word, 30, 2) == 3 && sp_a64_bits(word, 23, 1);
    if (loads && !is_vector && !prefetches) {
        set_result(effect, SP_OPERATION_COPY, value_in(word, FIELD_RD), place);
    } else if (!loads) {
        effect->operation = is_vector ? SP_OPERATION_OTHER : SP_OPERATION_COPY;
        effect->destination = place;
        effect->source = register_operand(is_vector ? SP_NO_REGISTER : value_in(word, FIELD_RD));
        effect->stores = true;
    } else {
        effect->source = place;
    }
}

static void read_pair(uint32_t word, struct sp_effect *effect)
{
    if (sp_a64_bits(word, 22, 1) && !sp_a64_bits(word, 26, 1)) {
        note_written(effect, value_in(word, FIELD_RD));
        note_written(effect, value_in(word, FIELD_RT2));
    }
    if (sp_a64_bits(word, 23, 1))
        note_written(effect, base_in(word, FIELD_RN));
}

/* Exclusives, atomics, and the copies of whole blocks. */
static void read_other_access(uint32_t word, struct sp_effect *effect)
{
    note_written(effect, value_in(word, FIELD_RD));
    note_written(effect, value_in(word, FIELD_RM));
    note_written(effect, base_in(word, FIELD_RN));
    if ((word & 0x3fa00000) == 0x08200000) { /* ldxp, casp */
        note_written(effect, value_in(word, FIELD_RT2));
        note_written(effect, value_in(word | 1 << FIELD_RM, FIELD_RM));
    }
    if ((word & 0x3b200c00) == 0x19000400)
        note_written(effect, SP_CONDITION_FLAGS);
}

static void read_memory_group(uint32_t word, struct sp_effect *effect)
{
    struct sp_operand place = {SP_OPERAND_MEMORY, .base = base_in(word, FIELD_RN)};
    bool is_vector = sp_a64_bits(word, 26, 1);
    if ((word & 0x3b000000) == 0x39000000) {
        place.value = (uint64_t)sp_a64_bits(word, 10, 12) << sp_a64_access_scale(word);
        read_transfer(word, place, effect);
    } else if ((word & 0x3b200400) == 0x38000000) { /* ldur, stur */
        place.value = (uint64_t)sp_a64_signed_bits(word, 12, 9);
        read_transfer(word, place, effect);
    } else if ((word & 0x3b200c00) == 0x38200800) {
        place.index = value_in(word, FIELD_RM);
        place.scale = sp_a64_bits(word, 12, 1) ? 1 << sp_a64_access_scale(word) : 1;
        read_transfer(word, place, effect);
    } else if ((word & 0x3b200400) == 0x38000400) { /* indexed before or after */
        note_written(effect, place.base);
        if (!is_vector && sp_a64_bits(word, 22, 2))
            note_written(effect, value_in(word, FIELD_RD));
    } else if ((word & 0x3b000000) == 0x18000000) {
        place.base = SP_PROGRAM_COUNTER;
        if (!is_vector && sp_a64_bits(word, 30, 2) != 3)
            set_result(effect, SP_OPERATION_COPY, value_in(word, FIELD_RD), place);
    } else if ((word & 0x38000000) == 0x28000000) {
        read_pair(word, effect);
    } else if ((word & 0xbe000000) == 0x0c000000) { /* ld1 to st4 */
        note_written(effect, sp_a64_bits(word, 23, 1) ? place.base : SP_NO_REGISTER);
    } else {
        read_other_access(word, effect);
    }
}

static void read_vector_group(uint32_t word, struct sp_effect *effect)
{
    bool converts = (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000;
    bool is_from_general = sp_a64_bits(word, 17, 2) == 1 || sp_a64_bits(word, 16, 3) == 7;
    bool extracts = (word & 0xbfe0ec00) == 0x0e002c00; /* smov, umov */
    if ((converts && !is_from_general) || extracts)
        note_written(effect, value_in(word, FIELD_RD));
    if ((word & 0x5f203c00) == 0x1e202000 || (word & 0x5f200c00) == 0x1e200400 ||
        (word & 0xfffffc00) == 0x1e7e0000) /* fcmp, fccmp, fjcvtzs */
        note_written(effect, SP_CONDITION_FLAGS);
}

static void note_results_of_call(struct sp_effect *effect)
{
    note_written(effect, SP_FIRST_OTHER_REGISTER);
    note_written(effect, SP_FIRST_OTHER_REGISTER + 1);
    note_written(effect, SP_FIRST_OTHER_REGISTER + REGISTER_LINK);
    note_written(effect, SP_CONDITION_FLAGS);
}

static void read_system_instruction(uint32_t word, struct sp_effect *effect)
{
    bool is_hint_or_barrier = (word & 0xffffe01f) == 0xd503201f;
    bool signs = (word & 0xfffffd1f) == 0xd503211f || word == 0xd50320ff; /* pac, aut, xpaclri */
    if (is_hint_or_barrier && signs)
        note_written(effect,
                     SP_FIRST_OTHER_REGISTER + (word >> 8 == 0xd50321 ? 17 : REGISTER_LINK));
    else if (is_hint_or_barrier)
        effect->operation = SP_OPERATION_BARRIER;
    else if ((word & 0xffe00000) == 0xd5200000) /* mrs */
        note_written(effect, value_in(word, FIELD_RD));
    else if ((word & 0xffe00000) == 0xd5000000) /* msr */
        note_written(effect, SP_CONDITION_FLAGS);
    else if ((word & 0xffe0001c) == 0xd4000000) /* svc */
        note_results_of_call(effect);
}

static void read_branch_group(uint32_t word, const struct sp_instruction *instruction,
                              struct sp_effect *effect)
{
    bool calls = sp_instruction_is_call(instruction);
    if (instruction->kind <= SP_INSTRUCTION_NOP) {
        read_system_instruction(word, effect);
    } else if (calls || instruction->kind == SP_INSTRUCTION_JUMP ||
               instruction->kind == SP_INSTRUCTION_INDIRECT_JUMP) {
        bool is_direct = (word & 0x7c000000) == 0x14000000;
        effect->operation = calls ? SP_OPERATION_CALL : SP_OPERATION_JUMP;
        effect->destination =
            is_direct ? (struct sp_operand){SP_OPERAND_IMMEDIATE, .value = instruction->target}
                      : register_operand(value_in(word, FIELD_RN));
    }
    if (calls)
        note_results_of_call(effect);
}

void sp_a64_read_effect(struct sp_code code, struct sp_effect *effect)
{
    struct sp_decoded decoded;
    *effect = (struct sp_effect){0};
    if (!sp_a64_decode(NULL, code, &decoded))
        return;
    uint32_t word = sp_a64_word(code);
    effect->size = WORD_SIZE;
    if ((word & 0x1c000000) == 0x14000000) {
        read_branch_group(word, &decoded.instruction, effect);
    } else if ((word & 0x1c000000) == 0x10000000) {
        read_immediate_group(word, effect);
    } else if ((word & 0x0a000000) == 0x08000000) {
        read_memory_group(word, effect);
    } else if ((word & 0x0e000000) == 0x0a000000) {
        read_register_group(word, effect);
    } else if ((word & 0x0e000000) == 0x0e000000) {
        read_vector_group(word, effect);
    } else { /* SVE and SME */
        note_written(effect, base_in(word, FIELD_RD));
        note_written(effect, SP_CONDITION_FLAGS);
    }
}
