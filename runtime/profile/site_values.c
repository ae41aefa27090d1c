#include "profile/site_values.h"

#include <inttypes.h>

#include "base/array.h"
#include "base/count.h"
#include "base/names.h"

const char *sp_value_kind_label(uint32_t kind)
{
    switch (kind) {
    case SP_VALUE_CALL_TARGET:
        return "call target";
    case SP_VALUE_PREDICTION:
        return "prediction";
    case SP_VALUE_TRIP_COUNT:
        return "trip count";
    case SP_VALUE_NEXT_CASE:
        return "next case";
    default:
        return NULL;
    }
}

void sp_next_case_describe(const struct sp_shape *shape, const struct sp_site_value *value,
                           struct sp_buffer *text)
{
    const struct sp_shape_edge *edge = &shape->edges[value->site];
    sp_buffer_format(text, "after the case from block %" PRIu32 " to %" PRIu32 ": %" PRIu64,
                     edge->source, edge->target, value->count);
    if (value->number < shape->edge_count)
        sp_buffer_format(text, " to %" PRIu32, shape->edges[value->number].target);
    else
        sp_buffer_format(text, " to an unknown case");
}

uint32_t sp_site_count(const struct sp_shape *shape, uint32_t kind)
{
    const uint32_t counts[1 << SP_SITE_TYPE_BITS] = {[SP_SITE_CALL] = shape->call_count,
                                                     [SP_SITE_BLOCK] = shape->block_count,
                                                     [SP_SITE_EDGE] = shape->edge_count};
    return counts[sp_site_type_of(kind)];
}

uint32_t sp_site_block(const struct sp_shape *shape, const struct sp_site_value *value)
{
    enum sp_site_type type = sp_site_type_of(value->kind);
    if (type == SP_SITE_CALL)
        return shape->calls[value->site].block;
    return type == SP_SITE_EDGE ? shape->edges[value->site].source : value->site;
}

static int compare_site(const struct sp_site_value *value, uint32_t kind, uint32_t site)
{
    return value->kind != kind ? SP_COMPARE(value->kind, kind) : SP_COMPARE(value->site, site);
}

static int compare_values(const void *left_item, const void *right_item)
{
    const struct sp_site_value *left = left_item;
    const struct sp_site_value *right = right_item;
    int order = compare_site(left, right->kind, right->site);
    if (!order)
        order = sp_compare_optional(left->name, right->name);
    return order ? order : SP_COMPARE(left->number, right->number);
}

static void add_value(void *sum, const void *item)
{
    sp_count_add_to(&((struct sp_site_value *)sum)->count,
                    ((const struct sp_site_value *)item)->count);
}

struct sp_site_values sp_site_values_normalise(struct sp_site_value *items, size_t count)
{
    count = sp_array_combine(items, count, sizeof *items, compare_values, add_value);
    return (struct sp_site_values){items, (uint32_t)count};
}

struct sp_site_values sp_site_histogram(struct sp_site_values values, uint32_t kind, uint32_t site)
{
    uint32_t first = 0;
    for (uint32_t after = values.count; first < after;) {
        uint32_t middle = first + (after - first) / 2;
        if (compare_site(&values.items[middle], kind, site) < 0)
            first = middle + 1;
        else
            after = middle;
    }
    uint32_t end = first;
    while (end < values.count && compare_site(&values.items[end], kind, site) == 0)
        end++;
    return (struct sp_site_values){end > first ? &values.items[first] : NULL, end - first};
}

uint64_t sp_site_values_total(struct sp_site_values values)
{
    uint64_t total = 0;
    for (uint32_t place = 0; place < values.count; place++)
        sp_count_add_to(&total, values.items[place].count);
    return total;
}
