#!/usr/bin/env bash
# The manual's tree reduction gives the bytes of one flat merge, past a damaged upload.
. "$ROOT/testsuite/fleet/fleet.bash"
need_programs parallel

ship_ledger
mkdir incoming
staleprof record --raw -q --overhead=25 -o first.raw -- host/ledger
staleprof record --raw -q --overhead=50 -o second.raw -- host/ledger 1
for host in {1..210}; do
    ln first.raw "incoming/a$host.raw"
    ln second.raw "incoming/b $host.raw"
done
head -c 300 first.raw >incoming/cut.raw

export STALEPROF_DEBUG_PATH=$PWD/archive PARALLEL_HOME=$PWD
sed -n '/^find incoming/,/^```/p' "$ROOT/doc/fleets.md" | sed '$d' >reduce
bash -e reduce 2>notes
expect_match notes 'skipped incoming/cut.raw: .*truncated'
expect_equal "$(find . -name 'level.*' | wc -l)" 2

expect_failure 1 'cut.raw: .*truncated' staleprof merge --raw incoming/* -o flat.raw
staleprof merge --raw --skip-damaged incoming/* -o flat.raw 2>notes
expect_match notes 'skipped 1 of 421 inputs'
cmp flat.raw fleet.raw
samples="$(query '.releases[0].samples' first.raw) + $(query '.releases[0].samples' second.raw)"
expect_true "$(query '[.releases[].samples] | max' fleet.afdo) == 210 * ($samples)"
probed_functions fleet.afdo >functions
expect_match functions '^deposit .*withdraw$'

# Lists as people save them, and bad ones
printf '\357\273\277first.raw\r\n\r\n# a comment\r\n2,second.raw\r\n' >saved
staleprof merge --raw --files-from=saved -o listed.raw
staleprof merge --raw first.raw 2,second.raw -o named.raw
cmp listed.raw named.raw
printf 'first.raw\n0,second.raw\n' >bad
expect_failure 1 'bad: line 2: the weight' staleprof merge --files-from=bad -o out
cat saved <(echo) saved >joined
staleprof merge --raw --files-from=joined -o joined.raw
staleprof merge --raw listed.raw listed.raw -o doubled.raw
cmp joined.raw doubled.raw
# Wrong names are told before any input is read.
printf 'bad\n\nabsent.raw\n' >wrong
expect_failure 1 'wrong: line 3: absent.raw: cannot read' staleprof merge --files-from=wrong -o out
for command in merge convert; do
    expect_failure 1 'absent/out: cannot write' staleprof $command bad -o absent/out
done
expect_failure 1 'first.raw: line 1: .*not text' staleprof merge --files-from=first.raw -o out
expect_failure 1 'name no input' staleprof merge --files-from=/dev/null -o out
expect_failure 1 'no input could be read' staleprof merge --skip-damaged incoming/cut.raw -o out

# A damaged rolling profile is never replaced.
cp incoming/cut.raw rolling
expect_failure 1 'rolling: .*truncated' staleprof merge --skip-damaged rolling first.raw -o rolling
cmp rolling incoming/cut.raw

# Libraries without a build id may differ, so they stand side by side, whatever the grouping.
printf 'void spin(void) { for (volatile int turn = 0; turn < 20; turn++); }' >spin.c
printf 'void spin(void); int main(void) { for (volatile int turn = 0; turn < 5e7; turn++)
    if (turn %% 1000 == 0) spin(); }' >caller.c
"$CC" -O2 -shared -fPIC -Wl,--build-id=none spin.c -o libspin.so
"$CC" -O2 caller.c ./libspin.so -o caller
staleprof record --raw -q --overhead=100 -o one.raw -- ./caller
staleprof merge --raw one.raw{,,,,,,} -o flat.raw
staleprof merge --raw one.raw{,,,,} -o part.raw
staleprof merge --raw one.raw part.raw one.raw -o tree.raw
cmp flat.raw tree.raw
expect_equal "$(query '[.releases[] | [.objects[].name | select(test("caller|spin"))] |
    group_by(.) | map(length)]' flat.raw)" '[[1,7]]'
