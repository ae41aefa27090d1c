/* In a threaded interpreter each of N handlers ends in a jump to any of the N, and the solver would
 * spend its time on N * N edges of which nothing is known.  Those jumps are led through one added
 * block instead.  Afterwards each takes a share of every target, in proportion to its count. */
#include "disasm/counted_cfg.h"

#include "base/count.h"
#include "base/memory.h"

enum {
    LEAST_JUMPS = 3
};

static bool is_blind_jump(const struct sp_graph *graph, const struct sp_cfg_block *block)
{
    for (uint32_t edge = block->first_edge; edge < block->first_edge + block->edge_count; edge++) {
        if (graph->cfg.edges.items[edge].kind != SP_CFG_INDIRECT ||
            graph->flow.edges[edge].evidence)
            return false;
    }
    return block->edge_count >= LEAST_JUMPS;
}

static bool have_same_targets(const struct sp_graph *graph, const struct sp_cfg_block *left,
                              const struct sp_cfg_block *right)
{
    const struct sp_flow_edge *edges = graph->flow.edges;
    for (uint32_t edge = 0; left->edge_count == right->edge_count && edge < left->edge_count;
         edge++) {
        if (edges[left->first_edge + edge].target != edges[right->first_edge + edge].target)
            return false;
    }
    return left->edge_count == right->edge_count;
}

/* Marks the jumps that go through the hub, and returns one of them; null if there are too few. */
static const struct sp_cfg_block *choose_jumps(const struct sp_graph *graph, bool *uses_hub)
{
    const struct sp_cfg_block *blocks = graph->cfg.blocks.items;
    const struct sp_cfg_block *widest = NULL;
    for (uint32_t block = 0; block < graph->flow.block_count; block++) {
        uses_hub[block] = is_blind_jump(graph, &blocks[block]);
        if (uses_hub[block] && (!widest || blocks[block].edge_count > widest->edge_count))
            widest = &blocks[block];
    }
    uint32_t count = 0;
    for (uint32_t block = 0; widest && block < graph->flow.block_count; block++) {
        uses_hub[block] = uses_hub[block] && have_same_targets(graph, widest, &blocks[block]);
        count += uses_hub[block];
    }
    return count >= LEAST_JUMPS ? widest : NULL;
}

/* The edges of the hub come first, then those of each block in turn. */
static struct sp_flow_graph add_hub(const struct sp_graph *graph, const bool *uses_hub,
                                    const struct sp_cfg_block *jump)
{
    struct sp_flow_graph small = graph->flow;
    uint32_t hub = small.block_count++;
    small.blocks = SP_ALLOCATE(struct sp_flow_block, small.block_count);
    small.edges = SP_ALLOCATE(struct sp_flow_edge, small.edge_count);
    small.edge_count = jump->edge_count;
    for (uint32_t edge = 0; edge < jump->edge_count; edge++) {
        small.edges[edge] = graph->flow.edges[jump->first_edge + edge];
        small.edges[edge].source = hub;
    }
    for (uint32_t number = 0; number < hub; number++) {
        const struct sp_cfg_block *block = &graph->cfg.blocks.items[number];
        small.blocks[number] = graph->flow.blocks[number];
        if (uses_hub[number])
            small.edges[small.edge_count++] =
                (struct sp_flow_edge){.source = number, .target = hub, .probability = 1};
        for (uint32_t edge = 0; !uses_hub[number] && edge < block->edge_count; edge++)
            small.edges[small.edge_count++] = graph->flow.edges[block->first_edge + edge];
    }
    return small;
}

/* Takes COUNT off the edges of the hub, which have *LEFT between them, and puts it on EDGES. */
static void share_out(uint64_t count, struct sp_flow_edge *hub_edges, uint64_t *left,
                      struct sp_flow_edge *edges, uint32_t edge_count)
{
    uint64_t rest = *left;
    *left = sp_count_subtract(*left, count);
    for (uint32_t edge = 0; edge < edge_count; edge++) {
        uint64_t available = hub_edges[edge].count;
        uint64_t share = sp_count_scale(available, SP_MIN(count, rest), rest);
        edges[edge].count = share;
        hub_edges[edge].count -= share;
        count -= share;
        rest = sp_count_subtract(rest, available);
    }
}

static void remove_hub(struct sp_graph *graph, const bool *uses_hub, uint32_t hub_edge_count,
                       struct sp_flow_graph *small)
{
    struct sp_flow_graph *flow = &graph->flow;
    uint64_t left = small->blocks[flow->block_count].count;
    const struct sp_flow_edge *next = small->edges + hub_edge_count;
    flow->entry_count = small->entry_count;
    for (uint32_t number = 0; number < flow->block_count; number++) {
        const struct sp_cfg_block *block = &graph->cfg.blocks.items[number];
        struct sp_flow_edge *edges = &flow->edges[block->first_edge];
        flow->blocks[number].count = small->blocks[number].count;
        if (uses_hub[number])
            share_out((next++)->count, small->edges, &left, edges, block->edge_count);
        for (uint32_t edge = 0; !uses_hub[number] && edge < block->edge_count; edge++)
            edges[edge].count = (next++)->count;
    }
}

void sp_graph_solve(struct sp_graph *graph)
{
    bool *uses_hub = SP_ALLOCATE(bool, graph->flow.block_count);
    const struct sp_cfg_block *jump = choose_jumps(graph, uses_hub);
    if (jump) {
        struct sp_flow_graph small = add_hub(graph, uses_hub, jump);
        sp_flow_infer(&small);
        remove_hub(graph, uses_hub, jump->edge_count, &small);
        free(small.blocks);
        free(small.edges);
    } else {
        sp_flow_infer(&graph->flow);
    }
    free(uses_hub);
}
