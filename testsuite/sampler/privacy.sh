#!/usr/bin/env bash
# A table is its user's alone, unless it has been made for a group beforehand.
. "$ROOT/testsuite/sampler/sampler.bash"

build plain
cp "$SAMPLER" sampler.so
sample=(env LD_PRELOAD=./sampler.so STALEPROF_OVERHEAD=50)
(umask 0 && "${sample[@]}" STALEPROF_DIR="$PWD/own" ./plain 1)
expect_equal "$(stat -c %a own own/bursts | xargs)" '700 600'

need_programs setpriv
[ "$(id -u)" -eq 0 ] || skip "cannot act as several users"
chmod 755 . plain sampler.so
install -d -m 750 -g 60000 shared
install -m 660 -g 60000 /dev/null shared/bursts
for user in 60001 60002; do
    setpriv --reuid=$user --regid=$user --groups=60000 "${sample[@]}" STALEPROF_DIR=shared ./plain 30
done
setpriv --reuid=60003 --regid=60003 --clear-groups "${sample[@]}" STALEPROF_DIR=shared ./plain 1
expect_equal "$(od -An -tu4 -j20 -N4 shared/bursts | xargs) processes" '2 processes'
expect_equal "$(stat -c %a shared/bursts)" 660
