#include "profile/levels/probes.h"

#include <assert.h>
#include <string.h>

#include "cfg/shape.h"
#include "infer/flow.h"
#include "profile/levels/operations.h"

/* The least that one stored item takes. */
enum {
    FRAME_BYTES = 9,
    CALL_TARGET_BYTES = 3,
    SITE_VALUE_BYTES = 5,
};

/* The stored form */

/* Call targets come first, and are stored in their context. */
static uint32_t count_call_targets(struct sp_site_values values)
{
    uint32_t count = 0;
    while (count < values.count && values.items[count].kind == SP_VALUE_CALL_TARGET)
        count++;
    return count;
}

/* The other kinds follow the last context, where older readers have stopped.  Nothing is written
 * if the function has none. */
static void encode_other_values(struct sp_buffer *output, const struct sp_function *function)
{
    size_t start = output->size;
    bool has_any = false;
    for (uint32_t context = 0; context < function->context_count; context++) {
        struct sp_site_values values = function->contexts[context].values;
        uint32_t place = count_call_targets(values);
        sp_buffer_uleb(output, values.count - place);
        has_any |= place < values.count;
        for (; place < values.count; place++) {
            const struct sp_site_value *value = &values.items[place];
            sp_buffer_uleb(output, value->kind);
            sp_buffer_uleb(output, value->site);
            sp_name_encode(output, value->name, NULL);
            sp_buffer_uleb(output, value->number);
            sp_buffer_uleb(output, value->count);
        }
    }
    if (!has_any)
        output->size = start;
}

static void decode_other_values(struct sp_cursor *input, struct sp_site_values *values,
                                const struct sp_shape *shape, struct sp_arena *arena)
{
    uint32_t count = sp_cursor_list(input, SITE_VALUE_BYTES);
    struct sp_site_value *items =
        SP_ARENA_NEW(arena, struct sp_site_value, (size_t)values->count + count);
    memcpy(items, values->items, values->count * sizeof *items);
    for (values->items = items; count; count--) {
        struct sp_site_value *value = &items[values->count++];
        value->kind = sp_cursor_uleb32(input);
        if (value->kind == SP_VALUE_CALL_TARGET)
            sp_cursor_fail(input, "a call target stands outside its context");
        value->site = sp_cursor_index(input, sp_site_count(shape, value->kind));
        value->name = sp_name_decode(input, NULL);
        value->number = sp_cursor_uleb(input);
        value->count = sp_cursor_uleb(input);
    }
}

static void encode_context(struct sp_buffer *output, const struct sp_context *context,
                           const struct sp_shape *shape)
{
    sp_buffer_uleb(output, context->frame_count);
    for (uint32_t frame = 0; frame < context->frame_count; frame++) {
        sp_buffer_u64(output, context->frames[frame].function_id);
        sp_buffer_uleb(output, context->frames[frame].call);
    }
    for (uint32_t block = 0; block < shape->block_count; block++)
        sp_buffer_uleb(output, context->block_counts[block]);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        sp_buffer_uleb(output, context->edge_counts[edge]);
    sp_buffer_bytes(output, context->block_evidence, shape->block_count);
    uint32_t target_count = count_call_targets(context->values);
    sp_buffer_uleb(output, target_count);
    for (uint32_t target = 0; target < target_count; target++) {
        sp_buffer_uleb(output, context->values.items[target].site);
        sp_buffer_string(output, context->values.items[target].name);
        sp_buffer_uleb(output, context->values.items[target].count);
    }
}

static uint64_t *decode_counts(struct sp_cursor *input, uint32_t count, struct sp_arena *arena)
{
    uint64_t *counts = SP_ARENA_NEW(arena, uint64_t, count);
    for (uint32_t number = 0; number < count; number++)
        counts[number] = sp_cursor_uleb(input);
    return counts;
}

static void decode_context(struct sp_cursor *input, struct sp_context *context,
                           const struct sp_shape *shape, struct sp_arena *arena)
{
    context->frame_count = sp_cursor_list(input, FRAME_BYTES);
    context->frames = SP_ARENA_NEW(arena, struct sp_frame, context->frame_count);
    for (uint32_t frame = 0; frame < context->frame_count; frame++) {
        context->frames[frame].function_id = sp_cursor_u64(input);
        context->frames[frame].call = sp_cursor_uleb32(input);
    }
    context->block_counts = decode_counts(input, shape->block_count, arena);
    context->edge_counts = decode_counts(input, shape->edge_count, arena);
    context->block_evidence = SP_ARENA_NEW(arena, uint8_t, shape->block_count);
    for (uint32_t block = 0; block < shape->block_count; block++)
        context->block_evidence[block] = (uint8_t)sp_cursor_index(input, SP_CONFIDENCE_FIRM + 1);
    context->values.count = sp_cursor_list(input, CALL_TARGET_BYTES);
    context->values.items = SP_ARENA_NEW(arena, struct sp_site_value, context->values.count);
    for (uint32_t target = 0; target < context->values.count; target++) {
        uint32_t call = sp_cursor_index(input, shape->call_count);
        const char *name = sp_cursor_string(input);
        context->values.items[target] = sp_call_target(call, name, sp_cursor_uleb(input));
    }
}

