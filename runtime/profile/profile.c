#include "profile/profile.h"

#include "base/memory.h"

struct sp_profile *sp_profile_new(void)
{
    return SP_ALLOCATE(struct sp_profile, 1);
}

void sp_object_destroy(struct sp_object *object)
{
    SP_ARRAY_DESTROY(&object->symbols);
    SP_ARRAY_DESTROY(&object->units);
    sp_line_profile_destroy(&object->lines);
    sp_code_profile_destroy(&object->code);
    SP_ARRAY_DESTROY(&object->offsets.records);
    SP_ARRAY_DESTROY(&object->offsets.accesses);
    sp_address_profile_destroy(&object->addresses);
}

void sp_profile_free(struct sp_profile *profile)
{
    if (!profile)
        return;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t object = 0; object < recording->objects.count; object++)
            sp_object_destroy(&recording->objects.items[object]);
        SP_ARRAY_DESTROY(&recording->objects);
        SP_ARRAY_DESTROY(&recording->facts);
    }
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
    const struct sp_address_profile *addresses = &object->addresses;
    uint32_t levels = 0;
    if (object->units.count)
        levels |= SP_LEVEL_PROBES;
    if (object->lines.functions.count)
        levels |= SP_LEVEL_LINES;
    if (object->code.functions.count)
        levels |= SP_LEVEL_CODE;
    if (object->offsets.records.count)
        levels |= SP_LEVEL_OFFSETS;
    if (addresses->branches.count || addresses->ranges.count || addresses->samples.count)
        levels |= SP_LEVEL_ADDRESSES;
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
    static const char *const names[] = {"probes", "lines", "code", "offsets", "addresses"};
    return names[__builtin_ctz(level)];
}

void sp_profile_add_fact(struct sp_profile *profile, struct sp_recording *recording,
                         const char *name, uint64_t count)
{
    SP_ARRAY_PUSH(&recording->facts,
                  (struct sp_fact){sp_arena_string(&profile->arena, name), count});
}
