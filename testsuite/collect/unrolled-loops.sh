#!/usr/bin/env bash
# Clang notes in a discriminator how often it has copied a line, and the count makes up for that.
. "$ROOT/testsuite/collect/collect.bash"
need_programs clang-19

cat >app.c <<'END'
static volatile int sink;
int main(void)
{
#pragma clang loop unroll_count(4)
    for (int round = 0; round < 400; round++)
        sink = round;
    return 0;
}
END
clang-19 -O2 -g -fdebug-info-for-profiling app.c -o app
trace_lines app
expect_match app.lines '^main:4 400$'
convert app.perf app preagg app.preagg
expect_match app.preagg '^B [0-9a-f]+ [0-9a-f]+ 99 '
