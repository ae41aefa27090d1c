/* The constants of inference.  Each says where its value comes from: a paper, a measurement, or a
 * guess. */
#ifndef SP_INFER_PARAMETERS_H
#define SP_INFER_PARAMETERS_H

#include "infer/network.h"

/* The cost of one unit of change.  Missing samples are likelier than false ones, so lowering a
 * count costs twice as much as raising it: from He and others (2022).  Where code was merged it is
 * the other way round: measured against exact counts of Lua, SQLite and zstd. */
static const struct class_cost {
    int far_down, near_down, near_up, far_up;
} class_costs[] = {
    [SP_COST_FREE] = {0, 0, 0, 0},          [SP_COST_SLIGHT] = {0, 0, 1, 1},
    [SP_COST_RARE] = {0, 0, 256, 256},      [SP_COST_WEAK] = {10, 3, 2, 5},
    [SP_COST_FIRM] = {80, 20, 16, 40},      [SP_COST_FIRM_EVEN] = {30, 16, 16, 20},
    [SP_COST_FIRM_HIGH] = {20, 16, 16, 50}, [SP_COST_FIRM_VERY_HIGH] = {20, 16, 16, 160},
    [SP_COST_ROUNDED] = {1, 1, 1, 1},
};

enum {
    NEAR_DIVISOR = 8, /* a guess: a change of up to an eighth of a count is near */

    /* Guesses that bound the work. */
    FLOW_BUDGET = 30000000, /* arcs looked at */
    BUDGET_PER_ARC = 50,
    CHAIN_BUDGET = 1000000, /* pairs of neighbours joined */
    BUDGET_PER_LINK = 4,
    ROUND_BUDGET = 4000000, /* rounds of distributing, times links */
    MOST_ROUNDS = 48,
    FEWEST_ROUNDS = 8,
};

/* A guess: distributing ends when supplies and demands are met so nearly.  Counts are whole
 * numbers, so a smaller miss than the second is lost anyway. */
static const double tolerance = 1e-4;
static const double rounding_error = 0.25;

/* A guess.  With an unknown entry count, a walk that leaves the function comes back in.  Damping it
 * bounds the number of calls that a hot block behind an improbable branch can imply. */
static const double reentry_share = 0.95;

/* A guess: the chance of leaving a loop that the static estimate says is never left. */
static const double escape_share = 0.01;

#endif
