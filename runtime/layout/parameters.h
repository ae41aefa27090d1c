/* The constants of layout.  Each says where its value comes from: a paper, a measurement, or a
 * guess. */
#ifndef SP_LAYOUT_PARAMETERS_H
#define SP_LAYOUT_PARAMETERS_H

/* From LLVM's ext-TSP, after "Improved Basic Block Reordering" (Newell and Pupyrev, 2020).  Falling
 * through from a block with one successor also saves the jump itself.  Code that runs far less
 * often stays out of a hot chain, where it would only take up cache. */
static const double jump_weight = 0.1;
static const double forward_reach = 1024;
static const double backward_reach = 640;
static const double unconditional_weight = 1.05;
static const double largest_density_ratio = 100;

/* From LLVM's CDSort. */
static const double miss_weight = 0.25;

enum {
    /* From the same two. */
    MOST_BLOCKS_IN_CHAIN = 512,
    MOST_FUNCTIONS_IN_CHAIN = 128,
    CACHE_ENTRIES = 16,
    CACHE_ENTRY_SIZE = 2048,

    /* Guesses that bound the work. */
    CUT_BUDGET = 30000000,    /* edges rated */
    SEARCH_BUDGET = 20000000, /* edges and cuts looked at */
    SHORT_ORDER = 16,         /* blocks, up to which every exchange is tried */
    NEARBY_RUNS = 8,
    MOST_PASSES = 8,
};

/* A guess.  A gain must be this share of the counts at the cuts, or cool code would creep in among
 * hot. */
static const double least_relative_gain = 0.0002;

#endif
