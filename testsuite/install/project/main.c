#include <stdio.h>

unsigned count_steps(unsigned long number);
unsigned mix_digits(unsigned long number);

int main(void)
{
    unsigned long total = 0;
    for (unsigned long number = 1; number < 400000; number++)
        total += count_steps(number) + mix_digits(number * number);
    printf("%lu\n", total);
    return 0;
}
