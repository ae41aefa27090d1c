#!/usr/bin/env bash
# The add-on's wrappers break no command that works without them, and do not mislead ccache.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs dh ccache ld.gold
[ "$("$CC" -dumpfullversion)" = "$(gcc -dumpfullversion)" ] || skip "packages use the default GCC"
run_make install install-debhelper DESTDIR="$PWD/stage" PREFIX=/usr
export PATH=$PWD/stage/usr/bin:$PATH CCACHE_DIR=$PWD/cache
mkdir -p "it's a package/debian"
cd "it's a package"
write_program
gcc -O2 "$PLUGIN" "$ARG-exact" app.c -o counting
staleprof record -q -o first.afdo -- ./counting >expected
staleprof record -q -o second.afdo -- ./counting small >/dev/null

for name in first second first; do
    cp "$name.afdo" debian/app.afdo
    rm -rf debian/.debhelper
    PATH=$(dh_staleprof --path)
    gcc -O2 -c app.c -o "$name.o"
    ccache gcc -O2 -c app.c
    cmp app.o "$name.o"
done
expect_failure 1 . sh -c 'cmp first.o second.o >&2'
ccache --print-stats >statistics
expect_match statistics '^(direct|preprocessed)_cache_hit\s+1$'

gcc app.o -Wl,--gc-sections -o app
expect_optimised ./app
readelf -SW app >sections
expect_match sections '\.rela\.text'
gcc app.o -Wl,-O1,-s,--as-needed -o app
gcc app.o -Xlinker --strip-all -o app
gcc app.o -fuse-ld=gold -Wl,--gc-sections -o app
gcc app.o -fuse-ld=gold -Wl,--icf=safe -o app

echo 'int declared(void);' >header.h
gcc header.h
gcc -x c-header header.h -o other.gch
gcc -v 2>version
expect_no_match version debhelper
