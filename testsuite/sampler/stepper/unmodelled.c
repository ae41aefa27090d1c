/* Lists each mnemonic with its extension, and whether all its EVEX encodings are modelled.  Nothing
 * is run, so any processor will do. */
#include <stdio.h>

#include "sampler/x86_64/decode.h"
#include "stepper.h"

struct finding {
    ZydisISASet extension;
    bool is_seen, has_gap;
};

static struct finding findings[ZYDIS_MNEMONIC_MAX_VALUE + 1];

static void try_encoding(const uint8_t *code)
{
    struct decoded decoded;
    if (!stepper_decode((uintptr_t)code, &decoded))
        return;
    struct sp_emulated_instruction instruction;
    sp_machine_decode(code, (uintptr_t)code, &instruction);
    struct finding *finding = &findings[decoded.instruction.mnemonic];
    finding->is_seen = true;
    finding->extension = decoded.instruction.meta.isa_set;
    finding->has_gap |= instruction.ends_block || instruction.length != decoded.instruction.length;
}

/* With each length, mask and broadcast, and each reg field with a register and with memory. */
static void try_opcode(unsigned map, unsigned prefix, unsigned wide, unsigned opcode)
{
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH] = {
        0x62, (uint8_t)(0xf0 | map), (uint8_t)(wide << 7 | 0x7c | prefix), 0, (uint8_t)opcode};
    for (unsigned options = 0; options < 32; options++) {
        code[3] = (uint8_t)(options >> 1 << 4 | 8 | (options & 1));
        for (unsigned operands = 0; operands < 16; operands++) {
            code[5] = (uint8_t)((operands & 8 ? 0xc2 : 0x44) | (operands & 7) << 3);
            try_encoding(code);
        }
    }
}

int main(void)
{
    for (unsigned code = SP_MAP_0F << 8; code < (SP_MAP_6 + 1) << 8; code++) {
        for (unsigned prefix = SP_NO_PREFIX; prefix <= SP_PREFIX_F2; prefix++) {
            try_opcode(code >> 8, prefix, 0, code & 0xff);
            try_opcode(code >> 8, prefix, 1, code & 0xff);
        }
    }
    for (unsigned mnemonic = 0; mnemonic <= ZYDIS_MNEMONIC_MAX_VALUE; mnemonic++) {
        const struct finding *finding = &findings[mnemonic];
        if (finding->is_seen)
            printf("%s %s %s\n", finding->has_gap ? "unmodelled" : "modelled",
                   ZydisISASetGetString(finding->extension), ZydisMnemonicGetString(mnemonic));
    }
    return 0;
}
