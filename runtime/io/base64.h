/* Bytes as text, in the base64 of RFC 4648. */
#ifndef SP_IO_BASE64_H
#define SP_IO_BASE64_H

#include <stdbool.h>

#include "base/buffer.h"

void sp_base64_encode(struct sp_buffer *text, const uint8_t *bytes, size_t size);

/* Appends what TEXT encodes.  White space and padding are passed over. */
bool sp_base64_decode(struct sp_buffer *bytes, const char *text);

#endif
