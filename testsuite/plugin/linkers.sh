#!/usr/bin/env bash
# The map survives each linker's garbage collection, and keeps no dead code alive.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >dead.c <<'END'
#include <stdio.h>
void never_referenced(int count) { while (count--) puts("dead"); }
END
train_exactly truth.afdo "$CC" -O2 "$PROGRAMS/machine.c"
"$CC" -O2 -ffunction-sections "$PLUGIN" "$ARG-profile=truth.afdo" -c dead.c "$PROGRAMS/machine.c"
for linker in bfd gold lld mold; do
    have_program "ld.$linker" || continue
    "$CC" -fuse-ld="$linker" -Wl,--gc-sections dead.o machine.o -o "$linker" 2>stderr || {
        # GCC 11 does not know mold.
        expect_match stderr "unrecognized.*-fuse-ld=mold"
        continue
    }
    nm "$linker" >symbols
    expect_no_match symbols never_referenced
    staleprof record -q --overhead=50 -o p.afdo -- "./$linker" >/dev/null
    expect_true "$(edge_overlap p.afdo truth.afdo) > 80"
done

strip bfd
readelf -SW bfd >sections
expect_no_match sections staleprof
