#!/usr/bin/env bash
# Counts pass GCC's verifiers at every level, and change nothing that a program computes.
. "$ROOT/testsuite/plugin/plugin.bash"

check() {
    local compiler=$1 source=$2 level
    train sampled.afdo "$compiler" -O2 "$source"
    train_exactly exact.afdo "$compiler" -O2 -fchecking=2 "$source"
    cmp sampled.out counting.out
    for level in -O0 -O1 -O2 -O3 -Os -Og; do
        "$compiler" "$level" -g -Wall -Wextra -Werror -fchecking=2 "$PLUGIN" \
            "$ARG-profile=sampled.afdo" "$source" -o optimised
        ./optimised | cmp - sampled.out
    done
    "$compiler" -O2 -fchecking=2 -fcompare-debug "$PLUGIN" "$ARG-profile=exact.afdo" "$source" -o optimised
    ./optimised | cmp - sampled.out
}

check "$CC" "$PROGRAMS/machine.c"
check "$CXX" "$PROGRAMS/figures.cc"
