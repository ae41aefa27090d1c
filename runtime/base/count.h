/* Counts have 64 bits and saturate. */
#ifndef SP_BASE_COUNT_H
#define SP_BASE_COUNT_H

#include <stdint.h>

static inline uint64_t sp_count_add(uint64_t left, uint64_t right)
{
    uint64_t sum;
    return __builtin_add_overflow(left, right, &sum) ? UINT64_MAX : sum;
}

static inline void sp_count_add_to(uint64_t *sum, uint64_t count)
{
    *sum = sp_count_add(*sum, count);
}

static inline uint64_t sp_count_subtract(uint64_t left, uint64_t right)
{
    return left > right ? left - right : 0;
}

static inline uint64_t sp_count_multiply(uint64_t left, uint64_t right)
{
    uint64_t product;
    return __builtin_mul_overflow(left, right, &product) ? UINT64_MAX : product;
}

/* COUNT * NUMERATOR / DENOMINATOR, rounded to nearest; zero if DENOMINATOR is. */
static inline uint64_t sp_count_scale(uint64_t count, uint64_t numerator, uint64_t denominator)
{
    if (!denominator)
        return 0;
    __uint128_t scaled = ((__uint128_t)count * numerator + denominator / 2) / denominator;
    return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

/* PART as a percentage of WHOLE; zero if WHOLE is. */
static inline double sp_count_percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0.0;
}

#endif
