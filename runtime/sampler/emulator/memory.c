#include "sampler/emulator/memory.h"

#include "base/array.h"

const uint8_t sp_blank_page[SP_SMALLEST_PAGE];

enum sp_stop sp_escape_try(struct sp_escape *escape, void (*work)(void *), void *argument)
{
    void *outer[5];
    memcpy((void *)outer, (void *)escape->buffer, sizeof outer);
    if (__builtin_setjmp(escape->buffer) == 0) {
        work(argument);
        escape->reason = SP_STOP_NONE;
    }
    memcpy((void *)escape->buffer, (void *)outer, sizeof outer);
    return escape->reason;
}

void sp_escape_stop(struct sp_escape *escape, enum sp_stop reason)
{
    escape->reason = reason;
    __builtin_longjmp(escape->buffer, 1);
}

static void forget_pages(struct sp_pages *pages)
{
    while (pages->count)
        pages->in_place[sp_page_bucket(pages->known[--pages->count])] = 0;
}

void sp_memory_start(struct sp_memory *memory, sp_page_source *source, void *owner)
{
    forget_pages(&memory->pages);
    memory->pages.source = source;
    memory->pages.owner = owner;
    struct sp_stores *stores = &memory->stores;
    for (; stores->count; stores->count--)
        stores->buckets[stores->bucket_of[stores->count]] = 0;
    stores->addresses[0] = 1; /* the start of no line */
}

/* The source's answer for the page around ADDRESS.  Stops if it has none. */
static const uint8_t *find_page(struct sp_memory *memory, uint64_t address, bool is_store)
{
    struct sp_pages *pages = &memory->pages;
    if (pages->count == SP_KNOWN_PAGES)
        forget_pages(pages);
    uint64_t page = sp_page_of(address);
    uint64_t start = address - address % SP_SMALLEST_PAGE;
    uint32_t place = 0;
    while (place < pages->count && pages->known[place] != page)
        place++;
    if (place == pages->count) {
        pages->bytes[place] = pages->source(pages->owner, start, is_store);
        pages->known[pages->count++] = page;
    }
    if (!pages->bytes[place])
        sp_escape_stop(&memory->escape, SP_STOP_FAULT);
    if ((uintptr_t)pages->bytes[place] == start)
        pages->in_place[sp_page_bucket(address)] = page;
    return pages->bytes[place];
}

/* What the program has at ADDRESS, up to the end of the page. */
SP_INLINE const uint8_t *find_original(struct sp_memory *memory, uint64_t address, bool is_store)
{
    if (sp_is_in_place(&memory->pages, address))
        return (const uint8_t *)address;
    return find_page(memory, address, is_store) + address % SP_SMALLEST_PAGE;
}

static const uint8_t *find_code(struct sp_memory *memory, uint64_t address)
{
    const uint8_t *page = find_page(memory, address, false);
    if (page == sp_blank_page)
        sp_escape_stop(&memory->escape, SP_STOP_FAULT);
    return page + address % SP_SMALLEST_PAGE;
}

const uint8_t *sp_memory_code(struct sp_memory *memory, uint64_t address, uint8_t *copy,
                              size_t size)
{
    uint64_t last = address + size - 1;
    if (sp_is_in_place(&memory->pages, address) && sp_is_in_place(&memory->pages, last))
        return (const uint8_t *)address;
    const uint8_t *head = find_code(memory, address);
    const uint8_t *end = find_code(memory, last) + 1;
    if ((uintptr_t)head == address && (uintptr_t)end == address + size)
        return head;
    size_t head_size = SP_MIN(size, SP_SMALLEST_PAGE - address % SP_SMALLEST_PAGE);
    memcpy(copy, head, head_size);
    memcpy(copy + head_size, end - (size - head_size), size - head_size);
    return copy;
}

/* The bucket that holds the line at START, or the empty one where it would go. */
static unsigned find_bucket(const struct sp_stores *stores, uint64_t start)
{
    unsigned bucket = sp_line_bucket(start);
    /* An odd stride, long enough to leave a run of neighbouring lines. */
    while (stores->buckets[bucket] && stores->addresses[stores->buckets[bucket]] != start)
        bucket = (bucket + 601) % SP_LINE_BUCKETS;
    return bucket;
}

uint8_t *sp_memory_own_line(struct sp_memory *memory, uint64_t address)
{
    struct sp_stores *stores = &memory->stores;
    uint64_t start = address - address % SP_LINE_SIZE;
    unsigned bucket = find_bucket(stores, start);
    if (!stores->buckets[bucket]) {
        unsigned line = stores->count + 1;
        if (line == SP_LINE_LIMIT)
            sp_escape_stop(&memory->escape, SP_STOP_NO_ROOM);
        memcpy(stores->lines[line], find_original(memory, start, true), SP_LINE_SIZE);
        /* The copy may fault, and must do so before the line is entered. */
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        stores->addresses[line] = start;
        stores->bucket_of[line] = (uint16_t)bucket;
        stores->buckets[bucket] = (uint16_t)line;
        stores->count = line;
    }
    return stores->lines[stores->buckets[bucket]];
}

void sp_memory_read(struct sp_memory *memory, uint64_t address, void *bytes, size_t size)
{
    const struct sp_stores *stores = &memory->stores;
    for (size_t done = 0, piece; done < size; done += piece, address += piece) {
        size_t offset = address % SP_LINE_SIZE;
        unsigned line = stores->buckets[find_bucket(stores, address - offset)];
        piece = SP_MIN(size - done, SP_LINE_SIZE - offset);
        memcpy((uint8_t *)bytes + done,
               line ? stores->lines[line] + offset : find_original(memory, address, false), piece);
    }
}

void sp_memory_write(struct sp_memory *memory, uint64_t address, const void *bytes, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece, address += piece) {
        size_t offset = address % SP_LINE_SIZE;
        piece = SP_MIN(size - done, SP_LINE_SIZE - offset);
        memcpy(sp_memory_own_line(memory, address) + offset, (const uint8_t *)bytes + done, piece);
    }
}
