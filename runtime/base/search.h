/* Binary search in arrays of any type, by a key of 32 or 64 bits without a sign. */
#ifndef SP_BASE_SEARCH_H
#define SP_BASE_SEARCH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Where the key is in the items of an array. */
struct sp_search_key {
    size_t item_size;
    size_t offset;
    size_t size;
};

static inline uint64_t sp_search_key_at(const void *items, size_t number, struct sp_search_key key)
{
    const char *place = (const char *)items + number * key.item_size + key.offset;
    if (key.size == sizeof(uint32_t)) {
        uint32_t narrow;
        memcpy(&narrow, place, sizeof narrow);
        return narrow;
    }
    uint64_t wide;
    memcpy(&wide, place, sizeof wide);
    return wide;
}

/* How many of COUNT items, which are sorted by KEY, have one less than VALUE. */
static inline size_t sp_search_below(const void *items, size_t count, struct sp_search_key key,
                                     uint64_t value)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (sp_search_key_at(items, middle, key) < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The same, with those equal to VALUE. */
static inline size_t sp_search_through(const void *items, size_t count, struct sp_search_key key,
                                       uint64_t value)
{
    return value == UINT64_MAX ? count : sp_search_below(items, count, key, value + 1);
}

/* The same as sp_search_below() for an array of plain numbers. */
static inline size_t sp_search_numbers(const uint32_t *numbers, size_t count, uint64_t value)
{
    struct sp_search_key key = {sizeof *numbers, 0, sizeof *numbers};
    return sp_search_below(numbers, count, key, value);
}

/* A FIELD of another type does not compile. */
#define SP_SEARCH_KEY(items, field)                                                                \
    ((struct sp_search_key){sizeof(__typeof__(*(items))), offsetof(__typeof__(*(items)), field),   \
                            _Generic((items)->field, uint32_t : 4, uint64_t : 8)})

/* The index of the first item whose FIELD is at least VALUE, or COUNT. */
#define SP_SEARCH_FROM(items, count, field, value)                                                 \
    sp_search_below((items), (count), SP_SEARCH_KEY(items, field), (value))

/* The index of the first item whose FIELD is above VALUE, or COUNT. */
#define SP_SEARCH_AFTER(items, count, field, value)                                                \
    sp_search_through((items), (count), SP_SEARCH_KEY(items, field), (value))

/* Orders items by the address that each starts with. */
static inline int sp_addresses_compare(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left;
    uint64_t second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

/* In an array so sorted, the number of the first item at or after ADDRESS. */
#define SP_ARRAY_SEARCH(array, address)                                                            \
    sp_search_below((array)->items, (array)->count,                                                \
                    (struct sp_search_key){sizeof(*(array)->items), 0, sizeof(uint64_t)},          \
                    (address))

#endif
