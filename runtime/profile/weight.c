#include "profile/weight.h"

#include <string.h>

#include "base/count.h"
#include "base/hash.h"
#include "base/index.h"

static uint64_t block_count(const struct sp_function *function, uint32_t block)
{
    uint64_t count = 0;
    for (uint32_t context = 0; context < function->context_count; context++)
        count = sp_count_add(count, function->contexts[context].block_counts[block]);
    return count;
}

uint64_t sp_function_work(const struct sp_function *function)
{
    uint64_t work = 0;
    for (uint32_t block = 0; block < function->shape.block_count; block++)
        work = sp_count_add(work, sp_count_multiply(block_count(function, block),
                                                    function->shape.blocks[block].size));
    return work;
}

uint64_t sp_code_block_count(const struct sp_code_block *block)
{
    uint64_t outflow = 0;
    for (size_t successor = 0; successor < block->successors.count; successor++)
        outflow = sp_count_add(outflow, block->successors.items[successor].count);
    return SP_MAX(SP_MAX(block->count, block->sample_count), outflow);
}

static void add_probed_functions(struct sp_work_list *list, const struct sp_object *object)
{
    uint32_t number = 0;
    for (size_t place = 0; place < object->units.count; place++) {
        const struct sp_unit *unit = &object->units.items[place];
        for (uint32_t member = 0; member < unit->function_count; member++, number++) {
            const struct sp_function *function = &unit->functions[member];
            if (!function->context_count)
                continue;
            SP_ARRAY_PUSH(&list->functions, (struct sp_function_work){
                                                .name = function->shape.name,
                                                .file = function->shape.file,
                                                .number = number,
                                                .work = sp_function_work(function),
                                                .entry_count = block_count(function, 0),
                                            });
        }
    }
}

/* Adds to the entry of a function without probes, which PLACES finds again. */
static void add_named(struct sp_work_list *list, struct sp_index *places, const char *name,
                      const char *file, uint64_t work, uint64_t entry_count)
{
    uint64_t key = sp_hash_mix(sp_hash_string(name), sp_hash_string(file));
    uint32_t place = sp_index_intern(places, key, (uint32_t)list->functions.count);
    if (place == list->functions.count)
        SP_ARRAY_PUSH(&list->functions,
                      (struct sp_function_work){.name = name, .file = file, .number = SP_NONE});
    struct sp_function_work *function = &list->functions.items[place];
    function->work = sp_count_add(function->work, work);
    function->entry_count = sp_count_add(function->entry_count, entry_count);
}

static void add_instance(struct sp_work_list *list, struct sp_index *places,
                         const struct sp_line_instance *instance)
{
    uint64_t work = 0;
    for (size_t line = 0; line < instance->lines.count; line++)
        work = sp_count_add(work, instance->lines.items[line].count);
    add_named(list, places, instance->name, instance->file ? instance->file : "", work,
              instance->head_count);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        add_instance(list, places, &instance->inlinees.items[inlinee]);
}

static void add_code_function(struct sp_work_list *list, struct sp_index *places,
                              const struct sp_code_function *function)
{
    uint64_t work = 0;
    for (size_t number = 0; number < function->blocks.count; number++) {
        const struct sp_code_block *block = &function->blocks.items[number];
        work = sp_count_add(work, sp_count_multiply(sp_code_block_count(block),
                                                    SP_MAX(block->instruction_count, 1)));
    }
    add_named(list, places, function->name, "", work, function->entry_count);
}

static void add_offset_record(struct sp_work_list *list, struct sp_index *places,
                              const struct sp_offset_record *record)
{
    if (record->from.symbol)
        add_named(list, places, record->from.symbol, "", record->count, 0);
    if (record->to.symbol && !record->to.offset)
        add_named(list, places, record->to.symbol, "", 0, record->count);
}

void sp_work_list_add(struct sp_work_list *list, const struct sp_object *object, uint32_t levels)
{
    struct sp_index places = {0};
    if (levels & SP_LEVEL_PROBES)
        add_probed_functions(list, object);
    if (levels & SP_LEVEL_LINES)
        for (size_t number = 0; number < object->lines.functions.count; number++)
            add_instance(list, &places, &object->lines.functions.items[number]);
    if (levels & SP_LEVEL_CODE)
        for (size_t number = 0; number < object->code.functions.count; number++)
            add_code_function(list, &places, &object->code.functions.items[number]);
    if (levels & SP_LEVEL_OFFSETS)
        for (size_t number = 0; number < object->offsets.records.count; number++)
            add_offset_record(list, &places, &object->offsets.records.items[number]);
    sp_index_destroy(&places);
}

