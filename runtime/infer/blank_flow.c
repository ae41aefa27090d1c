#include "infer/blank_flow.h"

struct sp_flow_graph sp_blank_flow_make(const struct sp_shape *shape, struct sp_arena *arena)
{
    struct sp_flow_graph flow = {
        .blocks = SP_ARENA_NEW(arena, struct sp_flow_block, shape->block_count),
        .edges = SP_ARENA_NEW(arena, struct sp_flow_edge, shape->edge_count),
        .block_count = shape->block_count,
        .edge_count = shape->edge_count,
    };
    for (uint32_t block = 0; block < shape->block_count; block++)
        flow.blocks[block].is_dead_end = !(shape->blocks[block].flags & SP_BLOCK_RETURNS);
    for (uint32_t number = 0; number < shape->edge_count; number++) {
        const struct sp_shape_edge *edge = &shape->edges[number];
        flow.blocks[edge->source].is_dead_end = false;
        flow.edges[number].source = edge->source;
        flow.edges[number].target = edge->target;
        flow.edges[number].is_unlikely = edge->kind == SP_EDGE_EXCEPTION;
    }
    return flow;
}
