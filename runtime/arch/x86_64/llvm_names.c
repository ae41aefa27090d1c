/* Derives LLVM's names from Zydis's decoding.
 *
 * LLVM builds its names by a few rules with many exceptions.  The rules here cover what compilers
 * emit for integer, x87, SSE and plain AVX code.  A wrong name does no harm beyond a hash that
 * differs from BOLT's. */
#include <ctype.h>
#include <string.h>

#include "arch/x86_64/x86_64.h"
#include "base/memory.h"

struct exception {
    ZydisMnemonic mnemonic;
    const char *att;
    const char *opcode;
};

static const struct exception exceptions[] = {
    {ZYDIS_MNEMONIC_CBW, "cbtw", "CBW"},
    {ZYDIS_MNEMONIC_CDQ, "cltd", "CDQ"},
    {ZYDIS_MNEMONIC_CDQE, "cltq", "CDQE"},
    {ZYDIS_MNEMONIC_CQO, "cqto", "CQO"},
    {ZYDIS_MNEMONIC_CWD, "cwtd", "CWD"},
    {ZYDIS_MNEMONIC_CWDE, "cwtl", "CWDE"},
    {ZYDIS_MNEMONIC_LEAVE, "leave", "LEAVE64"},
    {ZYDIS_MNEMONIC_RET, "retq", "RET64"},
    {ZYDIS_MNEMONIC_UD2, "ud2", "TRAP"},
    {ZYDIS_MNEMONIC_FABS, "fabs", "ABS_F"},
    {ZYDIS_MNEMONIC_FCHS, "fchs", "CHS_F"},
    {ZYDIS_MNEMONIC_FCOMI, "fcomi", "COM_FIr"},
    {ZYDIS_MNEMONIC_FCOMIP, "fcompi", "COM_FIPr"},
    {ZYDIS_MNEMONIC_FLD1, "fld1", "LD_F1"},
    {ZYDIS_MNEMONIC_FLDCW, "fldcw", "FLDCW16m"},
    {ZYDIS_MNEMONIC_FLDZ, "fldz", "LD_F0"},
    {ZYDIS_MNEMONIC_FNSTCW, "fnstcw", "FNSTCW16m"},
    {ZYDIS_MNEMONIC_FSQRT, "fsqrt", "SQRT_F"},
    {ZYDIS_MNEMONIC_FUCOMI, "fucomi", "UCOM_FIr"},
    {ZYDIS_MNEMONIC_FUCOMIP, "fucompi", "UCOM_FIPr"},
    {ZYDIS_MNEMONIC_FXCH, "fxch", "XCH_F"},
};

static void add(struct sp_spelling *spelling, const char *text)
{
    size_t length = strlen(spelling->text);
    while (*text && length + 1 < sizeof spelling->text)
        spelling->text[length++] = *text++;
}

static void add_upper(struct sp_spelling *spelling, const char *text)
{
    for (; *text; text++)
        add(spelling, (char[]){(char)toupper(*text), 0});
}

static const char *size_letter(unsigned bits)
{
    return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : "q";
}

static const char *size_number(unsigned bits)
{
    return bits == 8 ? "8" : bits == 16 ? "16" : bits == 32 ? "32" : "64";
}

static const char *name_of(const struct sp_x86_instruction *decoded)
{
    return ZydisMnemonicGetString(decoded->instruction.mnemonic);
}

static const struct exception *exception_for(const struct sp_x86_instruction *decoded)
{
    for (size_t number = 0; number < SP_COUNT_OF(exceptions); number++) {
        if (exceptions[number].mnemonic == decoded->instruction.mnemonic)
            return &exceptions[number];
    }
    return NULL;
}

static bool is_general_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operand->reg.value >= ZYDIS_REGISTER_AL && operand->reg.value <= ZYDIS_REGISTER_R15;
}

static bool is_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

static bool is_vector(const struct sp_x86_instruction *decoded)
{
    for (unsigned number = 0; number < decoded->instruction.operand_count_visible; number++) {
        const ZydisDecodedOperand *operand = &decoded->operands[number];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !is_general_register(operand))
            return true;
    }
    return false;
}

static bool is_float_stack(const struct sp_x86_instruction *decoded)
{
    return decoded->instruction.meta.category == ZYDIS_CATEGORY_X87_ALU;
}

/* Whether its names need no operands: "cpuid", "prefetcht0". */
static bool is_bare(const struct sp_x86_instruction *decoded)
{
    return !decoded->instruction.operand_count_visible ||
           decoded->instruction.meta.category == ZYDIS_CATEGORY_PREFETCH;
}

static bool is_extension(const struct sp_x86_instruction *decoded)
{
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_MOVZX || mnemonic == ZYDIS_MNEMONIC_MOVSX ||
           mnemonic == ZYDIS_MNEMONIC_MOVSXD;
}

