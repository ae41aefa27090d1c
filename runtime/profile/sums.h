/* Recordings, of which those of one build are added up as they arrive. */
#ifndef SP_PROFILE_SUMS_H
#define SP_PROFILE_SUMS_H

#include "profile/profile.h"

/* A zeroed one is empty. */
struct sp_sums {
    SP_ARRAY(struct sp_recording_sum) list;
    bool has_weightless; /* is for merge.c */
};

/* Adds a copy of the normalised RECORDING, which gets WEIGHT in place of its own. */
void sp_sums_add(struct sp_sums *sums, const struct sp_recording *recording, uint64_t weight);

/* One of the list, in a form that does not depend on the order of its parts. */
const struct sp_recording *sp_sums_settle(struct sp_sums *sums, size_t number);

/* Leaves SUMS empty. */
void sp_sums_destroy(struct sp_sums *sums);

#endif
