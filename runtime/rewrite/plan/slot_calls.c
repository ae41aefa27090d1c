/* Lets hot calls skip the PLT.
 *
 *     call memcpy@plt        becomes        call *memcpy_slot(%rip)
 *
 * The entry of the PLT must be nothing but a jump through that slot.  The call then gets where it
 * got, with the same registers and stack, whatever the dynamic linker has put there: the function,
 * one that interposes it, or the stub that binds it lazily or reports it to an auditor.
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
    const struct sp_function_counts *counts = &rewriter->counts->functions[function];
    return counts->status == SP_STATUS_ANNOTATED &&
           counts->block_counts[block] > rewriter->total_work / SLOT_CALL_WORK_DIVISOR;
}

/* In place there would seldom be room. */
void sp_rewriter_choose_slot_calls(struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    if (!rewriter->options.skips_plt || rewriter->is_in_place)
        return;
    struct sp_plan *plan = &rewriter->plans[cfg->function];
    uint8_t growth = rewriter->arch->slot_call_size - rewriter->arch->call_size;
    SP_ARRAY(struct sp_slot_call) calls = {0};
    for (size_t number = 0; number < cfg->instructions.count; number++) {
        const struct sp_instruction *call = &cfg->instructions.items[number];
        if (call->kind != SP_INSTRUCTION_CALL || call->size != rewriter->arch->call_size)
            continue;
        uint32_t block = sp_cfg_block_at(cfg, call->address);
        uint64_t slot = is_hot(rewriter, cfg->function, block)
                            ? sp_slot_behind(rewriter->image, call->target)
                            : 0;
        if (!slot || plan->blocks[block].growth > UINT8_MAX - growth)
            continue;
        plan->blocks[block].growth += growth;
        SP_ARRAY_PUSH(&calls, (struct sp_slot_call){call->address, slot});
    }
    SP_ARRAY_SORT(&calls, sp_addresses_compare);
    plan->slot_call_count = (uint32_t)calls.count;
    plan->slot_calls =
        SP_ARENA_COPY(&rewriter->arena, struct sp_slot_call, calls.items, calls.count);
    SP_ARRAY_DESTROY(&calls);
}

const struct sp_slot_call *sp_plan_slot_call_in(const struct sp_plan *plan, struct sp_span old)
{
    size_t number = SP_SEARCH_FROM(plan->slot_calls, plan->slot_call_count, address, old.start);
    return number < plan->slot_call_count && plan->slot_calls[number].address < old.end
               ? &plan->slot_calls[number]
               : NULL;
}

uint64_t sp_plan_translate(const struct sp_rewriter *rewriter, const struct sp_plan *plan,
                           const struct sp_plan_block *block, uint64_t old)
{
    uint64_t moved = block->new_address + (old - block->old_address);
    if (!block->growth)
        return moved;
    size_t calls_before =
        SP_SEARCH_FROM(plan->slot_calls, plan->slot_call_count, address, old) -
        SP_SEARCH_FROM(plan->slot_calls, plan->slot_call_count, address, block->old_address);
    return moved + calls_before * (rewriter->arch->slot_call_size - rewriter->arch->call_size);
}
