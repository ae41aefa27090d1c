/* Many small allocations with one owner, freed at once.  A zeroed arena is ready for use. */
#ifndef SP_BASE_ARENA_H
#define SP_BASE_ARENA_H

#include <stddef.h>

struct sp_arena {
    struct sp_arena_chunk *chunks; /* newest first */
    size_t used;                   /* bytes taken from the newest chunk */
};

/* Zeroed room for COUNT items, valid until the arena is destroyed. */
void *sp_arena_allocate(struct sp_arena *arena, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

/* A copy of COUNT items.  ITEMS may be null if COUNT is zero. */
void *sp_arena_copy(struct sp_arena *arena, const void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

/* A copy of TEXT; null stays null. */
char *sp_arena_string(struct sp_arena *arena, const char *text);

/* A terminated copy of LENGTH bytes. */
char *sp_arena_substring(struct sp_arena *arena, const char *text, size_t length)
    __attribute__((returns_nonnull));

/* Frees everything and leaves the arena empty and usable. */
void sp_arena_destroy(struct sp_arena *arena);

#define SP_ARENA_NEW(arena, type, count) ((type *)sp_arena_allocate((arena), (count), sizeof(type)))
#define SP_ARENA_COPY(arena, type, items, count)                                                   \
    ((type *)sp_arena_copy((arena), (items), (count), sizeof(type)))

#endif
