/* Writes the few instructions that a new layout needs. */
#include <string.h>

#include "arch/x86_64/x86_64.h"
#include "base/bytes.h"

enum {
    LONGEST_NOP = 9
};

bool sp_x86_write_field(uint8_t *instruction, uint64_t address, struct sp_address_field field,
                        uint64_t target)
{
    uint64_t base = field.is_relative ? address + field.instruction_size : 0;
    return sp_store_signed(instruction + field.offset, target - base, field.form);
}

uint8_t sp_x86_branch_size(uint16_t condition, int64_t distance)
{
    if (distance >= INT8_MIN + SHORT_SIZE && distance <= INT8_MAX + SHORT_SIZE)
        return SHORT_SIZE;
    return condition == SP_ALWAYS ? JUMP_SIZE : LONG_BRANCH_SIZE;
}

bool sp_x86_emit_branch(uint8_t *bytes, uint8_t size, uint16_t condition, int64_t distance)
{
    if (condition == SP_ALWAYS) {
        bytes[0] = size == SHORT_SIZE ? OPCODE_SHORT_JUMP : OPCODE_JUMP;
    } else if (size == SHORT_SIZE) {
        bytes[0] = OPCODE_SHORT_BRANCH | condition;
    } else {
        bytes[0] = OPCODE_ESCAPE;
        bytes[1] = OPCODE_LONG_BRANCH | condition;
    }
    size_t field_size = size == SHORT_SIZE ? 1 : DISTANCE_SIZE;
    return sp_store_signed(bytes + size - field_size, (uint64_t)distance - size, field_size);
}

bool sp_x86_emit_slot_call(uint8_t *bytes, uint64_t address, uint64_t slot)
{
    static const uint8_t opcode[] = {0xff, 0x15}; /* call *slot(%rip) */
    memcpy(bytes, opcode, sizeof(opcode));
    return sp_store_signed(bytes + sizeof(opcode), slot - (address + SLOT_CALL_SIZE),
                           DISTANCE_SIZE);
}

void sp_x86_emit_nops(uint8_t *bytes, size_t size)
{
    /* The encodings that both Intel and AMD recommend. */
    static const uint8_t nops[LONGEST_NOP][LONGEST_NOP] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
        {0x66, 0x0f, 0x1f, 0x84},
    };
    for (size_t length; (length = SP_MIN(size, LONGEST_NOP)); bytes += length, size -= length)
        memcpy(bytes, nops[length - 1], length);
}

void sp_x86_emit_breakpoints(uint8_t *bytes, size_t size)
{
    memset(bytes, OPCODE_INT3, size);
}
