/* Runs call frame instructions into rows of whole states, and writes the difference of two states.
 *
 * The instructions describe each address by what changed since the one before, so they mean
 * nothing once blocks are in another order.  Whole states can be put in any order. */
#include "rewrite/unwind/frame_rules.h"

#include <dwarf.h>
#include <string.h>

#include "base/hash.h"
#include "base/search.h"

enum {
    OPERAND_MASK = 0x3f,   /* of the three instructions that keep an operand in their first byte */
    STACK_LIMIT = 16,      /* remembered states */
    TOGGLE_SIGNING = 0x2d, /* negate_ra_state, whose number means another thing elsewhere */
};

struct machine {
    struct sp_frame_rules *rules;
    struct sp_cursor input;
    const struct sp_arch *arch;
    const struct sp_cie *cie;
    uint64_t address;
    struct sp_frame_state state;
    struct sp_frame_state initial;
    struct sp_frame_state stack[STACK_LIMIT];
    unsigned depth;
    struct sp_frame_rows *rows; /* null within a CIE */
};

static uint32_t intern_state(struct sp_frame_rules *rules, const struct sp_frame_state *state)
{
    size_t size = offsetof(struct sp_frame_state, registers) +
                  state->register_count * sizeof(*state->registers);
    uint32_t number = sp_index_intern(&rules->state_index, sp_hash_bytes(state, size),
                                      (uint32_t)rules->states.count);
    if (number == rules->states.count)
        SP_ARRAY_PUSH(&rules->states, *state);
    return number;
}

/* The rule that the bytes from START to the present position state. */
static uint32_t intern_rule(struct machine *machine, size_t start)
{
    struct sp_frame_rules *rules = machine->rules;
    struct sp_frame_rule rule = {machine->input.bytes + start, machine->input.position - start};
    uint32_t number = sp_index_intern(&rules->rule_index, sp_hash_bytes(rule.bytes, rule.size),
                                      (uint32_t)rules->rules.count);
    if (number == rules->rules.count)
        SP_ARRAY_PUSH(&rules->rules, rule);
    return number + 1;
}

void sp_frame_rows_add(struct sp_frame_rows *rows, size_t first, struct sp_frame_row row)
{
    if (rows->count > first && rows->items[rows->count - 1].address == row.address)
        rows->count--;
    if (rows->count == first || rows->items[rows->count - 1].state != row.state)
        SP_ARRAY_PUSH(rows, row);
}

size_t sp_frame_rows_find(const struct sp_frame_rows *rows, uint64_t address)
{
    return SP_ARRAY_SEARCH(rows, address + 1) - 1;
}

static void advance(struct machine *machine, uint64_t distance)
{
    if (!machine->rows) {
        sp_cursor_fail(&machine->input, "a CIE that advances");
        return;
    }
    sp_frame_rows_add(
        machine->rows, 0,
        (struct sp_frame_row){machine->address, intern_state(machine->rules, &machine->state)});
    machine->address += distance * machine->cie->code_alignment;
}

/* An expression that reads %rip, as that of the PLT does, holds only where it is. */
static void pass_expression(struct sp_cursor *input)
{
    uint64_t size = sp_cursor_uleb(input);
    const uint8_t *bytes = sp_cursor_bytes(input, size);
    for (size_t position = 0; bytes && position < size; position++) {
        bool is_operand = position && bytes[position - 1] >= DW_OP_breg0;
        if (bytes[position] == DW_OP_breg16 && !is_operand)
            sp_cursor_fail(input, "a rule that depends on the address");
    }
}

static bool run_register_instruction(struct machine *machine, uint8_t opcode, size_t start)
{
    struct sp_cursor *input = &machine->input;
    bool is_packed = opcode > OPERAND_MASK;
    uint64_t number = is_packed ? opcode & OPERAND_MASK : sp_cursor_uleb(input);
    /* Unwinders disagree on how a rule for the state of signing mixes with the toggles. */
    if (number >= machine->state.register_count ||
        (number && number == machine->arch->signing_column))
        return false;
    switch (is_packed ? opcode & ~OPERAND_MASK : opcode) {
    case DW_CFA_restore:
    case DW_CFA_restore_extended:
        machine->state.registers[number] = machine->initial.registers[number];
        return true;
    case DW_CFA_offset:
    case DW_CFA_offset_extended:
    case DW_CFA_register:
    case DW_CFA_val_offset:
        sp_cursor_uleb(input);
        break;
    case DW_CFA_offset_extended_sf:
    case DW_CFA_val_offset_sf:
        sp_cursor_sleb(input);
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        pass_expression(input);
        break;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        break;
    default:
        return false;
    }
    machine->state.registers[number] = intern_rule(machine, start);
    return true;
}

