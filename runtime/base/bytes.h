/* Little-endian numbers of 1 to 8 bytes, in places that are known to be there. */
#ifndef SP_BASE_BYTES_H
#define SP_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline int64_t sp_load_signed(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t position = 0; position < size; position++)
        value |= (uint64_t)bytes[position] << (8 * position);
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((value ^ sign) - sign);
}

/* False if VALUE does not fit. */
static inline bool sp_store_signed(uint8_t *bytes, uint64_t value, size_t size)
{
    for (size_t position = 0; position < size; position++)
        bytes[position] = (uint8_t)(value >> (8 * position));
    return (uint64_t)sp_load_signed(bytes, size) == value;
}

#endif
