/* Branches that differ in how well they can be predicted, although most are taken half of the time.
 * With NEW, the next release has their arms the other way round. */
#include <stdio.h>

#define KEEP __attribute__((noipa))

enum {
    SIZE = 4096,
    ROUNDS = 3000
};

static unsigned noise[SIZE];
static unsigned pattern[SIZE];
static unsigned seldom[SIZE];
static unsigned sorted[SIZE];

#ifdef NEW
#define CHOOSE(condition, first, second)                                                           \
    if (!(condition)) {                                                                            \
        second;                                                                                    \
    } else {                                                                                       \
        first;                                                                                     \
    }
#else
#define CHOOSE(condition, first, second)                                                           \
    if (condition) {                                                                               \
        first;                                                                                     \
    } else {                                                                                       \
        second;                                                                                    \
    }
#endif

/* Too much for GCC to make moves of. */
#define HEAVY(name)                                                                                \
    KEEP static unsigned name(const unsigned *values)                                              \
    {                                                                                              \
        unsigned low = 1, high = 2;                                                                \
        for (unsigned place = 0; place < SIZE; place++) {                                          \
            unsigned value = values[place];                                                        \
            CHOOSE(value < 128, low = (low ^ high) * 3 + value, high = (high + low) * 5 ^ value)   \
        }                                                                                          \
        return low + high;                                                                         \
    }

/* GCC makes a move of this by itself. */
#define LIGHT(name)                                                                                \
    KEEP static unsigned name(const unsigned *values)                                              \
    {                                                                                              \
        unsigned sum = 1;                                                                          \
        for (unsigned place = 0; place < SIZE; place++) {                                          \
            unsigned value = values[place], term;                                                  \
            CHOOSE(value < 128, term = sum, term = value + 7)                                      \
            sum = (sum >> 3 ^ term) * 9 + value;                                                   \
        }                                                                                          \
        return sum;                                                                                \
    }

HEAVY(heavy_noise)
HEAVY(heavy_pattern)
LIGHT(light_noise)
LIGHT(light_pattern)
LIGHT(light_seldom)

/* GCC soon makes two nested loops of this, which have no join. */
static unsigned bisect(unsigned wanted)
{
    unsigned low = 0, high = SIZE;
    while (high - low > 1) {
        unsigned middle = (low + high) / 2;
        CHOOSE(sorted[middle] > wanted, high = middle, low = middle)
    }
    return low;
}

KEEP static unsigned search(const unsigned *values)
{
    unsigned sum = 0;
    for (unsigned place = 0; place < SIZE; place += 8)
        sum += bisect(values[place] << 8 | values[place + 1]);
    return sum;
}

/* Converted too soon, this would not be vectorised. */
KEEP static unsigned filter(const unsigned *values)
{
    unsigned sum = 0;
    for (unsigned place = 0; place < SIZE; place++) {
        if (values[place] < 128)
            sum += values[place];
    }
    return sum;
}

/* Each arm would fault or trap on the other outcome. */
KEEP static unsigned guarded(const unsigned *values, unsigned *const *places)
{
    unsigned sum = 0;
    for (unsigned place = 0; place < SIZE; place++) {
        unsigned value = values[place];
        if (value & 1)
            sum += *places[value & 1];
        if (value & 2)
            sum += place / (value & 2) / (value & 3);
        if (value & 4)
            *places[value >> 2 & 1] = sum;
    }
    return sum;
}

int main(void)
{
    unsigned sum = 0, cell = 1;
    unsigned *const places[] = {NULL, &cell};
    unsigned long long state = 1;
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (unsigned place = 0; place < SIZE; place++) {
            state = state * 6364136223846793005 + 1442695040888963407;
            noise[place] = state >> 56;
            pattern[place] = place % 6 < 3 ? 200 : 100;
            sorted[place] = 16 * place;
            seldom[place] = place % 512 ? 200 : 100;
        }
        sum += heavy_noise(noise) + heavy_pattern(pattern) + guarded(noise, places);
        sum += light_noise(noise) + light_pattern(pattern) + light_seldom(seldom);
        sum += search(noise) + filter(noise);
    }
    printf("%u\n", sum);
}