/* Unwinders disagree on what it means to change half of a frame address that is an expression. */
static bool run_frame_address_instruction(struct machine *machine, uint8_t opcode)
{
    struct sp_frame_state *state = &machine->state;
    bool is_whole = opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf;
    if (state->expression && !is_whole)
        return false;
    state->expression = 0;
    if (is_whole || opcode == DW_CFA_def_cfa_register)
        state->base = sp_cursor_index(&machine->input, state->register_count);
    if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf)
        state->offset =
            (uint64_t)sp_cursor_sleb(&machine->input) * (uint64_t)machine->cie->data_alignment;
    else if (opcode != DW_CFA_def_cfa_register)
        state->offset = sp_cursor_uleb(&machine->input);
    return state->offset <= INT64_MAX;
}

static bool restore_state(struct machine *machine)
{
    if (!machine->depth)
        return false;
    uint64_t argument_size = machine->state.argument_size;
    machine->state = machine->stack[--machine->depth];
    machine->state.argument_size = argument_size;
    return true;
}

static bool run_instruction(struct machine *machine)
{
    struct sp_cursor *input = &machine->input;
    size_t start = input->position;
    uint8_t opcode = sp_cursor_u8(input);
    switch ((opcode & ~OPERAND_MASK) == DW_CFA_advance_loc ? DW_CFA_advance_loc : opcode) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_advance_loc:
        advance(machine, opcode & OPERAND_MASK);
        return true;
    case DW_CFA_advance_loc1:
        advance(machine, sp_cursor_u8(input));
        return true;
    case DW_CFA_advance_loc2:
        advance(machine, sp_cursor_u16(input));
        return true;
    case DW_CFA_advance_loc4:
        advance(machine, sp_cursor_u32(input));
        return true;
    case DW_CFA_remember_state:
        if (machine->depth == STACK_LIMIT)
            return false;
        machine->stack[machine->depth++] = machine->state;
        return true;
    case DW_CFA_restore_state:
        return restore_state(machine);
    case TOGGLE_SIGNING:
        machine->state.is_signed ^= 1;
        return machine->arch->signing_column != 0;
    case DW_CFA_GNU_args_size:
        machine->state.argument_size = sp_cursor_uleb(input);
        return true;
    case DW_CFA_def_cfa_expression:
        pass_expression(input);
        machine->state.expression = intern_rule(machine, start);
        machine->state.offset = machine->state.base = 0;
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        return run_frame_address_instruction(machine, opcode);
    default:
        return run_register_instruction(machine, opcode, start);
    }
}

static bool run(struct machine *machine, const uint8_t *bytes, size_t size)
{
    machine->input = sp_cursor_make(bytes, size, "call frame instructions");
    while (sp_cursor_left(&machine->input)) {
        if (!run_instruction(machine))
            return false;
    }
    return !machine->input.failure;
}

/* The stack is large, and needs no clearing. */
static bool start_machine(struct machine *machine, struct sp_frame_rules *rules,
                          const struct sp_unwind *unwind, const struct sp_cie *cie)
{
    machine->rules = rules;
    machine->arch = unwind->arch;
    machine->cie = cie;
    machine->state = machine->initial =
        (struct sp_frame_state){.register_count = unwind->arch->frame_register_count};
    machine->depth = 0;
    machine->rows = NULL;
    if (!cie->is_ordinary || !run(machine, unwind->bytes + cie->instructions,
                                  cie->offset + cie->size - cie->instructions))
        return false;
    machine->initial = machine->state;
    return true;
}

uint32_t sp_frame_rules_initial(struct sp_frame_rules *rules, const struct sp_unwind *unwind,
                                uint32_t cie)
{
    struct machine machine;
    if (!start_machine(&machine, rules, unwind, &unwind->cies.items[cie]))
        return SP_NONE;
    return intern_state(rules, &machine.state);
}

