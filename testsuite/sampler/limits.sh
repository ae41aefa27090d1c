#!/usr/bin/env bash
# The sampler takes little of what a program may map or lock, and goes on sampling.
. "$ROOT/testsuite/sampler/sampler.bash"

build limits
expect_unchanged ./limits address-space

need_programs setpriv
ulimit -l 8192 || skip "cannot lock 8 MiB"
unprivileged=()
[ "$(id -u)" -ne 0 ] || unprivileged=(setpriv --bounding-set=-ipc_lock --inh-caps=-ipc_lock)
"${unprivileged[@]}" ./limits locked >expected
"${unprivileged[@]}" staleprof record --overhead=50 --binary=limits -o p.afdo -- ./limits locked >actual
cmp expected actual
expect_known_work p.afdo
