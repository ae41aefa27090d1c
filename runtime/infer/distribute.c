/* Shares out what the evidence leaves open.
 *
 * Minimum-cost flow sends everything down one arbitrary path through unknown code, and never goes
 * round an unknown loop.  Here the fixed arcs are cut out, so that they supply flow at some nodes
 * and demand it at others.  Between them, flow walks at random by the static probabilities, under
 * the condition that supplies and demands are met.  That is the flow nearest to the static
 * estimate in relative entropy.  On an arc it is visits(source) * share * appeal(target), and the
 * two factors are found by fitting them to the supplies and the demands in turn (Sinkhorn). */
#include <math.h>

#include "infer/markov_chain.h"
#include "infer/parameters.h"

/* The evidence may force flow through an arc whose probability is zero. */
static const double smallest_share = 1e-12;

struct fitting {
    struct sp_network *network;
    struct sp_chain chain;
    double *supply; /* these four by node */
    double *demand;
    double *visits;
    double *appeal;
};

static double share_of(const struct sp_network *network, uint32_t index)
{
    double share = SP_MAX(network->arcs[index].share, smallest_share);
    return index == network->entry_arc ? reentry_share : share;
}

/* Also sets each node's appeal to the chance of taking a fixed arc there, as the first guess. */
static void build_chain(struct fitting *fitting)
{
    const struct sp_network *network = fitting->network;
    sp_chain_init(&fitting->chain, network->node_count);
    sp_chain_add(&fitting->chain, network->outside, SP_NONE, 1 - reentry_share);
    for (uint32_t index = 0; index < network->arc_count; index++) {
        const struct sp_arc *arc = &network->arcs[index];
        double share = share_of(network, index);
        sp_chain_add(&fitting->chain, sp_arc_source(arc),
                     arc->is_fixed ? SP_NONE : sp_arc_target(arc), share);
        if (arc->is_fixed && sp_arc_has_flow(arc))
            fitting->appeal[sp_arc_source(arc)] += share;
    }
    sp_chain_factor(&fitting->chain);
}

static double ratio(double amount, double weight)
{
    return weight > 1e-100 ? amount / weight : 0;
}

static void fit(struct fitting *fitting)
{
    struct sp_network *network = fitting->network;
    double *reward = SP_ARENA_COPY(&network->arena, double, fitting->appeal, network->node_count);
    size_t rounds = FEWEST_ROUNDS + ROUND_BUDGET / (fitting->chain.links.count + 1);
    bool is_met = false;
    for (rounds = SP_MIN(rounds, MOST_ROUNDS); rounds && !is_met; rounds--) {
        for (uint32_t node = 0; node < network->node_count; node++)
            fitting->appeal[node] = reward[node];
        sp_chain_solve(&fitting->chain, SP_BACKWARD, fitting->appeal);
        for (uint32_t node = 0; node < network->node_count; node++)
            fitting->visits[node] = ratio(fitting->supply[node], fitting->appeal[node]);
        sp_chain_solve(&fitting->chain, SP_FORWARD, fitting->visits);
        is_met = true;
        for (uint32_t node = 0; node < network->node_count; node++) {
            double demand = fitting->demand[node];
            double miss = fabs(fitting->visits[node] * reward[node] - demand);
            is_met &= miss <= tolerance * demand + rounding_error;
            reward[node] = ratio(demand, fitting->visits[node]);
        }
    }
}

/* Whether conservation alone settles every free arc: they then form a forest, which can be taken
 * apart leaf by leaf. */
static bool is_determined(struct sp_network *network)
{
    uint32_t *degree = SP_ARENA_NEW(&network->arena, uint32_t, network->node_count);
    uint32_t *neighbours = SP_ARENA_NEW(&network->arena, uint32_t, network->node_count);
    uint32_t left = 0;
    for (uint32_t index = 0; index < network->arc_count; index++) {
        const struct sp_arc *arc = &network->arcs[index];
        if (arc->is_fixed)
            continue;
        left++;
        for (int end = SP_FORWARD; end <= SP_BACKWARD; end++) {
            degree[arc->from[end]]++;
            neighbours[arc->from[end]] ^= arc->from[!end];
        }
    }
    for (uint32_t node = 0; node < network->node_count; node++) {
        for (uint32_t leaf = node; degree[leaf] == 1; leaf = neighbours[leaf]) {
            degree[leaf] = 0;
            degree[neighbours[leaf]]--;
            neighbours[neighbours[leaf]] ^= leaf;
            left--;
        }
    }
    return left == 0;
}

void sp_network_spread(struct sp_network *network)
{
    if (is_determined(network))
        return;
    struct sp_arena *arena = &network->arena;
    struct fitting fitting = {
        .network = network,
        .supply = SP_ARENA_NEW(arena, double, network->node_count),
        .demand = SP_ARENA_NEW(arena, double, network->node_count),
        .visits = SP_ARENA_NEW(arena, double, network->node_count),
        .appeal = SP_ARENA_NEW(arena, double, network->node_count),
    };
    for (uint32_t index = 0; index < network->arc_count; index++) {
        const struct sp_arc *arc = &network->arcs[index];
        if (arc->is_fixed) {
            fitting.demand[sp_arc_source(arc)] += (double)arc->flow;
            fitting.supply[sp_arc_target(arc)] += (double)arc->flow;
        }
    }
    build_chain(&fitting);
    fit(&fitting);
    sp_chain_destroy(&fitting.chain);

    double *targets = SP_ARENA_NEW(arena, double, network->arc_count);
    for (uint32_t index = 0; index < network->arc_count; index++) {
        const struct sp_arc *arc = &network->arcs[index];
        targets[index] = fitting.visits[sp_arc_source(arc)] * share_of(network, index) *
                         fitting.appeal[sp_arc_target(arc)];
    }
    sp_network_round(network, targets);
}
