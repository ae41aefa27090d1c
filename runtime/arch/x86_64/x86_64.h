/* The operations of x86-64's table; arch/arch.h describes each. */
#ifndef SP_ARCH_X86_64_X86_64_H
#define SP_ARCH_X86_64_X86_64_H

#include <Zydis/Zydis.h>

#include "arch/arch.h"

enum {
    OPCODE_ESCAPE = 0x0f,
    OPCODE_LONG_NOP = 0x1f, /* after the escape */
    OPCODE_SHORT_BRANCH = 0x70,
    OPCODE_LONG_BRANCH = 0x80, /* after the escape */
    OPCODE_NOP = 0x90,
    OPCODE_INT3 = 0xcc,
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_SHORT_JUMP = 0xeb,
    CONDITION_MASK = 0x0f,
    SHORT_SIZE = 2,
    JUMP_SIZE = 5,
    LONG_BRANCH_SIZE = 6,
    CALL_SIZE = 5,
    SLOT_CALL_SIZE = 6,
    DISTANCE_SIZE = 4,
    HUGE_PAGE_SIZE = 2 << 20,
};

struct sp_x86_instruction {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* decode.c.  The form of a field is its size in bytes. */
bool sp_x86_decode(struct sp_decoder **cache, struct sp_code code, struct sp_decoded *decoded);
void sp_x86_free_decoder(struct sp_decoder *cache);
bool sp_x86_decode_operands(struct sp_code code, struct sp_x86_instruction *decoded);

/* effects.c */
void sp_x86_read_effect(struct sp_code code, struct sp_effect *effect);

/* llvm_names.c */
bool sp_x86_spell(struct sp_code code, const struct sp_instruction *instruction, bool is_tail_call,
                  struct sp_llvm_form *form);

/* patterns.c */
bool sp_x86_is_padding(const uint8_t *bytes, size_t size);
uint64_t sp_x86_plt_slot(struct sp_code code);
uint64_t sp_x86_bare_plt_slot(struct sp_code code);
bool sp_x86_passes_pair(struct sp_code code);
struct sp_guess sp_x86_guess_target(struct sp_code code, size_t offset);
void sp_x86_scan_taken_addresses(struct sp_code code, struct sp_addresses *addresses);

/* emit.c */
bool sp_x86_write_field(uint8_t *instruction, uint64_t address, struct sp_address_field field,
                        uint64_t target);
uint8_t sp_x86_branch_size(uint16_t condition, int64_t distance);
bool sp_x86_emit_branch(uint8_t *bytes, uint8_t size, uint16_t condition, int64_t distance);
bool sp_x86_emit_slot_call(uint8_t *bytes, uint64_t address, uint64_t slot);
void sp_x86_emit_nops(uint8_t *bytes, size_t size);
void sp_x86_emit_breakpoints(uint8_t *bytes, size_t size);

/* hugify.c */
void sp_x86_write_hugifier(struct sp_assembler *assembler, const struct sp_hugifier *hugifier);

#endif
