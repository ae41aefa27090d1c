#include "profile/levels/addresses.h"

#include "profile/levels/operations.h"

/* The least that one stored item takes. */
enum {
    BRANCH_BYTES = 4,
    RANGE_BYTES = 4,
    SAMPLE_BYTES = 2,
};

void sp_address_profile_destroy(struct sp_address_profile *profile)
{
    SP_ARRAY_DESTROY(&profile->branches);
    SP_ARRAY_DESTROY(&profile->ranges);
    SP_ARRAY_DESTROY(&profile->samples);
    SP_ARRAY_DESTROY(&profile->callers);
}

/* The stored form */

static void encode_branches(struct sp_buffer *output, const struct sp_branch *branches,
                            size_t count, uint64_t weight)
{
    sp_buffer_uleb(output, count);
    for (size_t number = 0; number < count; number++) {
        const struct sp_branch *branch = &branches[number];
        sp_distance_encode(output, branch->from, number ? branch[-1].from : 0);
        sp_distance_encode(output, branch->to, branch->from);
        sp_buffer_uleb(output, sp_count_weigh(branch->count, weight));
        sp_buffer_uleb(output, sp_count_weigh(branch->mispredicted, weight));
    }
}

static struct sp_branch decode_branch(struct sp_cursor *input, uint64_t *previous)
{
    struct sp_branch branch;
    branch.from = *previous = sp_distance_decode(input, *previous);
    branch.to = sp_distance_decode(input, branch.from);
    branch.count = sp_cursor_uleb(input);
    branch.mispredicted = sp_cursor_uleb(input);
    return branch;
}

static void encode_addresses(struct sp_buffer *output, const struct sp_object *object,
                             uint64_t weight)
{
    const struct sp_address_profile *addresses = &object->addresses;
    sp_buffer_uleb(output, addresses->space);
    encode_branches(output, addresses->branches.items, addresses->branches.count, weight);
    sp_buffer_uleb(output, addresses->ranges.count);
    for (size_t number = 0; number < addresses->ranges.count; number++) {
        const struct sp_range *range = &addresses->ranges.items[number];
        sp_distance_encode(output, range->first, number ? range[-1].first : 0);
        sp_distance_encode(output, range->last, range->first);
        sp_buffer_uleb(output, sp_count_weigh(range->count, weight));
        sp_buffer_uleb(output, range->entry);
    }
    sp_buffer_uleb(output, addresses->samples.count);
    for (size_t number = 0; number < addresses->samples.count; number++) {
        const struct sp_sample *sample = &addresses->samples.items[number];
        sp_distance_encode(output, sample->address, number ? sample[-1].address : 0);
        sp_buffer_uleb(output, sp_count_weigh(sample->count, weight));
    }
    encode_branches(output, addresses->callers.items, addresses->callers.count, weight);
}

static void decode_addresses(struct sp_cursor *input, struct sp_object *object)
{
    struct sp_address_profile *addresses = &object->addresses;
    addresses->space = (enum sp_address_space)sp_cursor_index(input, SP_ADDRESSES_TEXT_OFFSETS + 1);
    uint64_t previous = 0;
    for (uint32_t left = sp_cursor_list(input, BRANCH_BYTES); left && !input->failure; left--)
        SP_ARRAY_PUSH(&addresses->branches, decode_branch(input, &previous));
    previous = 0;
    for (uint32_t left = sp_cursor_list(input, RANGE_BYTES); left && !input->failure; left--) {
        struct sp_range *range = SP_ARRAY_ADD(&addresses->ranges);
        range->first = previous = sp_distance_decode(input, previous);
        range->last = sp_distance_decode(input, previous);
        range->count = sp_cursor_uleb(input);
        range->entry = (enum sp_range_entry)sp_cursor_index(input, SP_RANGE_ENTRY_RETURN + 1);
    }
    previous = 0;
    for (uint32_t left = sp_cursor_list(input, SAMPLE_BYTES); left && !input->failure; left--) {
        struct sp_sample *sample = SP_ARRAY_ADD(&addresses->samples);
        sample->address = previous = sp_distance_decode(input, previous);
        sample->count = sp_cursor_uleb(input);
    }
    if (!sp_cursor_left(input))
        return;
    previous = 0;
    for (uint32_t left = sp_cursor_list(input, BRANCH_BYTES); left && !input->failure; left--)
        SP_ARRAY_PUSH(&addresses->callers, decode_branch(input, &previous));
}

/* Adding up */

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
    SP_ARRAY_COMBINE(&profile->callers, compare_branches, add_branch);
}

static void normalise_addresses(struct sp_object *object, struct sp_arena *arena)
{
    (void)arena;
    sp_address_profile_normalise(&object->addresses);
}

/* Figures */

static struct sp_totals address_totals(const struct sp_object *object)
{
    const struct sp_address_profile *profile = &object->addresses;
    struct sp_sum branches = {0};
    struct sp_sum ranges = {0};
    struct sp_sum samples = {0};
    for (size_t number = 0; number < profile->branches.count; number++)
        sp_sum_add(&branches, profile->branches.items[number].count);
    for (size_t number = 0; number < profile->ranges.count; number++)
        sp_sum_add(&ranges, profile->ranges.items[number].count);
    for (size_t number = 0; number < profile->samples.count; number++)
        sp_sum_add(&samples, profile->samples.items[number].count);
    return (struct sp_totals){
        {{"branches", branches.items},
         {"branch_count", branches.count},
         {"ranges", ranges.items},
         {"range_count", ranges.count},
         {"addresses", samples.items},
         {"address_count", samples.count},
         {"callers", profile->callers.count}},
        sp_count_add(sp_count_add(branches.count, ranges.count), samples.count)};
}

static bool has_counts(const struct sp_object *object)
{
    return object->addresses.branches.count || object->addresses.ranges.count ||
           object->addresses.samples.count || object->addresses.callers.count;
}

static void destroy_addresses(struct sp_object *object)
{
    sp_address_profile_destroy(&object->addresses);
}

static const char *conflict(const struct sp_object *left, const struct sp_object *right)
{
    if (left->addresses.space != right->addresses.space)
        return "some count by address and some by file offset; give the binary with --binary";
    return NULL;
}

const struct sp_level_operations sp_level_addresses = {
    .name = "addresses",
    .has_counts = has_counts,
    .destroy = destroy_addresses,
    .conflict = conflict,
    .normalise = normalise_addresses,
    .encode = encode_addresses,
    .decode = decode_addresses,
    .totals = address_totals,
};
