/* Turns an order of blocks into bytes.
 *
 * Each jump starts out short and is made long when its target proves out of reach, which may put
 * other targets out of reach.  As no jump ever shrinks again, that ends.  Jumps that leave the
 * fragment are always long, so a fragment's size does not depend on where it is put. */
#include <string.h>

#include "rewrite/rewriter.h"
#include "rewrite/space.h"

enum {
    SHORT_SIZE = 2,
    LONG_JUMP_SIZE = 5,
    LONG_BRANCH_SIZE = 6,
    LONGEST_NOP = 9,
    OPCODE_SHORT_BRANCH = 0x70,
    OPCODE_LONG_BRANCH = 0x80, /* after the escape */
    OPCODE_ESCAPE = 0x0f,
    OPCODE_INT3 = 0xcc,
    OPCODE_LONG_JUMP = 0xe9,
    OPCODE_SHORT_JUMP = 0xeb,
};

static uint8_t first_size(const struct sp_plan *plan, const struct sp_plan_block *block,
                          uint32_t target, uint8_t long_size)
{
    if (target == SP_NONE)
        return 0;
    return target != SP_OUTSIDE && plan->blocks[target].fragment == block->fragment ? SHORT_SIZE
                                                                                    : long_size;
}

/* A jump that is no longer needed needs no guard. */
static bool is_guarded(const struct sp_plan_block *block)
{
    return block->has_guard && (block->next == SP_NONE || block->jump_size);
}

uint32_t sp_plan_block_size(const struct sp_plan_block *block)
{
    return block->body_size + block->branch_size + block->jump_size + is_guarded(block);
}

static void assign_offsets(struct sp_fragment *fragment, struct sp_plan *plan, bool aligns_blocks)
{
    uint64_t offset = 0;
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
        if (aligns_blocks && block->alignment)
            block->padding = (uint8_t)(sp_align_up(offset, block->alignment) - offset);
        block->new_address = offset + block->padding;
        offset = block->new_address + sp_plan_block_size(block);
    }
    fragment->size = (uint32_t)offset;
}

static bool lengthen(const struct sp_plan *plan, uint64_t end, uint32_t target, uint8_t *size,
                     uint8_t long_size)
{
    if (*size != SHORT_SIZE)
        return false;
    int64_t distance = (int64_t)(plan->blocks[target].new_address - end);
    if (distance >= INT8_MIN && distance <= INT8_MAX)
        return false;
    *size = long_size;
    return true;
}

bool sp_fragment_relax(struct sp_fragment *fragment, struct sp_plan *plan, bool aligns_blocks)
{
    for (unsigned round = 0;; round++) {
        assign_offsets(fragment, plan, aligns_blocks);
        bool changed = false;
        for (uint32_t position = 0; position < fragment->block_count; position++) {
            struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
            uint64_t branch_end = block->new_address + block->body_size + block->branch_size;
            uint64_t jump_end = branch_end + block->jump_size;
            changed |=
                lengthen(plan, branch_end, block->taken, &block->branch_size, LONG_BRANCH_SIZE);
            changed |= lengthen(plan, jump_end, block->next, &block->jump_size, LONG_JUMP_SIZE);
        }
        if (!changed)
            return round > 0;
    }
}

void sp_fragment_measure(struct sp_fragment *fragment, struct sp_plan *plan, bool aligns_blocks)
{
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
        bool falls =
            position + 1 < fragment->block_count && fragment->order[position + 1] == block->next;
        block->branch_size = first_size(plan, block, block->taken, LONG_BRANCH_SIZE);
        block->jump_size = falls ? 0 : first_size(plan, block, block->next, LONG_JUMP_SIZE);
        block->padding = 0;
    }
    sp_fragment_relax(fragment, plan, aligns_blocks);
}

uint32_t sp_fragment_block_size(const struct sp_fragment *fragment, const struct sp_plan *plan,
                                uint32_t position)
{
    uint64_t end = position + 1 < fragment->block_count
                       ? plan->blocks[fragment->order[position + 1]].new_address
                       : fragment->address + fragment->size;
    return (uint32_t)(end - plan->blocks[fragment->order[position]].new_address);
}

static void write_nops(uint8_t *bytes, size_t size)
{
    /* The encodings that both Intel and AMD recommend. */
    static const uint8_t nops[LONGEST_NOP][LONGEST_NOP] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
        {0x66, 0x0f, 0x1f, 0x84},
    };
    for (size_t length; (length = SP_MIN(size, LONGEST_NOP)); bytes += length, size -= length)
        memcpy(bytes, nops[length - 1], length);
}

/* Writes the distance that ends a jump of SIZE bytes at ADDRESS. */
static void write_distance(struct sp_rewriter *rewriter, const struct sp_plan *plan,
                           const struct sp_plan_block *block, uint32_t target, uint64_t address,
                           uint8_t size)
{
    uint64_t goal = target == SP_OUTSIDE ? sp_rewriter_follow(rewriter, block->outside)
                                         : plan->blocks[target].new_address;
    size_t field_size = size == SHORT_SIZE ? 1 : 4;
    sp_output_store(&rewriter->output, address + size - field_size, goal - (address + size),
                    field_size);
}

static void write_block(struct sp_rewriter *rewriter, const struct sp_plan *plan,
                        const struct sp_plan_block *block, uint8_t *bytes)
{
    write_nops(bytes - block->padding, block->padding);
    memcpy(bytes, sp_image_bytes_at(rewriter->image, block->old_address, block->body_size),
           block->body_size);
    uint32_t offset = block->body_size;
    if (block->branch_size == SHORT_SIZE) {
        bytes[offset] = OPCODE_SHORT_BRANCH | block->condition;
    } else if (block->branch_size) {
        bytes[offset] = OPCODE_ESCAPE;
        bytes[offset + 1] = OPCODE_LONG_BRANCH | block->condition;
    }
    if (block->branch_size)
        write_distance(rewriter, plan, block, block->taken, block->new_address + offset,
                       block->branch_size);
    offset += block->branch_size;
    if (block->jump_size) {
        bytes[offset] = block->jump_size == SHORT_SIZE ? OPCODE_SHORT_JUMP : OPCODE_LONG_JUMP;
        write_distance(rewriter, plan, block, block->next, block->new_address + offset,
                       block->jump_size);
    }
    if (is_guarded(block))
        bytes[offset + block->jump_size] = OPCODE_INT3;
}

static void fill_with_traps(struct sp_output *output, struct sp_span span)
{
    if (span.start < span.end)
        memset(sp_output_at(output, span.start, span.end - span.start), OPCODE_INT3,
               span.end - span.start);
}

void sp_rewriter_write_code(struct sp_rewriter *rewriter)
{
    struct sp_output *output = &rewriter->output;
    for (size_t number = 0; number < rewriter->translation.vacated.count; number++)
        fill_with_traps(output, rewriter->translation.vacated.items[number]);
    fill_with_traps(output, (struct sp_span){output->extra_address, sp_output_extra_end(output)});
    for (size_t number = 0; number < rewriter->fragments.count; number++) {
        const struct sp_fragment *fragment = rewriter->fragments.items[number];
        const struct sp_plan *plan = &rewriter->plans[fragment->function];
        uint8_t *bytes = sp_output_at(output, fragment->address, fragment->size);
        for (uint32_t position = 0; position < fragment->block_count; position++) {
            const struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
            write_block(rewriter, plan, block, bytes + (block->new_address - fragment->address));
        }
    }
}
