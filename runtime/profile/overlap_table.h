/* The counts of two profiles side by side, from which their overlap follows. */
#ifndef SP_PROFILE_OVERLAP_TABLE_H
#define SP_PROFILE_OVERLAP_TABLE_H

#include "base/index.h"
#include "profile/overlap.h"

enum sp_tally_kind {
    SP_TALLY_EDGES,
    SP_TALLY_BLOCKS,
    SP_TALLY_KIND_COUNT
};

/* A tally starts as {.overlap = ...}, where the result will go. */
struct sp_tally {
    struct sp_overlap *overlap;
    struct sp_index function_places;
    struct sp_index cell_places;
    SP_ARRAY(struct sp_tally_cell) cells;
    double totals[SP_TALLY_KIND_COUNT][2];
};

/* The number of the function known by KEY.  A new one gets a copy of NAME. */
uint32_t sp_tally_function(struct sp_tally *tally, uint64_t key, const char *name);

/* Adds to what profile SIDE counts at the place KEY of FUNCTION, which may be SP_NONE. */
void sp_tally_add(struct sp_tally *tally, unsigned side, enum sp_tally_kind kind, uint32_t function,
                  uint64_t key, double count);

/* Fills in the overlap, and destroys the tally. */
void sp_tally_finish(struct sp_tally *tally);

/* Adds the counts by probe of both profiles. */
void sp_tally_probes(struct sp_tally *tally, const struct sp_profile *const profiles[2]);

#endif
