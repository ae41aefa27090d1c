#include "base/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/count.h"
#include "base/memory.h"

uint8_t *sp_buffer_extend(struct sp_buffer *buffer, size_t size)
{
    if (!buffer->bytes || size > buffer->capacity - buffer->size) {
        buffer->capacity = sp_count_add(buffer->size + buffer->size / 2 + 64, size);
        buffer->bytes = sp_memory_resize(buffer->bytes, buffer->capacity, 1);
    }
    uint8_t *room = buffer->bytes + buffer->size;
    memset(room, 0, size);
    buffer->size += size;
    return room;
}

void sp_buffer_bytes(struct sp_buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(sp_buffer_extend(buffer, size), bytes, size);
}

void sp_buffer_patch(struct sp_buffer *buffer, size_t offset, uint64_t value, size_t size)
{
    assert(size <= sizeof value && offset + size <= buffer->size);
    for (size_t byte = 0; byte < size; byte++)
        buffer->bytes[offset + byte] = (uint8_t)(value >> (8 * byte));
}

static void append_integer(struct sp_buffer *buffer, uint64_t value, size_t size)
{
    sp_buffer_extend(buffer, size);
    sp_buffer_patch(buffer, buffer->size - size, value, size);
}

void sp_buffer_u8(struct sp_buffer *buffer, uint8_t value)
{
    *sp_buffer_extend(buffer, 1) = value;
}

void sp_buffer_u16(struct sp_buffer *buffer, uint16_t value)
{
    append_integer(buffer, value, sizeof value);
}

void sp_buffer_u32(struct sp_buffer *buffer, uint32_t value)
{
    append_integer(buffer, value, sizeof value);
}

void sp_buffer_u64(struct sp_buffer *buffer, uint64_t value)
{
    append_integer(buffer, value, sizeof value);
}

void sp_buffer_uleb(struct sp_buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        sp_buffer_u8(buffer, (uint8_t)(value | 0x80));
    sp_buffer_u8(buffer, (uint8_t)value);
}

void sp_buffer_sleb(struct sp_buffer *buffer, int64_t value)
{
    for (; value < -0x40 || value >= 0x40; value >>= 7)
        sp_buffer_u8(buffer, (uint8_t)(value | 0x80));
    sp_buffer_u8(buffer, (uint8_t)(value & 0x7f));
}

void sp_buffer_string(struct sp_buffer *buffer, const char *text)
{
    sp_buffer_bytes(buffer, text, strlen(text) + 1);
}

void sp_buffer_format(struct sp_buffer *buffer, const char *format, ...)
{
    char short_text[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(short_text, sizeof short_text, format, arguments);
    va_end(arguments);
    assert(length >= 0);
    if ((size_t)length < sizeof short_text) {
        sp_buffer_bytes(buffer, short_text, (size_t)length);
        return;
    }
    char *room = (char *)sp_buffer_extend(buffer, (size_t)length + 1);
    va_start(arguments, format);
    vsnprintf(room, (size_t)length + 1, format, arguments);
    va_end(arguments);
    buffer->size--;
}

const char *sp_buffer_text(struct sp_buffer *buffer)
{
    sp_buffer_u8(buffer, 0);
    buffer->size--;
    return (const char *)buffer->bytes;
}

void sp_buffer_destroy(struct sp_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct sp_buffer){0};
}
