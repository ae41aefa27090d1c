/* What sampled stacks add to plain samples.  A call that was on a stack ran at least once, even if
 * no sample fell in its function; and the frame below an indirect call tells its target. */
#include "collect/probes/probes.h"

#include "base/search.h"

/* BLOCK starts with an indirect call. */
static void add_targets(struct sp_address_profile *result, const struct sp_address_profile *stacks,
                        const struct sp_elf *elf, const struct sp_map_block *block)
{
    const struct sp_image *image = sp_elf_image(elf);
    struct sp_decoded call;
    if (!image->arch || !sp_image_decode(image, block->address, &call))
        return;
    const struct sp_branch *callers = stacks->callers.items;
    for (size_t number = SP_SEARCH_FROM(callers, stacks->callers.count, from, block->address);
         number < stacks->callers.count &&
         callers[number].from - block->address < call.instruction.size;
         number++)
        SP_ARRAY_PUSH(&result->branches, (struct sp_branch){.from = block->address,
                                                            .to = callers[number].to,
                                                            .count = callers[number].count});
}

static void add_block(struct sp_address_profile *result, const struct sp_address_profile *stacks,
                      const struct sp_elf *elf, const struct sp_map_block *block)
{
    uint64_t end = block->address + block->size;
    const struct sp_branch *callers = stacks->callers.items;
    const struct sp_sample *samples = stacks->samples.items;
    size_t caller = SP_SEARCH_FROM(callers, stacks->callers.count, from, block->address);
    if (caller == stacks->callers.count || callers[caller].from >= end)
        return;
    size_t sample = SP_SEARCH_FROM(samples, stacks->samples.count, address, block->address);
    if (sample == stacks->samples.count || samples[sample].address >= end)
        SP_ARRAY_PUSH(&result->samples, (struct sp_sample){block->address, 1});
    if (block->call != SP_NONE)
        add_targets(result, stacks, elf, block);
}

struct sp_address_profile sp_addresses_with_callers(const struct sp_address_profile *stacks,
                                                    const struct sp_elf *elf,
                                                    const struct sp_probe_map *map)
{
    struct sp_address_profile result = {0};
    for (size_t number = 0; number < stacks->samples.count; number++)
        SP_ARRAY_PUSH(&result.samples, stacks->samples.items[number]);
    for (size_t number = 0; number < map->code.count; number++) {
        const struct sp_map_code *code = &map->code.items[number];
        for (uint32_t block = 0; block < code->block_count; block++)
            add_block(&result, stacks, elf, &code->blocks[block]);
    }
    sp_address_profile_normalise(&result);
    return result;
}
