#include <stdio.h>

__attribute__((noinline)) static unsigned count_steps(unsigned long number)
{
    unsigned steps = 0;
    for (; number != 1; steps++) {
        if (number % 8 == 0)
            number /= 8;
        else
            number = number % 2 ? 3 * number + 1 : number / 2;
    }
    return steps;
}

int main(int count, char **arguments)
{
    (void)arguments;
    unsigned long total = 0;
    for (unsigned long number = 1; number < 600000; number++)
        total += count_steps(count > 1 ? number % 64 + 1 : number);
    printf("%lu\n", total);
    return 0;
}
