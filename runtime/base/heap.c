#include "base/heap.h"

static bool precedes(const struct sp_heap_item *left, const struct sp_heap_item *right)
{
    return left->key != right->key ? left->key < right->key : left->arrival < right->arrival;
}

void sp_heap_push(struct sp_heap *heap, double key, uint32_t value)
{
    struct sp_heap_item item = {key, value, heap->arrivals++};
    size_t place = heap->list.count;
    SP_ARRAY_PUSH(&heap->list, item);
    struct sp_heap_item *items = heap->list.items;
    for (; place > 0 && precedes(&item, &items[(place - 1) / 2]); place = (place - 1) / 2)
        items[place] = items[(place - 1) / 2];
    items[place] = item;
}

bool sp_heap_pop(struct sp_heap *heap, struct sp_heap_item *item)
{
    if (!heap->list.count)
        return false;
    struct sp_heap_item *items = heap->list.items;
    size_t count = --heap->list.count;
    struct sp_heap_item last = items[count];
    *item = items[0];
    size_t place = 0;
    for (size_t child = 1; child < count; child = 2 * place + 1) {
        if (child + 1 < count && precedes(&items[child + 1], &items[child]))
            child++;
        if (!precedes(&items[child], &last))
            break;
        items[place] = items[child];
        place = child;
    }
    items[place] = last;
    return true;
}

void sp_heap_clear(struct sp_heap *heap)
{
    heap->list.count = 0;
    heap->arrivals = 0;
}

void sp_heap_destroy(struct sp_heap *heap)
{
    SP_ARRAY_DESTROY(&heap->list);
    heap->arrivals = 0;
}
