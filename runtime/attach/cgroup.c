#include "attach/cgroup.h"

#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

#define MOUNT_POINT "/sys/fs/cgroup"

enum {
    SHORT_CONTAINER_ID = 12 /* digits */
};

static FTS *open_tree(const char *directory)
{
    char *const roots[] = {(char *)directory, NULL};
    return fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
}

static const FTSENT *next_group(FTS *tree)
{
    const FTSENT *entry = tree ? fts_read(tree) : NULL;
    while (entry && entry->fts_info != FTS_D)
        entry = fts_read(tree);
    return entry;
}

static char *list_path(const char *directory)
{
    return sp_memory_format("%s/cgroup.procs", directory);
}

static bool is_group(const char *directory)
{
    char *path = list_path(directory);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

/* NAME without slashes at its ends, nor what is before the path in a line of /proc/PID/cgroup.  The
 * caller frees it. */
static char *trim_name(const char *name)
{
    const char *path = strstr(name, ":/");
    const char *start = path ? path + 1 : name;
    start += strspn(start, "/");
    size_t length = strlen(start);
    while (length && start[length - 1] == '/')
        length--;
    return sp_memory_format("%.*s", (int)length, start);
}

static bool has_name(const FTSENT *group, const char *name)
{
    size_t length = strlen(name);
    if (length >= SHORT_CONTAINER_ID && strspn(name, "0123456789abcdef") == length)
        return strstr(group->fts_name, name) && !strstr(group->fts_name, "conmon");
    if (length >= group->fts_pathlen)
        return false;
    const char *end = group->fts_path + group->fts_pathlen - length;
    return end[-1] == '/' && strcmp(end, name) == 0;
}

char *sp_cgroup_find(const char *name, struct sp_error *error)
{
    if (*name && is_group(name))
        return sp_memory_format("%s", name);
    /* The system's unit lies higher than a user's of the same name. */
    char *found = NULL;
    int depth = 0;
    char *trimmed = trim_name(name);
    FTS *tree = open_tree(MOUNT_POINT);
    for (const FTSENT *group; (group = next_group(tree));) {
        if (has_name(group, trimmed) && (!found || group->fts_level < depth)) {
            free(found);
            found = sp_memory_format("%s", group->fts_path);
            depth = group->fts_level;
        }
    }
    if (tree)
        fts_close(tree);
    free(trimmed);
    if (!found)
        sp_error_set(error,
                     "%s: no such control group under " MOUNT_POINT "; start the service, and give "
                     "its full name, as in app.service, or the path in /proc/PID/cgroup",
                     name);
    return found;
}

static void list_one_group(const char *directory, sp_task_ids *processes)
{
    char *path = list_path(directory);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return;
    for (char line[32]; fgets(line, sizeof line, file);) {
        /* One in another namespace of ids is listed as 0. */
        pid_t id = (pid_t)strtol(line, NULL, 10);
        if (id > 0)
            SP_ARRAY_PUSH(processes, id);
    }
    fclose(file);
}

void sp_cgroup_list(const char *directory, sp_task_ids *processes)
{
    FTS *tree = open_tree(directory);
    for (const FTSENT *group; (group = next_group(tree));)
        list_one_group(group->fts_path, processes);
    if (tree)
        fts_close(tree);
}
