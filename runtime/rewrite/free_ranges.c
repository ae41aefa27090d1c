#include "rewrite/free_ranges.h"

#include <string.h>

enum {
    USELESS_SIZE = 8 /* a leftover this small is not looked at again */
};

static uint64_t size_of(const struct sp_span *span)
{
    return span->end - span->start;
}

void sp_space_reset(struct sp_space *space, const struct sp_spans *spans)
{
    space->free.count = space->first_useful = 0;
    size_t largest = 0;
    for (size_t number = 0; number < spans->count; number++) {
        SP_ARRAY_PUSH(&space->free, spans->items[number]);
        if (size_of(&spans->items[number]) > size_of(&spans->items[largest]))
            largest = number;
    }
    if (largest) {
        memmove(space->free.items + 1, space->free.items, largest * sizeof(struct sp_span));
        space->free.items[0] = spans->items[largest];
    }
}

void sp_space_destroy(struct sp_space *space)
{
    SP_ARRAY_DESTROY(&space->free);
}

struct sp_span *sp_space_find(struct sp_space *space, uint64_t size, uint64_t alignment)
{
    while (space->first_useful < space->free.count &&
           size_of(&space->free.items[space->first_useful]) < SP_MIN(size, USELESS_SIZE))
        space->first_useful++;
    for (size_t number = space->first_useful; number < space->free.count; number++) {
        struct sp_span *span = &space->free.items[number];
        if (sp_align_up(span->start, alignment) + size <= span->end)
            return span;
    }
    return NULL;
}

uint64_t sp_space_take(struct sp_space *space, uint64_t size, uint64_t alignment)
{
    struct sp_span *span = sp_space_find(space, size, alignment);
    if (!span)
        return 0;
    span->start = sp_align_up(span->start, alignment) + size;
    return span->start - size;
}

void sp_space_give_back(struct sp_space *space, struct sp_span span)
{
    for (size_t number = space->first_useful; number < space->free.count; number++) {
        if (space->free.items[number].start == span.end) {
            space->free.items[number].start = span.start;
            return;
        }
    }
}
