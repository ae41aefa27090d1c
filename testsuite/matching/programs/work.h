/* Bodies that the tests put into functions of any name, in any file. */
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

/* Each computes from the unsigned VALUE, and returns. */
#define COLLATZ_BODY(value)                                                                        \
    unsigned steps = 0;                                                                            \
    for (unsigned long number = (value) + 1UL; number != 1; steps++) {                             \
        if (number & 1)                                                                            \
            number = 3 * number + 1;                                                               \
        else                                                                                       \
            number /= 2;                                                                           \
    }                                                                                              \
    return steps

#define DIGITS_BODY(value)                                                                         \
    unsigned sum = 0;                                                                              \
    for (unsigned rest = (value); rest; rest /= 10) {                                              \
        if (rest % 10 == 7)                                                                        \
            sum ^= rest << 3;                                                                      \
        sum += rest % 10;                                                                          \
    }                                                                                              \
    return sum

#define BITS_BODY(value)                                                                           \
    unsigned bits = (value)*2654435761U, runs = 0;                                                 \
    while (bits > 255) {                                                                           \
        if ((bits & 15) == 9)                                                                      \
            runs += bits >> 20;                                                                    \
        bits >>= 2;                                                                                \
    }                                                                                              \
    return runs | bits
