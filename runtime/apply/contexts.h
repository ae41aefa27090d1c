/* How the branches of a function behaved at each place where the old build had inlined it.
 * Today's build inlines other calls, so each copy takes the old contexts that agree with its stack.
 */
#ifndef SP_APPLY_CONTEXTS_H
#define SP_APPLY_CONTEXTS_H

#include "apply/apply.h"
#include "base/cursor.h"
#include "base/index.h"

struct sp_apply_policy;

/* One call of today's inline stack, with the origins of its function. */
struct sp_context_caller {
    const struct sp_apply_origin *origins;
    uint32_t origin_count;
    uint32_t call;
};

struct sp_context_choice {
    SP_ARRAY(struct sp_context_caller) stack; /* innermost first */
    SP_ARRAY(uint32_t) chosen;
};

/* Lists in CHOICE the numbers of the CONTEXTS that stand for its stack. */
void sp_contexts_choose(const struct sp_apply_policy *policy,
                        const struct sp_apply_context *contexts, uint32_t context_count,
                        struct sp_context_choice *choice);

/* The compiler asks after each of its inliners, when the profile is long closed, and under LTO in
 * another process.  So this table stands alone, and each function's record can be stored.
 * A zeroed table is empty. */
struct sp_inlining {
    SP_ARRAY(struct sp_inlining_record *) records;
    struct sp_index record_by_function;
    struct sp_context_choice choice;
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
                     const struct sp_apply_function *applied, uint64_t sample_unit);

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
