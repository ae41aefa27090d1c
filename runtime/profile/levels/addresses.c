#include "profile/levels/addresses.h"

#include "base/count.h"

static int compare_branches(const void *left_item, const void *right_item)
{
    const struct sp_branch *left = left_item;
    const struct sp_branch *right = right_item;
    int order = SP_COMPARE(left->from, right->from);
    return order ? order : SP_COMPARE(left->to, right->to);
}

static int compare_ranges(const void *left_item, const void *right_item)
{
    const struct sp_range *left = left_item;
    const struct sp_range *right = right_item;
    int order = SP_COMPARE(left->first, right->first);
    if (!order)
        order = SP_COMPARE(left->last, right->last);
    return order ? order : SP_COMPARE(left->entry, right->entry);
}

static int compare_samples(const void *left_item, const void *right_item)
{
    const struct sp_sample *left = left_item;
    const struct sp_sample *right = right_item;
    return SP_COMPARE(left->address, right->address);
}

static void add_branch(void *sum_item, const void *item)
{
    struct sp_branch *sum = sum_item;
    const struct sp_branch *branch = item;
    sum->count = sp_count_add(sum->count, branch->count);
    sum->mispredicted = sp_count_add(sum->mispredicted, branch->mispredicted);
}

static void add_range(void *sum_item, const void *item)
{
    struct sp_range *sum = sum_item;
    sum->count = sp_count_add(sum->count, ((const struct sp_range *)item)->count);
}

static void add_sample(void *sum_item, const void *item)
{
    struct sp_sample *sum = sum_item;
    sum->count = sp_count_add(sum->count, ((const struct sp_sample *)item)->count);
}

void sp_address_profile_normalise(struct sp_address_profile *profile)
{
    SP_ARRAY_COMBINE(&profile->branches, compare_branches, add_branch);
    SP_ARRAY_COMBINE(&profile->ranges, compare_ranges, add_range);
    SP_ARRAY_COMBINE(&profile->samples, compare_samples, add_sample);
}

void sp_address_profile_destroy(struct sp_address_profile *profile)
{
    SP_ARRAY_DESTROY(&profile->branches);
    SP_ARRAY_DESTROY(&profile->ranges);
    SP_ARRAY_DESTROY(&profile->samples);
}
