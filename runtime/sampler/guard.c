/* A burst follows the program into unmapped memory, and the table lies on a disk that can fill.
 * Asking the kernel about every page would cost more than the burst, so we catch the faults.
 *
 * Our handler stays installed with the program's own flags and mask, and passes on every signal
 * that is not a burst's.  sigaction() and its relatives are replaced so that the program sets and
 * reads only the action behind ours. */
#include "sampler/guard.h"

#include "base/memory.h"

typedef int action_function(int, const struct sigaction *, struct sigaction *);

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL};

/* What the program has asked for.  Each is written with all signals blocked and the lock held. */
static struct sigaction program_actions[SP_COUNT_OF(fault_signals)];
static bool is_locked;

/* A child of vfork() shares our memory but not our handlers, so it must not change the above. */
static long owner;

static SP_THREAD_LOCAL struct sp_machine *guarded_machine;
static SP_THREAD_LOCAL uint64_t postponed_signals;

static int set_real_action(int signal, const struct sigaction *action, struct sigaction *old)
{
    static void *hidden;
    return ((action_function *)sp_system_hidden(&hidden, "sigaction"))(signal, action, old);
}

static struct sigaction *program_action_of(int signal)
{
    for (size_t number = 0; number < SP_COUNT_OF(fault_signals); number++) {
        if (fault_signals[number] == signal)
            return &program_actions[number];
    }
    return NULL;
}

uint64_t sp_guard_signals(void)
{
    uint64_t mask = 0;
    for (size_t number = 0; number < SP_COUNT_OF(fault_signals); number++)
        mask |= sp_signal_bit(fault_signals[number]);
    return mask;
}

static uint64_t lock(void)
{
    uint64_t mask = sp_system_mask(SIG_SETMASK, UINT64_MAX);
    while (__atomic_exchange_n(&is_locked, true, __ATOMIC_ACQUIRE))
        SP_SYSTEM(sched_yield, 0);
    return mask;
}

static void unlock(uint64_t mask)
{
    __atomic_store_n(&is_locked, false, __ATOMIC_RELEASE);
    sp_system_mask(SIG_SETMASK, mask);
}

static bool is_owner(void)
{
    return owner && owner == SP_SYSTEM(getpid, 0);
}

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* The signal arrives again when our handler returns, with the details that a core file needs. */
static void die_of(int signal, siginfo_t *details)
{
    sp_system_action(signal, &(struct sp_action){0}, NULL);
    sp_system_mask(SIG_BLOCK, sp_signal_bit(signal));
    SP_SYSTEM(rt_tgsigqueueinfo, SP_SYSTEM(getpid, 0), SP_SYSTEM(gettid, 0), signal, details);
}

static void handle_fault(int signal, siginfo_t *details, void *context)
{
    bool was_sent = details->si_code <= 0;
    if (guarded_machine && !was_sent) {
        /* Not returning leaves the signal blocked, and the next access may fault as well. */
        sp_system_mask(SIG_UNBLOCK, sp_guard_signals());
        sp_machine_stop(guarded_machine, SP_END_FAULT);
    }
    if (guarded_machine) {
        postponed_signals |= sp_signal_bit(signal);
        return;
    }
    struct sigaction *action = program_action_of(signal);
    void (*handler)(int, siginfo_t *, void *) = action->sa_sigaction;
    if (is_function(action)) {
        if (action->sa_flags & SA_RESETHAND)
            action->sa_handler = SIG_DFL;
        handler(signal, details, context);
    } else if (action->sa_handler == SIG_DFL || !was_sent) {
        die_of(signal, details);
    }
}

/* A handler on a small alternate stack leaves no room for the timer's signal frame on top. */
static struct sigaction without_timer(const struct sigaction *action)
{
    struct sigaction changed = *action;
    if (action->sa_flags & SA_ONSTACK)
        changed.sa_mask.__val[0] |= sp_signal_bit(SP_TIMER_SIGNAL);
    return changed;
}

