#include "sampler/threads.h"

#include <execinfo.h>
#include <pthread.h>
#include <threads.h>

#include "sampler/actions.h"
#include "sampler/guard.h"
#include "sampler/stacks.h"

/* musl lacks these, and must still be able to load us. */
#pragma weak backtrace
#pragma weak __pthread_register_cancel
#pragma weak __pthread_unregister_cancel
#pragma weak __pthread_unwind_next

struct thread {
    uint8_t stack[SP_SIGNAL_STACK_SIZE];
    void *(*routine)(void *);
    int (*iso_routine)(void *);
    void *argument;
    struct sp_timer timer;
};

static SP_THREAD_LOCAL struct thread *current;
static void (*take_sample)(struct sp_timer *, const siginfo_t *, ucontext_t *);
static sp_handler *_Atomic cancel_handler;

static void handle_timer(int signal, siginfo_t *details, void *saved)
{
    ucontext_t *context = saved;
    if (sp_guard_intercept(signal, details, context))
        return;
    if (sp_timer_sent(details)) {
        if (current)
            take_sample(&current->timer, details, context);
    } else if (cancel_handler) {
        sp_system_mask(SIG_SETMASK, context->uc_sigmask.__val[0] | sp_signal_bit(signal));
        cancel_handler(signal, details, context);
    }
}

/* glibc's handler must be known before ours takes its place: a cancellation may be on its way. */
void sp_threads_catch_timer(void)
{
    struct sp_action old = {0};
    sp_system_action(SP_TIMER_SIGNAL, NULL, &old);
    if (old.handler != handle_timer && (uintptr_t)old.handler > (uintptr_t)SIG_IGN)
        cancel_handler = old.handler;
    sp_actions_catch_timer(handle_timer);
}

/* glibc installs its handler for our signal at the first call.  That one ignores timers, and a
 * timer whose signal is lost is never set again.  So this thread's signal waits until ours is back,
 * and the slow part of that call, loading the unwinder, is done beforehand for the others' sake. */
SP_EXPORT int pthread_cancel(pthread_t th)
{
    static void *hidden_pthread_cancel;
    __typeof__(pthread_cancel) *cancel = SP_HIDDEN(pthread_cancel);
    if (!take_sample || cancel_handler)
        return cancel(th);
    void *frame;
    backtrace(&frame, 0);
    uint64_t mask = sp_system_mask(SIG_BLOCK, sp_signal_bit(SP_TIMER_SIGNAL));
    int result = cancel(th);
    sp_threads_catch_timer();
    sp_system_mask(SIG_SETMASK, mask);
    return result;
}

static void enter_thread(struct thread *thread)
{
    uint64_t mask = sp_system_mask(SIG_SETMASK, UINT64_MAX);
    if (!current)
        sp_stacks_enter(thread->stack, sizeof thread->stack);
    current = thread;
    sp_timer_start(&thread->timer);
    sp_system_mask(SIG_SETMASK, mask & ~sp_signal_bit(SP_TIMER_SIGNAL));
}

static void leave_thread(void *argument)
{
    struct thread *thread = argument;
    current = NULL;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    sp_timer_stop(&thread->timer);
    if (sp_stacks_leave())
        sp_system_free(thread, sizeof *thread);
}

static void *run_thread(void *argument)
{
    struct thread *thread = argument;
    void *result;
    enter_thread(thread);
    pthread_cleanup_push(leave_thread, thread);
    if (thread->routine)
        result = thread->routine(thread->argument);
    else
        result = (void *)(intptr_t)thread->iso_routine(thread->argument);
    pthread_cleanup_pop(true);
    return result;
}

static int run_iso_thread(void *argument)
{
    return (int)(intptr_t)run_thread(argument);
}

/* Null if the thread is to run without us. */
static struct thread *new_thread(void *argument)
{
    sp_sampler_start();
    struct thread *thread = take_sample ? sp_system_allocate(sizeof *thread) : NULL;
    if (thread)
        thread->argument = argument;
    return thread;
}

SP_EXPORT int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                             void *(*routine)(void *), void *arg)
{
    static void *hidden_pthread_create;
    __typeof__(pthread_create) *create = SP_HIDDEN(pthread_create);
    struct thread *thread = new_thread(arg);
    if (thread) {
        thread->routine = routine;
        if (create(newthread, attr, run_thread, thread) == 0)
            return 0;
        sp_system_free(thread, sizeof *thread);
    }
    return create(newthread, attr, routine, arg);
}

SP_EXPORT int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    static void *hidden_thrd_create;
    __typeof__(thrd_create) *create = SP_HIDDEN(thrd_create);
    struct thread *thread = new_thread(arg);
    if (thread) {
        thread->iso_routine = func;
        if (create(thr, run_iso_thread, thread) == thrd_success)
            return thrd_success;
        sp_system_free(thread, sizeof *thread);
    }
    return create(thr, func, arg);
}

void sp_threads_start(void (*sample)(struct sp_timer *, const siginfo_t *, ucontext_t *))
{
    take_sample = sample;
    struct thread *thread = new_thread(NULL);
    if (thread)
        enter_thread(thread);
}

void sp_threads_restart(void)
{
    if (current)
        enter_thread(current);
}
