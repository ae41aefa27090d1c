#!/usr/bin/env bash
# A profile by line fits the release that it describes, and the next, whose lines have moved.
# shellcheck source=testsuite/lines/lines.bash
. "$ROOT/testsuite/lines/lines.bash"

for source in old.c new.c; do
    expect_shares "$source" tokens.prof 0.1
    fit app tokens.prof "$source"
    expect_field scan treatment annotated
    expect_calls scan 1000000
    expect_calls weigh 2000000
done
expect_field added treatment new
"$CC" -O2 new.c -o plain
expect_same_output ./app -- ./plain
