/* Gzipped inputs. */
#include "io/compress.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MEMORY_LIMIT = 8 << 20,
    PIPE_LIMIT = 1 << 30, /* a device such as /dev/zero never ends */
};

static FILE *open_unnamed_file(void)
{
    int descriptor = sp_file_create_scratch();
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "w+") : NULL;
    if (descriptor >= 0 && !file)
        close(descriptor);
    return file;
}

static bool fail_to_spill(const struct sp_stream *stream, struct sp_error *error)
{
    return SP_FAIL(error,
                   "%s: cannot unpack into a temporary file: %s; set TMPDIR to a directory "
                   "with room",
                   stream->name, strerror(errno));
}

static bool spill(struct sp_file *file, struct sp_stream *stream, FILE *copy,
                  struct sp_error *error)
{
    while (sp_stream_fill(stream, 1)) {
        size_t size = stream->size;
        if (fwrite(sp_stream_take(stream, size), 1, size, copy) != size)
            return fail_to_spill(stream, error);
        if (!stream->is_gzipped && stream->position > PIPE_LIMIT)
            return SP_FAIL(error, "%s: more than 1 GiB came through a pipe; save it to a file",
                           stream->name);
    }
    if (!sp_stream_check(stream, error))
        return false;
    void *bytes = fflush(copy) == 0
                      ? mmap(NULL, stream->position, PROT_READ, MAP_PRIVATE, fileno(copy), 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return fail_to_spill(stream, error);
    *file = (struct sp_file){.bytes = bytes,
                             .size = stream->position,
                             .is_mapped = true,
                             .packed_size = sp_stream_packed_size(stream)};
    return true;
}

bool sp_gzip_load(struct sp_file *file, struct sp_stream *stream, struct sp_error *error)
{
    *file = (struct sp_file){0};
    if (stream->is_regular_file && !stream->is_gzipped)
        return sp_file_open(file, stream->name, error);
    if (sp_stream_fill(stream, MEMORY_LIMIT)) {
        FILE *copy = open_unnamed_file();
        bool is_loaded = copy ? spill(file, stream, copy, error) : fail_to_spill(stream, error);
        if (copy)
            fclose(copy);
        return is_loaded;
    }
    if (!sp_stream_check(stream, error))
        return false;
    struct sp_buffer contents = {0};
    sp_buffer_bytes(&contents, stream->at, stream->size);
    *file = (struct sp_file){.bytes = contents.bytes,
                             .size = contents.size,
                             .packed_size = sp_stream_packed_size(stream)};
    return true;
}

bool sp_gzip_open(struct sp_file *file, const char *path, struct sp_error *error)
{
    *file = (struct sp_file){0};
    struct sp_stream stream;
    bool is_loaded = sp_stream_open(&stream, path, error) && sp_gzip_load(file, &stream, error);
    sp_stream_close(&stream);
    return is_loaded;
}
