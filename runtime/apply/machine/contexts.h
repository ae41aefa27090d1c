/* Counts for every inlined copy of every source function in a probe map. */
#ifndef SP_APPLY_MACHINE_CONTEXTS_H
#define SP_APPLY_MACHINE_CONTEXTS_H

#include "apply/machine/units.h"

/* One context of a code record.  Counts are observed executions. */
struct sp_context_counts {
    const struct sp_apply_function *fit; /* null if the map lacks the function */
    double entry_count;
    const double *blocks; /* for one entry; null if the profile does not know the function */
};

struct sp_map_counts {
    struct sp_context_counts **contexts; /* for each code record, and each context in it */
    struct sp_map_fits fits;
    struct sp_arena arena;
};

/* Fits RECORDING to each unit of MAP.  NAME is for messages.  COUNTS is to be released also after a
 * failure. */
bool sp_map_counts_make(struct sp_map_counts *counts, const struct sp_probe_map *map,
                        const struct sp_recording *recording, const char *name,
                        struct sp_error *error);
void sp_map_counts_destroy(struct sp_map_counts *counts);

#endif
