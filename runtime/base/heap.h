/* A priority queue of indices: least key first, and among equal keys the one pushed first.
 * A zeroed heap is empty. */
#ifndef SP_BASE_HEAP_H
#define SP_BASE_HEAP_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct sp_heap_item {
    double key;
    uint32_t value;
    uint32_t arrival;
};

struct sp_heap {
    SP_ARRAY(struct sp_heap_item) list;
    uint32_t arrivals;
};

void sp_heap_push(struct sp_heap *heap, double key, uint32_t value);

/* Moves the first item to ITEM; false if there is none. */
bool sp_heap_pop(struct sp_heap *heap, struct sp_heap_item *item);

/* Empties the heap but keeps its memory. */
void sp_heap_clear(struct sp_heap *heap);

void sp_heap_destroy(struct sp_heap *heap);

#endif
