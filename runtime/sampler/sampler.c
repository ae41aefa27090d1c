/* The library that runs inside the profiled program: its start, and what it does on a signal.
 *
 * It calls no allocator, keeps no descriptor and prints nothing.  Whatever goes wrong, the program
 * goes on, unsampled.  Bursts run in workspaces, of which there are as many as threads have been
 * in a burst at once, up to a limit; so memory does not grow with the number of threads. */
#include "sampler/sampler.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>

#include "sampler/burst.h"
#include "sampler/guard.h"
#include "sampler/threads.h"
#include "sampler/writer.h"

enum {
    WORKSPACE_LIMIT = 32,
    /* Room for the frame of a fault on top of our own calls. */
    WORK_STACK_SIZE = 64 * 1024
};

struct workspace {
    uint8_t stack[WORK_STACK_SIZE];
    struct sp_burst burst;
};

/* What one signal brings. */
struct sample {
    struct sp_timer *timer;
    const siginfo_t *details;
    const ucontext_t *context;
    size_t place;
    uint64_t start;
    uint64_t burst_time;
};

static struct workspace *workspaces[WORKSPACE_LIMIT];
static bool is_busy[WORKSPACE_LIMIT];
static bool is_started;
static bool is_forked;
static unsigned long long entered_loads; /* the dynamic linker's count of objects ever loaded */

/* Inlined, since the stack may be nearly full. */
SP_INLINE bool claim_workspace(size_t *place)
{
    for (*place = 0; *place < WORKSPACE_LIMIT; ++*place) {
        if (__atomic_exchange_n(&is_busy[*place], true, __ATOMIC_ACQUIRE))
            continue;
        if (!workspaces[*place])
            workspaces[*place] = sp_system_allocate(sizeof(struct workspace));
        if (workspaces[*place])
            return true;
        __atomic_store_n(&is_busy[*place], false, __ATOMIC_RELEASE);
        break;
    }
    return false;
}

static void release_workspace(size_t place)
{
    __atomic_store_n(&is_busy[place], false, __ATOMIC_RELEASE);
}

/* SYSCALL leaves the address of the next instruction in RCX.  A tick that is delivered there fell
 * in the kernel, and says nothing about the program's code. */
static bool comes_from_kernel(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

static void take_burst(void *argument)
{
    struct sample *sample = argument;
    struct sp_timer *timer = sample->timer;
    struct sp_table_header *header = sp_writer_header();
    __atomic_fetch_add(&header->timer_time[timer->kind], timer->interval, __ATOMIC_RELAXED);
    /* A signal that waited for the end of the last burst would see the same future again. */
    bool is_overdue = timer->last_end && sample->start - timer->last_end < timer->interval / 8;
    bool has_burst = false;
    if (!is_overdue && !comes_from_kernel(sample->context)) {
        /* This stays counted if the table faults. */
        __atomic_fetch_add(&header->lost, 1, __ATOMIC_RELAXED);
        has_burst = sp_burst_take(&workspaces[sample->place]->burst, sample->context, timer->parts,
                                  timer->interval);
        __atomic_fetch_sub(&header->lost, 1, __ATOMIC_RELAXED);
    }
    timer->last_end = sp_system_time(CLOCK_MONOTONIC);
    uint64_t spent = sp_timer_cost(timer, timer->last_end - sample->start);
    sample->burst_time = has_burst ? spent : 0;
    __atomic_fetch_add(&header->sampler_time, spent + SP_SIGNAL_COST, __ATOMIC_RELAXED);
}

static void sample_in_workspace(void *argument)
{
    struct sample *sample = argument;
    sample->start = sp_system_time(CLOCK_MONOTONIC);
    /* Now that we have left the alternate stack, the frame of a fault would go to its top, over
     * the frame of this signal.  Returning from the handler brings the stack back. */
    if (SP_SYSTEM(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        sp_guard_call(&workspaces[sample->place]->burst.machine,
                      sample->context->uc_sigmask.__val[0], take_burst, sample);
    sp_timer_continue(sample->timer, sample->details, sample->burst_time);
}

static void take_sample(struct sp_timer *timer, const siginfo_t *details, ucontext_t *context)
{
    struct sample sample = {.timer = timer, .details = details, .context = context};
    if (!claim_workspace(&sample.place)) {
        sp_timer_continue(timer, details, 0);
        return;
    }
    sp_call_on_stack(&sample, sample_in_workspace,
                     workspaces[sample.place]->stack + WORK_STACK_SIZE);
    release_workspace(sample.place);
}

/* Calls WORK under the guard, from outside a signal handler. */
static bool call_guarded(void (*work)(void *), void *argument)
{
    size_t place;
    if (!claim_workspace(&place))
        return false;
    struct sp_burst *burst = &workspaces[place]->burst;
    burst->objects.burst++;
    uint64_t mask = sp_system_mask(SIG_SETMASK, ~sp_guard_signals());
    void *arguments[] = {&burst->objects, argument};
    bool succeeded = sp_guard_call(&burst->machine, 0, work, (void *)arguments);
    sp_system_mask(SIG_SETMASK, mask);
    release_workspace(place);
    return succeeded;
}

static void join_table(void *arguments)
{
    (void)arguments;
    is_started = sp_writer_join();
}

static void find_object(void *argument)
{
    void **arguments = argument;
    sp_objects_find(arguments[0], (uintptr_t)arguments[1]);
}

static int find_new_loads(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    bool has_new = object->dlpi_adds != entered_loads;
    entered_loads = object->dlpi_adds;
    return has_new ? 1 : -1;
}

/* An object that is never sampled still tells which functions went unused. */
static int enter_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    call_guarded(find_object, (void *)object->dlpi_phdr);
    return 0;
}

/* Again at exit, for what dlopen() has added.  After a fork the list may be locked for good. */
__attribute__((destructor)) static void enter_objects(void)
{
    if (is_started && !is_forked && dl_iterate_phdr(find_new_loads, NULL) > 0)
        dl_iterate_phdr(enter_object, NULL);
}

static void restart_in_child(void)
{
    is_forked = true;
    memset(is_busy, 0, sizeof is_busy);
    /* Another thread may have been in the middle of changing one. */
    for (size_t place = 0; place < WORKSPACE_LIMIT && workspaces[place]; place++)
        SP_SYSTEM(madvise, workspaces[place], sizeof(struct workspace), MADV_DONTNEED);
    sp_guard_restart();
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

__attribute__((constructor)) void sp_sampler_start(void)
{
    static bool was_called;
    if (__atomic_exchange_n(&was_called, true, __ATOMIC_RELAXED))
        return;
    int saved_errno = errno;
    const char *directory = secure_getenv(SP_DIRECTORY_VARIABLE);
    if (directory && sp_writer_open(directory)) {
        sp_objects_start();
        sp_guard_start();
        call_guarded(join_table, NULL);
    }
    if (is_started) {
        enter_objects();
        sp_timer_configure(read_overhead(secure_getenv(SP_OVERHEAD_VARIABLE)));
        pthread_atfork(NULL, NULL, restart_in_child);
        sp_threads_start(take_sample);
    }
    errno = saved_errno;
}
