/* The checksums form a tree: the footer's covers the directory, the directory's cover the page
 * tables, and those cover the pages.  Opening reads only the first two levels. */
#include "formats/native/pages.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "io/compress.h"

#define MAGIC "stalprof"

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    FOOTER_SIZE = 40,
    FOOTER_CHECKED_SIZE = 24, /* what precedes its checksum */
    DIRECTORY_ENTRY_SIZE = 32,
    PAGE_ENTRY_SIZE = 16,
    /* A page that would shrink more is stored as it is, so a small file stays small in memory. */
    RATIO_LIMIT = 32,
    PACKED_SIZE_LIMIT = 1 << 30,
};

enum page_encoding {
    PAGE_PLAIN,
    PAGE_ZLIB,
    PAGE_ENCODING_COUNT
};

struct page {
    const uint8_t *bytes; /* null until it is unpacked */
    size_t size;
    size_t offset; /* in the file */
};

struct sp_paged_section {
    struct sp_cursor table;
    struct sp_cursor data;
    uint32_t page_count;
    struct page *pages;
    /* Where the last search stopped, so that reading in order takes linear time. */
    const struct page *last_page;
    size_t last_position;
    uint32_t last_key;
};

struct page_entry {
    uint64_t end;
    uint32_t first_key;
    uint32_t checksum;
};

/* Writing */

static void close_page(struct sp_section_writer *section)
{
    struct sp_buffer *page = &section->open_page;
    struct sp_buffer *pages = &section->pages;
    if (!page->size)
        return;
    size_t start = pages->size;
    if (section->is_packed && page->size < PACKED_SIZE_LIMIT) {
        sp_buffer_u8(pages, PAGE_ZLIB);
        sp_compress_pack(pages, page->bytes, page->size);
    }
    size_t packed_size = pages->size - start;
    if (packed_size > page->size || page->size > packed_size * RATIO_LIMIT) {
        pages->size = start;
        sp_buffer_u8(pages, PAGE_PLAIN);
        sp_buffer_bytes(pages, page->bytes, page->size);
    }
    sp_buffer_u64(&section->table, pages->size);
    sp_buffer_u32(&section->table, section->first_key);
    sp_buffer_u32(&section->table,
                  (uint32_t)sp_hash_bytes(pages->bytes + start, pages->size - start));
    page->size = 0;
}

void sp_section_add(struct sp_section_writer *section, uint32_t key, struct sp_buffer *record)
{
    struct sp_buffer *page = &section->open_page;
    assert(key >= section->last_key);
    if (page->size + record->size > section->page_size)
        close_page(section);
    if (!page->size)
        section->first_key = section->last_key = key;
    sp_buffer_uleb(page, key - section->last_key);
    sp_buffer_uleb(page, record->size);
    sp_buffer_bytes(page, record->bytes, record->size);
    section->last_key = key;
    record->size = 0;
}

static void write_section(struct sp_buffer *bytes, struct sp_buffer *directory,
                          struct sp_section_writer *section)
{
    close_page(section);
    sp_buffer_u32(directory, section->kind);
    sp_buffer_u32(directory, (uint32_t)(section->table.size / PAGE_ENTRY_SIZE));
    sp_buffer_u64(directory, bytes->size);
    sp_buffer_u64(directory, section->table.size + section->pages.size);
    sp_buffer_u64(directory, sp_hash_bytes(section->table.bytes, section->table.size));
    sp_buffer_bytes(bytes, section->table.bytes, section->table.size);
    sp_buffer_bytes(bytes, section->pages.bytes, section->pages.size);
    sp_buffer_destroy(&section->table);
    sp_buffer_destroy(&section->pages);
    sp_buffer_destroy(&section->open_page);
}

void sp_container_finish(struct sp_buffer *bytes, struct sp_section_writer *sections, size_t count)
{
    size_t stock_size = bytes->size;
    struct sp_buffer tail = {0};
    for (size_t number = 0; number < count; number++)
        write_section(bytes, &tail, &sections[number]);
    sp_buffer_u64(&tail, stock_size);
    sp_buffer_u64(&tail, sp_hash_bytes(bytes->bytes, stock_size));
    sp_buffer_u32(&tail, (uint32_t)count);
    sp_buffer_u32(&tail, SP_CONTAINER_VERSION);
    sp_buffer_u64(&tail, sp_hash_bytes(tail.bytes, tail.size));
    sp_buffer_bytes(&tail, MAGIC, MAGIC_SIZE);
    sp_buffer_bytes(bytes, tail.bytes, tail.size);
    sp_buffer_destroy(&tail);
}

