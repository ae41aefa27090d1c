/* A burst follows the program into memory that it may not read, and the table lies on a disk that
 * can fill, so we catch the faults.
 *
 * A page that is not in memory may be one that the program itself has to supply, through
 * userfaultfd or as a FUSE server, and the interrupted thread may hold the lock that this needs.
 * So the kernel is asked once for each page in each burst.  That cannot be done under seccomp, and
 * misses a page that goes away meanwhile, and userfaultfd's minor faults.  A watchdog timer ends
 * those waits.  It shares the signal of the sampling timers, which debuggers pass in silence. */
#include "sampler/guard.h"

#include "base/memory.h"

enum {
    WATCHDOG_MARK = 1 /* the value that its signals carry */
};

/* What may arrive during the work, and is sent again after it. */
enum postponed {
    POSTPONED_SEGV,
    POSTPONED_BUS,
    POSTPONED_ILL,
    POSTPONED_TICK,
    POSTPONED_CANCELLATION,
    POSTPONED_KINDS
};

struct guard {
    struct sp_memory *memory;
    uint64_t mark_of_fault; /* when the watchdog last looked */
    bool has_stalled;
    siginfo_t postponed[POSTPONED_KINDS];
};

static SP_THREAD_LOCAL struct guard *volatile current;

static _Noreturn void stop(const struct guard *guard, const ucontext_t *context)
{
    /* Not returning would leave signals blocked, and the next access may fault as well. */
    sp_system_mask(SIG_SETMASK, context->uc_sigmask.__val[0]);
    sp_escape_stop(&guard->memory->escape, SP_STOP_FAULT);
}

/* A thread that was only kept from running is not found in the same fault twice. */
static void watch(struct guard *guard, const ucontext_t *context)
{
    uint64_t mark = sp_host_mark_of_fault(context, guard->memory, sizeof *guard->memory);
    if (mark && mark == guard->mark_of_fault && sp_escape_is_open(&guard->memory->escape)) {
        guard->has_stalled = true;
        stop(guard, context);
    }
    guard->mark_of_fault = mark;
}

static enum postponed kind_of(int signal, const siginfo_t *details)
{
    if (signal == SP_TIMER_SIGNAL)
        return details->si_code == SI_TKILL ? POSTPONED_CANCELLATION : POSTPONED_TICK;
    return signal == SIGSEGV ? POSTPONED_SEGV : signal == SIGBUS ? POSTPONED_BUS : POSTPONED_ILL;
}

bool sp_guard_intercept(int signal, const siginfo_t *details, const ucontext_t *context)
{
    struct guard *guard = current;
    if (!guard || !(sp_signal_bit(signal) & (SP_FAULT_SIGNALS | sp_signal_bit(SP_TIMER_SIGNAL))))
        return false;
    if (signal != SP_TIMER_SIGNAL && details->si_code > 0)
        stop(guard, context);
    if (details->si_code == SI_TIMER && signal == SP_TIMER_SIGNAL &&
        details->si_value.sival_int == WATCHDOG_MARK)
        watch(guard, context);
    else
        guard->postponed[kind_of(signal, details)] = *details;
    return true;
}

static bool start_watchdog(int *watchdog)
{
    if (!sp_system_create_timer(CLOCK_MONOTONIC, WATCHDOG_MARK, watchdog))
        return false;
    struct timespec period = {.tv_nsec = SP_WATCHDOG_PERIOD};
    struct itimerspec setting = {period, period};
    SP_SYSTEM(timer_settime, *watchdog, 0, &setting, NULL);
    return true;
}

enum sp_guard_outcome sp_guard_call(struct sp_memory *memory, void (*work)(void *), void *argument)
{
    struct guard guard = {.memory = memory};
    int watchdog;
    if (!start_watchdog(&watchdog))
        return SP_GUARD_FAILED;
    current = &guard;
    sp_system_mask(SIG_UNBLOCK, SP_FAULT_SIGNALS | sp_signal_bit(SP_TIMER_SIGNAL));
    enum sp_stop reason = sp_escape_try(&memory->escape, work, argument);
    /* In this order, no signal of the watchdog is left pending. */
    SP_SYSTEM(timer_delete, watchdog);
    sp_system_mask(SIG_SETMASK, UINT64_MAX);
    current = NULL;
    for (size_t kind = 0; kind < SP_COUNT_OF(guard.postponed); kind++) {
        if (guard.postponed[kind].si_signo)
            sp_system_send_again(&guard.postponed[kind]);
    }
    if (guard.has_stalled)
        return SP_GUARD_STALLED;
    return reason == SP_STOP_NONE ? SP_GUARD_FINISHED : SP_GUARD_FAILED;
}

static const uint8_t *trust_page(void *unused, uint64_t start, bool is_store)
{
    (void)unused;
    (void)is_store;
    return (const uint8_t *)start;
}

static const uint8_t *ask_kernel(void *unused, uint64_t start, bool is_store)
{
    (void)unused;
    uint8_t residence = 1;
    if (SP_SYSTEM(mincore, start - start % sp_host_page_size(), 1, &residence) == -ENOMEM)
        return NULL;
    if (residence & 1)
        return (const uint8_t *)start;
    return is_store ? sp_blank_page : NULL;
}

sp_page_source *sp_guard_page_source(void)
{
    /* systemd's usual filter kills on mincore(). */
    return sp_system_is_filtered() ? trust_page : ask_kernel;
}
