/* Leads the ways into a block that is only a jump, or only padding, straight on to its target.
 *
 * Falling into such a block and out of it again would count as two branches saved, and is one.  So
 * the order is chosen on a graph without them. */
#include "base/memory.h"
#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

static bool is_empty(const struct sp_plan *plan, uint32_t number)
{
    const struct sp_plan_block *block = &plan->blocks[number];
    return number && !block->body_size && !block->guard_size && block->taken == SP_NONE &&
           block->next < SP_OUTSIDE;
}

/* NUMBER itself if that is no block, or if the jumps go round in a circle. */
static uint32_t final_target(const struct sp_plan *plan, uint32_t number)
{
    uint32_t target = number;
    for (unsigned step = 0; target < SP_OUTSIDE && is_empty(plan, target); step++) {
        if (step == BYPASS_LIMIT)
            return number;
        target = plan->blocks[target].next;
    }
    return target;
}

void sp_plan_bypass_jumps(struct sp_plan *plan, const struct sp_cfg *cfg, struct sp_cfg *shorter)
{
    uint32_t *targets = SP_ALLOCATE(uint32_t, plan->block_count);
    for (uint32_t number = 0; number < plan->block_count; number++)
        targets[number] = final_target(plan, number);
    *shorter = *cfg;
    shorter->blocks.items = SP_ALLOCATE(struct sp_cfg_block, cfg->blocks.count);
    shorter->edges.items = SP_ALLOCATE(struct sp_cfg_edge, cfg->edges.count);
    for (uint32_t number = 0; number < plan->block_count; number++) {
        struct sp_plan_block *block = &plan->blocks[number];
        if (block->taken < SP_OUTSIDE)
            block->taken = targets[block->taken];
        if (block->next < SP_OUTSIDE)
            block->next = targets[block->next];
        block->is_bypassed = block->is_live && targets[number] != number;
        block->is_live &= !block->is_bypassed;
        shorter->blocks.items[number] = cfg->blocks.items[number];
        shorter->blocks.items[number].is_reachable = block->is_live;
    }
    for (size_t number = 0; number < cfg->edges.count; number++) {
        shorter->edges.items[number] = cfg->edges.items[number];
        shorter->edges.items[number].target = targets[cfg->edges.items[number].target];
    }
    free(targets);
}
