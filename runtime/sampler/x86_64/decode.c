/* Prefixes, addresses and the opcodes of the general-purpose instructions. */
#include "sampler/x86_64/decode.h"

#include "sampler/x86_64/integer.h"

enum operand_kind {
    NONE,
    /* These need a ModRM byte. */
    VVVV,
    REG,
    RM,
    RM8,
    RM16,
    RM32,
    /* These do not. */
    ACCUMULATOR,
    IN_OPCODE,
    COUNTER,
    ONE,
    IMMEDIATE8,
    IMMEDIATE,      /* of the operand's size, but at most 32 bits */
    FULL_IMMEDIATE, /* of the operand's size */
    RELATIVE8,
    RELATIVE32
};

enum size_rule {
    FULL,
    BYTE,
    LONG, /* 66 is part of the opcode */
    STACK
};

/* Opcodes whose operation is chosen by the reg field of ModRM. */
enum group {
    ARITHMETIC = SP_INTEGER_OPERATIONS,
    SHIFT,
    UNARY,
    STEP,
    INDIRECT,
    BIT,
    MOVE,
    POP,
    LOWEST_BIT,
    GROUPS_END
};

struct opcode {
    uint8_t operation; /* or a group */
    uint8_t destination;
    uint8_t source;
    uint8_t size_rule;
    uint8_t third;
};

static const uint8_t groups[GROUPS_END - ARITHMETIC][8] = {
    {SP_DO_ADD, SP_DO_OR, SP_DO_ADC, SP_DO_SBB, SP_DO_AND, SP_DO_SUB, SP_DO_XOR, SP_DO_CMP},
    {SP_DO_ROL, SP_DO_ROR, SP_DO_RCL, SP_DO_RCR, SP_DO_SHL, SP_DO_SHR, SP_DO_SAL, SP_DO_SAR},
    {SP_DO_TEST, SP_DO_TEST, SP_DO_NOT, SP_DO_NEG, SP_DO_MUL_WIDE, SP_DO_IMUL_WIDE, SP_DO_DIV,
     SP_DO_IDIV},
    {SP_DO_INC, SP_DO_DEC},
    {SP_DO_INC, SP_DO_DEC, [2] = SP_DO_CALL, [4] = SP_DO_JUMP, [6] = SP_DO_PUSH},
    {[4] = SP_DO_BT, SP_DO_BTS, SP_DO_BTR, SP_DO_BTC},
    {SP_DO_MOV},
    {SP_DO_POP},
    {[1] = SP_DO_BLSR, SP_DO_BLSMSK, SP_DO_BLSI},
};

/* An opcode for bytes, and the next for the full size. */
#define BOTH_SIZES(code, operation, destination, source)                                           \
    [code] = {operation, destination, source, BYTE}, [(code) + 1] = {operation, destination, source}

#define ARITHMETIC_ROW(code, operation)                                                            \
    BOTH_SIZES(code, operation, RM, REG), BOTH_SIZES((code) + 2, operation, REG, RM),              \
        BOTH_SIZES((code) + 4, operation, ACCUMULATOR, IMMEDIATE)

