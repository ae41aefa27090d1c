#!/usr/bin/env bash
# The tarball holds the whole tree, and makes the same tarball again without git.
. "$ROOT/testsuite/common.bash"

make -s -C "$ROOT" BUILD="$PWD" dist
tar -xzf staleprof-*.tar.gz
for directory in plugin runtime include testsuite/demo; do
    diff -r "$ROOT/$directory" staleprof-*/"$directory"
done
make -s -C staleprof-*/ dist
cmp staleprof-*.tar.gz staleprof-*/build/staleprof-*.tar.gz
