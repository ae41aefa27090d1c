/* The constants of applying a profile.  Each says where its value comes from: a paper, a
 * measurement, or a guess.  doc/internals/ repeats the main ones. */
#ifndef SP_APPLY_PARAMETERS_H
#define SP_APPLY_PARAMETERS_H

#include "match/blocks.h"

/* Where the compiler and the rewriter want different answers from the engine.  A wrong count makes
 * the compiler inline or unroll the wrong code; after linking it only costs a jump. */
struct sp_apply_policy {
    /* The greatest count is kept below this. */
    uint64_t count_limit;
    /* With less of its work matched, a function keeps its hotness and no more. */
    uint32_t good_match_percent;
    /* Sampled executions of a branch before an arm that it never took is cold. */
    uint64_t cold_branch_count;
    /* Whether the arm and the block must both have been measured as zero, or either will do. */
    bool cold_needs_both_zeros;
    /* Whether an inlined copy takes only the old contexts that agree furthest with its stack, or
     * all that agree as far as both go. */
    bool takes_nearest_contexts;
    /* What a function's mean is worth at a branch of one copy, in hundredths of an execution. */
    uint32_t context_prior_percent;
};

/* All guesses. */
static const struct sp_apply_policy sp_compiler_policy = {
    .count_limit = UINT64_C(1) << 44, /* GCC has 61 bits, and multiplies counts */
    .good_match_percent = 45,
    .cold_branch_count = 50,
    .cold_needs_both_zeros = true,
    .context_prior_percent = 400,
};

/* Guesses, unless noted. */
static const struct sp_apply_policy sp_rewriter_policy = {
    .count_limit = UINT64_C(1) << 53,
    /* Measured on Lua, SQLite and zstd: with 45, zstd loses 2 to 3 points of edge overlap. */
    .good_match_percent = 22,
    /* Measured on Lua, SQLite and zstd: with none, up to 2.7% of a new recording falls into cold
     * blocks; 10 would add a further 7 to 28% of hot text, and help in one case of six. */
    .cold_branch_count = 3,
    /* Probes count no machine edges, and BOLT's profiles list only the blocks that ran. */
    .cold_needs_both_zeros = false,
    .takes_nearest_contexts = true,
    .context_prior_percent = 50,
};

/* Guesses, unless noted. */
static const struct {
    /* Scale */

    /* One observed execution becomes this many, so that dividing a count loses nothing. */
    uint64_t sample_unit;
    /* An entry count large enough for rounding not to matter. */
    uint64_t trial_entry_count;
    /* Counts that only come from callers are kept if they are hot by this measure.  Callers in
     * other units are unknown, and too low a count would optimise for size. */
    uint32_t hot_millionths;

    /* Finding units and functions */

    /* The votes of a function for the old units that had it, and of a path.  A stem is worth more
     * than a name: two programs' main files share "main" and "usage". */
    uint32_t name_votes, body_votes, base_name_votes, stem_votes, directory_vote_limit;
    /* A name or body found in more units than this says nothing about which unit is ours. */
    uint32_t common_name_limit;
    /* Bodies of fewer statements are equal by chance. */
    uint32_t distinctive_size;
    /* Of namesakes and equally likely units, only so many are decoded and compared. */
    uint32_t rival_limit;
    /* So alike must a static function of another unit be, to be tried as today's. */
    uint32_t namesake_percent;
    /* So many of a function's statements must be unchanged for it to vouch for its unit. */
    uint32_t recognised_percent, small_recognised_percent;
    /* If more of a unit's sampled functions match badly, their names are not believed either;
     * but fewer than the count may all have been rewritten. */
    uint32_t distrust_percent, distrust_count;
    /* A profile whose flows are further from being conserved was damaged or made up. */
    uint32_t imbalance_percent;

    /* Code that has changed, has moved, or is new */

    /* How far the work in a block counts as matched, by the method that found it. */
    uint32_t method_percent[SP_BLOCK_METHOD_COUNT];
    /* Helpers and callees that are tried for each function. */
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
    /* A sum that is raised by more than this factor, for sources that lack its block, is a hint. */
    uint64_t firm_factor_limit;
    /* A new branch that leads around measured code takes at most this share: most are guards. */
    uint32_t bypass_percent;
    /* Divides the estimate of a branch to a call of a function that never ran. */
    uint32_t silent_discount;

    /* Cold source code */

    /* Traces of an object before its silence counts.  A phase that takes 1% of the time
     * escapes this many with a chance of 5%, and most of its functions also run in other phases. */
    uint64_t cold_samples;
    /* Where traces keep meeting the same few functions, more would find little new, so fewer do
     * for whole functions: so many for each that was seen, but no fewer than the least. */
    uint64_t cold_samples_per_function, least_cold_samples;
    /* A trace passes through many functions; it is worth this many plain samples. */
    uint64_t plain_samples_per_trace;
    /* The work that stands for one trace where samples were not counted, and that which even a
     * short branch stack does. */
    uint64_t work_per_trace, least_work_per_trace;

    /* Inline contexts */

    /* Contexts are kept if a branch that was seen so often differs by so much from the mean. */
    uint64_t context_branch_count;
    uint32_t context_difference_percent;
    /* The edge counts that the contexts of one function may hold, hottest context first. */
    uint32_t context_edge_limit;
    /* The compiler changes a branch of one copy only if it was seen there so often. */
    uint64_t context_least_count;

    /* Machine code */

    /* Percentages of a function's records by offset that fit.  With fewer than the first its code
     * has changed throughout; with the second it is the same, and what has no record did not run.
     */
    uint32_t partly_fitting_percent, wholly_fitting_percent;
    /* Instructions that run for each such record. */
    uint64_t work_per_record;
    /* So much must strict hashes place before they are preferred to probes. */
    uint32_t refining_percent;
    /* With less of a profile matched, rewriting warns and converting fails. */
    uint32_t usable_binary_percent;
    /* The weights of a branch's arms where no compiler can be asked. */
    uint32_t guess_with_call, guess_without_call;
    /* A body keeps this share of its function's entries, however many its inlined copies claim.
     * The shares are settled in so many rounds. */
    double least_body_share;
    uint32_t sharing_rounds;

    /* The hottest functions that the digest names.  Every compile pays for compressing them. */
    uint32_t digest_function_limit;
} sp_apply_parameters = {
    .sample_unit = 1024,
    .trial_entry_count = 1 << 20,
    .hot_millionths = 999000,
    .name_votes = 4,
    .body_votes = 4,
    .base_name_votes = 2,
    .stem_votes = 6,
    .directory_vote_limit = 3,
    .common_name_limit = 256,
    .distinctive_size = 6,
    .rival_limit = 16,
    .namesake_percent = 30,
    .recognised_percent = 35,
    .small_recognised_percent = 50,
    .distrust_percent = 75,
    .distrust_count = 4,
    .imbalance_percent = 10,
    .method_percent = {[SP_BLOCK_IDENTICAL] = 100,
                       [SP_BLOCK_BY_STRICT_HASH] = 100,
                       [SP_BLOCK_BY_TEST] = 100,
                       [SP_BLOCK_BY_CALLS] = 100,
                       [SP_BLOCK_BY_LOOSE_HASH] = 80,
                       [SP_BLOCK_BY_NAMES] = 60,
                       [SP_BLOCK_BY_POSITION] = 35},
    .move_limit = 8,
    .move_block_limit = 4000,
    .helper_percent = 40,
    .family_percent = 12,
    .family_block_limit = 100000,
    .firm_factor_limit = 8,
    .bypass_percent = 12,
    .silent_discount = 16,
    .cold_samples = 300,
    .cold_samples_per_function = 4,
    .least_cold_samples = 60,
    .plain_samples_per_trace = 20,
    .work_per_trace = 1000,
    .least_work_per_trace = 100,
    .context_branch_count = 20,
    .context_difference_percent = 10,
    .context_edge_limit = 1 << 18,
    .context_least_count = 32,
    .partly_fitting_percent = 50,
    .wholly_fitting_percent = 98,
    .work_per_record = 5,
    .refining_percent = 50,
    .usable_binary_percent = 50,
    .guess_with_call = 300,
    .guess_without_call = 700,
    .least_body_share = 0.01,
    .sharing_rounds = 6,
    .digest_function_limit = 400,
};