static const struct opcode plain_opcodes[256] = {
    ARITHMETIC_ROW(0x00, SP_DO_ADD),
    ARITHMETIC_ROW(0x08, SP_DO_OR),
    ARITHMETIC_ROW(0x10, SP_DO_ADC),
    ARITHMETIC_ROW(0x18, SP_DO_SBB),
    ARITHMETIC_ROW(0x20, SP_DO_AND),
    ARITHMETIC_ROW(0x28, SP_DO_SUB),
    ARITHMETIC_ROW(0x30, SP_DO_XOR),
    ARITHMETIC_ROW(0x38, SP_DO_CMP),
    [0x50 ... 0x57] = {SP_DO_PUSH, NONE, IN_OPCODE, STACK},
    [0x58 ... 0x5f] = {SP_DO_POP, IN_OPCODE, NONE, STACK},
    [0x63] = {SP_DO_MOVSX, REG, RM32},
    [0x68] = {SP_DO_PUSH, NONE, IMMEDIATE, STACK},
    [0x69] = {SP_DO_IMUL_IMMEDIATE, REG, RM, FULL, IMMEDIATE},
    [0x6a] = {SP_DO_PUSH, NONE, IMMEDIATE8, STACK},
    [0x6b] = {SP_DO_IMUL_IMMEDIATE, REG, RM, FULL, IMMEDIATE8},
    [0x70 ... 0x7f] = {SP_DO_JUMP_IF, NONE, RELATIVE8, STACK},
    BOTH_SIZES(0x80, ARITHMETIC, RM, IMMEDIATE),
    [0x83] = {ARITHMETIC, RM, IMMEDIATE8},
    BOTH_SIZES(0x84, SP_DO_TEST, RM, REG),
    BOTH_SIZES(0x86, SP_DO_XCHG, RM, REG),
    BOTH_SIZES(0x88, SP_DO_MOV, RM, REG),
    BOTH_SIZES(0x8a, SP_DO_MOV, REG, RM),
    [0x8d] = {SP_DO_LEA, REG, RM},
    [0x8f] = {POP, RM, NONE, STACK},
    [0x90 ... 0x97] = {SP_DO_XCHG, IN_OPCODE, ACCUMULATOR},
    [0x98] = {SP_DO_WIDEN},
    [0x99] = {SP_DO_SPREAD_SIGN},
    [0x9b] = {SP_DO_NOP},
    BOTH_SIZES(0xa4, SP_DO_MOVS, NONE, NONE),
    BOTH_SIZES(0xa8, SP_DO_TEST, ACCUMULATOR, IMMEDIATE),
    BOTH_SIZES(0xaa, SP_DO_STOS, NONE, NONE),
    [0xb0 ... 0xb7] = {SP_DO_MOV, IN_OPCODE, IMMEDIATE, BYTE},
    [0xb8 ... 0xbf] = {SP_DO_MOV, IN_OPCODE, FULL_IMMEDIATE},
    BOTH_SIZES(0xc0, SHIFT, RM, IMMEDIATE8),
    [0xc3] = {SP_DO_RETURN, NONE, NONE, STACK},
    BOTH_SIZES(0xc6, MOVE, RM, IMMEDIATE),
    [0xc9] = {SP_DO_LEAVE, NONE, NONE, STACK},
    BOTH_SIZES(0xd0, SHIFT, RM, ONE),
    BOTH_SIZES(0xd2, SHIFT, RM, COUNTER),
    [0xe3] = {SP_DO_JRCXZ, NONE, RELATIVE8, STACK},
    [0xe8] = {SP_DO_CALL, NONE, RELATIVE32, STACK},
    [0xe9] = {SP_DO_JUMP, NONE, RELATIVE32, STACK},
    [0xeb] = {SP_DO_JUMP, NONE, RELATIVE8, STACK},
    BOTH_SIZES(0xf6, UNARY, RM, NONE),
    [0xf8 ... 0xf9] = {SP_DO_SET_FLAG},
    [0xfc ... 0xfd] = {SP_DO_SET_FLAG},
    [0xfe] = {STEP, RM, NONE, BYTE},
    [0xff] = {INDIRECT, RM},
};

static const struct opcode escaped_opcodes[256] = {
    [0x05] = {SP_DO_SYSCALL},
    [0x0d] = {SP_DO_NOP, NONE, RM},
    [0x18 ... 0x1f] = {SP_DO_NOP, NONE, RM},
    [0x31] = {SP_DO_RDTSC},
    [0x40 ... 0x4f] = {SP_DO_CMOV, REG, RM},
    [0x80 ... 0x8f] = {SP_DO_JUMP_IF, NONE, RELATIVE32, STACK},
    [0x90 ... 0x9f] = {SP_DO_SET, RM, NONE, BYTE},
    [0xa3] = {SP_DO_BT, RM, REG},
    [0xa4] = {SP_DO_SHLD, RM, REG, FULL, IMMEDIATE8},
    [0xa5] = {SP_DO_SHLD, RM, REG, FULL, COUNTER},
    [0xab] = {SP_DO_BTS, RM, REG},
    [0xac] = {SP_DO_SHRD, RM, REG, FULL, IMMEDIATE8},
    [0xad] = {SP_DO_SHRD, RM, REG, FULL, COUNTER},
    [0xaf] = {SP_DO_IMUL, REG, RM},
    BOTH_SIZES(0xb0, SP_DO_CMPXCHG, RM, REG),
    [0xb3] = {SP_DO_BTR, RM, REG},
    [0xb6] = {SP_DO_MOV, REG, RM8},
    [0xb7] = {SP_DO_MOV, REG, RM16},
    [0xba] = {BIT, RM, IMMEDIATE8},
    [0xbb] = {SP_DO_BTC, RM, REG},
    [0xbe] = {SP_DO_MOVSX, REG, RM8},
    [0xbf] = {SP_DO_MOVSX, REG, RM16},
    BOTH_SIZES(0xc0, SP_DO_XADD, RM, REG),
    [0xc8 ... 0xcf] = {SP_DO_BSWAP, IN_OPCODE},
};

