/* Sums over all the walks in a Markov chain, loops of any shape included. */
#ifndef SP_INFER_MARKOV_CHAIN_H
#define SP_INFER_MARKOV_CHAIN_H

#include "base/index.h"
#include "infer/network.h"

struct sp_chain_link {
    double weight;
    uint32_t from[2]; /* as in an arc */
    uint32_t next[2];
};

struct sp_chain {
    SP_ARRAY(struct sp_chain_link) links;
    struct sp_index link_of_pair;
    struct sp_chain_state *states;
    uint32_t *order; /* of elimination */
    uint32_t state_count;
};

void sp_chain_init(struct sp_chain *chain, uint32_t state_count);

/* A walk at SOURCE goes on to TARGET with this probability, or ends if TARGET is SP_NONE.
 * The probabilities of a state add up to one. */
void sp_chain_add(struct sp_chain *chain, uint32_t source, uint32_t target, double probability);

/* Called once, between adding and solving. */
void sp_chain_factor(struct sp_chain *chain);

/* Forward, turns the walks that start at each state into the visits that it gets.  Backward, turns
 * a reward for visiting each state into the reward that a walk from there can expect. */
void sp_chain_solve(const struct sp_chain *chain, enum sp_direction direction, double *values);

void sp_chain_destroy(struct sp_chain *chain);

#endif