static bool is_shift(const struct sp_x86_instruction *decoded)
{
    return decoded->instruction.meta.category == ZYDIS_CATEGORY_SHIFT ||
           decoded->instruction.meta.category == ZYDIS_CATEGORY_ROTATE;
}

static const ZydisDecodedOperand *last_operand(const struct sp_x86_instruction *decoded)
{
    return &decoded->operands[decoded->instruction.operand_count_visible - 1];
}

static bool shifts_by_register(const struct sp_x86_instruction *decoded)
{
    return is_shift(decoded) && last_operand(decoded)->type == ZYDIS_OPERAND_TYPE_REGISTER;
}

static bool has_wide_immediate(const struct sp_x86_instruction *decoded)
{
    return decoded->instruction.raw.imm[0].size == 64;
}

static void spell_string_mnemonic(const struct sp_x86_instruction *decoded,
                                  struct sp_spelling *spelling)
{
    unsigned bits = decoded->instruction.operand_width;
    memcpy(spelling->text, name_of(decoded), 4);
    add(spelling, size_letter(bits));
    if (strncmp(spelling->text, "stos", 4) == 0)
        add(spelling, bits == 8 ? "%al," : bits == 16 ? "%ax," : bits == 32 ? "%eax," : "%rax,");
}

/* Arithmetic whose result goes elsewhere than to the top of the x87 stack. */
static bool writes_below_top(const struct sp_x86_instruction *decoded)
{
    return !is_memory(&decoded->operands[0]) &&
           (decoded->instruction.opcode == 0xdc || decoded->instruction.opcode == 0xde);
}

static void spell_float_stack_mnemonic(const struct sp_x86_instruction *decoded,
                                       struct sp_spelling *spelling)
{
    const char *name = name_of(decoded);
    unsigned bits = decoded->operands[0].size;
    if (writes_below_top(decoded)) {
        /* For these, AT&T has the reversed and the plain forms the other way round. */
        memcpy(spelling->text, name, 4);
        add(spelling, (name[1] == 's' || name[1] == 'd') && name[4] != 'r' ? "r" : "");
        add(spelling, decoded->instruction.opcode == 0xde ? "p%st," : "%st,");
        return;
    }
    add(spelling, name);
    if (is_memory(&decoded->operands[0]) && name[1] == 'i')
        add(spelling, bits == 16 ? "s" : bits == 32 ? "l" : "ll");
    else if (is_memory(&decoded->operands[0]))
        add(spelling, bits == 32 ? "s" : bits == 64 ? "l" : "t");
}

static void spell_integer_mnemonic(const struct sp_x86_instruction *decoded,
                                   struct sp_spelling *spelling)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    if (is_extension(decoded)) {
        add(spelling, instruction->mnemonic == ZYDIS_MNEMONIC_MOVZX ? "movz" : "movs");
        add(spelling, size_letter(decoded->operands[1].size));
    } else {
        add(spelling, has_wide_immediate(decoded) ? "movabs" : name_of(decoded));
    }
    add(spelling, size_letter(instruction->operand_width));
    if (shifts_by_register(decoded))
        add(spelling, "%cl,");
    if (instruction->mnemonic == ZYDIS_MNEMONIC_CALL && !instruction->raw.imm[0].is_relative)
        add(spelling, "*");
}

static struct sp_spelling spell_mnemonic(const struct sp_x86_instruction *decoded)
{
    struct sp_spelling spelling = {0};
    const struct exception *exception = exception_for(decoded);
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    if (exception) {
        add(&spelling, exception->att);
    } else if (category == ZYDIS_CATEGORY_CMOV || category == ZYDIS_CATEGORY_SETCC) {
        add(&spelling, category == ZYDIS_CATEGORY_CMOV ? "cmov" : "set");
    } else if (category == ZYDIS_CATEGORY_STRINGOP) {
        spell_string_mnemonic(decoded, &spelling);
    } else if (is_float_stack(decoded)) {
        spell_float_stack_mnemonic(decoded, &spelling);
    } else if (is_bare(decoded) || is_vector(decoded)) {
        add(&spelling, name_of(decoded));
        if (strstr(spelling.text, "cvtsi2") && is_memory(last_operand(decoded)))
            add(&spelling, size_letter(last_operand(decoded)->size));
    } else {
        spell_integer_mnemonic(decoded, &spelling);
    }
    return spelling;
}

/* A letter for each operand from FIRST on and before END. */
static void add_forms(struct sp_spelling *spelling, const struct sp_x86_instruction *decoded,
                      unsigned first, unsigned end)
{
    for (unsigned number = first; number < end; number++) {
        const ZydisDecodedOperand *operand = &decoded->operands[number];
        bool is_immediate = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
        if (operand->encoding != ZYDIS_OPERAND_ENCODING_NDSNDD)
            add(spelling, is_immediate ? "i" : is_memory(operand) ? "m" : "r");
    }
}

