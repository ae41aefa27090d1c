/* The emulator's view of the program's memory.
 *
 * Loads and code come from a source of pages, which is all that the emulator knows of where the
 * program is.  Stores go to private copies of the cache lines that they hit. */
#ifndef SP_SAMPLER_EMULATOR_MEMORY_H
#define SP_SAMPLER_EMULATOR_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "sampler/parameters.h"

#define SP_INLINE static inline __attribute__((always_inline))

enum {
    SP_SMALLEST_PAGE = 4096, /* of any kernel; a larger one counts as several */
    SP_LINE_SIZE = 64
};

/* Where the program's page at START can be read until the next sp_memory_start(); null if nowhere.
 * That is START itself inside the program, which is the fastest, or a copy outside it. */
typedef const uint8_t *sp_page_source(void *owner, uint64_t start, bool is_store);

/* What a source may give for an absent page that is first met by a store.  That is how fresh memory
 * is used, so it reads as zeros. */
extern const uint8_t sp_blank_page[SP_SMALLEST_PAGE] __attribute__((visibility("hidden")));

enum sp_stop {
    SP_STOP_NONE,
    SP_STOP_SYSTEM_CALL,
    SP_STOP_NOT_MODELLED,
    SP_STOP_FAULT,
    SP_STOP_NO_ROOM
};

/* The way out of an instruction that cannot go on, and of the handler of a fault. */
struct sp_escape {
    enum sp_stop reason;
    void *buffer[5]; /* for __builtin_longjmp() */
};

/* What the source has answered.  Pages go by their last address, which is never 0. */
struct sp_pages {
    sp_page_source *source;
    void *owner;
    uint32_t count;
    uint64_t in_place[SP_PAGE_BUCKETS]; /* some of those that lie at their own address */
    uint64_t known[SP_KNOWN_PAGES];
    const uint8_t *bytes[SP_KNOWN_PAGES];
};

/* Line 0 is never used, so that 0 can mean an empty bucket. */
struct sp_stores {
    uint32_t count;
    uint16_t buckets[SP_LINE_BUCKETS];
    uint16_t bucket_of[SP_LINE_LIMIT];
    uint64_t addresses[SP_LINE_LIMIT];
    _Alignas(SP_LINE_SIZE) uint8_t lines[SP_LINE_LIMIT][SP_LINE_SIZE];
};

struct sp_memory {
    struct sp_escape escape;
    struct sp_pages pages;
    struct sp_stores stores;
};

/* Calls WORK, and tells why it was stopped, or SP_STOP_NONE if it returned. */
enum sp_stop sp_escape_try(struct sp_escape *escape, void (*work)(void *), void *argument);

/* Whether there is an sp_escape_try() to leave. */
SP_INLINE bool sp_escape_is_open(const struct sp_escape *escape)
{
    return escape->buffer[1] != NULL;
}

/* Leaves the innermost sp_escape_try(). */
_Noreturn void sp_escape_stop(struct sp_escape *escape, enum sp_stop reason);

/* Forgets all pages and stores.  SOURCE will be called with OWNER. */
void sp_memory_start(struct sp_memory *memory, sp_page_source *source, void *owner);

/* SIZE bytes of code, at most a page: in place, or else in COPY.  Stores do not show in them. */
const uint8_t *sp_memory_code(struct sp_memory *memory, uint64_t address, uint8_t *copy,
                              size_t size);

void sp_memory_read(struct sp_memory *memory, uint64_t address, void *bytes, size_t size);
void sp_memory_write(struct sp_memory *memory, uint64_t address, const void *bytes, size_t size);

/* The private copy of the line around ADDRESS, made if there is none. */
uint8_t *sp_memory_own_line(struct sp_memory *memory, uint64_t address);

/* The low SIZE bytes. */
SP_INLINE uint64_t sp_size_mask(unsigned size)
{
    return UINT64_MAX >> (64 - 8 * size);
}

SP_INLINE int64_t sp_sign_extend(uint64_t value, unsigned size)
{
    return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

SP_INLINE uint64_t sp_word_at(const void *place)
{
    uint64_t word;
    memcpy(&word, place, sizeof word);
    return word;
}

/* Replaces the CHANGED bits of the word at PLACE. */
SP_INLINE void sp_word_merge(void *place, uint64_t changed, uint64_t value)
{
    uint64_t word = (sp_word_at(place) & ~changed) | value;
    memcpy(place, &word, sizeof word);
}

SP_INLINE uint64_t sp_page_of(uint64_t address)
{
    return address | (SP_SMALLEST_PAGE - 1);
}

SP_INLINE unsigned sp_page_bucket(uint64_t address)
{
    return address / SP_SMALLEST_PAGE % SP_PAGE_BUCKETS;
}

/* The quick test, which may miss a page. */
SP_INLINE bool sp_is_in_place(const struct sp_pages *pages, uint64_t address)
{
    return pages->in_place[sp_page_bucket(address)] == sp_page_of(address);
}

SP_INLINE unsigned sp_line_bucket(uint64_t address)
{
    return address / SP_LINE_SIZE % SP_LINE_BUCKETS;
}

/* Loads and stores move the word of the line that holds the operand, whatever its size, since a
 * choice by size would be mispredicted.  This is where that word starts. */
SP_INLINE unsigned sp_word_offset(unsigned offset)
{
    return offset < SP_LINE_SIZE - 8 ? offset : SP_LINE_SIZE - 8;
}

SP_INLINE uint64_t sp_memory_load(struct sp_memory *memory, uint64_t address, unsigned size)
{
    const struct sp_stores *stores = &memory->stores;
    unsigned offset = address % SP_LINE_SIZE;
    unsigned line = stores->buckets[sp_line_bucket(address)];
    uint64_t start = address - offset;
    uint64_t is_owned = -(uint64_t)(line != 0);
    if (((stores->addresses[line] ^ start) & is_owned) | (offset + size > SP_LINE_SIZE) |
        !sp_is_in_place(&memory->pages, address)) {
        uint64_t value = 0;
        sp_memory_read(memory, address, &value, size);
        return value;
    }
    start ^= (start ^ (uintptr_t)stores->lines[line]) & is_owned;
    unsigned word = sp_word_offset(offset);
    return sp_word_at((const uint8_t *)start + word) >> 8 * (offset - word) & sp_size_mask(size);
}

SP_INLINE void sp_memory_store(struct sp_memory *memory, uint64_t address, unsigned size,
                               uint64_t value)
{
    struct sp_stores *stores = &memory->stores;
    unsigned offset = address % SP_LINE_SIZE;
    if (offset + size > SP_LINE_SIZE) {
        uint64_t bytes = value;
        sp_memory_write(memory, address, &bytes, size);
        return;
    }
    unsigned line = stores->buckets[sp_line_bucket(address)];
    uint8_t *bytes = stores->addresses[line] == address - offset
                         ? stores->lines[line]
                         : sp_memory_own_line(memory, address);
    unsigned word = sp_word_offset(offset);
    unsigned shift = 8 * (offset - word);
    uint64_t mask = sp_size_mask(size);
    sp_word_merge(bytes + word, mask << shift, (value & mask) << shift);
}

#endif
