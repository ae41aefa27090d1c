/* Handlers on alternate stacks, and every way to leave them.  Each prints what it sees. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "processor.h"
#include "work.h"

#define AUTODISARM (1U << 31)

enum {
    ROOMY = 32 * 1024
};

static stack_t stack;
static sigjmp_buf resumption;
static ucontext_t resumed_context;

/* What the last handler saw. */
static volatile struct {
    long depth; /* from the top of the stack; -1 if it ran elsewhere */
    int flags;
    int change_result;
    uint64_t mask;
} seen;

static uint64_t kernel_mask(void)
{
    uint64_t mask;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    return mask;
}

/* Nothing is accessible below it. */
static void set_stack(size_t size, unsigned flags)
{
    char *pages = mmap(NULL, size + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(pages + PAGE, size, PROT_READ | PROT_WRITE) == 0);
    stack = (stack_t){.ss_sp = pages + PAGE, .ss_size = size, .ss_flags = (int)flags};
    CHECK(sigaltstack(&stack, NULL) == 0);
}

KEEP void look(int signal)
{
    stack_t present;
    sigaltstack(NULL, &present);
    uintptr_t height = (uintptr_t)&present - (uintptr_t)stack.ss_sp;
    seen.depth = height < stack.ss_size ? (long)(stack.ss_size - height) : -1;
    seen.flags = present.ss_flags;
    seen.change_result = present.ss_flags & SS_ONSTACK ? sigaltstack(&stack, NULL) : 0;
    seen.mask = kernel_mask();
    work((unsigned)signal, 2 * MILLISECOND);
}

static void report(void)
{
    stack_t present;
    sigaltstack(NULL, &present);
    printf("depth %ld, flags %x, change %d, mask %lx; then flags %x, mask %lx\n", seen.depth,
           seen.flags, seen.change_result, seen.mask, present.ss_flags, kernel_mask());
    print_work(2);
}

static void handle(int signal, void (*handler)(int), unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)(SA_ONSTACK | flags)};
    CHECK(sigaction(signal, &action, NULL) == 0);
}

static void leave_by_jump(int signal)
{
    look(signal);
    siglongjmp(resumption, 1);
}

static void leave_by_context(int signal)
{
    look(signal);
    resumed_context.uc_sigmask.__val[0] = kernel_mask();
    setcontext(&resumed_context);
}

static void raise_another(int signal)
{
    (void)signal;
    raise(SIGUSR2);
}

static void jump_once(int signal)
{
    handle(signal, leave_by_jump, SA_NODEFER);
    if (!sigsetjmp(resumption, 0))
        raise(signal);
    report();
}

static void return_once(void (*handler)(int))
{
    handle(SIGUSR1, handler, 0);
    raise(SIGUSR1);
    report();
}

static void jumps(void)
{
    for (int round = 0; round < 2; round++) {
        jump_once(SIGUSR1);
        jump_once(SIGSEGV);
        set_stack(ROOMY, 0);
    }
    static volatile int has_left;
    handle(SIGUSR1, leave_by_context, SA_NODEFER);
    getcontext(&resumed_context);
    if (!has_left++)
        raise(SIGUSR1);
    report();
}

KEEP void raise_below(int signal)
{
    if (!sigsetjmp(resumption, 1))
        raise(signal);
}

/* The signal stack lies above the place that the jump goes to. */
static void jumps_down(void)
{
    char room[ROOMY];
    stack = (stack_t){.ss_sp = room, .ss_size = sizeof room};
    CHECK(sigaltstack(&stack, NULL) == 0);
    for (int round = 0; round < 2; round++) {
        handle(SIGSEGV, leave_by_jump, 0);
        raise_below(SIGSEGV);
        print_work(20);
    }
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
}

static void *jump_and_sleep(void *has_jumped)
{
    jump_once(SIGUSR1);
    pthread_barrier_wait(has_jumped);
    pause();
    return NULL;
}

static void cancel_and_exec(void)
{
    pthread_t thread;
    pthread_barrier_t has_jumped;
    pthread_barrier_init(&has_jumped, NULL, 2);
    CHECK(pthread_create(&thread, NULL, jump_and_sleep, &has_jumped) == 0);
    pthread_barrier_wait(&has_jumped);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    print_work(30);
    jump_once(SIGUSR1);
    print_work(30);
    execle("./handlers", "handlers", "idle", NULL, (char *[]){NULL});
    CHECK(0);
}

static void idle(void)
{
    printf("mask %lx\n", kernel_mask());
}

/* From the least that the handler needs, with and without a longjmp before. */
static void sizes(void)
{
    set_stack(ROOMY, 0);
    return_once(look);
    size_t least = (size_t)seen.depth + 256;
    if (least < LEAST_SIGNAL_STACK)
        least = LEAST_SIGNAL_STACK;
    for (size_t size = least; size < least + 4096; size += 328) {
        set_stack(size, 0);
        return_once(look);
        jump_once(SIGUSR1);
        return_once(look);
    }
}

