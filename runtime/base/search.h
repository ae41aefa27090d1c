/* Binary search by address, in arrays of any type. */
#ifndef SP_BASE_SEARCH_H
#define SP_BASE_SEARCH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* How many of COUNT items have a key less than VALUE.  The key is a uint64_t at KEY_OFFSET in each
 * item, and the items are sorted by it. */
static inline size_t sp_search_below(const void *items, size_t count, size_t item_size,
                                     size_t key_offset, uint64_t value)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        uint64_t key;
        memcpy(&key, (const char *)items + middle * item_size + key_offset, sizeof key);
        if (key < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The index of the first item whose FIELD is at least VALUE, or COUNT. */
#define SP_SEARCH_FROM(items, count, field, value)                                                 \
    sp_search_below((items), (count), sizeof(__typeof__(*(items))),                                \
                    offsetof(__typeof__(*(items)), field), (value))

/* The index of the first item whose FIELD is above VALUE, or COUNT; zero for UINT64_MAX. */
#define SP_SEARCH_AFTER(items, count, field, value)                                                \
    SP_SEARCH_FROM(items, count, field, (uint64_t)(value) + 1)

#endif
