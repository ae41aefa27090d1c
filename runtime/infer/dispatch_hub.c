/* In a threaded interpreter each of N handlers ends in a jump to any of the N, and the solver would
 * spend its time on N * N edges of which nothing is known.  Those jumps are led through one added
 * block instead.  Afterwards each takes a share of every target, in proportion to its count. */
#include "infer/flow.h"

#include "base/array.h"
#include "base/count.h"
#include "base/memory.h"

enum {
    LEAST_JUMPS = 3
};

/* The edges that leave one block. */
struct exits {
    uint32_t first_edge;
    uint32_t edge_count;
    bool uses_hub;
};

static bool is_blind_jump(const struct sp_flow_graph *flow, const struct exits *block)
{
    for (uint32_t edge = block->first_edge; edge < block->first_edge + block->edge_count; edge++) {
        if (!flow->edges[edge].is_computed || flow->edges[edge].evidence)
            return false;
    }
    return block->edge_count >= LEAST_JUMPS;
}

static bool have_same_targets(const struct sp_flow_graph *flow, const struct exits *left,
                              const struct exits *right)
{
    const struct sp_flow_edge *edges = flow->edges;
    for (uint32_t edge = 0; left->edge_count == right->edge_count && edge < left->edge_count;
         edge++) {
        if (edges[left->first_edge + edge].target != edges[right->first_edge + edge].target)
            return false;
    }
    return left->edge_count == right->edge_count;
}

/* Marks the jumps that go through the hub, and returns one of them; null if there are too few. */
static const struct exits *choose_jumps(const struct sp_flow_graph *flow, struct exits *blocks)
{
    const struct exits *widest = NULL;
    for (uint32_t block = 0; block < flow->block_count; block++) {
        blocks[block].uses_hub = is_blind_jump(flow, &blocks[block]);
        if (blocks[block].uses_hub && (!widest || blocks[block].edge_count > widest->edge_count))
            widest = &blocks[block];
    }
    uint32_t count = 0;
    for (uint32_t block = 0; widest && block < flow->block_count; block++) {
        blocks[block].uses_hub =
            blocks[block].uses_hub && have_same_targets(flow, widest, &blocks[block]);
        count += blocks[block].uses_hub;
    }
    return count >= LEAST_JUMPS ? widest : NULL;
}

/* The edges of the hub come first, then those of each block in turn. */
static struct sp_flow_graph add_hub(const struct sp_flow_graph *flow, const struct exits *blocks,
                                    const struct exits *jump)
{
    struct sp_flow_graph small = *flow;
    uint32_t hub = small.block_count++;
    small.blocks = SP_ALLOCATE(struct sp_flow_block, small.block_count);
    small.edges = SP_ALLOCATE(struct sp_flow_edge, small.edge_count);
    small.edge_count = jump->edge_count;
    for (uint32_t edge = 0; edge < jump->edge_count; edge++) {
        small.edges[edge] = flow->edges[jump->first_edge + edge];
        small.edges[edge].source = hub;
    }
    for (uint32_t number = 0; number < hub; number++) {
        const struct exits *block = &blocks[number];
        small.blocks[number] = flow->blocks[number];
        if (block->uses_hub)
            small.edges[small.edge_count++] =
                (struct sp_flow_edge){.source = number, .target = hub, .probability = 1};
        for (uint32_t edge = 0; !block->uses_hub && edge < block->edge_count; edge++)
            small.edges[small.edge_count++] = flow->edges[block->first_edge + edge];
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

static void remove_hub(struct sp_flow_graph *flow, const struct exits *blocks,
                       uint32_t hub_edge_count, struct sp_flow_graph *small)
{
    uint64_t left = small->blocks[flow->block_count].count;
    const struct sp_flow_edge *next = small->edges + hub_edge_count;
    flow->entry_count = small->entry_count;
    for (uint32_t number = 0; number < flow->block_count; number++) {
        const struct exits *block = &blocks[number];
        struct sp_flow_edge *edges = &flow->edges[block->first_edge];
        flow->blocks[number].count = small->blocks[number].count;
        if (block->uses_hub)
            share_out((next++)->count, small->edges, &left, edges, block->edge_count);
        for (uint32_t edge = 0; !block->uses_hub && edge < block->edge_count; edge++)
            edges[edge].count = (next++)->count;
    }
}

void sp_flow_infer_with_hub(struct sp_flow_graph *flow)
{
    struct exits *blocks = SP_ALLOCATE(struct exits, flow->block_count);
    for (uint32_t edge = flow->edge_count; edge-- > 0;) {
        blocks[flow->edges[edge].source].first_edge = edge;
        blocks[flow->edges[edge].source].edge_count++;
    }
    const struct exits *jump = choose_jumps(flow, blocks);
    if (jump) {
        struct sp_flow_graph small = add_hub(flow, blocks, jump);
        sp_flow_infer(&small);
        remove_hub(flow, blocks, jump->edge_count, &small);
        free(small.blocks);
        free(small.edges);
    } else {
        sp_flow_infer(flow);
    }
    free(blocks);
}
