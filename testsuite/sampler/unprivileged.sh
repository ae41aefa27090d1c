#!/usr/bin/env bash
# Recording needs no privilege.
. "$ROOT/testsuite/sampler/sampler.bash"

need_programs setpriv
[ "$(id -u)" -eq 0 ] || skip "the other tests have run without privilege"
build plain
chmod 777 .
as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
"${as_nobody[@]}" test -r "$SAMPLER" -a -w "$PWD" || skip "another user cannot reach the build"
"${as_nobody[@]}" staleprof record --overhead=50 --binary=plain -o p.afdo -- ./plain 100
expect_known_work p.afdo
[[ $(query p.afdo .method) == run-ahead,* ]]
