#!/usr/bin/env bash
# What is not fully understood stays as it is, with all that it reaches unseen, and is reported.
# Code that nothing reaches is dropped from the rest, where all ways in are known.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its assembly"

"$CC" -O2 "$PROGRAMS/main.c" "$PROGRAMS/assembly.c" "$PROGRAMS/assembly.S" -Wl,-q -o app
shuffle app 1 2 3 4 5
expect_match messages 'data_inside at .*: (data among|bytes that are no)'
expect_no_match messages ' (runs_on|run_into) at'
expect_match messages 'entered_inside at .*: an address inside it is named elsewhere'
expect_match messages 'counts_down at .*: control flow that only assembly has'
expect_match messages 'has_two_halves at .*: code that no known way reaches'
for name in stays_too short_target called_from_nowhere; do
    expect_match messages "$name at .*: named by code or data that cannot be changed"
    expect_equal "$(address_of app.new "$name")" "$(address_of app "$name")"
done
expect_match <(objdump -d app) 5ca1ab1e
expect_no_match <(objdump -d app.new) 5ca1ab1e

staleprof rewrite app -o app.new --random=1 --dyno-stats --skip-funcs='has_dead.*/1,main' >statistics
expect_match statistics 'left alone: named by --skip-funcs +2 '
expect_match statistics 'left alone: control flow that only assembly has +2 '
expect_match <(objdump -d app.new) 5ca1ab1e
