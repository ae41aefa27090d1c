#include "attach/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "sampler/system.h"

enum {
    PATH_SIZE = 128,
    READ_SIZE = 4096,
    QUEUE_MARGIN = 64
};

/* The fields of "stat", as proc(5) numbers them. */
enum stat_field {
    STATE = 3,
    PARENT = 4,
    SESSION = 6,
    MEMORY_SIZE = 23,
    START_OF_CODE = 26,
    END_OF_CODE = 27,
    START_OF_STACK = 28
};

static bool read_descriptor(int descriptor, struct sp_buffer *contents)
{
    contents->size = 0;
    if (descriptor < 0)
        return false;
    ssize_t length;
    do {
        length = read(descriptor, sp_buffer_extend(contents, READ_SIZE), READ_SIZE);
        contents->size -= READ_SIZE - (size_t)SP_MAX(length, 0);
    } while (length > 0);
    close(descriptor);
    return contents->size > 0;
}

int sp_procfs_open(pid_t id, const char *name, int flags)
{
    char *path = sp_memory_format("/proc/%d/%s", id, name);
    int descriptor = open(path, flags | O_CLOEXEC);
    free(path);
    return descriptor;
}

bool sp_procfs_read(pid_t id, const char *name, struct sp_buffer *contents)
{
    return read_descriptor(sp_procfs_open(id, name, O_RDONLY), contents);
}

/* What follows KEY and its white space; "" if it is missing. */
static const char *value_of(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    if (!found)
        return "";
    found += strlen(key);
    return found + strspn(found, " \t");
}

static uint64_t number_of(const char *text, const char *key, int base)
{
    return strtoull(value_of(text, key), NULL, base);
}

static void parse_signals(const char *text, struct sp_task_status *status)
{
    uint64_t ignored_by_default =
        sp_signal_bit(SIGCHLD) | sp_signal_bit(SIGURG) | sp_signal_bit(SIGWINCH);
    status->pending = number_of(text, "\nSigPnd:", 16) | number_of(text, "\nShdPnd:", 16);
    status->blocked = number_of(text, "\nSigBlk:", 16);
    status->caught = number_of(text, "\nSigCgt:", 16);
    status->ignored = number_of(text, "\nSigIgn:", 16) | (ignored_by_default & ~status->caught);
    const char *queue = value_of(text, "\nSigQ:");
    status->has_full_queue = strtoull(queue, NULL, 10) + QUEUE_MARGIN > number_of(queue, "/", 10);
}

static void parse_status(const char *text, struct sp_task_status *status)
{
    *status = (struct sp_task_status){
        .state = *value_of(text, "\nState:"),
        .process = (pid_t)number_of(text, "\nTgid:", 10),
        .parent = (pid_t)number_of(text, "\nPPid:", 10),
        .tracer = (pid_t)number_of(text, "\nTracerPid:", 10),
        .user = (uid_t)number_of(text, "\nUid:", 10),
        .sleep_count = number_of(text, "\nvoluntary_ctxt_switches:", 10),
    };
    const char *name = value_of(text, "Name:");
    size_t length = SP_MIN(strcspn(name, "\n"), sizeof status->name - 1);
    for (size_t place = 0; place < length; place++)
        status->name[place] = iscntrl((unsigned char)name[place]) ? '?' : name[place];
    parse_signals(text, status);
}

bool sp_procfs_status(pid_t id, struct sp_task_status *status)
{
    struct sp_buffer text = {0};
    bool exists = sp_procfs_read(id, "status", &text);
    parse_status(sp_buffer_text(&text), status);
    sp_buffer_destroy(&text);
    return exists;
}

/* REST starts with the state. */
static void parse_outline(const char *rest, struct sp_task_outline *outline)
{
    outline->has_ended = *rest == 'Z' || *rest == 'X';
    uint64_t fields[START_OF_STACK + 1] = {0};
    char *next = (char *)rest + 1;
    for (size_t field = STATE + 1; field < SP_COUNT_OF(fields); field++)
        fields[field] = strtoull(next, &next, 10);
    outline->has_no_memory = !fields[MEMORY_SIZE];
    outline->parent = (pid_t)fields[PARENT];
    outline->session = (pid_t)fields[SESSION];
    uint64_t code = sp_hash_mix(fields[START_OF_CODE], fields[END_OF_CODE]);
    if (fields[START_OF_CODE] && fields[START_OF_STACK])
        outline->image = sp_hash_mix(code, fields[START_OF_STACK]);
}

