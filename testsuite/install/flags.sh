#!/usr/bin/env bash
# "staleprof flags" refuses a bad profile, and keeps ccache from mixing up two good ones.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

expect_equal "$(staleprof flags)" "$PLUGIN"
expect_failure 1 'absent.afdo' staleprof flags --profile=absent.afdo
expect_failure 1 'not a regular file' staleprof flags --profile=.
echo nonsense >bad.afdo
expect_failure 1 'bad.afdo' staleprof flags --profile=bad.afdo
expect_failure 2 'needs a file name' staleprof flags --profile=
expect_failure 2 'with --profile=FILE' staleprof flags bad.afdo

need_programs ccache
export CCACHE_DIR=$PWD/cache
record_program first.afdo
record_program second.afdo small
for name in first second first; do
    cp "$name.afdo" app.afdo
    read -ra flags < <(staleprof flags --profile=app.afdo)
    "$CC" -O2 "${flags[@]}" -c app.c -o "$name.o"
    ccache "$CC" -O2 "${flags[@]}" -c app.c
    cmp app.o "$name.o"
done
if cmp -s first.o second.o; then
    fail "the two profiles give the same object, so this shows nothing"
fi
ccache --print-stats >statistics
expect_match statistics '^(direct|preprocessed)_cache_hit\s+1$'
