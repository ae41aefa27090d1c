/* Flow inference on a machine function. */
#ifndef SP_DISASM_DISPATCH_HUB_H
#define SP_DISASM_DISPATCH_HUB_H

#include "disasm/counted_cfg.h"

/* Like sp_flow_infer() on the graph's flow, but quick on an interpreter. */
void sp_graph_solve(struct sp_graph *graph);

#endif