static int compare_hottest_first(const void *left_item, const void *right_item)
{
    const struct sp_function_work *left = left_item;
    const struct sp_function_work *right = right_item;
    int order = SP_COMPARE(right->work, left->work);
    if (!order)
        order = strcmp(left->name, right->name);
    if (!order)
        order = strcmp(left->file, right->file);
    return order ? order : SP_COMPARE(left->number, right->number);
}

void sp_work_list_sort(struct sp_work_list *list)
{
    SP_ARRAY_SORT(&list->functions, compare_hottest_first);
}

static uint64_t address_total(const struct sp_address_profile *addresses)
{
    uint64_t total = 0;
    for (size_t number = 0; number < addresses->branches.count; number++)
        total = sp_count_add(total, addresses->branches.items[number].count);
    for (size_t number = 0; number < addresses->ranges.count; number++)
        total = sp_count_add(total, addresses->ranges.items[number].count);
    for (size_t number = 0; number < addresses->samples.count; number++)
        total = sp_count_add(total, addresses->samples.items[number].count);
    return total;
}

uint64_t sp_object_total(const struct sp_object *object, uint32_t levels)
{
    uint64_t total = levels & SP_LEVEL_ADDRESSES ? address_total(&object->addresses) : 0;
    if (levels & SP_LEVEL_OFFSETS)
        for (size_t number = 0; number < object->offsets.records.count; number++)
            total = sp_count_add(total, object->offsets.records.items[number].count);
    struct sp_work_list list = {0};
    sp_work_list_add(&list, object, levels & ~(uint32_t)SP_LEVEL_OFFSETS);
    for (size_t number = 0; number < list.functions.count; number++)
        total = sp_count_add(total, list.functions.items[number].work);
    SP_ARRAY_DESTROY(&list.functions);
    return total;
}

static void add_to_bin(struct sp_histogram *histogram, struct sp_index *places, uint64_t count,
                       uint32_t size)
{
    if (!count)
        return;
    uint32_t place = sp_index_intern(places, count, (uint32_t)histogram->bins.count);
    if (place == histogram->bins.count)
        SP_ARRAY_ADD(&histogram->bins)->count = count;
    struct sp_count_work *bin = &histogram->bins.items[place];
    uint64_t work = sp_count_multiply(count, size);
    bin->work = sp_count_add(bin->work, work);
    histogram->work = sp_count_add(histogram->work, work);
}

static void bin_instance(struct sp_histogram *histogram, struct sp_index *places,
                         const struct sp_line_instance *instance)
{
    for (size_t line = 0; line < instance->lines.count; line++)
        add_to_bin(histogram, places, instance->lines.items[line].count, 1);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        bin_instance(histogram, places, &instance->inlinees.items[inlinee]);
}

static int compare_bins(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_count_work *)right)->count,
                      ((const struct sp_count_work *)left)->count);
}

void sp_histogram_fill(struct sp_histogram *histogram, const struct sp_object *object)
{
    struct sp_index places = {0};
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        for (uint32_t member = 0; member < unit->function_count; member++) {
            const struct sp_function *function = &unit->functions[member];
            for (uint32_t block = 0; block < function->shape.block_count; block++)
                add_to_bin(histogram, &places, block_count(function, block),
                           function->shape.blocks[block].size);
        }
    }
    for (size_t number = 0; number < object->lines.functions.count; number++)
        bin_instance(histogram, &places, &object->lines.functions.items[number]);
    sp_index_destroy(&places);
    SP_ARRAY_SORT(&histogram->bins, compare_bins);
}

const uint32_t sp_summary_cutoffs[SP_CUTOFF_COUNT] = {
    10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
    800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};

void sp_histogram_advance(const struct sp_histogram *histogram, struct sp_histogram_walk *walk,
                          uint32_t part, uint32_t whole)
{
    uint64_t goal = (uint64_t)((__uint128_t)histogram->work * part / whole);
    while (walk->bin_count < histogram->bins.count && (walk->work < goal || !walk->bin_count)) {
        const struct sp_count_work *bin = &histogram->bins.items[walk->bin_count++];
        walk->work = sp_count_add(walk->work, bin->work);
        walk->size = sp_count_add(walk->size, bin->work / bin->count);
        walk->least_count = bin->count;
    }
}

uint64_t sp_work_list_fill(struct sp_work_list *list, const struct sp_object *object)
{
    uint32_t levels = sp_object_levels(object);
    sp_work_list_add(list, object, levels & SP_LEVELS_SOURCE ? SP_LEVELS_SOURCE : levels & -levels);
    sp_work_list_sort(list);
    uint64_t total = 0;
    for (size_t number = 0; number < list->functions.count; number++)
        total = sp_count_add(total, list->functions.items[number].work);
    return total;
}
