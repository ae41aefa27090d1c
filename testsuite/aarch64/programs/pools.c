/* Calls the functions of pools.S. */
#include <stdio.h>

typedef long user(long);
user inner_pools, trailing_pool, indexes_pool, counts_from_pool, holds_distance, runs_data,
    lends_pool, borrows_pool;

int main(void)
{
    for (long value = 0; value < 4; value++) {
        printf("%lx %lx %ld\n", inner_pools(value), trailing_pool(value), indexes_pool(value));
        printf("%ld %ld %ld\n", counts_from_pool(value), holds_distance(value), runs_data(value));
        printf("%ld %ld\n", lends_pool(value), borrows_pool(value));
    }
    return 0;
}
