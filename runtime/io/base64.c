#include "io/base64.h"

#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void sp_base64_encode(struct sp_buffer *text, const uint8_t *bytes, size_t size)
{
    for (size_t offset = 0; offset < size; offset += 3) {
        size_t left = size - offset;
        uint32_t group = 0;
        for (size_t byte = 0; byte < 3; byte++)
            group = group << 8 | (byte < left ? bytes[offset + byte] : 0);
        for (size_t digit = 0; digit < 4; digit++)
            sp_buffer_u8(text,
                         (uint8_t)(digit <= left ? alphabet[group >> (18 - 6 * digit) & 63] : '='));
    }
}

bool sp_base64_decode(struct sp_buffer *bytes, const char *text)
{
    uint32_t bits = 0;
    unsigned bit_count = 0;
    for (; *text; text++) {
        const char *digit = strchr(alphabet, *text);
        if (!digit && !strchr(" \t\r\n=", *text))
            return false;
        if (!digit)
            continue;
        bits = bits << 6 | (uint32_t)(digit - alphabet);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            sp_buffer_u8(bytes, (uint8_t)(bits >> bit_count));
        }
    }
    return true;
}
