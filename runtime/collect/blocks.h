/* From counts by address to the other machine levels: hashed blocks, and symbols with offsets. */
#ifndef SP_COLLECT_BLOCKS_H
#define SP_COLLECT_BLOCKS_H

#include "disasm/counted_cfg.h"

/* Fills in those of OBJECT's code and offsets that LEVELS names, from its addresses, which must be
 * virtual and normalised.  Strings come from ARENA. */
void sp_collect_machine(const struct sp_program *program, uint32_t levels, struct sp_object *object,
                        struct sp_arena *arena);

/* Adds to CODE, without counts, each part of each function for which IS_WANTED is set. */
void sp_collect_blank_code(const struct sp_program *program, const bool *is_wanted,
                           struct sp_code_profile *code, struct sp_arena *arena);

/* Adds ranges to ADDRESSES if it has only branches: what is not taken falls through. */
void sp_collect_infer_ranges(const struct sp_program *program,
                             struct sp_address_profile *addresses);

/* Estimates ranges and calls from the plain samples in ADDRESSES, and adds them to TRACES. */
void sp_collect_estimate_traces(const struct sp_program *program, enum sp_sample_kind kind,
                                const struct sp_address_profile *addresses,
                                struct sp_address_profile *traces);

#endif
