/* Two releases are made of this file: the old one lacks the lines that end in "new". */
#include <stdio.h>
#include <stdlib.h>

// clang-format off
static volatile unsigned sink, other;

__attribute__((noinline)) static void often(unsigned value)
{
    sink += value;
}

__attribute__((noinline)) static void seldom(unsigned value)
{
    sink -= value;
}

__attribute__((noinline)) void never(unsigned value)
{
    sink ^= value;
}

__attribute__((noinline)) void added(unsigned value) /* new */
{                                                    /* new */
    sink *= value;                                   /* new */
}                                                    /* new */

void (*volatile handlers[2])(unsigned) = {often, seldom};

static inline __attribute__((always_inline)) void weigh(unsigned value)
{
    if (value % 4 == 0)
        other = 3; /* quarter */
    else
        sink *= 5; /* three quarters */
}

__attribute__((noinline)) void scan(unsigned value)
{
    sink = value;     /* new */
    sink = value + 1; /* new */
    sink = value + 2; /* new */
    if (value % 10 == 0)
        seldom(value); /* tenth */
    else
        often(value); /* nine tenths */
    /* new */
    /* new */
    weigh(value);
    handlers[value % 16 == 0](value);
    weigh(value + 1);
}

__attribute__((noinline)) void churn(unsigned value)
{
    /* new */
    /* new */
    sink = value;


    if (value % 8 == 0)
        other = value; /* eighth */

    else
        sink *= value; /* seven eighths */



    sink ^= 1;
    sink ^= 2;

    sink ^= 3;
}

int main(int count, char **arguments)
{
    unsigned rounds = count > 1 ? strtoul(arguments[1], NULL, 10) : 1000;
    for (unsigned round = 0; round < rounds; round++) {
        scan(round);
        churn(round);
    }
    printf("%u\n", sink);
    return 0;
}
