#!/usr/bin/env bash
# On a stopped thread of another process, the emulator gets the branches that single-stepping gets.
. "$ROOT/testsuite/sampler/sampler.bash"
need_x86 "its decoder"

# follow BRANCHES PROGRAM [ARGUMENT]...
follow() {
    local status=0
    timeout 120 "$BUILD/testsuite/sampler/stepper/outside" "$@" >followed || status=$?
    [ "$status" != 77 ] || skip "ptrace is forbidden here"
    expect_equal "$status" 0
    expect_match followed "^$1 branches agree"
}

build page_edges
follow 1500 ./page_edges

# The C library brings vectors, x87 and thread-local data.
build strings -fno-builtin
follow 6000 ./strings 100000000

# No library can be preloaded into this one.
build strings -fno-builtin -static
follow 3000 ./strings 100000000
