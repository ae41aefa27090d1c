/* server SCENARIO: is busy until its input ends, and then prints what it has noticed, which should
 * be nothing.  It prints "ready" first.
 *
 *     threads    answers requests from its own clients, among threads of every temper
 *     alone      works with one thread, which catches all signals but one
 *     deaf       with one that blocks them all
 *     listening  the same, and mostly waits for any of them
 *     pestered   beside a sleeping one, while a child sends it signals that it ignores
 *     alarmed    the same, with a handler on an alternate stack that cuts its waits short
 *     waiting    with handlers, and often within calls that the kernel never restarts */
#include <errno.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

enum {
    ROUNDS = MILLISECOND / 4,
    QUESTIONS = 16,
    LARGE_WRITE = 256 * 1024
};

static atomic_bool is_ending;
static atomic_long interruptions, strays, short_writes, wrong_answers, answers;
static atomic_long signals_sent, signals_received;
static uint64_t expected[QUESTIONS];
static int connection[2], bulk[2];

static long noting(long result)
{
    CHECK(result >= 0 || errno == EINTR);
    interruptions += result < 0;
    return result;
}

static int watch(int descriptor)
{
    int watcher = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    CHECK(epoll_ctl(watcher, EPOLL_CTL_ADD, descriptor, &event) == 0);
    return watcher;
}

/* Unlike most calls, this one is never restarted. */
static bool is_ready(int watcher, int milliseconds)
{
    struct epoll_event event;
    return noting(epoll_wait(watcher, &event, 1, milliseconds)) > 0;
}

static void check_answer(uint64_t question, uint64_t answer)
{
    wrong_answers += answer != expected[question];
    answers++;
}

static void work_once(void)
{
    uint64_t question = (uint64_t)answers % QUESTIONS;
    check_answer(question, work(question, ROUNDS));
}

static void count_stray(int number)
{
    (void)number;
    strays++;
}

static void count_own(int number, siginfo_t *details, void *context)
{
    (void)number;
    (void)context;
    signals_received += details->si_code == SI_TKILL;
}

static void catch_all(void)
{
    for (int number = 1; number <= SIGRTMAX; number++) {
        bool is_job_control = number == SIGTSTP || number == SIGCONT || number == SIGTERM;
        if (!is_job_control && number != SIGSEGV)
            signal(number, count_stray);
    }
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = count_own, .sa_flags = SA_SIGINFO},
              NULL);
}

static void block_all(void)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

static void count_pending(void)
{
    sigset_t all;
    sigfillset(&all);
    strays += sigtimedwait(&all, NULL, &(struct timespec){0}) > 0;
}

static void *ask(void *unused)
{
    for (uint64_t question = 0; !is_ending; question = (question + 1) % QUESTIONS) {
        uint64_t answer;
        CHECK(write(connection[0], &question, sizeof question) == sizeof question);
        CHECK(read(connection[0], &answer, sizeof answer) == sizeof answer);
        check_answer(question, answer);
        usleep(300);
    }
    close(connection[0]);
    return unused;
}

static void *sleep_long(void *unused)
{
    for (int watcher = watch(STDIN_FILENO); !is_ready(watcher, -1);)
        continue;
    is_ending = true;
    return unused;
}

static void *work_deaf(void *unused)
{
    block_all();
    for (int watcher = epoll_create1(0); !is_ending; is_ready(watcher, 2)) {
        work_once();
        count_pending();
    }
    return unused;
}

static void *write_much(void *unused)
{
    static char bytes[LARGE_WRITE];
    for (; !is_ending; usleep(2000)) {
        work_once();
        short_writes += noting(write(bulk[1], bytes, sizeof bytes)) != sizeof bytes;
    }
    close(bulk[1]);
    return unused;
}

static void *read_much(void *unused)
{
    static char bytes[LARGE_WRITE];
    while (noting(read(bulk[0], bytes, sizeof bytes)))
        continue;
    return unused;
}

static void *work_and_signal(void *unused)
{
    for (int turn = 0; turn < 4; turn++) {
        work_once();
        signals_sent += raise(SIGRTMIN) == 0;
    }
    return unused;
}

static pthread_t start(void *(*job)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, job, NULL) == 0);
    return thread;
}

static void *start_threads(void *unused)
{
    for (; !is_ending; usleep(3000))
        pthread_join(start(work_and_signal), NULL);
    return unused;
}

