#!/usr/bin/env bash
# gdb shows the same backtrace before and after, also for a program without unwind tables, whose
# frames are described in .debug_frame or not at all.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_programs gdb

backtrace() {
    gdb -nx -batch -ex 'handle SIGUSR1 stop' -ex 'run >/dev/null' -ex bt "./$1" 2>&1 |
        sed -nE 's/^#[0-9]+ +(0x[0-9a-f]+ in )?([A-Za-z_0-9?]+).*/\2/p' | xargs
}

while read -ra flags; do
    echo "${flags[*]}"
    build_control -O2 "${flags[@]}"
    before=$(backtrace app)
    [ -n "$before" ] || skip "gdb cannot run programs here"
    [[ $before == *'descend descend descend descend run'* ]] || fail "backtrace: $before"
    shuffle app 1
    expect_equal "$(backtrace app.new)" "$before"
done <<'END'
-fasynchronous-unwind-tables
-g -fno-asynchronous-unwind-tables
-fno-asynchronous-unwind-tables -fno-omit-frame-pointer -fno-reorder-blocks-and-partition -fno-shrink-wrap
END
