#!/usr/bin/env bash
# dwz takes a rewritten unit whose code was one range, as dh_dwz fails a build if it does not.
. "$ROOT/testsuite/rewrite/dwarf.bash"

echo 'int triple(int value) { return 3 * value; }' >unit.c
"$CC" -O2 -gdwarf-5 -Wl,-q "$PLUGIN" unit.c "$ROOT/testsuite/install/programs/app.c" -o app
staleprof record -q --overhead=30 -o app.afdo -- ./app >/dev/null
staleprof rewrite app -o rewritten --data=app.afdo
expect_empty "$(comm -13 <(list_complaints app) <(list_complaints rewritten))"
dwz rewritten
gdb -batch -ex 'list triple' -ex 'info source' rewritten >source
expect_match source 'Source language is c\.'
