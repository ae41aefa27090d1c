/* Pairs the blocks, edges and calls of an old shape with those of a new one, one to one. */
#ifndef SP_MATCH_BLOCKS_H
#define SP_MATCH_BLOCKS_H

#include "base/arena.h"
#include "cfg/shape.h"
#include "match/handlers.h"

/* From the most certain to the least. */
enum sp_block_method {
    SP_BLOCK_UNMATCHED,
    SP_BLOCK_IDENTICAL, /* checksum and all fingerprints agree */
    SP_BLOCK_BY_STRICT_HASH,
    SP_BLOCK_BY_TEST, /* it ends in the same test, as the last part of a split block does */
    SP_BLOCK_BY_CALLS,
    SP_BLOCK_BY_LOOSE_HASH,
    SP_BLOCK_BY_NAMES,    /* it starts the same handler, or has much the same vocabulary */
    SP_BLOCK_BY_POSITION, /* by matched neighbours and order alone */
    SP_BLOCK_METHOD_COUNT
};

/* Each array is indexed by the new shape, and holds an old index or SP_NONE. */
struct sp_block_match {
    uint32_t *old_block;
    uint8_t *method;
    uint32_t *old_edge; /* the old edge that is taken on the same occasions */
    uint32_t *old_call;
    const struct sp_handlers *handlers; /* by side; null unless both have some, and they differ */
};

/* The result comes from ARENA. */
struct sp_block_match sp_match_blocks(const struct sp_shape *old_shape,
                                      const struct sp_shape *new_shape, struct sp_arena *arena);

/* The same for two handlers.  Stand-ins guide the match, and are left out of the result. */
struct sp_block_match sp_match_slices(const struct sp_slice *old_slice,
                                      const struct sp_slice *new_slice, struct sp_arena *arena);

#endif
