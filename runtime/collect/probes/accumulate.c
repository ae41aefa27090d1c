#include "collect/probes/probes.h"

#include <string.h>

#include "base/count.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/names.h"
#include "symbol/names.h"

struct entry {
    uint64_t function_id;
    struct sp_context context;
    SP_ARRAY(struct sp_site_value) values;
};

struct sp_accumulator {
    const struct sp_probe_map *map;
    SP_ARRAY(struct entry) entries;
    struct sp_index entry_by_path;
    struct sp_index emitted;
    struct sp_index called; /* by the hash of the plain name, since calls cross units */
    struct sp_arena arena;
};

struct sp_accumulator *sp_accumulator_new(const struct sp_probe_map *map)
{
    struct sp_accumulator *accumulator = SP_ALLOCATE(struct sp_accumulator, 1);
    accumulator->map = map;
    return accumulator;
}

void sp_accumulator_free(struct sp_accumulator *accumulator)
{
    if (!accumulator)
        return;
    for (size_t number = 0; number < accumulator->entries.count; number++)
        SP_ARRAY_DESTROY(&accumulator->entries.items[number].values);
    SP_ARRAY_DESTROY(&accumulator->entries);
    sp_index_destroy(&accumulator->entry_by_path);
    sp_index_destroy(&accumulator->emitted);
    sp_index_destroy(&accumulator->called);
    sp_arena_destroy(&accumulator->arena);
    free(accumulator);
}

void sp_accumulator_mark_emitted(struct sp_accumulator *accumulator, uint64_t function_id)
{
    sp_index_set(&accumulator->emitted, function_id, 0);
}

static bool has_counts(const struct sp_flow_graph *flow)
{
    for (uint32_t block = 0; block < flow->block_count; block++) {
        if (flow->blocks[block].count)
            return true;
    }
    return false;
}

static uint32_t find_entry(struct sp_accumulator *accumulator, uint64_t function_id,
                           const struct sp_frame *frames, uint32_t frame_count,
                           const struct sp_flow_graph *flow)
{
    uint64_t key = sp_hash_mix(0, function_id);
    for (uint32_t frame = 0; frame < frame_count; frame++)
        key = sp_hash_mix(sp_hash_mix(key, frames[frame].function_id), frames[frame].call);
    uint32_t next = (uint32_t)accumulator->entries.count;
    uint32_t number;
    while ((number = sp_index_intern(&accumulator->entry_by_path, key, next)) != next) {
        if (accumulator->entries.items[number].function_id == function_id)
            return number;
        key++;
    }
    struct entry *entry = SP_ARRAY_ADD(&accumulator->entries);
    entry->function_id = function_id;
    entry->context = (struct sp_context){
        .frames = SP_ARENA_COPY(&accumulator->arena, struct sp_frame, frames, frame_count),
        .frame_count = frame_count,
        .block_counts = SP_ARENA_NEW(&accumulator->arena, uint64_t, flow->block_count),
        .edge_counts = SP_ARENA_NEW(&accumulator->arena, uint64_t, flow->edge_count),
        .block_evidence = SP_ARENA_NEW(&accumulator->arena, uint8_t, flow->block_count),
    };
    return next;
}

/* A direct call reaches a static function only within its unit.  UNIT_ID is zero for a call through
 * a pointer, which may reach any. */
static void mark_called(struct sp_accumulator *accumulator, const char *name, uint64_t unit_id)
{
    uint64_t hash = sp_symbol_plain_hash(name);
    sp_index_set(&accumulator->called, hash, 0);
    sp_index_set(&accumulator->called, sp_hash_mix(hash, unit_id), 0);
}

static bool was_called(const struct sp_accumulator *accumulator, uint64_t id,
                       const struct sp_shape *shape)
{
    uint64_t hash = sp_symbol_plain_hash(shape->name);
    if (!(shape->flags & SP_SHAPE_LOCAL))
        return sp_index_find(&accumulator->called, hash) != SP_NONE;
    uint64_t unit_id = sp_probe_map_unit_of(accumulator->map, id)->id;
    return sp_index_find(&accumulator->called, sp_hash_mix(hash, unit_id)) != SP_NONE ||
           sp_index_find(&accumulator->called, sp_hash_mix(hash, 0)) != SP_NONE;
}

