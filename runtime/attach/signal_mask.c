/* Some calls replace the mask while they wait, and /proc then shows the replacement.  So a thread
 * that blocks all signals and takes them with sigtimedwait() seems to block none, until it has
 * woken and got a processor.  A reading is believed only if the thread sleeps in another kind of
 * call, or has not slept since it was last in its own code. */
#include "attach/signal_mask.h"

#include <stdlib.h>
#include <sys/syscall.h>

#include "attach/parameters.h"
#include "base/memory.h"

enum {
    ARGUMENT_COUNT = 6
};

/* With the place of the argument that is null if the mask stays, from 1. */
static const struct {
    long number;
    size_t mask_argument;
} replacing_calls[] = {
    {SYS_rt_sigtimedwait, 1}, {SYS_rt_sigsuspend, 1},  {SYS_ppoll, 4},    {SYS_epoll_pwait, 5},
    {SYS_epoll_pwait2, 5},    {SYS_io_uring_enter, 5}, {SYS_pselect6, 6}, {SYS_io_pgetevents, 6},
};

/* TEXT has the number of a call and its arguments, -1 outside any call, or "running". */
static bool keeps_mask(const char *text)
{
    char *rest;
    long number = strtol(text, &rest, 10);
    if (rest == text)
        return false;
    uint64_t arguments[ARGUMENT_COUNT + 1] = {0};
    for (size_t place = 1; place <= ARGUMENT_COUNT; place++)
        arguments[place] = strtoull(rest, &rest, 16);
    for (size_t row = 0; row < SP_COUNT_OF(replacing_calls); row++) {
        if (replacing_calls[row].number == number)
            return !arguments[replacing_calls[row].mask_argument];
    }
    return true;
}

static bool sleeps_with_own_mask(pid_t thread)
{
    struct sp_buffer text = {0};
    bool verdict = sp_procfs_read(thread, "syscall", &text) && keeps_mask(sp_buffer_text(&text));
    sp_buffer_destroy(&text);
    return verdict;
}

/* It may have been on its way into a call, or out of one. */
static bool is_unchanged(pid_t thread, const struct sp_task_status *status)
{
    struct sp_task_status later;
    return sp_procfs_status(thread, &later) && later.state == status->state &&
           later.sleep_count == status->sleep_count && later.blocked == status->blocked;
}

bool sp_signal_mask_confirm(struct sp_signal_mask *mask, pid_t thread,
                            const struct sp_task_status *status)
{
    if (mask->is_known)
        return true;
    bool is_likely = status->state == 'R' ? status->sleep_count == mask->sleep_count
                                          : sleeps_with_own_mask(thread);
    mask->is_known = is_likely && is_unchanged(thread, status);
    mask->sleep_count = status->sleep_count;
    mask->is_in_doubt = !mask->is_known;
    return mask->is_known;
}

bool sp_signal_mask_wants_reading(struct sp_signal_mask *mask)
{
    bool was_in_doubt = mask->is_in_doubt;
    mask->is_in_doubt = false;
    return was_in_doubt && ++mask->doubt_count % SP_MOST_MASK_READINGS != 0;
}
