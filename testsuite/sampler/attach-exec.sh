#!/usr/bin/env bash
# A program that calls exec over and over, from any of its busy threads, runs to its end.
. "$ROOT/testsuite/sampler/attach.bash"

cat >again.c <<'END'
#include <pthread.h>
#include <unistd.h>
#include "work.h"
static char next[32];
static void *spin(void *unused) { for (;;) work(1, MILLISECOND); return unused; }
static void *replace(void *unused)
{
    work(1, 8 * MILLISECOND);
    execl("/proc/self/exe", "again", next, unused);
    exit(1);
}
int main(int count, char **arguments)
{
    pthread_t thread;
    long left = strtol(arguments[1], NULL, 10);
    if (!left)
        return 7;
    snprintf(next, sizeof next, "%ld", left - 1);
    pthread_create(&thread, NULL, spin, NULL);
    pthread_create(&thread, NULL, left % 2 ? spin : replace, NULL);
    (left % 2 ? replace : spin)(NULL);
}
END
"$CC" -O2 -g -I"$PROGRAMS" again.c -o again -pthread -static
expect_failure 7 'wrote p.afdo' staleprof record --overhead=100 -o p.afdo -- ./again 60
expect_known_work p.afdo

# Without address randomisation, the new program looks just like the old.
cat >twice.c <<'END'
#include <unistd.h>
#include "work.h"
int main(int count, char **arguments)
{
    if (*arguments[1] == '1' && usleep(200000) == 0)
        execl(arguments[0], arguments[0], "2", NULL);
    print_work(300);
}
END
"$CC" -O2 -g -I"$PROGRAMS" twice.c -o twice -static
if setarch -R true; then
    setarch -R staleprof record --overhead=50 -o p.afdo -- ./twice 1
    expect_known_work p.afdo
fi

cat >traced.h <<'END'
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>
#include "work.h"
static bool is_traced(void)
{
    char text[512] = "";
    int file = open("/proc/self/status", O_RDONLY);
    read(file, text, sizeof text - 1);
    close(file);
    return !strstr(text, "TracerPid:\t0");
}
END

# A tick can reach the recorder after an exec has ended its clock.  It must not wait for that one.
cat >late.c <<'END'
#include <time.h>
#include "traced.h"
static char next[32];
static void *replace(void *unused) { execl("./late", "late", next, unused); exit(1); }
int main(int count, char **arguments)
{
    work(1, 3 * MILLISECOND);
    for (clock_t start = clock(); is_traced();)
        CHECK(clock() - start < CLOCKS_PER_SEC * 8 / 100);
    long left = strtol(arguments[1], NULL, 10);
    if (!left)
        return 7;
    snprintf(next, sizeof next, "%ld", left - 1);
    pthread_t thread;
    pthread_create(&thread, NULL, replace, NULL);
    pthread_exit(NULL);
}
END
"$CC" -O2 -w -I"$PROGRAMS" late.c -o late -pthread -static
expect_failure 7 'wrote p.afdo' \
    staleprof record --overhead=100 -o p.afdo -- ./late 300

# The recorder is killed just as a sample is due and the program calls exec.  A copy of the
# recorder's descriptors stands for a kernel that is slow to close them.
cat >killer.c <<'END'
#include <signal.h>
#include <sys/syscall.h>
#include "traced.h"
static void *idle(void *unused) { return unused; }
int main(int count, char **arguments)
{
    if (count > 1)
        return print_work(5), 7;
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    pthread_join(thread, NULL);
    puts("ready");
    fflush(stdout);
    int recorder;
    scanf("%d", &recorder);
    int handle = syscall(SYS_pidfd_open, recorder, 0);
    for (int descriptor = 3; descriptor < 20; descriptor++)
        fcntl(syscall(SYS_pidfd_getfd, handle, descriptor, 0), F_SETFD, 0);
    while (!is_traced())
        work(1, 100);
    kill(recorder, SIGKILL);
    execl(arguments[0], arguments[0], "again", NULL);
}
END
"$CC" -O2 -w -I"$PROGRAMS" killer.c -o killer -pthread
for _ in {1..10}; do
    serve ./killer
    start_recording --pid=$served
    echo $recorder >&3
    status=0
    stop_serving || status=$?
    wait $recorder || true
    expect_equal $status 7
done
