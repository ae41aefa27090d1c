/* Corrects the addresses that instructions, jump tables and data hold.
 *
 * An address is followed by block, not by byte: a label whose block was only a jump may have no
 * bytes left, but it still has a place. */
#include "base/memory.h"
#include "disasm/pools.h"
#include "elf/loading.h"
#include "rewrite/rewriter.h"

const struct sp_plan_block *sp_plan_block_at(const struct sp_plan *plan,
                                             const struct sp_machine_function *function,
                                             uint64_t old)
{
    uint32_t wanted = sp_function_part_at(function, old);
    size_t low = 0;
    for (size_t high = plan->block_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        uint64_t address = plan->blocks[middle].old_address;
        uint32_t part = sp_function_part_at(function, address);
        if (part < wanted || (part == wanted && address <= old))
            low = middle + 1;
        else
            high = middle;
    }
    return low && wanted != SP_NONE ? &plan->blocks[low - 1] : NULL;
}

/* The end of a part stands for what control ran on to from there. */
static uint64_t find_end(const struct sp_rewriter *rewriter, uint64_t old)
{
    const struct sp_program *program = rewriter->program;
    uint32_t function = sp_program_function_at(program, old - 1);
    if (function == SP_NONE || !rewriter->plans[function].moves)
        return 0;
    uint32_t part = sp_function_part_at(&program->functions.items[function], old - 1);
    uint64_t fall_through = rewriter->plans[function].fall_throughs[part];
    return fall_through ? sp_rewriter_follow(rewriter, fall_through) : 0;
}

uint64_t sp_rewriter_find_label(const struct sp_rewriter *rewriter, uint64_t old)
{
    uint32_t function = sp_program_function_at(rewriter->program, old);
    if (function == SP_NONE)
        return find_end(rewriter, old);
    if (!rewriter->plans[function].moves)
        return 0;
    const struct sp_plan *plan = &rewriter->plans[function];
    const struct sp_plan_block *block =
        old == plan->blocks[0].old_address
            ? plan->blocks
            : sp_plan_block_at(plan, &rewriter->program->functions.items[function], old);
    if (block && block->is_pool)
        return sp_plan_translate(plan, block, old);
    if (!block || block->old_address != old)
        return 0;
    block = sp_plan_entered_block(plan, block);
    return block->is_live ? block->new_address : 0;
}

uint64_t sp_rewriter_follow(const struct sp_rewriter *rewriter, uint64_t old)
{
    uint64_t moved = sp_rewriter_find_label(rewriter, old);
    return moved ? moved : old;
}

/* Without a relocation, what seems to lead to a stranger is an impossible case, or no entry. */
uint64_t sp_rewriter_follow_case(const struct sp_rewriter *rewriter, uint32_t function,
                                 uint64_t old)
{
    if (rewriter->is_in_place && sp_program_function_at(rewriter->program, old) != function)
        return old;
    return sp_rewriter_follow(rewriter, old);
}

uint64_t sp_rewriter_retarget(const struct sp_rewriter *rewriter,
                              const struct sp_reference *reference)
{
    if (reference->use == SP_USE_PAGE)
        return reference->target;
    const struct sp_moved_table *table =
        sp_rewriter_moved_table(rewriter, reference->instruction, reference->target);
    if (table)
        return table->new_address;
    if (rewriter->old_frame_mark && reference->target == rewriter->old_frame_mark)
        return rewriter->new_frame_mark;
    return sp_rewriter_follow(rewriter, reference->target);
}

/* False if the instruction was dropped, or is a jump or call that was made anew. */
static bool find_instruction(const struct sp_rewriter *rewriter, uint32_t function, uint64_t old,
                             uint64_t *moved)
{
    const struct sp_plan *plan = &rewriter->plans[function];
    *moved = old;
    if (!plan->moves)
        return true;
    const struct sp_plan_block *block =
        sp_plan_block_at(plan, &rewriter->program->functions.items[function], old);
    *moved = sp_plan_translate(plan, block, old);
    return block->is_live && old - block->old_address < block->body_size &&
           !sp_plan_slot_call_in(plan, (struct sp_span){old, old + 1});
}