static void mark_callees(struct sp_accumulator *accumulator, uint64_t function_id,
                         const struct sp_flow_graph *flow)
{
    const struct sp_map_unit *unit = sp_probe_map_unit_of(accumulator->map, function_id);
    const struct sp_shape *shape = &unit->functions[function_id - unit->id];
    for (uint32_t number = 0; number < shape->call_count; number++) {
        const struct sp_shape_call *call = &shape->calls[number];
        if (call->callee && flow->blocks[call->block].count)
            mark_called(accumulator, call->callee, unit->id);
    }
}

uint32_t sp_accumulator_add_flow(struct sp_accumulator *accumulator, uint64_t function_id,
                                 const struct sp_frame *frames, uint32_t frame_count,
                                 const struct sp_flow_graph *flow)
{
    if (!has_counts(flow))
        return SP_NONE;
    uint32_t number = find_entry(accumulator, function_id, frames, frame_count, flow);
    struct sp_context *context = &accumulator->entries.items[number].context;
    for (uint32_t block = 0; block < flow->block_count; block++) {
        const struct sp_flow_block *added = &flow->blocks[block];
        context->block_counts[block] = sp_count_add(context->block_counts[block], added->count);
        context->block_evidence[block] =
            SP_MAX(context->block_evidence[block], (uint8_t)added->evidence);
    }
    for (uint32_t edge = 0; edge < flow->edge_count; edge++)
        context->edge_counts[edge] =
            sp_count_add(context->edge_counts[edge], flow->edges[edge].count);
    mark_callees(accumulator, function_id, flow);
    return number;
}

void sp_accumulator_add_target(struct sp_accumulator *accumulator, uint32_t context, uint32_t call,
                               const char *name, uint64_t count)
{
    if (context == SP_NONE || !count)
        return;
    const char *plain = sp_arena_substring(&accumulator->arena, name, sp_symbol_plain_length(name));
    SP_ARRAY_PUSH(&accumulator->entries.items[context].values, sp_call_target(call, plain, count));
    mark_called(accumulator, name, 0);
}

void sp_accumulator_add_value(struct sp_accumulator *accumulator, uint32_t context,
                              struct sp_site_value value)
{
    if (context != SP_NONE && value.count)
        SP_ARRAY_PUSH(&accumulator->entries.items[context].values, value);
}

static int compare_entries(const void *left_item, const void *right_item)
{
    const struct entry *left = left_item;
    const struct entry *right = right_item;
    int order = SP_COMPARE(left->function_id, right->function_id);
    uint32_t common = SP_MIN(left->context.frame_count, right->context.frame_count);
    for (uint32_t number = 0; number < common && !order; number++) {
        const struct sp_frame *left_frame = &left->context.frames[number];
        const struct sp_frame *right_frame = &right->context.frames[number];
        order = SP_COMPARE(left_frame->function_id, right_frame->function_id);
        order = order ? order : SP_COMPARE(left_frame->call, right_frame->call);
    }
    return order ? order : SP_COMPARE(left->context.frame_count, right->context.frame_count);
}

static struct sp_context copy_context(struct sp_arena *arena, struct entry *entry,
                                      const struct sp_shape *shape)
{
    struct sp_site_values values =
        sp_site_values_normalise(entry->values.items, entry->values.count);
    values.items = SP_ARENA_COPY(arena, struct sp_site_value, values.items, values.count);
    for (uint32_t place = 0; place < values.count; place++)
        values.items[place].name = sp_arena_string(arena, values.items[place].name);
    const struct sp_context *from = &entry->context;
    return (struct sp_context){
        .frames = SP_ARENA_COPY(arena, struct sp_frame, from->frames, from->frame_count),
        .frame_count = from->frame_count,
        .block_counts = SP_ARENA_COPY(arena, uint64_t, from->block_counts, shape->block_count),
        .edge_counts = SP_ARENA_COPY(arena, uint64_t, from->edge_counts, shape->edge_count),
        .block_evidence = SP_ARENA_COPY(arena, uint8_t, from->block_evidence, shape->block_count),
        .values = values,
    };
}

