#!/usr/bin/env bash
# Libraries that take turns at one address each get their own counts, with or without build ids.
. "$ROOT/testsuite/sampler/sampler.bash"

build loader
for name in first second; do
    cat >$name.c <<END
#include "$PROGRAMS/work.h"
KEEP uint64_t only_in_$name(uint64_t value) { return work(value, 100); }
void run(void) { for (int round = 0; round < 10000; round++) only_in_$name(round); }
END
done
for build_id in sha1 none; do
    "$CC" -O2 -g -fPIC -shared -Wl,--build-id=$build_id first.c -o first.so
    "$CC" -O2 -g -fPIC -shared -Wl,--build-id=$build_id second.c -o second.so
    staleprof record --overhead=50 --binary=first.so --binary=second.so -o p.afdo -- \
        ./loader ./first.so ./second.so
    for name in first second; do
        expect_known_work p.afdo "/$name.so"
        expect_true "$(entries p.afdo "only_in_$name" "/$name.so") > 0"
    done
done
