/* System calls without the C library, whose wrappers set errno, are cancellation points, and may
 * have been replaced by the program. */
#ifndef SP_SAMPLER_SYSTEM_H
#define SP_SAMPLER_SYSTEM_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

/* For a function that replaces the C library's, whose parameter names it keeps. */
#define SP_EXPORT __attribute__((visibility("default")))
#define SP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

enum {
    SP_PAGE_SIZE = 4096,
    /* The first of the two signals that glibc keeps for itself.  Through glibc a program can
     * neither block it, catch it nor wait for it. */
    SP_TIMER_SIGNAL = 32
};

/* Yields the result, or minus the error number. */
#define SP_SYSTEM(name, ...) SP_SYSTEM_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define SP_SYSTEM_PADDED(number, a, b, c, d, e, f, ...)                                            \
    sp_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline long sp_system_call(long number, long first, long second, long third, long fourth,
                                  long fifth, long sixth)
{
    register long r10 __asm__("r10") = fourth;
    register long r8 __asm__("r8") = fifth;
    register long r9 __asm__("r9") = sixth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* The kernel's own struct sigaction. */
struct sp_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static inline uint64_t sp_signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

static inline void sp_system_action(int signal, const struct sp_action *action,
                                    struct sp_action *old)
{
    SP_SYSTEM(rt_sigaction, signal, action, old, sizeof action->mask);
}

/* Returns the mask that was in force. */
static inline uint64_t sp_system_mask(int how, uint64_t mask)
{
    uint64_t old = 0;
    SP_SYSTEM(rt_sigprocmask, how, &mask, &old, sizeof mask);
    return old;
}

/* Zeroed pages above an inaccessible one, so that they can start with a stack; null on failure. */
void *sp_system_allocate(size_t size);
void sp_system_free(void *memory, size_t size);

/* Nanoseconds. */
uint64_t sp_system_time(clockid_t clock);

/* The definition of NAME that ours hides, remembered in *CACHE. */
void *sp_system_hidden(void **cache, const char *name);

/* In switch.S.  Calls WORK on the stack that ends at TOP. */
void sp_call_on_stack(void *argument, void (*work)(void *), void *top);

/* In switch.S.  Calls WORK in a thread made by clone() with FLAGS, which must include CLONE_VFORK:
 * the thread borrows the stack of the caller. */
void sp_call_in_thread(void *argument, void (*work)(void *), unsigned long flags);

#endif
