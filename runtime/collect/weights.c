#include "collect/weights.h"

#include "base/memory.h"

/* Adds the steps of every STRIDE-th burst from FIRST on to COUNTS, and returns the sum added. */
static double count_steps(const struct sp_bursts *bursts, const double *weights, size_t first,
                          size_t stride, double *counts)
{
    double total = 0;
    for (size_t number = first; number < bursts->list.count; number += stride) {
        const struct sp_traced_burst *burst = &bursts->list.items[number];
        /* The timer struck inside the first step, so it is not a whole one. */
        for (size_t place = burst->part == 0; place < burst->count; place++) {
            counts[bursts->path.items[burst->first + place]] += weights[number];
            total += weights[number];
        }
    }
    return total;
}

double *sp_weigh_steps(const struct sp_bursts *bursts, double *agreement)
{
    double *weights = SP_ALLOCATE(double, bursts->list.count);
    for (size_t number = 0; number < bursts->list.count; number++)
        weights[number] = bursts->list.items[number].interval;
    double *counts = SP_ALLOCATE(double, bursts->steps.count);
    double *others = SP_ALLOCATE(double, bursts->steps.count);
    double total = count_steps(bursts, weights, 0, 2, counts);
    double other_total = count_steps(bursts, weights, 1, 2, others);
    *agreement = 0;
    for (size_t step = 0; total + other_total > 0 && step < bursts->steps.count; step++) {
        if (total > 0 && other_total > 0)
            *agreement += 100 * SP_MIN(counts[step] / total, others[step] / other_total);
        counts[step] += others[step];
        counts[step] *= (double)bursts->path.count / (total + other_total);
    }
    free(others);
    free(weights);
    return counts;
}
