/* Decodes a function from end to end, and notes each field that names an address.
 *
 * Relative fields show in the encoding.  An absolute one looks like any number, so it takes a
 * relocation to tell; without relocations, a number that lies in a function is taken for one. */
#include "binary/cfg_builder.h"

enum {
    OPCODE_NOP = 0x90,
    OPCODE_INT3 = 0xcc,
    OPCODE_JUMP = 0xe9,
    JUMP_SIZE = 5,
    JUMPED_FILL_SIZE = 16,
};

struct decoder {
    struct sp_cfg_builder *builder;
    struct sp_encoding encoding; /* of the present instruction */
    const uint8_t *bytes;
    uint64_t address;
    size_t relocation; /* the first that is not before the instruction */
};

/* The relocation of the field at OFFSET in the present instruction, or null. */
static const struct sp_relocation *relocation_at(const struct decoder *decoder, uint8_t offset)
{
    const struct sp_pointers *pointers = &decoder->builder->program->pointers;
    for (size_t number = decoder->relocation; number < pointers->in_code.count; number++) {
        const struct sp_relocation *relocation = &pointers->in_code.items[number];
        if (relocation->place >= decoder->address + offset)
            return relocation->place == decoder->address + offset ? relocation : NULL;
    }
    return NULL;
}

static void add_reference(struct decoder *decoder, struct sp_reference reference)
{
    reference.instruction = decoder->address;
    reference.end = decoder->encoding.size;
    SP_ARRAY_PUSH(&decoder->builder->cfg->references, reference);
}

static uint64_t read_transfer(struct decoder *decoder, enum sp_instruction_kind kind)
{
    const struct sp_machine_function *function = decoder->builder->function;
    const struct sp_encoding *encoding = &decoder->encoding;
    uint64_t distance =
        (uint64_t)sp_load_signed(decoder->bytes + encoding->head_size, encoding->immediate_size);
    uint64_t target = decoder->address + encoding->size + distance;
    bool is_inside = sp_function_part_at(function, target) != SP_NONE;
    if (kind == SP_INSTRUCTION_CALL && is_inside && target != function->parts[0].address)
        sp_cfg_doubt(decoder->builder->cfg, SP_DOUBT_ODD_CONTROL_FLOW);
    if (kind == SP_INSTRUCTION_CALL || !is_inside)
        add_reference(decoder, (struct sp_reference){.target = target,
                                                     .offset = encoding->head_size,
                                                     .size = encoding->immediate_size,
                                                     .is_relative = true,
                                                     .use = SP_USE_TRANSFER});
    return target;
}

static uint64_t read_relative_operand(struct decoder *decoder)
{
    const struct sp_encoding *encoding = &decoder->encoding;
    uint64_t distance = (uint64_t)sp_load_signed(decoder->bytes + encoding->head_size, 4);
    uint64_t target = decoder->address + encoding->size + distance;
    const struct sp_relocation *relocation = relocation_at(decoder, encoding->head_size);
    bool follows = encoding->mnemonic == ZYDIS_MNEMONIC_LEA &&
                   !(relocation && relocation->kind == SP_RELOCATION_FOREIGN);
    add_reference(decoder, (struct sp_reference){.target = target,
                                                 .offset = encoding->head_size,
                                                 .size = 4,
                                                 .is_relative = true,
                                                 .use = follows ? SP_USE_ADDRESS : SP_USE_FIXED});
    return target;
}

static void read_absolute_field(struct decoder *decoder, uint8_t offset, uint8_t size,
                                bool is_accessed)
{
    const struct sp_program *program = decoder->builder->program;
    if (size < 4)
        return;
    uint64_t value = (uint64_t)sp_load_signed(decoder->bytes + offset, size);
    const struct sp_relocation *relocation = relocation_at(decoder, offset);
    bool follows =
        relocation && !is_accessed &&
        (relocation->kind == SP_RELOCATION_ABSOLUTE || relocation->kind == SP_RELOCATION_GOT);
    uint32_t named =
        program->pointers.has_relocations ? SP_NONE : sp_program_function_at(program, value);
    if (named != SP_NONE) {
        follows = value == program->functions.items[named].parts[0].address;
        if (!follows && named == decoder->builder->cfg->function)
            sp_cfg_doubt(decoder->builder->cfg, SP_DOUBT_INNER_REFERENCE);
    } else if (!relocation) {
        return;
    }
    add_reference(decoder, (struct sp_reference){.target = value,
                                                 .offset = offset,
                                                 .size = size,
                                                 .use = follows ? SP_USE_ADDRESS : SP_USE_FIXED});
}

/* Passes the relocations of the instruction.  A relative one in anything but a relative field
 * would go wrong if the instruction moved. */
