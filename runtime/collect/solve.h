/* Flow inference on a machine function. */
#ifndef SP_COLLECT_SOLVE_H
#define SP_COLLECT_SOLVE_H

#include "collect/graph.h"

/* Like sp_flow_infer() on the graph's flow, but quick on an interpreter. */
void sp_graph_solve(struct sp_graph *graph);

#endif
