/* The solver's own view of a flow graph, shared by the files of this folder.
 *
 * Whatever has a count is an arc.  A block is an arc from its top node to its bottom node, and one
 * more node stands for the world outside, so a consistent flow is a circulation. */
#ifndef SP_INFER_NETWORK_H
#define SP_INFER_NETWORK_H

#include "base/arena.h"
#include "base/array.h"
#include "infer/flow.h"

/* Sums and differences of 64-bit counts, aligned as an arena aligns. */
typedef __int128_t sp_amount __attribute__((aligned(8)));

enum sp_direction {
    SP_FORWARD,
    SP_BACKWARD
};

/* What it costs to move an arc's flow away from its wanted value. */
enum sp_cost_class {
    SP_COST_FREE,
    SP_COST_SLIGHT, /* the last choice among the ways that agree with the evidence */
    SP_COST_RARE,   /* leads to a throw or an abort of which nothing was seen */
    SP_COST_WEAK,
    SP_COST_FIRM, /* and the same for each other enum sp_bias */
    SP_COST_FIRM_EVEN,
    SP_COST_FIRM_HIGH,
    SP_COST_FIRM_VERY_HIGH,
    SP_COST_ROUNDED,
};

struct sp_arc {
    sp_amount flow;
    sp_amount wanted;
    double share;     /* the static probability of leaving the source this way */
    uint32_t from[2]; /* by direction of travel: the source, and the target */
    uint32_t next[2]; /* the next arc with the same FROM, or SP_NONE */
    enum sp_cost_class cost_class;
    bool is_fixed;
    bool is_unlikely;
};

/* The arcs are the blocks, the edges, the entry and the exits, in that order. */
struct sp_network {
    struct sp_arena arena;
    struct sp_arc *arcs;
    uint32_t *first[2]; /* by direction and node */
    uint32_t *stack;    /* scratch room for every node */
    uint32_t arc_count;
    uint32_t node_count;
    uint32_t block_count;
    uint32_t entry_arc;
    uint32_t outside;
};

#define SP_FOR_EACH_ARC(index, network, node, direction)                                           \
    for (uint32_t index = (network)->first[direction][node]; (index) != SP_NONE;                   \
         (index) = (network)->arcs[index].next[direction])

static inline uint32_t sp_arc_source(const struct sp_arc *arc)
{
    return arc->from[SP_FORWARD];
}

static inline uint32_t sp_arc_target(const struct sp_arc *arc)
{
    return arc->from[SP_BACKWARD];
}

static inline bool sp_arc_has_evidence(const struct sp_arc *arc)
{
    return arc->cost_class >= SP_COST_WEAK && arc->cost_class <= SP_COST_FIRM_VERY_HIGH;
}

static inline bool sp_arc_has_flow(const struct sp_arc *arc)
{
    return arc->flow > 0;
}

static inline bool sp_arc_is_free(const struct sp_arc *arc)
{
    return !arc->is_fixed;
}

/* network.c: all flows are zero, and the arcs that the entry does not reach are fixed. */
void sp_network_build(struct sp_network *network, const struct sp_flow_graph *graph);

/* network.c: marks START and all that it reaches by arcs that pass, stopping at marked nodes. */
void sp_network_flood(struct sp_network *network, bool *marked, uint32_t start,
                      enum sp_direction direction, bool (*passes)(const struct sp_arc *));

/* network.c: makes the shares of each node's arcs add up to one. */
void sp_network_normalize(struct sp_network *network);

/* costs.c: sets each arc's price from the graph's evidence, and its flow to the wanted value. */
void sp_network_set_costs(struct sp_network *network, const struct sp_flow_graph *graph);

/* min_cost_flow.c: changes free arcs, at the least price, until flow is conserved.  They start at
 * their wanted values.  False, with the work half done, if it takes too long. */
bool sp_network_balance(struct sp_network *network);

/* distribute.c: shares a conserved flow out among the free arcs, by the static estimate. */
void sp_network_spread(struct sp_network *network);

/* round.c: moves the free arcs of a conserved flow near to TARGETS, and keeps it conserved. */
void sp_network_round(struct sp_network *network, const double *targets);

/* join_components.c: connects every arc that has flow to the entry. */
void sp_network_join_islands(struct sp_network *network);

#endif
