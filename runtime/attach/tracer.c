/* A tracer is not invisible.  Asking a thread to stop cuts its system call short, even to detach
 * from it.  A traced thread is woken by signals that it ignores, waits for us at every other, and
 * cannot be debugged.  So a thread is traced only for one sample:
 *
 *     its clock ticks   ->  we seize it, and set the clock to send it a signal very soon
 *     the clock strikes ->  that is only ever in its own code; it stops, and we run ahead of it
 *     we detach         ->  without the signal
 *
 * If we are killed the kernel detaches, and the clock goes with our descriptors.  A signal that is
 * under way then arrives, so it is one that does nothing.  We only peek at the program's own
 * signals, since the kernel would drop one that a dead tracer had waited for.
 *
 * If the thread falls asleep first, the only silent way to detach is for the tracing thread to
 * exit.  Hence the turns.  Until then a signal that it ignores can wake it, and we have the kernel
 * repeat the call.  Such a signal, sent to a process whose first thread we have stopped, wakes
 * another instead; so those are traced too meanwhile, as guards. */
#include "attach/tracer.h"

#include <pthread.h>
#include <setjmp.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "attach/parameters.h"
#include "attach/task_clock.h"
#include "base/memory.h"
#include "sampler/system.h"

enum {
    /* glibc and Go catch this in a program with threads, and musl may.  None lets the program block
     * it, and each handler does nothing unless its own library has sent it. */
    THREAD_LIBRARY_SIGNAL = 33,
    EVENT_SHIFT = 8 /* in the status of a stop, above the signal */
};

static sigjmp_buf way_out_of_seizure;

static struct sp_hold *find_hold(const struct sp_tracer *tracer, pid_t thread)
{
    for (size_t number = 0; number < tracer->holds.count; number++) {
        if (tracer->holds.items[number].thread == thread)
            return &tracer->holds.items[number];
    }
    return NULL;
}

static bool is_awaited(const struct sp_hold *hold)
{
    return hold->role != SP_HOLD_GUARD;
}

static bool is_busy(const struct sp_hold *hold)
{
    return is_awaited(hold) || hold->is_stopped;
}

bool sp_tracer_is_aiming(const struct sp_tracer *tracer, pid_t thread)
{
    const struct sp_hold *hold = find_hold(tracer, thread);
    return hold && is_awaited(hold);
}

static size_t count_aims(const struct sp_tracer *tracer)
{
    size_t count = 0;
    for (size_t number = 0; number < tracer->holds.count; number++)
        count += is_busy(&tracer->holds.items[number]);
    return count;
}

/* Whether HOLD is a first thread, and another of its process is traced and not stopped. */
static bool has_guard(const struct sp_tracer *tracer, const struct sp_hold *hold)
{
    for (size_t number = 0; hold->thread == hold->process && number < tracer->holds.count;
         number++) {
        const struct sp_hold *other = &tracer->holds.items[number];
        if (other != hold && other->process == hold->process && !other->is_stopped)
            return true;
    }
    return false;
}

static void leave_seizure(int signal)
{
    siglongjmp(way_out_of_seizure, signal);
}

static void set_watchdog(struct sp_tracer *tracer, long delay)
{
    if (!tracer->has_watchdog) {
        sigaction(SP_WATCHDOG_SIGNAL, &(struct sigaction){.sa_handler = leave_seizure}, NULL);
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SP_WATCHDOG_SIGNAL};
        tracer->has_watchdog = timer_create(CLOCK_MONOTONIC, &event, &tracer->watchdog) == 0;
    }
    if (tracer->has_watchdog)
        timer_settime(tracer->watchdog, 0, &(struct itimerspec){.it_value.tv_nsec = delay}, NULL);
}

/* A seizure waits for an exec() in the process, which may be waiting for us to let go of another
 * thread.  The watchdog ends that. */
static bool seize_watched(struct sp_tracer *tracer, pid_t thread)
{
    sigset_t watchdog;
    sigemptyset(&watchdog);
    sigaddset(&watchdog, SP_WATCHDOG_SIGNAL);
    if (sigsetjmp(way_out_of_seizure, true)) {
        tracer->must_let_go = true;
        return false;
    }
    pthread_sigmask(SIG_UNBLOCK, &watchdog, NULL);
    bool is_seized = ptrace(PTRACE_SEIZE, thread, NULL, (long)PTRACE_O_TRACEEXEC) == 0;
    pthread_sigmask(SIG_BLOCK, &watchdog, NULL);
    return is_seized;
}

