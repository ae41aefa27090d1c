#include "cfg/shape.h"

#include "base/hash.h"

uint64_t sp_shape_checksum(const struct sp_shape *shape)
{
    uint64_t hash = sp_hash_mix(0, shape->block_count);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        hash = sp_hash_mix(hash, shape->edges[edge].source);
        hash = sp_hash_mix(hash, shape->edges[edge].target);
    }
    return hash;
}

uint64_t sp_shape_body_hash(const struct sp_shape *shape)
{
    uint64_t hash = shape->checksum;
    for (uint32_t block = 0; block < shape->block_count; block++)
        hash = sp_hash_mix(hash, shape->blocks[block].strict_hash);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        hash = sp_hash_mix(hash, shape->edges[edge].label);
    return hash;
}