/* A near field that cannot reach is for the self-check to find. */
static void patch_field(struct sp_rewriter *rewriter, uint32_t function,
                        const struct sp_reference *reference, uint64_t address, uint64_t target)
{
    const struct sp_arch *arch = rewriter->arch;
    uint8_t *bytes = sp_new_file_at(&rewriter->output, address, reference->field.instruction_size);
    uint64_t before;
    if (arch->write_field(bytes, address, reference->field, target))
        return;
    if (!reference->field.is_near)
        sp_new_file_overflow(&rewriter->output, address);
    else if (rewriter->plans[function].moves &&
             sp_reference_can_widen(rewriter->program, reference) &&
             find_instruction(rewriter, function, reference->instruction - arch->unit, &before) &&
             before + arch->unit == address)
        arch->widen_field(bytes - arch->unit, before, target);
}

/* In the large code model, the address of a jump table is in a pool. */
static void patch_literal(struct sp_rewriter *rewriter, const struct sp_reference *load)
{
    uint64_t old = sp_reference_literal(rewriter->program, load);
    const struct sp_moved_table *table =
        old ? sp_rewriter_moved_table(rewriter, load->instruction, old) : NULL;
    if (table)
        sp_new_file_store(&rewriter->output, sp_rewriter_follow(rewriter, load->target),
                          table->new_address, sizeof(uint64_t));
}

static void patch_function(struct sp_rewriter *rewriter, uint32_t function)
{
    const struct sp_plan *plan = &rewriter->plans[function];
    for (uint32_t number = 0; number < plan->reference_count; number++) {
        const struct sp_reference *reference = &plan->references[number];
        patch_literal(rewriter, reference);
        uint64_t address;
        uint64_t target = sp_rewriter_retarget(rewriter, reference);
        if (!find_instruction(rewriter, function, reference->instruction, &address) ||
            (target == reference->target && !(reference->field.is_relative && plan->moves)))
            continue;
        patch_field(rewriter, function, reference, address, target);
    }
    for (uint32_t number = 0; number < plan->table_count; number++) {
        const struct sp_jump_table *table = &plan->tables[number];
        size_t size = sp_jump_table_entry_size(table);
        for (uint32_t entry = 0; !table->is_compact && entry < table->entry_count; entry++) {
            uint64_t old = sp_jump_table_target(rewriter->image, table, entry);
            uint64_t target = sp_rewriter_follow_case(rewriter, function, old);
            if (target != old)
                sp_new_file_store(&rewriter->output, table->address + entry * size,
                                  target - (table->is_relative ? table->address : 0), size);
        }
    }
}

static void patch_pointers(struct sp_rewriter *rewriter)
{
    const struct sp_pointers *pointers = &rewriter->program->pointers;
    for (size_t number = 0; number < pointers->in_data.count; number++) {
        const struct sp_pointer *pointer = &pointers->in_data.items[number];
        uint64_t target = sp_rewriter_follow(rewriter, pointer->target);
        if (target == pointer->target || pointer->kind >= SP_POINTER_GUESSED)
            continue;
        uint64_t base = pointer->kind == SP_POINTER_RELATIVE ? pointer->place : 0;
        sp_new_file_store(&rewriter->output, sp_rewriter_follow(rewriter, pointer->place),
                          target - base, pointer->size);
    }
}

static void patch_dynamic_section(struct sp_rewriter *rewriter)
{
    static const int64_t tags[] = {DT_INIT, DT_FINI};
    for (size_t number = 0; number < SP_COUNT_OF(tags); number++) {
        struct sp_dynamic_entry entry = sp_image_dynamic_entry(rewriter->image, tags[number]);
        if (entry.address)
            sp_new_file_store(&rewriter->output, entry.address + offsetof(Elf64_Dyn, d_un),
                              sp_rewriter_follow(rewriter, entry.value), sizeof(Elf64_Addr));
    }
}

void sp_rewriter_patch(struct sp_rewriter *rewriter)
{
    for (uint32_t function = 0; function < rewriter->program->functions.count; function++)
        patch_function(rewriter, function);
    patch_pointers(rewriter);
    patch_dynamic_section(rewriter);
    sp_rewriter_write_descriptors(rewriter);
    rewriter->output.header.e_entry = sp_rewriter_follow(rewriter, rewriter->image->header.e_entry);
}