uint64_t sp_decoding_read_number(struct sp_decoding *decoder, unsigned size)
{
    uint64_t value = 0;
    for (unsigned place = 0; place < size; place++)
        value |= (uint64_t)*decoder->next++ << 8 * place;
    return (uint64_t)sp_sign_extend(value, size);
}

static void read_address(struct sp_decoding *decoder, unsigned mode)
{
    struct sp_emulated_instruction *instruction = decoder->instruction;
    unsigned base = decoder->modrm & 7;
    bool has_index_byte = base == 4;
    if (has_index_byte) {
        unsigned byte = *decoder->next++;
        unsigned index = (byte >> 3 & 7) | decoder->index_extension;
        instruction->index = index == 4 ? SP_ZERO : (uint8_t)(8 * index);
        instruction->scale = (uint8_t)(byte >> 6);
        base = byte & 7;
    }
    bool has_base = mode != 0 || base != 5;
    if (has_base)
        instruction->base = (uint8_t)(8 * (base | (decoder->rm & 8)));
    decoder->is_relative = !has_base && !has_index_byte;
    decoder->has_short_displacement = mode == 1;
    if (mode || !has_base)
        instruction->displacement = sp_decoding_read_number(decoder, mode == 1 ? 1 : 4);
    decoder->rm = SP_MEMORY;
}

void sp_decoding_read_operands(struct sp_decoding *decoder)
{
    decoder->modrm = *decoder->next++;
    decoder->reg |= decoder->modrm >> 3 & 7;
    decoder->rm |= decoder->modrm & 7;
    if (decoder->modrm < 0xc0)
        read_address(decoder, decoder->modrm >> 6);
}

/* Notes BYTE if it is one of the old prefixes. */
static bool take_prefix(struct sp_decoding *decoder, uint8_t byte)
{
    switch (byte) {
    case 0x66:
        decoder->has_size_prefix = true;
        decoder->prefix = decoder->prefix ? decoder->prefix : SP_PREFIX_66;
        return true;
    case 0xf2:
    case 0xf3:
        decoder->prefix = byte == 0xf2 ? SP_PREFIX_F2 : SP_PREFIX_F3;
        return true;
    case 0x64:
        decoder->instruction->segment = SP_FS_BASE;
        return true;
    case 0x65:
    case 0x67:
        decoder->has_odd_addressing = true;
        return true;
    default:
        return byte == 0xf0 || (byte & 0xe7) == 0x26; /* LOCK, and segments without effect */
    }
}

/* BITS are R, X and B. */
static void extend_registers(struct sp_decoding *decoder, unsigned bits)
{
    decoder->reg = bits & 4 ? 8 : 0;
    decoder->index_extension = bits & 2 ? 8 : 0;
    decoder->rm = bits & 1 ? 8 : 0;
}

static void read_vector_prefix(struct sp_decoding *decoder, uint8_t kind)
{
    unsigned first = *decoder->next++;
    bool is_short = kind == 0xc5;
    unsigned second = is_short ? first & 0x7f : *decoder->next++;
    extend_registers(decoder, ~first >> 5 & (is_short ? 4 : 7));
    decoder->encoding = kind == 0x62 ? SP_EVEX : SP_VEX;
    decoder->map = is_short ? SP_MAP_0F : first & (kind == 0x62 ? 0x0f : 0x1f);
    decoder->is_wide = second & 0x80;
    decoder->vvvv = ~second >> 3 & 15;
    decoder->vector_length = second >> 2 & 1;
    decoder->prefix = second & 3;
    if (decoder->encoding == SP_EVEX) {
        unsigned third = *decoder->next++;
        /* APX clears this bit to name more registers.  EVEX has nothing in the plain map. */
        if (!(second & 4))
            decoder->map = SP_MAP_PLAIN;
        decoder->reg |= ~first & 16;
        decoder->rm |= 2 * decoder->index_extension;
        decoder->vvvv |= 2 * (~third & 8);
        decoder->vector_length = third >> 5 & 3;
        decoder->instruction->mask = third & 7;
        decoder->instruction->is_broadcast = third & 0x10;
        decoder->instruction->is_zeroing = third & 0x80;
    }
}

