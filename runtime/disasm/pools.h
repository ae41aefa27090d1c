/* Literal pools: constants among a function's instructions or just after them, which it loads.
 *
 *     f:  ldr   d0, 1f                    g:  adrp  x0, 1f
 *         ret                                 ldr   x0, [x0, :lo12:1f]
 *     1:  .xword 0x400921fb54442d18           ret
 *                                         1:  .xword table
 *
 * Such data can move with its function, as its address serves nothing else. */
#ifndef SP_DISASM_POOLS_H
#define SP_DISASM_POOLS_H

#include "disasm/cfg.h"

/* Sets the pool alignment of each function whose data is all pools, and lets its part take in the
 * one that follows it. */
void sp_program_find_pools(struct sp_program *program);

/* Whether ADDRESS is in a pool of FUNCTION; or of any. */
bool sp_function_has_pool_at(const struct sp_program *program,
                             const struct sp_machine_function *function, uint64_t address);
bool sp_program_has_pool_at(const struct sp_program *program, uint64_t address);

/* The address that data among the code holds at PLACE, be that a pool or not; else zero. */
uint64_t sp_program_literal_at(const struct sp_program *program, uint64_t place);

/* The address that the instruction of REFERENCE itself loads from a pool; else zero. */
uint64_t sp_reference_literal(const struct sp_program *program,
                              const struct sp_reference *reference);

#endif
