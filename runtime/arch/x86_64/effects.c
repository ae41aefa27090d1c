/* Tells what an instruction does to values. */
#include "arch/x86_64/x86_64.h"

static uint16_t number_of(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    switch (whole ? whole : part) {
    case ZYDIS_REGISTER_NONE:
        return SP_NO_REGISTER;
    case ZYDIS_REGISTER_RSP:
        return SP_STACK_POINTER;
    case ZYDIS_REGISTER_RBP:
        return SP_FRAME_POINTER;
    case ZYDIS_REGISTER_RIP:
        return SP_PROGRAM_COUNTER;
    case ZYDIS_REGISTER_RFLAGS:
        return SP_CONDITION_FLAGS;
    default:
        return SP_FIRST_OTHER_REGISTER + (whole ? whole : part);
    }
}

static enum sp_operation operation_of(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVQ:
        return SP_OPERATION_COPY;
    case ZYDIS_MNEMONIC_LEA:
        return SP_OPERATION_ADDRESS;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        return SP_OPERATION_SUM;
    case ZYDIS_MNEMONIC_NEG:
        return SP_OPERATION_NEGATE;
    case ZYDIS_MNEMONIC_CMP:
        return SP_OPERATION_COMPARE;
    case ZYDIS_MNEMONIC_PUSH:
        return SP_OPERATION_PUSH;
    case ZYDIS_MNEMONIC_CALL:
        return SP_OPERATION_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return SP_OPERATION_JUMP;
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_LFENCE:
        return SP_OPERATION_BARRIER;
    default:
        return SP_OPERATION_OTHER;
    }
}

static struct sp_operand read_operand(const struct sp_x86_instruction *decoded, unsigned number,
                                      uint64_t address)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const ZydisDecodedOperand *operand = &decoded->operands[number];
    switch (number < instruction->operand_count ? operand->type : ZYDIS_OPERAND_TYPE_UNUSED) {
    case ZYDIS_OPERAND_TYPE_REGISTER:
        return (struct sp_operand){SP_OPERAND_REGISTER, .base = number_of(operand->reg.value)};
    case ZYDIS_OPERAND_TYPE_MEMORY:
        return (struct sp_operand){SP_OPERAND_MEMORY, number_of(operand->mem.base),
                                   number_of(operand->mem.index), operand->mem.scale,
                                   (uint64_t)operand->mem.disp.value};
    case ZYDIS_OPERAND_TYPE_IMMEDIATE:
        return (struct sp_operand){
            SP_OPERAND_IMMEDIATE,
            .value = operand->imm.is_relative
                         ? address + instruction->length + operand->imm.value.u
                         : operand->imm.value.u & UINT64_MAX >> (64 - instruction->operand_width)};
    default:
        return (struct sp_operand){0};
    }
}

void sp_x86_read_effect(struct sp_code code, struct sp_effect *effect)
{
    struct sp_x86_instruction decoded;
    *effect = (struct sp_effect){0};
    if (!sp_x86_decode_operands(code, &decoded))
        return;
    effect->operation = operation_of(decoded.instruction.mnemonic);
    effect->size = decoded.instruction.length;
    effect->destination = read_operand(&decoded, 0, code.address);
    effect->source = read_operand(&decoded, 1, code.address);
    for (unsigned number = 0; number < decoded.instruction.operand_count; number++) {
        const ZydisDecodedOperand *operand = &decoded.operands[number];
        if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            effect->written[effect->written_count++] = number_of(operand->reg.value);
        else
            effect->stores |= number == 0;
    }
}
