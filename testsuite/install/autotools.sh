#!/usr/bin/env bash
# The autoconf macro reaches every target, through libtool and LTO, and leaks nowhere.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs autoreconf automake libtoolize
run_make install PREFIX="$PWD/prefix"
write_project app.afdo
sed -i "/^AC_CONFIG_FILES/i $(recipe Autotools)" configure.ac
ACLOCAL_PATH=$PWD/prefix/share/aclocal autoreconf --install

mkdir out
configure() {
    env -C out ../configure -C --prefix="$PWD/stage" CFLAGS='-O2 -flto' "$@"
}
mv app.afdo "$ODD_NAME"
expect_failure 1 'configure: error: .*/app.afdo: ' configure
configure --with-staleprof="../$ODD_NAME"
make -C out
expect_project_optimised out/.libs/app out/libraries/.libs/libsteps.so out/idle
expect_no_match out/app.pc staleprof-wrap
make -C out install-strip
expect_stripped_layout stage/bin/app stage/lib/libsteps.so

write_foreign_profile "$ODD_NAME"
make -C out clean
expect_failure 2 "$FITS_NOTHING" make -C out

configure --without-staleprof
expect_no_match out/libraries/Makefile staleprof-wrap

# A hand-written Makefile, in a directory with an odd name.
mkdir 'by hand'
cd 'by hand'
write_program
printf '%s\n' 'AC_INIT([app], [1])' STALEPROF_OPTIMIZE AC_PROG_CC 'AC_CONFIG_FILES([Makefile:rules])' \
    AC_OUTPUT >configure.ac
cp ../prefix/share/aclocal/staleprof.m4 aclocal.m4
autoconf
echo 'app: app.c' >rules
expect_failure 1 "no Makefile.in has the line 'CC = @CC@'" ./configure
printf 'CC=\t@CC@\n' >>rules
./configure
env -u CC make
readelf -SW app >sections
expect_match sections '\.debug\.staleprof'
