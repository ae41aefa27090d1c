/* System calls without the C library, whose wrappers set errno, are cancellation points, and may
 * have been replaced by the program. */
#ifndef SP_SAMPLER_SYSTEM_H
#define SP_SAMPLER_SYSTEM_H

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

#include "sampler/parameters.h"
#include "sampler/processor.h"

/* For a function that replaces the C library's, whose parameter names it keeps. */
#define SP_EXPORT __attribute__((visibility("default")))
#define SP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

enum {
    /* The first of the two signals that glibc keeps for itself.  Through glibc a program can
     * neither block it, catch it nor wait for it. */
    SP_TIMER_SIGNAL = 32
};

typedef void sp_handler(int signal, siginfo_t *details, void *context);

/* The kernel's own struct sigaction. */
struct sp_action {
    sp_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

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

/* To the calling thread. */
static inline void sp_system_send_again(const siginfo_t *details)
{
    SP_SYSTEM(rt_tgsigqueueinfo, SP_SYSTEM(getpid, 0), SP_SYSTEM(gettid, 0), details->si_signo,
              details);
}

/* A seccomp filter may answer an unusual system call by killing, so under one we make none. */
static inline bool sp_system_is_filtered(void)
{
    return SP_SYSTEM(prctl, PR_GET_SECCOMP) > 0;
}

static inline uint64_t sp_system_limit(int resource)
{
    struct rlimit limit = {0};
    SP_SYSTEM(getrlimit, resource, &limit);
    return limit.rlim_cur;
}

/* A timer that sends SP_TIMER_SIGNAL with VALUE to the calling thread. */
bool sp_system_create_timer(clockid_t clock, int value, int *timer);

/* Zeroed pages above an inaccessible one, so that they can start with a stack; null on failure. */
void *sp_system_allocate(size_t size);
void sp_system_free(void *memory, size_t size);

/* Nanoseconds. */
uint64_t sp_system_time(clockid_t clock);

/* The definition of NAME that ours hides, remembered in the variable hidden_NAME. */
#define SP_HIDDEN(name) ((__typeof__(name) *)sp_system_hidden(&hidden_##name, #name))
void *sp_system_hidden(void **cache, const char *name);

#endif
