/* Where the rewriter put the code: from old addresses to new ones.
 *
 * Code either stays where it was, or lay in a vacated range.  What was in a vacated range is now
 * in pieces, or was dropped: padding, unreachable blocks, and blocks that were only a jump. */
#ifndef SP_REWRITE_ADDRESS_MAP_H
#define SP_REWRITE_ADDRESS_MAP_H

#include <stdbool.h>

#include "base/array.h"

/* From START up to, and without, END. */
struct sp_span {
    uint64_t start;
    uint64_t end;
};

struct sp_spans {
    struct sp_span *items;
    size_t count;
    size_t capacity; /* as in SP_ARRAY, whose macros apply */
};

/* Old code that moved as one.  Its first COPIED bytes correspond one to one.  The rest of the old
 * bytes is a jump, or nothing; the rest of the new bytes is jumps and padding, what a call has
 * grown by, or nothing.  Neither size is zero. */
struct sp_piece {
    uint64_t old_address;
    uint64_t new_address;
    uint32_t old_size;
    uint32_t new_size;
    uint32_t copied;
    /* The number of the hot or cold part of a function that it is in now.  The pieces of one
     * fragment follow each other without a gap. */
    uint32_t fragment;
};

struct sp_address_map {
    SP_ARRAY(struct sp_piece) pieces; /* by old address */
    uint32_t *new_order;              /* the numbers of all pieces, by new address */
    struct sp_spans vacated;          /* sorted, and apart */
};

/* Sorts, after all pieces and vacated ranges have been added. */
void sp_address_map_finish(struct sp_address_map *address_map);
void sp_address_map_destroy(struct sp_address_map *address_map);

/* The new address of the byte at OLD, which is OLD for anything that did not move, data included.
 * False if it was dropped.  For a return address, translate OLD - 1 and add 1. */
bool sp_translate_address(const struct sp_address_map *address_map, uint64_t old, uint64_t *moved);

/* Appends to SPANS where the code of OLD is now, be it moved or not.  What it appends is sorted by
 * new address, with neighbours joined and nothing empty. */
void sp_translate_span(const struct sp_address_map *address_map, struct sp_span old,
                       struct sp_spans *spans);

/* The part of PIECE's new bytes that stands for OLD; it may be empty. */
struct sp_span sp_piece_translate(const struct sp_piece *piece, struct sp_span old);

/* The number of the first piece whose old bytes end after OLD; the count of pieces if none do. */
size_t sp_address_map_piece_from(const struct sp_address_map *address_map, uint64_t old);

/* Whether any of OLD was vacated. */
bool sp_address_map_affects(const struct sp_address_map *address_map, struct sp_span old);

/* Sorts the spans from number FIRST on, drops empty ones and joins those that touch. */
void sp_spans_join(struct sp_spans *spans, size_t first);

/* Whether one of the sorted SPANS holds ADDRESS. */
bool sp_spans_hold(const struct sp_spans *spans, uint64_t address);

/* The number of the first of the sorted SPANS that ends after ADDRESS; their count if none does. */
size_t sp_spans_from(const struct sp_spans *spans, uint64_t address);

#endif
