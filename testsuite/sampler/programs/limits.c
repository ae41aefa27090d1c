/* Programs that live within a limit on their memory. */
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "work.h"

enum {
    MEGABYTE = 1 << 20,
    /* What the sampler may take of either limit. */
    ALLOWANCE = 2 * MEGABYTE,
    MOST_THREADS = 16,
    STACK_SIZE = 32 * 1024
};

static void take_memory(size_t size)
{
    CHECK(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
          MAP_FAILED);
}

static void *work_and_meet(void *barrier)
{
    work(1, 3 * MILLISECOND);
    pthread_barrier_wait(barrier);
    return NULL;
}

/* Under a limit of 8 MiB, of which the C library and the stacks take less than 4. */
static void locked(void)
{
    print_work(30);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    size_t stack_size = PTHREAD_STACK_MIN > STACK_SIZE ? PTHREAD_STACK_MIN : STACK_SIZE;
    size_t count = MOST_THREADS * STACK_SIZE / stack_size;
    pthread_t threads[MOST_THREADS];
    pthread_attr_t attributes;
    pthread_barrier_t barrier;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, stack_size) == 0);
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (size_t number = 0; number < count; number++)
        CHECK(pthread_create(&threads[number], &attributes, work_and_meet, &barrier) == 0);
    take_memory(4 * MEGABYTE - ALLOWANCE);
    work_and_meet(&barrier);
    for (size_t number = 0; number < count; number++)
        pthread_join(threads[number], NULL);
}

/* The C library and the stack take less than 3 MiB. */
static void address_space(void)
{
    struct rlimit limit = {16 * MEGABYTE, 16 * MEGABYTE};
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    take_memory(13 * MEGABYTE - ALLOWANCE);
    print_work(100);
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {
        {"locked", locked}, {"address-space", address_space}, {0}};
    return run_scenario(scenarios, arguments);
}
