/* Chooses, for each probe in a compiled function, the instructions that speak for it. */
#ifndef SP_PROBEMAP_SELECT_H
#define SP_PROBEMAP_SELECT_H

#include "probemap/probe_map.h"

/* One machine instruction that came from a source statement. */
struct sp_candidate {
    uint32_t context;
    uint32_t block;     /* the probe */
    uint32_t statement; /* tells the statements of one probe apart */
    uint32_t machine_block;
    enum sp_probe_role role;
    uint32_t pattern; /* equal for instructions of the same form */
};

/* Fills in the probes of CODE's blocks, from ARENA.  CANDIDATES is reordered.
 * MAY_BE_UNROLLED tells that the compiler was free to unroll loops in this function. */
void sp_select_probe_instructions(struct sp_map_code *code, struct sp_candidate *candidates,
                                  size_t count, bool may_be_unrolled, struct sp_arena *arena);

#endif
