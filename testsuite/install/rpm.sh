#!/usr/bin/env bash
# The guide's recipe for RPM works.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs rpmbuild rpm2archive autoreconf automake
record_program app.afdo
write_autotools_project
{
    printf '%s\n' 'Name: app' 'Version: 1' 'Release: 1' 'Summary: Test' 'License: GPLv3+'
    recipe RPM | sed '/^%build/i %description\nTest'
    printf '%s\n' '%files' '%{_bindir}/app'
} >app.spec
HOME=$PWD rpmbuild -bb --nodeps --build-in-place --define "_sourcedir $PWD" \
    --define '__strip /bin/true' app.spec
rpm2archive rpmbuild/RPMS/*/app-1-1.*.rpm
tar -xf rpmbuild/RPMS/*/app-1-1.*.rpm.tgz
expect_optimised usr/bin/app
