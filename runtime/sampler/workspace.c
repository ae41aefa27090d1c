/* The memory in which bursts run.  There are as many workspaces as threads have been in a burst at
 * once, up to a limit; so memory does not grow with the number of threads.
 *
 * All address space counts against the limits of mlockall() and "ulimit -v", touched or not.  So
 * the cache of decoded instructions starts small, and grows only where it proves too small. */
#include "sampler/burst.h"
#include "sampler/system.h"

static struct sp_workspace workspaces[SP_WORKSPACE_LIMIT];

static size_t size_with(uint32_t entries)
{
    return SP_BURST_STACK_SIZE + sizeof(struct sp_burst) + entries * sizeof(union sp_cache_entry);
}

static void free_burst(struct sp_burst *burst)
{
    if (burst)
        sp_system_free((uint8_t *)burst - SP_BURST_STACK_SIZE,
                       size_with(burst->emulator.cache_capacity));
}

static void renew_burst(struct sp_workspace *workspace, uint32_t entries)
{
    uint8_t *memory = sp_system_allocate(size_with(entries));
    if (!memory)
        return;
    struct sp_burst *burst = (struct sp_burst *)(memory + SP_BURST_STACK_SIZE);
    burst->emulator.cache_capacity = entries;
    burst->objects.window = &workspace->window;
    free_burst(__atomic_exchange_n(&workspace->burst, burst, __ATOMIC_RELEASE));
}

static void provide_burst(struct sp_workspace *workspace)
{
    struct sp_burst *burst = workspace->burst;
    if (!burst) {
        renew_burst(workspace, SP_FIRST_CACHE_ENTRIES);
    } else if (burst->emulator.has_filled_cache &&
               burst->emulator.cache_capacity < SP_MOST_CACHE_ENTRIES) {
        burst->emulator.has_filled_cache = false;
        if (sp_system_limit(RLIMIT_AS) >= SP_AMPLE_ADDRESS_SPACE)
            renew_burst(workspace, burst->emulator.cache_capacity * SP_CACHE_GROWTH);
    }
}

struct sp_workspace *sp_workspace_claim(void)
{
    for (size_t place = 0; place < SP_WORKSPACE_LIMIT; place++) {
        struct sp_workspace *workspace = &workspaces[place];
        if (__atomic_exchange_n(&workspace->is_busy, true, __ATOMIC_ACQUIRE))
            continue;
        provide_burst(workspace);
        if (workspace->burst)
            return workspace;
        sp_workspace_give_back(workspace);
        break;
    }
    return NULL;
}

void sp_workspace_give_back(struct sp_workspace *workspace)
{
    __atomic_store_n(&workspace->is_busy, false, __ATOMIC_RELEASE);
}

/* Another thread may have been in the middle of changing one. */
void sp_workspace_restart(void)
{
    for (size_t place = 0; place < SP_WORKSPACE_LIMIT; place++) {
        free_burst(workspaces[place].burst);
        sp_writer_close_window(&workspaces[place].window);
        workspaces[place] = (struct sp_workspace){0};
    }
}
