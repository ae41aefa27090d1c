/* Gives a count to new branches that inference has starved. */
#ifndef SP_APPLY_NEW_BRANCHES_H
#define SP_APPLY_NEW_BRANCHES_H

#include "apply/engine.h"

/* GRAPH holds a consistent flow on SHAPE, and still does afterwards.  EDGES tell which are new. */
void sp_apply_feed_new_branches(const struct sp_shape *shape, const struct sp_apply_count *edges,
                                struct sp_flow_graph *graph);

#endif
