/* Branch probabilities for a fit that has no compiler to ask. */
#ifndef SP_APPLY_MACHINE_GUESS_H
#define SP_APPLY_MACHINE_GUESS_H

#include "apply/match_records.h"
#include "probemap/probe_map.h"

struct sp_guesser {
    const struct sp_map_unit *unit;
    struct sp_outcome given; /* without functions if the plugin had no profile */
};

/* Serves as the estimate of a request to fit; CONTEXT is a guesser. */
void sp_guess_probabilities(void *context, uint32_t function, uint32_t *probabilities);

#endif
