/* Names instructions for the hashes of blocks. */
#include <stdio.h>

#include "arch/aarch64/aarch64.h"

bool sp_a64_spell(struct sp_code code, const struct sp_instruction *instruction, bool is_tail_call,
                  struct sp_llvm_form *form)
{
    (void)is_tail_call;
    if (code.size < WORD_SIZE)
        return false;
    *form = (struct sp_llvm_form){.name_count = 1};
    if (instruction->kind != SP_INSTRUCTION_NOP)
        snprintf(form->mnemonics[0].text, sizeof form->mnemonics[0].text, "%x",
                 sp_a64_word(code) >> (instruction->target ? 26 : 24));
    form->opcodes[0] = form->mnemonics[0];
    return true;
}
