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
