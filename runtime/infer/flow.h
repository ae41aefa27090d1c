/* Turns noisy and partial counts on a graph into a consistent flow. */
#ifndef SP_INFER_FLOW_H
#define SP_INFER_FLOW_H

#include <stdbool.h>
#include <stdint.h>

/* How much a count is trusted, and so what it costs to change it. */
enum sp_confidence {
    SP_CONFIDENCE_NONE, /* unknown, which is not zero: the count is ignored */
    SP_CONFIDENCE_WEAK, /* a hint, such as the count of an instruction that may have been moved */
    SP_CONFIDENCE_FIRM, /* measured, but sampled or matched */
};

/* Which way a firm count errs, when it does. */
enum sp_bias {
    SP_BIAS_LOW, /* samples were missed */
    SP_BIAS_NONE,
    SP_BIAS_HIGH,      /* it may include the executions of other code, with which it was merged */
    SP_BIAS_VERY_HIGH, /* the same, and no execution can have bypassed it */
};

struct sp_flow_block {
    uint64_t count;
    enum sp_confidence evidence;
    bool is_dead_end; /* leaving the function here is rare: abort, exit, longjmp */
    bool may_exit;    /* flow may leave here although the block has successors */
    enum sp_bias bias;
};

struct sp_flow_edge {
    uint32_t source;
    uint32_t target;
    uint64_t count;
    enum sp_confidence evidence;
    /* The static estimate, as a weight among the edges of one source.  It shares out what the
     * evidence leaves open.  If all are zero they count as equal. */
    uint32_t probability;
    bool is_unlikely; /* an exception edge, used only when the evidence demands it */
    bool is_computed; /* one of the targets of an indirect jump */
};

/* Flow enters at block 0, and leaves at blocks without successors.  Edges may be in any order. */
struct sp_flow_graph {
    struct sp_flow_block *blocks;
    struct sp_flow_edge *edges;
    uint32_t block_count;
    uint32_t edge_count;
    uint64_t entry_count; /* calls of the function */
    enum sp_confidence entry_evidence;
};

/* Replaces every count, the entry count included, so that flow is conserved at each block and
 * every block with a count is reached from the entry along edges with counts. */
void sp_flow_infer(struct sp_flow_graph *graph);

/* The same, but quick on an interpreter's computed jumps.  The edges must be sorted by source. */
void sp_flow_infer_with_hub(struct sp_flow_graph *flow);

/* Replaces the counts of blocks and edges by those that follow from the entry count and the
 * probabilities alone.  Evidence is ignored. */
void sp_flow_propagate(struct sp_flow_graph *graph);

/* The count of the hottest block. */
uint64_t sp_flow_greatest_count(const struct sp_flow_graph *graph);

#endif
