/* The sampler: branch traces from a machine that has no hardware to record them.
 *
 * A timer tells only where a thread is.  To lay out code and weigh calls we must know which way it
 * goes, which a processor's branch records (LBR) would tell of the past.  But registers and memory
 * also determine the near future.  So at each signal of the timer this library, preloaded into the
 * program, emulates what the thread is about to do, and notes each taken branch.  That is a burst.
 * Say that the timer strikes at 0x10, with i = 1:
 *
 *     0x10  if (i % 2 == 0) goto 0x20          the trace:  start at 0x10
 *     0x18  odd++                                          0x28 -> 0x10
 *     0x20  i++                                            0x10 -> 0x20
 *     0x28  if (i < n) goto 0x10                           0x28 -> 0x10 ...
 *
 * All between one target and the next branch runs once, so a single signal gives counts for
 * hundreds of blocks and edges.  The emulator's stores are private: the handler returns, and the
 * thread finds i = 1 and does it all for real.  A mistake can spoil a trace, but not the program.
 *
 *     threads.c, timer.c    give each thread a timer, at the rate that the overhead allows
 *     this file             takes its signal into a workspace, which has a stack of its own
 *     guard.c               keeps the burst from faulting or waiting in the program's name
 *     burst.c, emulator/    run ahead, with objects.c to turn addresses into those of ELF files
 *     writer.c, table.h     leave the trace in a file that all sampled processes share
 *     actions.c, stacks.c   keep our handlers and stacks out of the program's sight
 *     processor.h           is all that these know of the processor
 *
 * The signal can come anywhere, even in malloc() or the dynamic linker.  So the library calls no
 * allocator, keeps no descriptor and prints nothing.  Whatever goes wrong, the program goes on,
 * unsampled. */
#include <stdlib.h>

#include "sampler/actions.h"
#include "sampler/burst.h"
#include "sampler/guard.h"
#include "sampler/threads.h"

/* What glibc's pthread_atfork() calls.  That is linked statically, and would ask musl for this. */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *owner)
    __attribute__((weak));

/* What one signal brings. */
struct sample {
    struct sp_timer *timer;
    const siginfo_t *details;
    const ucontext_t *context;
    struct sp_burst *burst;
    uint64_t start;
    bool has_burst;
    bool is_paused;
};

static bool is_started;

static enum sp_guard_outcome call_guarded(struct sp_burst *burst, void (*work)(void *),
                                          void *argument)
{
    return sp_actions_catch_faults()
               ? sp_guard_call(&burst->emulator.machine.memory, work, argument)
               : SP_GUARD_FAILED;
}

static const struct sp_loaded_object *find_own_object(void *objects, uint64_t address)
{
    return sp_objects_find(objects, address);
}

static bool run_ahead(const struct sample *sample)
{
    struct sp_objects *objects = &sample->burst->objects;
    objects->burst++;
    struct sp_subject subject = {
        .context = sample->context,
        .thread_pointer = (uintptr_t)__builtin_thread_pointer(),
        .pages = sp_guard_page_source(),
        .objects = find_own_object,
        .owner = objects,
        .window = objects->window,
    };
    return sp_burst_take(sample->burst, &subject, sample->timer->parts, sample->timer->interval);
}

static void take_burst(void *argument)
{
    struct sample *sample = argument;
    struct sp_timer *timer = sample->timer;
    struct sp_table_header *header = sp_writer_header();
    sample->is_paused = __atomic_load_n(&header->is_paused, __ATOMIC_RELAXED);
    if (sample->is_paused)
        return;
    __atomic_fetch_add(&header->timer_time[timer->kind], timer->interval, __ATOMIC_RELAXED);
    /* A tick that fell in the kernel says nothing about the program's code. */
    if (sample->start >= timer->rest_end && !sp_host_comes_from_kernel(sample->context)) {
        /* This stays counted if the table faults. */
        __atomic_fetch_add(&header->lost, 1, __ATOMIC_RELAXED);
        sample->has_burst = run_ahead(sample);
        __atomic_fetch_sub(&header->lost, 1, __ATOMIC_RELAXED);
    }
    uint64_t spent = sp_timer_cost(timer, sp_system_time(CLOCK_MONOTONIC) - sample->start);
    __atomic_fetch_add(&header->sampler_time, spent + SP_SIGNAL_COST, __ATOMIC_RELAXED);
}

