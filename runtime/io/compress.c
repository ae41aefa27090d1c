#include "io/compress.h"

#include <assert.h>
#include <zlib.h>

#include "base/memory.h"

enum {
    BEST_RATIO = 1032, /* deflate cannot do better */
    /* As deflateInit2() takes them. */
    DEFAULT_MEMORY_LEVEL = 8,
    WITH_GZIP_HEADER = 16
};

static void *allocate_for_zlib(void *context, unsigned count, unsigned size)
{
    (void)context;
    return sp_memory_resize(NULL, count, size);
}

static void append_deflated(struct sp_buffer *output, const void *bytes, size_t size,
                            int window_bits)
{
    assert(size <= UINT32_MAX / 2);
    z_stream stream = {.zalloc = allocate_for_zlib};
    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits, DEFAULT_MEMORY_LEVEL,
                 Z_DEFAULT_STRATEGY);
    stream.next_in = (Bytef *)bytes;
    stream.avail_in = (uInt)size;
    stream.avail_out = (uInt)deflateBound(&stream, size);
    stream.next_out = sp_buffer_extend(output, stream.avail_out);
    deflate(&stream, Z_FINISH);
    output->size -= stream.avail_out;
    deflateEnd(&stream);
}

void sp_compress_pack(struct sp_buffer *output, const void *bytes, size_t size)
{
    struct sp_buffer packed = {0};
    append_deflated(&packed, bytes, size, MAX_WBITS);
    sp_buffer_uleb(output, size);
    sp_buffer_uleb(output, packed.size);
    sp_buffer_bytes(output, packed.bytes, packed.size);
    sp_buffer_destroy(&packed);
}

void sp_compress_gzip(struct sp_buffer *output, const void *bytes, size_t size)
{
    append_deflated(output, bytes, size, MAX_WBITS + WITH_GZIP_HEADER);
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
