/* How alike two profiles are.
 *
 * Each profile's counts are divided by their sum; the overlap is the sum, over all edges or blocks,
 * of the lesser of the two shares.  It is 1 for profiles that differ only in scale. */
#ifndef SP_PROFILE_OVERLAP_H
#define SP_PROFILE_OVERLAP_H

#include "base/error.h"
#include "profile/profile.h"

struct sp_function_overlap {
    const char *name;
    double shares[2]; /* of each profile's block counts, or edge counts if there are no others */
    double common;    /* the function's part of that overlap */
};

struct sp_overlap {
    enum sp_level level;
    /* From 0 to 1; NAN where a profile has no such counts. */
    double edges;
    double blocks; /* or lines, ranges or plain samples */
    double functions;
    /* Those with counts, the greatest difference first.  Addresses know no functions. */
    SP_ARRAY(struct sp_function_overlap) by_function;
    struct sp_arena arena;
};

/* Compares two normalised profiles at LEVEL, or at the best level that both have if it is zero.
 * Fails if they have none in common.  OVERLAP is to be destroyed in any case. */
bool sp_overlap_measure(struct sp_overlap *overlap, const struct sp_profile *const profiles[2],
                        uint32_t level, const struct sp_notes *notes, struct sp_error *error);

void sp_overlap_destroy(struct sp_overlap *overlap);

#endif
