#!/usr/bin/env bash
# gdb shows the same backtrace before and after, also for a program without unwind tables, whose
# frames are described in .debug_frame or not at all.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_programs gdb

# backtrace FILE STOP
backtrace() {
    gdb -nx -batch -ex "$2" -ex 'run >/dev/null' -ex bt "./$1" 2>&1 |
        sed -nE 's/^#[0-9]+ +(0x[0-9a-f]+ in )?([A-Za-z_0-9?]+).*/\2/p' | xargs
}

# check STOP FRAMES FLAG...
check() {
    local before
    build_control -O2 "${@:3}"
    before=$(backtrace app "$1")
    [ -n "$before" ] || skip "gdb cannot run programs here"
    [[ $before == *"$2"* ]] || fail "backtrace: $before"
    shuffle app 1
    expect_equal "$(backtrace app.new "$1")" "$before"
}

deep='descend descend descend descend run'
check 'handle SIGUSR1 stop' "$deep" -fasynchronous-unwind-tables
check 'handle SIGUSR1 stop' "$deep" -g -fno-asynchronous-unwind-tables
check 'break *rare' 'rare table_into_cold run' -fno-asynchronous-unwind-tables \
    -fno-omit-frame-pointer -fno-reorder-blocks-and-partition -fno-shrink-wrap
