/* Flow inference: from counts that are noisy and partial to counts that add up.
 *
 * A block runs as often as it is entered, and as often as it is left.  Sampled counts do not obey
 * that, and new code has none, but the compiler and the layout need it to hold:
 *
 *                             given    inferred
 *     A: if (is_ready)         1000        1000
 *     B:     run();             700         700
 *     C: else if (may_wait)       ?         300
 *     D:     wait();              ?         150
 *     E: finish();              980        1000
 *
 * First the given counts are changed as little as will make them consistent, which is a problem of
 * minimum-cost flow (min_cost_flow.c, with costs.c).  Samples are missed more often than invented,
 * so E rises rather than A falling.  That settles C, but any count from 0 to 300 would do for D.
 * What is left open is shared out by the static estimate, here a half (distribute.c).  Last, a loop
 * that has counts but that nothing enters is joined to the entry (join_components.c).
 *
 * A graph that is too large and noisy for the first step has its counts turned into branch
 * probabilities instead, which takes near-linear time.
 *
 * The first step follows "Profile Inference Revisited" (He, Mestre, Pupyrev, Wang and Yu, 2022). */
#include "infer/flow.h"

#include "infer/network.h"

/* Enough calls for the fallback to resolve small probabilities. */
static const sp_amount trial_entry_count = (sp_amount)1 << 32;

static uint64_t count_of(const struct sp_arc *arc)
{
    return arc->flow > UINT64_MAX ? UINT64_MAX : (uint64_t)arc->flow;
}

static void store_counts(const struct sp_network *network, struct sp_flow_graph *graph)
{
    for (uint32_t block = 0; block < graph->block_count; block++)
        graph->blocks[block].count = count_of(&network->arcs[block]);
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        graph->edges[edge].count = count_of(&network->arcs[graph->block_count + edge]);
    graph->entry_count = count_of(&network->arcs[network->entry_arc]);
}

/* The flow that follows from the shares alone.  The network has no prices. */
static void propagate(struct sp_network *network, sp_amount entry_count)
{
    for (uint32_t index = 0; index < network->arc_count; index++)
        network->arcs[index].is_fixed |= network->arcs[index].share <= 0;
    network->arcs[network->entry_arc].flow = entry_count;
    network->arcs[network->entry_arc].is_fixed = true;
    sp_network_balance(network); /* a single path, so within the budget */
    sp_network_spread(network);
}

static void scale(struct sp_network *network, double factor)
{
    double *targets = SP_ARENA_NEW(&network->arena, double, network->arc_count);
    for (uint32_t index = 0; index < network->arc_count; index++) {
        struct sp_arc *arc = &network->arcs[index];
        targets[index] = factor * (double)arc->flow;
        arc->is_fixed = !sp_arc_has_flow(arc);
        arc->flow = 0;
    }
    sp_network_round(network, targets);
}

/* The arc whose evidence tells the count of an edge: its own, or that of a block which only the
 * edge leads to.  Null if there is none. */
static const struct sp_arc *find_counted_arc(const struct sp_network *network, uint32_t index)
{
    const struct sp_arc *arc = &network->arcs[index];
    if (sp_arc_has_evidence(arc))
        return arc;
    uint32_t target = sp_arc_target(arc);
    if (target == network->outside || network->first[SP_BACKWARD][target] != index ||
        arc->next[SP_BACKWARD] != SP_NONE)
        return NULL;
    const struct sp_arc *block = &network->arcs[network->first[SP_FORWARD][target]];
    return sp_arc_has_evidence(block) ? block : NULL;
}

