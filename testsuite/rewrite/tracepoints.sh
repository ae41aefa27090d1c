#!/usr/bin/env bash
# The notes of SystemTap still name the probes' nops.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "the names of its instructions"
need_programs gdb

cat >probes.c <<'END'
#include <stdio.h>
#include <sys/sdt.h>
int main(int count, char **arguments)
{
    for (int step = 0; step < 20 * count; step++) {
        if (step % 7 == 6)
            DTRACE_PROBE1(test, seventh, step);
        else
            printf("%d\n", step);
    }
}
END
"$CC" -O2 probes.c -Wl,-q -o app 2>/dev/null || skip "sys/sdt.h is not installed"
shuffle app
expect_left_alone ''
location() {
    readelf -n "$1" | awk '/Location:/ && !seen++ { print $2 }' | tr -d ,
}
address=$(location app.new)
expect_different "$address" "$(location app)"
objdump -d --start-address="$address" --stop-address=$((address + 1)) app.new >instruction
expect_match instruction '90 +.nop'
# shellcheck disable=SC2016 # the variable is gdb's
gdb -nx -batch -ex 'break -probe-stap test:seventh' -ex 'run >/dev/null' -ex 'print $_probe_arg0' \
    ./app.new >session 2>&1
expect_match session '= 6$'
