/* Minimum-cost flow, by successive shortest paths.
 *
 * Every arc starts at its wanted flow, which costs nothing but leaves some nodes with a surplus
 * and others short.  Each surplus then goes the cheapest way to the nearest shortage, raising the
 * arcs that it follows and lowering those that it goes against.  Node potentials keep all costs
 * non-negative for Dijkstra's search, which stops at the first shortage and so stays local.
 *
 * The model is that of "Profile Inference Revisited" (He, Mestre, Pupyrev, Wang and Yu, 2022),
 * with convex costs: a small relative change is cheaper, so that sampling noise is absorbed by
 * the large counts that have it.  Noise along a very long path takes quadratic time, hence the
 * budget. */
#include "base/heap.h"
#include "infer/network.h"
#include "infer/parameters.h"

static const sp_amount unlimited = (sp_amount)1 << 120;

/* How far an arc's flow can move one way at one cost. */
struct step {
    sp_amount room;
    int cost;
};

struct node {
    sp_amount surplus;
    int64_t potential;
    int64_t distance;
    uint32_t search; /* the last one that came here; the other fields are from then */
    uint32_t arc;
    enum sp_direction direction;
    bool is_settled;
};

struct solver {
    struct sp_network *network;
    struct node *nodes;
    struct sp_heap heap;
    uint32_t settled_count; /* they are on the network's stack */
    uint32_t search;
    int64_t budget;
};

static struct step next_step(const struct sp_arc *arc, enum sp_direction direction)
{
    const struct class_cost *class_cost = &class_costs[arc->cost_class];
    sp_amount near = arc->wanted / NEAR_DIVISOR;
    sp_amount change = arc->flow - arc->wanted;
    if (direction == SP_FORWARD) {
        if (change >= near)
            return (struct step){unlimited, class_cost->far_up};
        if (change >= 0)
            return (struct step){near - change, class_cost->near_up};
        if (change >= -near)
            return (struct step){-change, -class_cost->near_down};
        return (struct step){-near - change, -class_cost->far_down};
    }
    if (change <= -near)
        return (struct step){arc->flow, class_cost->far_down};
    if (change <= 0)
        return (struct step){change + near, class_cost->near_down};
    if (change <= near)
        return (struct step){change, -class_cost->near_up};
    return (struct step){change - near, -class_cost->far_up};
}

/* Offers NODE's neighbours in one direction to the search.  Returns one that is short of flow and
 * no further away than NODE, or SP_NONE. */
static uint32_t relax(struct solver *solver, uint32_t node, enum sp_direction direction)
{
    const struct node *here = &solver->nodes[node];
    SP_FOR_EACH_ARC(index, solver->network, node, direction)
    {
        const struct sp_arc *arc = &solver->network->arcs[index];
        solver->budget--;
        if (arc->is_fixed || (direction == SP_BACKWARD && !arc->flow))
            continue;
        uint32_t other = arc->from[!direction];
        struct node *there = &solver->nodes[other];
        int64_t distance =
            here->distance + next_step(arc, direction).cost + here->potential - there->potential;
        if (there->search == solver->search && there->distance <= distance)
            continue;
        there->search = solver->search;
        there->distance = distance;
        there->arc = index;
        there->direction = direction;
        there->is_settled = false;
        if (there->surplus < 0 && distance == here->distance)
            return other;
        sp_heap_push(&solver->heap, (double)distance, other);
    }
    return SP_NONE;
}

/* The shortage that is cheapest to reach from START, or SP_NONE. */
static uint32_t find_shortage(struct solver *solver, uint32_t start)
{
    solver->nodes[start].search = ++solver->search;
    solver->nodes[start].distance = 0;
    solver->nodes[start].is_settled = false;
    solver->settled_count = 0;
    sp_heap_clear(&solver->heap);
    sp_heap_push(&solver->heap, 0, start);
    for (struct sp_heap_item item; sp_heap_pop(&solver->heap, &item);) {
        struct node *node = &solver->nodes[item.value];
        if (node->is_settled)
            continue;
        if (node->surplus < 0)
            return item.value;
        node->is_settled = true;
        solver->network->stack[solver->settled_count++] = item.value;
        uint32_t found = relax(solver, item.value, SP_FORWARD);
        if (found == SP_NONE)
            found = relax(solver, item.value, SP_BACKWARD);
        if (found != SP_NONE)
            return found;
    }
    return SP_NONE;
}

static void update_potentials(struct solver *solver, int64_t path_length)
{
    for (uint32_t i = 0; i < solver->settled_count; i++) {
        struct node *node = &solver->nodes[solver->network->stack[i]];
        node->potential += node->distance - path_length;
    }
}

static void augment(struct solver *solver, uint32_t start, uint32_t end)
{
    struct node *nodes = solver->nodes;
    struct sp_arc *arcs = solver->network->arcs;
    sp_amount amount = SP_MIN(nodes[start].surplus, -nodes[end].surplus);
    for (uint32_t at = end; at != start; at = arcs[nodes[at].arc].from[nodes[at].direction]) {
        sp_amount room = next_step(&arcs[nodes[at].arc], nodes[at].direction).room;
        amount = SP_MIN(amount, room);
    }
    for (uint32_t at = end; at != start; at = arcs[nodes[at].arc].from[nodes[at].direction])
        arcs[nodes[at].arc].flow += nodes[at].direction == SP_FORWARD ? amount : -amount;
    nodes[start].surplus -= amount;
    nodes[end].surplus += amount;
}

static bool drain(struct solver *solver, uint32_t node)
{
    while (solver->nodes[node].surplus > 0) {
        uint32_t shortage = find_shortage(solver, node);
        if (shortage == SP_NONE || solver->budget < 0)
            return false;
        update_potentials(solver, solver->nodes[shortage].distance);
        augment(solver, node, shortage);
    }
    return true;
}

bool sp_network_balance(struct sp_network *network)
{
    struct solver solver = {
        .network = network,
        .nodes = SP_ARENA_NEW(&network->arena, struct node, network->node_count),
        .budget = FLOW_BUDGET + (int64_t)BUDGET_PER_ARC * network->arc_count,
    };
    for (uint32_t index = 0; index < network->arc_count; index++) {
        const struct sp_arc *arc = &network->arcs[index];
        solver.nodes[sp_arc_source(arc)].surplus -= arc->flow;
        solver.nodes[sp_arc_target(arc)].surplus += arc->flow;
    }
    bool is_balanced = true;
    for (uint32_t node = 0; node < network->node_count && is_balanced; node++)
        is_balanced = drain(&solver, node);
    sp_heap_destroy(&solver.heap);
    return is_balanced;
}
