/* Turns an order of blocks into bytes.
 *
 * Each jump starts out short and is made long when its target proves out of reach, which may put
 * other targets out of reach.  As no jump ever shrinks again, that ends.  Jumps that leave the
 * fragment allow for any distance, so a fragment's size does not depend on where it is put. */
#include <string.h>

#include "base/memory.h"
#include "rewrite/free_ranges.h"
#include "rewrite/rewriter.h"

static uint8_t first_size(const struct sp_rewriter *rewriter, const struct sp_plan *plan,
                          const struct sp_plan_block *block, uint32_t target, uint16_t condition)
{
    if (target == SP_NONE)
        return 0;
    bool is_near = target != SP_OUTSIDE && plan->blocks[target].fragment == block->fragment;
    return rewriter->arch->branch_size(condition, is_near ? 0 : rewriter->longest_distance);
}

/* A jump that is no longer needed needs no guard. */
static uint8_t guard_size_of(const struct sp_plan_block *block)
{
    return block->next == SP_NONE || block->jump_size ? block->guard_size : 0;
}

uint32_t sp_plan_block_size(const struct sp_plan_block *block)
{
    return sp_plan_new_body_size(block) + block->branch_size + block->jump_size +
           block->spacer_size + guard_size_of(block);
}

static void assign_offsets(struct sp_fragment *fragment, struct sp_plan *plan, bool aligns_blocks)
{
    uint64_t offset = 0;
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
        if (block->is_pool)
            block->padding = (uint8_t)((block->old_address - offset) % block->alignment);
        else if (aligns_blocks && block->alignment)
            block->padding = (uint8_t)(sp_align_up(offset, block->alignment) - offset);
        block->new_address = offset + block->padding;
        offset = block->new_address + sp_plan_block_size(block);
    }
    fragment->size = (uint32_t)offset;
}

/* A jump to another fragment has its longest size from the start. */
static bool lengthen(const struct sp_arch *arch, const struct sp_plan *plan,
                     const struct sp_plan_block *block, uint64_t start, uint32_t target,
                     uint16_t condition, uint8_t *size)
{
    if (!*size || target == SP_OUTSIDE || plan->blocks[target].fragment != block->fragment)
        return false;
    uint8_t needed =
        arch->branch_size(condition, (int64_t)(plan->blocks[target].new_address - start));
    if (needed <= *size)
        return false;
    *size = needed;
    return true;
}

bool sp_fragment_relax(const struct sp_rewriter *rewriter, struct sp_fragment *fragment,
                       bool aligns_blocks)
{
    const struct sp_arch *arch = rewriter->arch;
    struct sp_plan *plan = &rewriter->plans[fragment->function];
    for (unsigned round = 0;; round++) {
        assign_offsets(fragment, plan, aligns_blocks);
        bool changed = false;
        for (uint32_t position = 0; position < fragment->block_count; position++) {
            struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
            uint64_t branch = block->new_address + sp_plan_new_body_size(block);
            uint64_t jump = branch + block->branch_size;
            changed |= lengthen(arch, plan, block, branch, block->taken, block->condition,
                                &block->branch_size);
            changed |= lengthen(arch, plan, block, jump, block->next, SP_ALWAYS, &block->jump_size);
        }
        if (!changed)
            return round > 0;
    }
}

void sp_fragment_measure(const struct sp_rewriter *rewriter, struct sp_fragment *fragment,
                         bool aligns_blocks)
{
    struct sp_plan *plan = &rewriter->plans[fragment->function];
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
        bool falls =
            position + 1 < fragment->block_count && fragment->order[position + 1] == block->next;
        block->branch_size = first_size(rewriter, plan, block, block->taken, block->condition);
        block->jump_size = falls ? 0 : first_size(rewriter, plan, block, block->next, SP_ALWAYS);
        block->padding = 0;
    }
    sp_fragment_add_spacers(rewriter, fragment);
    sp_fragment_relax(rewriter, fragment, aligns_blocks);
}

uint32_t sp_fragment_block_size(const struct sp_fragment *fragment, const struct sp_plan *plan,
                                uint32_t position)
{
    uint64_t end = position + 1 < fragment->block_count
                       ? plan->blocks[fragment->order[position + 1]].new_address
                       : fragment->address + fragment->size;
    return (uint32_t)(end - plan->blocks[fragment->order[position]].new_address);
}

/* The distance from OFFSET in BLOCK to TARGET. */
static int64_t distance_to(const struct sp_rewriter *rewriter, const struct sp_plan *plan,
                           const struct sp_plan_block *block, uint32_t offset, uint32_t target)
{
    uint64_t goal = target == SP_OUTSIDE ? sp_rewriter_follow(rewriter, block->outside)
                                         : plan->blocks[target].new_address;
    return (int64_t)(goal - (block->new_address + offset));
}

static void copy_old(const struct sp_image *image, const struct sp_plan *plan, struct sp_span old,
                     uint8_t *bytes)
{
    size_t size = old.end - old.start;
    size_t unit = image->arch->unit;
    memcpy(bytes, sp_image_bytes_at(image, old.start, size), size);
    for (uint32_t number = 0; number < plan->displaced_count; number++) {
        const struct sp_displaced *displaced = &plan->displaced[number];
        if (displaced->address - old.start < size)
            memcpy(bytes + (displaced->address - old.start),
                   sp_image_bytes_at(image, displaced->veneer, unit), unit);
    }
}

