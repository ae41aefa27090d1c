#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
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

const char *sp_file_remedy(int cause)
{
    switch (cause) {
    case ENOENT:
    case ENOTDIR:
    case ELOOP:
        return "check the path";
    case EACCES:
    case EPERM:
        return "check the permissions";
    case EISDIR:
        return "name a file";
    case ENOSPC:
    case EDQUOT:
        return "free some space";
    default:
        return "mend that, and try again";
    }
}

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
        sp_error_set(error, "%s: cannot read: %s; %s", path, strerror(errno),
                     sp_file_remedy(errno));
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

/* For as long as a temporary file has a name.  Returns the mask to go back to. */
static sigset_t hold_signals(void)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    return old;
}

/* The caller frees it. */
static char *directory_of(const char *path)
{
    return sp_memory_format("%.*s.", (int)(sp_file_base_name(path) - path), path);
}

/* A file that vanishes however we end.  Some file systems, NFS among them, have none. */
static int create_unnamed_beside(const char *path, unsigned mode)
{
    char *directory = directory_of(path);
    int descriptor = open(directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    free(directory);
    return descriptor;
}

static bool give_name(int unnamed, const char *name)
{
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", unnamed);
    return unnamed >= 0 && linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/* Not mkstemp(), which ignores the umask. */
static char *unused_name_beside(const char *path)
{
    for (unsigned attempt = 0;; attempt++) {
        char *name = sp_memory_format("%s.%ld-%u.tmp", path, (long)getpid(), attempt);
        struct stat status;
        if (lstat(name, &status) != 0)
            return name;
        free(name);
    }
}

/* Only rename() replaces a file in one step, so even UNNAMED needs a name for a moment.  Where it
 * cannot get one, the bytes are written under that name. */
static bool put_in_place(const char *path, int unnamed, const void *bytes, size_t size,
                         unsigned mode)
{
    char *temporary = unused_name_beside(path);
    sigset_t mask = hold_signals();
    bool is_linked = give_name(unnamed, temporary);
    int named = is_linked ? -1 : open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool is_placed =
        (is_linked || write_and_close(named, bytes, size)) && rename(temporary, path) == 0;
    int cause = errno;
    if (!is_placed && (is_linked || named >= 0))
        unlink(temporary);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    free(temporary);
    errno = cause;
    return is_placed;
}

static bool write_and_rename(const char *path, const void *bytes, size_t size, unsigned mode)
{
    int unnamed = create_unnamed_beside(path, mode);
    if (unnamed < 0)
        return put_in_place(path, unnamed, bytes, size, mode);
    /* Closing a duplicate brings out the errors that a file system reports late. */
    bool written = write_and_close(dup(unnamed), bytes, size) &&
                   put_in_place(path, unnamed, bytes, size, mode);
    int cause = errno;
    close(unnamed);
    errno = cause;
    return written;
}

static bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static int obstacle_to_writing(const char *path)
{
    return eaccess(path, W_OK) == 0 ? 0 : errno;
}

int sp_file_foresee_failure(const char *path)
{
    if (is_standard_output(path))
        return 0;
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : obstacle_to_writing(path);
    char *resolved = realpath(path, NULL);
    char *directory = directory_of(resolved ? resolved : path);
    int cause = *path ? obstacle_to_writing(directory) : ENOENT;
    free(directory);
    free(resolved);
    return cause;
}

bool sp_file_replace(const char *path, const void *bytes, size_t size, unsigned mode,
                     struct sp_error *error)
{
    struct stat status;
    char *resolved = realpath(path, NULL);
    bool written;
    if (is_standard_output(path))
        written = write_and_close(dup(STDOUT_FILENO), bytes, size);
    else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        written = write_and_close(open(path, O_WRONLY | O_CLOEXEC), bytes, size);
    else
        written = write_and_rename(resolved ? resolved : path, bytes, size, mode);
    if (!written)
        sp_error_set(error, "%s: cannot write: %s; %s", path, strerror(errno),
                     sp_file_remedy(errno));
    free(resolved);
    return written;
}

const char *sp_file_temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

int sp_file_create_scratch(void)
{
    char *path = sp_memory_format("%s/staleprof-XXXXXX", sp_file_temporary_directory());
    sigset_t mask = hold_signals();
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    free(path);
    return descriptor;
}

const char *sp_file_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
