/* Each level is sorted from the top down.  Adding two items moves the children of one to the
 * other, where the next level of sorting finds and adds them in turn. */
#include "profile/normalise.h"

#include <string.h>

#include "base/count.h"
#include "base/index.h"
#include "base/names.h"

/* Appends the items of FROM to TO, and frees the array that FROM is a stale copy of. */
#define MOVE_ITEMS(to, from)                                                                       \
    do {                                                                                           \
        for (size_t moved = 0; moved < (from)->count; moved++)                                     \
            SP_ARRAY_PUSH((to), (from)->items[moved]);                                             \
        free((from)->items);                                                                       \
    } while (0)

int sp_compare_positions(struct sp_source_position left, struct sp_source_position right)
{
    int order = SP_COMPARE(left.line_offset, right.line_offset);
    return order ? order : SP_COMPARE(left.discriminator, right.discriminator);
}

/* Lines */

static int compare_targets(const void *left, const void *right)
{
    return strcmp(((const struct sp_line_target *)left)->name,
                  ((const struct sp_line_target *)right)->name);
}

static void add_target(void *sum, const void *item)
{
    sp_count_add_to(&((struct sp_line_target *)sum)->count,
                    ((const struct sp_line_target *)item)->count);
}

static int compare_lines(const void *left, const void *right)
{
    return sp_compare_positions(((const struct sp_line_count *)left)->position,
                                ((const struct sp_line_count *)right)->position);
}

static void add_line(void *sum_item, const void *item)
{
    struct sp_line_count *sum = sum_item;
    const struct sp_line_count *line = item;
    sp_count_add_to(&sum->count, line->count);
    MOVE_ITEMS(&sum->targets, &line->targets);
}

static int compare_instances_by_name(const void *left_item, const void *right_item)
{
    const struct sp_line_instance *left = left_item;
    const struct sp_line_instance *right = right_item;
    int order = sp_compare_positions(left->site, right->site);
    if (!order)
        order = strcmp(left->name, right->name);
    return order ? order : SP_COMPARE(left->checksum, right->checksum);
}

static int compare_instances(const void *left_item, const void *right_item)
{
    const struct sp_line_instance *left = left_item;
    const struct sp_line_instance *right = right_item;
    int order = sp_compare_positions(left->site, right->site);
    if (!order)
        order = strcmp(left->name, right->name);
    if (!order)
        order = sp_compare_optional(left->file, right->file);
    return order ? order : SP_COMPARE(left->checksum, right->checksum);
}

static void add_instance(void *sum_item, const void *item)
{
    struct sp_line_instance *sum = sum_item;
    const struct sp_line_instance *instance = item;
    sp_count_add_to(&sum->head_count, instance->head_count);
    sp_count_add_to(&sum->total_count, instance->total_count);
    if (!sum->timestamp || (instance->timestamp && instance->timestamp < sum->timestamp))
        sum->timestamp = instance->timestamp;
    if (sp_compare_optional(sum->file, instance->file) != 0)
        sum->file = NULL;
    sum->attributes |= instance->attributes;
    MOVE_ITEMS(&sum->lines, &instance->lines);
    MOVE_ITEMS(&sum->inlinees, &instance->inlinees);
}

/* Of each run of sorted instances with one site and name, keeps the hottest; returns how many. */
static size_t keep_hottest_namesakes(struct sp_line_instance *instances, size_t count)
{
    size_t kept = 0;
    for (size_t number = 0; number < count; number++) {
        struct sp_line_instance instance = instances[number];
        struct sp_line_instance *last = &instances[kept ? kept - 1 : 0];
        if (!kept || sp_compare_positions(last->site, instance.site) != 0 ||
            strcmp(last->name, instance.name) != 0) {
            instances[kept++] = instance;
        } else if (instance.total_count > last->total_count) {
            sp_line_instance_destroy(last);
            *last = instance;
        } else {
            sp_line_instance_destroy(&instance);
        }
    }
    return kept;
}

/* Returns the new count.  With HAS_DROPPED, instances are known by their names alone. */
static size_t normalise_instances(struct sp_line_instance *instances, size_t count,
                                  bool *has_dropped)
{
    count =
        sp_array_combine(instances, count, sizeof *instances,
                         has_dropped ? compare_instances_by_name : compare_instances, add_instance);
    if (has_dropped) {
        size_t kept = keep_hottest_namesakes(instances, count);
        *has_dropped |= kept < count;
        count = kept;
    }
    for (size_t number = 0; number < count; number++) {
        struct sp_line_instance *instance = &instances[number];
        SP_ARRAY_COMBINE(&instance->lines, compare_lines, add_line);
        for (size_t line = 0; line < instance->lines.count; line++)
            SP_ARRAY_COMBINE(&instance->lines.items[line].targets, compare_targets, add_target);
        instance->inlinees.count =
            normalise_instances(instance->inlinees.items, instance->inlinees.count, has_dropped);
    }
    return count;
}

