/* We must hear first of two kinds of signal: faults, which may be a burst's, and those whose
 * handler runs on an alternate stack (see stacks.c).  For these the kernel calls
 * sp_enter_handler(), with the program's own flags and mask.  sigaction() and its relatives are
 * replaced so that the program sets and reads only the action behind that. */
#include "sampler/actions.h"

#include "sampler/guard.h"
#include "sampler/stacks.h"

#define TIMER_BIT sp_signal_bit(SP_TIMER_SIGNAL)

/* What the program has asked for.  Those of faults are written under the lock. */
static struct sigaction program_actions[NSIG];
static bool is_locked;

/* Signals whose actions were set before we started. */
static _Atomic uint64_t early_signals;

/* A child of vfork() shares our memory but not our handlers, so it must not change the above. */
static long owner;

static void *hidden_sigaction;
static void *hidden___sigaction;
static void *hidden_signal;
static void *hidden___sysv_signal;

/* glibc's other name for sigaction().  ThreadSanitizer replaces only the first, and would put a
 * handler of its own before ours. */
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

static bool is_signal(int signal)
{
    return signal > 0 && signal < NSIG;
}

static bool is_fault(int signal)
{
    return is_signal(signal) && sp_signal_bit(signal) & SP_FAULT_SIGNALS;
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

/* Whether the timer's signal could land on top of the handler's frame. */
static bool shares_stack(const struct sigaction *action)
{
    return is_function(action) && action->sa_flags & SA_ONSTACK &&
           !(action->sa_mask.__val[0] & TIMER_BIT);
}

static void do_nothing(int signal, siginfo_t *details, void *context)
{
    (void)signal;
    (void)details;
    (void)context;
}

/* The signal arrives again when our handler returns, with the details that a core file needs. */
static void die_of(int signal, const siginfo_t *details)
{
    sp_system_action(signal, &(struct sp_action){0}, NULL);
    sp_system_mask(SIG_BLOCK, sp_signal_bit(signal));
    sp_system_send_again(details);
}

void sp_actions_plan(int signal, siginfo_t *details, ucontext_t *context,
                     const void *kernel_context, struct sp_launch *launch)
{
    *launch = (struct sp_launch){.handler = do_nothing};
    if (sp_guard_intercept(signal, details, context))
        return;
    struct sigaction *action = &program_actions[signal];
    sp_handler *handler = action->sa_sigaction;
    if ((uintptr_t)handler <= (uintptr_t)SIG_IGN) {
        if (is_fault(signal) && (!handler || details->si_code > 0))
            die_of(signal, details);
        return;
    }
    launch->handler = handler;
    /* Otherwise another handler has called us, on a stack and with a mask of its choice. */
    bool is_from_kernel = kernel_context == context;
    if (is_from_kernel && action->sa_flags & SA_ONSTACK) {
        if (sp_stacks_need_change(context)) {
            launch->release = ~sp_system_mask(SIG_SETMASK, UINT64_MAX);
            launch->distance = sp_stacks_prepare(context);
        }
        launch->release |= TIMER_BIT & ~action->sa_mask.__val[0];
    }
    if (is_fault(signal) && action->sa_flags & SA_RESETHAND)
        action->sa_handler = SIG_DFL;
}

/* The timer's signal waits until sp_enter_handler() has made room for it. */
static struct sigaction in_front_of(const struct sigaction *action)
{
    struct sigaction ours = {.sa_flags = SA_RESTART | SA_ONSTACK};
    if (is_function(action))
        ours = *action;
    if (ours.sa_flags & SA_ONSTACK)
        ours.sa_mask.__val[0] |= TIMER_BIT;
    ours.sa_sigaction = sp_enter_handler;
    ours.sa_flags |= SA_SIGINFO;
    return ours;
}

/* A program that has read our handler behind our back may give it to us. */
static void remember(int signal, const struct sigaction *action)
{
    struct sigaction wanted = *action;
    if (wanted.sa_sigaction == sp_enter_handler)
        wanted.sa_sigaction = program_actions[signal].sa_sigaction;
    program_actions[signal] = wanted;
}

static void install(int signal, const struct sigaction *action)
{
    remember(signal, action);
    struct sigaction ours = in_front_of(action);
    if (is_fault(signal))
        ours.sa_flags = (int)((unsigned)ours.sa_flags & ~SA_RESETHAND);
    SP_HIDDEN(__sigaction)(signal, &ours, NULL);
}

/* Takes in an action that was set before we started, or behind our back. */
static void adopt(int signal)
{
    struct sigaction present = {0};
    SP_HIDDEN(__sigaction)(signal, NULL, &present);
    if (present.sa_sigaction != sp_enter_handler && (is_fault(signal) || shares_stack(&present)))
        install(signal, &present);
}

static void change_fault_action(int signal, const struct sigaction *action, struct sigaction *old)
{
    /* The program's pointers are followed outside the lock, as they may be bad. */
    struct sigaction wanted = action ? *action : (struct sigaction){0};
    uint64_t mask = lock();
    adopt(signal);
    struct sigaction previous = program_actions[signal];
    if (action)
        install(signal, &wanted);
    unlock(mask);
    if (old)
        *old = previous;
}

/* Takes out of SEEN, which the kernel has told, what in_front_of(BEHIND) has added. */
static void hide_changes(struct sigaction *seen, const struct sigaction *behind)
{
    bool was_reset = seen->sa_handler == SIG_DFL && seen->sa_flags & SA_RESETHAND &&
                     seen->sa_mask.__val[0] & TIMER_BIT && shares_stack(behind);
    if (seen->sa_sigaction == sp_enter_handler)
        seen->sa_sigaction = behind->sa_sigaction;
    else if (!was_reset)
        return;
    seen->sa_flags &= behind->sa_flags | ~(SA_SIGINFO | SA_ONSTACK);
    seen->sa_mask.__val[0] &= behind->sa_mask.__val[0] | ~TIMER_BIT;
}

static int change_action(int signal, const struct sigaction *action, struct sigaction *old)
{
    if (!is_signal(signal))
        return SP_HIDDEN(sigaction)(signal, action, old);
    if (is_fault(signal) && is_owner()) {
        change_fault_action(signal, action, old);
        return 0;
    }
    if (action && !owner)
        early_signals |= sp_signal_bit(signal);
    struct sigaction previous = program_actions[signal];
    struct sigaction ours;
    if (action && shares_stack(action) && is_owner()) {
        remember(signal, action);
        ours = in_front_of(action);
        action = &ours;
    }
    int result = SP_HIDDEN(sigaction)(signal, action, old);
    if (result == 0 && old)
        hide_changes(old, &previous);
    return result;
}

SP_EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    return change_action(sig, act, oact);
}

