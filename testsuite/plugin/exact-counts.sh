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
# The name of the output is not kept, however it is given.
staleprof record -qoone --output=one --output one -- ./counting one >/dev/null
expect_match <(staleprof show one) 'record -qoPROFILE --output=PROFILE --output PROFILE -- ./counting one'
./counting | cmp - counting.out

# One unit in two programs of a recording is counted once.
"$CC" -O2 -DROUNDS=13 "$PLUGIN" "$ARG-exact" "$PROGRAMS/machine.c" -Wl,--build-id=0x1234 -o twin
staleprof record -q -o both.afdo -- sh -c './counting && ./twin' >/dev/null
staleprof show --function=mix both.afdo >mix
expect_equal "$(awk '$1 == "0" { sum += $3 } END { print sum }' mix)" $((2 * turns))

# Without "record", a library makes the directory or says that it cannot.  errno stays zero.
echo 'int half(int value) { return value % 2 ? 0 : value / 2; }' >half.c
printf '%s\n' '#include <errno.h>' 'int half(int);' \
    'int main(void) { int sum = errno; for (int n = 0; n < 77; n++) sum += half(1); return sum; }' >user.c
"$CC" -O2 -fPIC -shared -fchecking=2 "$PLUGIN" "$ARG-exact" half.c -o half.so
"$CC" user.c ./half.so -o user
STALEPROF_DIR=$PWD/new ./user
STALEPROF_DIR=$PWD/new LD_PRELOAD=$BUILD/libstaleprof-sampler.so ./user
staleprof convert new --binary=half.so -o half.afdo
expect_match <(staleprof show --function=half half.afdo) '\b154\b'
STALEPROF_DIR=$PWD/no/parent expect_failure 0 'exact counts are lost' ./user
expect_empty "$(STALEPROF_DIR='' ./user 2>&1)"
