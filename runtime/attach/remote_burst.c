#include "attach/remote_burst.h"

#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "attach/parameters.h"
#include "base/memory.h"
#include "sampler/burst.h"

#define PAGE_IS_PRESENT (UINT64_C(1) << 63) /* in /proc/PID/pagemap */

struct sp_remote_burst {
    struct sp_object_registry registry;
    struct sp_time_pages own_time_pages;
    /* The work in hand. */
    pid_t thread;
    struct sp_remote_space *space;
    int page_map;
    unsigned parts;
    uint32_t interval;
    bool has_burst;
    enum sp_timer_kind timer;
    uint64_t covered;
    uint64_t cost;
    struct sp_tracee_registers registers;
    size_t page_count;
    uint8_t pages[SP_PAGE_COPIES][SP_SMALLEST_PAGE];
    struct sp_burst *burst;
};

static const size_t burst_size =
    sizeof(struct sp_burst) + SP_MOST_CACHE_ENTRIES * sizeof(union sp_cache_entry);

static struct sp_escape *volatile current_escape;

/* The emulator raises SIGILL where the program would, and the table SIGBUS on a full disk. */
static bool call_guarded(struct sp_remote_burst *remote, void (*work)(void *))
{
    sigset_t faults, mask;
    sigemptyset(&faults);
    sigaddset(&faults, SIGILL);
    sigaddset(&faults, SIGBUS);
    current_escape = sp_emulator_escape(&remote->burst->emulator);
    fenv_t environment;
    fegetenv(&environment);
    pthread_sigmask(SIG_UNBLOCK, &faults, &mask);
    enum sp_stop stop = sp_escape_try(current_escape, work, remote);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    fesetenv(&environment);
    return stop == SP_STOP_NONE;
}

static void catch_fault(int signal, siginfo_t *details, void *context)
{
    (void)signal;
    (void)context;
    /* One that was sent to us is no fault, and could come outside the escape. */
    if (details->si_code > 0)
        sp_escape_stop(current_escape, SP_STOP_FAULT);
}

struct sp_remote_burst *sp_remote_burst_new(const char *directory, struct sp_error *error)
{
    void *burst =
        mmap(NULL, burst_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (burst == MAP_FAILED || !sp_writer_open(directory)) {
        if (burst != MAP_FAILED)
            munmap(burst, burst_size);
        sp_error_set(error,
                     "%s: cannot make the table of samples; set TMPDIR, or raise the limits on "
                     "file size and address space",
                     directory);
        return NULL;
    }
    struct sigaction action = {.sa_sigaction = catch_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigaction(SIGILL, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    struct sp_remote_burst *remote = SP_ALLOCATE(struct sp_remote_burst, 1);
    remote->own_time_pages = sp_remote_space_own_time_pages();
    remote->burst = burst;
    remote->burst->emulator.cache_capacity = SP_MOST_CACHE_ENTRIES;
    return remote;
}

void sp_remote_burst_free(struct sp_remote_burst *remote)
{
    if (!remote)
        return;
    signal(SIGILL, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    sp_object_registry_destroy(&remote->registry);
    munmap(remote->burst, burst_size);
    free(remote);
}

static void read_space(void *argument)
{
    struct sp_remote_burst *remote = argument;
    if (remote->space->time_of_reading || sp_writer_join())
        sp_remote_space_read(remote->space, remote->thread, &remote->registry);
}

void sp_remote_burst_prepare(struct sp_remote_burst *remote, struct sp_remote_space *space,
                             pid_t thread)
{
    remote->thread = thread;
    remote->space = space;
    if (!space->time_of_reading || sp_attach_now() - space->time_of_reading > SP_MAPS_PERIOD)
        call_guarded(remote, read_space);
}

/* The program may have to supply an absent page itself, and we have stopped it. */
static bool is_absent(const struct sp_remote_burst *remote, uint64_t start)
{
    uint64_t entry;
    off_t offset = (off_t)(start / (uint64_t)getpagesize() * sizeof entry);
    return pread(remote->page_map, &entry, sizeof entry, offset) == sizeof entry &&
           !(entry & PAGE_IS_PRESENT);
}

/* Most kernels let no other process read these pages, so a burst would end wherever the program
 * asks for the time.  Ours hold the same.  Null for any other page. */
static const uint8_t *find_time_page(const struct sp_remote_burst *remote, uint64_t start)
{
    uint64_t offset = start - remote->space->time_pages.start;
    return offset < SP_MIN(remote->space->time_pages.size, remote->own_time_pages.size)
               ? (const uint8_t *)(remote->own_time_pages.start + offset)
               : NULL;
}

static const uint8_t *copy_page(void *owner, uint64_t start, bool is_store)
{
    struct sp_remote_burst *remote = owner;
    const uint8_t *time_page = find_time_page(remote, start);
    if (time_page)
        return time_page;
    if (remote->page_count == SP_PAGE_COPIES)
        sp_escape_stop(current_escape, SP_STOP_NO_ROOM);
    if (is_absent(remote, start))
        return is_store ? sp_blank_page : NULL;
    uint8_t *copy = remote->pages[remote->page_count++];
    return sp_remote_space_copy(remote->thread, start, copy, SP_SMALLEST_PAGE) ? copy : NULL;
}

static const struct sp_loaded_object *find_object(void *owner, uint64_t address)
{
    struct sp_remote_burst *remote = owner;
    return sp_remote_space_find(remote->space, remote->thread, &remote->registry, address);
}

static void run_ahead(void *argument)
{
    struct sp_remote_burst *remote = argument;
    struct sp_subject subject = {
        .context = &remote->registers.context,
        .thread_pointer = remote->registers.thread_pointer,
        .pages = copy_page,
        .objects = find_object,
        .owner = remote,
        .window = &remote->registry.window,
    };
    /* This stays counted if the table faults. */
    __atomic_fetch_add(&sp_writer_header()->lost, 1, __ATOMIC_RELAXED);
    remote->has_burst = sp_burst_take(remote->burst, &subject, remote->parts, remote->interval);
    __atomic_fetch_sub(&sp_writer_header()->lost, 1, __ATOMIC_RELAXED);
}

bool sp_remote_burst_take(struct sp_remote_burst *remote, struct sp_remote_space *space,
                          pid_t thread, unsigned parts, uint32_t interval)
{
    if (!sp_tracee_read(thread, &remote->registers))
        return false;
    remote->thread = thread;
    remote->space = space;
    remote->parts = parts;
    remote->interval = interval;
    remote->has_burst = false;
    remote->page_count = 0;
    remote->registry.burst++;
    remote->page_map = sp_procfs_open(thread, "pagemap", O_RDONLY);
    call_guarded(remote, run_ahead);
    if (remote->page_map >= 0)
        close(remote->page_map);
    return remote->has_burst;
}

static void add_times(void *argument)
{
    const struct sp_remote_burst *remote = argument;
    struct sp_table_header *header = sp_writer_header();
    /* In the table, a timer covers the sampler's time too. */
    __atomic_fetch_add(&header->timer_time[remote->timer], remote->covered + remote->cost,
                       __ATOMIC_RELAXED);
    __atomic_fetch_add(&header->sampler_time, remote->cost, __ATOMIC_RELAXED);
}

void sp_remote_burst_account(struct sp_remote_burst *remote, enum sp_timer_kind timer,
                             uint64_t covered, uint64_t cost)
{
    remote->timer = timer;
    remote->covered = covered;
    remote->cost = cost;
    call_guarded(remote, add_times);
}

const struct sp_object_registry *sp_remote_burst_objects(const struct sp_remote_burst *remote)
{
    return &remote->registry;
}
