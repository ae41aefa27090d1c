#!/usr/bin/env bash
# A recording of a plain -g build serves the next release, also after create_gcov.
# shellcheck source=testsuite/lines/lines.bash
. "$ROOT/testsuite/lines/lines.bash"

"$CC" -O2 -gdwarf-4 old.c -o old
staleprof record -q --overhead=50 -o own.afdo -- ./old 60000000 >old.out
expect_shares new.c own.afdo 4

need_programs create_gcov
staleprof convert own.afdo --binary=old --format=autofdo-text -o traces.txt
create_gcov --binary=old --profile=traces.txt --profiler=text --gcov=peer.afdo --gcov_version=1
expect_shares new.c peer.afdo 4
