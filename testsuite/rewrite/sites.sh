#!/usr/bin/env bash
# A table that lists places in the code by their distance from itself keeps those functions as they
# are, also without relocations.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its assembly"

cat >sites.c <<'END'
#include <stdio.h>
struct site { int start, end, kind; };
extern const struct site first_site[], last_site[];
volatile int sink;
__asm__(".pushsection " SECTION "; .balign 4; first_site: .popsection");
#define FUNCTION(name) \
    __attribute__((noipa)) int name(int value) { \
        if (value % 3 == 0) return sink = value; \
        if (value & 1) \
            __asm__ volatile("1: xor $0x5eed, %0; 2: .pushsection " SECTION "\n" \
                             ".long 1b - ., 2b - ., 7; .popsection" : "+a"(value)); \
        for (int step = 0; step < value % 5; step++) sink += sink & 1 ? step : value; \
        return value + sink; }
FUNCTION(one) FUNCTION(two)
__asm__(".pushsection " SECTION "; last_site: .popsection");
int main(void)
{
    for (const struct site *site = first_site; site < last_site; site++)
        printf("%x\n", *(int *)((char *)&site->start + site->start + 1));
    return printf("%d\n", one(5) + two(7)) < 0;
}
END
for section in sites .rodata.sites; do
    for flags in -Wl,-q -pie; do
        "$CC" -O2 -fno-toplevel-reorder -DSECTION="\"$section, \\\"a\\\"\"" sites.c "$flags" -o app
        shuffle app
        expect_match expected '^5eed$'
        expect_pinned 'an address inside it|named by' one two
    done
done
