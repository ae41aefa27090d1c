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

/* Guesses.  How far the work in a block counts as matched, by the method that found it. */
static const uint32_t method_percent[SP_BLOCK_METHOD_COUNT] = {
    [SP_BLOCK_IDENTICAL] = 100, [SP_BLOCK_BY_STRICT_HASH] = 100, [SP_BLOCK_BY_TEST] = 100,
    [SP_BLOCK_BY_CALLS] = 100,  [SP_BLOCK_BY_LOOSE_HASH] = 80,   [SP_BLOCK_BY_NAMES] = 60,
    [SP_BLOCK_BY_POSITION] = 35};

/* All guesses. */
enum {
    /* Scale */

    /* One observed execution becomes this many, so that dividing a count loses nothing. */
    APPLY_SAMPLE_UNIT = 1024,
    /* An entry count large enough for rounding not to matter. */
    TRIAL_ENTRY_COUNT = 1 << 20,
    /* Counts that only come from callers are kept if they are hot by this measure.  Callers in
     * other units are unknown, and too low a count would optimise for size. */
    HOT_MILLIONTHS = 999000,

    /* Finding units and functions */

    /* The votes of a function for the old units that had it, and of a path.  A stem is worth more
     * than a name: two programs' main files share "main" and "usage". */
    NAME_VOTES = 4,
    BODY_VOTES = 4,
    BASE_NAME_VOTES = 2,
    STEM_VOTES = 6,
    DIRECTORY_VOTE_LIMIT = 3,
    /* A name or body found in more units than this says nothing about which unit is ours. */
    COMMON_NAME_LIMIT = 256,
    /* Bodies of fewer statements are equal by chance. */
    DISTINCTIVE_SIZE = 6,
    /* Of namesakes and equally likely units, only so many are decoded and compared. */
    RIVAL_LIMIT = 16,
    /* So alike must a static function of another unit be, to be tried as today's. */
    NAMESAKE_PERCENT = 30,
    /* So many of a function's statements must be unchanged for it to vouch for its unit. */
    RECOGNISED_PERCENT = 35,
    SMALL_RECOGNISED_PERCENT = 50,
    /* If more of a unit's sampled functions match badly, their names are not believed either;
     * but fewer than the count may all have been rewritten. */
    DISTRUST_PERCENT = 75,
    DISTRUST_COUNT = 4,
    /* A profile whose flows are further from being conserved was damaged or made up. */
    IMBALANCE_PERCENT = 10,

    /* Code that has changed, has moved, or is new */

    /* Helpers and callees that are tried for each function. */
    MOVE_LIMIT = 8,
    /* Each try matches both functions again, so those with more blocks are left out. */
    MOVE_BLOCK_LIMIT = 4000,
    /* So much of a new helper must be found in its caller's old body. */
    HELPER_PERCENT = 40,
    /* New handlers share so much of the executions of the old one that they resemble: enough to
     * be hot with it, and little to lose if they never run. */
    FAMILY_PERCENT = 12,
    /* The blocks that one function may match again, between handlers and their relatives. */
    FAMILY_BLOCK_LIMIT = 100000,
    /* A sum that is raised by more than this factor, for sources that lack its block, is a hint. */
    FIRM_FACTOR_LIMIT = 8,
    /* A new branch that leads around measured code takes at most this share: most are guards. */
    BYPASS_PERCENT = 12,
    /* Divides the estimate of a branch to a call of a function that never ran. */
    SILENT_DISCOUNT = 16,

    /* Cold source code */

    /* Traces of an object before its silence counts.  A phase that takes 1% of the time
     * escapes this many with a chance of 5%, and most of its functions also run in other phases. */
    COLD_SAMPLES = 300,
    /* Where traces keep meeting the same few functions, more would find little new, so fewer do
     * for whole functions: so many for each that was seen, but no fewer than the least. */
    COLD_SAMPLES_PER_FUNCTION = 4,
    LEAST_COLD_SAMPLES = 60,
    /* A trace passes through many functions; it is worth this many plain samples. */
    PLAIN_SAMPLES_PER_TRACE = 20,
    /* The work that stands for one trace where samples were not counted, and that which even a
     * short branch stack does. */
    WORK_PER_TRACE = 1000,
    LEAST_WORK_PER_TRACE = 100,

    /* Inline contexts */

    /* Contexts are kept if a branch that was seen so often differs by so much from the mean. */
    CONTEXT_BRANCH_COUNT = 20,
    CONTEXT_DIFFERENCE_PERCENT = 10,
    /* A guess.  So much of a branch's runs in a context may go to arms that were not measured. */
    CONTEXT_GUESSED_PERCENT = 20,
    /* The edge counts that the contexts of one function may hold, hottest context first. */
    CONTEXT_EDGE_LIMIT = 1 << 18,
    /* The compiler changes a branch of one copy only if it was seen there so often. */
    CONTEXT_LEAST_COUNT = 32,

