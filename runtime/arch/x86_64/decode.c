/* Asks Zydis once for each form of instruction.
 *
 * The prefixes, opcode, ModRM and SIB bytes decide all that a graph needs, and programs use few
 * combinations of them.  So the answers are kept in a trie over those bytes, which takes a fraction
 * of the time that decoding does. */
#include "arch/x86_64/x86_64.h"
#include "base/bytes.h"
#include "base/memory.h"

enum {
    MODRM_RIP_RELATIVE = 5,
    IS_FORM = 0x8000, /* in a node, with the form's number; else it is a node's number */
    NODE_LIMIT = 16384,
};

/* An instruction, but for its address and the values of its fields. */
struct form {
    uint8_t size;
    uint8_t head_size; /* the bytes that decide all this */
    uint8_t kind;
    uint8_t flags;
    uint8_t condition;
    uint8_t field_count;
    struct sp_address_field fields[SP_FIELD_LIMIT];
};

/* For each next byte: zero if it is new, else a node or a form. */
struct node {
    uint16_t next[256];
};

struct sp_decoder {
    SP_ARRAY(struct node) nodes;
    SP_ARRAY(struct form) forms;
};

static enum sp_instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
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

static uint8_t flags_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_INT3:
        return SP_IS_BREAKPOINT;
    case ZYDIS_MNEMONIC_ENDBR64:
        return SP_IS_LANDING;
    case ZYDIS_MNEMONIC_LEA:
        return SP_IS_ADDRESSING;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        return SP_IS_FUSING;
    case ZYDIS_MNEMONIC_JNBE:
        return SP_IS_IF_ABOVE;
    case ZYDIS_MNEMONIC_JBE:
        return SP_IS_IF_NOT_ABOVE;
    default:
        return 0;
    }
}

/* loop, jrcxz and xbegin stand outside the rows of the conditional jumps. */
static bool is_odd_branch(const ZydisDecodedInstruction *decoded)
{
    bool is_short = decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
    return (decoded->opcode & ~CONDITION_MASK) !=
           (is_short ? OPCODE_SHORT_BRANCH : OPCODE_LONG_BRANCH);
}

static void add_fields(struct form *form, const ZydisDecodedInstructionRaw *raw)
{
    if (raw->disp.size / 8 >= DISTANCE_SIZE)
        form->fields[form->field_count++] =
            (struct sp_address_field){.offset = raw->disp.offset,
                                      .form = raw->disp.size / 8,
                                      .instruction_size = form->size,
                                      .is_relative = raw->modrm.offset && raw->modrm.mod == 0 &&
                                                     raw->modrm.rm == MODRM_RIP_RELATIVE,
                                      .is_accessed = !(form->flags & SP_IS_ADDRESSING)};
    if (raw->imm[0].size / 8 >= DISTANCE_SIZE || raw->imm[0].is_relative)
        form->fields[form->field_count++] =
            (struct sp_address_field){.offset = raw->imm[0].offset,
                                      .form = raw->imm[0].size / 8,
                                      .instruction_size = form->size,
                                      .is_relative = raw->imm[0].is_relative,
                                      .is_near = raw->imm[0].size / 8 < DISTANCE_SIZE,
                                      .is_transfer = raw->imm[0].is_relative};
}

static struct form describe(const ZydisDecodedInstruction *decoded)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    struct form form = {.size = decoded->length,
                        .head_size = decoded->length,
                        .kind = kind_of(decoded),
                        .flags = flags_of(decoded)};
    if (raw->disp.size || raw->imm[0].size)
        form.head_size = raw->disp.size ? raw->disp.offset : raw->imm[0].offset;
    if (form.kind == SP_INSTRUCTION_BRANCH) {
        form.condition = decoded->opcode & CONDITION_MASK;
        form.flags |= is_odd_branch(decoded) ? SP_IS_ODD_BRANCH : 0;
    }
    add_fields(&form, raw);
    return form;
}

static void remember(struct sp_decoder *known, const uint8_t *bytes, struct form form)
{
    if (known->nodes.count > NODE_LIMIT || known->forms.count == IS_FORM)
        return;
    if (!known->nodes.count)
        (void)SP_ARRAY_ADD(&known->nodes);
    size_t node = 0;
    for (const uint8_t *byte = bytes; byte < bytes + form.head_size - 1; byte++) {
        if (!known->nodes.items[node].next[*byte]) {
            known->nodes.items[node].next[*byte] = (uint16_t)known->nodes.count;
            (void)SP_ARRAY_ADD(&known->nodes);
        }
        node = known->nodes.items[node].next[*byte];
    }
    known->nodes.items[node].next[bytes[form.head_size - 1]] =
        (uint16_t)(IS_FORM | known->forms.count);
    SP_ARRAY_PUSH(&known->forms, form);
}

static const struct form *recall(const struct sp_decoder *known, struct sp_code code)
{
    unsigned next = 0;
    for (size_t position = 0; position < code.size && known->nodes.count; position++) {
        next = known->nodes.items[next].next[code.bytes[position]];
        if (next & IS_FORM)
            return &known->forms.items[next - IS_FORM];
        if (!next)
            break;
    }
    return NULL;
}

static ZydisDecoder start_zydis(void)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
}

static bool learn(struct sp_decoder *known, struct sp_code code, struct form *form)
{
    ZydisDecoder decoder = start_zydis();
    ZydisDecodedInstruction decoded;
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code.bytes, code.size, &decoded)))
        return false;
    *form = describe(&decoded);
    /* 3DNow! has its opcode last, and vector encodings come in too many forms. */
    if (known && decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        remember(known, code.bytes, *form);
    return true;
}

static void fill(const struct form *form, struct sp_code code, struct sp_decoded *decoded)
{
    decoded->instruction = (struct sp_instruction){.address = code.address,
                                                   .condition = form->condition,
                                                   .size = form->size,
                                                   .kind = form->kind,
                                                   .flags = form->flags};
    decoded->field_count = form->field_count;
    for (unsigned number = 0; number < form->field_count; number++) {
        struct sp_address_field field = form->fields[number];
        uint64_t target = (uint64_t)sp_load_signed(code.bytes + field.offset, field.form);
        if (field.is_relative)
            decoded->instruction.target = target += code.address + form->size;
        decoded->fields[number] = field;
        decoded->targets[number] = target;
    }
}

bool sp_x86_decode(struct sp_decoder **cache, struct sp_code code, struct sp_decoded *decoded)
{
    if (cache && !*cache)
        *cache = SP_ALLOCATE(struct sp_decoder, 1);
    struct form learnt;
    const struct form *form = cache ? recall(*cache, code) : NULL;
    if (!form && code.size && learn(cache ? *cache : NULL, code, &learnt))
        form = &learnt;
    if (!form || form->size > code.size)
        return false;
    fill(form, code, decoded);
    return true;
}

void sp_x86_free_decoder(struct sp_decoder *cache)
{
    if (!cache)
        return;
    SP_ARRAY_DESTROY(&cache->nodes);
    SP_ARRAY_DESTROY(&cache->forms);
    free(cache);
}

bool sp_x86_decode_operands(struct sp_code code, struct sp_x86_instruction *decoded)
{
    ZydisDecoder decoder = start_zydis();
    return code.size &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes, code.size,
                                               &decoded->instruction, decoded->operands));
}
