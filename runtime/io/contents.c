#include "io/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/file.h"

struct change {
    const char *path;
    struct stat status;
    const struct sp_buffer *contents;
    char *copy; /* the path of the new contents, with all the attributes of the old */
    bool keeps_copy;
    const char *step; /* what failed, for the message */
};

static bool fail_to(struct change *change, const char *step)
{
    change->step = step;
    return false;
}

static bool write_contents(int descriptor, const struct sp_buffer *contents)
{
    for (size_t done = 0; done < contents->size;) {
        ssize_t length = write(descriptor, contents->bytes + done, contents->size - done);
        if (length < 0)
            return false;
        done += (size_t)length;
    }
    return ftruncate(descriptor, (off_t)contents->size) == 0;
}

static bool copy_extended_attributes(const char *from, const char *to)
{
    char *names = SP_ALLOCATE(char, XATTR_LIST_MAX);
    char *value = SP_ALLOCATE(char, XATTR_SIZE_MAX);
    ssize_t length = listxattr(from, names, XATTR_LIST_MAX);
    bool is_copied = length >= 0 || errno == ENOTSUP;
    for (char *name = names; is_copied && name - names < length; name += strlen(name) + 1) {
        ssize_t size = getxattr(from, name, value, XATTR_SIZE_MAX);
        is_copied = size >= 0 && setxattr(to, name, value, (size_t)size, 0) == 0;
    }
    free(names);
    free(value);
    return is_copied;
}

/* In this order, since writing and a change of owner clear capabilities and set-user-ID bits. */
static bool fill_copy(struct change *change, int descriptor)
{
    if (!write_contents(descriptor, change->contents))
        return fail_to(change, "write");
    if (fchown(descriptor, change->status.st_uid, change->status.st_gid) != 0)
        return fail_to(change, "keep its owner");
    /* The directory may have passed on an access list that the old file lacks. */
    fremovexattr(descriptor, "system.posix_acl_access");
    if (!copy_extended_attributes(change->path, change->copy))
        return fail_to(change, "keep its extended attributes");
    return fchmod(descriptor, change->status.st_mode & ALLPERMS) == 0 ||
           fail_to(change, "keep its mode");
}

static char *name_beside(const char *path)
{
    return sp_memory_format("%.*s.staleprof-XXXXXX", (int)(sp_file_base_name(path) - path), path);
}

/* All new links are made before the first old one is replaced, so that a directory which cannot be
 * written to leaves the old ones together. */
static bool replace_links(struct change *change, const char *const *links, size_t count)
{
    char **temporaries = SP_ALLOCATE(char *, count);
    size_t made = 0;
    bool is_well = true;
    for (; is_well && made < count; made += is_well) {
        const char *base = sp_file_base_name(links[made]);
        temporaries[made] = sp_memory_format("%.*s%s-%zu", (int)(base - links[made]), links[made],
                                             sp_file_base_name(change->copy), made);
        is_well = count == 1 || link(change->copy, temporaries[made]) == 0;
    }
    for (size_t number = 0; is_well && number < count; number++)
        is_well = rename(count == 1 ? change->copy : temporaries[number], links[number]) == 0;
    int cause = errno;
    for (size_t number = 0; number < count; number++) {
        if (!is_well && number < made)
            unlink(temporaries[number]);
        free(temporaries[number]);
    }
    free((void *)temporaries);
    errno = cause;
    return is_well || fail_to(change, "replace it");
}

static bool write_through(struct change *change)
{
    mode_t mode = change->status.st_mode & ALLPERMS;
    if (!(mode & S_IWUSR))
        chmod(change->path, mode | S_IWUSR);
    int descriptor = open(change->path, O_WRONLY | O_CLOEXEC);
    change->keeps_copy = descriptor >= 0;
    bool is_written = descriptor >= 0 && write_contents(descriptor, change->contents);
    if (descriptor >= 0 && close(descriptor) != 0)
        is_written = false;
    is_written = is_written && copy_extended_attributes(change->copy, change->path);
    int cause = errno;
    chmod(change->path, mode);
    errno = cause;
    change->keeps_copy &= !is_written;
    return is_written || fail_to(change, "write to it, as its other hard links need");
}

static bool carry_out(struct change *change, const char *const *links, size_t count)
{
    int descriptor =
        stat(change->path, &change->status) == 0 ? mkostemp(change->copy, O_CLOEXEC) : -1;
    if (descriptor < 0)
        return fail_to(change, "make a file beside it");
    bool is_well = fill_copy(change, descriptor);
    if (close(descriptor) != 0)
        is_well = fail_to(change, "write");
    if (is_well)
        is_well = change->status.st_nlink > count ? write_through(change)
                                                  : replace_links(change, links, count);
    int cause = errno;
    if (!change->keeps_copy)
        unlink(change->copy);
    errno = cause;
    return is_well;
}

bool sp_file_change_contents(const char *const *links, size_t link_count,
                             const struct sp_buffer *contents, struct sp_error *error)
{
    struct change change = {.path = links[0], .contents = contents, .copy = name_beside(links[0])};
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    bool is_changed = carry_out(&change, links, link_count);
    if (!is_changed)
        sp_error_set(error, "%s: cannot %s: %s; %s%s", change.path, change.step, strerror(errno),
                     change.keeps_copy ? "its whole new contents are in " : "it is unchanged",
                     change.keeps_copy ? change.copy : "");
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    free(change.copy);
    return is_changed;
}