static bool seize(struct sp_tracer *tracer, const struct sp_member_thread *thread)
{
    if (find_hold(tracer, thread->id))
        return true;
    if (tracer->must_let_go || !seize_watched(tracer, thread->id))
        return false;
    *SP_ARRAY_ADD(&tracer->holds) =
        (struct sp_hold){.thread = thread->id, .process = thread->member->id};
    return true;
}

static void post_guards(struct sp_tracer *tracer, const struct sp_member_thread *first)
{
    const struct sp_family *family = tracer->family;
    size_t guards = 0;
    for (size_t number = 0; number < family->threads.count && guards < SP_MOST_GUARDS; number++) {
        const struct sp_member_thread *thread = &family->threads.items[number];
        if (thread->member == first->member && thread != first)
            guards += seize(tracer, thread);
    }
}

static bool seize_with_guards(struct sp_tracer *tracer, const struct sp_member_thread *thread)
{
    set_watchdog(tracer, SP_LONGEST_SEIZURE);
    if (thread->id == thread->member->id)
        post_guards(tracer, thread);
    bool is_seized = seize(tracer, thread);
    set_watchdog(tracer, 0);
    return is_seized;
}

/* A signal that the thread will take at once, and that would do nothing; or 0. */
static int choose_signal(struct sp_member_thread *thread, const struct sp_task_status *status)
{
    uint64_t reserved = sp_signal_bit(THREAD_LIBRARY_SIGNAL);
    /* Only the C library blocks that one, and only for a moment. */
    if (!(status->blocked & reserved))
        thread->mask.ever_blocked |= status->blocked;
    /* The kernel makes SIGIO of what it cannot queue. */
    if (thread->clock < 0 || !sp_task_clock_may_strike(status->user) || status->has_full_queue)
        return 0;
    if (status->caught & reserved & ~status->blocked)
        return THREAD_LIBRARY_SIGNAL;
    static const int ignored_by_default[] = {SIGURG, SIGWINCH};
    uint64_t usable = status->ignored & ~status->blocked & ~thread->mask.ever_blocked;
    for (size_t number = 0; number < SP_COUNT_OF(ignored_by_default); number++) {
        if (usable & sp_signal_bit(ignored_by_default[number]))
            return ignored_by_default[number];
    }
    return 0;
}

/* Without a signal all we can do is to interrupt a thread that is running.  It may be in a system
 * call, but has not waited there yet, so repeating the call does not prolong a timeout. */
static bool may_interrupt(const struct sp_member_thread *thread,
                          const struct sp_task_status *status)
{
    uint64_t reserved = sp_signal_bit(THREAD_LIBRARY_SIGNAL);
    bool has_signal_soon = thread->clock >= 0 && status->caught & status->blocked & reserved;
    return status->state == 'R' && !has_signal_soon;
}

static bool may_stop(struct sp_member_thread *thread, const struct sp_task_status *status,
                     int signal)
{
    if (!signal)
        return may_interrupt(thread, status);
    return signal == THREAD_LIBRARY_SIGNAL ||
           sp_signal_mask_confirm(&thread->mask, thread->id, status);
}

bool sp_tracer_aim(struct sp_tracer *tracer, struct sp_member_thread *thread, uint64_t lead)
{
    struct sp_task_status status;
    struct sp_hold *hold = find_hold(tracer, thread->id);
    if ((hold && is_busy(hold)) || count_aims(tracer) >= SP_MOST_AIMS ||
        !sp_procfs_status(thread->id, &status) || status.process != thread->member->id)
        return false;
    int signal = choose_signal(thread, &status);
    if (!may_stop(thread, &status, signal))
        return false;
    if (!seize_with_guards(tracer, thread)) {
        if (!tracer->must_let_go)
            sp_family_check(tracer->family, thread->member);
        return false;
    }
    if (signal ? !sp_task_clock_strike(thread->clock, lead, thread->id, signal)
               : ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL) != 0)
        return false;
    hold = find_hold(tracer, thread->id);
    hold->role = signal ? SP_HOLD_AIMED : SP_HOLD_INTERRUPTED;
    hold->was_aimed = true;
    hold->signal = signal;
    return true;
}

