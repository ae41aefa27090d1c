/* Asks Zydis once for each form of instruction.
 *
 * The prefixes, opcode, ModRM and SIB bytes decide all that a graph needs, and programs use few
 * combinations of them.  So the answers are kept in a trie over those bytes, which takes a fraction
 * of the time that decoding does. */
#include "binary/encoding.h"

#include <Zydis/Zydis.h>

enum {
    OPCODE_NOP = 0x90,
    OPCODE_LONG_NOP = 0x1f,
    MODRM_RIP_RELATIVE = 5,
    IS_FORM = 0x8000, /* in a node, with the form's number; else it is a node's number */
    NODE_LIMIT = 16384,
};

static enum sp_instruction_kind classify(const ZydisDecodedInstruction *decoded)
{
    bool is_direct = decoded->raw.imm[0].is_relative;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP: /* other encodings are reserved, and may be hints by now */
        return decoded->opcode == OPCODE_NOP || decoded->opcode == OPCODE_LONG_NOP
                   ? SP_INSTRUCTION_NOP
                   : SP_INSTRUCTION_PLAIN;
    case ZYDIS_MNEMONIC_CALL:
        return is_direct ? SP_INSTRUCTION_CALL : SP_INSTRUCTION_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return is_direct ? SP_INSTRUCTION_JUMP : SP_INSTRUCTION_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_RET:
        return SP_INSTRUCTION_RETURN;
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return SP_INSTRUCTION_TRAP;
    default:
        return is_direct ? SP_INSTRUCTION_BRANCH : SP_INSTRUCTION_PLAIN;
    }
}

static struct sp_encoding describe(const ZydisDecodedInstruction *decoded)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    struct sp_encoding encoding = {.mnemonic = decoded->mnemonic,
                                   .kind = classify(decoded),
                                   .size = decoded->length,
                                   .head_size = decoded->length,
                                   .displacement_size = raw->disp.size / 8,
                                   .immediate_size = raw->imm[0].size / 8,
                                   .has_relative_immediate = raw->imm[0].is_relative};
    if (raw->disp.size || raw->imm[0].size)
        encoding.head_size = raw->disp.size ? raw->disp.offset : raw->imm[0].offset;
    encoding.has_relative_displacement = raw->disp.size == 32 && raw->modrm.offset &&
                                         raw->modrm.mod == 0 && raw->modrm.rm == MODRM_RIP_RELATIVE;
    unsigned row_of_branches = decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x7 : 0x8;
    encoding.is_odd_branch =
        encoding.kind == SP_INSTRUCTION_BRANCH && decoded->opcode >> 4 != row_of_branches;
    return encoding;
}

static void remember(struct sp_encodings *known, const uint8_t *bytes, struct sp_encoding encoding)
{
    if (known->nodes.count > NODE_LIMIT || known->forms.count == IS_FORM)
        return;
    if (!known->nodes.count)
        (void)SP_ARRAY_ADD(&known->nodes);
    size_t node = 0;
    for (const uint8_t *byte = bytes; byte < bytes + encoding.head_size - 1; byte++) {
        if (!known->nodes.items[node].next[*byte]) {
            known->nodes.items[node].next[*byte] = (uint16_t)known->nodes.count;
            (void)SP_ARRAY_ADD(&known->nodes);
        }
        node = known->nodes.items[node].next[*byte];
    }
    known->nodes.items[node].next[bytes[encoding.head_size - 1]] =
        (uint16_t)(IS_FORM | known->forms.count);
    SP_ARRAY_PUSH(&known->forms, encoding);
}

bool sp_encoding_read(struct sp_encodings *known, const uint8_t *bytes, size_t size,
                      struct sp_encoding *encoding)
{
    unsigned next = 0;
    for (size_t position = 0; position < size && known->nodes.count; position++) {
        next = known->nodes.items[next].next[bytes[position]];
        if (next & IS_FORM) {
            *encoding = known->forms.items[next - IS_FORM];
            return encoding->size <= size;
        }
        if (!next)
            break;
    }
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded)))
        return false;
    *encoding = describe(&decoded);
    /* 3DNow! has its opcode last, and vector encodings come in too many forms. */
    if (decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        remember(known, bytes, *encoding);
    return true;
}

void sp_encodings_release(struct sp_encodings *known)
{
    SP_ARRAY_RELEASE(&known->nodes);
    SP_ARRAY_RELEASE(&known->forms);
}