void sp_line_profile_normalise(struct sp_line_profile *profile)
{
    profile->functions.count =
        normalise_instances(profile->functions.items, profile->functions.count, NULL);
}

bool sp_line_profile_join_namesakes(struct sp_line_profile *profile)
{
    bool has_dropped = false;
    profile->functions.count =
        normalise_instances(profile->functions.items, profile->functions.count, &has_dropped);
    return has_dropped;
}

/* Machine blocks */

static int compare_code_calls(const void *left_item, const void *right_item)
{
    const struct sp_code_call *left = left_item;
    const struct sp_code_call *right = right_item;
    int order = SP_COMPARE(left->offset, right->offset);
    if (!order)
        order = sp_compare_optional(left->callee, right->callee);
    return order ? order : SP_COMPARE(left->entry, right->entry);
}

static void add_code_call(void *sum_item, const void *item)
{
    struct sp_code_call *sum = sum_item;
    const struct sp_code_call *call = item;
    sp_count_add_to(&sum->count, call->count);
    sp_count_add_to(&sum->mispredicted, call->mispredicted);
}

static void combine_successors(struct sp_code_block *block)
{
    if (block->successors.count < 2)
        return;
    struct sp_index places = {0};
    uint32_t kept = 0;
    for (size_t number = 0; number < block->successors.count; number++) {
        struct sp_code_successor successor = block->successors.items[number];
        uint32_t place = sp_index_intern(&places, successor.block, kept);
        if (place == kept) {
            block->successors.items[kept++] = successor;
        } else {
            sp_count_add_to(&block->successors.items[place].count, successor.count);
            sp_count_add_to(&block->successors.items[place].mispredicted, successor.mispredicted);
        }
    }
    block->successors.count = kept;
    sp_index_destroy(&places);
}

static int compare_code_blocks(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_code_block *)left)->id,
                      ((const struct sp_code_block *)right)->id);
}

static void add_code_block(void *sum_item, const void *item)
{
    struct sp_code_block *sum = sum_item;
    const struct sp_code_block *block = item;
    sp_count_add_to(&sum->count, block->count);
    sp_count_add_to(&sum->sample_count, block->sample_count);
    MOVE_ITEMS(&sum->successors, &block->successors);
    MOVE_ITEMS(&sum->calls, &block->calls);
}

static int compare_code_functions(const void *left_item, const void *right_item)
{
    const struct sp_code_function *left = left_item;
    const struct sp_code_function *right = right_item;
    int order = strcmp(left->name, right->name);
    if (!order)
        order = SP_COMPARE(left->hash, right->hash);
    return order ? order : SP_COMPARE(left->block_count, right->block_count);
}

static void add_code_function(void *sum_item, const void *item)
{
    struct sp_code_function *sum = sum_item;
    const struct sp_code_function *function = item;
    sp_count_add_to(&sum->entry_count, function->entry_count);
    sp_count_add_to(&sum->external_count, function->external_count);
    MOVE_ITEMS(&sum->blocks, &function->blocks);
}

/* Sorts functions by name, hash and size, blocks by id and calls by offset.  Successors keep their
 * order, which tells the taken branch from the other. */
static void normalise_code(struct sp_code_profile *profile)
{
    SP_ARRAY_COMBINE(&profile->functions, compare_code_functions, add_code_function);
    for (size_t number = 0; number < profile->functions.count; number++) {
        struct sp_code_function *function = &profile->functions.items[number];
        SP_ARRAY_COMBINE(&function->blocks, compare_code_blocks, add_code_block);
        for (size_t place = 0; place < function->blocks.count; place++) {
            struct sp_code_block *block = &function->blocks.items[place];
            combine_successors(block);
            SP_ARRAY_COMBINE(&block->calls, compare_code_calls, add_code_call);
        }
    }
}

/* Offsets */

static int compare_places(struct sp_symbol_offset left, struct sp_symbol_offset right)
{
    int order = sp_compare_optional(left.symbol, right.symbol);
    return order ? order : SP_COMPARE(left.offset, right.offset);
}

static int compare_records(const void *left_item, const void *right_item)
{
    const struct sp_offset_record *left = left_item;
    const struct sp_offset_record *right = right_item;
    int order = compare_places(left->from, right->from);
    return order ? order : compare_places(left->to, right->to);
}

static void add_record(void *sum_item, const void *item)
{
    struct sp_offset_record *sum = sum_item;
    const struct sp_offset_record *record = item;
    sp_count_add_to(&sum->count, record->count);
    sp_count_add_to(&sum->mispredicted, record->mispredicted);
}

static void normalise_offsets(struct sp_offset_profile *profile)
{
    SP_ARRAY_COMBINE(&profile->records, compare_records, add_record);
    SP_ARRAY_COMBINE(&profile->accesses, compare_records, add_record);
}

/* Probes */

