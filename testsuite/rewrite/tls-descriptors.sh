#!/usr/bin/env bash
# A library's thread-local variables get descriptors, and each thread still has its own: whether the
# library is there from the start or opened later, and whether its storage is small or large.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "the option is only for that processor"

cat >storage.c <<'END'
#include <pthread.h>
#include <stdio.h>
#define KEEP __attribute__((noipa))
static __thread long first = 3, second = 5;
__attribute__((visibility("hidden"))) __thread long alone = 7;
__thread long exported = 11, pinned = 13;
__thread char room[ROOM];
KEEP static long both(long step) { return (first += step) * (second += 2); }
KEEP static long one(long step) { return alone += step; }
KEEP static double other(double step) { return step * (exported += 3) + room[ROOM - 1]++; }
KEEP static long moving(void) { return ++pinned; }
KEEP static long staying(void) { return ++pinned; }
static void *work(void *result)
{
    for (long turn = 0; turn < 100; turn++)
        *(long *)result += other(turn + 0.5) + both(turn) + one(turn) + moving() + staying();
    return 0;
}
int run(void)
{
    long results[3] = {0};
    pthread_t threads[2];
    for (int number = 0; number < 2; number++)
        pthread_create(&threads[number], 0, work, &results[number]);
    work(&results[2]);
    for (int number = 0; number < 2; number++)
        pthread_join(threads[number], 0);
    return printf("%ld %ld %ld\n", results[0], results[1], results[2]) < 0;
}
END
echo '__thread long exported = 1000;' | "$CC" -fPIC -shared -x c - -o interposer.so

# convert OPTION...: makes libapp.so.new, and lists its descriptors
convert() {
    staleprof rewrite libapp.so -o libapp.so.new --random=1 --skip-funcs=staying "$@" 2>messages
    expect_no_match messages 'would have'
    { readelf -rW libapp.so.new | grep TLSDESC || true; } >descriptors
}

check() {
    link_with "$1" "$CC" -shared -pthread storage.o -o libapp.so
    convert --tls-descriptors
    expect_match descriptors 'TLSDESC +[0-9a-f]+ exported'
    expect_match descriptors 'TLSDESC +[0-9a-f]+$'
    expect_no_match descriptors pinned
    expect_same_run libapp.so libapp.so.new
    strip libapp.so.new
    expect_same_output ./loader ./libapp.so -- env LD_PRELOAD=./libapp.so.new ./loader ./libapp.so.new
    LD_PRELOAD=./interposer.so expect_same_run libapp.so libapp.so.new
}

for flags in '-DROOM=1 -fplt' '-DROOM=100000 -fno-plt'; do
    # shellcheck disable=SC2086 # several words
    "$CC" -O2 -fPIC $flags -c storage.c
    for linker in "${LINKERS[@]}"; do
        check "$linker"
    done
done

"$CC" -shared -pthread storage.o -Wl,-q -o libapp.so
convert
expect_no_match descriptors .
expect_caught libapp.so tls-calls 'a call that misreads its TLS pair' --tls-descriptors
expect_caught libapp.so tls-offset 'a TLS descriptor for another variable' --tls-descriptors

# Nothing says that this one will meet a recent glibc.
"$CC" -shared -nostdlib storage.o -Wl,-q -o libapp.so
convert --tls-descriptors
expect_no_match descriptors .
expect_match messages 'gets no TLS descriptors, as .* glibc 2.32'
