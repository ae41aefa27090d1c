#include "profile/profile.h"

#include <assert.h>

#include "base/memory.h"
#include "base/names.h"
#include "profile/levels/operations.h"

const struct sp_level_operations *sp_level_operations(uint32_t levels)
{
    /* In the order of the bits of enum sp_level. */
    static const struct sp_level_operations *const table[] = {
        &sp_level_probes, &sp_level_lines, &sp_level_code, &sp_level_offsets, &sp_level_addresses,
    };
    _Static_assert(SP_LEVELS_ALL + 1 == 1 << SP_COUNT_OF(table), "a level has no operations");
    return table[__builtin_ctz(levels)];
}

struct sp_profile *sp_profile_new(void)
{
    return SP_ALLOCATE(struct sp_profile, 1);
}

void sp_object_drop_levels(struct sp_object *object, uint32_t levels)
{
    for (; levels; levels &= levels - 1)
        sp_level_operations(levels)->destroy(object);
}

void sp_object_destroy(struct sp_object *object)
{
    SP_ARRAY_DESTROY(&object->symbols);
    sp_object_drop_levels(object, SP_LEVELS_ALL);
}

void sp_profile_keep_recordings(struct sp_profile *profile, const bool *is_kept)
{
    size_t kept = 0;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        if (is_kept && is_kept[number]) {
            profile->recordings.items[kept++] = *recording;
            continue;
        }
        for (size_t object = 0; object < recording->objects.count; object++)
            sp_object_destroy(&recording->objects.items[object]);
        SP_ARRAY_DESTROY(&recording->objects);
        SP_ARRAY_DESTROY(&recording->facts);
    }
    profile->recordings.count = kept;
}

void sp_profile_free(struct sp_profile *profile)
{
    if (!profile)
        return;
    sp_profile_keep_recordings(profile, NULL);
    SP_ARRAY_DESTROY(&profile->recordings);
    sp_arena_destroy(&profile->arena);
    free(profile);
}

struct sp_recording *sp_profile_add_recording(struct sp_profile *profile, const char *method,
                                              enum sp_count_source source)
{
    struct sp_recording *recording = SP_ARRAY_ADD(&profile->recordings);
    recording->method = sp_arena_string(&profile->arena, method);
    recording->source = source;
    recording->weight = SP_WEIGHT_ONE;
    return recording;
}

struct sp_object *sp_profile_add_object(struct sp_profile *profile, struct sp_recording *recording,
                                        const char *name, const char *build_id)
{
    struct sp_object *object = SP_ARRAY_ADD(&recording->objects);
    object->name = sp_arena_string(&profile->arena, name);
    object->build_id = sp_arena_string(&profile->arena, build_id);
    return object;
}

uint32_t sp_object_levels(const struct sp_object *object)
{
    uint32_t levels = 0;
    for (uint32_t level = 1; level & SP_LEVELS_ALL; level <<= 1)
        if (sp_level_operations(level)->has_counts(object))
            levels |= level;
    return levels;
}

uint32_t sp_recording_levels(const struct sp_recording *recording)
{
    uint32_t levels = 0;
    for (size_t object = 0; object < recording->objects.count; object++)
        levels |= sp_object_levels(&recording->objects.items[object]);
    return levels;
}

uint32_t sp_profile_levels(const struct sp_profile *profile)
{
    uint32_t levels = 0;
    for (size_t recording = 0; recording < profile->recordings.count; recording++)
        levels |= sp_recording_levels(&profile->recordings.items[recording]);
    return levels;
}

const char *sp_level_name(enum sp_level level)
{
    return sp_level_operations(level)->name;
}

void sp_profile_add_fact(struct sp_profile *profile, struct sp_recording *recording,
                         const char *name, uint64_t count)
{
    SP_ARRAY_PUSH(&recording->facts,
                  (struct sp_fact){sp_arena_string(&profile->arena, name), count});
}

struct sp_totals sp_object_totals(const struct sp_object *object, enum sp_level level)
{
    return sp_level_operations(level)->totals(object);
}

const char *sp_object_conflict(const struct sp_object *left, const struct sp_object *right,
                               uint32_t levels)
{
    const char *cause = NULL;
    for (; levels && !cause; levels &= levels - 1)
        if (sp_level_operations(levels)->conflict)
            cause = sp_level_operations(levels)->conflict(left, right);
    return cause;
}

static void append_level(const struct sp_level_operations *level, struct sp_object *target,
                         const struct sp_object *source, uint64_t weight, struct sp_arena *arena)
{
    if (level->append) {
        level->append(target, source, weight, arena);
        return;
    }
    struct sp_buffer encoded = {0};
    level->encode(&encoded, source, weight);
    /* The strings of the copy will point into these bytes. */
    const void *bytes = sp_arena_copy(arena, encoded.bytes, encoded.size, 1);
    struct sp_cursor input = sp_cursor_make(bytes, encoded.size, level->name);
    sp_buffer_destroy(&encoded);
    level->decode(&input, target);
    assert(!input.failure && "a level in memory is not well formed");
}

void sp_object_append(struct sp_object *target, const struct sp_object *source, uint32_t levels,
                      uint64_t weight, struct sp_arena *arena)
{
    for (size_t symbol = 0; symbol < source->symbols.count; symbol++)
        SP_ARRAY_PUSH(&target->symbols, sp_arena_string(arena, source->symbols.items[symbol]));
    for (levels &= sp_object_levels(source); levels; levels &= levels - 1)
        append_level(sp_level_operations(levels), target, source, weight, arena);
}

struct sp_recording *sp_profile_append(struct sp_profile *profile,
                                       const struct sp_recording *recording)
{
    struct sp_recording *copy =
        sp_profile_add_recording(profile, recording->method, recording->source);
    copy->period = recording->period;
    copy->sample_count = recording->sample_count;
    copy->period_remainder = recording->period_remainder;
    copy->time = recording->time;
    copy->lacks_jump_erratum = recording->lacks_jump_erratum;
    sp_recipe_add(&copy->recipe, &recording->recipe, &profile->arena);
    copy->weight = recording->weight;
    copy->event = sp_arena_string(&profile->arena, recording->event);
    for (size_t fact = 0; fact < recording->facts.count; fact++)
        sp_profile_add_fact(profile, copy, recording->facts.items[fact].name,
                            recording->facts.items[fact].count);
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        sp_object_append(sp_profile_add_object(profile, copy, object->name, object->build_id),
                         object, SP_LEVELS_ALL, SP_WEIGHT_ONE, &profile->arena);
    }
    return copy;
}

struct sp_profile *sp_profile_copy(const struct sp_profile *profile)
{
    struct sp_profile *copy = sp_profile_new();
    for (size_t number = 0; number < profile->recordings.count; number++)
        sp_profile_append(copy, &profile->recordings.items[number]);
    return copy;
}

void sp_object_normalise(struct sp_object *object, struct sp_arena *arena)
{
    SP_ARRAY_COMBINE(&object->symbols, sp_names_compare, NULL);
    for (uint32_t rest = SP_LEVELS_ALL; rest; rest &= rest - 1)
        sp_level_operations(rest)->normalise(object, arena);
}

void sp_profile_normalise(struct sp_profile *profile)
{
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t object = 0; object < recording->objects.count; object++)
            sp_object_normalise(&recording->objects.items[object], &profile->arena);
    }
}