bool sp_frame_rules_run(struct sp_frame_rules *rules, const struct sp_unwind *unwind,
                        const struct sp_fde *fde, struct sp_frame_rows *rows)
{
    struct machine machine;
    rows->count = 0;
    if (!start_machine(&machine, rules, unwind, &unwind->cies.items[fde->cie]))
        return false;
    machine.rows = rows;
    machine.address = fde->address;
    if (!run(&machine, unwind->bytes + fde->instructions, fde->end - fde->instructions))
        return false;
    advance(&machine, 0);
    while (rows->count > 1 && rows->items[rows->count - 1].address >= fde->address + fde->code_size)
        rows->count--;
    return true;
}

static void write_advance(uint64_t distance, struct sp_buffer *output)
{
    if (distance > UINT16_MAX) {
        sp_buffer_u8(output, DW_CFA_advance_loc4);
        sp_buffer_u32(output, (uint32_t)distance);
    } else if (distance > UINT8_MAX) {
        sp_buffer_u8(output, DW_CFA_advance_loc2);
        sp_buffer_u16(output, (uint16_t)distance);
    } else if (distance > OPERAND_MASK) {
        sp_buffer_u8(output, DW_CFA_advance_loc1);
        sp_buffer_u8(output, (uint8_t)distance);
    } else if (distance) {
        sp_buffer_u8(output, DW_CFA_advance_loc | (uint8_t)distance);
    }
}

static void write_rule(const struct sp_frame_rules *rules, uint32_t rule, struct sp_buffer *output)
{
    sp_buffer_bytes(output, rules->rules.items[rule - 1].bytes, rules->rules.items[rule - 1].size);
}

static void write_frame_address(const struct sp_frame_rules *rules,
                                const struct sp_frame_state *old,
                                const struct sp_frame_state *state, struct sp_buffer *output)
{
    if (state->expression) {
        if (state->expression != old->expression)
            write_rule(rules, state->expression, output);
        return;
    }
    bool has_new_base = old->expression || state->base != old->base;
    bool has_new_offset = old->expression || state->offset != old->offset;
    if (has_new_base) {
        sp_buffer_u8(output, has_new_offset ? DW_CFA_def_cfa : DW_CFA_def_cfa_register);
        sp_buffer_uleb(output, state->base);
    } else if (has_new_offset) {
        sp_buffer_u8(output, DW_CFA_def_cfa_offset);
    }
    if (has_new_offset)
        sp_buffer_uleb(output, state->offset);
}

static void write_restore(unsigned number, struct sp_buffer *output)
{
    if (number <= OPERAND_MASK) {
        sp_buffer_u8(output, (uint8_t)(DW_CFA_restore | number));
    } else {
        sp_buffer_u8(output, DW_CFA_restore_extended);
        sp_buffer_uleb(output, number);
    }
}

void sp_frame_rules_write_step(const struct sp_frame_rules *rules, const struct sp_cie *cie,
                               struct sp_frame_row from, struct sp_frame_row to,
                               struct sp_buffer *output)
{
    const struct sp_frame_state *old = &rules->states.items[from.state];
    const struct sp_frame_state *state = &rules->states.items[to.state];
    write_advance((to.address - from.address) / cie->code_alignment, output);
    if (state->is_signed != old->is_signed)
        sp_buffer_u8(output, TOGGLE_SIGNING);
    write_frame_address(rules, old, state, output);
    for (unsigned number = 0; number < state->register_count; number++) {
        if (state->registers[number] == old->registers[number])
            continue;
        if (state->registers[number])
            write_rule(rules, state->registers[number], output);
        else
            write_restore(number, output);
    }
    if (state->argument_size != old->argument_size) {
        sp_buffer_u8(output, DW_CFA_GNU_args_size);
        sp_buffer_uleb(output, state->argument_size);
    }
}

void sp_frame_rules_destroy(struct sp_frame_rules *rules)
{
    SP_ARRAY_DESTROY(&rules->rules);
    SP_ARRAY_DESTROY(&rules->states);
    sp_index_destroy(&rules->rule_index);
    sp_index_destroy(&rules->state_index);
}
