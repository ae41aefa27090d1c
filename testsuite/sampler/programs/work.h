/* Work whose profile is known: often() is entered three times for each entry of seldom(). */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noipa, unused)) static

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: not %s\n", __LINE__, #condition), exit(9)))

/* In rounds, roughly.  An emulator has a value of its own. */
#ifndef MILLISECOND
#define MILLISECOND 250000
#endif

KEEP uint64_t often(uint64_t value)
{
    return value * 6364136223846793005U + 1;
}

KEEP uint64_t seldom(uint64_t value)
{
    return value ^ value >> 29;
}

KEEP uint64_t work(uint64_t value, long rounds)
{
    for (long round = 0; round < rounds; round++)
        value = round % 4 ? often(value) : seldom(value);
    return value;
}

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Runs the scenario that the first argument names.  The list ends with a null name. */
KEEP int run_scenario(const struct scenario *scenario, char **arguments)
{
    while (scenario->name && (!arguments[1] || strcmp(scenario->name, arguments[1]) != 0))
        scenario++;
    CHECK(scenario->name);
    scenario->run();
    return 0;
}

KEEP void print_work(long milliseconds)
{
    printf("%llx\n", (unsigned long long)work(1, milliseconds * MILLISECOND));
    fflush(stdout);
}
