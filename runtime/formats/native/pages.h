/* The sections that follow the stock part of our own files (doc/internals/profile-format.md).
 *
 * A section maps 32-bit keys to records.  The records are packed into small pages, each with a
 * checksum, so one lookup costs a binary search and the unpacking of one page. */
#ifndef SP_FORMATS_NATIVE_PAGES_H
#define SP_FORMATS_NATIVE_PAGES_H

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"
#include "base/cursor.h"

#define SP_CONTAINER_VERSION 2

/* A writer starts as {.kind = ..., .page_size = ..., .is_packed = ...}. */
struct sp_section_writer {
    uint32_t kind;
    size_t page_size; /* a page is closed before it would grow beyond this */
    bool is_packed;
    struct sp_buffer table;
    struct sp_buffer pages;
    struct sp_buffer open_page;
    uint32_t first_key; /* of the open page */
    uint32_t last_key;
};

/* Keys must ascend.  RECORD is emptied for the next. */
void sp_section_add(struct sp_section_writer *section, uint32_t key, struct sp_buffer *record);

/* Appends the sections, which are destroyed, and the footer to the stock part in BYTES. */
void sp_container_finish(struct sp_buffer *bytes, struct sp_section_writer *sections, size_t count);

struct sp_container {
    struct sp_cursor file; /* keeps the first failure */
    struct sp_arena *arena;
    size_t stock_size;
    uint64_t stock_checksum;
    uint64_t checksum; /* of the directory, and through it of everything */
    SP_ARRAY(struct sp_paged_section) sections;
};

bool sp_container_has_footer(const uint8_t *bytes, size_t size);

/* Reads the directory; the sections of kind KIND_COUNT or more are skipped.  Pages are unpacked
 * into ARENA.  BYTES and NAME must outlive the container, which is closed after a failure too. */
bool sp_container_open(struct sp_container *container, const uint8_t *bytes, size_t size,
                       const char *name, uint32_t kind_count, struct sp_arena *arena,
                       struct sp_error *error);
void sp_container_close(struct sp_container *container);

/* The record under KEY.  It is empty if there is none, or if the file is damaged there. */
struct sp_cursor sp_container_find(struct sp_container *container, uint32_t kind, uint32_t key);

/* Passes on the failure of RECORD, which was found in this container.  True while all is well. */
bool sp_container_accept(struct sp_container *container, const struct sp_cursor *record);

/* Compares every checksum, the stock part's included. */
void sp_container_verify(struct sp_container *container);

/* True unless damage has been met. */
bool sp_container_check(const struct sp_container *container, struct sp_error *error);

#endif
