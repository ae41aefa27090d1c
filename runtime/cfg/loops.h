/* The innermost loops of a shape. */
#ifndef SP_CFG_LOOPS_H
#define SP_CFG_LOOPS_H

#include "base/arena.h"
#include "cfg/shape.h"

/* For each block, the header of its loop if that holds no other loop; or else SP_NONE. */
uint32_t *sp_shape_innermost_loops(const struct sp_shape *shape, struct sp_arena *arena);

#endif
