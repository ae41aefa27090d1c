/* Keeps the blocks of a loop of exclusive accesses together, and in their order.
 *
 *     1:  ldaxr  x2, [x0]
 *         cmp    x2, x3
 *         b.ne   2f
 *         stlxr  w4, x1, [x0]
 *         cbnz   w4, 1b
 *
 * The store may fail for any reason, and a processor promises that it will at last succeed only if
 * the loop is short and in one piece. */
#include <string.h>

#include "base/memory.h"
#include "rewrite/rewriter.h"

/* Marks the blocks after that of the load, up to that of the last store that it may have. */
static void tie_after(const struct sp_image *image, const struct sp_cfg *cfg, uint32_t load,
                      bool *is_tied)
{
    const struct sp_instruction *instructions = cfg->instructions.items;
    uint64_t start = instructions[load].address;
    uint32_t last = load;
    for (uint32_t number = load + 1;
         number < cfg->instructions.count &&
         instructions[number].address - start < image->arch->exclusive_loop_size;
         number++) {
        enum sp_exclusive kind =
            image->arch->exclusive_kind(sp_image_code_at(image, instructions[number].address));
        if (kind == SP_EXCLUSIVE_LOAD)
            break;
        if (kind == SP_EXCLUSIVE_STORE)
            last = number;
    }
    const struct sp_cfg_block *blocks = cfg->blocks.items;
    uint32_t first = sp_cfg_block_at(cfg, start);
    for (uint32_t block = sp_cfg_block_at(cfg, instructions[last].address); block > first; block--)
        is_tied[block] = blocks[block].part == blocks[first].part;
}

void sp_rewriter_tie_exclusives(struct sp_rewriter *rewriter, const struct sp_cfg *cfg,
                                uint32_t *order, uint32_t count)
{
    const struct sp_image *image = rewriter->image;
    if (!image->arch->exclusive_kind)
        return;
    struct sp_plan_block *blocks = rewriter->plans[cfg->function].blocks;
    bool *is_tied = SP_ALLOCATE(bool, cfg->blocks.count + 1); /* to the block before */
    for (uint32_t number = 0; number < cfg->instructions.count; number++) {
        uint64_t address = cfg->instructions.items[number].address;
        if (image->arch->exclusive_kind(sp_image_code_at(image, address)) == SP_EXCLUSIVE_LOAD &&
            blocks[sp_cfg_block_at(cfg, address)].is_live)
            tie_after(image, cfg, number, is_tied);
    }
    uint32_t *old_order = memcpy(SP_ALLOCATE(uint32_t, count), order, count * sizeof(*order));
    for (uint32_t position = 0; position < count; position++) {
        uint32_t leader = old_order[position];
        if (is_tied[leader])
            continue;
        *order++ = leader;
        for (uint32_t block = leader + 1; is_tied[block]; block++) {
            blocks[block].fragment = blocks[leader].fragment;
            blocks[block].alignment = 0;
            if (blocks[block].is_live)
                *order++ = block;
        }
    }
    free(old_order);
    free(is_tied);
}
