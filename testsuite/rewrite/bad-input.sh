#!/usr/bin/env bash
# A file that cannot be rewritten gets one clear message, and an old output stays whole.
. "$ROOT/testsuite/rewrite/rewrite.bash"

refuses() {
    echo precious >out
    expect_failure 1 "$2" staleprof rewrite "$1" -o out "${3:---random=1}"
    expect_equal "$(wc -l <stderr) $(cat out)" '1 precious'
}

"$CC" -O2 "$PROGRAMS/loops.c" -Wl,-q -o app
refuses missing 'missing'
refuses "$PROGRAMS/loops.c" 'loops.c: not an ELF file'
: >empty
refuses empty 'empty: not an ELF file'
strip -o stripped app
refuses stripped 'stripped: stripped: .*strip the result'
for size in 30 100 5000 $(($(stat -c %s app) - 1)); do
    head -c "$size" app >short
    refuses short 'short: .*truncated'
done
cp app foreign
printf '\363' | dd of=foreign bs=1 seek=18 conv=notrunc status=none
refuses foreign 'foreign: not built for 64-bit x86'
"$CC" -c "$PROGRAMS/loops.c"
refuses loops.o 'loops.o: not a linked file'
objcopy --only-keep-debug app app.debug
refuses app.debug 'app.debug: a debug file'
refuses app 'app: .*--data' --dyno-stats
refuses app 'no-such-profile' --data=no-such-profile
expect_failure 1 'no-such-folder' staleprof rewrite app -o no-such-folder/out --random=1

expect_failure 2 'no output given' staleprof rewrite app
expect_failure 2 'no program or library given' staleprof rewrite -o out
expect_failure 2 "unknown option '--frobnicate'" staleprof rewrite app -o out --frobnicate
expect_failure 2 'needs a value' staleprof rewrite app -o
expect_failure 2 'ext-tsp or none' staleprof rewrite app -o out --reorder-blocks=sideways
expect_failure 2 'staleprof record' staleprof rewrite app -o out -instrument
expect_failure 2 'staleprof merge' staleprof rewrite app -o out --data=a --data=b
