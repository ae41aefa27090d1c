#include "report/embedded_profile.h"

#include <string.h>

#include "base/count.h"
#include "base/names.h"
#include "cfg/shape.h"
#include "infer/flow.h"
#include "profile/weight.h"

struct sp_outcome *sp_given_outcomes(const struct sp_probe_map *map, const char *name,
                                     struct sp_arena *arena, struct sp_error *error)
{
    struct sp_outcome *outcomes = SP_ARENA_NEW(arena, struct sp_outcome, map->units.count);
    bool has_any = false;
    for (size_t number = 0; number < map->units.count; number++) {
        const struct sp_map_unit *unit = &map->units.items[number];
        if (!unit->outcome.size)
            continue;
        struct sp_cursor input = sp_cursor_make(unit->outcome.bytes, unit->outcome.size, "outcome");
        sp_outcome_read(&input, unit->functions, unit->function_count, arena, &outcomes[number]);
        if (!sp_cursor_check(&input, "build it again with this version of staleprof", error)) {
            sp_error_prefix(error, "%s: %s", name, unit->path);
            return NULL;
        }
        has_any = true;
    }
    if (has_any)
        return outcomes;
    sp_error_set(error,
                 "%s: it was built with the plugin but without a profile; compile it with "
                 "-fplugin-arg-staleprof-profile=FILE",
                 name);
    return NULL;
}

static void copy_shape(struct sp_arena *arena, const struct sp_shape *shape, struct sp_shape *copy)
{
    struct sp_buffer bytes = {0};
    sp_shape_write(&bytes, shape);
    struct sp_cursor input =
        sp_cursor_make(sp_arena_copy(arena, bytes.bytes, bytes.size, 1), bytes.size, "shape");
    sp_shape_read(&input, arena, copy);
    sp_buffer_destroy(&bytes);
}

static struct sp_context *make_context(struct sp_arena *arena, const struct sp_shape *shape,
                                       const struct sp_outcome_function *outcome)
{
    struct sp_context *context = SP_ARENA_NEW(arena, struct sp_context, 1);
    context->edge_counts = SP_ARENA_COPY(arena, uint64_t, outcome->edge_counts, shape->edge_count);
    context->block_counts = SP_ARENA_NEW(arena, uint64_t, shape->block_count);
    context->block_counts[0] = outcome->entry_count;
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint64_t *count = &context->block_counts[shape->edges[edge].target];
        *count = sp_count_add(*count, context->edge_counts[edge]);
    }
    context->block_evidence = SP_ARENA_NEW(arena, uint8_t, shape->block_count);
    memset(context->block_evidence, SP_CONFIDENCE_FIRM, shape->block_count);
    return context;
}

/* Every copy of an inline function was given the counts of all, so only the first has them here. */
static bool is_first_copy(const struct sp_shape *shape, struct sp_names *shared)
{
    size_t known = shared->list.count;
    return !(shape->flags & SP_SHAPE_SHARED) || sp_names_intern(shared, shape->name) == known;
}

static struct sp_unit make_unit(struct sp_arena *arena, const struct sp_map_unit *source,
                                const struct sp_outcome *outcome, struct sp_names *shared)
{
    struct sp_unit unit = {.path = sp_arena_string(arena, source->path),
                           .id = source->id,
                           .fingerprint_version = source->fingerprint_version,
                           .functions =
                               SP_ARENA_NEW(arena, struct sp_function, outcome->function_count),
                           .function_count = outcome->function_count};
    for (uint32_t number = 0; number < unit.function_count; number++) {
        const struct sp_shape *shape = &source->functions[number];
        const struct sp_outcome_function *given = &outcome->functions[number];
        struct sp_function *function = &unit.functions[number];
        function->id = sp_function_id(unit.id, number);
        function->body_hash = sp_shape_body_hash(shape);
        if (given->entry_count && is_first_copy(shape, shared)) {
            function->flags = SP_FUNCTION_EMITTED | SP_FUNCTION_CALLED;
            copy_shape(arena, shape, &function->shape);
            function->contexts = make_context(arena, shape, given);
            function->context_count = 1;
            continue;
        }
        function->flags = given->status == SP_STATUS_COLD ? SP_FUNCTION_EMITTED : 0;
        struct sp_shape listed = {
            .name = shape->name, .file = shape->file, .line = shape->line, .flags = shape->flags};
        copy_shape(arena, &listed, &function->shape);
    }
    return unit;
}

struct sp_profile *sp_given_profile(const struct sp_probe_map *map, const char *name,
                                    const char *build_id, struct sp_error *error)
{
    struct sp_arena arena = {0};
    const struct sp_outcome *outcomes = sp_given_outcomes(map, name, &arena, error);
    struct sp_profile *profile = NULL;
    if (outcomes) {
        profile = sp_profile_new();
        struct sp_recording *recording =
            sp_profile_add_recording(profile, "counts given by the plugin", SP_COUNTS_UNKNOWN);
        struct sp_object *object = sp_profile_add_object(profile, recording, name, build_id);
        struct sp_names shared = {0};
        for (size_t unit = 0; unit < map->units.count; unit++) {
            if (outcomes[unit].function_count)
                SP_ARRAY_PUSH(&object->units, make_unit(&profile->arena, &map->units.items[unit],
                                                        &outcomes[unit], &shared));
        }
        sp_names_destroy(&shared);
    }
    sp_arena_destroy(&arena);
    if (!profile || sp_object_total(profile->recordings.items[0].objects.items, SP_LEVEL_PROBES))
        return profile;
    sp_profile_free(profile);
    sp_error_set(error,
                 "%s: its profile gave no counts to any function; 'staleprof report' tells why",
                 name);
    return NULL;
}
