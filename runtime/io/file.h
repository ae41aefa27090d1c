/* Whole files in, and whole files out. */
#ifndef SP_IO_FILE_H
#define SP_IO_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct sp_file {
    const uint8_t *bytes;
    size_t size;
    bool is_mapped;
    uint64_t packed_size; /* of the gzip data that it came from, or zero */
};

/* Maps a regular file, or reads a pipe to its end. */
bool sp_file_open(struct sp_file *file, const char *path, struct sp_error *error);

/* Accepts a zeroed or already closed file. */
void sp_file_close(struct sp_file *file);

/* Writes beside PATH and renames, so that a failure or a signal leaves an old file whole and no
 * other behind.  The umask applies to MODE.  A symbolic link is followed, and a device or pipe is
 * written directly.  So is standard output, as "-" or "/dev/stdout", even when it leads to a file.
 */
bool sp_file_replace(const char *path, const void *bytes, size_t size, unsigned mode,
                     struct sp_error *error);

/* The errno with which that is bound to fail, or 0. */
int sp_file_foresee_failure(const char *path);

/* The remedy for the errno CAUSE of work on a file. */
const char *sp_file_remedy(int cause);

/* $TMPDIR, or its default. */
const char *sp_file_temporary_directory(void);

/* The descriptor of an empty file there that has no name, or -1 with errno set. */
int sp_file_create_scratch(void);

/* What follows the last slash. */
const char *sp_file_base_name(const char *path);

#endif
