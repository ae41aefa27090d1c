#!/usr/bin/env bash
# A full disk costs samples, never the program.
. "$ROOT/testsuite/sampler/sampler.bash"

mkdir small
unshare -rm mount -t tmpfs tmpfs small 2>/dev/null || skip "cannot mount a private file system"
build plain
./plain 300 >expected

# on_small_disk SIZE COMMAND...
on_small_disk() {
    # shellcheck disable=SC2016 # the inner shell expands these
    TMPDIR=$PWD/small unshare -rm sh -c 'mount -t tmpfs -o size=$0 tmpfs small && exec "$@"' "$@"
}

on_small_disk 40k staleprof record --overhead=50 --binary=plain -o p.afdo -- ./plain 300 \
    >actual 2>summary
cmp expected actual
expect_match summary 'samples were lost; check the free space'
expect_known_work p.afdo

expect_failure 1 'no samples.*check the free space' \
    on_small_disk 4k staleprof record -o p.afdo -- ./plain 300
cmp expected stdout
