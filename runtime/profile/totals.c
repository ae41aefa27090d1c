#include "profile/totals.h"

#include "base/count.h"
#include "profile/weight.h"

/* So many items, with so many counts between them. */
struct sum {
    uint64_t items;
    uint64_t count;
};

static void add(struct sum *sum, uint64_t count)
{
    sum->items++;
    sum->count = sp_count_add(sum->count, count);
}

static struct sp_totals probe_totals(const struct sp_object *object)
{
    uint64_t function_count = 0;
    uint64_t context_count = 0;
    struct sum sampled = {0};
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        function_count += unit->function_count;
        for (uint32_t place = 0; place < unit->function_count; place++) {
            context_count += unit->functions[place].context_count;
            if (unit->functions[place].context_count)
                add(&sampled, sp_function_work(&unit->functions[place]));
        }
    }
    return (struct sp_totals){{{"units", object->units.count},
                               {"functions", function_count},
                               {"sampled_functions", sampled.items},
                               {"contexts", context_count},
                               {"samples", sampled.count}}};
}

static void add_lines(struct sum *lines, const struct sp_line_instance *instance)
{
    for (size_t line = 0; line < instance->lines.count; line++)
        add(lines, instance->lines.items[line].count);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        add_lines(lines, &instance->inlinees.items[inlinee]);
}

static struct sp_totals line_totals(const struct sp_line_profile *profile)
{
    struct sum totals = {0};
    struct sum heads = {0};
    struct sum lines = {0};
    for (size_t number = 0; number < profile->functions.count; number++) {
        const struct sp_line_instance *function = &profile->functions.items[number];
        add(&totals, function->total_count);
        add(&heads, function->head_count);
        add_lines(&lines, function);
    }
    return (struct sp_totals){{{"functions", totals.items},
                               {"total_count", totals.count},
                               {"head_count", heads.count},
                               {"lines", lines.items},
                               {"line_count", lines.count}}};
}

static struct sp_totals code_totals(const struct sp_code_profile *profile)
{
    struct sum entries = {0};
    struct sum blocks = {0};
    struct sum edges = {0};
    for (size_t number = 0; number < profile->functions.count; number++) {
        const struct sp_code_function *function = &profile->functions.items[number];
        add(&entries, function->entry_count);
        for (size_t place = 0; place < function->blocks.count; place++) {
            const struct sp_code_block *block = &function->blocks.items[place];
            add(&blocks, sp_code_block_count(block));
            for (size_t edge = 0; edge < block->successors.count; edge++)
                add(&edges, block->successors.items[edge].count);
        }
    }
    return (struct sp_totals){{{"functions", entries.items},
                               {"entry_count", entries.count},
                               {"blocks", blocks.items},
                               {"block_count", blocks.count},
                               {"edges", edges.items},
                               {"edge_count", edges.count}}};
}

static struct sp_totals offset_totals(const struct sp_offset_profile *profile)
{
    struct sum records = {0};
    struct sum mispredicted = {0};
    for (size_t number = 0; number < profile->records.count; number++) {
        add(&records, profile->records.items[number].count);
        add(&mispredicted, profile->records.items[number].mispredicted);
    }
    return (struct sp_totals){{{"records", records.items},
                               {"record_count", records.count},
                               {"mispredicted", mispredicted.count},
                               {"memory_records", profile->accesses.count}}};
}

static struct sp_totals address_totals(const struct sp_address_profile *profile)
{
    struct sum branches = {0};
    struct sum ranges = {0};
    struct sum samples = {0};
    for (size_t number = 0; number < profile->branches.count; number++)
        add(&branches, profile->branches.items[number].count);
    for (size_t number = 0; number < profile->ranges.count; number++)
        add(&ranges, profile->ranges.items[number].count);
    for (size_t number = 0; number < profile->samples.count; number++)
        add(&samples, profile->samples.items[number].count);
    return (struct sp_totals){{{"branches", branches.items},
                               {"branch_count", branches.count},
                               {"ranges", ranges.items},
                               {"range_count", ranges.count},
                               {"addresses", samples.items},
                               {"address_count", samples.count}}};
}

struct sp_totals sp_object_totals(const struct sp_object *object, enum sp_level level)
{
    switch (level) {
    case SP_LEVEL_PROBES:
        return probe_totals(object);
    case SP_LEVEL_LINES:
        return line_totals(&object->lines);
    case SP_LEVEL_CODE:
        return code_totals(&object->code);
    case SP_LEVEL_OFFSETS:
        return offset_totals(&object->offsets);
    default:
        return address_totals(&object->addresses);
    }
}