static void read_opcode(struct sp_decoding *decoder)
{
    uint8_t byte = *decoder->next++;
    for (unsigned count = 1; count < SP_LONGEST_INSTRUCTION && take_prefix(decoder, byte); count++)
        byte = *decoder->next++;
    if ((byte & 0xf0) == 0x40) {
        decoder->has_rex = true;
        decoder->is_wide = byte & 8;
        extend_registers(decoder, byte);
        byte = *decoder->next++;
    }
    if (byte == 0x0f) {
        decoder->map = *decoder->next == 0x38   ? SP_MAP_0F38
                       : *decoder->next == 0x3a ? SP_MAP_0F3A
                                                : SP_MAP_0F;
        decoder->next += decoder->map != SP_MAP_0F;
        byte = *decoder->next++;
    } else if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
        read_vector_prefix(decoder, byte);
        byte = *decoder->next++;
    }
    decoder->opcode = byte;
}

/* Without REX, the byte registers 4 to 7 are the second bytes of 0 to 3. */
static uint8_t general_operand(const struct sp_decoding *decoder, unsigned number, unsigned size)
{
    if (number == SP_MEMORY)
        return SP_MEMORY;
    if (size == 1 && !decoder->has_rex && number >= 4)
        return (uint8_t)(8 * (number - 4) + 1);
    return (uint8_t)(8 * (number & 15));
}

/* An immediate operand is stored in the instruction, and yields SP_ZERO. */
static uint8_t read_operand(struct sp_decoding *decoder, enum operand_kind kind, unsigned size)
{
    uint64_t *immediate = &decoder->instruction->immediate;
    switch (kind) {
    case NONE:
        break;
    case VVVV:
        return general_operand(decoder, decoder->vvvv, size);
    case REG:
        return general_operand(decoder, decoder->reg, size);
    case RM ... RM32:
        return general_operand(decoder, decoder->rm, size);
    case ACCUMULATOR:
        return SP_RAX;
    case IN_OPCODE:
        return general_operand(decoder, decoder->rm | (decoder->opcode & 7), size);
    case COUNTER:
        return SP_RCX;
    case ONE:
        *immediate = 1;
        break;
    case IMMEDIATE8:
        *immediate = sp_decoding_read_number(decoder, 1);
        break;
    case IMMEDIATE:
    case FULL_IMMEDIATE:
        *immediate = sp_decoding_read_number(decoder, size == 8 && kind == IMMEDIATE ? 4 : size);
        break;
    case RELATIVE8:
    case RELATIVE32:
        *immediate = sp_decoding_read_number(decoder, kind == RELATIVE8 ? 1 : 4);
        *immediate += (uintptr_t)decoder->next + decoder->bias;
        break;
    }
    return SP_ZERO;
}

/* The instructions that do not fit the two tables. */
static struct opcode find_scattered_opcode(const struct sp_decoding *decoder)
{
    unsigned code = (unsigned)decoder->map << 8 | decoder->opcode;
    if (decoder->encoding == SP_VEX && code == 0x2f3)
        return (struct opcode){LOWEST_BIT, VVVV, RM, FULL, NONE};
    if (decoder->encoding == SP_LEGACY && code == 0x2f6 && decoder->prefix == SP_PREFIX_66)
        return (struct opcode){SP_DO_ADCX, REG, RM, LONG, NONE};
    if (decoder->encoding == SP_LEGACY && code == 0x2f6 && decoder->prefix == SP_PREFIX_F3)
        return (struct opcode){SP_DO_ADOX, REG, RM, LONG, NONE};
    if (decoder->encoding == SP_VEX && decoder->prefix == SP_PREFIX_F2) {
        if (code == 0x2f6)
            return (struct opcode){SP_DO_MULX, REG, RM, FULL, VVVV};
        if (code == 0x3f0)
            return (struct opcode){SP_DO_RORX, REG, RM, FULL, IMMEDIATE8};
    } else if (decoder->encoding == SP_LEGACY && decoder->prefix <= SP_PREFIX_66) {
        if (code == 0x2f0)
            return (struct opcode){SP_DO_MOVBE, REG, RM, FULL, NONE};
        if (code == 0x2f1)
            return (struct opcode){SP_DO_MOVBE, RM, REG, FULL, NONE};
        if (code == 0x1ae && *decoder->next >= 0xe8 && !decoder->prefix) /* the fences */
            return (struct opcode){SP_DO_NOP, NONE, RM, FULL, NONE};
        if (code == 0x101 && *decoder->next == 0xf9)
            return (struct opcode){SP_DO_RDTSCP, NONE, RM, FULL, NONE};
        if (code == 0x101 && *decoder->next == 0xd6 && !decoder->prefix)
            return (struct opcode){SP_DO_XTEST, NONE, RM, FULL, NONE};
    }
    return (struct opcode){0};
}

