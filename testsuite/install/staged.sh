#!/usr/bin/env bash
# A staged installation under /usr is complete, serves both bare names, and uninstalls cleanly.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

stage="$PWD/a stage"
run_make install install-debhelper DESTDIR="$stage" PREFIX=/usr
for path in bin/staleprof lib/libstaleprof.a lib/staleprof/libstaleprof-sampler.so \
    include/staleprof.h lib/pkgconfig/staleprof.pc share/man/man1/staleprof.1 share/doc/staleprof/profiles.md \
    share/doc/staleprof/internals/matching.md share/bash-completion/completions/staleprof \
    share/man/man1/dh_staleprof.1 share/aclocal/staleprof.m4 lib/rpm/macros.d/macros.staleprof \
    lib/staleprof/{StaleprofConfig.cmake,keep-relocations.specs}; do
    [ -f "$stage/usr/$path" ] || fail "$path was not installed"
done
expect_no_match "$stage/usr/lib/pkgconfig/staleprof.pc" "a stage"

write_program
LD_LIBRARY_PATH=$stage/usr/lib "$CC" -O2 -fplugin=staleprof.so app.c -o recorded
"$stage/usr/bin/staleprof" record --overhead=30 -o app.afdo -- ./recorded >expected
"$CC" -O2 -iplugindir="$stage$("$CC" -print-file-name=plugin)" -fplugin=staleprof \
    "$ARG-profile=app.afdo" app.c -o app
expect_optimised ./app

run_make uninstall DESTDIR="$stage" PREFIX=/usr
expect_empty "$(find "$stage" ! -type d -o -name '*staleprof*')"
run_make uninstall DESTDIR="$stage" PREFIX=/usr

run_make install DESTDIR="$stage" PREFIX=/usr
touch "$stage/usr/share/doc/staleprof/notes"
run_make uninstall DESTDIR="$stage" PREFIX=/usr
expect_equal "$(find "$stage" ! -type d)" "$stage/usr/share/doc/staleprof/notes"