/* Sets the weights of a block's successors in BARE from the evidence in COSTED. */
static void weigh_successors(const struct sp_network *costed, uint32_t block,
                             struct sp_network *bare)
{
    const struct sp_arc *own = &costed->arcs[block];
    double seen = 0;
    double seen_share = 0;
    double open_share = 0;
    SP_FOR_EACH_ARC(index, costed, sp_arc_target(own), SP_FORWARD)
    {
        const struct sp_arc *counted = find_counted_arc(costed, index);
        seen += counted ? (double)counted->wanted : 0;
        *(counted ? &seen_share : &open_share) += costed->arcs[index].share;
    }
    double rest_per_share = 0;
    if (sp_arc_has_evidence(own) && open_share > 0)
        rest_per_share = SP_MAX((double)own->wanted - seen, 0) / open_share;
    else if (seen_share > 0)
        rest_per_share = seen / seen_share;
    SP_FOR_EACH_ARC(index, costed, sp_arc_target(own), SP_FORWARD)
    {
        const struct sp_arc *counted = find_counted_arc(costed, index);
        double share = costed->arcs[index].share;
        /* The static share counts as one sample, so that every loop keeps a way out. */
        bare->arcs[index].share += counted ? (double)counted->wanted : rest_per_share * share;
    }
}

/* Follows the branch probabilities that the evidence shows, at the scale of the evidence. */
static void approximate(struct sp_network *network, const struct sp_flow_graph *graph)
{
    struct sp_network bare;
    sp_network_build(&bare, graph);
    for (uint32_t block = 0; block < graph->block_count; block++)
        weigh_successors(network, block, &bare);
    sp_network_normalize(&bare);
    propagate(&bare, trial_entry_count);

    double wanted = 0;
    double found = 0;
    for (uint32_t index = 0; index < network->arc_count; index++) {
        struct sp_arc *arc = &network->arcs[index];
        arc->flow = bare.arcs[index].flow;
        wanted += (double)arc->wanted;
        found += sp_arc_has_evidence(arc) ? (double)arc->flow : 0;
    }
    sp_arena_destroy(&bare.arena);
    scale(network, found > 0 ? wanted / found : 0);
}

/* Counts that saturated would not be conserved, so a flow that is too large is scaled down. */
static void fit_into_counts(struct sp_network *network)
{
    sp_amount largest = 0;
    for (uint32_t index = 0; index < network->arc_count; index++)
        largest = SP_MAX(largest, network->arcs[index].flow);
    if (largest > UINT64_MAX) {
        scale(network, 0x1p63 / (double)largest);
        sp_network_join_islands(network);
    }
}

/* Evidence stays as balanced.  So do the rare ways, unless their probability holds them back. */
static void fix_settled_arcs(struct sp_network *network)
{
    for (uint32_t index = 0; index < network->arc_count; index++) {
        struct sp_arc *arc = &network->arcs[index];
        bool is_held_back = arc->cost_class == SP_COST_SLIGHT && arc->share <= 0;
        arc->is_fixed |= arc->cost_class != SP_COST_FREE && !is_held_back;
    }
}

void sp_flow_infer(struct sp_flow_graph *graph)
{
    if (!graph->block_count)
        return;
    struct sp_network network;
    sp_network_build(&network, graph);
    sp_network_set_costs(&network, graph);
    if (sp_network_balance(&network)) {
        fix_settled_arcs(&network);
        sp_network_spread(&network);
    } else {
        approximate(&network, graph);
    }
    sp_network_join_islands(&network);
    fit_into_counts(&network);
    store_counts(&network, graph);
    sp_arena_destroy(&network.arena);
}

void sp_flow_propagate(struct sp_flow_graph *graph)
{
    if (!graph->block_count)
        return;
    struct sp_network network;
    sp_network_build(&network, graph);
    propagate(&network, graph->entry_count);
    store_counts(&network, graph);
    sp_arena_destroy(&network.arena);
}

uint64_t sp_flow_greatest_count(const struct sp_flow_graph *graph)
{
    uint64_t greatest = 0;
    for (uint32_t block = 0; block < graph->block_count; block++)
        greatest = SP_MAX(greatest, graph->blocks[block].count);
    return greatest;
}
