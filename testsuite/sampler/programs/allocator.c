/* Replaces the allocator and memcpy(), and prints how often they are called. */
#include <pthread.h>

#include "work.h"

static _Alignas(16) char heap[1 << 20];
static size_t used;
static unsigned calls;

void *malloc(size_t size)
{
    calls++;
    used += (size + 15) / 16 * 16;
    CHECK(used <= sizeof heap);
    return heap + sizeof heap - used;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void free(void *memory)
{
    (void)memory;
}

void *memcpy(void *to, const void *from, size_t size)
{
    calls++;
    return memmove(to, from, size);
}

static void *run(void *unused)
{
    print_work(50);
    return unused;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_join(thread, NULL) == 0);
    run(NULL);
    printf("%u calls\n", calls);
    return 0;
}
