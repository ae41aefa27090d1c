/* The sampler may not print, and keeps no descriptor by which to notice that its file is gone.  So
 * what went wrong with a directory is worked out here, when somebody asks for the samples.
 *
 * Orders are plain writes into the table's header, which every sampled process has mapped. */
#include "collect/traces/live_table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "collect/traces/traces.h"

/* As realpath(), for a PATH whose last parts may be gone.  The caller frees the result. */
static char *resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved)
        return resolved;
    char *for_parent = sp_memory_format("%s", path);
    char *for_name = sp_memory_format("%s", path);
    const char *parent = dirname(for_parent);
    char *start = strcmp(parent, path) == 0 ? sp_memory_format("%s", path) : resolve(parent);
    resolved = sp_memory_format("%s/%s", strcmp(start, "/") == 0 ? "" : start, basename(for_name));
    free(start);
    free(for_name);
    free(for_parent);
    return resolved;
}

static bool has_line_ending(const char *path, const char *ending)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool is_found = false;
    while (!is_found && getline(&line, &capacity, file) > 0)
        is_found = strstr(line, ending) != NULL;
    free(line);
    fclose(file);
    return is_found;
}

bool sp_table_check_writers(const char *directory, struct sp_error *error)
{
    char *resolved = resolve(directory);
    char *ending = sp_memory_format(" %s/" SP_TABLE_NAME " (deleted)\n", resolved);
    glob_t maps = {0};
    glob("/proc/[0-9]*/maps", 0, NULL, &maps);
    unsigned long process = 0;
    for (size_t number = 0; !process && number < maps.gl_pathc; number++)
        if (has_line_ending(maps.gl_pathv[number], ending))
            process = strtoul(maps.gl_pathv[number] + strlen("/proc/"), NULL, 10);
    globfree(&maps);
    free(ending);
    free(resolved);
    return !process ||
           SP_FAIL(error,
                   "%s: the directory or its table was removed while process %lu was using it, and "
                   "that one's samples are lost; restart it, and next time start afresh with "
                   "'staleprof sampler reset'",
                   directory, process);
}

static bool explain_missing_directory(const char *directory, struct sp_error *error)
{
    char *resolved = resolve(directory);
    const char *parent = dirname(resolved);
    struct stat status;
    if (stat(parent, &status) != 0 || !S_ISDIR(status.st_mode) || access(parent, W_OK | X_OK) != 0)
        sp_error_set(error,
                     "%s: cannot read: it does not exist, and a sampler cannot create it, as %s is "
                     "%s; create it for the sampled program's user, and restart that",
                     directory, parent, errno == ENOENT ? "missing" : "no writable directory");
    else
        sp_error_set(error,
                     "%s: cannot read: it does not exist; if it is the sampler's directory, it was "
                     "removed, or no sampled program has run that could create it",
                     directory);
    free(resolved);
    return false;
}

static bool has_files(const char *path)
{
    DIR *directory = opendir(path);
    bool is_found = false;
    for (struct dirent *entry; directory && !is_found && (entry = readdir(directory));)
        is_found = entry->d_type == DT_REG && strcmp(entry->d_name, SP_TABLE_NAME) != 0;
    if (directory)
        closedir(directory);
    return is_found;
}

bool sp_table_explain_absence(const char *directory, struct sp_error *error)
{
    if (!sp_table_check_writers(directory, error))
        return false;
    struct stat status;
    if (stat(directory, &status) == 0 && !S_ISDIR(status.st_mode))
        return SP_FAIL(error,
                       "%s: it is not a directory; name the program's " SP_DIRECTORY_VARIABLE,
                       directory);
    if (access(directory, X_OK) != 0)
        return errno == EACCES ? SP_FAIL(error,
                                         "%s: cannot read: %s; run this as the sampled "
                                         "program's user",
                                         directory, strerror(errno))
                               : explain_missing_directory(directory, error);
    return SP_FAIL(error,
                   "%s: no samples, as no program has started the sampler here, or its table was "
                   "removed; it must be linked dynamically with glibc, keep LD_PRELOAD "
                   "and " SP_DIRECTORY_VARIABLE ", be able to write here, and have no low limit on "
                   "file size or address space%s",
                   directory,
                   has_files(directory) ? "; or, to read the files that are here, name each of them"
                                        : "");
}

static bool set_paused(int descriptor, uint16_t is_paused)
{
    return pwrite(descriptor, &is_paused, sizeof is_paused,
                  offsetof(struct sp_table_header, is_paused)) >= 0;
}

/* Slots beyond the number offered are never read, so the hole only gives the disk space back. */
static bool reset(int descriptor, const struct sp_table_header *header)
{
    off_t first = (off_t)sp_table_slot_offset(header->object_capacity, 0);
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, first,
              (off_t)header->slot_capacity * SP_SLOT_SIZE);
    static const struct sp_table_header zeros;
    size_t start = offsetof(struct sp_table_header, offered);
    return pwrite(descriptor, &zeros, sizeof zeros - start, (off_t)start) >= 0;
}

static bool carry_out(int descriptor, const char *path, enum sp_table_order order,
                      struct sp_table_header *header, struct sp_error *error)
{
    if (pread(descriptor, header, sizeof *header, 0) != sizeof *header)
        return SP_FAIL(error, "%s: the table is cut short; remove it, and restart the program",
                       path);
    if (!sp_bursts_check_header(header, path, error))
        return false;
    if (order == SP_TABLE_PAUSE && header->version == 1)
        return SP_FAIL(error, "%s: its sampler is too old to pause; restart the program", path);
    bool is_done = order == SP_TABLE_LOOK ||
                   (order == SP_TABLE_RESET ? reset(descriptor, header)
                                            : set_paused(descriptor, order == SP_TABLE_PAUSE));
    return (is_done && pread(descriptor, header, sizeof *header, 0) >= 0) ||
           SP_FAIL(error, "%s: cannot write: %s; check the free space", path, strerror(errno));
}

bool sp_table_control(const char *directory, enum sp_table_order order,
                      struct sp_table_header *header, struct sp_error *error)
{
    char *path = sp_memory_format("%s/" SP_TABLE_NAME, directory);
    int mode = order == SP_TABLE_LOOK ? O_RDONLY : O_RDWR;
    int descriptor = open(path, mode | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    bool is_done = descriptor >= 0 && carry_out(descriptor, path, order, header, error);
    if (descriptor >= 0)
        close(descriptor);
    else if (errno == ENOENT || errno == ENOTDIR)
        sp_table_explain_absence(directory, error);
    else
        sp_error_set(error, "%s: cannot open: %s; run this as the sampled program's user", path,
                     strerror(errno));
    free(path);
    return is_done;
}
