/* A small program with an inlined helper, a skewed branch, an indirect call and a function that
 * never runs.  -DRELEASE=2 changes its CFGs.  The argument chooses one of two workloads. */
#include <stdio.h>

static volatile unsigned sink;

static inline unsigned mix(unsigned value)
{
    if (value % 16 == 0)
        sink = value;
    return value * 2654435761U >> 7;
}

__attribute__((noinline)) static unsigned deposit(unsigned value)
{
    for (unsigned digit = value % 8; digit; digit--)
        sink = digit;
    return value + 1;
}

__attribute__((noinline)) static unsigned withdraw(unsigned value)
{
    while (value % 5)
        sink = value++;
    return value;
}

unsigned never_called(unsigned value)
{
    return value * sink;
}

static unsigned (*volatile action)(unsigned);

__attribute__((noinline)) unsigned settle(unsigned rounds)
{
    unsigned total = 0;
    for (unsigned round = 0; round < rounds; round++) {
#if RELEASE == 2
        if (round == sink + 4000000000U)
            puts("unlikely");
#endif
        total += action(mix(round));
    }
    return total;
}

int main(int count, char **arguments)
{
    action = count > 1 && *arguments[1] == '1' ? withdraw : deposit;
    printf("%u\n", settle(8000000));
    return 0;
}