static int compare_contexts(const void *left_item, const void *right_item)
{
    const struct sp_context *left = left_item;
    const struct sp_context *right = right_item;
    for (uint32_t frame = 0; frame < SP_MIN(left->frame_count, right->frame_count); frame++) {
        int order = SP_COMPARE(left->frames[frame].function_id, right->frames[frame].function_id);
        if (!order)
            order = SP_COMPARE(left->frames[frame].call, right->frames[frame].call);
        if (order)
            return order;
    }
    return SP_COMPARE(left->frame_count, right->frame_count);
}

/* Room from ARENA that holds the items of FIRST, then those of SECOND. */
static void *concatenate(struct sp_arena *arena, const void *first, size_t first_count,
                         const void *second, size_t second_count, size_t item_size)
{
    char *items = sp_arena_allocate(arena, first_count + second_count, item_size);
    if (first_count)
        memcpy(items, first, first_count * item_size);
    if (second_count)
        memcpy(items + first_count * item_size, second, second_count * item_size);
    return items;
}

static void add_context(struct sp_context *sum, const struct sp_context *context,
                        const struct sp_shape *shape, struct sp_arena *arena)
{
    for (uint32_t block = 0; block < shape->block_count; block++) {
        sp_count_add_to(&sum->block_counts[block], context->block_counts[block]);
        sum->block_evidence[block] =
            SP_MAX(sum->block_evidence[block], context->block_evidence[block]);
    }
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        sp_count_add_to(&sum->edge_counts[edge], context->edge_counts[edge]);
    struct sp_site_value *values =
        concatenate(arena, sum->values.items, sum->values.count, context->values.items,
                    context->values.count, sizeof *values);
    sum->values =
        sp_site_values_normalise(values, (size_t)sum->values.count + context->values.count);
}

static void add_function(struct sp_function *sum, const struct sp_function *function,
                         struct sp_arena *arena)
{
    sum->flags |= function->flags;
    if (!sum->context_count)
        sum->shape = function->shape;
    size_t count = (size_t)sum->context_count + function->context_count;
    struct sp_context *contexts =
        concatenate(arena, sum->contexts, sum->context_count, function->contexts,
                    function->context_count, sizeof *contexts);
    sp_array_sort(contexts, count, sizeof *contexts, compare_contexts);
    uint32_t kept = 0;
    for (size_t number = 0; number < count; number++) {
        if (kept && compare_contexts(&contexts[kept - 1], &contexts[number]) == 0)
            add_context(&contexts[kept - 1], &contexts[number], &sum->shape, arena);
        else
            contexts[kept++] = contexts[number];
    }
    sum->contexts = contexts;
    sum->context_count = kept;
}

static bool is_same_function(const struct sp_function *left, const struct sp_function *right)
{
    if (left->id != right->id || left->body_hash != right->body_hash)
        return false;
    if (!left->context_count || !right->context_count)
        return true;
    return left->shape.checksum == right->shape.checksum &&
           left->shape.block_count == right->shape.block_count &&
           left->shape.edge_count == right->shape.edge_count &&
           left->shape.call_count == right->shape.call_count;
}

static int compare_units(const void *left_item, const void *right_item)
{
    const struct sp_unit *left = left_item;
    const struct sp_unit *right = right_item;
    int order = strcmp(left->path, right->path);
    return order ? order : SP_COMPARE(left->id, right->id);
}

/* Equal ids promise equal code, but a file may break the promise. */
static bool is_same_unit(const struct sp_unit *left, const struct sp_unit *right)
{
    if (compare_units(left, right) != 0 || left->function_count != right->function_count)
        return false;
    for (uint32_t function = 0; function < left->function_count; function++)
        if (!is_same_function(&left->functions[function], &right->functions[function]))
            return false;
    return true;
}

static void normalise_units(struct sp_object *object, struct sp_arena *arena)
{
    SP_ARRAY_SORT(&object->units, compare_units);
    struct sp_unit *units = object->units.items;
    size_t kept = 0;
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &units[number];
        if (!kept || !is_same_unit(&units[kept - 1], unit)) {
            units[kept++] = *unit;
            continue;
        }
        for (uint32_t function = 0; function < unit->function_count; function++)
            add_function(&units[kept - 1].functions[function], &unit->functions[function], arena);
    }
    object->units.count = kept;
}

void sp_object_normalise(struct sp_object *object, struct sp_arena *arena)
{
    SP_ARRAY_COMBINE(&object->symbols, sp_names_compare, NULL);
    normalise_units(object, arena);
    sp_line_profile_normalise(&object->lines);
    normalise_code(&object->code);
    normalise_offsets(&object->offsets);
    sp_address_profile_normalise(&object->addresses);
}

void sp_profile_normalise(struct sp_profile *profile)
{
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t object = 0; object < recording->objects.count; object++)
            sp_object_normalise(&recording->objects.items[object], &profile->arena);
    }
}
