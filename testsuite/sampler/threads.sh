#!/usr/bin/env bash
# Threads of any life span and stacks of any size are sampled, and notice nothing.
. "$ROOT/testsuite/sampler/sampler.bash"

build threads
for scenario in short-lived cancelled small-stacks alternate-stacks; do
    expect_unchanged ./threads "$scenario"
done

# A program's first cancellation races with the timers, so it is tried again and again.
for _ in {1..10}; do
    timeout 60 staleprof record -q --overhead=50 --binary=threads -o p.afdo -- ./threads cancelled >/dev/null
    expect_known_work p.afdo
done

# At this rate each of these threads ends long before a period is over.
staleprof record --overhead=5 --binary=threads -o p.afdo -- ./threads short-lived
expect_known_work p.afdo

# A library's constructor runs before the sampler's.
cat >early.c <<END
#include <pthread.h>
#include "$PROGRAMS/work.h"
static void *run(void *unused) { print_work(50); return unused; }
__attribute__((constructor)) static void start(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_join(thread, NULL) == 0);
}
END
"$CC" -O2 -g -fPIC -shared early.c -o libearly.so
build plain -Wl,--no-as-needed "$PWD/libearly.so"
staleprof record --overhead=50 --binary=libearly.so -o p.afdo -- ./plain 0
expect_known_work p.afdo
