/* Puts a nop between two instructions that some processors run wrongly when they meet.
 *
 *     old                         new
 *         str   x1, [x2]              str   x1, [x2]
 *         b     1f                    nop
 *         ...                     1:  madd  x0, x3, x4, x5
 *     1:  madd  x0, x3, x4, x5
 *
 * They come to meet where a jump is no longer needed, or where a nop that the compiler put between
 * them was taken for padding.  Old neighbours are left as the compiler had them. */
#include "rewrite/rewriter.h"

static struct sp_code last_instruction_of(const struct sp_image *image, const struct sp_plan *plan,
                                          const struct sp_plan_block *block)
{
    uint64_t address = block->old_address + block->body_size - image->arch->unit;
    for (uint32_t number = 0; number < plan->displaced_count; number++) {
        if (plan->displaced[number].address == address)
            return sp_image_code_at(image, plan->displaced[number].veneer);
    }
    return sp_image_code_at(image, address);
}

static bool needs_spacer(const struct sp_image *image, const struct sp_plan *plan,
                         const struct sp_plan_block *first, const struct sp_plan_block *second)
{
    struct sp_code last = last_instruction_of(image, plan, first);
    return last.address + image->arch->unit != second->old_address &&
           image->arch->needs_spacer(last, sp_image_code_at(image, second->old_address));
}

void sp_fragment_add_spacers(const struct sp_rewriter *rewriter, const struct sp_fragment *fragment)
{
    if (!rewriter->arch->needs_spacer)
        return;
    struct sp_plan *plan = &rewriter->plans[fragment->function];
    struct sp_plan_block *open = NULL; /* its body runs on, and nothing has followed yet */
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
        block->spacer_size = 0;
        if (open && block->body_size && needs_spacer(rewriter->image, plan, open, block))
            open->spacer_size = rewriter->arch->unit;
        if (block->body_size)
            open = block;
        if (block->branch_size || block->jump_size || block->next == SP_NONE)
            open = NULL;
    }
}
