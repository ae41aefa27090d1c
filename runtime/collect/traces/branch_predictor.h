/* How many branches of each burst a processor would have mispredicted. */
#ifndef SP_COLLECT_TRACES_BRANCH_PREDICTOR_H
#define SP_COLLECT_TRACES_BRANCH_PREDICTOR_H

#include "collect/traces/sampler_table.h"

/* A count for each burst, to be freed with free(). */
uint32_t *sp_count_mispredictions(const struct sp_bursts *bursts);

#endif
