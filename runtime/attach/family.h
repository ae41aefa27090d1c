/* The processes and threads that are to be sampled, as they come and go. */
#ifndef SP_ATTACH_FAMILY_H
#define SP_ATTACH_FAMILY_H

#include "attach/remote_space.h"
#include "attach/signal_mask.h"
#include "base/index.h"

struct sp_member {
    pid_t id;
    pid_t witness;  /* a thread that has not ended; 0 once all have */
    uint64_t image; /* see struct sp_task_outline */
    bool is_sampled;
    bool is_below_sampled; /* it, or an ancestor, has been sampled */
    bool has_been_refused;
    struct sp_remote_space space;
};

struct sp_member_thread {
    pid_t id;
    struct sp_member *member;
    bool is_timed;
    int clock; /* a task clock, or -1 */
    /* In its CPU time: */
    uint64_t cpu_time; /* when its timer was set */
    uint64_t due_time; /* of the next sample */
    uint64_t interval; /* that this sample stands for */
    uint64_t unaccounted_time;
    struct sp_signal_mask mask;
};

/* Starts zeroed but for the options.  A look frees and moves the items. */
struct sp_family {
    const struct sp_attach_options *options;
    SP_ARRAY(struct sp_member *) members;
    SP_ARRAY(struct sp_member_thread) threads; /* of the members that are sampled */
    struct sp_index member_places;
    struct sp_index thread_places;
    pid_t newest_id;
    sp_task_ids unborn; /* ids that were given out, but not yet listed */
    uint64_t next_sweep;
    unsigned complaint_count;
};

/* Brings the lists up to date. */
void sp_family_look(struct sp_family *family);

/* Null if it is not being sampled. */
struct sp_member_thread *sp_family_thread(struct sp_family *family, pid_t id);

/* Tells the notes, once, if there is a lasting reason why MEMBER cannot be sampled. */
bool sp_family_check(struct sp_family *family, struct sp_member *member);

void sp_family_stop_clock(struct sp_member_thread *thread);
void sp_family_destroy(struct sp_family *family);

#endif
