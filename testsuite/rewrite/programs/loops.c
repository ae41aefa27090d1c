/* A program whose time goes into small loops, one of them with its likely branch written as the
 * unlikely one. */
#include <stdio.h>
#include <stdlib.h>

static unsigned values[1024];

__attribute__((noipa)) unsigned never_called(unsigned value)
{
    for (unsigned step = 0; step < value; step++)
        value = value * 7 + values[step % 1024] % 13;
    return value;
}

__attribute__((noipa)) unsigned sum(unsigned count)
{
    unsigned total = 0;
    for (unsigned step = 0; step < count; step++)
        total = total * 3 + values[step];
    return total;
}

__attribute__((noipa)) unsigned misjudged(unsigned value)
{
    for (unsigned step = 0; step < 1024; step++) {
        if (values[step] == 99999) {
            printf("never %u %u %u\n", step, value, never_called(value));
            printf("never %u %u %u\n", value, step, never_called(step));
            printf("never %u %u %u\n", step, step, never_called(step + value));
        }
        if (__builtin_expect(values[step] != 0, 0))
            value += values[step] % 7;
    }
    return value;
}

int main(int count, char **arguments)
{
    unsigned result = 0;
    for (unsigned step = 0; step < 1024; step++)
        values[step] = step + 1;
    for (int round = count > 1 ? atoi(arguments[1]) : 10; round; round--)
        result = misjudged(result) + sum(1024);
    printf("%u\n", result);
    return 0;
}