    /* Machine code */

    /* Percentages of a function's records by offset that fit.  With fewer than the first its code
     * has changed throughout; with the second it is the same, and what has no record did not run.
     */
    PARTLY_FITTING_PERCENT = 50,
    WHOLLY_FITTING_PERCENT = 98,
    /* Instructions that run for each such record. */
    WORK_PER_RECORD = 5,
    /* So much must strict hashes place before they are preferred to probes. */
    REFINING_PERCENT = 50,
    /* More machine blocks with one hash are told apart by their neighbours.  Measured on Lua,
     * SQLite, zstd and the demo: with 1, zstd gains 3 points of edge overlap and the demo loses 3.
     */
    FEW_REPEATS = 3,
    /* With less of a profile matched, rewriting warns and converting fails. */
    USABLE_BINARY_PERCENT = 50,
    /* The weights of a branch's arms where no compiler can be asked. */
    GUESS_WITH_CALL = 300,
    GUESS_WITHOUT_CALL = 700,
    /* A body keeps so much of its function's entries, however many its inlined copies claim.  The
     * shares are settled in so many rounds. */
    LEAST_BODY_PERCENT = 1,
    SHARING_ROUNDS = 6,

    /* The hottest functions that the digest names.  Every compile pays for compressing them. */
    DIGEST_FUNCTION_LIMIT = 400,

    /* The limits between the report's verdicts, in percent. */
    GOOD_MATCH = 90,
    USABLE_MATCH = 70,
    CHANCE_MATCH = 10, /* unrelated programs share this much, in templates and small functions */
    NOTABLE_OUTSIDE = 20,
    /* An old file of another name was today's if so many of the functions are found there.  A
     * guess, which tells CPython's modules apart. */
    SAME_FILE_PERCENT = 50,
};

/* Guesses, for profiles that count by line. */
enum {
    /* An inline function may be in thousands of trees.  An even sample of them stands for all. */
    INLINE_TREE_LIMIT = 128,
    TREE_LIMIT = 8192,
    NAMESAKE_LIMIT = 8, /* old functions that are tried for one of today's */
    HOT_CALL_DIVISOR =
        4,              /* with clang's probes, a call must reach this part of the hottest count */
    SHIFT_REACH = 12,   /* shifts this near to a suggested one are tried too */
    MOST_SITES = 8,     /* a function that is called on more lines suggests nothing */
    FEWEST_SHIFTS = 32, /* whatever the budget */
    MOST_SHIFTS = 2048,
    SHIFT_BUDGET = 4000000, /* lines times shifts */
};

/* How well old lines fit today's, in shares of one. */
struct sp_line_agreement {
    double lines;   /* of those that ran, on code */
    double anchors; /* of the calls, made on their line today; negative if there were none */
};

/* Guesses.  What it takes to be believed: as expected, or despite another name or file. */
static const struct sp_line_agreement fair_agreement = {.lines = 0.6, .anchors = 0.3};
static const struct sp_line_agreement close_agreement = {.lines = 0.85, .anchors = 0.7};

/* The scores of aligning lines, measured against exact counts of Lua and SQLite. */
static const struct {
    float on_code, off_code, discriminator, anchor, indirect_anchor;
    float change, change_per_line, dearest_change;
} line_weights = {
    .on_code = 1,
    .off_code = -1,
    .discriminator = 1,
    .anchor = 6,
    .indirect_anchor = 3, /* any callee may have been the target */
    .change = 2,
    .change_per_line = 0.3F,
    .dearest_change = 14,
};

/* Mispredictions in a thousand.  A miss costs some 15 cycles and a move one or two, so they break
 * even near 100.  The bounds keep away from that, upwards most, as bursts make a branch look
 * harder than it is.  In a search, each move holds up a load, and costs twice as much.  The least
 * numbers of observations are guesses. */
enum {
    MISSES_TO_BECOME_SEARCH_MOVE = 300,
    MISSES_TO_STAY_SEARCH_MOVE = 250,
    MISSES_TO_BECOME_MOVE = 150,
    MISSES_TO_STAY_MOVE = 100,
    MISSES_TO_STAY_BRANCH = 20,
    MISSES_TO_BECOME_BRANCH = 10,
    LEAST_PREDICTIONS = 100,
};

/* Guesses: a loop is short if this share of the stays in it is, of at least so many. */
enum {
    SHORT_STAY_PERCENT = 90,
    LEAST_STAYS = 32,
};

#endif
