#!/usr/bin/env bash
# A burst from outside runs through the vDSO, whose data most kernels keep from other processes.
. "$ROOT/testsuite/sampler/attach.bash"

cat >timed.c <<'END'
#include <time.h>
#include "work.h"
int main(void)
{
    struct timespec time;
    for (long turn = 0; turn < 2000000; turn++)
        clock_gettime(CLOCK_MONOTONIC_COARSE, &time), work(1, 40);
}
END
"$CC" -O2 -g -I"$PROGRAMS" timed.c -o timed
staleprof record --method=attach --overhead=50 --binary=timed -o p.afdo -- ./timed
expect_true "$(query p.afdo '.input["bursts of full length"]') > 0.8 * $(query p.afdo .samples)"
expect_known_work p.afdo
