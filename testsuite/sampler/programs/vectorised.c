/* vectorised ROUNDS: plain loops of the kinds that GCC vectorises, each ROUNDS times. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    COUNT = 200, /* leaves a remainder at every width */
    PAGE = 4096
};

static uint8_t bytes[4 * COUNT];
static int16_t shorts[2 * COUNT];
static int32_t ints[COUNT], places[COUNT], total;
static uint32_t words[COUNT];
static int64_t longs[COUNT];
static uint64_t hashes[COUNT];
static float floats[COUNT], results[COUNT], largest;
static double doubles[COUNT], sum;
static int32_t *at_the_edge; /* only its first half is mapped */

#define LOOP(name, ...)                                                                            \
    __attribute__((noipa)) static void name(void)                                                  \
    {                                                                                              \
        for (int i = 0; i < COUNT; i++) {                                                          \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }

LOOP(hash, hashes[i] = (hashes[i] << 13 | hashes[i] >> 51) * 0x9e3779b97f4a7c15 + (unsigned)i)
LOOP(narrow, words[i] = (uint32_t)(hashes[i] >> 20), shorts[i] = (int16_t)words[i])
LOOP(interleave, bytes[3 * i] = (uint8_t)words[i], bytes[3 * i + 1] = (uint8_t)shorts[i],
     bytes[3 * i + 2] = (uint8_t)i)
LOOP(average, shorts[i] = (int16_t)((bytes[4 * i] + bytes[4 * i + 3] + 1) >> 1))
LOOP(count_bits, ints[i] = __builtin_popcount(words[i]) - __builtin_clz(words[i] | 1))
LOOP(combine_bits, words[i] = (words[i] & (uint32_t)ints[i]) | (~words[i] & 0x55aa55aa))
LOOP(dot_product,
     total = (int32_t)((uint32_t)total + (uint32_t)(bytes[i] * (int8_t)bytes[i + COUNT])))
LOOP(divide, longs[i] = (int32_t)words[i] / 7 + abs(ints[i]))
LOOP(convert, floats[i] = (float)words[i], doubles[i] = (double)hashes[i] / 1e15)
LOOP(round_down, results[i] = floorf(floats[i] / 3), longs[i] = (int64_t)ceil(doubles[i]))
LOOP(invert_root, results[i] = 1 / sqrtf(floats[i] + 1))
LOOP(choose, if (ints[i] > 14) results[i] = floats[i] / (float)ints[i])
LOOP(clamp, shorts[i] = (int16_t)(bytes[i] > 99 ? shorts[i] >> 2 : shorts[i] * 3))
LOOP(reduce, sum += doubles[i] * floats[i], largest = fmaxf(largest, results[i]))
LOOP(reverse, shorts[i] = (int16_t)ints[COUNT - 1 - i])
LOOP(gather, results[i] = floats[places[i]] + (float)doubles[hashes[i] % 128])
LOOP(scatter, longs[places[i]] = i)
LOOP(call_library, results[i] = logf(floats[i] + 1) + sinf((float)ints[i]))
LOOP(stop_at_the_edge, if (places[i] < COUNT / 2) at_the_edge[i] += i)

#ifdef __AVX512FP16__
static _Float16 halves[COUNT];
LOOP(use_halves, halves[i] = (_Float16)shorts[i] / 64 + halves[i] / 2)
#else
LOOP(use_halves, results[i] /= 2)
#endif

int main(int count, char **arguments)
{
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (count != 2 || pages == MAP_FAILED || mprotect(pages + PAGE, PAGE, PROT_NONE) != 0)
        return 2;
    at_the_edge = (int32_t *)(pages + PAGE) - COUNT / 2;
    for (int i = 0; i < COUNT; i++)
        places[i] = i ^ 3;
    static void (*const loops[])(void) = {
        hash,    narrow,  interleave, average,      count_bits,       combine_bits, dot_product,
        divide,  convert, round_down, invert_root,  choose,           clamp,        reduce,
        reverse, gather,  scatter,    call_library, stop_at_the_edge, use_halves};
    for (long rounds = strtol(arguments[1], NULL, 10); rounds > 0; rounds--) {
        for (size_t number = 0; number < sizeof loops / sizeof *loops; number++)
            loops[number]();
    }
    printf("%d %g %g %ld\n", total, sum, largest, (long)longs[1]);
    return 0;
}
