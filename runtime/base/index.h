/* A hash table from 64-bit keys to array indices.  A zeroed table is empty.
 * It cannot be walked, so no output ever depends on its order. */
#ifndef SP_BASE_INDEX_H
#define SP_BASE_INDEX_H

#include <stddef.h>
#include <stdint.h>

#include "base/array.h"

struct sp_index {
    struct sp_index_slot *slots;
    size_t count;
    size_t capacity;
};

/* The value stored for KEY, or SP_NONE. */
uint32_t sp_index_find(const struct sp_index *index, uint64_t key);

/* Stores VALUE, which is not SP_NONE, in place of any earlier one. */
void sp_index_set(struct sp_index *index, uint64_t key, uint32_t value);

/* Stores VALUE unless KEY has one already; returns the value now stored. */
uint32_t sp_index_intern(struct sp_index *index, uint64_t key, uint32_t value);

void sp_index_destroy(struct sp_index *index);

#endif
