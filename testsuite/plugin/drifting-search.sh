#!/usr/bin/env bash
# A search whose key hardly changes is predicted well, although every burst sees another pattern.
# It stays a branch, and the same search for random keys becomes moves.
. "$ROOT/testsuite/plugin/plugin.bash"
need_x86 "the names of its instructions"

cat >searches.c <<'END'
enum { SIZE = 1024 };
unsigned table[SIZE];
#define SEARCH(name) \
    __attribute__((noipa)) unsigned name(unsigned key) { \
        unsigned low = 0, high = SIZE; \
        while (low < high) { \
            unsigned middle = (low + high) / 2; \
            if (table[middle] < key) low = middle + 1; else high = middle; \
        } \
        return low; \
    }
SEARCH(drifting)
SEARCH(scattered)
int main(void)
{
    unsigned sum = 0, random = 1;
    for (unsigned place = 0; place < SIZE; place++)
        table[place] = place;
    for (unsigned round = 0; round < 6000000; round++)
        sum += drifting(round / 64 * 37 % SIZE);
    for (unsigned round = 0; round < 2000000; round++)
        sum += scattered((random = random * 1664525 + 1013904223) >> 22);
    __builtin_printf("%u\n", sum);
}
END

train p.afdo "$CC" -O2 searches.c
"$CC" -O2 -fchecking=2 "$PLUGIN" "$ARG-profile=p.afdo" searches.c -o fitted
./fitted | cmp - sampled.out
body_of fitted drifting >body
expect_no_match body cmov
body_of fitted scattered >body
expect_match body cmov