void sp_tracer_cancel_strike(struct sp_tracer *tracer, pid_t thread)
{
    struct sp_hold *hold = find_hold(tracer, thread);
    if (hold && hold->role == SP_HOLD_AIMED)
        hold->role = SP_HOLD_GUARD;
}

static void give_up_aim(struct sp_tracer *tracer, struct sp_hold *hold)
{
    struct sp_member_thread *thread = sp_family_thread(tracer->family, hold->thread);
    if (thread && is_awaited(hold))
        tracer->calls.miss(tracer->calls.owner, thread);
    hold->role = SP_HOLD_GUARD;
}

static bool is_our_stop(const struct sp_hold *hold, int status)
{
    if (hold->role == SP_HOLD_INTERRUPTED)
        return status == (PTRACE_EVENT_STOP << EVENT_SHIFT | SIGTRAP);
    siginfo_t details;
    return hold->role == SP_HOLD_AIMED && status == hold->signal &&
           ptrace(PTRACE_GETSIGINFO, hold->thread, NULL, &details) == 0 &&
           sp_task_clock_of(&details) >= 0;
}

static void take_sample(struct sp_tracer *tracer, struct sp_hold *hold)
{
    /* From here on our signal is dropped even if we die. */
    siginfo_t unused;
    waitid(P_PID, (id_t)hold->thread, &unused, WSTOPPED | WNOHANG | __WALL);
    struct sp_member_thread *thread = sp_family_thread(tracer->family, hold->thread);
    if (thread)
        tracer->calls.take_sample(tracer->calls.owner, thread);
    hold->role = SP_HOLD_GUARD;
}

/* If the stop has cut one short.  The thread will go on with SIGNAL, unless that is 0. */
static void repeat_call(pid_t thread, int signal)
{
    struct sp_task_status status;
    if (!sp_tracee_is_cut_short(thread) || !sp_procfs_status(thread, &status))
        return;
    uint64_t coming = (signal ? sp_signal_bit(signal) : 0) | (status.pending & ~status.blocked);
    sp_tracee_restart_call(thread, status.caught, coming);
}

/* Returns whether the thread is still traced. */
static bool handle_stop(struct sp_tracer *tracer, struct sp_hold *hold, int status)
{
    int event = status >> EVENT_SHIFT;
    int signal = status & ((1 << EVENT_SHIFT) - 1);
    /* For job control the kernel keeps it stopped, and that cuts a call short in any case. */
    if (event == PTRACE_EVENT_EXEC || (event == PTRACE_EVENT_STOP && signal != SIGTRAP) ||
        status == SIGSTOP) {
        give_up_aim(tracer, hold);
        ptrace(PTRACE_DETACH, hold->thread, NULL, event ? 0L : (long)signal);
        return false;
    }
    bool is_ours = is_our_stop(hold, status);
    int own_signal = is_ours || event ? 0 : signal;
    repeat_call(hold->thread, own_signal);
    /* Any stop cancels an interruption.  A first thread that went on traced could take an ignored
     * signal for which a guard has been woken. */
    if (is_ours)
        take_sample(tracer, hold);
    else if (hold->role == SP_HOLD_INTERRUPTED || has_guard(tracer, hold))
        give_up_aim(tracer, hold);
    hold->is_stopped = true;
    hold->own_signal = own_signal;
    return true;
}

/* Returns whether the thread is still traced, as far as can be told. */
static bool look_for_stop(struct sp_tracer *tracer, struct sp_hold *hold)
{
    siginfo_t stop = {0};
    int result = waitid(P_PID, (id_t)hold->thread, &stop, WEXITED | WNOHANG | WNOWAIT | __WALL);
    if (result == 0 && !stop.si_pid)
        return true;
    if (result == 0 && stop.si_code == CLD_TRAPPED)
        return hold->is_stopped || handle_stop(tracer, hold, stop.si_status);
    /* It has ended, or has taken another id in exec().  Our exit hands it back to its parent. */
    give_up_aim(tracer, hold);
    tracer->must_let_go = true;
    return false;
}

/* Such a signal has woken some thread, which must stop with it for its call to be repeated. */
static bool has_ignored_signal(pid_t thread)
{
    struct sp_task_status status;
    return sp_procfs_status(thread, &status) && status.pending & status.ignored & ~status.blocked;
}