static struct sp_shape copy_shape(struct sp_arena *arena, const struct sp_shape *shape,
                                  bool is_whole)
{
    struct sp_shape copy = {.line = shape->line, .flags = shape->flags};
    if (is_whole) {
        copy = *shape;
        copy.blocks =
            SP_ARENA_COPY(arena, struct sp_shape_block, shape->blocks, shape->block_count);
        copy.edges = SP_ARENA_COPY(arena, struct sp_shape_edge, shape->edges, shape->edge_count);
        copy.calls = SP_ARENA_COPY(arena, struct sp_shape_call, shape->calls, shape->call_count);
        copy.names = SP_ARENA_COPY(arena, struct sp_shape_name, shape->names, shape->name_count);
    }
    copy.name = sp_arena_string(arena, shape->name);
    copy.file = sp_arena_string(arena, shape->file);
    for (uint32_t call = 0; call < copy.call_count; call++)
        copy.calls[call].callee = sp_arena_string(arena, copy.calls[call].callee);
    for (uint32_t name = 0; name < copy.name_count; name++)
        copy.names[name].text = sp_arena_string(arena, copy.names[name].text);
    return copy;
}

static uint32_t function_flags(const struct sp_accumulator *accumulator, uint64_t id,
                               const struct sp_shape *shape)
{
    uint32_t flags = 0;
    if (sp_index_find(&accumulator->emitted, id) != SP_NONE)
        flags |= SP_FUNCTION_EMITTED;
    if (was_called(accumulator, id, shape))
        flags |= SP_FUNCTION_CALLED;
    return flags;
}

/* *NEXT_ENTRY walks through the sorted entries along with the functions. */
static struct sp_function close_function(struct sp_accumulator *accumulator, struct sp_arena *arena,
                                         uint64_t id, const struct sp_shape *shape,
                                         size_t *next_entry)
{
    struct entry *entries = accumulator->entries.items;
    size_t first = *next_entry;
    while (*next_entry < accumulator->entries.count && entries[*next_entry].function_id == id)
        ++*next_entry;
    uint32_t count = (uint32_t)(*next_entry - first);
    struct sp_function function = {
        .id = id,
        .body_hash = sp_shape_body_hash(shape),
        .flags = function_flags(accumulator, id, shape),
        .shape = copy_shape(arena, shape, count > 0),
        .contexts = SP_ARENA_NEW(arena, struct sp_context, count),
        .context_count = count,
    };
    for (uint32_t context = 0; context < count; context++)
        function.contexts[context] = copy_context(arena, &entries[first + context], shape);
    return function;
}

void sp_accumulator_finish(struct sp_accumulator *accumulator, struct sp_profile *profile,
                           struct sp_object *object)
{
    struct sp_arena *arena = &profile->arena;
    size_t next_entry = 0;
    SP_ARRAY_SORT(&accumulator->entries, compare_entries);
    object->units.count = 0;
    for (size_t number = 0; number < accumulator->map->units.count; number++) {
        const struct sp_map_unit *mapped = &accumulator->map->units.items[number];
        struct sp_unit *unit = SP_ARRAY_ADD(&object->units);
        unit->path = sp_arena_string(arena, mapped->path);
        unit->id = mapped->id;
        unit->fingerprint_version = mapped->fingerprint_version;
        unit->function_count = mapped->function_count;
        unit->functions = SP_ARENA_NEW(arena, struct sp_function, unit->function_count);
        for (uint32_t function = 0; function < unit->function_count; function++)
            unit->functions[function] =
                close_function(accumulator, arena, sp_function_id(unit->id, function),
                               &mapped->functions[function], &next_entry);
    }
    sp_collect_mark_callers(accumulator->map, object);
}