static void nested(void)
{
    handle(SIGUSR2, look, 0);
    for (int round = 0; round < 5; round++) {
        set_stack(ROOMY, 0);
        return_once(raise_another);
        jump_once(SIGUSR1);
        return_once(raise_another);
    }
}

static void two_at_once(void)
{
    sigset_t both;
    sigemptyset(&both);
    sigaddset(&both, SIGUSR1);
    sigaddset(&both, SIGUSR2);
    for (volatile int round = 0; round < 6; round++) {
        if (round % 3 == 0)
            set_stack(ROOMY, 0);
        handle(SIGUSR1, round % 3 == 2 ? leave_by_jump : look, SA_NODEFER);
        handle(SIGUSR2, round % 3 == 2 ? look : leave_by_jump, SA_NODEFER);
        sigprocmask(SIG_BLOCK, &both, NULL);
        raise(SIGUSR1);
        raise(SIGUSR2);
        if (!sigsetjmp(resumption, 0))
            sigprocmask(SIG_UNBLOCK, &both, NULL);
        report();
    }
}

static void disarmed(void)
{
    for (int round = 0; round < 5; round++) {
        set_stack(ROOMY, AUTODISARM);
        return_once(look);
        jump_once(SIGUSR1);
    }
}

KEEP int recurse(volatile const char *outer, long depth)
{
    volatile char room[2048] = {*outer};
    return depth ? recurse(room, depth - 1) + room[1] : 0;
}

static void *overflow_again_and_again(void *unused)
{
    set_stack(ROOMY, 0);
    handle(SIGSEGV, leave_by_jump, 0);
    for (volatile int round = 0; round < 10; round++) {
        if (!sigsetjmp(resumption, 1))
            recurse("", -1);
        report();
    }
    return unused;
}

static void overflows(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, overflow_again_and_again, NULL) == 0);
    pthread_join(thread, NULL);
}

#ifdef __aarch64__
static void look_and_pass_over(int signal, siginfo_t *details, void *context)
{
    CHECK(details->si_signo == signal);
    look(signal);
    ((ucontext_t *)context)->uc_mcontext.pc += 4;
}

/* A system call would drop the vectors, so the signal is a fault. */
static void keep_vector_through_fault(size_t length)
{
    uint8_t bytes[256] = {0};
    __asm__ volatile(".arch_extension sve\n"
                     "index z31.b, #1, #1\n"
                     "udf #0\n"
                     "str z31, [%0]"
                     :
                     : "r"(bytes)
                     : "v31", "memory");
    for (size_t place = 0; place < length; place++)
        CHECK(bytes[place] == (uint8_t)(place + 1));
    report();
}

/* The widest do not fit the context, which then points to the rest of the frame. */
static void wide_vectors(void)
{
    struct sigaction action = {.sa_sigaction = look_and_pass_over,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    CHECK(sigaction(SIGILL, &action, NULL) == 0);
    for (int wanted = 16; wanted <= 256; wanted *= 2) {
        int length = prctl(PR_SVE_SET_VL, wanted);
        if (length < 0)
            return;
        set_stack(ROOMY, 0);
        keep_vector_through_fault(length & PR_SVE_VL_LEN_MASK);
        jump_once(SIGUSR1);
        keep_vector_through_fault(length & PR_SVE_VL_LEN_MASK);
    }
}
#endif

static void print_action(int number)
{
    struct sigaction action;
    sigaction(number, NULL, &action);
    printf("handler %d %d, flags %x, mask %lx\n", action.sa_handler == look,
           action.sa_handler == SIG_DFL, action.sa_flags, action.sa_mask.__val[0]);
}

static void queries(void)
{
    handle(SIGUSR1, look, SA_RESETHAND);
    print_action(SIGUSR1);
    raise(SIGUSR1);
    print_action(SIGUSR1);
    handle(SIGUSR1, look, 0);
    CHECK(signal(SIGUSR1, SIG_IGN) == look);
    print_action(SIGUSR1);
    print_work(50);
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {{"jumps", jumps},
                                                {"cancel-and-exec", cancel_and_exec},
                                                {"idle", idle},
                                                {"sizes", sizes},
                                                {"nested", nested},
                                                {"two-at-once", two_at_once},
                                                {"disarmed", disarmed},
                                                {"overflows", overflows},
                                                {"queries", queries},
                                                {"jumps-down", jumps_down},
#ifdef __aarch64__
                                                {"wide-vectors", wide_vectors},
#endif
                                                {0}};
    alarm(60);
    print_work(30);
    return run_scenario(scenarios, arguments);
}
