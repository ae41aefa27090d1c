/* Growing arrays.  A zeroed array is empty; growth moves the items, so keep indices.
 *
 *     SP_ARRAY(uint32_t) stack = {0};
 *     SP_ARRAY_PUSH(&stack, 7);
 *     SP_ARRAY_DESTROY(&stack);
 *
 * The macros evaluate their ARRAY argument more than once. */
#ifndef SP_BASE_ARRAY_H
#define SP_BASE_ARRAY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* "No such index", wherever an index has 32 bits. */
#define SP_NONE UINT32_MAX

#define SP_ARRAY(type)                                                                             \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Makes room for one more item and zeroes it; returns the items, which may have moved. */
void *sp_array_grow(void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

/* qsort() that accepts an empty, null array. */
void sp_array_sort(void *items, size_t count, size_t item_size,
                   int (*compare)(const void *, const void *));

/* Sorts, then folds each item into the first that compares equal to it; returns the new count.
 * With a null ADD, the later items are just dropped. */
size_t sp_array_combine(void *items, size_t count, size_t item_size,
                        int (*compare)(const void *, const void *),
                        void (*add)(void *sum, const void *item));

/* Appends a zeroed item and yields its address. */
#define SP_ARRAY_ADD(array)                                                                        \
    ((array)->items = (__typeof__((array)->items))sp_array_grow(                                   \
         (array)->items, (array)->count, &(array)->capacity, sizeof(__typeof__(*(array)->items))), \
     &(array)->items[(array)->count++])

/* The value is taken first, so it may be an item of the same array. */
#define SP_ARRAY_PUSH(array, ...)                                                                  \
    do {                                                                                           \
        __typeof__(*(array)->items) pushed_item = (__VA_ARGS__);                                   \
        *SP_ARRAY_ADD(array) = pushed_item;                                                        \
    } while (0)

/* Appends the items of FROM, which is a stale copy of an array, and frees them there. */
#define SP_ARRAY_MOVE(array, from)                                                                 \
    do {                                                                                           \
        for (size_t moved = 0; moved < (from)->count; moved++)                                     \
            SP_ARRAY_PUSH((array), (from)->items[moved]);                                          \
        free((from)->items);                                                                       \
    } while (0)

#define SP_ARRAY_SORT(array, compare)                                                              \
    sp_array_sort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), (compare))

#define SP_ARRAY_COMBINE(array, compare, add)                                                      \
    ((array)->count = sp_array_combine((array)->items, (array)->count,                             \
                                       sizeof(__typeof__(*(array)->items)), (compare), (add)))

#define SP_ARRAY_DESTROY(array)                                                                    \
    (free((void *)(array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* -1, 0 or 1, for comparison functions. */
#define SP_COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
#define SP_MIN(left, right) ((left) < (right) ? (left) : (right))
#define SP_MAX(left, right) ((left) > (right) ? (left) : (right))

#endif
