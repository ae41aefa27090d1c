#include "io/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/array.h"
#include "base/memory.h"
#include "io/file.h"

enum {
    PIECE_SIZE = 1 << 16,
    GROWTH_ALLOWANCE = 8 << 20,
    DEFAULT_GROWTH_LIMIT = 100,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
};

struct sp_stream_source {
    int descriptor;
    bool is_within_member;
    const char *remedy;
    z_stream inflater; /* its input is what is left of PIECE, also without gzip */
    uint64_t read_size;
    struct sp_buffer window;
    uint8_t piece[PIECE_SIZE];
};

bool sp_stream_is_bomb(const struct sp_stream *stream, uint64_t unpacked, uint64_t packed)
{
    return unpacked > GROWTH_ALLOWANCE && unpacked / stream->growth_limit > packed;
}

static size_t fail(struct sp_stream *stream, const char *cause, const char *remedy)
{
    if (!stream->failure) {
        stream->failure = cause;
        stream->source->remedy = remedy;
    }
    return 0;
}

static uint64_t packed_position(const struct sp_stream_source *source)
{
    return source->read_size - source->inflater.avail_in;
}

uint64_t sp_stream_packed_size(const struct sp_stream *stream)
{
    return stream->is_gzipped ? packed_position(stream->source) : 0;
}

bool sp_stream_check(const struct sp_stream *stream, struct sp_error *error)
{
    const struct sp_stream_source *source = stream->source;
    if (!stream->failure)
        return true;
    if (!source->read_size)
        return SP_FAIL(error, "%s: cannot read: %s; %s", stream->name, stream->failure,
                       source->remedy);
    return SP_FAIL(error, "%s: offset %" PRIu64 ": %s; %s", stream->name, packed_position(source),
                   stream->failure, source->remedy);
}

static size_t fail_with_errno(struct sp_stream *stream)
{
    return fail(stream, strerror(errno), sp_file_remedy(errno));
}

static size_t read_some(struct sp_stream *stream, uint8_t *room, size_t size)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(stream->source->descriptor, room, size));
    if (count < 0)
        return fail_with_errno(stream);
    stream->source->read_size += (uint64_t)count;
    return (size_t)count;
}

/* Makes the piece hold at least SIZE unread bytes. */
static bool fill_piece(struct sp_stream *stream, size_t size)
{
    struct sp_stream_source *source = stream->source;
    z_stream *inflater = &source->inflater;
    while (inflater->avail_in < size) {
        inflater->next_in = memmove(source->piece, inflater->next_in, inflater->avail_in);
        size_t count =
            read_some(stream, source->piece + inflater->avail_in, PIECE_SIZE - inflater->avail_in);
        if (!count)
            return false;
        inflater->avail_in += (uInt)count;
    }
    return true;
}

static bool starts_member(struct sp_stream *stream)
{
    return fill_piece(stream, 2) && memcmp(stream->source->inflater.next_in, "\x1f\x8b", 2) == 0;
}

static size_t produce_plain(struct sp_stream *stream, uint8_t *room)
{
    z_stream *inflater = &stream->source->inflater;
    size_t count = inflater->avail_in;
    if (!count)
        return read_some(stream, room, PIECE_SIZE);
    memcpy(room, inflater->next_in, count);
    inflater->avail_in = 0;
    return count;
}

/* Like gzip, this reads members that follow one another and ignores padding. */
static size_t produce_unpacked(struct sp_stream *stream, uint8_t *room)
{
    struct sp_stream_source *source = stream->source;
    z_stream *inflater = &source->inflater;
    inflater->next_out = room;
    inflater->avail_out = PIECE_SIZE;
    while (inflater->avail_out == PIECE_SIZE) {
        if (!source->is_within_member && (!starts_member(stream) || inflateReset(inflater) != Z_OK))
            return 0;
        fill_piece(stream, 1);
        int status = inflate(inflater, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            return fail(stream,
                        status == Z_BUF_ERROR ? "the gzip data is truncated"
                                              : "the gzip data is damaged",
                        "fetch the file again");
        source->is_within_member = status == Z_OK;
    }
    if (sp_stream_is_bomb(stream, stream->position + stream->size, packed_position(source)))
        return fail(stream, "the gzip data grows by a factor that is over the limit",
                    "unpack it with gunzip if you trust it");
    return PIECE_SIZE - inflater->avail_out;
}

struct sp_stream sp_stream_of_bytes(const uint8_t *bytes, size_t size, const char *name)
{
    const uint8_t *start = bytes ? bytes : (const uint8_t *)"";
    return (struct sp_stream){.at = start,
                              .size = size,
                              .name = name,
                              .growth_limit = DEFAULT_GROWTH_LIMIT,
                              .memory = start,
                              .memory_size = size};
}

bool sp_stream_open(struct sp_stream *stream, const char *path, struct sp_error *error)
{
    *stream = sp_stream_of_bytes(NULL, 0, path);
    struct sp_stream_source *source = stream->source = SP_ALLOCATE(struct sp_stream_source, 1);
    source->inflater.next_in = source->piece;
    source->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0) {
        fail_with_errno(stream);
    } else {
        stream->is_gzipped = starts_member(stream);
        stream->is_regular_file = S_ISREG(status.st_mode);
    }
    if (stream->is_gzipped && inflateInit2(&source->inflater, GZIP_WINDOW_BITS) != Z_OK)
        fail(stream, "there is no memory to unpack it", "free some");
    if (sp_stream_check(stream, error))
        return true;
    sp_stream_close(stream);
    return false;
}

void sp_stream_close(struct sp_stream *stream)
{
    struct sp_stream_source *source = stream->source;
    if (!source)
        return;
    if (stream->is_gzipped)
        inflateEnd(&source->inflater);
    if (source->descriptor >= 0)
        close(source->descriptor);
    sp_buffer_destroy(&source->window);
    free(source);
    stream->source = NULL;
}

/* Appends a piece to the window, which must start where its buffer does. */
static bool fetch(struct sp_stream *stream)
{
    struct sp_buffer *window = &stream->source->window;
    if (window->size < stream->size + PIECE_SIZE)
        sp_buffer_extend(window, stream->size + PIECE_SIZE - window->size);
    stream->at = window->bytes;
    uint8_t *room = window->bytes + stream->size;
    size_t count =
        stream->is_gzipped ? produce_unpacked(stream, room) : produce_plain(stream, room);
    stream->size += count;
    return count;
}

bool sp_stream_fill(struct sp_stream *stream, size_t size)
{
    if (stream->size < size && stream->source && !stream->failure) {
        if (stream->size)
            stream->at = memmove(stream->source->window.bytes, stream->at, stream->size);
        while (stream->size < size && fetch(stream))
            continue;
    }
    return stream->size >= size;
}

static bool rewind_stream(struct sp_stream *stream)
{
    struct sp_stream_source *source = stream->source;
    if (source) {
        if (lseek(source->descriptor, 0, SEEK_SET) != 0)
            return false;
        source->read_size = 0;
        source->inflater.avail_in = 0;
        source->is_within_member = false;
    }
    stream->at = stream->memory;
    stream->size = stream->memory_size;
    stream->position = 0;
    return true;
}

bool sp_stream_seek(struct sp_stream *stream, uint64_t position)
{
    if (position < stream->position && !rewind_stream(stream))
        return false;
    while (stream->position < position && sp_stream_fill(stream, 1))
        sp_stream_take(stream, SP_MIN(stream->size, position - stream->position));
    return stream->position == position;
}
