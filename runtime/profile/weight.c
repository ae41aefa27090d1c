#include "profile/weight.h"

#include <string.h>

#include "base/hash.h"
#include "profile/levels/operations.h"

void sp_work_list_add_named(struct sp_work_list *list, const char *name, const char *file,
                            uint64_t work, uint64_t entry_count)
{
    uint64_t key = sp_hash_mix(sp_hash_string(name), sp_hash_string(file));
    uint32_t place = sp_index_intern(&list->places, key, (uint32_t)list->functions.count);
    if (place == list->functions.count)
        SP_ARRAY_PUSH(&list->functions,
                      (struct sp_function_work){.name = name, .file = file, .number = SP_NONE});
    struct sp_function_work *function = &list->functions.items[place];
    function->work = sp_count_add(function->work, work);
    function->entry_count = sp_count_add(function->entry_count, entry_count);
}

void sp_work_list_add(struct sp_work_list *list, const struct sp_object *object, uint32_t levels)
{
    for (; levels; levels &= levels - 1)
        if (sp_level_operations(levels)->list_functions)
            sp_level_operations(levels)->list_functions(list, object);
    sp_index_destroy(&list->places);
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

uint64_t sp_object_total(const struct sp_object *object, uint32_t levels)
{
    uint64_t total = 0;
    for (; levels; levels &= levels - 1)
        sp_count_add_to(&total, sp_level_operations(levels)->totals(object).work);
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
                add_to_bin(histogram, &places, sp_function_block_count(function, block),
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
