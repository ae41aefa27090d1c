/* A little stack machine with the control flow that troubles a profiler: a computed goto, a
 * switch, macros that expand to several blocks, setjmp, and calls through pointers. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef ROUNDS
#define ROUNDS 20000
#endif

#define CLAMP(value, low, high) ((value) < (low) ? (low) : (value) > (high) ? (high) : (value))

enum opcode {
    PUSH,
    ADD,
    MIX,
    CALL,
    LOOP,
    HALT
};

static jmp_buf escape;

static long triple(long value)
{
    return value * 3 % 1000003;
}

static long halve(long value)
{
    return value / 2;
}

long (*builtins[])(long) = {triple, halve};

__attribute__((noinline)) void complain(long value)
{
    fprintf(stderr, "value %ld is out of range\n", value);
    longjmp(escape, 1);
}

static long mix(long value)
{
    switch (value % 7) {
    case 0:
        return value + 11;
    case 1:
    case 2:
        return value ^ 0x55;
    case 3:
        return CLAMP(value, 10, 500000);
    case 5:
        return (double)value > 1234.5 ? value - 3 : value;
    default:
        return value + 1;
    }
}

__attribute__((noinline)) long run(const unsigned char *program, long turns)
{
    static const void *const handlers[] = {&&push, &&add, &&mixing, &&call, &&loop, &&halt};
    const unsigned char *next = program;
    long top = 1;
    long below = 0;
    goto *handlers[*next++];
push:
    below = top;
    top = *next++;
    goto *handlers[*next++];
add:
    top += below;
    if (top < 0)
        complain(top);
    goto *handlers[*next++];
mixing:
    top = mix(top);
    goto *handlers[*next++];
call:
    top = builtins[turns % 64 == 0](top);
    goto *handlers[*next++];
loop:
    if (--turns > 0)
        next = program;
    goto *handlers[*next++];
halt:
    return top;
}

__attribute__((noinline)) void serve_for_ever(void)
{
    for (;;)
        puts("waiting");
}

int main(int count, char **arguments)
{
    static const unsigned char program[] = {PUSH, 9, ADD, MIX, CALL, LOOP, HALT};
    (void)arguments;
    if (setjmp(escape))
        return 1;
    if (count > 5)
        serve_for_ever();
    long sum = 0;
    for (int round = 0; round < ROUNDS; round++)
        sum += run(program, 500 + round % 13);
    printf("%ld\n", sum);
    exit(0);
}