/* Quick, since a signal that comes between this and the detaching may be taken by the wrong thread.
 */
static bool has_process_signal(pid_t stopped_thread)
{
    struct __ptrace_peeksiginfo_args range = {.flags = PTRACE_PEEKSIGINFO_SHARED, .nr = 1};
    siginfo_t unused;
    return ptrace(PTRACE_PEEKSIGINFO, stopped_thread, &range, &unused) > 0;
}

/* Returns whether the thread is still traced. */
static bool resume(struct sp_tracer *tracer, struct sp_hold *hold)
{
    if (has_guard(tracer, hold) && !tracer->must_let_go && has_process_signal(hold->thread) &&
        has_ignored_signal(hold->thread))
        return true;
    hold->is_stopped = false;
    const struct sp_hold *first = find_hold(tracer, hold->process);
    bool stays_traced = is_awaited(hold) || (first && first != hold && is_busy(first));
    enum __ptrace_request request = stays_traced ? PTRACE_CONT : PTRACE_DETACH;
    tracer->must_let_go |= ptrace(request, hold->thread, NULL, (long)hold->own_signal) != 0;
    return stays_traced;
}

static void drop_hold(struct sp_tracer *tracer, size_t number)
{
    tracer->holds.items[number] = tracer->holds.items[--tracer->holds.count];
}

void sp_tracer_serve(struct sp_tracer *tracer)
{
    for (size_t number = tracer->holds.count; number-- > 0;) {
        struct sp_hold *hold = &tracer->holds.items[number];
        bool is_traced = look_for_stop(tracer, hold);
        if (is_traced && hold->is_stopped && hold->thread != hold->process)
            is_traced = resume(tracer, hold);
        if (!is_traced)
            drop_hold(tracer, number);
    }
    /* First threads come last, as they may have to wait for the others. */
    for (size_t number = tracer->holds.count; number-- > 0;) {
        struct sp_hold *hold = &tracer->holds.items[number];
        if (hold->is_stopped && !resume(tracer, hold))
            drop_hold(tracer, number);
    }
}

bool sp_tracer_wants_to_let_go(const struct sp_tracer *tracer)
{
    return tracer->must_let_go || (tracer->holds.count && !count_aims(tracer));
}

static bool is_settled(const struct sp_tracer *tracer)
{
    for (size_t number = 0; number < tracer->holds.count; number++) {
        const struct sp_hold *hold = &tracer->holds.items[number];
        /* One guard tells of the signals of its whole process. */
        bool is_telling = hold->was_aimed || !number || hold->process != hold[-1].process;
        if (is_busy(hold) || (is_telling && has_ignored_signal(hold->thread)))
            return false;
    }
    return true;
}

/* A thread that is running will soon stop, which is the safer way to part. */
static void give_up_sleepers(struct sp_tracer *tracer)
{
    for (size_t number = 0; number < tracer->holds.count; number++) {
        struct sp_hold *hold = &tracer->holds.items[number];
        struct sp_task_status status;
        if (hold->role == SP_HOLD_AIMED &&
            (tracer->must_let_go || !sp_procfs_status(hold->thread, &status) ||
             !strchr("Rt", status.state)))
            give_up_aim(tracer, hold);
    }
}

/* Returns whether nothing is under way any more. */
static bool settle(struct sp_tracer *tracer)
{
    give_up_sleepers(tracer);
    bool was_settled = is_settled(tracer);
    /* A thread stops in the same step as it takes a signal, so this order misses none. */
    sp_tracer_serve(tracer);
    return was_settled && !count_aims(tracer);
}

void sp_tracer_end_turn(struct sp_tracer *tracer)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGCHLD);
    uint64_t end = sp_attach_now() + SP_LONGEST_SETTLING;
    while (!settle(tracer) && sp_attach_now() < end)
        sigtimedwait(&stops, NULL, &(struct timespec){.tv_nsec = SP_SETTLING_STEP});
    for (size_t number = 0; number < tracer->holds.count; number++)
        give_up_aim(tracer, &tracer->holds.items[number]);
    tracer->holds.count = 0;
    tracer->must_let_go = false;
}

void sp_tracer_destroy(struct sp_tracer *tracer)
{
    if (tracer->has_watchdog)
        timer_delete(tracer->watchdog);
    tracer->has_watchdog = false;
    SP_ARRAY_DESTROY(&tracer->holds);
}
