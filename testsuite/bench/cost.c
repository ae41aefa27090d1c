/* cost FILE COMMAND...: runs the command, and writes its CPU seconds, wall seconds and peak KiB to
 * FILE.  Exits as the command does. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static _Noreturn void fail(const char *subject)
{
    perror(subject);
    exit(127);
}

static double cpu_seconds(const struct rusage *used)
{
    return (double)(used->ru_utime.tv_sec + used->ru_stime.tv_sec) +
           (double)(used->ru_utime.tv_usec + used->ru_stime.tv_usec) / 1e6;
}

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Returns the status as a shell would. */
static int run(char **command, struct rusage *used)
{
    pid_t child = fork();
    if (child == 0)
        execvp(command[0], command);
    int status = 0;
    if (child <= 0 || wait4(child, &status, 0, used) < 0)
        fail(command[0]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int count, char **arguments)
{
    if (count < 3) {
        fputs("Usage: cost FILE COMMAND...\n", stderr);
        return 2;
    }
    struct rusage used;
    double started = wall_seconds();
    int status = run(arguments + 2, &used);
    double elapsed = wall_seconds() - started;
    FILE *file = fopen(arguments[1], "w");
    if (!file)
        fail(arguments[1]);
    fprintf(file, "%.3f %.3f %ld\n", cpu_seconds(&used), elapsed, used.ru_maxrss);
    if (fclose(file) != 0)
        fail(arguments[1]);
    return status;
}
