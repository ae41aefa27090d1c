/* The constants of turning addresses into a profile.  Each says where its value comes from: a
 * paper, a measurement, or a guess. */
#ifndef SP_COLLECT_PARAMETERS_H
#define SP_COLLECT_PARAMETERS_H

#include <stddef.h>

/* Guesses, in per cent but for the counts. */
enum {
    LEAST_AGREEMENT = 80, /* of branches with the code; hardware records a few that never were */
    /* Where hashes are at hand, or the name is another, the addresses must fit all but exactly. */
    PROVING_AGREEMENT = 99,
    PROVING_COUNT = 20,
    PROVING_ALIGNED = 12,        /* distinct addresses, all multiples of 4, are not of x86-64 */
    LEAST_KERNEL_AGREEMENT = 50, /* a running kernel has patched many of its calls and returns */
    LEAST_ANONYMOUS = 5, /* of the samples, for memory without a file to be tried as copied text */
    /* Of a binary's samples, those that reach the output. */
    LEAST_MAPPED = 10,
    UNREMARKABLE_MAPPED = 90,
};

/* Guesses, for finding by how many pages recorded code has moved. */
enum {
    MOST_WITNESSES = 32,
    WITNESSES_PER_MISS = 16,
    MOST_SEARCHED_PAGES = 1 << 16,
};
#define CHANCE_OF_INSTRUCTION 0.3 /* that a random byte of code starts one */
#define TOLERATED_CHANCE 0.01     /* of a fit in the wrong binary */

/* Guesses.  Below either of these, hot code is still being missed. */
enum {
    ENOUGH_SAMPLES = 500,
    ENOUGH_AGREEMENT = 85, /* per cent, between the halves of a recording */
};

/* Guesses, which also bound the work. */
enum {
    /* An inlined callee that left no instruction, and is larger or deeper, was dead. */
    MOST_BLOCKS = 8,
    MOST_CALLS = 4,
    MOST_LEVELS = 4,
    CALLER_DEPTH_LIMIT = 32, /* each level of unsampled callers takes a pass over all calls */
};

/* Guesses: the static estimate of an edge, and of one into code that was probably proved dead. */
enum {
    LIKELY_WEIGHT = 64,
    UNLIKELY_WEIGHT = 1,
};

/* The weights of traces: measured, on the programs of testsuite/bench/sampler.sh. */
enum {
    MISPREDICTION_LENGTH = 300, /* about 20 cycles, at 15 bytes of code a cycle */
    /* Instructions retire in groups, so within a few of them the timer's aim means nothing. */
    SITE_SIZE = 32,
    WEIGHING_ROUNDS = 3,
};

/* Guesses, for a predictor after Seznec and Michaud's TAGE (2006). */
static const size_t history_lengths[] = {1, 3, 8, 20};

enum {
    MOST_CONFIDENCE = 3,
    /* The last bursts are also replayed first, so that the first do not meet an empty predictor. */
    WARMING_BURSTS = 2000,
};

/* Guesses, for judging single tests.  This history also holds the jumps that were not taken. */
static const size_t test_history_lengths[] = {0, 2, 6, 16, 40};

enum {
    LEAST_HISTORY = 16,
    LEARNING_MEETINGS = 32,
    MOST_PRECEDENTS = 32,
    MOST_SHARED_HISTORY = 40,
    GREATEST_LEAD = 16,
    TALLIED_BLOCKS = 8, /* the first that a stay in a loop runs, among which is its header */
};

#endif
