/* steps PASSES: takes a time in proportion to PASSES, with many branches and a table to walk. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TABLE_SIZE = 4096,
    STARTS_PER_PASS = 4000
};

static uint32_t visits[TABLE_SIZE];

static void walk_to_one(uint64_t number)
{
    while (number != 1) {
        visits[number % TABLE_SIZE]++;
        number = number % 2 ? 3 * number + 1 : number / 2;
    }
}

int main(int count, char **arguments)
{
    long passes = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
    for (long pass = 0; pass < passes; pass++) {
        for (uint64_t start = 1; start <= STARTS_PER_PASS; start++)
            walk_to_one(start);
    }
    printf("%u\n", visits[2]);
    return 0;
}
