#!/usr/bin/env bash
# The plugin is not tied to x86: a cross compiler takes a profile that was recorded here.
. "$ROOT/testsuite/plugin/plugin.bash"

cross=aarch64-linux-gnu-gcc-12
need_programs "$cross"
[ -e "$("$cross" -print-file-name=plugin)/include" ] || skip "$cross has no plugin headers"
directory=$BUILD/compilers/aarch64
make -s -C "$ROOT" BUILD="$BUILD" TARGET_CC="$cross" PLUGIN_BUILD="$directory" CXXFLAGS=-O0 \
    "$directory/staleprof.so"

train p.afdo "$CC" -O2 "$PROGRAMS/machine.c"
"$cross" -O2 -fchecking=2 -fplugin="$directory/staleprof.so" "$ARG-profile=p.afdo" \
    -c "$PROGRAMS/machine.c"
expect_equal "$(section_of machine.o run)" .text.hot
expect_equal "$(section_of machine.o serve_for_ever)" .text.unlikely
"$cross" machine.o -o machine
staleprof report --min-match=99 machine >/dev/null

"$cross" -O2 -c "$PROGRAMS/machine.c" -o plain.o
"$cross" -O2 -fplugin="$directory/staleprof.so" -c "$PROGRAMS/machine.c" -o probed.o
cmp <(readelf -x .text plain.o) <(readelf -x .text probed.o)
