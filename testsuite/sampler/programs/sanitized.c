/* Threads, signals and a fork, all of which ThreadSanitizer wants to know about. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static _Atomic int signal_count;

static void count_signal(int signal)
{
    (void)signal;
    signal_count++;
}

static void *work_and_raise(void *signal)
{
    uint64_t value = work(1, 5 * MILLISECOND);
    raise((int)(intptr_t)signal);
    return (void *)value;
}

int main(void)
{
    static const intptr_t signals[] = {SIGUSR1, SIGSEGV};
    pthread_t threads[2];
    struct sigaction action = {.sa_handler = count_signal, .sa_flags = SA_ONSTACK};
    for (size_t number = 0; number < 2; number++) {
        CHECK(sigaction((int)signals[number], &action, NULL) == 0);
        CHECK(pthread_create(&threads[number], NULL, work_and_raise, (void *)signals[number]) == 0);
    }
    for (size_t number = 0; number < 2; number++)
        pthread_join(threads[number], NULL);
    int status = 0;
    if (fork() > 0)
        wait(&status);
    printf("%d signals, status %d\n", signal_count, status);
    print_work(5);
}
