/* Threads and stacks of every kind. */
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include "processor.h"
#include "work.h"

static void *work_briefly(void *argument)
{
    void *result = (void *)work((uintptr_t)argument, MILLISECOND / 2);
    if ((uintptr_t)argument % 2)
        pthread_exit(result);
    return result;
}

static int work_in_iso_thread(void *argument)
{
    return (int)work((uintptr_t)argument, MILLISECOND / 2);
}

static long count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    long count = 0;
    for (int letter; (letter = getc(maps)) != EOF;)
        count += letter == '\n';
    fclose(maps);
    return count;
}

static void short_lived(void)
{
    uintptr_t sum = 0;
    for (uintptr_t round = 0; round < 100; round++) {
        pthread_t threads[7];
        thrd_t iso_thread;
        for (uintptr_t number = 0; number < 7; number++)
            CHECK(pthread_create(&threads[number], NULL, work_briefly, (void *)(round + number)) ==
                  0);
        CHECK(thrd_create(&iso_thread, work_in_iso_thread, (void *)round) == thrd_success);
        /* No descriptor of the sampler's is ever in the way. */
        CHECK(dup(0) == 3 && close(3) == 0);
        for (size_t number = 0; number < 7; number++) {
            void *result;
            CHECK(pthread_join(threads[number], &result) == 0);
            sum += (uintptr_t)result;
        }
        int result;
        CHECK(thrd_join(iso_thread, &result) == thrd_success);
        sum += (unsigned)result;
    }
    printf("%zx\n", sum);
    CHECK(count_mappings() < 200);
}

static sem_t has_started;

static void note_cleanup(void *unused)
{
    (void)unused;
    puts("cleaned up");
}

static void *wait_for_cancel(void *is_asynchronous)
{
    pthread_cleanup_push(note_cleanup, NULL);
    if (is_asynchronous)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(&has_started);
    for (volatile uint64_t spins = 0;; spins++) {
        if (!is_asynchronous)
            pause();
    }
    pthread_cleanup_pop(0);
    return NULL;
}

/* glibc cancels threads with the very signal that the sampler uses. */
static void cancelled(void)
{
    sem_init(&has_started, 0, 0);
    for (uintptr_t round = 0; round < 6; round++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, wait_for_cancel, (void *)(round % 2)) == 0);
        sem_wait(&has_started);
        usleep(2000);
        CHECK(setuid(getuid()) == 0);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED);
    }
    print_work(100);
}

/* SIZE bytes of stack, with nothing accessible below them. */
static stack_t guarded_stack(size_t size)
{
    char *pages = mmap(NULL, size + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(pages + PAGE, size, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = pages + PAGE, .ss_size = size};
}

static ucontext_t main_context, tiny_context;
static uint64_t total = 1;

static void work_in_coroutine(void)
{
    for (;;) {
        total = work(total, MILLISECOND / 10);
        swapcontext(&tiny_context, &main_context);
    }
}

static void *switch_contexts(void *unused)
{
    getcontext(&tiny_context);
    tiny_context.uc_stack = guarded_stack(512);
    makecontext(&tiny_context, work_in_coroutine, 0);
    for (int round = 0; round < 1000; round++)
        swapcontext(&main_context, &tiny_context);
    return unused;
}

/* A coroutine whose stack could not take a signal frame, in a thread with the least stack. */
static void small_stacks(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &attributes, switch_contexts, NULL) == 0);
    pthread_join(thread, NULL);
    printf("%llx\n", (unsigned long long)total);
}

static void work_in_handler(int signal)
{
    stack_t present;
    sigaltstack(NULL, &present);
    total = work(total + (present.ss_flags == SS_ONSTACK) + (unsigned)signal, 10 * MILLISECOND);
}

static void alternate_stacks(void)
{
    stack_t old;
    CHECK(sigaltstack(NULL, &old) == 0 && old.ss_flags == SS_DISABLE);
    /* Too small for any frame on a processor with wide vectors, and never used. */
    stack_t useless = guarded_stack(LEAST_SIGNAL_STACK);
    if (sigaltstack(&useless, NULL) == 0)
        CHECK(sigaltstack(NULL, &old) == 0 && old.ss_sp == useless.ss_sp &&
              old.ss_size == useless.ss_size);
    print_work(30);
    /* Room for one frame, but not for two. */
    stack_t tight = guarded_stack((getauxval(AT_MINSIGSTKSZ) ?: USUAL_SIGNAL_FRAME) + 1024);
    CHECK(sigaltstack(&tight, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = work_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    for (int round = 0; round < 3; round++) {
        raise(SIGUSR1);
        print_work(20);
    }
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &old) == 0 && old.ss_sp == tight.ss_sp);
    CHECK(sigaltstack(NULL, &old) == 0 && old.ss_flags == SS_DISABLE);
    switch_contexts(NULL);
    printf("%llx\n", (unsigned long long)total);
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {{"short-lived", short_lived},
                                                {"cancelled", cancelled},
                                                {"small-stacks", small_stacks},
                                                {"alternate-stacks", alternate_stacks},
                                                {0}};
    return run_scenario(scenarios, arguments);
}
