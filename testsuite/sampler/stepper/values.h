/* Operands for random instructions, of any processor. */
#ifndef SP_TESTSUITE_STEPPER_VALUES_H
#define SP_TESTSUITE_STEPPER_VALUES_H

#include "base/hash.h"
#include "sampler/emulator/memory.h"

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return sp_random_next(seed) % limit;
}

/* Often one at the edge of a size, or an ordinary real. */
static inline uint64_t random_operand(uint64_t *seed)
{
    double real = (double)random_below(seed, 2000) / 8 - 100;
    float reals[2] = {(float)real, (float)random_below(seed, 100)};
    switch (random_below(seed, 8)) {
    case 0:
        return random_below(seed, 70);
    case 1:
        return (UINT64_C(1) << ((8U << random_below(seed, 4)) - 1) << random_below(seed, 2)) +
               random_below(seed, 3) - 1;
    case 2:
        return -random_below(seed, 4);
    case 3:
        return sp_word_at(&real);
    case 4:
        return sp_word_at(reals);
    default:
        return sp_random_next(seed);
    }
}

#endif
