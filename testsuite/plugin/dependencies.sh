#!/usr/bin/env bash
# With -MD an object depends on its profile.
. "$ROOT/testsuite/plugin/plugin.bash"

train_exactly p.afdo "$CC" -O2 -DROUNDS=10 "$PROGRAMS/machine.c"
mv p.afdo 'my profile.afdo'
"$CC" -O2 -MD -MP -c "$PROGRAMS/machine.c" "$PLUGIN" "$ARG-profile=my profile.afdo"
expect_match machine.d 'my\\ profile\.afdo'
printf 'include machine.d\nmachine.o:\n\ttrue\n' >Makefile
touch -d '+1 minute' machine.o
make -q machine.o 2>/dev/null
touch -d '+2 minutes' 'my profile.afdo'
if make -q machine.o 2>/dev/null; then
    fail 'a newer profile leaves the object up to date'
fi
