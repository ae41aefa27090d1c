#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"

/* What cannot be mapped is held in memory, and a device such as /dev/zero never ends. */
enum {
    STREAM_LIMIT = 1 << 30
};

static bool read_stream(struct sp_file *file, int descriptor)
{
    struct sp_buffer contents = {0};
    uint8_t piece[1 << 16];
    ssize_t length;
    while ((length = TEMP_FAILURE_RETRY(read(descriptor, piece, sizeof piece))) > 0) {
        if (contents.size >= STREAM_LIMIT) {
            errno = EFBIG;
            break;
        }
        sp_buffer_bytes(&contents, piece, (size_t)length);
    }
    *file = (struct sp_file){.bytes = contents.bytes, .size = contents.size};
    return length == 0;
}

static bool load(struct sp_file *file, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return read_stream(file, descriptor);
    size_t size = (size_t)status.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return false;
    *file = (struct sp_file){.bytes = bytes, .size = size, .is_mapped = true};
    return true;
}

bool sp_file_open(struct sp_file *file, const char *path, struct sp_error *error)
{
    *file = (struct sp_file){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool loaded = descriptor >= 0 && load(file, descriptor);
    if (!loaded) {
        sp_error_set(error, "%s: cannot read: %s; check the path and its permissions", path,
                     strerror(errno));
        sp_file_close(file);
    }
    if (descriptor >= 0)
        close(descriptor);
    return loaded;
}

void sp_file_close(struct sp_file *file)
{
    if (file->is_mapped)
        munmap((void *)file->bytes, file->size);
    else
        free((void *)file->bytes);
    *file = (struct sp_file){0};
}

static bool write_and_close(int descriptor, const uint8_t *bytes, size_t size)
{
    if (descriptor < 0)
        return false;
    while (size) {
        ssize_t length = TEMP_FAILURE_RETRY(write(descriptor, bytes, size));
        if (length < 0)
            break;
        bytes += length;
        size -= (size_t)length;
    }
    return close(descriptor) == 0 && size == 0;
}

/* Not mkstemp(), which ignores the umask. */
static int create_beside(const char *path, unsigned mode, char **temporary)
{
    for (unsigned attempt = 0;; attempt++) {
        *temporary = sp_memory_format("%s.%ld-%u.tmp", path, (long)getpid(), attempt);
        int descriptor = open(*temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
        free(*temporary);
    }
}

static bool write_and_rename(const char *path, const void *bytes, size_t size, unsigned mode)
{
    char *temporary;
    int descriptor = create_beside(path, mode, &temporary);
    bool written = write_and_close(descriptor, bytes, size) && rename(temporary, path) == 0;
    int cause = errno;
    if (!written && descriptor >= 0)
        unlink(temporary);
    free(temporary);
    errno = cause;
    return written;
}

bool sp_file_replace(const char *path, const void *bytes, size_t size, unsigned mode,
                     struct sp_error *error)
{
    struct stat status;
    char *resolved = realpath(path, NULL);
    bool written;
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        written = write_and_close(dup(STDOUT_FILENO), bytes, size);
    else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        written = write_and_close(open(path, O_WRONLY | O_CLOEXEC), bytes, size);
    else
        written = write_and_rename(resolved ? resolved : path, bytes, size, mode);
    if (!written)
        sp_error_set(error, "%s: cannot write: %s; check the directory and its free space", path,
                     strerror(errno));
    free(resolved);
    return written;
}

const char *sp_file_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
