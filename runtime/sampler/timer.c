/* Two timers, neither of which interrupts a system call.
 *
 * perf's task clock has any rate and leaves out time in the kernel, but is slow to set up.  The
 * thread's CPU clock is cheap, but fires only on the kernel's tick.  A thread's first sample is due
 * at a random point of the interval, so that short threads get their share.  Unless that point is
 * very near, the thread waits for it on the CPU clock, and only then moves to the task clock.
 * Where perf is forbidden it stays, and longer bursts make up the rate.
 *
 * The program never sees a descriptor: the event is opened by a passing thread that has a
 * descriptor table of its own, and is kept alive by a mapping. */
#include "sampler/timer.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/perf_event.h>
#include <sched.h>

#include "base/array.h"
#include "sampler/system.h"

static double share;  /* of the program's own time that sampling may take */
static uint64_t tick; /* nanoseconds */
static _Atomic uint64_t burst_cost = SP_FIRST_BURST_COST; /* a running mean, for one slot */

void sp_timer_configure(double overhead)
{
    struct timespec resolution = {0};
    SP_SYSTEM(clock_getres, CLOCK_MONOTONIC_COARSE, &resolution);
    tick = SP_MAX((uint64_t)resolution.tv_nsec, 1000000);
    share = overhead / 100;
}

/* The time in a handler counts toward the next signal. */
static uint64_t wanted_interval(void)
{
    double cost = (double)(SP_SIGNAL_COST + burst_cost);
    return (uint64_t)SP_MIN(cost / share + cost, SP_LONGEST_INTERVAL);
}

struct event_request {
    long thread;
    uint64_t interval;
    uint32_t signals;
    void *mapping;
};

static void open_event(void *argument)
{
    struct event_request *request = argument;
    if (SP_SYSTEM(close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) < 0)
        return;
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER0,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = request->interval,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        /* The mapping can outlast an exec(), and the signal would kill the new program.  A kernel
         * before 5.13 refuses this, and so gets the CPU clock. */
        .remove_on_exec = true,
    };
    long event = SP_SYSTEM(perf_event_open, &attributes, request->thread, -1, -1, 0);
    if (event < 0)
        return;
    struct f_owner_ex receiver = {.type = F_OWNER_TID, .pid = (pid_t)request->thread};
    long mapping = -1;
    if (SP_SYSTEM(fcntl, event, F_SETOWN_EX, &receiver) == 0 &&
        SP_SYSTEM(fcntl, event, F_SETSIG, SP_TIMER_SIGNAL) == 0 &&
        SP_SYSTEM(fcntl, event, F_SETFL, O_ASYNC) == 0)
        mapping = SP_SYSTEM(mmap, 0, sp_host_page_size(), PROT_READ, MAP_SHARED, event, 0);
    if (mapping >= 0 && SP_SYSTEM(ioctl, event, PERF_EVENT_IOC_REFRESH, request->signals) == 0)
        request->mapping = (void *)mapping;
    else if (mapping >= 0)
        SP_SYSTEM(munmap, mapping, sp_host_page_size());
    SP_SYSTEM(close, event);
}

/* A kernel that allows the call gets as far as finding that it has no argument. */
static bool may_use_perf(void)
{
    return !sp_system_is_filtered() && sp_system_limit(RLIMIT_SIGPENDING) >= SP_LEAST_QUEUE_LIMIT &&
           SP_SYSTEM(perf_event_open, NULL) == -EFAULT;
}

/* A debugger is not told of the thread, which it would take for the child of a vfork(). */
static void open_event_in_thread(struct event_request *request)
{
    long thread =
        sp_call_in_thread(request, open_event,
                          CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                              CLONE_SYSVSEM | CLONE_VFORK | CLONE_UNTRACED);
    /* We wake before it is quite gone, and unshare() and setns() refuse a process with threads. */
    long process = SP_SYSTEM(getpid, 0);
    for (int turn = 0; turn < SP_MOST_YIELDS && SP_SYSTEM(tgkill, process, thread, 0) == 0; turn++)
        SP_SYSTEM(sched_yield, 0);
}

