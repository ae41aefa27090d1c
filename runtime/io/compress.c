#include "io/compress.h"

#include <assert.h>
#include <zlib.h>

#include "base/memory.h"

/* Deflate cannot do better than 1,032 to 1. */
enum {
    BEST_RATIO = 1032
};

static void *allocate_for_zlib(void *context, unsigned count, unsigned size)
{
    (void)context;
    return sp_memory_resize(NULL, count, size);
}

void sp_compress_pack(struct sp_buffer *output, const void *bytes, size_t size)
{
    assert(size <= UINT32_MAX / 2);
    z_stream stream = {.zalloc = allocate_for_zlib};
    deflateInit(&stream, Z_DEFAULT_COMPRESSION);
    struct sp_buffer packed = {0};
    stream.next_in = (Bytef *)bytes;
    stream.avail_in = (uInt)size;
    stream.avail_out = (uInt)deflateBound(&stream, size);
    stream.next_out = sp_buffer_extend(&packed, stream.avail_out);
    deflate(&stream, Z_FINISH);
    sp_buffer_uleb(output, size);
    sp_buffer_uleb(output, stream.total_out);
    sp_buffer_bytes(output, packed.bytes, stream.total_out);
    deflateEnd(&stream);
    sp_buffer_destroy(&packed);
}

void sp_compress_unpack(struct sp_cursor *cursor, size_t limit, struct sp_buffer *output)
{
    uint64_t size = sp_cursor_uleb(cursor);
    uint64_t packed_size = sp_cursor_uleb(cursor);
    struct sp_cursor packed = sp_cursor_slice(cursor, packed_size);
    if (size > limit || size / BEST_RATIO > packed_size)
        sp_cursor_fail(&packed, "compressed data declares a size over the limit");
    if (!packed.failure) {
        uLongf unpacked_size = size;
        uint8_t *room = sp_buffer_extend(output, size);
        int status = uncompress(room, &unpacked_size, packed.bytes, packed.size);
        if (status != Z_OK || unpacked_size != size)
            sp_cursor_fail(&packed, "compressed data is damaged");
    }
    sp_cursor_join(cursor, &packed);
}
