/* Calls through pointers, and returns from several places. */
#include <stdio.h>

typedef unsigned operation(unsigned);

__attribute__((noinline)) unsigned halve(unsigned value)
{
    if (value % 5 == 0)
        puts("a fifth");
    return value / 2;
}

__attribute__((noinline)) unsigned grow(unsigned value)
{
    return value % 2 ? 3 * value + 1 : halve(value) + 7;
}

__attribute__((noinline)) unsigned flip(unsigned value)
{
    return value ^ 0x2a;
}

operation *const operations[] = {halve, grow, flip};

__attribute__((noinline)) unsigned apply(operation *const volatile *which, unsigned value)
{
    return value > 1000 ? value % 1000 : (*which)(value);
}

int main(void)
{
    unsigned value = 27;
    for (unsigned step = 0; step < 30; step++) {
        value = apply(&operations[step % 3], value);
        printf("%u\n", value);
    }
    return 0;
}
