/* Times two commands against each other on a noisy machine.
 *
 * Timed one after the other, two copies of one binary differ by several percent on a shared host.
 * So both run at once, pinned to one core, and their CPU times are compared: the noise hits both
 * alike.  The start order alternates, and the size of the environment, which moves the stack,
 * changes with each round. */
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"

enum {
    MAX_PADDING = 4096,
    MAX_GROUPS = 32,
    MAX_ROUNDS = 1000,
    RESAMPLES = 2000
};

static const char usage[] =
    "Usage: timer together ROUNDS BASELINE... --versus COMMAND...\n"
    "       timer apart ROUNDS BASELINE... --versus COMMAND...\n"
    "         print the two CPU times of each round, and then an empty line\n"
    "       timer summarize\n"
    "         read such groups of rounds; print the speed-up and its 95% interval, in percent\n"
    "       timer cost FILE COMMAND...\n"
    "         write the command's CPU seconds, wall seconds and peak KiB to FILE";

/* The rounds of one pair of builds, as logarithms of the ratio of their times. */
struct group {
    double ratios[MAX_ROUNDS];
    size_t count;
};

static _Noreturn void fail(const char *subject, const char *problem)
{
    fprintf(stderr, "timer: %s: %s\n", subject, problem);
    exit(1);
}

static _Noreturn void misuse(void)
{
    fprintf(stderr, "%s\n", usage);
    exit(2);
}

static pid_t start(char **command, bool is_silent)
{
    pid_t child = fork();
    if (child < 0)
        fail(command[0], "cannot fork");
    if (child > 0)
        return child;
    if (is_silent)
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    execvp(command[0], command);
    perror(command[0]);
    _exit(127);
}

static double cpu_seconds(const struct rusage *used)
{
    return (double)(used->ru_utime.tv_sec + used->ru_stime.tv_sec) +
           (double)(used->ru_utime.tv_usec + used->ru_stime.tv_usec) / 1e6;
}

/* Returns the status as a shell would. */
static int finish(pid_t child, struct rusage *used)
{
    int status = 0;
    if (wait4(child, &status, 0, used) < 0)
        fail("wait4", "lost a child");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void pin_to_current_core(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    if (sched_setaffinity(0, sizeof cores, &cores) != 0)
        fail("sched_setaffinity", "cannot pin the runs to one core");
}

static void pad_environment(uint64_t *random)
{
    char padding[MAX_PADDING] = "";
    memset(padding, 'x', sp_random_next(random) % MAX_PADDING);
    setenv("TIMER_PADDING", padding, 1);
}

static void run_round(char **commands[2], int first, bool is_together)
{
    struct rusage used[2];
    int statuses[2];
    int second = !first;
    pid_t first_child = start(commands[first], true);
    if (!is_together)
        statuses[first] = finish(first_child, &used[first]);
    statuses[second] = finish(start(commands[second], true), &used[second]);
    if (is_together)
        statuses[first] = finish(first_child, &used[first]);
    for (int side = 0; side < 2; side++) {
        if (statuses[side] != 0)
            fail(commands[side][0], "the command failed, so its time means nothing");
    }
    printf("%.6f %.6f\n", cpu_seconds(&used[0]), cpu_seconds(&used[1]));
    fflush(stdout);
}

static int run_rounds(char **arguments, bool is_together)
{
    char *end = NULL;
    long rounds = strtol(arguments[0], &end, 10);
    if (*end || rounds < 1 || rounds > MAX_ROUNDS)
        fail(arguments[0], "give a number of rounds from 1 to 1000");
    char **separator = arguments + 1;
    while (*separator && strcmp(*separator, "--versus") != 0)
        separator++;
    if (separator == arguments + 1 || !separator[0] || !separator[1])
        misuse();
    *separator = NULL;
    char **commands[2] = {arguments + 1, separator + 1};
    uint64_t random = (uint64_t)getpid();
    pin_to_current_core();
    for (long round = 0; round < rounds; round++) {
        pad_environment(&random);
        run_round(commands, (int)(round % 2), is_together);
    }
    putchar('\n');
    return 0;
}

static int compare_doubles(const void *left, const void *right)
{
    double first = *(const double *)left;
    double second = *(const double *)right;
    return (first > second) - (first < second);
}

/* With RANDOM, of a sample drawn with replacement. */
static double median(const struct group *group, uint64_t *random)
{
    double values[MAX_ROUNDS];
    size_t count = group->count;
    for (size_t round = 0; round < count; round++)
        values[round] = group->ratios[random ? sp_random_next(random) % count : round];
    qsort(values, count, sizeof values[0], compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* The geometric mean of the groups' medians.  With RANDOM, both the groups and their rounds are
 * drawn anew, so that the interval covers the differences between link orders too. */
static double speedup(const struct group *groups, size_t count, uint64_t *random)
{
    double sum = 0;
    for (size_t number = 0; number < count; number++)
        sum += median(&groups[random ? sp_random_next(random) % count : number], random);
    return 100 * expm1(sum / (double)count);
}

static size_t read_groups(struct group *groups)
{
    char line[256];
    size_t count = 0;
    bool is_open = false;
    while (fgets(line, sizeof line, stdin)) {
        if (line[strspn(line, " \r\n")] == '\0') {
            is_open = false;
            continue;
        }
        char *rest = NULL;
        double baseline = strtod(line, &rest);
        double candidate = strtod(rest, NULL);
        if (!(baseline > 0 && candidate > 0))
            fail("standard input", "expected two positive times on each line");
        count += !is_open;
        is_open = true;
        if (count > MAX_GROUPS || groups[count - 1].count == MAX_ROUNDS)
            fail("standard input", "more than 32 groups, or 1000 rounds in one");
        groups[count - 1].ratios[groups[count - 1].count++] = log(baseline / candidate);
    }
    return count;
}

static int summarize(void)
{
    static struct group groups[MAX_GROUPS];
    size_t count = read_groups(groups);
    if (count == 0)
        fail("standard input", "no rounds");
    double resampled[RESAMPLES];
    uint64_t random = 0;
    for (size_t number = 0; number < RESAMPLES; number++)
        resampled[number] = speedup(groups, count, &random);
    qsort(resampled, RESAMPLES, sizeof resampled[0], compare_doubles);
    printf("%.2f %.2f %.2f\n", speedup(groups, count, NULL), resampled[RESAMPLES / 40],
           resampled[RESAMPLES - 1 - RESAMPLES / 40]);
    return 0;
}

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int measure_cost(const char *path, char **command)
{
    struct rusage used;
    double started = wall_seconds();
    int status = finish(start(command, false), &used);
    double elapsed = wall_seconds() - started;
    FILE *file = fopen(path, "w");
    if (!file)
        fail(path, "cannot write");
    fprintf(file, "%.3f %.3f %ld\n", cpu_seconds(&used), elapsed, used.ru_maxrss);
    if (fclose(file) != 0)
        fail(path, "cannot write");
    return status;
}

int main(int count, char **arguments)
{
    if (count == 2 && strcmp(arguments[1], "summarize") == 0)
        return summarize();
    if (count < 4)
        misuse();
    if (strcmp(arguments[1], "cost") == 0)
        return measure_cost(arguments[2], arguments + 3);
    bool is_together = strcmp(arguments[1], "together") == 0;
    if (!is_together && strcmp(arguments[1], "apart") != 0)
        misuse();
    return run_rounds(arguments + 2, is_together);
}