static void add_immediate_forms(struct sp_spelling *spelling,
                                const struct sp_x86_instruction *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    unsigned bits = instruction->raw.imm[0].size;
    bool is_accumulator = decoded->operands[0].visibility == ZYDIS_OPERAND_VISIBILITY_IMPLICIT;
    add_forms(spelling, decoded, is_accumulator, instruction->operand_count_visible);
    bool is_plain_count = instruction->mnemonic == ZYDIS_MNEMONIC_RORX ||
                          (is_shift(decoded) && instruction->operand_count_visible == 2);
    if (is_accumulator || (bits != instruction->operand_width && !is_plain_count))
        add(spelling, size_number(bits));
}

static void add_integer_forms(struct sp_spelling *spelling,
                              const struct sp_x86_instruction *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    unsigned count = instruction->operand_count_visible;
    bool has_memory = is_memory(&decoded->operands[0]);
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_XCHG:
    case ZYDIS_MNEMONIC_XADD:
    case ZYDIS_MNEMONIC_CMPXCHG:
        add(spelling, has_memory ? "rm" : instruction->opcode >> 3 == 0x12 ? "ar" : "rr");
        return;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
        add(spelling, has_memory ? "rm" : "");
        break;
    default:
        break;
    }
    if (instruction->raw.imm[0].is_relative) {
        add(spelling, "pcrel32");
    } else if (instruction->raw.imm[0].size) {
        add_immediate_forms(spelling, decoded);
    } else if (is_shift(decoded)) {
        add_forms(spelling, decoded, 0, count - 1);
        add(spelling, shifts_by_register(decoded) ? "CL" : "1");
    } else {
        add_forms(spelling, decoded, 0, count);
    }
}

static void spell_integer_opcode(const struct sp_x86_instruction *decoded,
                                 struct sp_spelling *spelling)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_LEA) {
        add(spelling, instruction->operand_width == 64 ? "LEA64r" : "LEA64_32r");
        return;
    }
    if (instruction->meta.category == ZYDIS_CATEGORY_SETCC) {
        add(spelling, "SETCC");
    } else {
        add_upper(spelling, instruction->meta.category == ZYDIS_CATEGORY_CMOV ? "cmov"
                            : instruction->mnemonic == ZYDIS_MNEMONIC_MOVSXD  ? "movsx"
                                                                              : name_of(decoded));
        add(spelling, size_number(instruction->operand_width));
    }
    add_integer_forms(spelling, decoded);
    if (is_extension(decoded))
        add(spelling, size_number(decoded->operands[1].size));
}

/* LLVM names movd and movq after the kinds of their two operands. */
static const char *integer_move_name(const struct sp_x86_instruction *decoded, bool is_quadword)
{
    const ZydisDecodedOperand *to = &decoded->operands[0];
    const ZydisDecodedOperand *from = &decoded->operands[1];
    if (!is_quadword)
        return is_general_register(to) || is_memory(to) ? "MOVPDI2DI" : "MOVDI2PDI";
    if (is_general_register(to) || is_general_register(from))
        return is_general_register(to) ? "MOVPQIto64" : "MOV64toPQI";
    return is_memory(to) ? "MOVPQI2QI" : is_memory(from) ? "MOVQI2PQI" : "MOVZPQILo2PQI";
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Scalar arithmetic has two forms in LLVM, and its disassembler gives the one marked "_Int". */
static bool is_scalar_arithmetic(const char *name)
{
    const char *ending = name + strlen(name) - 2;
    if (starts_with(name, "mov") || strstr(name, "comi") || *name == 'p' || strstr(name, "cast"))
        return false;
    return !strcmp(ending, "sd") || !strcmp(ending, "ss") || !strcmp(ending, "si");
}

static void spell_vector_opcode(const struct sp_x86_instruction *decoded,
                                struct sp_spelling *spelling)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const char *name = name_of(decoded);
    if (*name == 'v') {
        add(spelling, "V");
        name++;
    }
    bool is_wide = instruction->operand_width == 64;
    if (!strcmp(name, "movd") || !strcmp(name, "movq")) {
        add(spelling, integer_move_name(decoded, name[3] == 'q'));
    } else if (is_wide && starts_with(name, "cvtsi2")) {
        add(spelling, "CVTSI64");
        add_upper(spelling, name + strlen("cvtsi"));
    } else {
        add_upper(spelling, name);
        add(spelling, is_wide && strstr(name, "2si") ? "64" : "");
    }
    add(spelling, instruction->avx.vector_length == 256 ? "Y" : "");
    bool is_unary = starts_with(name, "sqrt") || starts_with(name, "round") ||
                    starts_with(name, "pshufd") || starts_with(name, "pshufl") ||
                    starts_with(name, "pshufh");
    bool shifts_in_place = decoded->operands[0].encoding == ZYDIS_OPERAND_ENCODING_NDSNDD;
    add_forms(spelling, decoded, is_unary || shifts_in_place, instruction->operand_count_visible);
    add(spelling, is_scalar_arithmetic(name) ? "_Int" : "");
}

