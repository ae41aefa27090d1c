/* Samples other processes from outside, into the same table as the library. */
#ifndef SP_ATTACH_ATTACHER_H
#define SP_ATTACH_ATTACHER_H

#include <signal.h>
#include <time.h>

#include "attach/procfs.h"
#include "base/error.h"
#include "sampler/table.h"

struct sp_attacher;

struct sp_attach_options {
    const char *directory; /* of the table */
    double overhead;       /* percent */
    /* Whom to sample, each with its descendants. */
    sp_task_ids processes;
    const char *cgroup;    /* a directory, or null */
    bool has_own_children; /* but for STRANGERS */
    sp_task_ids strangers;
    bool leaves_glibc_alone; /* as the library samples those programs */
    const struct sp_notes *notes;
};

/* A file that a sampled process has run, which may have no name that we can reach. */
struct sp_open_object {
    struct sp_table_object object;
    uint16_t number; /* in the table */
    int descriptor;
};

/* What OPTIONS points to must outlive the last wait.  The caller must have blocked SIGCHLD and the
 * real-time signals.  A child that is started later would inherit a raised priority and limit on
 * descriptors. */
struct sp_attacher *sp_attacher_new(const struct sp_attach_options *options);
void sp_attacher_free(struct sp_attacher *attacher);

/* Samples for a moment, or until one of SIGNALS comes, which are blocked.  Returns that or 0, and
 * may swallow a SIGCHLD.  Between calls no thread is traced.  A null ATTACHER only waits. */
int sp_attacher_wait(struct sp_attacher *attacher, const sigset_t *signals, siginfo_t *details);

/* Whether any is left, and whether any of those can be sampled. */
bool sp_attacher_has_processes(const struct sp_attacher *attacher);
bool sp_attacher_is_sampling(const struct sp_attacher *attacher);

bool sp_attacher_has_samples(const struct sp_attacher *attacher);

/* Stops all timers, and tells the notes of the pauses.  The files last as long as ATTACHER. */
const struct sp_open_object *sp_attacher_finish(struct sp_attacher *attacher,
                                                const struct sp_notes *notes, size_t *count);

/* Nanoseconds. */
static inline uint64_t sp_attach_time(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static inline uint64_t sp_attach_now(void)
{
    return sp_attach_time(CLOCK_MONOTONIC);
}

#endif
