/* Adds up the counts that several sources give one block or edge.
 *
 * Each source has a heat, its whole function's work.  Where only some sources know the block, as
 * when it is younger than an old release, their sum is raised as if the others agreed.  The sum
 * is firm if half of the heat is. */
#ifndef SP_APPLY_SUM_H
#define SP_APPLY_SUM_H

#include "apply/engine.h"

/* A zeroed tally is empty. */
struct sp_apply_tally {
    uint64_t count;
    uint64_t matched_heat;
    uint64_t weak_heat; /* weak or better */
    uint64_t firm_heat;
    bool is_new;
};

void sp_apply_tally_add(struct sp_apply_tally *tally, struct sp_apply_count count, uint64_t heat);

/* HEAT is that of all sources, matched or not. */
struct sp_apply_count sp_apply_tally_result(const struct sp_apply_tally *tally, uint64_t heat);

#endif
