/* The post-link stage: a new order for the blocks and the functions of a linked file.
 * doc/rewriting.md describes what it does and why that is safe. */
#ifndef SP_REWRITE_REWRITE_H
#define SP_REWRITE_REWRITE_H

#include "apply/machine/counts.h"
#include "base/buffer.h"

struct sp_rewrite_options {
    bool orders_blocks;
    bool orders_functions;
    bool splits;
    bool skips_plt;
    bool makes_descriptors; /* for thread-local variables */
    bool hugifies;
    enum sp_padding padding;
    bool is_random; /* lays out and splits every function by SEED, for testing */
    uint64_t seed;
    uint32_t jitter;       /* unless zero, the seed of small gaps between hot functions */
    const uint32_t *order; /* distinct functions that come first, whatever the counts say */
    size_t order_count;
    const bool *is_excluded; /* for each function, whether it is to stay as it is; may be null */
    const bool *is_suspect;  /* the same, for those that an earlier attempt got wrong */
};

/* What the counts say that a layout costs. */
struct sp_layout_figures {
    uint64_t taken_branches;
    uint64_t hot_size; /* of the parts of functions that ran */
    double score;      /* ext-TSP */
};

struct sp_rewrite_report {
    enum sp_skip_reason *skip_reasons; /* for each function, why it was left alone */
    struct sp_layout_figures before;
    struct sp_layout_figures after;
    uint32_t rewritten_count;
    uint32_t split_count;
    uint64_t dropped_block_count;
    uint64_t added_size; /* of a new segment, for what did not fit in the old place */
};

struct sp_rewriter;

/* Makes the new file in memory.  PROGRAM and COUNTS, which may be null, must
 * outlive the result. */
struct sp_rewriter *sp_rewriter_new(const struct sp_program *program,
                                    const struct sp_counts *counts,
                                    const struct sp_rewrite_options *options,
                                    const struct sp_notes *notes, struct sp_error *error);
void sp_rewriter_free(struct sp_rewriter *rewriter);

/* Whether the file has the note that the rewriter leaves. */
bool sp_is_rewritten(const struct sp_image *image);

/* Fails, with the remedy, for a file that cannot be rewritten whatever the counts. */
bool sp_rewriter_accepts(const struct sp_program *program, struct sp_error *error);

/* Reads the new file back and compares it with the old.  A file that has not passed this is not to
 * be written. */
bool sp_rewriter_check(struct sp_rewriter *rewriter, struct sp_error *error);

/* Makes a file that has passed, leaving alone the functions that the check objects to. */
struct sp_rewriter *sp_rewrite_and_check(const struct sp_program *program,
                                         const struct sp_counts *counts,
                                         const struct sp_rewrite_options *options,
                                         const struct sp_notes *notes, struct sp_error *error);

const struct sp_buffer *sp_rewriter_file(const struct sp_rewriter *rewriter);
const struct sp_rewrite_report *sp_rewriter_report(const struct sp_rewriter *rewriter);

#endif