static void announce(void)
{
    for (uint64_t question = 0; question < QUESTIONS; question++)
        expected[question] = work(question, ROUNDS);
    puts("ready");
    fflush(stdout);
}

static void report(void)
{
    CHECK(answers > 0);
    printf("%ld interruptions, %ld stray signals, %ld lost signals, %ld short writes, "
           "%ld wrong answers\n",
           (long)interruptions, (long)strays, signals_sent - signals_received, (long)short_writes,
           (long)wrong_answers);
}

static void answer_all(void)
{
    uint64_t question;
    for (int watcher = watch(connection[1]);;) {
        if (!is_ready(watcher, 100))
            continue;
        if (read(connection[1], &question, sizeof question) != sizeof question)
            return;
        uint64_t answer = work(question, ROUNDS);
        CHECK(write(connection[1], &answer, sizeof answer) == sizeof answer);
    }
}

static void with_threads(void)
{
    void *(*const jobs[])(void *) = {ask,        sleep_long, work_deaf,
                                     write_much, read_much,  start_threads};
    pthread_t threads[sizeof jobs / sizeof *jobs];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, connection) == 0 && pipe(bulk) == 0);
    catch_all();
    announce();
    for (size_t number = 0; number < sizeof jobs / sizeof *jobs; number++)
        threads[number] = start(jobs[number]);
    answer_all();
    for (size_t number = 0; number < sizeof jobs / sizeof *jobs; number++)
        pthread_join(threads[number], NULL);
    report();
}

static void start_pestering(void)
{
    pid_t parent = getpid();
    if (fork() == 0) {
        while (poll(&(struct pollfd){.events = POLLIN}, 1, 1) == 0)
            kill(parent, SIGWINCH);
        _exit(0);
    }
}

static void pestered(void)
{
    start_pestering();
    announce();
    pthread_t sleeper = start(sleep_long);
    for (int watcher = epoll_create1(0); !is_ending; is_ready(watcher, 1)) {
        for (int turn = 0; turn < 8; turn++)
            work_once();
    }
    pthread_join(sleeper, NULL);
    report();
}

static void do_nothing(int number)
{
    (void)number;
}

/* A call that was repeated with a wrong argument would fail in another way than with EINTR. */
static void alarmed(void)
{
    static char room[1 << 17];
    CHECK(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL) == 0);
    start_pestering();
    announce();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_ONSTACK}, NULL);
    ualarm(2000, 2000);
    for (int watcher = watch(STDIN_FILENO); !is_ready(watcher, -1);)
        work_once();
    ualarm(0, 0);
    CHECK(interruptions > 0);
    interruptions = 0;
    report();
}

static void alone(void)
{
    catch_all();
    signal(SIGWINCH, SIG_DFL);
    announce();
    for (int watcher = watch(STDIN_FILENO); !is_ready(watcher, 1);)
        work_and_signal(NULL);
    report();
}

static void deaf(void)
{
    block_all();
    announce();
    for (int watcher = watch(STDIN_FILENO); !is_ready(watcher, 1); count_pending()) {
        for (int turn = 0; turn < 8; turn++)
            work_once();
    }
    report();
}

/* During the wait, /proc shows no signal as blocked. */
static void listening(void)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGTERM);
    block_all();
    announce();
    for (int watcher = watch(STDIN_FILENO); !is_ready(watcher, 0);) {
        answers += work(0, ROUNDS / 8) != 0;
        strays += sigtimedwait(&all, NULL, &(struct timespec){.tv_nsec = 100000}) > 0;
    }
    report();
}

static void waiting(void)
{
    static const struct timespec moment = {.tv_nsec = 1000};
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    catch_all();
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    /* A container may forbid this. */
    aio_context_t context = 0;
    syscall(SYS_io_setup, 1, &context);
    announce();
    for (int watcher = watch(STDIN_FILENO); !is_ready(watcher, 0);) {
        work_once();
        if (sigtimedwait(&awaited, NULL, &moment) < 0 && errno != EAGAIN)
            noting(-1);
        work_once();
        if (context)
            noting(syscall(SYS_io_getevents, context, 1, 1, &(struct io_event){0}, &moment));
    }
    report();
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {{"threads", with_threads},
                                                {"pestered", pestered},
                                                {"alarmed", alarmed},
                                                {"alone", alone},
                                                {"deaf", deaf},
                                                {"listening", listening},
                                                {"waiting", waiting},
                                                {0}};
    return run_scenario(scenarios, arguments);
}
