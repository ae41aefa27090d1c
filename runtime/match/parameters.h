/* The constants of matching.  Each says where its value comes from: a paper, a measurement, or a
 * guess. */
#ifndef SP_MATCH_PARAMETERS_H
#define SP_MATCH_PARAMETERS_H

#include "match/block_state.h"
#include "match/similarity.h"

enum {
    /* Guesses.  Fewer statements than this, without calls, may equal others by chance: */
    TELLING_SIZE = 4,      /* in a block, */
    SUBSTANTIAL_SIZE = 12, /* and in a function */

    /* Guesses that bound the work. */
    CALLS_COMPARED = 16, /* of one block, when looking for a callee in common */
    FEW_NEIGHBOURS = 6,
    EDGES_SCORED = 24,
    RENAME_ROUNDS = 4,
    RENAME_CANDIDATES = 48,     /* for one function, and with one feature */
    COMPARISON_LIMIT = 1 << 19, /* of handlers with each other; beyond it, only names pair */
};

/* Guesses.  What an offer gains from being the only one of its kind, in all or between two mates.
 */
static const double unique_bonus = 2;
static const double fenced_bonus = 1;

/* What speaks for and against a pair of blocks.  Guesses, but for those of tests, vocabulary and
 * names, which were measured on CPython 3.11 against 3.13. */
static const struct {
    double kinship[SP_BLOCK_METHOD_COUNT];
    double same_operations; /* beside a callee in common */
    double same_vocabulary;
    double other_test;
    double same_labels;
    double same_size;
    double other_degree;
    double edge[2]; /* by way; the end of a split block has more claim than its start */
    double missing_edge;
    double wrong_label;
    double same_line_shift;
    double same_order;
    double least_by_position;
} block_weights = {
    .kinship = {[SP_BLOCK_BY_STRICT_HASH] = 9,
                [SP_BLOCK_BY_TEST] = 7,
                [SP_BLOCK_BY_CALLS] = 4,
                [SP_BLOCK_BY_LOOSE_HASH] = 3,
                [SP_BLOCK_BY_NAMES] = 1},
    .same_operations = 3,
    .same_vocabulary = 3,
    .other_test = -4,
    .same_labels = 1.5,
    .same_size = 1,
    .other_degree = -2.5,
    .edge = {5, 4},
    .missing_edge = -1,
    .wrong_label = -4,
    .same_line_shift = 0.75,
    .same_order = 0.25,
    .least_by_position = 3.5,
};

static const double least_shared_vocabulary = 0.5;

/* How similar, from 0 to 1, the handlers of an interpreter must be.  Measured on CPython 3.11
 * against 3.13, and Lua 5.3 against 5.4. */
static const struct {
    double name_share; /* of the similarity; the rest is the body's */
    double least_for_mates;
    double least_share_of_best; /* a mate must be nearly as like as any other, taken or not */
    /* By side.  A wrong heir takes all of a handler's counts, and a wrong newcomer few. */
    double least_for_relatives[2];
    double least_in_names; /* of relatives */
} handler_limits = {
    .name_share = 0.6,
    .least_for_mates = 0.4,
    .least_share_of_best = 0.9,
    .least_for_relatives = {[SP_OLD] = 0.3, [SP_NEW] = 0.2},
    .least_in_names = 0.2,
};

/* A guess: what makes up the similarity of two bodies. */
static const double body_weights[] = {
    [SP_FEATURE_STRICT] = 0.45, [SP_FEATURE_LOOSE] = 0.3, [SP_FEATURE_CALLEE] = 0.25};

/* Guesses.  What speaks for one function's being another, renamed. */
static const struct {
    double same_body;
    double same_base_name;
    double same_name; /* of a numbered function, so only a hint */
    double called_instead;
    double name_similarity;
    double least_name_similarity; /* less is chance */
    double least_similarity;      /* of bodies, with nothing else in favour */
    double least_similarity_with_hint;
    double margin;
    double least_moved_similarity; /* for a static namesake of another unit to be this one */
} rename_weights = {
    .same_body = 1,
    .same_base_name = 0.75,
    .same_name = 0.1,
    .called_instead = 0.6,
    .name_similarity = 0.3,
    .least_name_similarity = 0.4,
    .least_similarity = 0.6,
    .least_similarity_with_hint = 0.25,
    .margin = 0.03,
    .least_moved_similarity = 0.5,
};

#endif