static void sample_in_workspace(void *argument)
{
    struct sample *sample = argument;
    struct sp_timer *timer = sample->timer;
    sample->start = sp_system_time(CLOCK_MONOTONIC);
    enum sp_guard_outcome outcome = SP_GUARD_FAILED;
    /* Now that we have left the alternate stack, the frame of a fault would go to its top, over
     * the frame of this signal.  Returning from the handler brings the stack back. */
    if (SP_SYSTEM(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        outcome = call_guarded(sample->burst, take_burst, sample);
    if (sample->is_paused) {
        sp_timer_idle(timer);
        return;
    }
    uint64_t end = sp_system_time(CLOCK_MONOTONIC);
    sp_timer_rest(timer, sample->start, end, outcome == SP_GUARD_STALLED);
    sp_timer_continue(timer, sample->details,
                      sample->has_burst ? sp_timer_cost(timer, end - sample->start) : 0);
}

static void take_sample(struct sp_timer *timer, const siginfo_t *details, ucontext_t *context)
{
    struct sp_workspace *workspace = sp_workspace_claim();
    if (!workspace) {
        sp_timer_continue(timer, details, 0);
        return;
    }
    struct sample sample = {
        .timer = timer, .details = details, .context = context, .burst = workspace->burst};
    sp_call_on_stack(&sample, sample_in_workspace, workspace->burst);
    sp_workspace_give_back(workspace);
}

/* Calls WORK with a struct sp_objects, under the guard, from outside a signal handler. */
static void work_on_objects(void (*work)(void *))
{
    uint64_t mask = sp_system_mask(SIG_SETMASK, UINT64_MAX);
    struct sp_workspace *workspace = sp_workspace_claim();
    if (workspace) {
        workspace->burst->objects.burst++;
        call_guarded(workspace->burst, work, &workspace->burst->objects);
        sp_workspace_give_back(workspace);
    }
    sp_system_mask(SIG_SETMASK, mask);
}

/* An object that is never sampled still tells which functions went unused. */
static void enter_objects(void *objects)
{
    sp_objects_enter_all(objects);
}

static void join_table(void *objects)
{
    is_started = sp_writer_join();
    if (is_started)
        enter_objects(objects);
}

__attribute__((destructor)) static void enter_later_objects(void)
{
    if (sp_objects_have_grown())
        work_on_objects(enter_objects);
}

static void restart_in_child(void)
{
    sp_workspace_restart();
    sp_actions_restart();
    sp_threads_restart();
}

/* Not strtod(), whose decimal point depends on the locale. */
static double read_overhead(const char *text)
{
    double value = 0;
    double unit = 0;
    for (; text && *text; text++) {
        if (*text == '.' && unit == 0)
            unit = 1;
        else if (*text < '0' || *text > '9')
            return SP_DEFAULT_OVERHEAD;
        else if (unit == 0)
            value = 10 * value + (*text - '0');
        else
            value += (unit /= 10) * (*text - '0');
    }
    return value >= SP_LEAST_OVERHEAD && value <= SP_MOST_OVERHEAD ? value : SP_DEFAULT_OVERHEAD;
}

/* Valgrind ends a program at the first system call that it does not expect, and a run under it says
 * nothing of time. */
static bool is_under_valgrind(void)
{
    const char *preloaded = secure_getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "/vgpreload_core");
}

__attribute__((constructor)) void sp_sampler_start(void)
{
    static bool was_called;
    if (__atomic_exchange_n(&was_called, true, __ATOMIC_RELAXED))
        return;
    int saved_errno = errno;
    const char *directory = secure_getenv(SP_DIRECTORY_VARIABLE);
    if (directory && !is_under_valgrind() && sp_objects_start() && sp_writer_open(directory)) {
        sp_actions_start();
        sp_threads_catch_timer();
        work_on_objects(join_table);
    }
    if (is_started) {
        sp_timer_configure(read_overhead(secure_getenv(SP_OVERHEAD_VARIABLE)));
        __register_atfork(NULL, NULL, restart_in_child, NULL);
        sp_threads_start(take_sample);
    }
    errno = saved_errno;
}
