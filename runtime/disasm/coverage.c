/* Ranges overlap freely, so they are summed into a step function once and then only searched. */
#include "disasm/coverage.h"

#include "base/search.h"

struct change {
    uint64_t address;
    __int128 amount;
};

static int compare_changes(const void *left, const void *right)
{
    return SP_COMPARE(((const struct change *)left)->address,
                      ((const struct change *)right)->address);
}

static void add_change(void *sum, const void *item)
{
    ((struct change *)sum)->amount += ((const struct change *)item)->amount;
}

struct sp_coverage sp_coverage_make(const struct sp_address_profile *addresses,
                                    const struct sp_elf *elf)
{
    SP_ARRAY(struct change) changes = {0};
    for (size_t number = 0; number < addresses->ranges.count; number++) {
        const struct sp_range *range = &addresses->ranges.items[number];
        if (sp_elf_function_at(elf, range->first) != sp_elf_function_at(elf, range->last))
            continue;
        SP_ARRAY_PUSH(&changes, (struct change){range->first, range->count});
        SP_ARRAY_PUSH(&changes, (struct change){range->last + 1, -(__int128)range->count});
    }
    SP_ARRAY_COMBINE(&changes, compare_changes, add_change);

    struct sp_coverage coverage = {0};
    __int128 level = 0;
    for (size_t number = 0; number < changes.count; number++) {
        level += changes.items[number].amount;
        *SP_ARRAY_ADD(&coverage.steps) = (struct sp_coverage_step){
            changes.items[number].address, (uint64_t)SP_MIN(level, UINT64_MAX)};
    }
    SP_ARRAY_DESTROY(&changes);
    return coverage;
}

void sp_coverage_destroy(struct sp_coverage *coverage)
{
    SP_ARRAY_DESTROY(&coverage->steps);
}

uint64_t sp_coverage_maximum(const struct sp_coverage *coverage, uint64_t begin, uint64_t end)
{
    const struct sp_coverage_step *steps = coverage->steps.items;
    size_t step = SP_SEARCH_AFTER(steps, coverage->steps.count, address, begin);
    uint64_t maximum = step ? steps[step - 1].count : 0;
    for (; step < coverage->steps.count && steps[step].address < end; step++)
        maximum = SP_MAX(maximum, steps[step].count);
    return maximum;
}
