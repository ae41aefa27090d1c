#!/usr/bin/env bash
# A label that marks a place is no target of a jump, whatever else its function has: the code around
# a restartable sequence, or a return address that is compared, stays as it is.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its assembly"

cat >sequence.c <<'END'
#include <stdio.h>
#include <string.h>
struct sequence { int version, flags; unsigned char *start; long size; unsigned char *abort; };
static struct sequence *volatile current;
static long counter;
#define SEQUENCE(SIGNATURE) \
    __asm__ volatile(".pushsection .data; .balign 32; 9: .quad 0, 6f, 7f - 6f, 8f; .popsection\n" \
                     "5: lea 9b(%%rip), %%rax; mov %%rax, %0\n" \
                     "6: mov %1, %%rax; test %%rax, %%rax; js 5b; inc %%rax; mov %%rax, %1\n" \
                     "7: jmp 4f; .byte " SIGNATURE "; .long 0x53053053\n" \
                     "8: jmp 5b; 4:" : "=m"(current), "+m"(counter) : : "rax", "cc")
static int show(int value)
{
    unsigned signature, sum = 0;
    memcpy(&signature, current->abort - 4, 4);
    for (long offset = 0; offset < current->size; offset++)
        sum = sum * 31 + current->start[offset];
    return printf("%x %x %d\n", signature, sum, value);
}
int (*volatile shown)(int) = show;
__attribute__((noipa)) int with_switch(unsigned which, int value)
{
    SEQUENCE("0x0f, 0xb9, 0x3d");
    switch (which) {
    case 0: return value + 3;
    case 1: return value * 5;
    case 2: return value ^ 9;
    case 3: return value / 3;
    case 4: return value << 2;
    case 5: return -value;
    }
    return 0;
}
/* This signature is the operand of a nop, and the call is a jump to any address. */
__attribute__((noipa)) int with_tail_call(int value)
{
    SEQUENCE("0x0f, 0x1f, 0x05");
    return shown(value);
}
int main(void)
{
    for (unsigned step = 0; step < 7; step++) {
        show(with_switch(step, 11));
        with_tail_call(3);
    }
}
END
for flags in '-fno-pie -no-pie -Wl,-q' -pie '-pie -Wl,-q'; do
    read -ra words <<<"$flags"
    "$CC" -O2 sequence.c "${words[@]}" -o app
    shuffle app
    expect_pinned 'an address inside it' with_switch with_tail_call
done
expect_caught app doubts 'a label without the bytes before it'

need_programs clang-19
for flags in '-fno-pie -no-pie' '-fPIE -pie'; do
    read -ra words <<<"$flags"
    compile_control -O2 "${words[0]}"
    clang-19 -O2 -mspeculative-load-hardening "${words[@]}" -c "$PROGRAMS/control.c"
    clang-19 "${words[@]}" "${OBJECTS[@]}" -Wl,-q -o app
    shuffle app
    expect_pinned 'an address inside it' table_into_cold adjacent_tables computed_goto
done
expect_caught app doubts 'a return address parted from its call'
