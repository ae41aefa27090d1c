/* Follows values through the registers of a function.  Part of sp_cfg_build(). */
#ifndef SP_BINARY_CFG_TRACE_H
#define SP_BINARY_CFG_TRACE_H

#include "binary/cfg_builder.h"

/* Holds one instruction, decoded with its operands. */
struct sp_tracer {
    const struct sp_cfg_builder *builder;
    ZydisDecoder zydis;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

void sp_tracer_start(struct sp_tracer *tracer, const struct sp_cfg_builder *builder);

/* Decodes the function's instruction of that NUMBER. */
void sp_tracer_decode(struct sp_tracer *tracer, uint32_t number);

/* The whole register that OPERAND is part of; ZYDIS_REGISTER_NONE for any other operand. */
ZydisRegister sp_operand_register(const ZydisDecodedOperand *operand);

/* Goes straight back from instruction *NUMBER to the one that sets WANTED, and leaves that
 * decoded. */
bool sp_tracer_find_writer(struct sp_tracer *tracer, uint32_t *number, ZydisRegister wanted);

/* Whether the address that REFERENCE takes or loads is soon added to, or is itself an addend.  With
 * IS_STRAIGHT, the search ends where control leaves the line of instructions. */
bool sp_tracer_finds_arithmetic(struct sp_tracer *tracer, const struct sp_reference *reference,
                                bool is_straight);

/* Whether ADDRESS can be in HOLDER at instruction NUMBER, having come from a "lea" through
 * registers and slots of the stack.  The builder has the links of direct jumps. */
bool sp_tracer_can_hold(struct sp_tracer *tracer, uint32_t number, ZydisRegister holder,
                        uint64_t address);

/* The register through which the code at ADDRESS does nothing but jump, as a retpoline does;
 * ZYDIS_REGISTER_NONE if it is no such thunk. */
ZydisRegister sp_tracer_read_thunk(struct sp_tracer *tracer, uint64_t address);

#endif