/* How well old lines fit today's, in shares of one. */
struct sp_line_agreement {
    double lines;   /* of those that ran, on code */
    double anchors; /* of the calls, made on their line today; negative if there were none */
};

/* For profiles that count by line. */
static const struct {
    /* Guesses.  An inline function may be in thousands of trees; an even sample stands for all. */
    uint32_t inline_tree_limit, tree_limit;
    /* A guess: the old functions that are tried for one of today's. */
    uint32_t namesake_limit;
    /* Guesses: what it takes to be believed, as expected or despite another name or file. */
    struct sp_line_agreement fair_agreement, close_agreement;
    /* A guess: with clang's probes, a call must reach this part of the hottest count. */
    uint32_t hot_call_divisor;

    /* Guesses that bound the alignment.  Shifts within reach of a suggested one are tried too; a
     * function that is called on more sites suggests nothing; the budget is lines times shifts. */
    int32_t reach;
    uint32_t most_sites, fewest_shifts, most_shifts, budget;
    /* The alignment's scores, measured against exact counts of Lua and SQLite.  An indirect anchor
     * is worth less, since any callee may have been the target. */
    float on_code, off_code, discriminator, anchor, indirect_anchor;
    float change, change_per_line, dearest_change;
} sp_line_parameters = {
    .inline_tree_limit = 128,
    .tree_limit = 8192,
    .namesake_limit = 8,
    .fair_agreement = {.lines = 0.6, .anchors = 0.3},
    .close_agreement = {.lines = 0.85, .anchors = 0.7},
    .hot_call_divisor = 4,
    .reach = 12,
    .most_sites = 8,
    .fewest_shifts = 32,
    .most_shifts = 2048,
    .budget = 4000000,
    .on_code = 1,
    .off_code = -1,
    .discriminator = 1,
    .anchor = 6,
    .indirect_anchor = 3,
    .change = 2,
    .change_per_line = 0.3F,
    .dearest_change = 14,
};

/* The limits between the report's verdicts, in percent; all guesses. */
static const struct {
    uint32_t good_match, usable_match;
    uint32_t
        chance_match; /* unrelated programs share this much, in templates and small functions */
    uint32_t notable_outside;
} sp_verdict_parameters = {
    .good_match = 90, .usable_match = 70, .chance_match = 10, .notable_outside = 20};

#endif
