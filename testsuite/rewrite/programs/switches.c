/* Two switches whose tables are neighbours; the first function is longer than its table. */
#include <stdio.h>

#define CASE(number)                                                                               \
    case number:                                                                                   \
        return (value ^ (number)) * (2 * (number) + 5)
#define FOUR_CASES(first)                                                                          \
    CASE(first);                                                                                   \
    CASE((first) + 1);                                                                             \
    CASE((first) + 2);                                                                             \
    CASE((first) + 3)

__attribute__((noinline)) unsigned wide(unsigned which, unsigned value)
{
    switch (which) {
        FOUR_CASES(0);
        FOUR_CASES(4);
        FOUR_CASES(8);
        FOUR_CASES(12);
        FOUR_CASES(16);
    default:
        return value;
    }
}

__attribute__((noinline)) unsigned narrow(unsigned which, unsigned value)
{
    switch (which) {
        FOUR_CASES(0);
        CASE(4);
    default:
        return value + 1;
    }
}

int main(void)
{
    for (unsigned step = 0; step < 50; step++)
        printf("%u %u\n", wide(step % 21, step), narrow(step % 6, step));
    return 0;
}
