/* What /proc tells of processes and threads.  Any of them can be gone at any time, so failure is no
 * error.  An id is that of a thread, and so may be that of a process. */
#ifndef SP_ATTACH_PROCFS_H
#define SP_ATTACH_PROCFS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/buffer.h"

typedef SP_ARRAY(pid_t) sp_task_ids;

struct sp_task_status {
    char name[32];
    char state; /* as ps shows it */
    pid_t process;
    pid_t parent;
    pid_t tracer;
    uid_t user;
    uint64_t sleep_count;
    /* Signals, with bit 0 for signal 1. */
    uint64_t pending; /* for the thread or its process */
    uint64_t blocked;
    uint64_t ignored; /* on request or by default */
    uint64_t caught;
    bool has_full_queue; /* or nearly so */
};

/* Cheaper to read than the status. */
struct sp_task_outline {
    bool has_ended;
    bool has_no_memory; /* it is ending, or belongs to the kernel */
    pid_t parent;
    pid_t session;
    uint64_t image; /* stays through fork(), changes with exec(); 0 if we may not know */
};

bool sp_procfs_status(pid_t id, struct sp_task_status *status);
bool sp_procfs_outline(pid_t id, struct sp_task_outline *outline);

/* Replaces CONTENTS with those of the file NAME in the task's directory. */
bool sp_procfs_read(pid_t id, const char *name, struct sp_buffer *contents);
int sp_procfs_open(pid_t id, const char *name, int flags);

/* The path of the program that it runs, which the caller frees; or null. */
char *sp_procfs_program(pid_t id);

bool sp_procfs_has_variable(pid_t id, const char *name);

/* Nanoseconds, as of the scheduler's last tick. */
uint64_t sp_procfs_cpu_time(pid_t id);

/* The id that was given out last. */
pid_t sp_procfs_newest_id(void);

/* A thread of PROCESS that has not ended, as its first may have; or 0. */
pid_t sp_procfs_live_thread(pid_t process);

/* The caller destroys these. */
sp_task_ids sp_procfs_processes(void);
sp_task_ids sp_procfs_threads(pid_t process);
sp_task_ids sp_procfs_children(pid_t process);

bool sp_task_ids_have(const sp_task_ids *ids, pid_t id);

#endif
