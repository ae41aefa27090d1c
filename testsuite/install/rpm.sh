#!/usr/bin/env bash
# The guide's lines for RPM reach every target, through libtool and LTO, before any stripping.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs rpmbuild rpm2archive autoreconf automake libtoolize
run_make install PREFIX="$PWD/prefix"
write_project "the app's.afdo"
autoreconf --install

# build_rpm BUILD_SECTION INSTALL_SECTION [OPTION]...
build_rpm() {
    {
        printf '%s\n' 'Name: app' 'Version: 1' 'Release: 1' 'Summary: Test' 'License: GPLv3+'
        recipe RPM | sed "s/%{name}.afdo/the app's.afdo/"
        printf '%s\n' %description Test %build "$1" %install "$2" %files '/usr/*'
    } >app.spec
    HOME=$PWD rpmbuild -bb --nodeps --noclean --build-in-place --define "_sourcedir $PWD" \
        --load prefix/lib/rpm/macros.d/macros.staleprof --define 'optflags -O2 -flto' \
        --define '_libdir /usr/lib' "${@:3}" app.spec
}

# This stands for a distribution's own step, which strips.
build_rpm $'%configure\n%make_build' %make_install \
    --define "__os_install_post cp -a %{buildroot} unstripped; strip %{buildroot}/usr/bin/* %{buildroot}/usr/lib/*.so"
expect_project_optimised unstripped/usr/{bin/app,lib/libsteps.so,bin/idle}
rpm2archive rpmbuild/RPMS/*/app-1-1.*.rpm
tar -xf rpmbuild/RPMS/*/app-1-1.*.rpm.tgz
expect_stripped_layout usr/bin/app usr/lib/libsteps.so
expect_no_match usr/share/app/app.pc 'staleprof|afdo'

# A profile that fits nothing stops the build.
write_foreign_profile "the app's.afdo"
small=('gcc -O2 main.c libraries/*.c -o small' 'install -D small %{buildroot}/usr/bin/app')
expect_failure 1 "$FITS_NOTHING" build_rpm "${small[@]}"

# A compiler that is called by its full path escapes the wrappers.
escaping=("$(command -v gcc) -O2 main.c libraries/*.c -o plain" 'install -D plain %{buildroot}/usr/bin/app')
expect_failure 1 'Bad exit status .*%install' build_rpm "${escaping[@]}"
expect_match stderr '^staleprof: '
rm "the app's.afdo"
expect_failure 1 "the app's.afdo: " build_rpm "${escaping[@]}"
build_rpm "${escaping[@]}" --without staleprof
