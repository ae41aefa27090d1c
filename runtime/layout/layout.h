/* Orders of blocks and of functions, from sizes and counts alone. */
#ifndef SP_LAYOUT_LAYOUT_H
#define SP_LAYOUT_LAYOUT_H

#include <stdint.h>

struct sp_layout_node {
    uint64_t size; /* bytes */
    uint64_t count;
};

/* A jump or fall-through between blocks, or a call between functions. */
struct sp_layout_edge {
    uint32_t source;
    uint32_t target;
    uint64_t count;
    uint64_t offset; /* of a call within its function; unused for blocks */
};

struct sp_layout_graph {
    const struct sp_layout_node *nodes;
    const struct sp_layout_edge *edges;
    uint32_t node_count;
    uint32_t edge_count;
};

/* Each fills ORDER with a permutation of the nodes.  Block 0 stays first. */
void sp_layout_order_blocks(const struct sp_layout_graph *graph, uint32_t *order);
void sp_layout_order_functions(const struct sp_layout_graph *graph, uint32_t *order);

/* The ext-TSP score of an order of blocks; higher is better. */
double sp_layout_score(const struct sp_layout_graph *graph, const uint32_t *order);

#endif