static struct opcode find_opcode(const struct sp_decoding *decoder)
{
    struct opcode opcode = {0};
    if (decoder->encoding == SP_LEGACY && decoder->map == SP_MAP_PLAIN) {
        opcode = plain_opcodes[decoder->opcode];
        if (decoder->opcode == 0x90 && !decoder->rm)
            opcode.operation = SP_DO_NOP;
        else if (decoder->opcode == 0x90 && decoder->prefix == SP_PREFIX_F3)
            return (struct opcode){0}; /* with REX.B, Intel pauses but AMD exchanges */
    } else if (decoder->encoding == SP_LEGACY && decoder->map == SP_MAP_0F) {
        opcode = escaped_opcodes[decoder->opcode];
    }
    return opcode.operation ? opcode : find_scattered_opcode(decoder);
}

static struct opcode choose_in_group(struct opcode opcode, unsigned member)
{
    enum group group = opcode.operation;
    opcode.operation = groups[group - ARITHMETIC][member];
    if (opcode.operation == SP_DO_TEST)
        opcode.source = IMMEDIATE;
    else if (group == INDIRECT && member >= 2)
        opcode = (struct opcode){opcode.operation, NONE, RM, STACK, NONE};
    return opcode;
}

static bool needs_modrm(enum operand_kind kind)
{
    return kind >= VVVV && kind <= RM32;
}

static bool decode_general(struct sp_decoding *decoder, struct opcode opcode)
{
    struct sp_emulated_instruction *instruction = decoder->instruction;
    if (needs_modrm(opcode.destination) || needs_modrm(opcode.source))
        sp_decoding_read_operands(decoder);
    if (opcode.operation >= ARITHMETIC)
        opcode = choose_in_group(opcode, decoder->reg & 7);
    unsigned size = decoder->is_wide                                       ? 8
                    : decoder->has_size_prefix && opcode.size_rule != LONG ? 2
                                                                           : 4;
    if (size == 2 && (opcode.size_rule == STACK || opcode.operation == SP_DO_BSWAP))
        return false;
    size = opcode.size_rule == BYTE ? 1 : opcode.size_rule == STACK ? 8 : size;
    bool is_widened = opcode.source >= RM8 && opcode.source <= RM32;
    instruction->size = (uint8_t)size;
    instruction->source_size = (uint8_t)(is_widened ? 1U << (opcode.source - RM8) : size);
    instruction->destination = read_operand(decoder, opcode.destination, size);
    instruction->source = read_operand(decoder, opcode.source, instruction->source_size);
    instruction->third = read_operand(decoder, opcode.third, size);
    bool is_string = opcode.operation == SP_DO_MOVS || opcode.operation == SP_DO_STOS;
    instruction->condition = is_string ? decoder->prefix >= SP_PREFIX_F3 : decoder->opcode & 15;
    if (opcode.operation == SP_DO_LEA)
        instruction->segment = SP_ZERO;
    sp_integer_select(instruction, opcode.operation);
    if (is_string || opcode.operation == SP_DO_JRCXZ)
        return !decoder->has_odd_addressing && instruction->segment == SP_ZERO;
    return true;
}

void sp_machine_decode(const uint8_t *code, uint64_t address,
                       struct sp_emulated_instruction *instruction)
{
    *instruction =
        (struct sp_emulated_instruction){.base = SP_ZERO, .index = SP_ZERO, .segment = SP_ZERO};
    struct sp_decoding decoder = {
        .instruction = instruction, .next = code, .bias = address - (uintptr_t)code};
    read_opcode(&decoder);
    struct opcode opcode = find_opcode(&decoder);
    bool is_modelled = opcode.operation ? decode_general(&decoder, opcode)
                                        : sp_x87_decode(&decoder) || sp_vector_decode(&decoder);
    if (!is_modelled || (decoder.has_odd_addressing && decoder.rm == SP_MEMORY))
        sp_integer_select(instruction, SP_DO_NOT_MODELLED);
    if (decoder.is_relative)
        instruction->displacement += (uintptr_t)decoder.next + decoder.bias;
    instruction->length = (uint8_t)(decoder.next - code);
}
