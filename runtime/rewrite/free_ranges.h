/* Free ranges of addresses, handed out first fit. */
#ifndef SP_REWRITE_FREE_RANGES_H
#define SP_REWRITE_FREE_RANGES_H

#include "rewrite/address_map.h"

struct sp_space {
    struct sp_spans free; /* in the order they are tried */
    size_t first_useful;
};

/* ALIGNMENT is a power of two. */
static inline uint64_t sp_align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

/* Starts over with a copy of SPANS, of which the largest is tried first. */
void sp_space_reset(struct sp_space *space, const struct sp_spans *spans);
void sp_space_destroy(struct sp_space *space);

/* The first range with room for SIZE bytes, or null. */
struct sp_span *sp_space_find(struct sp_space *space, uint64_t size, uint64_t alignment);

/* The address of SIZE bytes, or zero if there is no room. */
uint64_t sp_space_take(struct sp_space *space, uint64_t size, uint64_t alignment);

/* Frees SPAN again, which is the end of what was last taken from a range. */
void sp_space_give_back(struct sp_space *space, struct sp_span span);

#endif
