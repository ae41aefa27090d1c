/* From bursts, which a timer starts in proportion to time, to how often each step was taken. */
#ifndef SP_COLLECT_TRACES_TIME_BIAS_H
#define SP_COLLECT_TRACES_TIME_BIAS_H

#include "collect/traces/sampler_table.h"

/* Gives a count for each step, scaled so that one observation is worth 1 on average; to be freed
 * with free().  *AGREEMENT is the overlap, in percent, of the counts from two halves of the bursts.
 */
double *sp_weigh_steps(const struct sp_bursts *bursts, double *agreement);

#endif
