/* The edges of a shape, by block. */
#ifndef SP_CFG_EDGES_H
#define SP_CFG_EDGES_H

#include "base/arena.h"
#include "cfg/shape.h"

/* The edges of block B are EDGES[FIRST[B]] up to EDGES[FIRST[B + 1]]. */
struct sp_apply_side {
    uint32_t *first;
    uint32_t *edges;
};

struct sp_apply_side sp_apply_edges_out(const struct sp_shape *shape, struct sp_arena *arena);
struct sp_apply_side sp_apply_edges_in(const struct sp_shape *shape, struct sp_arena *arena);

static inline uint32_t sp_apply_degree(struct sp_apply_side side, uint32_t block)
{
    return side.first[block + 1] - side.first[block];
}

#endif
