#!/usr/bin/env bash
# GCC gets to the table of a computed goto by an offset from an anchor.  Such a function is
# rewritten, but not one whose labels merely lie at that offset.
. "$ROOT/testsuite/aarch64/rewrite.bash"

cat >main.c <<'END'
#include <stdio.h>
typedef long dispatch(long index, void *table);
dispatch after, before, indexed_first, by_chance;
extern void *by_chance_table[];
int main(void)
{
    for (long index = 0; index < 2; index++)
        printf("%ld %ld %ld %ld\n", after(index, 0), before(index, 0), indexed_first(index, 0),
               by_chance(index, by_chance_table - 1));
}
END
cat >tables.S <<'END'
#include "macros.inc"
    .macro start name
begin \name
    adrp x2, .L\name\()_anchor
    add x2, x2, :lo12:.L\name\()_anchor
    .endm

    /* The first case runs on into the second. */
    .macro finish name, anchor
    br x2
1:  add x0, x0, 10
2:  add x0, x0, 100
    ret
end \name
    .data
    .balign 8
    .globl \name\()_table
    .set .L\name\()_anchor, \name\()_table + \anchor
    .quad 1
\name\()_table:
    .quad 1b, 2b, 1, 1
    .text
    .endm

start after
    add x2, x2, 8
    ldr x2, [x2, x0, lsl 3]
finish after, -8

start before
    sub x2, x2, 24
    ldr x2, [x2, x0, lsl 3]
finish before, 24

start indexed_first
    add x2, x2, x0, lsl 3
    ldr x2, [x2, 8]
finish indexed_first, -8

start by_chance
    add x2, x1, 8
    ldr x2, [x2, x0, lsl 3]
finish by_chance, -8
END
arm_cc -O2 -w -I "$ROOT/testsuite/aarch64/programs" main.c tables.S -Wl,-q -o app
shuffle app 1 2
expect_equal "$(xargs <actual)" '110 110 110 110 101 101 101 101'
expect_left_alone by_chance
