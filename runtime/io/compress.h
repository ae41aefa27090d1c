/* zlib streams whose unpacked size is stored beside them, and gzipped files. */
#ifndef SP_IO_COMPRESS_H
#define SP_IO_COMPRESS_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "io/file.h"
#include "io/stream.h"

/* Appends "uleb unpacked size, uleb packed size, zlib stream". */
void sp_compress_pack(struct sp_buffer *output, const void *bytes, size_t size);

/* Appends a gzip file, whose header has neither a name nor a time. */
void sp_compress_gzip(struct sp_buffer *output, const void *bytes, size_t size);

/* Reads what sp_compress_pack() wrote and appends the unpacked bytes to OUTPUT.  The cursor fails
 * on a damaged stream, or on one that declares more than LIMIT bytes. */
void sp_compress_unpack(struct sp_cursor *cursor, size_t limit, struct sp_buffer *output);

/* sp_file_open() that also unpacks a gzipped file.  Large contents go to an unnamed file in $TMPDIR
 * and are mapped.  Past 8 MiB, data that grows more than a hundredfold is refused. */
bool sp_gzip_open(struct sp_file *file, const char *path, struct sp_error *error);

/* The same for an open stream from which nothing has been taken. */
bool sp_gzip_load(struct sp_file *file, struct sp_stream *stream, struct sp_error *error);

#endif
