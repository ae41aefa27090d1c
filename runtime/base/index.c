#include "base/index.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"

struct sp_index_slot {
    uint64_t key;
    uint32_t value_plus_one; /* zero in a free slot */
};

static struct sp_index_slot *slot_for(const struct sp_index *index, uint64_t key)
{
    size_t mask = index->capacity - 1;
    size_t position = sp_hash_mix(0, key) & mask;
    while (index->slots[position].value_plus_one && index->slots[position].key != key)
        position = (position + 1) & mask;
    return &index->slots[position];
}

static void grow(struct sp_index *index)
{
    struct sp_index old = *index;
    index->capacity = old.capacity ? 2 * old.capacity : 16;
    index->slots = SP_ALLOCATE(struct sp_index_slot, index->capacity);
    for (size_t position = 0; position < old.capacity; position++) {
        if (old.slots[position].value_plus_one)
            *slot_for(index, old.slots[position].key) = old.slots[position];
    }
    free(old.slots);
}

static struct sp_index_slot *claim_slot(struct sp_index *index, uint64_t key, uint32_t value)
{
    if (2 * index->count >= index->capacity)
        grow(index);
    struct sp_index_slot *slot = slot_for(index, key);
    if (!slot->value_plus_one) {
        *slot = (struct sp_index_slot){key, value + 1};
        index->count++;
    }
    return slot;
}

uint32_t sp_index_find(const struct sp_index *index, uint64_t key)
{
    return index->capacity ? slot_for(index, key)->value_plus_one - 1 : SP_NONE;
}

void sp_index_set(struct sp_index *index, uint64_t key, uint32_t value)
{
    claim_slot(index, key, value)->value_plus_one = value + 1;
}

uint32_t sp_index_intern(struct sp_index *index, uint64_t key, uint32_t value)
{
    return claim_slot(index, key, value)->value_plus_one - 1;
}

void sp_index_destroy(struct sp_index *index)
{
    free(index->slots);
    *index = (struct sp_index){0};
}
