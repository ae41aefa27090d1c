/* How LLVM spells an x86-64 instruction, because BOLT's hashes are made of those names. */
#ifndef SP_BINARY_SPELLING_H
#define SP_BINARY_SPELLING_H

#include <Zydis/Zydis.h>
#include <stdbool.h>

struct sp_decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct sp_spelling {
    char text[40];
};

/* The start of its AT&T form, as in the loose hash of a block: "addl", "cmov", "shlq%cl,". */
struct sp_spelling sp_spell_mnemonic(const struct sp_decoded *decoded);

/* The name of its encoding in LLVM 22, as in the hash of a function: "ADD32ri8". */
struct sp_spelling sp_spell_opcode(const struct sp_decoded *decoded);

#endif
