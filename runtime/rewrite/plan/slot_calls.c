/* Lets hot calls skip the PLT.
 *
 *     call memcpy@plt        becomes        call *memcpy_slot(%rip)
 *
 * The entry of the PLT must be nothing but a jump through that slot.  The call then gets where it
 * got, with the same registers and stack, whatever the dynamic linker has put there: the function,
 * one that interposes it, or the stub that binds it lazily or reports it to an auditor.
 *
 * A call for a thread-local variable may instead go through a descriptor; see descriptors.c.
 *
 * The new call may be longer.  For all that maps old addresses to new ones, the bytes are added
 * after its first, so that both its own address and its return address follow. */
#include <string.h>

#include "base/hash.h"
#include "base/search.h"
#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

uint64_t sp_slot_behind(const struct sp_image *image, uint64_t entry)
{
    const struct sp_section *section = sp_image_section_at(image, entry);
    if (!section || sp_section_is_text(section) || !strstr(section->name, "plt"))
        return 0;
    return image->arch->bare_plt_slot(sp_image_code_at(image, entry));
}

static bool is_hot(const struct sp_rewriter *rewriter, uint32_t function, uint32_t block)
{
    if (rewriter->options.is_random)
        return sp_hash_mix(sp_hash_mix(rewriter->options.seed, function), block) % 2;
    if (!rewriter->counts)
        return false;
    const struct sp_function_counts *counts = &rewriter->counts->functions[function];
    return counts->status == SP_STATUS_ANNOTATED &&
           counts->block_counts[block] > rewriter->total_work / SLOT_CALL_WORK_DIVISOR;
}

/* The place in the GOT whose address is put into the first argument just before CALL, or zero. */
static uint64_t argument_of(const struct sp_image *image, const struct sp_cfg_block *block,
                            const struct sp_instruction *call)
{
    if (!image->arch->tls.call || call->address == block->address ||
        !(call[-1].flags & SP_IS_ADDRESSING))
        return 0;
    const struct sp_section *section = sp_image_section_at(image, call[-1].target);
    return section && strcmp(section->name, ".got") == 0 &&
                   image->arch->tls.passes_pair(sp_image_code_at(image, call[-1].address))
               ? call[-1].target
               : 0;
}

/* In place there would seldom be room. */
void sp_rewriter_list_slot_calls(struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    SP_ARRAY(struct sp_slot_call) calls = {0};
    for (size_t number = 0; !rewriter->is_in_place && number < cfg->instructions.count; number++) {
        const struct sp_instruction *old = &cfg->instructions.items[number];
        if (!sp_instruction_is_call(old) || !old->target)
            continue;
        uint32_t block = sp_cfg_block_at(cfg, old->address);
        struct sp_slot_call call = {
            .address = old->address,
            .old_target = old->target,
            .argument = argument_of(rewriter->image, &cfg->blocks.items[block], old),
            .block = block,
            .old_size = old->size,
            .is_hot = is_hot(rewriter, cfg->function, block)};
        if (rewriter->options.skips_plt && call.is_hot && old->kind == SP_INSTRUCTION_CALL &&
            old->size == rewriter->arch->call_size)
            call.slot = sp_slot_behind(rewriter->image, old->target);
        if (call.slot || call.argument)
            SP_ARRAY_PUSH(&calls, call);
    }
    SP_ARRAY_SORT(&calls, sp_addresses_compare);
    struct sp_plan *plan = &rewriter->plans[cfg->function];
    plan->slot_call_count = (uint32_t)calls.count;
    plan->slot_calls =
        SP_ARENA_COPY(&rewriter->arena, struct sp_slot_call, calls.items, calls.count);
    SP_ARRAY_DESTROY(&calls);
}

static void settle_calls_of(const struct sp_rewriter *rewriter, struct sp_plan *plan)
{
    uint32_t kept = 0;
    for (uint32_t number = 0; number < plan->slot_call_count; number++) {
        struct sp_slot_call call = plan->slot_calls[number];
        call.has_descriptor = sp_rewriter_descriptor_at(rewriter, call.argument);
        if (!call.has_descriptor && !call.slot)
            continue;
        uint8_t size =
            call.has_descriptor ? rewriter->arch->tls.call_size : rewriter->arch->slot_call_size;
        call.growth = size - call.old_size;
        plan->blocks[call.block].growth += call.growth;
        plan->slot_calls[kept++] = call;
    }
    plan->slot_call_count = kept;
}

void sp_rewriter_settle_slot_calls(struct sp_rewriter *rewriter)
{
    sp_rewriter_choose_descriptors(rewriter);
    for (size_t function = 0; function < rewriter->program->functions.count; function++)
        settle_calls_of(rewriter, &rewriter->plans[function]);
}

const struct sp_slot_call *sp_plan_slot_call_in(const struct sp_plan *plan, struct sp_span old)
{
    size_t number = SP_SEARCH_FROM(plan->slot_calls, plan->slot_call_count, address, old.start);
    return number < plan->slot_call_count && plan->slot_calls[number].address < old.end
               ? &plan->slot_calls[number]
               : NULL;
}

uint64_t sp_plan_translate(const struct sp_plan *plan, const struct sp_plan_block *block,
                           uint64_t old)
{
    uint64_t moved = block->new_address + (old - block->old_address);
    const struct sp_slot_call *call =
        block->growth ? sp_plan_slot_call_in(plan, (struct sp_span){block->old_address, old})
                      : NULL;
    for (; call && call < plan->slot_calls + plan->slot_call_count && call->address < old; call++)
        moved += call->growth;
    return moved;
}