bool sp_procfs_outline(pid_t id, struct sp_task_outline *outline)
{
    /* The file of the whole process would add up the times of all its threads. */
    char name[PATH_SIZE];
    snprintf(name, sizeof name, "task/%d/stat", id);
    struct sp_buffer text = {0};
    sp_procfs_read(id, name, &text);
    const char *end_of_name = strrchr(sp_buffer_text(&text), ')');
    bool exists = end_of_name && end_of_name[1] && end_of_name[2];
    *outline = (struct sp_task_outline){.has_ended = true};
    if (exists)
        parse_outline(end_of_name + 2, outline);
    sp_buffer_destroy(&text);
    return exists;
}

char *sp_procfs_program(pid_t id)
{
    char link[PATH_SIZE];
    char target[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", id);
    ssize_t length = readlink(link, target, sizeof target);
    return length > 0 ? sp_memory_format("%.*s", (int)length, target) : NULL;
}

bool sp_procfs_has_variable(pid_t id, const char *name)
{
    struct sp_buffer variables = {0};
    sp_procfs_read(id, "environ", &variables);
    const char *text = sp_buffer_text(&variables);
    size_t length = strlen(name);
    bool is_set = false;
    for (size_t place = 0; place < variables.size && !is_set; place += strlen(text + place) + 1)
        is_set = strncmp(text + place, name, length) == 0 && text[place + length] == '=';
    sp_buffer_destroy(&variables);
    return is_set;
}

uint64_t sp_procfs_cpu_time(pid_t id)
{
    struct sp_buffer text = {0};
    sp_procfs_read(id, "schedstat", &text);
    uint64_t time = strtoull(sp_buffer_text(&text), NULL, 10);
    sp_buffer_destroy(&text);
    return time;
}

pid_t sp_procfs_newest_id(void)
{
    struct sp_buffer text = {0};
    read_descriptor(open("/proc/loadavg", O_RDONLY | O_CLOEXEC), &text);
    const char *last = strrchr(sp_buffer_text(&text), ' ');
    pid_t id = last ? (pid_t)strtol(last, NULL, 10) : 0;
    sp_buffer_destroy(&text);
    return id;
}

static sp_task_ids list_ids(const char *path)
{
    sp_task_ids ids = {0};
    DIR *directory = opendir(path);
    for (struct dirent *entry; directory && (entry = readdir(directory));) {
        if (isdigit((unsigned char)entry->d_name[0]))
            SP_ARRAY_PUSH(&ids, (pid_t)strtol(entry->d_name, NULL, 10));
    }
    if (directory)
        closedir(directory);
    return ids;
}

sp_task_ids sp_procfs_processes(void)
{
    return list_ids("/proc");
}

sp_task_ids sp_procfs_threads(pid_t process)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    return list_ids(path);
}

sp_task_ids sp_procfs_children(pid_t process)
{
    sp_task_ids ids = sp_procfs_processes();
    size_t kept = 0;
    for (size_t number = 0; number < ids.count; number++) {
        struct sp_task_outline outline;
        if (sp_procfs_outline(ids.items[number], &outline) && outline.parent == process)
            ids.items[kept++] = ids.items[number];
    }
    ids.count = kept;
    return ids;
}

pid_t sp_procfs_live_thread(pid_t process)
{
    sp_task_ids threads = sp_procfs_threads(process);
    pid_t found = 0;
    for (size_t number = 0; number < threads.count && !found; number++) {
        struct sp_task_outline outline;
        if (sp_procfs_outline(threads.items[number], &outline) && !outline.has_ended)
            found = threads.items[number];
    }
    SP_ARRAY_DESTROY(&threads);
    return found;
}

bool sp_task_ids_have(const sp_task_ids *ids, pid_t id)
{
    for (size_t number = 0; number < ids->count; number++) {
        if (ids->items[number] == id)
            return true;
    }
    return false;
}
