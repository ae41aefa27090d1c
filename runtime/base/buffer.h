/* Growing output bytes, the counterpart of the cursor.  A zeroed buffer is empty. */
#ifndef SP_BASE_BUFFER_H
#define SP_BASE_BUFFER_H

#include <stddef.h>
#include <stdint.h>

struct sp_buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
};

/* Appends SIZE zero bytes and returns their address, valid until the buffer next grows. */
uint8_t *sp_buffer_extend(struct sp_buffer *buffer, size_t size) __attribute__((returns_nonnull));

void sp_buffer_bytes(struct sp_buffer *buffer, const void *bytes, size_t size);
void sp_buffer_u8(struct sp_buffer *buffer, uint8_t value);
void sp_buffer_u16(struct sp_buffer *buffer, uint16_t value);
void sp_buffer_u32(struct sp_buffer *buffer, uint32_t value);
void sp_buffer_u64(struct sp_buffer *buffer, uint64_t value);
void sp_buffer_uleb(struct sp_buffer *buffer, uint64_t value);
void sp_buffer_sleb(struct sp_buffer *buffer, int64_t value);

/* TEXT with its NUL. */
void sp_buffer_string(struct sp_buffer *buffer, const char *text);

/* Formatted text without a NUL. */
void sp_buffer_format(struct sp_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The contents as a string: terminated, though the NUL is not counted in the size. */
const char *sp_buffer_text(struct sp_buffer *buffer) __attribute__((returns_nonnull));

/* Stores the low SIZE bytes of VALUE at OFFSET, in what is already written. */
void sp_buffer_patch(struct sp_buffer *buffer, size_t offset, uint64_t value, size_t size);

void sp_buffer_destroy(struct sp_buffer *buffer);

#endif
