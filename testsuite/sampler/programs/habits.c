/* What programs do with signals, descriptors and their surroundings. */
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "work.h"

static volatile sig_atomic_t received[NSIG];

static void count_signal(int signal)
{
    received[signal]++;
}

static void handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction old;
        if (sigaction(number, &(struct sigaction){.sa_handler = count_signal}, &old) == 0)
            CHECK(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
    }
    print_work(100);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction old;
        if (number == SIGKILL || number == SIGSTOP || sigaction(number, NULL, &old) != 0)
            continue;
        raise(number);
        CHECK(old.sa_handler == count_signal && !(old.sa_flags & SA_SIGINFO));
        CHECK(received[number] == 1);
    }
    /* A handler for one use, as ISO C has it. */
    CHECK(__sysv_signal(SIGBUS, count_signal) == count_signal);
    raise(SIGBUS);
    CHECK(received[SIGBUS] == 2 && signal(SIGBUS, SIG_IGN) == SIG_DFL);
    raise(SIGBUS);
}

static void own_profiler(void)
{
    signal(SIGPROF, count_signal);
    struct timeval period = {.tv_usec = 1000};
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
    print_work(100);
    while (received[SIGPROF] < 5)
        work(1, MILLISECOND);
}

static void blocked(void)
{
    sigset_t all, pending;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    print_work(100);
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
    sigprocmask(SIG_SETMASK, NULL, &all);
    CHECK(sigismember(&all, SIGSEGV) && sigismember(&all, SIGPROF));
}

/* Gets round glibc, so that the sampler's signal waits too. */
static void blocked_in_the_kernel(void)
{
    uint64_t all = UINT64_MAX, old;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof all);
    print_work(150);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, NULL, sizeof old);
    print_work(100);
}

static void closed_descriptors(void)
{
    CHECK(fcntl(3, F_GETFD) < 0);
    print_work(1);
    closefrom(3);
    CHECK(chdir("/") == 0 && clearenv() == 0);
    print_work(100);
    CHECK(open("/dev/null", O_RDONLY) == 3);
}

/* None of these calls is restarted after a handler. */
static void no_interruptions(void)
{
    for (int round = 0; round < 1500; round++) {
        work(1, MILLISECOND / 20 + round * 10);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL) == 0);
        CHECK(ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, NULL) == 0);
    }
    /* On a busy machine the rounds above can all fall between two ticks. */
    print_work(100);
}

static void kept_state(void)
{
    fesetround(FE_UPWARD);
    feenableexcept(FE_DIVBYZERO | FE_INVALID);
    volatile double sum = 0;
    volatile long double long_sum = 0;
    for (int round = 1; round < 200000; round++) {
        *(volatile int *)&errno = round;
        sum += 1.0 / (double)(work((unsigned)round, 100) | 1);
        long_sum += 1.0L / round;
        CHECK(*(volatile int *)&errno == round);
    }
    printf("%a %La\n", sum, long_sum);
}

static jmp_buf resumption;

KEEP void work_and_leave(void)
{
    work(1, 100);
    longjmp(resumption, 1);
}

static void long_jumps(void)
{
    for (volatile int round = 0; round < 200000; round++) {
        if (setjmp(resumption) == 0)
            work_and_leave();
    }
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {{"handlers", handlers},
                                                {"own-profiler", own_profiler},
                                                {"blocked", blocked},
                                                {"blocked-in-the-kernel", blocked_in_the_kernel},
                                                {"closed-descriptors", closed_descriptors},
                                                {"no-interruptions", no_interruptions},
                                                {"kept-state", kept_state},
                                                {"long-jumps", long_jumps},
                                                {0}};
    return run_scenario(scenarios, arguments);
}
