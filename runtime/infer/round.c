/* Turns a fractional flow into a whole one that is conserved exactly.
 *
 * The free arcs with the most flow are made a spanning forest.  The others are rounded, and
 * conservation then dictates the forest's, so errors land where they matter least.  The few arcs
 * that come out negative are mended by minimum-cost flow. */
#include "infer/network.h"

/* Far beyond any count, yet a sum over all arcs still fits an amount. */
static const double largest_target = 0x1p80;

struct ranked_arc {
    double target;
    uint32_t index;
};

struct forest_node {
    sp_amount surplus;
    uint32_t leader; /* union-find */
    uint32_t degree;
    uint32_t arcs; /* the exclusive or of their indices, which names the last one left */
};

static int compare_ranked_arcs(const void *left_item, const void *right_item)
{
    const struct ranked_arc *left = left_item;
    const struct ranked_arc *right = right_item;
    int order = SP_COMPARE(right->target, left->target);
    return order ? order : SP_COMPARE(left->index, right->index);
}

static uint32_t find_leader(struct forest_node *nodes, uint32_t node)
{
    while (nodes[node].leader != node) {
        nodes[node].leader = nodes[nodes[node].leader].leader;
        node = nodes[node].leader;
    }
    return node;
}

/* False if the arc would close a cycle. */
static bool add_to_forest(struct forest_node *nodes, const struct sp_arc *arc, uint32_t index)
{
    uint32_t source_leader = find_leader(nodes, sp_arc_source(arc));
    uint32_t target_leader = find_leader(nodes, sp_arc_target(arc));
    if (source_leader == target_leader)
        return false;
    nodes[source_leader].leader = target_leader;
    for (int end = SP_FORWARD; end <= SP_BACKWARD; end++) {
        nodes[arc->from[end]].degree++;
        nodes[arc->from[end]].arcs ^= index;
    }
    return true;
}

/* Builds the forest, whose arcs get no flow yet, and rounds the other free arcs.  Each passes its
 * error on to the next, or a switch of many small cases would lose them all. */
static void round_chords(struct sp_network *network, const double *targets,
                         struct forest_node *nodes)
{
    struct ranked_arc *ranked =
        SP_ARENA_NEW(&network->arena, struct ranked_arc, network->arc_count);
    uint32_t count = 0;
    for (uint32_t index = 0; index < network->arc_count; index++)
        if (sp_arc_is_free(&network->arcs[index]))
            ranked[count++] = (struct ranked_arc){SP_MIN(targets[index], largest_target), index};
    sp_array_sort(ranked, count, sizeof *ranked, compare_ranked_arcs);

    double error = 0;
    for (uint32_t rank = 0; rank < count; rank++) {
        struct sp_arc *arc = &network->arcs[ranked[rank].index];
        arc->flow = 0;
        if (add_to_forest(nodes, arc, ranked[rank].index))
            continue;
        arc->flow = (sp_amount)ranked[rank].target;
        error += ranked[rank].target - (double)arc->flow;
        if (error > 0.501) {
            arc->flow++;
            error--;
        }
    }
}

static void solve_forest(struct sp_network *network, struct forest_node *nodes)
{
    for (uint32_t index = 0; index < network->arc_count; index++) {
        const struct sp_arc *arc = &network->arcs[index];
        nodes[sp_arc_source(arc)].surplus -= arc->flow;
        nodes[sp_arc_target(arc)].surplus += arc->flow;
    }
    for (uint32_t node = 0; node < network->node_count; node++) {
        for (uint32_t leaf = node; nodes[leaf].degree == 1;) {
            struct sp_arc *arc = &network->arcs[nodes[leaf].arcs];
            bool leaves = sp_arc_source(arc) == leaf;
            uint32_t parent = leaves ? sp_arc_target(arc) : sp_arc_source(arc);
            arc->flow = leaves ? nodes[leaf].surplus : -nodes[leaf].surplus;
            nodes[parent].surplus += nodes[leaf].surplus;
            nodes[parent].arcs ^= nodes[leaf].arcs;
            nodes[parent].degree--;
            nodes[leaf].degree = 0;
            leaf = parent;
        }
    }
}

static bool mend_negative_arcs(struct sp_network *network)
{
    bool has_negative = false;
    for (uint32_t index = 0; index < network->arc_count; index++) {
        struct sp_arc *arc = &network->arcs[index];
        has_negative |= arc->flow < 0;
        arc->flow = arc->wanted = SP_MAX(arc->flow, 0);
        arc->cost_class = SP_COST_ROUNDED;
    }
    return !has_negative || sp_network_balance(network);
}

/* A loop whose way in was rounded to zero does not run. */
static void drop_stranded_loops(struct sp_network *network)
{
    bool *is_fed = SP_ARENA_NEW(&network->arena, bool, network->node_count);
    sp_network_flood(network, is_fed, network->outside, SP_FORWARD, sp_arc_has_flow);
    for (uint32_t index = 0; index < network->arc_count; index++) {
        const struct sp_arc *arc = &network->arcs[index];
        if (arc->is_fixed && sp_arc_has_flow(arc))
            sp_network_flood(network, is_fed, sp_arc_source(arc), SP_FORWARD, sp_arc_has_flow);
    }
    for (uint32_t index = 0; index < network->arc_count; index++)
        if (!is_fed[sp_arc_source(&network->arcs[index])])
            network->arcs[index].flow = 0;
}

void sp_network_round(struct sp_network *network, const double *targets)
{
    struct sp_network trial = *network;
    trial.arena = (struct sp_arena){0};
    trial.arcs = SP_ARENA_COPY(&trial.arena, struct sp_arc, network->arcs, network->arc_count);
    struct forest_node *nodes = SP_ARENA_NEW(&trial.arena, struct forest_node, trial.node_count);
    for (uint32_t node = 0; node < trial.node_count; node++)
        nodes[node].leader = node;

    round_chords(&trial, targets, nodes);
    solve_forest(&trial, nodes);
    if (mend_negative_arcs(&trial)) {
        drop_stranded_loops(&trial);
        for (uint32_t index = 0; index < network->arc_count; index++)
            network->arcs[index].flow = trial.arcs[index].flow;
    }
    sp_arena_destroy(&trial.arena);
}
