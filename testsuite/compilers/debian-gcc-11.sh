#!/usr/bin/env bash
# The plugin's tests pass under GCC 11 too, and a profile recorded under one GCC serves another.
. "$ROOT/testsuite/plugin/plugin.bash"

need_programs gcc-11 g++-11
[ -e "$(gcc-11 -print-file-name=plugin)/include" ] || skip 'gcc-11-plugin-dev is not installed'
JOBS=1 "$ROOT/testsuite/check-compilers" gcc-11

other_plugin=$BUILD/compilers/$(gcc-11 -dumpmachine)-$(gcc-11 -dumpfullversion)/staleprof.so
train_exactly p.afdo "$CC" -O2 "$PROGRAMS/machine.c"
gcc-11 -O2 -fplugin="$other_plugin" "$ARG-profile=p.afdo" "$PROGRAMS/machine.c" -o optimised
staleprof report --min-match=99 optimised >/dev/null
./optimised | cmp - counting.out
