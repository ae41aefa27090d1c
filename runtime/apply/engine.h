/* The engine: turns what old recordings say about one function into counts for today's code.
 *
 * A front end finds the function in a recording, and maps the old counts onto today's shape.  Those
 * of source/ work on GIMPLE, by probes or by lines; those of machine/ on decoded code, by address,
 * by probes or by block hashes.  Mapped counts have holes where code is new, and they do not add
 * up.  The engine sums those of all recordings, infers a consistent flow, and tells which zeros
 * prove a block cold.  It does not know what kind of code the shape stands for: where the compiler
 * and the rewriter want different answers, the difference is a value in their policy.
 *
 * Take a function that has gained a block since it was recorded:
 *
 *                                 mapped    inferred
 *     A: if (!valid(item))          1000        1000
 *     B:     abort();                  0           0   cold
 *     C: if (item->is_large)        1000        1000
 *     D:     count_large();          new         300
 *     E: store(item);                990        1000
 *
 * Sampling missed ten runs of E, which inference puts back.  Nothing is known of D, so the static
 * estimate of its branch decides.  B is cold because A was seen a thousand times and never went
 * there; had A been seen three times, B would still have no count, but would not be cold.
 *
 * Each step here needs one function only, so the rewriter decodes one at a time. */
#ifndef SP_APPLY_ENGINE_H
#define SP_APPLY_ENGINE_H

#include "apply/parameters.h"
#include "infer/flow.h"

struct sp_apply_count {
    uint64_t count;
    uint8_t evidence; /* enum sp_confidence; without any, a matched count is a mere guess */
    bool is_matched;  /* otherwise nothing is known */
    bool is_new;      /* an edge of a branch that the old code did not have */
};

/* Counts on an old shape, as the profile has them. */
struct sp_apply_old_counts {
    struct sp_apply_count *blocks;
    struct sp_apply_count *edges;
};

/* What one old function says about one of today's. */
struct sp_mapped_counts {
    struct sp_apply_count *blocks;
    struct sp_apply_count *edges;
    uint8_t *block_methods; /* enum sp_block_method; zero unless the block matcher found it */
    uint64_t entry_count;
    uint64_t work;     /* of the old function, matched or not */
    bool is_good;      /* otherwise only the entry count and the work are used */
    bool is_borrowed;  /* from a caller, out of which this code was moved */
    bool proves_zeros; /* its recording would have seen a block that runs */
};

/* What brings the counts of a recording to the engine's scale. */
struct sp_scale {
    uint64_t numerator;
    uint64_t denominator;
};

struct sp_engine {
    const struct sp_apply_policy *policy;
    uint64_t sample_unit; /* the count that one observed execution is worth */
    uint64_t hot_count;   /* a guess is raised no further than this */
    bool is_exact;        /* no recording was sampled */
};

/* For front ends. */

/* Counts for SHAPE in which nothing is matched yet. */
struct sp_mapped_counts *sp_mapped_counts_new(const struct sp_shape *shape, struct sp_arena *arena);

/* A count above zero stays so. */
uint64_t sp_scale_count(struct sp_scale scale, uint64_t count);

/* Puts into MAPPED what OLD says about the blocks and edges of SHAPE that MATCH has matched. */
void sp_engine_transfer(struct sp_apply_old_counts old, struct sp_scale scale,
                        const struct sp_block_match *match, const struct sp_shape *shape,
                        struct sp_mapped_counts *mapped);

/* Whether a match is good enough to go by.  Of an old function's WORK, each enum sp_block_method
 * has placed its part in PLACED, and MOVED was found in other functions. */
bool sp_engine_accepts(const struct sp_apply_policy *policy, const uint64_t *placed, uint64_t moved,
                       uint64_t work);

/* Lowers the static estimate of the ways into the blocks that call a function which never ran.
 * In new code, such a call is mostly one more check for an error. */
void sp_engine_discount(struct sp_flow_graph *flow, const bool *is_unusual);

/* The sum for one block or edge, as sum.c makes it.  A zeroed tally is empty. */
struct sp_apply_tally {
    uint64_t count;
    uint64_t matched_heat;
    uint64_t weak_heat; /* weak or better */
    uint64_t firm_heat;
    bool is_new;
};

void sp_apply_tally_add(struct sp_apply_tally *tally, struct sp_apply_count count, uint64_t heat);

/* HEAT is that of all sources, matched or not. */
struct sp_apply_count sp_apply_tally_result(const struct sp_apply_tally *tally, uint64_t heat);

/* The steps, in order.  FLOW is numbered like SHAPE, and has its static estimate. */

/* The sum of COUNT mapped counts, from ARENA. */
struct sp_mapped_counts *sp_engine_sum(const struct sp_shape *shape,
                                       struct sp_mapped_counts *const *sources, size_t count,
                                       struct sp_arena *arena);

/* Fills FLOW from SUM.  Returns false if that is too poor to go by: the function is then as hot as
 * it was, but its counts follow the static estimate.  So it is for a SUM that holds nothing but
 * the entry count which callers give. */
bool sp_engine_solve(const struct sp_engine *engine, const struct sp_shape *shape,
                     const struct sp_mapped_counts *sum, struct sp_flow_graph *flow);

/* Tells for each block whether SUM proves that it does not run.  COUNTS are the solved ones. */
void sp_engine_find_cold(const struct sp_engine *engine, const struct sp_shape *shape,
                         const struct sp_mapped_counts *sum, const uint64_t *counts, bool *is_cold);

/* new_branches.c, a part of solving.
 * GRAPH holds a consistent flow on SHAPE, and still does afterwards.  EDGES tell which are new. */
void sp_apply_feed_new_branches(const struct sp_shape *shape, const struct sp_apply_count *edges,
                                struct sp_flow_graph *graph);

#endif