static void install_before(int signal, const struct sigaction *action)
{
    struct sigaction ours = {.sa_flags = SA_RESTART | SA_ONSTACK};
    if (is_function(action))
        ours = without_timer(action);
    ours.sa_sigaction = handle_fault;
    ours.sa_flags = (int)((unsigned)ours.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
    set_real_action(signal, &ours, NULL);
}

/* Takes in an action that was set before we started, or behind our back. */
static void adopt(int signal)
{
    struct sigaction present;
    set_real_action(signal, NULL, &present);
    if (present.sa_sigaction != handle_fault) {
        *program_action_of(signal) = present;
        install_before(signal, &present);
    }
}

static void change_fault_action(int signal, const struct sigaction *action, struct sigaction *old)
{
    /* The program's pointers are followed outside the lock, as they may be bad. */
    struct sigaction wanted = action ? *action : (struct sigaction){0};
    uint64_t mask = lock();
    adopt(signal);
    struct sigaction previous = *program_action_of(signal);
    if (action) {
        *program_action_of(signal) = wanted;
        install_before(signal, &wanted);
    }
    unlock(mask);
    if (old)
        *old = previous;
}

static int change_action(int signal, const struct sigaction *action, struct sigaction *old)
{
    const struct sigaction *behind = program_action_of(signal);
    int result = 0;
    if (behind && is_owner()) {
        change_fault_action(signal, action, old);
    } else {
        struct sigaction changed;
        if (action && owner) {
            changed = without_timer(action);
            action = &changed;
        }
        result = set_real_action(signal, action, old);
        if (result == 0 && old && behind && old->sa_sigaction == handle_fault)
            *old = *behind;
    }
    if (result == 0 && old && owner && old->sa_flags & SA_ONSTACK)
        old->sa_mask.__val[0] &= ~sp_signal_bit(SP_TIMER_SIGNAL);
    return result;
}

SP_EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    return change_action(sig, act, oact);
}

static sighandler_t change_handler(int signal, sighandler_t handler, unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
    struct sigaction old;
    if (!(flags & SA_NODEFER))
        sigaddset(&action.sa_mask, signal);
    return change_action(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

typedef sighandler_t signal_function(int, sighandler_t);

static void *hidden_signal;
static void *hidden_old_signal;

SP_EXPORT sighandler_t signal(int sig, sighandler_t handler)
{
    if (program_action_of(sig) && handler != SIG_ERR)
        return change_handler(sig, handler, SA_RESTART);
    return ((signal_function *)sp_system_hidden(&hidden_signal, "signal"))(sig, handler);
}

/* What signal() means in a program compiled for strict ISO C. */
SP_EXPORT sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    if (program_action_of(sig) && handler != SIG_ERR)
        return change_handler(sig, handler, SA_RESETHAND | SA_NODEFER);
    return ((signal_function *)sp_system_hidden(&hidden_old_signal, "__sysv_signal"))(sig, handler);
}

void sp_guard_restart(void)
{
    owner = SP_SYSTEM(getpid, 0);
    is_locked = false;
}

void sp_guard_start(void)
{
    /* The program may first call these in a signal handler, where dlsym() is not safe. */
    sp_system_hidden(&hidden_signal, "signal");
    sp_system_hidden(&hidden_old_signal, "__sysv_signal");
    for (size_t number = 0; number < SP_COUNT_OF(fault_signals); number++)
        adopt(fault_signals[number]);
    sp_guard_restart();
}

void sp_guard_catch_timer(void (*handler)(int, siginfo_t *, void *))
{
    /* glibc refuses this signal, but unwinders know only glibc's way back from a handler. */
    struct sp_action action = {0};
    sp_system_action(SIGSEGV, NULL, &action);
    enum {
        HAS_RESTORER = 0x04000000
    };
    action.handler = handler;
    action.flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | HAS_RESTORER;
    action.mask = ~sp_guard_signals();
    sp_system_action(SP_TIMER_SIGNAL, &action, NULL);
}

/* A program can get round our sigaction(), for instance with a system call of its own. */
static bool is_in_place(void)
{
    for (size_t number = 0; number < SP_COUNT_OF(fault_signals); number++) {
        struct sp_action action = {0};
        sp_system_action(fault_signals[number], NULL, &action);
        if (action.handler != handle_fault)
            return false;
    }
    return true;
}

static void send_postponed_signals(void)
{
    sp_system_mask(SIG_BLOCK, postponed_signals);
    for (size_t number = 0; number < SP_COUNT_OF(fault_signals); number++) {
        if (postponed_signals & sp_signal_bit(fault_signals[number]))
            SP_SYSTEM(tkill, SP_SYSTEM(gettid, 0), fault_signals[number]);
    }
    postponed_signals = 0;
}

bool sp_guard_call(struct sp_machine *machine, uint64_t blocked, void (*work)(void *),
                   void *argument)
{
    if (!is_in_place())
        return false;
    guarded_machine = machine;
    blocked &= sp_guard_signals();
    if (blocked)
        sp_system_mask(SIG_UNBLOCK, blocked);
    enum sp_burst_end end = sp_machine_try(machine, work, argument);
    if (blocked)
        sp_system_mask(SIG_BLOCK, blocked);
    guarded_machine = NULL;
    if (postponed_signals)
        send_postponed_signals();
    return end == SP_END_NONE;
}