/* False if a call cannot reach its slot. */
static bool write_body(const struct sp_rewriter *rewriter, const struct sp_plan *plan,
                       const struct sp_plan_block *block, uint8_t *bytes)
{
    bool reaches = true;
    struct sp_span rest = {block->old_address, block->old_address + block->body_size};
    for (;;) {
        const struct sp_slot_call *call = sp_plan_slot_call_in(plan, rest);
        size_t size = (call ? call->address : rest.end) - rest.start;
        copy_old(rewriter->image, plan, (struct sp_span){rest.start, rest.start + size}, bytes);
        if (!call)
            return reaches;
        uint64_t address = sp_plan_translate(plan, block, call->address);
        if (call->has_descriptor)
            memcpy(bytes + size, rewriter->arch->tls.call, rewriter->arch->tls.call_size);
        else
            reaches &= rewriter->arch->emit_slot_call(bytes + size, address, call->slot);
        bytes += size + call->old_size + call->growth;
        rest.start = call->address + call->old_size;
    }
}

/* Jumps and padding play no part, and are left zero. */
bool sp_fragment_meets_erratum(const struct sp_rewriter *rewriter,
                               const struct sp_fragment *fragment, uint64_t address)
{
    if (!rewriter->arch->has_erratum || sp_page_of(address) == sp_page_of(address + fragment->size))
        return false;
    const struct sp_plan *plan = &rewriter->plans[fragment->function];
    uint8_t *bytes = SP_ALLOCATE(uint8_t, fragment->size);
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        const struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
        write_body(rewriter, plan, block, bytes + block->new_address);
    }
    bool meets = rewriter->arch->has_erratum((struct sp_code){bytes, fragment->size, address});
    free(bytes);
    return meets;
}

/* A stub allows for any place of its target.  If that has turned out near, the stub is not used. */
static int64_t distance_of_branch(const struct sp_rewriter *rewriter, const struct sp_plan *plan,
                                  const struct sp_plan_block *block)
{
    uint32_t offset = sp_plan_new_body_size(block);
    if (block->taken >= plan->block_count && block->taken < SP_OUTSIDE) {
        uint32_t target = plan->blocks[block->taken].next;
        int64_t distance = distance_to(rewriter, plan, block, offset, target);
        if (rewriter->arch->branch_size(block->condition, distance) <= block->branch_size)
            return distance;
    }
    return distance_to(rewriter, plan, block, offset, block->taken);
}

static void write_jump(struct sp_rewriter *rewriter, const struct sp_plan *plan,
                       const struct sp_plan_block *block, bool is_conditional, uint8_t *bytes)
{
    uint8_t size = is_conditional ? block->branch_size : block->jump_size;
    uint32_t offset = sp_plan_new_body_size(block) + (is_conditional ? 0 : block->branch_size);
    if (!size)
        return;
    int64_t distance = is_conditional ? distance_of_branch(rewriter, plan, block)
                                      : distance_to(rewriter, plan, block, offset, block->next);
    /* Where reach is only estimated, a miss is for the self-check to find. */
    if (!rewriter->arch->emit_branch(bytes + offset, size,
                                     is_conditional ? block->condition : SP_ALWAYS, distance) &&
        !rewriter->arch->jump_reach)
        sp_new_file_overflow(&rewriter->output, block->new_address + offset);
}

static void write_block(struct sp_rewriter *rewriter, const struct sp_plan *plan,
                        const struct sp_plan_block *block, uint8_t *bytes)
{
    rewriter->arch->emit_nops(bytes - block->padding, block->padding);
    if (!write_body(rewriter, plan, block, bytes))
        sp_new_file_overflow(&rewriter->output, block->new_address);
    rewriter->arch->emit_nops(bytes + sp_plan_new_body_size(block), block->spacer_size);
    write_jump(rewriter, plan, block, true, bytes);
    write_jump(rewriter, plan, block, false, bytes);
    uint64_t guard = block->old_address + block->old_size;
    if (guard_size_of(block))
        copy_old(rewriter->image, plan, (struct sp_span){guard, guard + block->guard_size},
                 bytes + sp_plan_block_size(block) - block->guard_size);
}

static void fill_with_traps(struct sp_new_file *output, struct sp_span span)
{
    size_t size = span.end - span.start;
    if (span.start < span.end)
        output->image->arch->emit_breakpoints(sp_new_file_at(output, span.start, size), size);
}

void sp_rewriter_write_code(struct sp_rewriter *rewriter)
{
    struct sp_new_file *output = &rewriter->output;
    for (size_t number = 0; number < rewriter->address_map.vacated.count; number++)
        fill_with_traps(output, rewriter->address_map.vacated.items[number]);
    fill_with_traps(output, (struct sp_span){output->extra_address, sp_new_file_extra_end(output)});
    for (size_t number = 0; number < rewriter->fragments.count; number++) {
        const struct sp_fragment *fragment = rewriter->fragments.items[number];
        const struct sp_plan *plan = &rewriter->plans[fragment->function];
        uint8_t *bytes = sp_new_file_at(output, fragment->address, fragment->size);
        for (uint32_t position = 0; position < fragment->block_count; position++) {
            const struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
            write_block(rewriter, plan, block, bytes + (block->new_address - fragment->address));
        }
    }
}
