/* Counts the threads of a command that are ready to run, from /proc. */
#include "cli/compare/activity.h"

#include <dirent.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"
#include "cli/compare/parameters.h"

typedef SP_ARRAY(long) process_list;

/* The caller frees the line.  Null if it is empty, or the thread has ended. */
static char *read_thread_file(const char *threads, const char *thread, const char *name)
{
    char *path = sp_memory_format("%s/%s/%s", threads, thread, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return NULL;
    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, file) < 0) {
        free(line);
        line = NULL;
    }
    fclose(file);
    return line;
}

static bool is_ready(const char *threads, const char *thread)
{
    char *status = read_thread_file(threads, thread, "stat");
    const char *end_of_name = status ? strrchr(status, ')') : NULL;
    bool is_running = end_of_name && strncmp(end_of_name, ") R", strlen(") R")) == 0;
    free(status);
    return is_running;
}

static void add_children(process_list *pending, const char *threads, const char *thread)
{
    char *children = read_thread_file(threads, thread, "children");
    char *rest = children;
    for (long child; rest && (child = strtol(rest, &rest, 10)) > 0;)
        SP_ARRAY_PUSH(pending, child);
    free(children);
}

static unsigned count_ready_threads(long process, process_list *pending)
{
    char *threads = sp_memory_format("/proc/%ld/task", process);
    DIR *directory = opendir(threads);
    unsigned count = 0;
    for (struct dirent *entry; directory && (entry = readdir(directory));) {
        if (entry->d_name[0] == '.')
            continue;
        count += is_ready(threads, entry->d_name);
        add_children(pending, threads, entry->d_name);
    }
    if (directory)
        closedir(directory);
    free(threads);
    return count;
}

void sp_activity_look(struct sp_activity *activity, pid_t process)
{
    process_list pending = {0};
    SP_ARRAY_PUSH(&pending, process);
    unsigned count = 0;
    while (pending.count)
        count += count_ready_threads(pending.items[--pending.count], &pending);
    SP_ARRAY_DESTROY(&pending);
    activity->looks++;
    activity->idle_looks += count == 0;
    activity->ready_threads += count;
}

double sp_activity_cores(const struct sp_activity *activity)
{
    uint64_t busy_looks = activity->looks - activity->idle_looks;
    if (busy_looks < sp_compare_parameters.looks_for_share)
        return 0;
    return (double)activity->ready_threads / (double)busy_looks;
}

double sp_activity_waiting_share(const struct sp_activity *activity)
{
    if (activity->looks < sp_compare_parameters.looks_for_share)
        return 0;
    return (double)activity->idle_looks / (double)activity->looks;
}
