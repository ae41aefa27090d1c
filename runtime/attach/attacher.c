/* Sampling from outside: the emulator needs only registers and memory, so it can run in the
 * recorder while a thread is stopped.  That reaches programs that are already running, or that
 * cannot load the library, and puts nothing into them.
 *
 *     family.c          finds the processes and threads, with procfs.c, cgroup.c and reach.c
 *     this file         gives each thread a clock, at the rate that the overhead allows
 *     tracer.c          stops a thread when its clock has ticked, with signal_mask.c
 *     remote_burst.c    runs the library's burst on copies of its pages
 *     remote_space.c    turns its addresses into those of ELF files
 *
 * The work is done in turns.  Each has a thread of its own, whose exit lets go of all it traces. */
#include "attach/attacher.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "attach/parameters.h"
#include "attach/precedence.h"
#include "attach/reach.h"
#include "attach/remote_burst.h"
#include "attach/task_clock.h"
#include "attach/tracer.h"
#include "base/memory.h"

struct sp_attacher {
    struct sp_attach_options options;
    struct sp_family family;
    struct sp_tracer tracer;
    struct sp_remote_burst *remote; /* once there is something to sample */
    bool has_failed;
    struct sp_precedence precedence;
    uint64_t random;
    uint64_t burst_cost; /* a running mean, for one slot */
    uint64_t next_look;
    uint64_t look_count;
    uint64_t stop_count;
    uint64_t longest_burst;
    bool lacks_clocks;
    /* The turn in hand. */
    pid_t turn_thread;
    const sigset_t *signals;
    siginfo_t *details;
    int signal;
};

static uint64_t random_below(struct sp_attacher *attacher, uint64_t limit)
{
    return sp_random_next(&attacher->random) % limit;
}

static uint64_t wanted_interval(const struct sp_attacher *attacher)
{
    double cost = (double)(SP_SIGNAL_COST + attacher->burst_cost);
    return (uint64_t)SP_MIN(cost / (attacher->options.overhead / 100), SP_LONGEST_INTERVAL);
}

static uint64_t look_period(const struct sp_attacher *attacher)
{
    if (!attacher->remote)
        return SP_USUAL_LOOK_PERIOD;
    return SP_MAX(SP_MIN(wanted_interval(attacher) / 2, SP_USUAL_LOOK_PERIOD),
                  SP_LEAST_LOOK_PERIOD);
}

/* The next sample is due after DELAY nanoseconds of the thread's CPU time. */
static void set_timer(struct sp_attacher *attacher, struct sp_member_thread *thread, uint64_t delay)
{
    thread->interval = wanted_interval(attacher);
    if (thread->clock >= 0 && !sp_task_clock_tick(thread->clock, SP_MAX(delay, SP_LEAST_LEAD)))
        sp_family_stop_clock(thread);
    uint64_t time = sp_procfs_cpu_time(thread->id);
    if (thread->is_timed && time > thread->cpu_time)
        thread->unaccounted_time += time - thread->cpu_time;
    thread->cpu_time = time;
    thread->due_time = time + delay;
    thread->is_timed = true;
}

/* The interval varies, so as not to keep step with the program. */
static void continue_timer(struct sp_attacher *attacher, struct sp_member_thread *thread)
{
    uint64_t interval = wanted_interval(attacher);
    set_timer(attacher, thread, interval / 2 + random_below(attacher, interval));
}

/* A tick can come after the exec() that has ended its clock, and start an aim that never strikes.
 */
static void open_clock(struct sp_attacher *attacher, struct sp_member_thread *thread)
{
    sp_family_stop_clock(thread);
    sp_tracer_cancel_strike(&attacher->tracer, thread->id);
    if (sp_reach_has_task_clock())
        thread->clock = sp_task_clock_open(thread->id);
}

/* A first sample is due at a random point of the interval, so that short threads get their share.
 * The thread is credited with the time that it may have run unseen. */
static void start_timer(struct sp_attacher *attacher, struct sp_member_thread *thread)
{
    sp_remote_burst_prepare(attacher->remote, &thread->member->space, thread->member->witness);
    open_clock(attacher, thread);
    uint64_t delay = random_below(attacher, wanted_interval(attacher));
    set_timer(attacher, thread, delay - SP_MIN(delay, look_period(attacher)));
}

static void take_sample(void *owner, struct sp_member_thread *thread)
{
    struct sp_attacher *attacher = owner;
    uint64_t start = sp_attach_now();
    /* Where ticks are coarse, longer bursts make up the rate. */
    uint64_t parts = SP_MAX(SP_MIN(thread->interval / wanted_interval(attacher), SP_MOST_PARTS), 1);
    bool has_burst = sp_remote_burst_take(attacher->remote, &thread->member->space, thread->id,
                                          (unsigned)parts, (uint32_t)thread->interval);
    uint64_t spent = sp_attach_now() - start;
    attacher->stop_count++;
    attacher->longest_burst = SP_MAX(attacher->longest_burst, spent);
    /* Far more than the usual means that we were kept from running. */
    spent = SP_MIN(spent, 4 * attacher->burst_cost * parts);
    if (has_burst)
        attacher->burst_cost = (attacher->burst_cost * 31 + spent / parts) / 32 + 1;
    continue_timer(attacher, thread);
    sp_remote_burst_account(attacher->remote,
                            thread->clock < 0 ? SP_TIMER_CPU_CLOCK : SP_TIMER_TASK_CLOCK,
                            thread->unaccounted_time, SP_SIGNAL_COST + spent);
    thread->unaccounted_time = 0;
}

