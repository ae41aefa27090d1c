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

# Nor does attaching to a command, whose file may be deleted meanwhile.
build plain -static -o static
mkfifo requests replies
"${as_nobody[@]}" staleprof record --overhead=50 -o p.afdo -- ./static 100 serve \
    <requests >replies 2>summary &
exec 3>requests 4<replies
read -r _ <&4
rm static
exec 3>&-
wait $!
! grep -q 'ptrace is not allowed' summary || skip "cannot trace here"
expect_known_work p.afdo /static
