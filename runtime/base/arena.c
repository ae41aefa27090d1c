#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"

#ifdef __SANITIZE_ADDRESS__
/* One chunk for each allocation, so that the sanitizer sees an overrun. */
enum {
    FIRST_CHUNK_SIZE = 0,
    CHUNK_SIZE = 0
};
#else
/* Most arenas serve one small function, and a chunk is cleared whole; so chunks start small. */
enum {
    FIRST_CHUNK_SIZE = 512,
    CHUNK_SIZE = 32 * 1024
};
#endif

enum {
    ALIGNMENT = alignof(uint64_t)
};

struct sp_arena_chunk {
    struct sp_arena_chunk *next;
    size_t size;
    alignas(ALIGNMENT) unsigned char bytes[];
};

/* An impossible size is passed on as it is, for the allocator to refuse. */
static size_t padded_size(size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        return SIZE_MAX / 2 + 1;
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static struct sp_arena_chunk *new_chunk(size_t size, struct sp_arena_chunk *next)
{
    struct sp_arena_chunk *chunk = sp_memory_allocate(1, sizeof *chunk + size);
    chunk->size = size;
    chunk->next = next;
    return chunk;
}

void *sp_arena_allocate(struct sp_arena *arena, size_t count, size_t item_size)
{
    size_t size = padded_size(count, item_size);
    if (!arena->chunks)
        arena->chunks = new_chunk(FIRST_CHUNK_SIZE, NULL);
    if (size > CHUNK_SIZE / 4) {
        /* Behind the newest chunk, whose free room stays in use. */
        arena->chunks->next = new_chunk(size, arena->chunks->next);
        return arena->chunks->next->bytes;
    }
    if (size > arena->chunks->size - arena->used) {
        size_t grown = 4 * arena->chunks->size;
        if (grown > CHUNK_SIZE)
            grown = CHUNK_SIZE;
        arena->chunks = new_chunk(SP_MAX(grown, size), arena->chunks);
        arena->used = 0;
    }
    void *room = arena->chunks->bytes + arena->used;
    arena->used += size;
    return room;
}

void *sp_arena_copy(struct sp_arena *arena, const void *items, size_t count, size_t item_size)
{
    void *copy = sp_arena_allocate(arena, count, item_size);
    if (count)
        memcpy(copy, items, count * item_size);
    return copy;
}

char *sp_arena_string(struct sp_arena *arena, const char *text)
{
    return text ? sp_arena_substring(arena, text, strlen(text)) : NULL;
}

char *sp_arena_substring(struct sp_arena *arena, const char *text, size_t length)
{
    char *copy = sp_arena_allocate(arena, length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    return copy;
}

void sp_arena_destroy(struct sp_arena *arena)
{
    while (arena->chunks) {
        struct sp_arena_chunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
    arena->used = 0;
}
