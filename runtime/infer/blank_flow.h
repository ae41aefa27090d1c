/* The flow graph of a source function, on which both recording and fitting put their evidence. */
#ifndef SP_INFER_BLANK_FLOW_H
#define SP_INFER_BLANK_FLOW_H

#include "base/arena.h"
#include "cfg/shape.h"
#include "infer/flow.h"

/* A graph for SHAPE without any evidence or estimate, from ARENA. */
struct sp_flow_graph sp_blank_flow_make(const struct sp_shape *shape, struct sp_arena *arena);

#endif