/* REPLACED is the C library's function, which would set FLAGS. */
static sighandler_t change_handler(__typeof__(signal) *replaced, int signal, sighandler_t handler,
                                   unsigned flags)
{
    struct sigaction old;
    if (!is_fault(signal) || handler == SIG_ERR || !is_owner()) {
        old.sa_handler = replaced(signal, handler);
        return old.sa_sigaction == sp_enter_handler ? program_actions[signal].sa_handler
                                                    : old.sa_handler;
    }
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
    if (!(flags & SA_NODEFER))
        sigaddset(&action.sa_mask, signal);
    change_fault_action(signal, &action, &old);
    return old.sa_handler;
}

SP_EXPORT sighandler_t signal(int sig, sighandler_t handler)
{
    return change_handler(SP_HIDDEN(signal), sig, handler, SA_RESTART);
}

/* What signal() means in a program compiled for strict ISO C. */
SP_EXPORT sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return change_handler(SP_HIDDEN(__sysv_signal), sig, handler, SA_RESETHAND | SA_NODEFER);
}

/* The program may first call these in a signal handler, where dlsym() is not safe. */
__attribute__((constructor)) static void find_hidden_functions(void)
{
    (void)SP_HIDDEN(sigaction);
    (void)SP_HIDDEN(signal);
    (void)SP_HIDDEN(__sysv_signal);
}

void sp_actions_restart(void)
{
    owner = SP_SYSTEM(getpid, 0);
    is_locked = false;
}

void sp_actions_start(void)
{
    for (int signal = 1; signal < NSIG; signal++) {
        if (is_fault(signal) || early_signals & sp_signal_bit(signal))
            adopt(signal);
    }
    sp_actions_restart();
}

void sp_actions_catch_timer(sp_handler *handler)
{
    /* glibc refuses this signal, but unwinders know only glibc's way back from a handler. */
    struct sp_action action = {0};
    sp_system_action(SIGSEGV, NULL, &action);
    action.handler = handler;
    action.flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SP_HAS_RESTORER;
    action.mask = UINT64_MAX;
    sp_system_action(SP_TIMER_SIGNAL, &action, NULL);
}

bool sp_actions_catch_faults(void)
{
    for (uint64_t rest = SP_FAULT_SIGNALS; rest; rest &= rest - 1) {
        struct sp_action action = {0};
        sp_system_action(__builtin_ctzll(rest) + 1, NULL, &action);
        if (action.handler != sp_enter_handler)
            return false;
    }
    return true;
}