/* "fstp" to a long double becomes "ST_FP80m". */
static void spell_float_stack_opcode(const struct sp_x86_instruction *decoded,
                                     struct sp_spelling *spelling)
{
    const ZydisDecodedOperand *first = &decoded->operands[0];
    add_upper(spelling, name_of(decoded) + 1);
    char *last = &spelling->text[strlen(spelling->text) - 1];
    bool pops = *last == 'P';
    if (pops)
        *last = 0;
    add(spelling, pops ? "_FP" : "_F");
    if (is_memory(first)) {
        add(spelling, first->size == 80 ? "80" : size_number(first->size));
        add(spelling, "m");
    } else {
        add(spelling, writes_below_top(decoded)             ? "rST0"
                      : decoded->instruction.opcode == 0xd8 ? "ST0r"
                                                            : "rr");
    }
}

static struct sp_spelling spell_opcode(const struct sp_x86_instruction *decoded)
{
    struct sp_spelling spelling = {0};
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const struct exception *exception = exception_for(decoded);
    if (exception) {
        add(&spelling, exception->opcode);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_NOP) {
        add(&spelling, "NOOP");
        if (instruction->opcode != 0x90)
            add_upper(&spelling, size_letter(instruction->operand_width));
    } else if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP) {
        add_upper(&spelling, name_of(decoded));
        spelling.text[4] = (char)toupper(*size_letter(instruction->operand_width));
    } else if (is_bare(decoded)) {
        add_upper(&spelling, name_of(decoded));
    } else if (is_float_stack(decoded)) {
        spell_float_stack_opcode(decoded, &spelling);
    } else if (is_vector(decoded)) {
        spell_vector_opcode(decoded, &spelling);
    } else {
        spell_integer_opcode(decoded, &spelling);
    }
    return spelling;
}

static void add_names(struct sp_llvm_form *form, const char *mnemonic, const char *opcode)
{
    form->mnemonics[form->name_count] = form->opcodes[form->name_count] = (struct sp_spelling){0};
    add(&form->mnemonics[form->name_count], mnemonic);
    add(&form->opcodes[form->name_count++], opcode);
}

static void add_operands(struct sp_llvm_form *form, const struct sp_x86_instruction *decoded)
{
    form->operand_count = decoded->instruction.operand_count_visible;
    for (unsigned number = 0; number < form->operand_count; number++) {
        const ZydisDecodedOperand *operand = &decoded->operands[number];
        uint64_t value = 0;
        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand->imm.is_relative)
            value = operand->imm.value.u;
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                 operand->mem.base != ZYDIS_REGISTER_RIP && operand->mem.base != ZYDIS_REGISTER_RSP)
            value = (uint64_t)operand->mem.disp.value;
        form->operands[number].kind = operand->type;
        form->operands[number].constant = value;
    }
}

/* BOLT gives a tail call the names of the 32-bit form. */
static void add_indirect_jump(struct sp_llvm_form *form, const struct sp_x86_instruction *decoded,
                              bool is_tail_call)
{
    bool is_memory = decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
    if (is_tail_call)
        add_names(form, "jmpl*", is_memory ? "JMP32m" : "JMP32r");
    else
        add_names(form, "jmpq*", is_memory ? "JMP64m" : "JMP64r");
}

bool sp_x86_spell(struct sp_code code, const struct sp_instruction *instruction, bool is_tail_call,
                  struct sp_llvm_form *form)
{
    form->name_count = form->operand_count = 0;
    if (instruction->kind == SP_INSTRUCTION_BRANCH || instruction->kind == SP_INSTRUCTION_JUMP) {
        bool is_branch = instruction->kind == SP_INSTRUCTION_BRANCH;
        add_names(form, is_branch ? "JMP" : "jmp", is_branch ? "JCC_1" : "JMP_4");
        return true;
    }
    struct sp_x86_instruction decoded;
    if (!sp_x86_decode_operands(code, &decoded))
        return false;
    if (decoded.instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK)
        add_names(form, "lock", "LOCK_PREFIX");
    if (instruction->kind == SP_INSTRUCTION_INDIRECT_JUMP)
        add_indirect_jump(form, &decoded, is_tail_call);
    else if (instruction->kind == SP_INSTRUCTION_NOP)
        add_names(form, "", spell_opcode(&decoded).text);
    else
        add_names(form, spell_mnemonic(&decoded).text, spell_opcode(&decoded).text);
    add_operands(form, &decoded);
    return true;
}
