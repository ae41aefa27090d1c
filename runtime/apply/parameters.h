/* Every threshold of fitting, with its reason.  doc/fitting.md repeats them for users. */
#ifndef SP_APPLY_PARAMETERS_H
#define SP_APPLY_PARAMETERS_H

#include "match/blocks.h"

static const struct sp_apply_parameters {
    /* One observed execution becomes this many, so that dividing a count loses nothing. */
    uint64_t sample_unit;
    /* Counts shrink until the greatest is below this.  GCC has 61 bits, and multiplies them. */
    uint64_t count_limit;

    /* A name or body found in more units than this says nothing about which unit is ours. */
    uint32_t common_name_limit;
    /* Bodies of fewer statements are equal by chance. */
    uint32_t distinctive_size;
    /* Of namesakes and equally likely units, only so many are decoded and compared. */
    uint32_t rival_limit;

    /* How far the work in a block counts as matched, by the method that found it. */
    uint32_t method_percent[SP_BLOCK_METHOD_COUNT];
    /* With less of its work matched, a function is set aside. */
    uint32_t good_match_percent;
    /* So many of a function's statements must be unchanged for it to vouch for its unit. */
    uint32_t recognised_percent;
    uint32_t small_recognised_percent;
    /* A profile whose flows are further from being conserved was damaged or made up. */
    uint32_t imbalance_percent;
    /* If more of a unit's sampled functions match badly, their names are not believed either. */
    uint32_t distrust_percent;

    /* Helpers and callees that are tried for each function when code has moved. */
    uint32_t move_limit;
    /* Each try matches both functions again, so those with more blocks are left out. */
    uint32_t move_block_limit;
    /* So much of a new helper must be found in its caller's old body. */
    uint32_t helper_percent;

    /* New handlers share so much of the executions of the old one that they resemble: enough to
     * be hot with it, and little to lose if they never run. */
    uint32_t family_percent;
    /* The blocks that one function may match again, between handlers and their relatives. */
    uint32_t family_block_limit;

    /* A new branch that leads around measured code takes at most this share: most are guards. */
    uint32_t bypass_percent;
    /* Divides the estimate of a branch to a call of a function that never ran. */
    uint32_t silent_discount;
    /* Counts that only come from callers are kept if they are hot by this measure, which is GCC's.
     * Callers in other units are unknown, and too low a count would optimise for size. */
    uint32_t hot_millionths;

    /* Traces of an object before its silence counts.  A phase that takes 1% of the time escapes
     * this many with a chance of 5%, and most of its functions also run in other phases. */
    uint64_t cold_samples;
    /* Where traces keep meeting the same few functions, more would find little new, so fewer do
     * for whole functions: so many for each that was seen, but no fewer than the least. */
    uint64_t cold_samples_per_function;
    uint64_t least_cold_samples;
    /* A trace passes through many functions; it is worth this many plain samples. */
    uint64_t plain_samples_per_trace;
    /* The work that stands for one trace where samples were not counted. */
    uint64_t work_per_trace;
    /* Sampled executions of a branch before an arm that it never took is cold. */
    uint64_t cold_branch_count;

    /* Contexts are kept if a branch that was seen so often differs by so much from the mean. */
    uint64_t context_branch_count;
    uint32_t context_difference_percent;
    /* The edge counts that the contexts of one function may hold, hottest context first. */
    uint32_t context_edge_limit;

    /* The hottest functions that the digest names.  Every compile pays for compressing them. */
    uint32_t digest_function_limit;
} sp_apply_parameters = {
    .sample_unit = 1024,
    .count_limit = UINT64_C(1) << 44,
    .common_name_limit = 256,
    .distinctive_size = 6,
    .rival_limit = 16,
    .method_percent = {[SP_BLOCK_IDENTICAL] = 100,
                       [SP_BLOCK_BY_STRICT_HASH] = 100,
                       [SP_BLOCK_BY_TEST] = 100,
                       [SP_BLOCK_BY_CALLS] = 100,
                       [SP_BLOCK_BY_LOOSE_HASH] = 80,
                       [SP_BLOCK_BY_NAMES] = 60,
                       [SP_BLOCK_BY_POSITION] = 35},
    .good_match_percent = 45,
    .recognised_percent = 35,
    .small_recognised_percent = 50,
    .imbalance_percent = 10,
    .distrust_percent = 75,
    .move_limit = 8,
    .move_block_limit = 4000,
    .helper_percent = 40,
    .family_percent = 12,
    .family_block_limit = 100000,
    .bypass_percent = 12,
    .silent_discount = 16,
    .hot_millionths = 999000,
    .cold_samples = 300,
    .cold_samples_per_function = 4,
    .least_cold_samples = 60,
    .plain_samples_per_trace = 20,
    .work_per_trace = 1000,
    .cold_branch_count = 50,
    .context_branch_count = 20,
    .context_difference_percent = 10,
    .context_edge_limit = 1 << 18,
    .digest_function_limit = 400,
};

#endif
