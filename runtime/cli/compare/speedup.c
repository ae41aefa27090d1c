/* From pairs of times to a speed-up and its interval. */
#include "cli/compare/speedup.h"

#include <math.h>

#include "base/array.h"
#include "base/hash.h"

enum {
    RESAMPLES = 2000
};

static int compare_doubles(const void *left, const void *right)
{
    return SP_COMPARE(*(const double *)left, *(const double *)right);
}

static double sort_for_median(double *values, size_t count)
{
    qsort(values, count, sizeof values[0], compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Here and below, a RANDOM state asks for a sample drawn with replacement. */
static size_t draw(size_t number, size_t count, uint64_t *random)
{
    return random ? sp_random_next(random) % count : number;
}

static double median_log_ratio(const struct sp_rounds *rounds, uint64_t *random)
{
    double ratios[SP_MAX_ROUNDS];
    for (size_t number = 0; number < rounds->count; number++) {
        const double *seconds = rounds->seconds[draw(number, rounds->count, random)];
        ratios[number] = log(seconds[SP_BASE] / seconds[SP_OTHER]);
    }
    return sort_for_median(ratios, rounds->count);
}

static double mean_gain(const struct sp_rounds *groups, size_t count, uint64_t *random)
{
    double sum = 0;
    for (size_t number = 0; number < count; number++)
        sum += median_log_ratio(&groups[draw(number, count, random)], random);
    return 100 * expm1(sum / (double)count);
}

struct sp_speedup sp_speedup_make(const struct sp_rounds *groups, size_t group_count,
                                  unsigned confidence_percent)
{
    double gains[RESAMPLES];
    uint64_t random = 0;
    for (size_t number = 0; number < RESAMPLES; number++)
        gains[number] = mean_gain(groups, group_count, &random);
    qsort(gains, RESAMPLES, sizeof gains[0], compare_doubles);
    size_t tail = RESAMPLES * (100 - confidence_percent) / 200;
    return (struct sp_speedup){.gain = mean_gain(groups, group_count, NULL),
                               .low = gains[tail],
                               .high = gains[RESAMPLES - 1 - tail]};
}

double sp_rounds_median(const struct sp_rounds *rounds, enum sp_contender side)
{
    double seconds[SP_MAX_ROUNDS];
    for (size_t number = 0; number < rounds->count; number++)
        seconds[number] = rounds->seconds[number][side];
    return sort_for_median(seconds, rounds->count);
}
