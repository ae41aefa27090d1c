/* zlib streams whose unpacked size is stored beside them. */
#ifndef SP_IO_COMPRESS_H
#define SP_IO_COMPRESS_H

#include "base/buffer.h"
#include "base/cursor.h"

/* Appends "uleb unpacked size, uleb packed size, zlib stream". */
void sp_compress_pack(struct sp_buffer *output, const void *bytes, size_t size);

/* Reads what sp_compress_pack() wrote and appends the unpacked bytes to OUTPUT.  The cursor fails
 * on a damaged stream, or on one that declares more than LIMIT bytes. */
void sp_compress_unpack(struct sp_cursor *cursor, size_t limit, struct sp_buffer *output);

#endif
