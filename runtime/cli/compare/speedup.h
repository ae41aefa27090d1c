/* From pairs of times to a speed-up and its interval. */
#ifndef SP_CLI_COMPARE_SPEEDUP_H
#define SP_CLI_COMPARE_SPEEDUP_H

#include <stddef.h>

enum {
    SP_MAX_ROUNDS = 1000
};

enum sp_contender {
    SP_BASE,
    SP_OTHER,
    SP_SIDE_COUNT
};

/* The times of one pair of commands, all positive. */
struct sp_rounds {
    double seconds[SP_MAX_ROUNDS][SP_SIDE_COUNT];
    size_t count;
};

/* In percent: at 100 the other command takes half the time of the base. */
struct sp_speedup {
    double gain;
    double low;
    double high;
};

/* The geometric mean of the groups' median ratios.  The interval is a bootstrap over both groups
 * and rounds, so it covers the differences between groups too.  No group is empty. */
struct sp_speedup sp_speedup_make(const struct sp_rounds *groups, size_t group_count,
                                  unsigned confidence_percent);

double sp_rounds_median(const struct sp_rounds *rounds, enum sp_contender side);

#endif
