#!/usr/bin/env bash
# A debugger sees the program's own threads, signals and stack, and nothing of the sampler's.
. "$ROOT/testsuite/sampler/sampler.bash"

need_programs gdb
build plain
build handlers

# expect_same_session PROGRAM ARGUMENT GDB_OPTION...
expect_same_session() {
    local session=(gdb -nx -q -batch -ex 'set print address off' "${@:3}" --args "$1" "$2")
    "${session[@]}" 2>&1 | sed -E 's/process [0-9]+|0x[0-9a-f]+//g' >expected
    grep -q '^Breakpoint 1, ' expected || skip "cannot debug here"
    staleprof record -q --overhead=50 --binary="$1" -o p.afdo -- "${session[@]}" 2>&1 |
        sed -E 's/process [0-9]+|0x[0-9a-f]+//g' >actual
    grep -v thread_db actual | diff <(grep -v thread_db expected) -
    expect_known_work p.afdo
}

expect_same_session ./plain 200 -ex 'set follow-fork-mode child' -ex 'break fflush' -ex run \
    -ex 'info inferiors' -ex continue
expect_same_session ./handlers nested -ex 'handle SIGUSR1 SIGUSR2 nostop noprint' -ex 'break look' \
    -ex run -ex 'backtrace -frame-info short-location -frame-arguments none' -ex delete -ex continue
