/* What can be told from bytes that are no part of a decoded function. */
#include <string.h>

#include "arch/x86_64/x86_64.h"
#include "base/bytes.h"

enum {
    JUMPED_FILL_SIZE = 16,
    LEA_SIZE = 7,
};

/* Where the distance at OFFSET leads, if it ends its instruction. */
static uint64_t follow(struct sp_code code, size_t offset, size_t size)
{
    return code.address + offset + size + (uint64_t)sp_load_signed(code.bytes + offset, size);
}

static bool is_relative_operand(uint8_t modrm)
{
    return (modrm & 0xc7) == 0x05;
}

/* gold starts a long fill with a jump over it. */
static bool is_jump_over_fill(struct sp_code code)
{
    if (code.size < JUMPED_FILL_SIZE || code.bytes[0] != OPCODE_JUMP)
        return false;
    uint64_t distance = follow(code, 1, DISTANCE_SIZE) - code.address;
    return distance >= JUMPED_FILL_SIZE && distance <= code.size;
}

/* Zero if CODE does not start with fill. */
static size_t size_of_fill(struct sp_code code)
{
    if (!code.bytes[0] || code.bytes[0] == OPCODE_INT3 || code.bytes[0] == OPCODE_NOP)
        return 1;
    if (is_jump_over_fill(code))
        return JUMP_SIZE;
    struct sp_decoded decoded;
    return sp_x86_decode(NULL, code, &decoded) && decoded.instruction.kind == SP_INSTRUCTION_NOP
               ? decoded.instruction.size
               : 0;
}

bool sp_x86_is_padding(const uint8_t *bytes, size_t size)
{
    struct sp_code code = {bytes, size, 0};
    for (size_t fill; code.size && (fill = size_of_fill(code));)
        code = sp_code_after(code, fill);
    return !code.size;
}

/* Passes an instruction of SIZE bytes if it starts with OPCODE. */
static bool pass(struct sp_code *code, const char *opcode, size_t size)
{
    if (code->size < size || memcmp(code->bytes, opcode, strlen(opcode)) != 0)
        return false;
    *code = sp_code_after(*code, size);
    return true;
}

static const char ENDBR64[] = "\xf3\x0f\x1e\xfa";

/* Each linker lays out its PLT in its own way, but every entry comes to "jmp *slot(%rip)" within
 * a few known instructions. */
uint64_t sp_x86_bare_plt_slot(struct sp_code code)
{
    pass(&code, ENDBR64, 4);
    pass(&code, "\xf2", 1); /* bnd */
    return pass(&code, "\xff\x25", 2) && code.size >= DISTANCE_SIZE ? follow(code, 0, DISTANCE_SIZE)
                                                                    : 0;
}

uint64_t sp_x86_plt_slot(struct sp_code code)
{
    pass(&code, ENDBR64, 4);
    pass(&code, "\x41\xbb", 6); /* mold's "mov $index, %r11d", which lazy binding reads */
    return sp_x86_bare_plt_slot(code);
}

bool sp_x86_passes_pair(struct sp_code code)
{
    pass(&code, "\x66", 1);                       /* room for the linker to relax it */
    return pass(&code, "\x48\x8d\x3d", LEA_SIZE); /* lea X(%rip), %rdi */
}

struct sp_guess sp_x86_guess_target(struct sp_code code, size_t offset)
{
    uint8_t before = offset ? code.bytes[offset - 1] : 0;
    uint8_t row = before & ~CONDITION_MASK;
    if (before == OPCODE_SHORT_JUMP || row == OPCODE_SHORT_BRANCH)
        return (struct sp_guess){.target = follow(code, offset, 1), .is_near_jump = true};
    bool is_transfer =
        before == OPCODE_CALL || before == OPCODE_JUMP ||
        (row == OPCODE_LONG_BRANCH && offset > 1 && code.bytes[offset - 2] == OPCODE_ESCAPE);
    if (offset + DISTANCE_SIZE > code.size || !(is_transfer || is_relative_operand(before)))
        return (struct sp_guess){0};
    return (struct sp_guess){.target = follow(code, offset, DISTANCE_SIZE),
                             .is_operand = !is_transfer};
}

/* Looks for "lea X(%rip), %reg". */
void sp_x86_scan_taken_addresses(struct sp_code code, struct sp_addresses *addresses)
{
    for (size_t offset = 0; offset + LEA_SIZE <= code.size; offset++) {
        const uint8_t *bytes = code.bytes + offset;
        if (bytes[1] == 0x8d && (bytes[0] & 0xf8) == 0x48 && is_relative_operand(bytes[2]))
            SP_ARRAY_PUSH(addresses,
                          follow(code, offset + LEA_SIZE - DISTANCE_SIZE, DISTANCE_SIZE));
    }
}
