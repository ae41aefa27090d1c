/* Memory and time, and private copies of the functions that the compiler calls unasked: those of
 * the C library may have been replaced by ones that are not safe in a signal handler. */
#undef _FORTIFY_SOURCE
#include "sampler/system.h"

#include <dlfcn.h>
#include <string.h>

#define COPY_PIECE(size)                                                                           \
    for (; left >= (size); left -= (size), to += (size), from += (size))                           \
    __builtin_memcpy(to, from, size)

/* The compiler ignores a visibility attribute on a function that it has built in. */
__asm__(".hidden memcpy, memset");

void *memcpy(void *dest, const void *src, size_t n)
{
    uint8_t *to = dest;
    const uint8_t *from = src;
    size_t left = n;
    COPY_PIECE(16);
    COPY_PIECE(4);
    COPY_PIECE(1);
    return dest;
}

void *memset(void *s, int c, size_t n)
{
    sp_host_fill(s, c, n);
    return s;
}

void *sp_system_allocate(size_t size)
{
    size_t page = sp_host_page_size();
    long start = SP_SYSTEM(mmap, 0, size + page, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (start < 0)
        return NULL;
    void *memory = (uint8_t *)start + page;
    /* After mlockall() our pages would use up the program's allowance.  Only then does the first
     * call fail, so a seccomp filter sees the second only in a program that locks memory. */
    if (SP_SYSTEM(madvise, start, page, MADV_DONTNEED) == -EINVAL)
        SP_SYSTEM(munlock, start, size + page);
    if (SP_SYSTEM(mprotect, memory, size, PROT_READ | PROT_WRITE) == 0)
        return memory;
    sp_system_free(memory, size);
    return NULL;
}

void sp_system_free(void *memory, size_t size)
{
    size_t page = sp_host_page_size();
    SP_SYSTEM(munmap, (uint8_t *)memory - page, size + page);
}

bool sp_system_create_timer(clockid_t clock, int value, int *timer)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SP_TIMER_SIGNAL,
                             .sigev_value.sival_int = value};
    event._sigev_un._tid = (pid_t)SP_SYSTEM(gettid, 0);
    return SP_SYSTEM(timer_create, clock, &event, timer) == 0;
}

uint64_t sp_system_time(clockid_t clock)
{
    struct timespec time = {0};
    SP_SYSTEM(clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void *sp_system_hidden(void **cache, const char *name)
{
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!function) {
        function = dlsym(RTLD_NEXT, name);
        __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    }
    return function;
}
