#!/usr/bin/env bash
# The root of a container can record its other users, though its clocks may not signal them.
. "$ROOT/testsuite/sampler/attach.bash"

need_programs setpriv
if [ "$(id -u)" -ne 0 ] || ! unshare --user true; then
    skip "cannot act as several users"
fi
build plain
chmod 777 .
setpriv --reuid=100000 --regid=100000 --clear-groups test -x "$BUILD/staleprof" -a -w "$PWD" ||
    skip "another user cannot reach the build"

serve unshare --user sh -c 'echo ready; read -r _ || true'
echo '0 100000 2' >/proc/$served/uid_map
echo '0 100000 2' >/proc/$served/gid_map
nsenter --user --target=$served staleprof record --method=attach --overhead=50 -o p.afdo -- \
    setpriv --reuid=1 --regid=1 --clear-groups ./plain 300 3>&-
stop_serving
expect_known_work p.afdo
