/* Calls the functions of hazards.S. */
#include <stdio.h>

typedef long hazard(long);
hazard many_tests, patched_far, patched_near, many_sequences, relaxed, split_pair, takes_near,
    has_pool, after_pool, exchanges, straight, accumulates, unfixed;

int main(void)
{
    for (long value = 0; value < 8; value++) {
        printf("%ld %ld %ld\n", many_tests(value), patched_far(value), patched_near(value));
        printf("%ld %ld %ld\n", many_sequences(value), relaxed(value), split_pair(value));
        printf("%ld %ld %ld\n", takes_near(value), has_pool(value), after_pool(value));
        printf("%ld %ld\n", exchanges(value), straight(value << 38));
        printf("%ld %ld\n", accumulates(value), unfixed(value));
    }
    return 0;
}
