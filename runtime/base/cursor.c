#include "base/cursor.h"

#include <string.h>

struct sp_cursor sp_cursor_make(const void *bytes, size_t size, const char *name)
{
    static const uint8_t nothing[1];
    return (struct sp_cursor){.bytes = bytes ? bytes : nothing, .size = size, .name = name};
}

struct sp_cursor sp_cursor_slice(struct sp_cursor *cursor, uint64_t size)
{
    size_t origin = cursor->origin + cursor->position;
    const uint8_t *bytes = sp_cursor_bytes(cursor, size);
    struct sp_cursor slice = sp_cursor_make(bytes, bytes ? size : 0, cursor->name);
    slice.origin = origin;
    sp_cursor_join(&slice, cursor);
    return slice;
}

void sp_cursor_join(struct sp_cursor *cursor, const struct sp_cursor *part)
{
    if (cursor->failure || !part->failure)
        return;
    sp_cursor_fail(cursor, part->failure);
    cursor->failure_offset = part->failure_offset;
}

void sp_cursor_fail(struct sp_cursor *cursor, const char *cause)
{
    if (cursor->failure)
        return;
    cursor->failure = cause;
    cursor->failure_offset = cursor->origin + cursor->position;
    cursor->position = cursor->size;
}

bool sp_cursor_check(const struct sp_cursor *cursor, const char *remedy, struct sp_error *error)
{
    if (!cursor->failure)
        return true;
    return SP_FAIL(error, "%s: offset %zu: %s; %s", cursor->name, cursor->failure_offset,
                   cursor->failure, remedy);
}

void sp_cursor_seek(struct sp_cursor *cursor, uint64_t position)
{
    if (position > cursor->size)
        sp_cursor_fail(cursor, "an offset points past the end");
    else if (!cursor->failure)
        cursor->position = position;
}

const uint8_t *sp_cursor_bytes(struct sp_cursor *cursor, uint64_t size)
{
    if (size > sp_cursor_left(cursor))
        sp_cursor_fail(cursor, "the data ends too early");
    if (cursor->failure)
        return NULL;
    const uint8_t *bytes = cursor->bytes + cursor->position;
    cursor->position += size;
    return bytes;
}

static inline uint64_t read_integer(struct sp_cursor *cursor, size_t size)
{
    const uint8_t *bytes = sp_cursor_bytes(cursor, size);
    uint64_t value = 0;
    for (size_t byte = 0; bytes && byte < size; byte++)
        value |= (uint64_t)bytes[byte] << (8 * byte);
    return value;
}

uint8_t sp_cursor_u8(struct sp_cursor *cursor)
{
    return (uint8_t)read_integer(cursor, 1);
}

uint16_t sp_cursor_u16(struct sp_cursor *cursor)
{
    return (uint16_t)read_integer(cursor, 2);
}

uint32_t sp_cursor_u32(struct sp_cursor *cursor)
{
    return (uint32_t)read_integer(cursor, 4);
}

uint64_t sp_cursor_u64(struct sp_cursor *cursor)
{
    return read_integer(cursor, 8);
}

static uint64_t read_leb(struct sp_cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = sp_cursor_u8(cursor);
        if (shift == 63 && byte > 1 && !(is_signed && byte == 0x7f))
            break;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64)
            value |= UINT64_MAX << (shift + 7);
        return cursor->failure ? 0 : value;
    }
    sp_cursor_fail(cursor, "a number has more than 64 bits");
    return 0;
}

uint64_t sp_cursor_uleb(struct sp_cursor *cursor)
{
    return read_leb(cursor, false);
}

int64_t sp_cursor_sleb(struct sp_cursor *cursor)
{
    return (int64_t)read_leb(cursor, true);
}

uint32_t sp_cursor_index(struct sp_cursor *cursor, uint64_t limit)
{
    uint64_t value = sp_cursor_uleb(cursor);
    if (value < limit && value <= UINT32_MAX)
        return (uint32_t)value;
    sp_cursor_fail(cursor, "an index is out of range");
    return 0;
}

uint32_t sp_cursor_count(struct sp_cursor *cursor, uint64_t declared, size_t item_size)
{
    if (declared < UINT32_MAX && declared <= sp_cursor_left(cursor) / item_size)
        return (uint32_t)declared;
    sp_cursor_fail(cursor, "a count is larger than the data that follows it");
    return 0;
}

const char *sp_cursor_string(struct sp_cursor *cursor)
{
    const uint8_t *start = cursor->bytes + cursor->position;
    const uint8_t *end = memchr(start, 0, sp_cursor_left(cursor));
    if (!end) {
        sp_cursor_fail(cursor, "a string has no end");
        return "";
    }
    cursor->position += (size_t)(end - start) + 1;
    return (const char *)start;
}