/* There is no telling whether the clock has fired, so it is replaced. */
static void miss_sample(void *owner, struct sp_member_thread *thread)
{
    open_clock(owner, thread);
    continue_timer(owner, thread);
}

static bool aim(struct sp_attacher *attacher, struct sp_member_thread *thread)
{
    sp_remote_burst_prepare(attacher->remote, &thread->member->space, thread->id);
    uint64_t lead = SP_LEAST_LEAD + random_below(attacher, SP_MOST_LEAD - SP_LEAST_LEAD);
    return sp_tracer_aim(&attacher->tracer, thread, lead);
}

/* It can be the late tick of a clock that had the same descriptor. */
static void take_tick(struct sp_attacher *attacher, int clock, bool has_stopped)
{
    for (size_t number = 0; number < attacher->family.threads.count; number++) {
        struct sp_member_thread *thread = &attacher->family.threads.items[number];
        if (thread->clock != clock || sp_tracer_is_aiming(&attacher->tracer, thread->id) ||
            (has_stopped && aim(attacher, thread)))
            continue;
        if (sp_signal_mask_wants_reading(&thread->mask))
            set_timer(attacher, thread, SP_LEAST_LEAD);
        else
            miss_sample(attacher, thread);
    }
}

/* Without a clock, we ask.  Time that a thread has used before it fell asleep is passed over. */
static void poll_cpu_time(struct sp_attacher *attacher, struct sp_member_thread *thread)
{
    uint64_t time = sp_procfs_cpu_time(thread->id);
    if (time <= thread->due_time || sp_tracer_is_aiming(&attacher->tracer, thread->id))
        return;
    attacher->lacks_clocks = true;
    thread->interval = SP_MIN(time - thread->cpu_time, SP_LONGEST_INTERVAL);
    if (!aim(attacher, thread))
        continue_timer(attacher, thread);
}

/* Without address randomisation an exec() can pass unseen, and it ends the thread's clock. */
static void replace_dead_clock(struct sp_attacher *attacher, struct sp_member_thread *thread)
{
    uint64_t patience = SP_MAX(SP_OVERDUE_INTERVALS * thread->interval, SP_LEAST_PATIENCE);
    if (thread->clock >= 0 && sp_procfs_cpu_time(thread->id) > thread->due_time + patience)
        miss_sample(attacher, thread);
}

static bool open_table(struct sp_attacher *attacher)
{
    if (attacher->remote || attacher->has_failed)
        return attacher->remote != NULL;
    struct sp_error error;
    attacher->remote = sp_remote_burst_new(attacher->options.directory, &error);
    attacher->has_failed = !attacher->remote;
    if (attacher->has_failed)
        sp_notes_add(attacher->options.notes, "%s", error.message);
    /* Each thread takes a descriptor. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return attacher->remote != NULL;
}

static void look(struct sp_attacher *attacher)
{
    struct sp_family *family = &attacher->family;
    uint64_t start = sp_attach_time(CLOCK_THREAD_CPUTIME_ID);
    sp_family_look(family);
    for (size_t number = 0; number < family->threads.count && open_table(attacher); number++) {
        struct sp_member_thread *thread = &family->threads.items[number];
        if (!thread->is_timed)
            start_timer(attacher, thread);
        if (thread->clock < 0)
            poll_cpu_time(attacher, thread);
    }
    if (family->threads.count)
        replace_dead_clock(attacher,
                           &family->threads.items[attacher->look_count++ % family->threads.count]);
    /* Looking may take a share of a processor, as sampling does of the program's. */
    double rest = (double)(sp_attach_time(CLOCK_THREAD_CPUTIME_ID) - start) *
                  SP_MIN(100 / attacher->options.overhead, SP_LOOK_RESTS);
    attacher->next_look =
        sp_attach_now() + SP_MAX(look_period(attacher), (uint64_t)SP_MIN(rest, SP_LONGEST_TURN));
}

static int wait_until(uint64_t time, const sigset_t *signals, siginfo_t *details)
{
    uint64_t now = sp_attach_now();
    struct timespec delay = {.tv_nsec = time > now ? (long)(time - now) : 0};
    int signal = sigtimedwait(signals, details, &delay);
    return SP_MAX(signal, 0);
}