static bool start_task_clock(struct sp_timer *timer, uint64_t interval, uint32_t signals)
{
    struct event_request request = {SP_SYSTEM(gettid, 0), interval, signals, NULL};
    if (!timer->is_task_clock_refused && may_use_perf())
        open_event_in_thread(&request);
    timer->is_task_clock_refused = !request.mapping;
    if (!request.mapping)
        return false;
    sp_timer_stop(timer);
    timer->kind = SP_TIMER_TASK_CLOCK;
    timer->task_clock = request.mapping;
    timer->signals = signals;
    timer->interval = (uint32_t)wanted_interval();
    timer->parts = 1;
    return true;
}

/* Fires once, at the first tick after DELAY nanoseconds. */
static void arm_cpu_clock(struct sp_timer *timer, uint64_t delay)
{
    if (!timer->has_cpu_clock) {
        sp_timer_stop(timer);
        timer->has_cpu_clock =
            sp_system_create_timer(CLOCK_THREAD_CPUTIME_ID, 0, &timer->cpu_clock);
    }
    uint64_t interval = SP_MAX(wanted_interval() / tick, 1) * tick;
    double budget = (double)interval * share / (1 + share) - SP_SIGNAL_COST;
    timer->kind = SP_TIMER_CPU_CLOCK;
    timer->interval = (uint32_t)interval;
    timer->parts = (uint32_t)SP_MAX(SP_MIN(budget / (double)burst_cost, SP_MOST_PARTS), 1);
    struct itimerspec setting = {.it_value.tv_nsec = (long)delay};
    if (timer->has_cpu_clock)
        SP_SYSTEM(timer_settime, timer->cpu_clock, 0, &setting, NULL);
}

void sp_timer_start(struct sp_timer *timer)
{
    *timer = (struct sp_timer){0};
    uint64_t interval = wanted_interval();
    uint64_t random = sp_hash_mix(sp_system_time(CLOCK_MONOTONIC), 0);
    uint64_t delay = random % interval;
    if (delay < SP_NEAR_DELAY && start_task_clock(timer, delay + SP_LEAST_DELAY, 1))
        return;
    if (!timer->is_task_clock_refused && may_use_perf()) {
        /* The tick comes half its length late, on average. */
        arm_cpu_clock(timer, SP_MAX(delay, SP_NEAR_DELAY + tick / 2) - tick / 2);
        timer->interval = (uint32_t)interval;
        timer->parts = 1;
    } else {
        arm_cpu_clock(timer, random % SP_MAX(interval / tick, 1) * tick + SP_LEAST_DELAY);
    }
}

void sp_timer_stop(struct sp_timer *timer)
{
    if (timer->has_cpu_clock)
        SP_SYSTEM(timer_delete, timer->cpu_clock);
    if (timer->task_clock)
        SP_SYSTEM(munmap, timer->task_clock, sp_host_page_size());
    timer->has_cpu_clock = false;
    timer->task_clock = NULL;
}

bool sp_timer_sent(const siginfo_t *details)
{
    return details->si_code == SI_TIMER || details->si_code == POLL_IN ||
           details->si_code == POLL_HUP;
}

uint64_t sp_timer_cost(const struct sp_timer *timer, uint64_t elapsed)
{
    /* Far more than the usual means that another thread ran in between. */
    uint64_t usual = burst_cost * timer->parts;
    return elapsed > 4 * usual + SP_SHORTEST_TURN ? usual : elapsed;
}

void sp_timer_rest(struct sp_timer *timer, uint64_t start, uint64_t end, bool has_stalled)
{
    /* A signal that waited for the end of the burst would see the same future again.  A stall takes
     * no CPU time, but must fit the overhead too. */
    uint64_t stall = SP_MIN(end - start, SP_LONGEST_STALL);
    uint64_t rest = has_stalled ? (uint64_t)((double)stall / share) : timer->interval / 8;
    timer->rest_end = SP_MAX(timer->rest_end, end + rest);
}

void sp_timer_continue(struct sp_timer *timer, const siginfo_t *details, uint64_t spent)
{
    if (spent)
        burst_cost = (burst_cost * 31 + spent / timer->parts) / 32 + 1;
    uint32_t signals = SP_MIN(SP_MAX(2 * timer->signals, SP_FIRST_SIGNALS), SP_MOST_SIGNALS);
    if (details->si_code != POLL_IN && !start_task_clock(timer, wanted_interval(), signals))
        arm_cpu_clock(timer, timer->interval > tick ? timer->interval - tick / 2 : SP_LEAST_DELAY);
}

void sp_timer_idle(struct sp_timer *timer)
{
    arm_cpu_clock(timer, SP_PAUSED_INTERVAL);
}
