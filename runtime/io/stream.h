/* Input that may be too large to hold: a file or pipe, gzipped or not, seen through a window. */
#ifndef SP_IO_STREAM_H
#define SP_IO_STREAM_H

#include "base/buffer.h"
#include "base/error.h"

struct sp_stream {
    const uint8_t *at; /* the window: bytes that were fetched and not yet taken */
    size_t size;
    uint64_t position; /* of AT in the unpacked input */
    const char *name;
    const char *failure; /* why the input ended early; null if it did not */
    bool is_regular_file;
    bool is_gzipped;
    uint32_t growth_limit; /* for sp_stream_is_bomb(); 100 unless the reader raises it */
    const uint8_t *memory; /* all of the input, if it was given as bytes */
    size_t memory_size;
    struct sp_stream_source *source;
};

/* PATH, BYTES and NAME must outlive the stream. */
bool sp_stream_open(struct sp_stream *stream, const char *path, struct sp_error *error);
struct sp_stream sp_stream_of_bytes(const uint8_t *bytes, size_t size, const char *name);
void sp_stream_close(struct sp_stream *stream);

/* Makes the window hold at least SIZE bytes, or else all that is left and returns false. */
bool sp_stream_fill(struct sp_stream *stream, size_t size);

/* Takes SIZE bytes, which must be in the window.  They stay valid until the next fill or seek. */
static inline const uint8_t *sp_stream_take(struct sp_stream *stream, size_t size)
{
    const uint8_t *bytes = stream->at;
    stream->at += size;
    stream->size -= size;
    stream->position += size;
    return bytes;
}

/* False past the end, and backwards in a pipe. */
bool sp_stream_seek(struct sp_stream *stream, uint64_t position);

/* The bytes of gzip data unpacked so far; zero if the input is not gzipped. */
uint64_t sp_stream_packed_size(const struct sp_stream *stream);

/* Whether UNPACKED bytes are over 8 MiB, and more than the growth limit times PACKED ones. */
bool sp_stream_is_bomb(const struct sp_stream *stream, uint64_t unpacked, uint64_t packed);

/* True while all is well; otherwise sets "NAME: offset N: CAUSE; REMEDY". */
bool sp_stream_check(const struct sp_stream *stream, struct sp_error *error);

#endif