/* Returns whether it is of no concern to our caller. */
static bool take_own_signal(struct sp_attacher *attacher, const siginfo_t *details)
{
    if (details->si_signo == SIGCHLD)
        return details->si_code == CLD_TRAPPED || details->si_code == CLD_STOPPED;
    int clock = details->si_signo == SP_TICK_SIGNAL ? sp_task_clock_of(details) : -1;
    if (clock >= 0)
        take_tick(attacher, clock, sp_task_clock_has_stopped(details));
    return clock >= 0;
}

static void *take_turn(void *argument)
{
    struct sp_attacher *attacher = argument;
    attacher->turn_thread = gettid();
    sigset_t signals = *attacher->signals;
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SP_TICK_SIGNAL);
    uint64_t end = sp_attach_now() + SP_LONGEST_TURN;
    while (!attacher->signal && sp_attach_now() < end &&
           !sp_tracer_wants_to_let_go(&attacher->tracer)) {
        /* A look can take long, and must not keep a thread waiting. */
        uint64_t next_look = attacher->next_look;
        if (attacher->tracer.holds.count)
            next_look += SP_LEAST_LOOK_PERIOD;
        int signal = wait_until(SP_MIN(next_look, end), &signals, attacher->details);
        if (signal && !take_own_signal(attacher, attacher->details))
            attacher->signal = signal;
        sp_tracer_serve(&attacher->tracer);
        if (sp_attach_now() >= next_look && !sp_tracer_wants_to_let_go(&attacher->tracer))
            look(attacher);
    }
    sp_tracer_end_turn(&attacher->tracer);
    return NULL;
}

/* A thread can be joined a moment before the kernel lets go of what it traces. */
static void await_exit(const struct sp_attacher *attacher)
{
    while (attacher->remote && tgkill(getpid(), attacher->turn_thread, 0) == 0)
        nanosleep(&(struct timespec){.tv_nsec = SP_LEAST_LEAD}, NULL);
}

/* Job control takes effect between turns, or it would stop what we trace with us. */
static bool run_turn(struct sp_attacher *attacher)
{
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SP_TRACER_STACK_SIZE);
    pthread_t thread;
    bool is_started = pthread_create(&thread, &attributes, take_turn, attacher) == 0;
    if (is_started) {
        pthread_join(thread, NULL);
        await_exit(attacher);
    }
    pthread_attr_destroy(&attributes);
    sigaddset(&mask, SP_WATCHDOG_SIGNAL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return is_started;
}

int sp_attacher_wait(struct sp_attacher *attacher, const sigset_t *signals, siginfo_t *details)
{
    if (attacher) {
        if (attacher->remote)
            sp_precedence_take(&attacher->precedence);
        attacher->signals = signals;
        attacher->details = details;
        attacher->signal = 0;
        if (run_turn(attacher))
            return attacher->signal;
    }
    int signal = wait_until(sp_attach_now() + SP_LONGEST_TURN, signals, details);
    return signal == SP_TICK_SIGNAL && sp_task_clock_of(details) >= 0 ? 0 : signal;
}

struct sp_attacher *sp_attacher_new(const struct sp_attach_options *options)
{
    struct sp_attacher *attacher = SP_ALLOCATE(struct sp_attacher, 1);
    attacher->options = *options;
    attacher->family.options = &attacher->options;
    attacher->tracer = (struct sp_tracer){.family = &attacher->family,
                                          .calls = {take_sample, miss_sample, attacher}};
    attacher->random = sp_attach_now();
    attacher->burst_cost = SP_FIRST_REMOTE_BURST_COST;
    if (!options->has_own_children)
        look(attacher);
    return attacher;
}

bool sp_attacher_has_processes(const struct sp_attacher *attacher)
{
    return attacher->family.members.count && !attacher->has_failed;
}

bool sp_attacher_is_sampling(const struct sp_attacher *attacher)
{
    return attacher->family.threads.count && !attacher->has_failed;
}

bool sp_attacher_has_samples(const struct sp_attacher *attacher)
{
    return attacher->stop_count > 0;
}

const struct sp_open_object *sp_attacher_finish(struct sp_attacher *attacher,
                                                const struct sp_notes *notes, size_t *count)
{
    sp_family_destroy(&attacher->family);
    sp_precedence_give_back(&attacher->precedence);
    if (attacher->stop_count)
        sp_notes_add(notes, "attached: %llu stops of a thread; the longest burst took %.2f ms",
                     (unsigned long long)attacher->stop_count,
                     (double)attacher->longest_burst / 1e6);
    if (attacher->stop_count && attacher->lacks_clocks)
        sp_notes_add(notes, "threads had to be interrupted, as perf_event_open is not allowed; for "
                            "a better timer, set kernel.perf_event_paranoid to 2 or less");
    *count = 0;
    if (!attacher->remote)
        return NULL;
    const struct sp_object_registry *registry = sp_remote_burst_objects(attacher->remote);
    *count = registry->files.count;
    return registry->files.items;
}

void sp_attacher_free(struct sp_attacher *attacher)
{
    if (!attacher)
        return;
    sp_family_destroy(&attacher->family);
    sp_tracer_destroy(&attacher->tracer);
    sp_remote_burst_free(attacher->remote);
    free(attacher);
}
