/* How much ran where.
 *
 * The work of a block is its count times its size, and that of a line is its count.  A function's
 * work is that of its own code, wherever it was inlined, without what it inlined itself. */
#ifndef SP_PROFILE_WEIGHT_H
#define SP_PROFILE_WEIGHT_H

#include "base/index.h"
#include "profile/profile.h"

struct sp_function_work {
    const char *name; /* the strings point into the object */
    const char *file; /* "" if unknown */
    uint32_t number;  /* counted through the object's units; SP_NONE without probes */
    uint64_t work;
    uint64_t entry_count; /* with probes in all contexts; otherwise of the function's own code */
};

struct sp_work_list {
    SP_ARRAY(struct sp_function_work) functions;
    struct sp_index places; /* of those without probes, while sp_work_list_add() runs */
};

/* Appends the object's functions that have counts at LEVELS.  Addresses know no functions. */
void sp_work_list_add(struct sp_work_list *list, const struct sp_object *object, uint32_t levels);

/* For the levels: adds to the entry of a function without probes. */
void sp_work_list_add_named(struct sp_work_list *list, const char *name, const char *file,
                            uint64_t work, uint64_t entry_count);

/* Hottest first, then by name and file. */
void sp_work_list_sort(struct sp_work_list *list);

/* Fills the empty LIST from the object's best levels, hottest first; returns the total work. */
uint64_t sp_work_list_fill(struct sp_work_list *list, const struct sp_object *object);

/* In all contexts. */
uint64_t sp_function_block_count(const struct sp_function *function, uint32_t block);
uint64_t sp_function_work(const struct sp_function *function);

/* How often a machine block ran, which a file may tell only through the block's edges. */
uint64_t sp_code_block_count(const struct sp_code_block *block);
uint64_t sp_code_function_work(const struct sp_code_function *function);

/* The sum of the object's work at LEVELS; for offsets and addresses, of its counts. */
uint64_t sp_object_total(const struct sp_object *object, uint32_t levels);

/* The work done by all blocks, or lines, that have one count. */
struct sp_count_work {
    uint64_t count;
    uint64_t work;
};

struct sp_histogram {
    SP_ARRAY(struct sp_count_work) bins; /* by descending count, without zero */
    uint64_t work;
};

/* Fills the empty HISTOGRAM from probes and lines.  A block's count is that of all its contexts. */
void sp_histogram_fill(struct sp_histogram *histogram, const struct sp_object *object);

/* The hottest bins of a histogram.  A zeroed walk has taken none. */
struct sp_histogram_walk {
    size_t bin_count;
    uint64_t work;
    uint64_t size; /* lines, or statements */
    uint64_t least_count;
};

/* Takes further bins, and at least one, until they hold PART / WHOLE of the work, rounded down. */
void sp_histogram_advance(const struct sp_histogram *histogram, struct sp_histogram_walk *walk,
                          uint32_t part, uint32_t whole);

/* The shares of the work for which the summaries of GCC and LLVM give the least count. */
#define SP_CUTOFF_WHOLE 1000000
#define SP_CUTOFF_COUNT 16
extern const uint32_t sp_summary_cutoffs[SP_CUTOFF_COUNT];

#endif
