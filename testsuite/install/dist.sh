#!/usr/bin/env bash
# The tarball has all that an installation needs, and makes the same tarball again without git.
. "$ROOT/testsuite/common.bash"

make -s -C "$ROOT" BUILD="$PWD" dist
tar -xzf staleprof-*.tar.gz
make -n -C staleprof-*/ BUILD=build install >plan
expect_match plan 'plugin/main\.cc'
make -s -C staleprof-*/ BUILD=build dist
cmp staleprof-*.tar.gz staleprof-*/build/staleprof-*.tar.gz
