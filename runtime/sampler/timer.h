/* The timer that interrupts one thread as it uses CPU time. */
#ifndef SP_SAMPLER_TIMER_H
#define SP_SAMPLER_TIMER_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "sampler/table.h"

struct sp_timer {
    enum sp_timer_kind kind;
    bool has_cpu_clock;
    bool is_task_clock_refused;
    int cpu_clock;     /* the kernel's timer id */
    void *task_clock;  /* the mapping that keeps the perf event alive */
    uint32_t interval; /* nanoseconds of CPU time between signals */
    uint32_t parts;    /* slots to fill for each signal */
    uint32_t signals;  /* that the perf event was allowed */
    uint64_t rest_end; /* no burst starts before this time */
};

/* OVERHEAD is a percentage. */
void sp_timer_configure(double overhead);

/* Both are for the calling thread.  Starting and continuing need all signals blocked. */
void sp_timer_start(struct sp_timer *timer);
void sp_timer_stop(struct sp_timer *timer);

/* Whether a signal comes from a timer rather than from glibc. */
bool sp_timer_sent(const siginfo_t *details);

/* The CPU time of a burst that lasted ELAPSED nanoseconds.  Asking the kernel for it would run the
 * scheduler, which on a busy machine costs the program more than the burst does. */
uint64_t sp_timer_cost(const struct sp_timer *timer, uint64_t elapsed);

/* Sets when the next burst may start, after one that ran from START to END. */
void sp_timer_rest(struct sp_timer *timer, uint64_t start, uint64_t end, bool has_stalled);

/* After each signal, whose burst took SPENT nanoseconds, or 0 if there was none: changes timer or
 * rate if it is time.
 */
void sp_timer_continue(struct sp_timer *timer, const siginfo_t *details, uint64_t spent);

/* In place of that while sampling is paused: the next signal comes only after a long while. */
void sp_timer_idle(struct sp_timer *timer);

#endif
