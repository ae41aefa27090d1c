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
    void *to = s;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(n) : "a"(c) : "memory");
    return s;
}

void *sp_system_allocate(size_t size)
{
    long start = SP_SYSTEM(mmap, 0, size + SP_PAGE_SIZE, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (start < 0)
        return NULL;
    SP_SYSTEM(mprotect, start, SP_PAGE_SIZE, PROT_NONE);
    return (void *)(start + SP_PAGE_SIZE);
}

void sp_system_free(void *memory, size_t size)
{
    SP_SYSTEM(munmap, (uint8_t *)memory - SP_PAGE_SIZE, size + SP_PAGE_SIZE);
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
