/* Takes a function's literal pools along; disasm/pools.h tells what those are.
 *
 * A pool is a block that control never enters.  All of them follow the code of the hot fragment,
 * under its symbol and its unwind entry. */
#include <string.h>

#include "rewrite/rewriter.h"

void sp_rewriter_append_pools(struct sp_rewriter *rewriter, uint32_t function)
{
    uint8_t alignment = rewriter->program->functions.items[function].pool_alignment;
    if (!alignment)
        return;
    struct sp_plan *plan = &rewriter->plans[function];
    struct sp_fragment *hot = &plan->fragments[SP_HOT];
    hot->order = memcpy(SP_ARENA_NEW(&rewriter->arena, uint32_t, plan->block_count), hot->order,
                        hot->block_count * sizeof(*hot->order));
    for (uint32_t number = 0; number < plan->block_count; number++) {
        struct sp_plan_block *block = &plan->blocks[number];
        if (!block->is_pool)
            continue;
        block->is_live = true;
        block->fragment = SP_HOT;
        block->alignment = alignment;
        hot->order[hot->block_count++] = number;
    }
}