/* Reading */

/* Fails the file unless the bits MASK of the hash of PART are CHECKSUM. */
static void expect_checksum(struct sp_container *container, struct sp_cursor part,
                            uint64_t checksum, uint64_t mask)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    /* A fuzzer cannot mend checksums, and would never reach what lies behind them. */
    checksum = mask = 0;
#endif
    if ((sp_hash_bytes(part.bytes, part.size) & mask) != checksum)
        sp_cursor_fail(&part, "a checksum does not match");
    sp_cursor_join(&container->file, &part);
}

static struct sp_cursor slice_at(struct sp_cursor whole, uint64_t offset, uint64_t size)
{
    sp_cursor_seek(&whole, offset);
    return sp_cursor_slice(&whole, size);
}

bool sp_container_has_footer(const uint8_t *bytes, size_t size)
{
    return size >= FOOTER_SIZE && memcmp(bytes + size - MAGIC_SIZE, MAGIC, MAGIC_SIZE) == 0;
}

static void read_directory_entry(struct sp_container *container, struct sp_cursor *directory)
{
    uint32_t kind = sp_cursor_u32(directory);
    uint32_t page_count = sp_cursor_u32(directory);
    uint64_t offset = sp_cursor_u64(directory);
    uint64_t size = sp_cursor_u64(directory);
    uint64_t checksum = sp_cursor_u64(directory);
    if (kind >= container->sections.count)
        return;
    struct sp_paged_section *section = &container->sections.items[kind];
    if (section->pages) {
        sp_cursor_fail(directory, "a section occurs twice");
        return;
    }
    struct sp_cursor whole = slice_at(container->file, offset, size);
    section->table = sp_cursor_slice(&whole, (uint64_t)page_count * PAGE_ENTRY_SIZE);
    section->data = sp_cursor_slice(&whole, sp_cursor_left(&whole));
    expect_checksum(container, section->table, checksum, UINT64_MAX);
    section->page_count = container->file.failure ? 0 : page_count;
    section->pages = SP_ARENA_NEW(container->arena, struct page, section->page_count);
}

bool sp_container_open(struct sp_container *container, const uint8_t *bytes, size_t size,
                       const char *name, uint32_t kind_count, struct sp_arena *arena,
                       struct sp_error *error)
{
    *container = (struct sp_container){.file = sp_cursor_make(bytes, size, name), .arena = arena};
    while (container->sections.count < kind_count)
        (void)SP_ARRAY_ADD(&container->sections);
    if (!sp_container_has_footer(bytes, size))
        return SP_FAIL(error,
                       "%s: offset %zu: the profile is truncated, or damaged at its end; copy or "
                       "record it again",
                       name, size);
    struct sp_cursor footer = slice_at(container->file, size - FOOTER_SIZE, FOOTER_SIZE);
    container->stock_size = sp_cursor_u64(&footer);
    container->stock_checksum = sp_cursor_u64(&footer);
    uint64_t directory_size = (uint64_t)sp_cursor_u32(&footer) * DIRECTORY_ENTRY_SIZE;
    uint32_t version = sp_cursor_u32(&footer);
    container->checksum = sp_cursor_u64(&footer);
    if (version < 1 || version > SP_CONTAINER_VERSION)
        return SP_FAIL(error,
                       "%s: the profile has format version %u, but this staleprof reads only "
                       "versions 1 to %d; use a newer staleprof",
                       name, version, SP_CONTAINER_VERSION);

    struct sp_cursor tail = slice_at(container->file, size - FOOTER_SIZE - directory_size,
                                     directory_size + FOOTER_CHECKED_SIZE);
    expect_checksum(container, tail, container->checksum, UINT64_MAX);
    while (sp_cursor_left(&tail) > FOOTER_CHECKED_SIZE && !container->file.failure)
        read_directory_entry(container, &tail);
    sp_cursor_join(&container->file, &tail);
    return sp_container_check(container, error);
}

void sp_container_close(struct sp_container *container)
{
    SP_ARRAY_DESTROY(&container->sections);
}

