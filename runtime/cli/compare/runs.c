/* Runs one shell command, or two at once, and measures them.  Each has a process group of its own,
 * so that all of it can be stopped. */
#include "cli/compare/runs.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "base/hash.h"
#include "base/memory.h"
#include "cli/cli.h"
#include "cli/compare/parameters.h"
#include "cli/compare/speedup.h"
#include "io/file.h"

enum {
    CANNOT_RUN = 126
};

struct child {
    struct sp_run *run;
    pid_t process; /* zero unless it is running */
    double started;
    int streams[SP_STREAM_COUNT];
};

struct batch {
    const struct sp_run_settings *settings;
    struct child children[SP_SIDE_COUNT];
    size_t count;
    int core;
    sigset_t awaited_signals;
    sigset_t original_mask;
};

double sp_runs_seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void pad_environment(size_t size)
{
    char *padding = SP_ALLOCATE(char, size + 1);
    memset(padding, 'x', size);
    setenv("STALEPROF_COMPARE_PADDING", padding, true);
    free(padding);
}

static void hold_signals(struct batch *batch)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigemptyset(&batch->awaited_signals);
    sigaddset(&batch->awaited_signals, SIGCHLD);
    for (size_t number = 0; number < SP_COUNT_OF(endings); number++) {
        struct sigaction action;
        sigaction(endings[number], NULL, &action);
        if (action.sa_handler != SIG_IGN)
            sigaddset(&batch->awaited_signals, endings[number]);
    }
    sigprocmask(SIG_BLOCK, &batch->awaited_signals, &batch->original_mask);
    /* While SIGCHLD is ignored, a child's status is thrown away. */
    signal(SIGCHLD, SIG_DFL);
}

static _Noreturn void become(const struct batch *batch, const struct child *child)
{
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, &batch->original_mask, NULL);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(batch->settings->keeps_output ? child->streams[SP_STANDARD_OUTPUT] : nothing,
         STDOUT_FILENO);
    dup2(child->streams[SP_STANDARD_ERROR], STDERR_FILENO);
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(batch->core, &cores);
    if (batch->settings->is_pinned && sched_setaffinity(0, sizeof cores, &cores) != 0) {
        perror("cannot pin it to one core; try --timing=elapsed");
        _exit(CANNOT_RUN);
    }
    execl("/bin/sh", "sh", "-c", "--", child->run->command, (char *)NULL);
    perror("/bin/sh");
    _exit(CANNOT_RUN);
}

static bool start(struct batch *batch, struct sp_run *run, struct sp_error *error)
{
    *run = (struct sp_run){.command = run->command};
    struct child *child = &batch->children[batch->count++];
    *child = (struct child){.run = run, .streams = {-1, -1}};
    for (size_t stream = 0; stream < SP_STREAM_COUNT; stream++) {
        child->streams[stream] = sp_file_create_scratch();
        if (child->streams[stream] < 0)
            return SP_FAIL(error, "%s: cannot keep the output there: %s; set TMPDIR",
                           sp_file_temporary_directory(), strerror(errno));
    }
    child->started = sp_runs_seconds_now();
    pid_t process = fork();
    if (process < 0)
        return SP_FAIL(error, "cannot start '%s': %s; check the limit on processes", run->command,
                       strerror(errno));
    if (process == 0)
        become(batch, child);
    setpgid(process, process);
    child->process = process;
    return true;
}

static void signal_children(const struct batch *batch, int signal)
{
    for (size_t number = 0; number < batch->count; number++) {
        if (batch->children[number].process)
            kill(-batch->children[number].process, signal);
    }
}

static void end_by_signal(const struct batch *batch, int signal)
{
    signal_children(batch, signal);
    sp_cli_progress(NULL);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &batch->awaited_signals, NULL);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Returns whether the child is still running. */
static bool attend(struct child *child, bool is_watched)
{
    if (!child->process)
        return false;
    struct sp_run *run = child->run;
    struct rusage used = {0};
    if (wait4(child->process, &run->status, WNOHANG, &used) == 0) {
        if (is_watched)
            sp_activity_look(&run->activity, child->process);
        return true;
    }
    child->process = 0;
    run->elapsed_seconds = sp_runs_seconds_now() - child->started;
    run->cpu_seconds = seconds_of(used.ru_utime) + seconds_of(used.ru_stime);
    return false;
}

static void wait_for_children(struct batch *batch)
{
    const struct sp_run_settings *settings = batch->settings;
    struct timespec pause = {.tv_sec = 1};
    if (settings->is_watched)
        pause = (struct timespec){0, (long)(1e9 * sp_compare_parameters.seconds_between_looks)};
    for (;;) {
        bool is_running = false;
        for (size_t number = 0; number < batch->count; number++)
            is_running |= attend(&batch->children[number], settings->is_watched);
        if (!is_running)
            return;
        double elapsed = sp_runs_seconds_now() - batch->children[0].started;
        if (settings->time_limit > 0 && elapsed > settings->time_limit)
            signal_children(batch, SIGKILL);
        int signal = sigtimedwait(&batch->awaited_signals, NULL, &pause);
        if (signal > 0 && signal != SIGCHLD)
            end_by_signal(batch, signal);
    }
}

static void keep_last_line(struct sp_run *run, const char *text, size_t size)
{
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    const char *newline = memrchr(text, '\n', size);
    const char *line = newline ? newline + 1 : text;
    size_t length = SP_MIN((size_t)(text + size - line), sizeof run->complaint - 1);
    for (size_t place = 0; place < length; place++)
        run->complaint[place] = iscntrl((unsigned char)line[place]) ? '?' : line[place];
}

static void collect_stream(const struct child *child, size_t stream)
{
    int descriptor = child->streams[stream];
    if (descriptor < 0)
        return;
    size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    /* This fails if nothing was printed, and the hash stays zero. */
    char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (text == MAP_FAILED)
        return;
    child->run->printed[stream] = sp_hash_bytes(text, size);
    if (stream == SP_STANDARD_ERROR)
        keep_last_line(child->run, text, size);
    munmap(text, size);
}

bool sp_runs_execute(struct sp_run *const *runs, size_t count,
                     const struct sp_run_settings *settings, struct sp_error *error)
{
    struct batch batch = {.settings = settings, .core = sched_getcpu()};
    pad_environment(settings->padding);
    hold_signals(&batch);
    bool has_started = true;
    for (size_t number = 0; has_started && number < count; number++)
        has_started = start(&batch, runs[number], error);
    wait_for_children(&batch);
    sigprocmask(SIG_SETMASK, &batch.original_mask, NULL);
    for (size_t number = 0; number < batch.count; number++) {
        for (size_t stream = 0; stream < SP_STREAM_COUNT; stream++)
            collect_stream(&batch.children[number], stream);
    }
    return has_started;
}

bool sp_run_check(const struct sp_run *run, struct sp_error *error)
{
    if (run->status == 0)
        return true;
    bool has_exited = WIFEXITED(run->status);
    return SP_FAIL(error, "'%.300s' %s %d%s%s; only a command that succeeds can be timed",
                   run->command, has_exited ? "failed with status" : "was killed by signal",
                   has_exited ? WEXITSTATUS(run->status) : WTERMSIG(run->status),
                   *run->complaint ? ", saying: " : "", run->complaint);
}
