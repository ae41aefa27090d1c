/* What the general-purpose instructions do. */
#ifndef SP_SAMPLER_INTEGER_H
#define SP_SAMPLER_INTEGER_H

#include "sampler/machine.h"

enum sp_operation {
    SP_DO_NOT_MODELLED,
    /* These two rows are in the order of their encodings. */
    SP_DO_ADD,
    SP_DO_OR,
    SP_DO_ADC,
    SP_DO_SBB,
    SP_DO_AND,
    SP_DO_SUB,
    SP_DO_XOR,
    SP_DO_CMP,
    SP_DO_ROL,
    SP_DO_ROR,
    SP_DO_RCL,
    SP_DO_RCR,
    SP_DO_SHL,
    SP_DO_SHR,
    SP_DO_SAL,
    SP_DO_SAR,
    SP_DO_TEST,
    SP_DO_MOV,
    SP_DO_MOVSX,
    SP_DO_CMOV,
    SP_DO_SET,
    SP_DO_INC,
    SP_DO_DEC,
    SP_DO_NOT,
    SP_DO_NEG,
    SP_DO_IMUL,
    SP_DO_IMUL_IMMEDIATE,
    SP_DO_MUL_WIDE,
    SP_DO_IMUL_WIDE,
    SP_DO_DIV,
    SP_DO_IDIV,
    SP_DO_SHLD,
    SP_DO_SHRD,
    SP_DO_BT,
    SP_DO_BTS,
    SP_DO_BTR,
    SP_DO_BTC,
    SP_DO_BSWAP,
    SP_DO_MOVBE,
    SP_DO_XCHG,
    SP_DO_XADD,
    SP_DO_CMPXCHG,
    SP_DO_WIDEN,
    SP_DO_SPREAD_SIGN,
    SP_DO_LEA,
    SP_DO_PUSH,
    SP_DO_POP,
    SP_DO_LEAVE,
    SP_DO_MOVS,
    SP_DO_STOS,
    SP_DO_SET_FLAG,
    SP_DO_RDTSC,
    SP_DO_RDTSCP,
    SP_DO_RORX,
    SP_DO_MULX,
    SP_DO_BLSR,
    SP_DO_BLSMSK,
    SP_DO_BLSI,
    SP_DO_ADCX,
    SP_DO_ADOX,
    SP_DO_NOP,
    /* The rest end a block. */
    SP_DO_JUMP,
    SP_DO_JUMP_IF,
    SP_DO_JRCXZ,
    SP_DO_CALL,
    SP_DO_RETURN,
    SP_DO_SYSCALL,
    SP_OPERATIONS
};

/* Gives INSTRUCTION, whose operands are set, the code for OPERATION. */
void sp_integer_select(struct sp_instruction *instruction, enum sp_operation operation);

#endif
