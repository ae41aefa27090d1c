/* Follows values through the registers of a function.  Part of sp_cfg_build(). */
#ifndef SP_DISASM_TRACE_H
#define SP_DISASM_TRACE_H

#include "disasm/builder.h"

/* The effect of the function's instruction of that NUMBER. */
struct sp_effect sp_trace_effect(const struct sp_cfg_builder *builder, uint32_t number);

/* SP_NO_REGISTER for an operand of another kind. */
uint16_t sp_operand_register(struct sp_operand operand);

/* Goes straight back from instruction *NUMBER to the one that sets WANTED. */
bool sp_trace_writer(const struct sp_cfg_builder *builder, uint32_t *number, uint16_t wanted,
                     struct sp_effect *effect);

/* Whether the address that REFERENCE takes or loads is soon added to, or is itself an addend.  With
 * IS_STRAIGHT, the search ends where control leaves the line of instructions. */
bool sp_trace_arithmetic(const struct sp_cfg_builder *builder, const struct sp_reference *reference,
                         bool is_straight);

/* Whether ADDRESS can be in HOLDER at instruction NUMBER, having come there through registers and
 * slots of the stack.  The builder has the links of direct jumps. */
bool sp_trace_can_hold(const struct sp_cfg_builder *builder, uint32_t number, uint16_t holder,
                       uint64_t address);

/* The register through which the code at ADDRESS does nothing but jump, as a retpoline does;
 * SP_NO_REGISTER if it is no such thunk. */
uint16_t sp_trace_thunk(const struct sp_program *program, uint64_t address);

#endif
