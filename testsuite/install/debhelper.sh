#!/usr/bin/env bash
# A package built with the add-on is recorded stripped, then optimised, reproducibly.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs dpkg-buildpackage dh
[ "$("$CC" -dumpfullversion)" = "$(gcc -dumpfullversion)" ] || skip "packages use the default GCC"
run_make install install-debhelper DESTDIR="$PWD/stage" PREFIX=/usr
export PATH=$PWD/stage/usr/bin:$PATH PERL5LIB=$PWD/stage/usr/share/perl5
unset CC CXX

# build_package DIRECTORY [PROFILE]...: builds there, and unpacks into DIRECTORY/root
build_package() {
    local package
    mkdir "$1"
    cp -r "$ROOT/testsuite/install/programs" "$1/app"
    [ $# -eq 1 ] || cp "${@:2}" "$1/app/debian"
    (cd "$1/app" && dpkg-buildpackage -b --no-sign --no-check-builddeps) 2>&1 | tee "$1/log"
    for package in "$1"/*.deb; do
        dpkg-deb --extract "$package" "$1/root"
    done
}

build_package first
STALEPROF_DEBUG_PATH=$PWD/first/root/usr/lib/debug \
    staleprof record --overhead=30 -o one.afdo -- first/root/usr/bin/app >expected
cp one.afdo two.afdo

build_package second one.afdo two.afdo
expect_match second/log 'staleprof rewrite --in-place .* debian/app/usr/bin/app'
expect_no_match second/log 'dh_staleprof: warning|staleprof rewrite .*libapp'
STALEPROF_DEBUG_PATH=$PWD/second/root/usr/lib/debug expect_optimised second/root/usr/bin/app
readelf -SW second/root/usr/{bin/app,lib/app/libapp.so} >sections
expect_no_match sections '\.debug\.staleprof|\.rela\.text'
expect_no_match second/root/usr/share/pkgconfig/app.pc 'staleprof|afdo|-Wl,-q'

build_package elsewhere one.afdo two.afdo
for package in second/*.deb; do
    cmp "$package" "elsewhere/${package#*/}"
done

DEB_BUILD_OPTIONS=nopgo build_package off one.afdo
expect_no_match off/log 'staleprof (report|rewrite)'
for name in first off; do
    objcopy -O binary -j .text "$name/root/usr/bin/app" "$name.text"
done
cmp first.text off.text

# Damaged test data stops nothing, but a build that escaped the wrappers does.
cd off/app
head -c 40 /bin/true >debian/app/usr/bin/truncated
gcc -O2 app.c -o debian/app/usr/bin/app
expect_failure 1 'neither .*/app nor any other file was compiled with the profile' \
    sh -c 'dh_staleprof || exit 1'
dh_staleprof -Xbin/app

# So does a profile that fits nothing.
rm debian/*.afdo
CC=gcc write_foreign_profile debian/app.afdo
staleprof wrap --profile=debian/app.afdo gcc -O2 app.c -o debian/app/usr/bin/app
expect_failure 1 "$FITS_NOTHING" sh -c 'dh_staleprof || exit 1'
dh_staleprof --no-check
