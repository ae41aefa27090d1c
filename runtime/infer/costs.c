/* Decides what each arc's flow should be, and how dear it is to have another.
 *
 * Unknown code is free, so noise in the counts would drain into any unsampled call of abort() or
 * landing pad.  The edges into such rare code are therefore dear, unless a count there asks for
 * flow.  The price is on the edge where the choice is made: a function that can only throw keeps
 * its counts. */
#include "infer/network.h"

static void set_evidence(struct sp_arc *arc, uint64_t count, enum sp_confidence evidence)
{
    if (evidence == SP_CONFIDENCE_NONE || arc->is_fixed)
        return;
    arc->cost_class = evidence == SP_CONFIDENCE_FIRM ? SP_COST_FIRM : SP_COST_WEAK;
    arc->flow = arc->wanted = count;
}

static bool is_likely(const struct sp_arc *arc)
{
    return !arc->is_unlikely;
}

/* The nodes on the ways from the entry to a return that take no unlikely arc. */
static bool *find_ordinary_nodes(struct sp_network *network, const struct sp_flow_graph *graph)
{
    bool *ordinary = SP_ARENA_NEW(&network->arena, bool, network->node_count);
    bool *returns = SP_ARENA_NEW(&network->arena, bool, network->node_count);
    sp_network_flood(network, ordinary, network->outside, SP_FORWARD, is_likely);
    returns[network->outside] = true;
    SP_FOR_EACH_ARC(index, network, network->outside, SP_BACKWARD)
    {
        const struct sp_arc *arc = &network->arcs[index];
        if (is_likely(arc) && !graph->blocks[sp_arc_source(arc) / 2].is_dead_end)
            sp_network_flood(network, returns, sp_arc_source(arc), SP_BACKWARD, is_likely);
    }
    for (uint32_t node = 0; node < network->node_count; node++)
        ordinary[node] &= returns[node];
    return ordinary;
}

/* The ordinary nodes, and the rare ones that lead to a count without passing an ordinary one. */
static bool *find_wanted_nodes(struct sp_network *network, const bool *ordinary)
{
    bool *wanted = SP_ARENA_COPY(&network->arena, bool, ordinary, network->node_count);
    for (uint32_t index = 0; index < network->arc_count; index++) {
        const struct sp_arc *arc = &network->arcs[index];
        if (arc->wanted > 0)
            sp_network_flood(network, wanted, sp_arc_source(arc), SP_BACKWARD, sp_arc_is_free);
    }
    return wanted;
}

void sp_network_set_costs(struct sp_network *network, const struct sp_flow_graph *graph)
{
    struct sp_arc *edges = network->arcs + graph->block_count;
    for (uint32_t i = 0; i < graph->block_count; i++) {
        set_evidence(&network->arcs[i], graph->blocks[i].count, graph->blocks[i].evidence);
        if (network->arcs[i].cost_class == SP_COST_FIRM)
            network->arcs[i].cost_class += graph->blocks[i].bias;
    }
    for (uint32_t i = 0; i < graph->edge_count; i++)
        set_evidence(&edges[i], graph->edges[i].count, graph->edges[i].evidence);
    set_evidence(&network->arcs[network->entry_arc], graph->entry_count, graph->entry_evidence);

    const bool *ordinary = find_ordinary_nodes(network, graph);
    const bool *wanted = find_wanted_nodes(network, ordinary);
    for (uint32_t index = graph->block_count; index < network->arc_count; index++) {
        struct sp_arc *arc = &network->arcs[index];
        if (sp_arc_has_evidence(arc) || index == network->entry_arc)
            continue;
        if (ordinary[sp_arc_source(arc)] && !wanted[sp_arc_target(arc)])
            arc->cost_class = SP_COST_RARE;
        else if (arc->is_unlikely)
            arc->cost_class = SP_COST_SLIGHT;
    }
}
