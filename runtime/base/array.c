#include "base/array.h"

#include <string.h>

#include "base/memory.h"

void *sp_array_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count == *capacity) {
        /* A large program has millions of arrays with one or two items. */
        *capacity = count ? 2 * count : 1;
        items = sp_memory_resize(items, *capacity, item_size);
    }
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

void sp_array_sort(void *items, size_t count, size_t item_size,
                   int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}

size_t sp_array_combine(void *items, size_t count, size_t item_size,
                        int (*compare)(const void *, const void *),
                        void (*add)(void *sum, const void *item))
{
    if (count < 2)
        return count;
    qsort(items, count, item_size, compare);
    char *last_kept = items;
    size_t kept = 1;
    for (size_t position = 1; position < count; position++) {
        const char *item = (const char *)items + position * item_size;
        if (compare(last_kept, item) != 0) {
            last_kept += item_size;
            memmove(last_kept, item, item_size);
            kept++;
        } else if (add) {
            add(last_kept, item);
        }
    }
    return kept;
}
