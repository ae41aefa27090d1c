#include "base/gzip.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/memory.h"

enum {
    PIECE_SIZE = 1 << 16,
    MEMORY_LIMIT = 8 << 20, /* unpacked bytes held in memory, and allowed at any ratio */
    RATIO_LIMIT = 100,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
};

struct unpacker {
    const struct sp_file *packed;
    const char *path;
    z_stream stream;
    struct sp_buffer pending; /* not yet in the spill file */
    FILE *spill;
    size_t size;
};

static bool starts_member(const uint8_t *bytes, size_t size)
{
    return size >= 2 && bytes[0] == 0x1f && bytes[1] == 0x8b;
}

static FILE *open_unnamed_file(void)
{
    const char *directory = getenv("TMPDIR");
    char *path =
        sp_memory_format("%s/staleprof-XXXXXX", directory && *directory ? directory : "/tmp");
    int descriptor = mkstemp(path);
    FILE *file = NULL;
    if (descriptor >= 0) {
        unlink(path);
        file = fdopen(descriptor, "w+");
        if (!file)
            close(descriptor);
    }
    free(path);
    return file;
}

static bool fail_to_spill(const struct unpacker *unpacker, struct sp_error *error)
{
    return SP_FAIL(error,
                   "%s: cannot unpack into a temporary file: %s; set TMPDIR to a directory "
                   "with room",
                   unpacker->path, strerror(errno));
}

static bool spill(struct unpacker *unpacker, struct sp_error *error)
{
    struct sp_buffer *pending = &unpacker->pending;
    if (!unpacker->spill)
        unpacker->spill = open_unnamed_file();
    if (!unpacker->spill ||
        fwrite(pending->bytes, 1, pending->size, unpacker->spill) != pending->size ||
        fflush(unpacker->spill) != 0)
        return fail_to_spill(unpacker, error);
    pending->size = 0;
    return true;
}

/* Unpacks the next piece; returns zlib's status. */
static int inflate_piece(struct unpacker *unpacker, size_t *position)
{
    z_stream *stream = &unpacker->stream;
    stream->next_in = (Bytef *)unpacker->packed->bytes + *position;
    stream->avail_in = (uInt)SP_MIN(unpacker->packed->size - *position, PIECE_SIZE);
    stream->next_out = sp_buffer_extend(&unpacker->pending, PIECE_SIZE);
    stream->avail_out = PIECE_SIZE;
    int status = inflate(stream, Z_NO_FLUSH);
    *position = (size_t)(stream->next_in - unpacker->packed->bytes);
    unpacker->pending.size -= stream->avail_out;
    unpacker->size += PIECE_SIZE - stream->avail_out;
    return status;
}

static bool inflate_members(struct unpacker *unpacker, struct sp_error *error)
{
    const struct sp_file *packed = unpacker->packed;
    for (size_t position = 0;;) {
        int status = inflate_piece(unpacker, &position);
        if (status != Z_OK && status != Z_STREAM_END)
            return SP_FAIL(error, "%s: offset %zu: the gzip data is %s; fetch the file again",
                           unpacker->path, position,
                           status == Z_BUF_ERROR ? "truncated" : "damaged");
        if (unpacker->size > MEMORY_LIMIT && unpacker->size / RATIO_LIMIT > position)
            return SP_FAIL(error,
                           "%s: offset %zu: the gzip data grows more than %d-fold, which is over "
                           "the limit; unpack it with gunzip if you trust it",
                           unpacker->path, position, RATIO_LIMIT);
        if (unpacker->pending.size > MEMORY_LIMIT && !spill(unpacker, error))
            return false;
        if (status != Z_STREAM_END)
            continue;
        /* Like gzip, read members that follow one another and ignore padding. */
        if (!starts_member(packed->bytes + position, packed->size - position))
            return true;
        inflateReset(&unpacker->stream);
    }
}

static bool hand_over(struct unpacker *unpacker, struct sp_file *file, struct sp_error *error)
{
    if (!unpacker->spill) {
        *file = (struct sp_file){.bytes = unpacker->pending.bytes, .size = unpacker->size};
        unpacker->pending = (struct sp_buffer){0};
        return true;
    }
    if (!spill(unpacker, error))
        return false;
    void *bytes = mmap(NULL, unpacker->size, PROT_READ, MAP_PRIVATE, fileno(unpacker->spill), 0);
    if (bytes == MAP_FAILED)
        return fail_to_spill(unpacker, error);
    *file = (struct sp_file){.bytes = bytes, .size = unpacker->size, .is_mapped = true};
    return true;
}

bool sp_gzip_open(struct sp_file *file, const char *path, struct sp_error *error)
{
    if (!sp_file_open(file, path, error))
        return false;
    if (!starts_member(file->bytes, file->size))
        return true;
    struct sp_file packed = *file;
    *file = (struct sp_file){0};
    struct unpacker unpacker = {.packed = &packed, .path = path};
    bool unpacked = inflateInit2(&unpacker.stream, GZIP_WINDOW_BITS) == Z_OK
                        ? inflate_members(&unpacker, error) && hand_over(&unpacker, file, error)
                        : SP_FAIL(error, "%s: no memory to unpack it; free some", path);
    inflateEnd(&unpacker.stream);
    if (unpacker.spill)
        fclose(unpacker.spill);
    sp_buffer_release(&unpacker.pending);
    sp_file_close(&packed);
    return unpacked;
}