void sp_function_encode(struct sp_buffer *output, const struct sp_function *function,
                        uint64_t unit_id)
{
    sp_distance_encode(output, function->id, unit_id);
    sp_buffer_u64(output, function->body_hash);
    sp_buffer_uleb(output, function->flags);
    sp_shape_write(output, &function->shape);
    sp_buffer_uleb(output, function->context_count);
    for (uint32_t context = 0; context < function->context_count; context++)
        encode_context(output, &function->contexts[context], &function->shape);
    encode_other_values(output, function);
}

void sp_function_decode(struct sp_cursor *input, struct sp_function *function, uint64_t unit_id,
                        struct sp_arena *arena)
{
    const struct sp_shape *shape = &function->shape;
    function->id = sp_distance_decode(input, unit_id);
    function->body_hash = sp_cursor_u64(input);
    function->flags = sp_cursor_uleb32(input);
    sp_shape_read(input, arena, &function->shape);
    size_t context_bytes = 2 + 2 * (size_t)shape->block_count + shape->edge_count;
    function->context_count = sp_cursor_list(input, context_bytes);
    if (function->context_count && !shape->block_count)
        sp_cursor_fail(input, "a function has counts but no blocks");
    function->contexts = SP_ARENA_NEW(arena, struct sp_context, function->context_count);
    for (uint32_t context = 0; context < function->context_count && !input->failure; context++)
        decode_context(input, &function->contexts[context], shape, arena);
    if (!sp_cursor_left(input))
        return;
    for (uint32_t context = 0; context < function->context_count && !input->failure; context++)
        decode_other_values(input, &function->contexts[context].values, shape, arena);
}

/* Adding up */

/* Functions are copied through their stored form. */
static void append_units(struct sp_object *target, const struct sp_object *source, uint64_t weight,
                         struct sp_arena *arena)
{
    assert(weight == SP_WEIGHT_ONE && "rounding would break the flow");
    (void)weight;
    struct sp_buffer encoded = {0};
    for (size_t number = 0; number < source->units.count; number++) {
        struct sp_unit unit = source->units.items[number];
        const struct sp_function *originals = unit.functions;
        unit.path = sp_arena_string(arena, unit.path);
        unit.functions = SP_ARENA_NEW(arena, struct sp_function, unit.function_count);
        for (uint32_t function = 0; function < unit.function_count; function++) {
            encoded.size = 0;
            sp_function_encode(&encoded, &originals[function], unit.id);
            const void *bytes = sp_arena_copy(arena, encoded.bytes, encoded.size, 1);
            struct sp_cursor input = sp_cursor_make(bytes, encoded.size, unit.path);
            sp_function_decode(&input, &unit.functions[function], unit.id, arena);
            assert(!input.failure && "a function in memory is not well formed");
        }
        SP_ARRAY_PUSH(&target->units, unit);
    }
    sp_buffer_destroy(&encoded);
}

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
        /* Of a unit that was trimmed away, only the id is left. */
        if (kept && compare_units(&units[kept - 1], unit) == 0 &&
            (!unit->function_count || !units[kept - 1].function_count)) {
            if (unit->function_count)
                units[kept - 1] = *unit;
            continue;
        }
        if (!kept || !is_same_unit(&units[kept - 1], unit)) {
            units[kept++] = *unit;
            continue;
        }
        for (uint32_t function = 0; function < unit->function_count; function++)
            add_function(&units[kept - 1].functions[function], &unit->functions[function], arena);
    }
    object->units.count = kept;
}

/* Figures */

uint64_t sp_function_block_count(const struct sp_function *function, uint32_t block)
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
        work = sp_count_add(work, sp_count_multiply(sp_function_block_count(function, block),
                                                    function->shape.blocks[block].size));
    return work;
}

static void list_functions(struct sp_work_list *list, const struct sp_object *object)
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
                                                .entry_count = sp_function_block_count(function, 0),
                                            });
        }
    }
}

static struct sp_totals probe_totals(const struct sp_object *object)
{
    uint64_t function_count = 0;
    uint64_t context_count = 0;
    struct sp_sum sampled = {0};
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        function_count += unit->function_count;
        for (uint32_t place = 0; place < unit->function_count; place++) {
            context_count += unit->functions[place].context_count;
            if (unit->functions[place].context_count)
                sp_sum_add(&sampled, sp_function_work(&unit->functions[place]));
        }
    }
    return (struct sp_totals){{{"units", object->units.count},
                               {"functions", function_count},
                               {"sampled_functions", sampled.items},
                               {"contexts", context_count},
                               {"samples", sampled.count}},
                              sampled.count};
}

static bool has_counts(const struct sp_object *object)
{
    return object->units.count;
}

static void destroy_units(struct sp_object *object)
{
    SP_ARRAY_DESTROY(&object->units);
}

const struct sp_level_operations sp_level_probes = {
    .name = "probes",
    .has_counts = has_counts,
    .destroy = destroy_units,
    .append = append_units,
    .normalise = normalise_units,
    .totals = probe_totals,
    .list_functions = list_functions,
};