static void pass_relocations(struct decoder *decoder, const struct sp_instruction *instruction)
{
    const struct sp_pointers *pointers = &decoder->builder->program->pointers;
    for (; decoder->relocation < pointers->in_code.count; decoder->relocation++) {
        const struct sp_relocation *relocation = &pointers->in_code.items[decoder->relocation];
        if (relocation->place >= instruction->address + instruction->size)
            return;
        if (relocation->kind == SP_RELOCATION_UNKNOWN ||
            (relocation->kind == SP_RELOCATION_RELATIVE && !instruction->target))
            sp_cfg_doubt(decoder->builder->cfg, SP_DOUBT_RELOCATION);
    }
}

static void read_instruction(struct decoder *decoder)
{
    const struct sp_encoding *encoding = &decoder->encoding;
    struct sp_cfg *cfg = decoder->builder->cfg;
    struct sp_instruction instruction = {.address = decoder->address,
                                         .mnemonic = encoding->mnemonic,
                                         .size = encoding->size,
                                         .kind = encoding->kind};
    if (encoding->is_odd_branch)
        sp_cfg_doubt(cfg, SP_DOUBT_ODD_CONTROL_FLOW);
    bool is_fixed = decoder->builder->program->pointers.is_fixed;
    if (encoding->has_relative_displacement)
        instruction.target = read_relative_operand(decoder);
    else if (is_fixed)
        read_absolute_field(decoder, encoding->head_size, encoding->displacement_size,
                            encoding->mnemonic != ZYDIS_MNEMONIC_LEA);
    if (encoding->has_relative_immediate)
        instruction.target = read_transfer(decoder, instruction.kind);
    else if (is_fixed)
        read_absolute_field(decoder, encoding->head_size + encoding->displacement_size,
                            encoding->immediate_size, false);
    pass_relocations(decoder, &instruction);
    SP_ARRAY_PUSH(&cfg->instructions, instruction);
}

/* gold starts a long fill with a jump over it. */
static bool is_jump_over_fill(const uint8_t *bytes, size_t size)
{
    if (size < JUMPED_FILL_SIZE || bytes[0] != OPCODE_JUMP)
        return false;
    uint64_t distance = (uint64_t)sp_load_signed(bytes + 1, 4);
    return distance >= JUMPED_FILL_SIZE - JUMP_SIZE && distance <= size - JUMP_SIZE;
}

bool sp_bytes_are_padding(const uint8_t *bytes, size_t size)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (size_t offset = 0; offset < size;) {
        ZydisDecodedInstruction decoded;
        if (!bytes[offset] || bytes[offset] == OPCODE_INT3 || bytes[offset] == OPCODE_NOP)
            offset++;
        else if (is_jump_over_fill(bytes + offset, size - offset))
            offset += JUMP_SIZE;
        else if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes + offset,
                                                            size - offset, &decoded)) &&
                 decoded.mnemonic == ZYDIS_MNEMONIC_NOP)
            offset += decoded.length;
        else
            return false;
    }
    return true;
}

/* A function without a size reaches to the next one, and so takes in the linker's fill. */
static bool ends_at(const struct decoder *decoder, const struct sp_part *part, size_t offset)
{
    const struct sp_cfg *cfg = decoder->builder->cfg;
    return !decoder->builder->function->symbol->size && offset &&
           !sp_instruction_continues(&cfg->instructions.items[cfg->instructions.count - 1]) &&
           sp_bytes_are_padding(part->bytes + offset, part->size - offset);
}

static bool decode_part(struct decoder *decoder, const struct sp_part *part)
{
    decoder->relocation =
        SP_ARRAY_SEARCH(&decoder->builder->program->pointers.in_code, part->address);
    for (size_t offset = 0; offset < part->size && !ends_at(decoder, part, offset);
         offset += decoder->encoding.size) {
        decoder->bytes = part->bytes + offset;
        if (!sp_encoding_read(&decoder->builder->cfg->encodings, decoder->bytes,
                              part->size - offset, &decoder->encoding))
            return false;
        decoder->address = part->address + offset;
        read_instruction(decoder);
    }
    return true;
}

void sp_cfg_decode(struct sp_cfg_builder *builder)
{
    struct decoder decoder = {.builder = builder};
    for (uint32_t part = 0; part < builder->function->part_count; part++) {
        bool is_decoded = decode_part(&decoder, &builder->function->parts[part]);
        if (part == 0)
            builder->cfg->main_instruction_count = (uint32_t)builder->cfg->instructions.count;
        if (!is_decoded) {
            builder->cfg->doubt = SP_DOUBT_UNDECODABLE;
            return;
        }
    }
}
