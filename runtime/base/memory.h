/* Heap allocation that never returns null.
 *
 * Readers bound every declared count by the size of their input, so a failure here means that the
 * machine really has no memory left.  What happens then is the host's decision: the command and
 * the compiler each install a handler. */
#ifndef SP_BASE_MEMORY_H
#define SP_BASE_MEMORY_H

#include <stddef.h>

#define SP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The handler must not return.  Without one, exhaustion aborts. */
void sp_memory_on_exhaustion(void (*handler)(void));

/* Zeroed room for COUNT items, which the caller frees.  COUNT may be zero. */
void *sp_memory_allocate(size_t count, size_t item_size) __attribute__((returns_nonnull));

/* Like realloc(), with the multiplication checked.  New room is not zeroed. */
void *sp_memory_resize(void *memory, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

/* A formatted string, which the caller frees. */
char *sp_memory_format(const char *format, ...)
    __attribute__((format(printf, 1, 2), returns_nonnull));

#define SP_ALLOCATE(type, count) ((type *)sp_memory_allocate((count), sizeof(type)))

#endif
