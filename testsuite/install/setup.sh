#!/usr/bin/env bash
# Setup names what is missing on other systems, and on Debian installs only that.
. "$ROOT/testsuite/common.bash"

cat >packages <<'END'
build libc6-dev stdio.h
build gcc-@GCC@-plugin-dev gcc-plugin.h
test libabsent-dev absent/absent.h
lint absent-linter
END
export PACKAGE_LIST=$PWD/packages OS_RELEASE=$PWD/os-release
setup=$ROOT/testsuite/setup

echo ID=fedora >os-release
"$setup" build test 2>stderr
expect_match stderr 'cannot run without what Debian calls: libabsent-dev$'
echo 'build absent-tool' >>packages
expect_failure 1 'install what Debian calls: absent-tool$' "$setup" build

# Stand-ins for Debian's tools, for a user who is not root.
mkdir bin
stand_in() {
    printf '#!/bin/bash\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}
# shellcheck disable=SC2016 # the stand-ins expand these
{
    stand_in id 'echo 1000'
    stand_in sudo 'echo "sudo $*" >>log; "$@"'
    stand_in apt-get ':'
    stand_in apt-cache 'echo "  Candidate: 1.0"'
    stand_in dpkg-query '[[ ${!#} == *absent* ]] && ! grep -qsw -- "${!#}" log || echo installed'
}
echo ID=debian >os-release
PATH=$PWD/bin:$PATH "$setup" build test
expect_match log '^sudo apt-get .*update'
expect_match log '^sudo .*apt-get install .*=300 libabsent-dev absent-tool$'
cp log first-log
PATH=$PWD/bin:$PATH "$setup" build test
cmp log first-log
