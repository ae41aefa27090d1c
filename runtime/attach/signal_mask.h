/* Which signals a thread of another process blocks in its own code. */
#ifndef SP_ATTACH_SIGNAL_MASK_H
#define SP_ATTACH_SIGNAL_MASK_H

#include "attach/procfs.h"

/* Starts zeroed. */
struct sp_signal_mask {
    uint64_t ever_blocked;
    bool is_known;        /* one of the readings was of the thread's own mask */
    uint64_t sleep_count; /* at the last reading */
    bool is_in_doubt;     /* the last reading may not have been */
    unsigned doubt_count;
};

/* Returns whether MASK is known, if need be through STATUS.  That must have been read after a tick
 * of the thread's clock, which was set after the last call. */
bool sp_signal_mask_confirm(struct sp_signal_mask *mask, pid_t thread,
                            const struct sp_task_status *status);

/* Whether another tick should follow at once, before the thread can fall asleep.  True once for a
 * reading that was in doubt, but not for every one. */
bool sp_signal_mask_wants_reading(struct sp_signal_mask *mask);

#endif
