/* Gzipped inputs. */
#ifndef SP_IO_GZIP_H
#define SP_IO_GZIP_H

#include "io/file.h"
#include "io/stream.h"

/* sp_file_open() that also unpacks a gzipped file.  Large contents go to an unnamed file in $TMPDIR
 * and are mapped.  Past 8 MiB, data that grows more than a hundredfold is refused. */
bool sp_gzip_open(struct sp_file *file, const char *path, struct sp_error *error);

/* The same for an open stream from which nothing has been taken. */
bool sp_gzip_load(struct sp_file *file, struct sp_stream *stream, struct sp_error *error);

#endif
