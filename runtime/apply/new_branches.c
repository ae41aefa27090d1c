/* Gives a count to new branches that inference has starved.
 *
 * Where a new branch only chooses between ways to the same old code, inference shares the flow by
 * the static estimate.  But a new early return, "break" or case leads around old code, whose counts
 * leave nothing for it.  That says nothing about the branch, so it gets additional flow: from the
 * entry, over the branch, to an exit, and on ways that are already taken where possible.
 *
 * The ways are two breadth-first trees, so any number of branches takes linear time. */
#include "apply/engine.h"

#include "base/count.h"
#include "cfg/edges.h"

struct tree {
    uint32_t *order; /* the blocks reached, each after the one that it was reached from */
    uint32_t *link;  /* for each block, the edge towards the root, or SP_NONE at a root */
    bool *is_reached;
    uint64_t *load;
    uint32_t count;
    bool is_backward;
};

static struct tree new_tree(uint32_t block_count, bool is_backward, struct sp_arena *arena)
{
    return (struct tree){.order = SP_ARENA_NEW(arena, uint32_t, block_count),
                         .link = SP_ARENA_NEW(arena, uint32_t, block_count),
                         .is_reached = SP_ARENA_NEW(arena, bool, block_count),
                         .load = SP_ARENA_NEW(arena, uint64_t, block_count),
                         .is_backward = is_backward};
}

static void reach(struct tree *tree, uint32_t block, uint32_t link)
{
    if (tree->is_reached[block])
        return;
    tree->is_reached[block] = true;
    tree->link[block] = link;
    tree->order[tree->count++] = block;
}

static void grow(struct tree *tree, const struct sp_flow_graph *graph, struct sp_apply_side side,
                 bool needs_count)
{
    for (uint32_t next = 0; next < tree->count; next++) {
        uint32_t block = tree->order[next];
        for (uint32_t place = side.first[block]; place < side.first[block + 1]; place++) {
            const struct sp_flow_edge *edge = &graph->edges[side.edges[place]];
            if (edge->count || (!needs_count && !edge->is_unlikely))
                reach(tree, tree->is_backward ? edge->source : edge->target, side.edges[place]);
        }
    }
}

/* Roots the tree first at the exits that are taken, then at returns, then at dead ends. */
static void grow_from_exits(struct tree *tree, const struct sp_flow_graph *graph,
                            struct sp_apply_side out, struct sp_apply_side in)
{
    for (unsigned round = 0; round < 3; round++) {
        for (uint32_t block = 0; block < graph->block_count; block++) {
            const struct sp_flow_block *exit = &graph->blocks[block];
            if (!sp_apply_degree(out, block) && (exit->count || round > exit->is_dead_end))
                reach(tree, block, SP_NONE);
        }
        grow(tree, graph, in, round == 0);
    }
}

static void carry_load(struct tree *tree, struct sp_flow_graph *graph)
{
    for (uint32_t place = tree->count; place-- > 0;) {
        uint32_t block = tree->order[place];
        graph->blocks[block].count += tree->load[block];
        if (tree->link[block] == SP_NONE)
            continue;
        struct sp_flow_edge *edge = &graph->edges[tree->link[block]];
        edge->count += tree->load[block];
        tree->load[tree->is_backward ? edge->target : edge->source] += tree->load[block];
    }
}

/* For each block, whether its way to an exit passes code that was measured never to run. */
static bool *find_error_paths(const struct tree *to_exit, const struct sp_flow_graph *graph,
                              struct sp_arena *arena)
{
    bool *is_error_path = SP_ARENA_NEW(arena, bool, graph->block_count);
    for (uint32_t place = 0; place < to_exit->count; place++) {
        uint32_t block = to_exit->order[place];
        uint32_t link = to_exit->link[block];
        if (!graph->blocks[block].count)
            is_error_path[block] = graph->blocks[block].evidence != SP_CONFIDENCE_NONE ||
                                   (link != SP_NONE && is_error_path[graph->edges[link].target]);
    }
    return is_error_path;
}

static bool is_starved(const struct sp_flow_graph *graph, const struct sp_apply_count *edges,
                       uint32_t number)
{
    const struct sp_flow_edge *edge = &graph->edges[number];
    const struct sp_flow_block *target = &graph->blocks[edge->target];
    return edges[number].is_new && !edge->count && !edge->is_unlikely &&
           graph->blocks[edge->source].count &&
           (target->count || target->evidence == SP_CONFIDENCE_NONE);
}

/* An arm is taken at most once for each call, or a loop with a new exit would lose its trips. */
static uint64_t ration(const struct sp_flow_graph *graph, const struct sp_flow_edge *edge)
{
    uint64_t visits = SP_MIN(graph->blocks[edge->source].count, graph->blocks[0].count);
    return SP_MIN(sp_count_scale(visits, edge->probability, SP_PROBABILITY_ONE),
                  sp_count_scale(visits, BYPASS_PERCENT, 100));
}

void sp_apply_feed_new_branches(const struct sp_shape *shape, const struct sp_apply_count *edges,
                                struct sp_flow_graph *graph)
{
    uint32_t first = 0;
    while (first < graph->edge_count && !is_starved(graph, edges, first))
        first++;
    if (first == graph->edge_count)
        return;

    struct sp_arena arena = {0};
    struct sp_apply_side out = sp_apply_edges_out(shape, &arena);
    struct tree from_entry = new_tree(graph->block_count, false, &arena);
    struct tree to_exit = new_tree(graph->block_count, true, &arena);
    reach(&from_entry, 0, SP_NONE);
    grow(&from_entry, graph, out, true);
    grow_from_exits(&to_exit, graph, out, sp_apply_edges_in(shape, &arena));

    const bool *is_error_path = find_error_paths(&to_exit, graph, &arena);

    /* Together they at most double the calls. */
    uint64_t left = graph->blocks[0].count;
    for (uint32_t number = first; number < graph->edge_count; number++) {
        struct sp_flow_edge *edge = &graph->edges[number];
        if (!is_starved(graph, edges, number) || !from_entry.is_reached[edge->source] ||
            !to_exit.is_reached[edge->target])
            continue;
        edge->count = SP_MIN(ration(graph, edge), left / 2);
        /* One more way into old error handling is no reason to take that for hot. */
        if (is_error_path[edge->target])
            edge->count = SP_MIN(edge->count, 1U);
        left -= edge->count;
        from_entry.load[edge->source] += edge->count;
        to_exit.load[edge->target] += edge->count;
    }
    carry_load(&from_entry, graph);
    carry_load(&to_exit, graph);
    graph->entry_count = graph->blocks[0].count;
    sp_arena_destroy(&arena);
}
