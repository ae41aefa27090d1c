#!/usr/bin/env bash
# Link orders differ, and each links, also where an object stood after an archive.
. "$ROOT/testsuite/common.bash"

echo 'int archived(void) { return 0; }' >archived.c
echo 'int archived(void); int first(void) { return archived(); }' >first.c
echo 'int first(void); int main(void) { return first(); }' >last.c
"$CC" -c archived.c first.c last.c
ar rc libarchived.a archived.o

for order in 0 1 2 3 4 5; do
    BENCH_ORDER=$order "$ROOT/testsuite/bench/link" "$CC" first.o libarchived.a last.o -o app
    ./app
    nm -n app | grep -oE ' (first|main)$' | xargs
done >orders
expect_equal "$(sort -u orders | xargs -d '\n')" "first main main first"
