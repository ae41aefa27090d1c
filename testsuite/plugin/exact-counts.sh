#!/usr/bin/env bash
# The exact mode counts every edge, even those of a computed goto.
. "$ROOT/testsuite/plugin/plugin.bash"

train_exactly p.afdo "$CC" -O2 -DROUNDS=13 "$PROGRAMS/machine.c"
turns=$((13 * 500 + 12 * 13 / 2))
staleprof show --function=mix p.afdo >mix
expect_match mix "\\b$turns\\b"
staleprof show --function=run p.afdo >run
expect_match run "\\b$((turns * 5 + 13))\\b"

staleprof record -q -o again.afdo -- ./counting >/dev/null
cmp p.afdo again.afdo
./counting | cmp - counting.out

# One unit in two programs of a recording is counted once.
"$CC" -O2 -DROUNDS=13 "$PLUGIN" "$ARG-exact" "$PROGRAMS/machine.c" -Wl,--build-id=0x1234 -o twin
staleprof record -q -o both.afdo -- sh -c './counting && ./twin' >/dev/null
staleprof show --function=mix both.afdo >mix
expect_equal "$(awk '$1 == "0" { sum += $3 } END { print sum }' mix)" $((2 * turns))
