/* Joins hot islands to the entry.
 *
 * Conservation allows a hot loop that nothing enters, and samples often show one, since a long
 * loop is entered too seldom to be seen.  Each island gets one unit of flow, along the likeliest
 * way from the entry to it and on to an exit.  The ways are two shortest-path trees, and the units
 * are added up along them at the end, so many islands cost no more than one. */
#include "base/heap.h"
#include "infer/network.h"

/* The ways from the outside to every node, or from every node to the outside. */
struct tree {
    enum sp_direction direction;
    uint32_t *arc;   /* by node: towards the outside */
    uint32_t *units; /* by node */
    bool *is_used;   /* by node */
    uint32_t *order; /* nearest first */
    uint32_t count;
};

static double length_of(const struct sp_arc *arc)
{
    if (sp_arc_has_flow(arc))
        return 0.01;
    if (arc->is_unlikely || arc->cost_class == SP_COST_RARE)
        return 1000;
    return (sp_arc_has_evidence(arc) ? 3 : 2) - arc->share;
}

static struct tree grow_tree(struct sp_network *network, enum sp_direction direction)
{
    struct tree tree = {
        .direction = direction,
        .arc = SP_ARENA_NEW(&network->arena, uint32_t, network->node_count),
        .units = SP_ARENA_NEW(&network->arena, uint32_t, network->node_count),
        .is_used = SP_ARENA_NEW(&network->arena, bool, network->node_count),
        .order = SP_ARENA_NEW(&network->arena, uint32_t, network->node_count),
    };
    bool *is_settled = SP_ARENA_NEW(&network->arena, bool, network->node_count);
    is_settled[network->outside] = tree.is_used[network->outside] = true;
    struct sp_heap heap = {0};
    SP_FOR_EACH_ARC(index, network, network->outside, direction)
    sp_heap_push(&heap, length_of(&network->arcs[index]), index);
    for (struct sp_heap_item item; sp_heap_pop(&heap, &item);) {
        uint32_t node = network->arcs[item.value].from[!direction];
        if (is_settled[node])
            continue;
        is_settled[node] = true;
        tree.arc[node] = item.value;
        tree.order[tree.count++] = node;
        SP_FOR_EACH_ARC(index, network, node, direction)
        sp_heap_push(&heap, item.key + length_of(&network->arcs[index]), index);
    }
    sp_heap_destroy(&heap);
    return tree;
}

/* Books a unit between NODE and the outside, which also joins every island on the way. */
static void book_unit(struct sp_network *network, struct tree *tree, uint32_t node, bool *is_joined)
{
    tree->units[node]++;
    while (!tree->is_used[node]) {
        tree->is_used[node] = true;
        sp_network_flood(network, is_joined, node, SP_FORWARD, sp_arc_has_flow);
        node = network->arcs[tree->arc[node]].from[tree->direction];
    }
}

static void send_units(struct sp_network *network, struct tree *tree)
{
    for (uint32_t rank = tree->count; rank-- > 0;) {
        uint32_t node = tree->order[rank];
        struct sp_arc *arc = &network->arcs[tree->arc[node]];
        arc->flow += tree->units[node];
        tree->units[arc->from[tree->direction]] += tree->units[node];
    }
}

static bool is_stranded(const struct sp_network *network, const bool *is_joined, uint32_t node)
{
    return !is_joined[node] && sp_arc_has_flow(&network->arcs[node / 2]);
}

void sp_network_join_islands(struct sp_network *network)
{
    bool *is_joined = SP_ARENA_NEW(&network->arena, bool, network->node_count);
    sp_network_flood(network, is_joined, network->outside, SP_FORWARD, sp_arc_has_flow);
    bool has_island = false;
    for (uint32_t node = 0; node < network->outside; node++)
        has_island |= is_stranded(network, is_joined, node);
    if (!has_island)
        return;

    struct tree way_in = grow_tree(network, SP_FORWARD);
    struct tree way_out = grow_tree(network, SP_BACKWARD);
    for (uint32_t rank = 0; rank < way_in.count; rank++) {
        uint32_t node = way_in.order[rank];
        if (is_stranded(network, is_joined, node)) {
            book_unit(network, &way_in, node, is_joined);
            book_unit(network, &way_out, node, is_joined);
        }
    }
    send_units(network, &way_in);
    send_units(network, &way_out);
}
