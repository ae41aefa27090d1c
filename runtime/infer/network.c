/* Builds the network of a flow graph, and sees to it that flow can leave from everywhere. */
#include "infer/network.h"
#include "infer/parameters.h"

#include <string.h>

static uint32_t top_of(uint32_t block)
{
    return 2 * block;
}

static uint32_t bottom_of(uint32_t block)
{
    return 2 * block + 1;
}

static struct sp_arc *add_arc(struct sp_network *network, uint32_t source, uint32_t target,
                              double share)
{
    struct sp_arc *arc = &network->arcs[network->arc_count];
    *arc = (struct sp_arc){
        .share = share,
        .from = {source, target},
        .next = {network->first[SP_FORWARD][source], network->first[SP_BACKWARD][target]},
    };
    network->first[SP_FORWARD][source] = network->arc_count;
    network->first[SP_BACKWARD][target] = network->arc_count++;
    return arc;
}

void sp_network_flood(struct sp_network *network, bool *marked, uint32_t start,
                      enum sp_direction direction, bool (*passes)(const struct sp_arc *))
{
    if (marked[start])
        return;
    uint32_t depth = 0;
    marked[start] = true;
    network->stack[depth++] = start;
    while (depth) {
        uint32_t node = network->stack[--depth];
        SP_FOR_EACH_ARC(index, network, node, direction)
        {
            const struct sp_arc *arc = &network->arcs[index];
            uint32_t other = arc->from[!direction];
            if (!marked[other] && passes(arc)) {
                marked[other] = true;
                network->stack[depth++] = other;
            }
        }
    }
}

static double total_share(const struct sp_network *network, uint32_t node)
{
    double total = 0;
    SP_FOR_EACH_ARC(index, network, node, SP_FORWARD)
    total += network->arcs[index].share;
    return total;
}

void sp_network_normalize(struct sp_network *network)
{
    for (uint32_t node = 0; node < network->node_count; node++) {
        double total = total_share(network, node);
        if (total > 0)
            SP_FOR_EACH_ARC(index, network, node, SP_FORWARD)
        network->arcs[index].share /= total;
    }
}

/* An exception edge is nothing unusual for a block that has no other. */
static void settle_successors(struct sp_network *network, uint32_t node)
{
    bool has_likely = false;
    SP_FOR_EACH_ARC(index, network, node, SP_FORWARD)
    has_likely |= !network->arcs[index].is_unlikely;
    bool has_estimate = total_share(network, node) > 0;
    SP_FOR_EACH_ARC(index, network, node, SP_FORWARD)
    {
        struct sp_arc *arc = &network->arcs[index];
        arc->is_unlikely &= has_likely;
        if (!has_estimate && !arc->is_unlikely)
            arc->share = 1;
    }
}

static void add_exits(struct sp_network *network, const struct sp_flow_graph *graph)
{
    for (uint32_t block = 0; block < graph->block_count; block++) {
        uint32_t node = bottom_of(block);
        settle_successors(network, node);
        if (network->first[SP_FORWARD][node] == SP_NONE)
            add_arc(network, node, network->outside, 1);
        else if (graph->blocks[block].may_exit)
            add_arc(network, node, network->outside, 0)->is_unlikely = true;
    }
}

/* Gives one block of each endless loop an exit.  A search backwards from each trapped block in
 * turn starts anew in every such loop, later than in any code that leads there. */
static void open_endless_loops(struct sp_network *network)
{
    bool *can_leave = SP_ARENA_NEW(&network->arena, bool, network->node_count);
    sp_network_flood(network, can_leave, network->outside, SP_BACKWARD, sp_arc_is_free);
    bool *seen = SP_ARENA_COPY(&network->arena, bool, can_leave, network->node_count);
    SP_ARRAY(uint32_t) starts = {0};
    for (uint32_t block = 0; block < network->block_count; block++) {
        if (seen[bottom_of(block)])
            continue;
        SP_ARRAY_PUSH(&starts, bottom_of(block));
        sp_network_flood(network, seen, bottom_of(block), SP_BACKWARD, sp_arc_is_free);
    }
    while (starts.count) {
        uint32_t node = starts.items[--starts.count];
        if (can_leave[node])
            continue;
        add_arc(network, node, network->outside, escape_share * total_share(network, node));
        sp_network_flood(network, can_leave, node, SP_BACKWARD, sp_arc_is_free);
    }
    SP_ARRAY_DESTROY(&starts);
}

static bool has_share(const struct sp_arc *arc)
{
    return arc->share > 0;
}

/* A loop whose exits all have probability zero would run for ever. */
static void open_improbable_exits(struct sp_network *network)
{
    bool *can_leave = SP_ARENA_NEW(&network->arena, bool, network->node_count);
    sp_network_flood(network, can_leave, network->outside, SP_BACKWARD, has_share);
    for (uint32_t index = 0; index < network->arc_count; index++) {
        struct sp_arc *arc = &network->arcs[index];
        if (!can_leave[sp_arc_source(arc)] && !has_share(arc))
            arc->share = escape_share;
    }
}

static void fix_unreachable_arcs(struct sp_network *network)
{
    bool *reached = SP_ARENA_NEW(&network->arena, bool, network->node_count);
    sp_network_flood(network, reached, network->outside, SP_FORWARD, sp_arc_is_free);
    for (uint32_t index = 0; index < network->arc_count; index++)
        network->arcs[index].is_fixed = !reached[sp_arc_source(&network->arcs[index])];
}

void sp_network_build(struct sp_network *network, const struct sp_flow_graph *graph)
{
    uint32_t node_count = 2 * graph->block_count + 1;
    *network = (struct sp_network){
        .node_count = node_count,
        .block_count = graph->block_count,
        .entry_arc = graph->block_count + graph->edge_count,
        .outside = node_count - 1,
    };
    struct sp_arena *arena = &network->arena;
    network->arcs = SP_ARENA_NEW(arena, struct sp_arc, (size_t)node_count + graph->edge_count);
    network->stack = SP_ARENA_NEW(arena, uint32_t, node_count);
    for (int direction = SP_FORWARD; direction <= SP_BACKWARD; direction++) {
        network->first[direction] = SP_ARENA_NEW(arena, uint32_t, node_count);
        memset(network->first[direction], 0xff, node_count * sizeof(uint32_t));
    }

    for (uint32_t block = 0; block < graph->block_count; block++)
        add_arc(network, top_of(block), bottom_of(block), 1);
    for (uint32_t index = 0; index < graph->edge_count; index++) {
        const struct sp_flow_edge *edge = &graph->edges[index];
        struct sp_arc *arc =
            add_arc(network, bottom_of(edge->source), top_of(edge->target), edge->probability);
        arc->is_unlikely = edge->is_unlikely;
    }
    add_arc(network, network->outside, top_of(0), 1);
    add_exits(network, graph);

    open_endless_loops(network);
    sp_network_normalize(network);
    open_improbable_exits(network);
    sp_network_normalize(network);
    fix_unreachable_arcs(network);
}