static struct page_entry entry_at(const struct sp_paged_section *section, uint32_t page)
{
    struct sp_cursor table = section->table;
    sp_cursor_seek(&table, (uint64_t)page * PAGE_ENTRY_SIZE);
    struct page_entry entry;
    entry.end = sp_cursor_u64(&table);
    entry.first_key = sp_cursor_u32(&table);
    entry.checksum = sp_cursor_u32(&table);
    return entry;
}

/* A page as it is in the file, with its checksum compared. */
static struct sp_cursor stored_page(struct sp_container *container,
                                    const struct sp_paged_section *section, uint32_t number)
{
    uint64_t start = number ? entry_at(section, number - 1).end : 0;
    struct page_entry entry = entry_at(section, number);
    struct sp_cursor stored = slice_at(section->data, start, entry.end - start);
    expect_checksum(container, stored, entry.checksum, UINT32_MAX);
    return stored;
}

static void unpack_page(struct sp_container *container, struct sp_paged_section *section,
                        uint32_t number)
{
    struct sp_cursor stored = stored_page(container, section, number);
    struct sp_buffer unpacked = {0};
    if (sp_cursor_index(&stored, PAGE_ENCODING_COUNT) == PAGE_ZLIB) {
        sp_compress_unpack(&stored, stored.size * RATIO_LIMIT, &unpacked);
    } else {
        size_t size = sp_cursor_left(&stored);
        sp_buffer_bytes(&unpacked, sp_cursor_bytes(&stored, size), size);
    }
    sp_cursor_join(&container->file, &stored);
    section->pages[number] = (struct page){
        .bytes = sp_arena_copy(container->arena, unpacked.bytes, unpacked.size, 1),
        .size = unpacked.size,
        .offset = stored.origin,
    };
    sp_buffer_destroy(&unpacked);
}

/* The last page that starts at or before KEY, or SP_NONE. */
static uint32_t page_of(const struct sp_paged_section *section, uint32_t key)
{
    uint32_t low = 0;
    for (uint32_t high = section->page_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (entry_at(section, middle).first_key <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? low - 1 : SP_NONE;
}

static struct sp_cursor search_page(struct sp_container *container,
                                    struct sp_paged_section *section, uint32_t number, uint32_t key)
{
    const struct page *page = &section->pages[number];
    if (page != section->last_page || key <= section->last_key) {
        section->last_page = page;
        section->last_position = 0;
        section->last_key = entry_at(section, number).first_key;
    }
    struct sp_cursor records = sp_cursor_make(page->bytes, page->size, container->file.name);
    struct sp_cursor found = sp_cursor_make(NULL, 0, container->file.name);
    sp_cursor_seek(&records, section->last_position);
    while (sp_cursor_left(&records)) {
        uint64_t next_key = section->last_key + sp_cursor_uleb(&records);
        struct sp_cursor record = sp_cursor_slice(&records, sp_cursor_uleb(&records));
        if (next_key > key)
            break;
        section->last_key = (uint32_t)next_key;
        section->last_position = records.position;
        if (next_key == key) {
            found = record;
            break;
        }
    }
    /* Offsets within an unpacked page mean nothing to the user, who is told the page's own. */
    records.origin = found.origin = page->offset;
    sp_container_accept(container, &records);
    return found;
}

struct sp_cursor sp_container_find(struct sp_container *container, uint32_t kind, uint32_t key)
{
    struct sp_paged_section *section = &container->sections.items[kind];
    uint32_t number = page_of(section, key);
    if (number != SP_NONE && !section->pages[number].bytes && !container->file.failure)
        unpack_page(container, section, number);
    if (number == SP_NONE || container->file.failure)
        return sp_cursor_make(NULL, 0, container->file.name);
    return search_page(container, section, number, key);
}

bool sp_container_accept(struct sp_container *container, const struct sp_cursor *record)
{
    struct sp_cursor placed = *record;
    placed.failure_offset = record->origin;
    sp_cursor_join(&container->file, &placed);
    return !container->file.failure;
}

void sp_container_verify(struct sp_container *container)
{
    expect_checksum(container, slice_at(container->file, 0, container->stock_size),
                    container->stock_checksum, UINT64_MAX);
    for (size_t kind = 0; kind < container->sections.count; kind++) {
        const struct sp_paged_section *section = &container->sections.items[kind];
        for (uint32_t page = 0; page < section->page_count && !container->file.failure; page++)
            stored_page(container, section, page);
    }
}

bool sp_container_check(const struct sp_container *container, struct sp_error *error)
{
    return sp_cursor_check(&container->file, "the profile is damaged: copy or record it again",
                           error);
}
