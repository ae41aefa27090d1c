/* Sums the site values, origins and contexts that the recordings gave a function, and keeps those
 * that are worth the compiler's time. */
#include "apply/state.h"
#include "base/count.h"
#include "cfg/edges.h"

static int compare_hottest_first(const void *left_item, const void *right_item)
{
    const struct sp_site_value *left = left_item;
    const struct sp_site_value *right = right_item;
    int order = SP_COMPARE(right->count, left->count);
    if (!order)
        order = sp_compare_optional(left->name, right->name);
    return order ? order : SP_COMPARE(left->number, right->number);
}

/* Puts the hottest value first, and scales all down if they add up to more than LIMIT. */
static void finish_histogram(struct sp_site_values histogram, uint64_t limit)
{
    sp_array_sort(histogram.items, histogram.count, sizeof *histogram.items, compare_hottest_first);
    uint64_t total = 0;
    for (uint32_t place = 0; place < histogram.count; place++)
        sp_count_add_to(&total, histogram.items[place].count);
    uint64_t left = limit;
    for (uint32_t place = 0; place < histogram.count; place++) {
        uint64_t *count = &histogram.items[place].count;
        *count = SP_MIN(left, sp_count_scale(*count, SP_MIN(limit, total), total));
        left -= *count;
    }
}

static void finish_values(const struct sp_shape *shape, struct sp_apply_state *state)
{
    struct sp_apply_function *result = &state->result;
    struct sp_site_values all = sp_site_values_normalise(state->values.items, state->values.count);
    for (uint32_t first = 0; first < all.count;) {
        const struct sp_site_value *value = &all.items[first];
        struct sp_site_values histogram = sp_site_histogram(all, value->kind, value->site);
        finish_histogram(histogram, sp_site_type_of(value->kind) == SP_SITE_EDGE
                                        ? result->edge_counts[value->site]
                                        : result->block_counts[sp_site_block(shape, value)]);
        first += histogram.count;
    }
    result->values = (struct sp_site_values){all.items, 0};
    for (uint32_t place = 0; place < all.count; place++)
        if (all.items[place].count)
            all.items[result->values.count++] = all.items[place];
}

static int compare_origins(const void *left_item, const void *right_item)
{
    const struct sp_apply_origin *left = left_item;
    const struct sp_apply_origin *right = right_item;
    if (left->call != right->call)
        return SP_COMPARE(left->call, right->call);
    return SP_COMPARE(left->site, right->site);
}

static int compare_sites(const void *left_item, const void *right_item)
{
    const struct sp_apply_context *left = left_item;
    const struct sp_apply_context *right = right_item;
    for (uint32_t site = 0; site < SP_MIN(left->site_count, right->site_count); site++) {
        if (left->sites[site] != right->sites[site])
            return SP_COMPARE(left->sites[site], right->sites[site]);
    }
    return SP_COMPARE(left->site_count, right->site_count);
}

struct summed_context {
    struct sp_apply_context context;
    uint64_t heat;
};

static int compare_heat(const void *left_item, const void *right_item)
{
    const struct summed_context *left = left_item;
    const struct summed_context *right = right_item;
    if (left->heat != right->heat)
        return SP_COMPARE(right->heat, left->heat);
    return compare_sites(&left->context, &right->context);
}

static uint64_t sum_of(const uint64_t *counts, uint32_t first, uint32_t end)
{
    uint64_t sum = 0;
    for (uint32_t place = first; place < end; place++)
        sum = sp_count_add(sum, counts[place]);
    return sum;
}

/* Adds up the contexts with equal sites; returns how many are left in SUMS. */
static uint32_t sum_contexts(struct sp_apply *apply, struct sp_apply_state *state,
                             uint32_t edge_count, struct summed_context *sums)
{
    SP_ARRAY_SORT(&state->contexts, compare_sites);
    const struct sp_apply_context *contexts = state->contexts.items;
    uint32_t count = 0;
    for (size_t first = 0, end = 0; first < state->contexts.count; first = end) {
        uint64_t *counts = SP_ARENA_NEW(&apply->arena, uint64_t, edge_count);
        for (; end < state->contexts.count && !compare_sites(&contexts[first], &contexts[end]);
             end++) {
            for (uint32_t edge = 0; edge < edge_count; edge++)
                counts[edge] = sp_count_add(counts[edge], contexts[end].edge_counts[edge]);
        }
        sums[count] = (struct summed_context){contexts[first], sum_of(counts, 0, edge_count)};
        sums[count++].context.edge_counts = counts;
    }
    return count;
}

static bool differs_from_mean(const struct sp_apply *apply, const struct sp_shape *shape,
                              struct sp_apply_side out, const uint64_t *mean,
                              const uint64_t *counts)
{
    for (uint32_t block = 0; block < shape->block_count; block++) {
        uint32_t first = out.first[block];
        uint32_t end = out.first[block + 1];
        uint64_t total = sum_of(counts, first, end);
        if (total < CONTEXT_BRANCH_COUNT * apply->summary.sample_unit)
            continue;
        uint64_t mean_total = sum_of(mean, first, end);
        for (uint32_t edge = first; edge < end; edge++) {
            uint64_t share = sp_count_scale(counts[edge], 100, total);
            uint64_t mean_share = sp_count_scale(mean[edge], 100, mean_total);
            if (SP_MAX(share, mean_share) - SP_MIN(share, mean_share) >= CONTEXT_DIFFERENCE_PERCENT)
                return true;
        }
    }
    return false;
}

static void finish_contexts(struct sp_apply *apply, const struct sp_shape *shape,
                            struct sp_apply_state *state)
{
    if (state->contexts.count < 2 || !shape->edge_count)
        return;
    struct sp_arena arena = {0};
    struct summed_context *sums =
        SP_ARENA_NEW(&arena, struct summed_context, state->contexts.count);
    uint32_t count = sum_contexts(apply, state, shape->edge_count, sums);
    sp_array_sort(sums, count, sizeof *sums, compare_heat);
    count = SP_MIN(count, CONTEXT_EDGE_LIMIT / shape->edge_count);

    struct sp_apply_side out = sp_apply_edges_out(shape, &arena);
    bool they_matter = false;
    for (uint32_t place = 0; place < count; place++) {
        state->contexts.items[place] = sums[place].context;
        they_matter = they_matter || differs_from_mean(apply, shape, out, state->result.edge_counts,
                                                       sums[place].context.edge_counts);
    }
    if (they_matter && count > 1) {
        state->result.contexts = state->contexts.items;
        state->result.context_count = count;
    }
    sp_arena_destroy(&arena);
}

void sp_apply_finish_calls(struct sp_apply *apply, uint32_t function)
{
    const struct sp_shape *shape = &apply->request.functions[function];
    struct sp_apply_state *state = &apply->functions[function];
    finish_values(shape, state);
    SP_ARRAY_COMBINE(&state->origins, compare_origins, NULL);
    state->result.origins = state->origins.items;
    state->result.origin_count = (uint32_t)state->origins.count;
    finish_contexts(apply, shape, state);
}
