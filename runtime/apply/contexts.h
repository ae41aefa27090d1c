/* How the branches of a function behaved at each place where the old build had inlined it.
 *
 * The compiler asks after each of its inliners, when the fit is long gone, and under LTO in
 * another process.  So this table stands alone, and each function's record can be stored. */
#ifndef SP_APPLY_CONTEXTS_H
#define SP_APPLY_CONTEXTS_H

#include "apply/apply.h"
#include "base/cursor.h"
#include "base/index.h"

/* A zeroed table is empty. */
struct sp_inlining {
    SP_ARRAY(struct sp_inlining_record *) records;
    struct sp_index record_by_function;
    SP_ARRAY(uint64_t) sums;
    struct sp_arena arena;
};

struct sp_inlining_branch {
    const uint64_t
        *counts; /* for the block's edges, in the shape's order; valid until the next call */
    uint32_t edge_count;
    uint64_t prior_weight; /* the count that the function's overall probabilities are worth */
};

void sp_inlining_add(struct sp_inlining *table, uint64_t function_id, const struct sp_shape *shape,
                     const struct sp_apply_function *fitted, uint64_t sample_unit);

/* Sums the old contexts that agree with today's inline stack as far as both go.
 * False if they have too few samples at this block. */
bool sp_inlining_find(struct sp_inlining *table, uint64_t function_id, uint32_t block,
                      const struct sp_frame *frames, uint32_t frame_count,
                      struct sp_inlining_branch *branch);

/* Appends a function's record, if it has one. */
void sp_inlining_write(const struct sp_inlining *table, uint64_t function_id,
                       struct sp_buffer *output);

/* Reads records to the end of INPUT. */
void sp_inlining_read(struct sp_inlining *table, struct sp_cursor *input);

void sp_inlining_destroy(struct sp_inlining *table);

#endif
