/* A checked reader of bytes that cannot be trusted.  Integers are little-endian.
 *
 * The first failure is kept, with its offset, and every later read gives zero or "".  A parser
 * can so read a whole record and ask once, with sp_cursor_check(), whether it was there. */
#ifndef SP_BASE_CURSOR_H
#define SP_BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct sp_cursor {
    const uint8_t *bytes;
    size_t size;
    size_t position;
    const char *name;      /* what the bytes are, for messages */
    size_t origin;         /* offset of BYTES within what NAME names */
    const char *failure;   /* null while all is well */
    size_t failure_offset; /* includes ORIGIN */
};

/* BYTES and NAME must outlive the cursor. */
struct sp_cursor sp_cursor_make(const void *bytes, size_t size, const char *name);

/* Takes the next SIZE bytes as a cursor of their own.  Both fail if there are fewer. */
struct sp_cursor sp_cursor_slice(struct sp_cursor *cursor, uint64_t size);

/* Passes the failure of PART, if it has one, on to CURSOR. */
void sp_cursor_join(struct sp_cursor *cursor, const struct sp_cursor *part);

/* Marks the input as bad at the present position.  CAUSE is a string constant. */
void sp_cursor_fail(struct sp_cursor *cursor, const char *cause);

/* True while all is well; otherwise sets "NAME: offset N: CAUSE; REMEDY". */
bool sp_cursor_check(const struct sp_cursor *cursor, const char *remedy, struct sp_error *error);

/* Bytes left; zero after a failure. */
static inline size_t sp_cursor_left(const struct sp_cursor *cursor)
{
    return cursor->size - cursor->position;
}

void sp_cursor_seek(struct sp_cursor *cursor, uint64_t position);

/* The next SIZE bytes, or null if there are fewer. */
const uint8_t *sp_cursor_bytes(struct sp_cursor *cursor, uint64_t size);

uint8_t sp_cursor_u8(struct sp_cursor *cursor);
uint16_t sp_cursor_u16(struct sp_cursor *cursor);
uint32_t sp_cursor_u32(struct sp_cursor *cursor);
uint64_t sp_cursor_u64(struct sp_cursor *cursor);
uint64_t sp_cursor_uleb(struct sp_cursor *cursor);
int64_t sp_cursor_sleb(struct sp_cursor *cursor);

/* A ULEB128 that must be less than LIMIT, such as an index. */
uint32_t sp_cursor_index(struct sp_cursor *cursor, uint64_t limit);

/* DECLARED, if that many items of at least ITEM_SIZE bytes can follow; otherwise a failure. */
uint32_t sp_cursor_count(struct sp_cursor *cursor, uint64_t declared, size_t item_size);

/* The same for a length that is stored as a ULEB128. */
static inline uint32_t sp_cursor_list(struct sp_cursor *cursor, size_t item_size)
{
    return sp_cursor_count(cursor, sp_cursor_uleb(cursor), item_size);
}

/* A ULEB128 that must fit into 32 bits. */
static inline uint32_t sp_cursor_uleb32(struct sp_cursor *cursor)
{
    return sp_cursor_index(cursor, UINT64_MAX);
}

/* A NUL-terminated string, pointing into the input. */
const char *sp_cursor_string(struct sp_cursor *cursor);

#endif
