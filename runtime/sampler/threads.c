/* A signal frame takes several kilobytes, which the stack of a coroutine may not have.  So each
 * thread gets an alternate signal stack, hidden from the program, until it brings its own. */
#include "sampler/threads.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <threads.h>

#include "sampler/guard.h"
#include "sampler/sampler.h"

enum {
    /* The program's handlers run here too, if they ask for an alternate stack and there is none. */
    STACK_SIZE = 256 * 1024 - 1024,
    /* What our handler needs below the frame before it reaches a stack of its own. */
    HANDLER_ROOM = 512,
    USUAL_FRAME_SIZE = 3584
};

struct thread {
    uint8_t stack[STACK_SIZE];
    void *(*routine)(void *);
    int (*iso_routine)(void *);
    void *argument;
    struct sp_timer timer;
    stack_t program_stack; /* what the program believes while ours is installed */
};

static SP_THREAD_LOCAL struct thread *current;
static void (*take_sample)(struct sp_timer *, const siginfo_t *, ucontext_t *);
static void (*_Atomic cancel_handler)(int, siginfo_t *, void *);
static size_t least_stack_size;

static void handle_timer(int signal, siginfo_t *details, void *saved)
{
    ucontext_t *context = saved;
    if (sp_timer_sent(details)) {
        if (current)
            take_sample(&current->timer, details, context);
    } else if (cancel_handler) {
        sp_system_mask(SIG_SETMASK, context->uc_sigmask.__val[0] | sp_signal_bit(signal));
        cancel_handler(signal, details, context);
    }
}

/* glibc's handler must be known before ours takes its place: a cancellation may be on its way. */
static void catch_timer(void)
{
    struct sp_action old = {0};
    sp_system_action(SP_TIMER_SIGNAL, NULL, &old);
    if (old.handler != handle_timer && (uintptr_t)old.handler > (uintptr_t)SIG_IGN)
        cancel_handler = old.handler;
    sp_guard_catch_timer(handle_timer);
}

/* glibc installs its handler for our signal at the first call.  That one ignores timers, and a
 * timer whose signal is lost is never set again.  So this thread's signal waits until ours is back,
 * and the slow part of that call, loading the unwinder, is done beforehand for the others' sake. */
SP_EXPORT int pthread_cancel(pthread_t th)
{
    static void *hidden;
    int (*cancel)(pthread_t) = (int (*)(pthread_t))sp_system_hidden(&hidden, "pthread_cancel");
    if (!take_sample || cancel_handler)
        return cancel(th);
    void *frame;
    backtrace(&frame, 0);
    uint64_t mask = sp_system_mask(SIG_BLOCK, sp_signal_bit(SP_TIMER_SIGNAL));
    int result = cancel(th);
    catch_timer();
    sp_system_mask(SIG_SETMASK, mask);
    return result;
}

static bool is_usable(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= least_stack_size;
}

/* Sets and reads the program's alternate stack.  Ours stands in for one that is no use. */
static long change_stack(struct thread *thread, const stack_t *wanted, stack_t *old)
{
    stack_t previous = {0};
    stack_t ours = {.ss_sp = thread->stack, .ss_size = sizeof thread->stack};
    long result = SP_SYSTEM(sigaltstack, wanted, &previous);
    if (result < 0)
        return result;
    if (previous.ss_sp == ours.ss_sp)
        previous = thread->program_stack;
    stack_t present = wanted ? *wanted : previous;
    if (!is_usable(&present)) {
        bool is_disabled = present.ss_flags & SS_DISABLE;
        thread->program_stack = is_disabled ? (stack_t){.ss_flags = SS_DISABLE} : present;
        SP_SYSTEM(sigaltstack, &ours, NULL);
    }
    if (old)
        *old = previous;
    return 0;
}

SP_EXPORT int sigaltstack(const stack_t *ss, stack_t *oss)
{
    uint64_t mask = sp_system_mask(SIG_BLOCK, sp_signal_bit(SP_TIMER_SIGNAL));
    long result = current ? change_stack(current, ss, oss) : SP_SYSTEM(sigaltstack, ss, oss);
    sp_system_mask(SIG_SETMASK, mask);
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : 0;
}

static void start_timer(struct thread *thread)
{
    uint64_t mask = sp_system_mask(SIG_BLOCK, sp_signal_bit(SP_TIMER_SIGNAL));
    sp_timer_start(&thread->timer);
    sp_system_mask(SIG_SETMASK, mask & ~sp_signal_bit(SP_TIMER_SIGNAL));
}

static void enter_thread(struct thread *thread)
{
    change_stack(thread, NULL, NULL);
    current = thread;
    start_timer(thread);
}

static void leave_thread(void *argument)
{
    struct thread *thread = argument;
    current = NULL;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    sp_timer_stop(&thread->timer);
    stack_t present = {0};
    SP_SYSTEM(sigaltstack, NULL, &present);
    if (present.ss_sp != thread->stack ||
        SP_SYSTEM(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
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
    static void *hidden;
    __typeof__(pthread_create) *create = sp_system_hidden(&hidden, "pthread_create");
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
    static void *hidden;
    __typeof__(thrd_create) *create = sp_system_hidden(&hidden, "thrd_create");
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
    size_t frame_size = getauxval(AT_MINSIGSTKSZ);
    least_stack_size = (frame_size ? frame_size : USUAL_FRAME_SIZE) + HANDLER_ROOM;
    catch_timer();
    take_sample = sample;
    struct thread *thread = new_thread(NULL);
    if (thread)
        enter_thread(thread);
}

void sp_threads_restart(void)
{
    if (current)
        start_timer(current);
}
