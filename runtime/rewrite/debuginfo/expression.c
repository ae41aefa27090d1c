/* Finds the addresses in a DWARF expression, such as a variable known to point at a function. */
#include <dwarf.h>

#include "rewrite/debuginfo/update.h"

/* The operands of each operation: a digit for that many bytes, 'u' for a LEB128, 'o' for a section
 * offset, and 'b' or 'c' for a block with its size in a LEB128 or in a byte. */
static const char *const operands[UINT8_MAX + 1] = {
    [DW_OP_const1u] = "1",
    [DW_OP_const1s] = "1",
    [DW_OP_const2u] = "2",
    [DW_OP_const2s] = "2",
    [DW_OP_const4u] = "4",
    [DW_OP_const4s] = "4",
    [DW_OP_const8u] = "8",
    [DW_OP_const8s] = "8",
    [DW_OP_constu] = "u",
    [DW_OP_consts] = "u",
    [DW_OP_pick] = "1",
    [DW_OP_plus_uconst] = "u",
    [DW_OP_bra] = "2",
    [DW_OP_skip] = "2",
    [DW_OP_regx] = "u",
    [DW_OP_fbreg] = "u",
    [DW_OP_bregx] = "uu",
    [DW_OP_piece] = "u",
    [DW_OP_deref_size] = "1",
    [DW_OP_xderef_size] = "1",
    [DW_OP_call2] = "2",
    [DW_OP_call4] = "4",
    [DW_OP_call_ref] = "o",
    [DW_OP_bit_piece] = "uu",
    [DW_OP_implicit_value] = "b",
    [DW_OP_implicit_pointer] = "ou",
    [DW_OP_constx] = "u",
    [DW_OP_entry_value] = "b",
    [DW_OP_const_type] = "uc",
    [DW_OP_regval_type] = "uu",
    [DW_OP_deref_type] = "1u",
    [DW_OP_xderef_type] = "1u",
    [DW_OP_convert] = "u",
    [DW_OP_reinterpret] = "u",
    [DW_OP_GNU_implicit_pointer] = "ou",
    [DW_OP_GNU_entry_value] = "b",
    [DW_OP_GNU_const_type] = "uc",
    [DW_OP_GNU_regval_type] = "uu",
    [DW_OP_GNU_deref_type] = "1u",
    [DW_OP_GNU_convert] = "u",
    [DW_OP_GNU_reinterpret] = "u",
    [DW_OP_GNU_parameter_ref] = "4",
    [DW_OP_GNU_const_index] = "u",
    [DW_OP_GNU_addr_index] = "u",
    [DW_OP_GNU_variable_value] = "o",
};

static void skip_operands(const struct sp_dwarf_unit *unit, struct sp_cursor *input,
                          const char *kinds)
{
    for (; kinds && *kinds; kinds++) {
        if (*kinds == 'u')
            while (sp_cursor_u8(input) & 0x80)
                continue;
        else if (*kinds == 'o')
            sp_cursor_bytes(input, unit->version > 2 ? unit->offset_size : SP_DWARF_ADDRESS_SIZE);
        else if (*kinds == 'b')
            sp_cursor_bytes(input, sp_cursor_uleb(input));
        else if (*kinds == 'c')
            sp_cursor_bytes(input, sp_cursor_u8(input));
        else
            sp_cursor_bytes(input, (uint64_t)(*kinds - '0'));
    }
}

void sp_dwarf_update_expression(struct sp_dwarf_unit *unit, struct sp_cursor expression,
                                struct sp_buffer *output, size_t offset)
{
    while (sp_cursor_left(&expression)) {
        uint8_t operation = sp_cursor_u8(&expression);
        size_t position = offset + expression.position;
        if (operation == DW_OP_addr) {
            uint64_t moved = sp_dwarf_move_address(unit->update, sp_cursor_u64(&expression));
            if (!expression.failure)
                sp_buffer_patch(output, position, moved, SP_DWARF_ADDRESS_SIZE);
        } else if (operation == DW_OP_addrx) {
            uint64_t index = sp_cursor_uleb(&expression);
            uint64_t old = sp_dwarf_indexed_address(unit, index);
            sp_dwarf_set_indexed_address(unit, index, sp_dwarf_move_address(unit->update, old));
        } else {
            bool is_register = operation >= DW_OP_breg0 && operation <= DW_OP_breg31;
            skip_operands(unit, &expression, is_register ? "u" : operands[operation]);
        }
    }
}
