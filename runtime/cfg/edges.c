#include "cfg/edges.h"

static uint32_t end_of(const struct sp_shape *shape, uint32_t edge, bool is_target)
{
    return is_target ? shape->edges[edge].target : shape->edges[edge].source;
}

static struct sp_apply_side group_edges(const struct sp_shape *shape, bool by_target,
                                        struct sp_arena *arena)
{
    struct sp_apply_side side = {SP_ARENA_NEW(arena, uint32_t, (size_t)shape->block_count + 1),
                                 SP_ARENA_NEW(arena, uint32_t, shape->edge_count)};
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        side.first[end_of(shape, edge, by_target)]++;
    for (uint32_t block = 0; block < shape->block_count; block++)
        side.first[block + 1] += side.first[block];
    for (uint32_t edge = shape->edge_count; edge-- > 0;)
        side.edges[--side.first[end_of(shape, edge, by_target)]] = edge;
    return side;
}

struct sp_apply_side sp_apply_edges_out(const struct sp_shape *shape, struct sp_arena *arena)
{
    return group_edges(shape, false, arena);
}

struct sp_apply_side sp_apply_edges_in(const struct sp_shape *shape, struct sp_arena *arena)
{
    return group_edges(shape, true, arena);
}
