#include "profile/profile.h"

#include "base/memory.h"

struct sp_profile *sp_profile_new(void)
{
    return SP_ALLOCATE(struct sp_profile, 1);
}

void sp_object_release(struct sp_object *object)
{
    SP_ARRAY_RELEASE(&object->symbols);
    SP_ARRAY_RELEASE(&object->units);
    sp_line_profile_release(&object->lines);
    sp_code_profile_release(&object->code);
    SP_ARRAY_RELEASE(&object->offsets.records);
    SP_ARRAY_RELEASE(&object->offsets.accesses);
    sp_address_profile_release(&object->addresses);
}

void sp_profile_free(struct sp_profile *profile)
{
    if (!profile)
        return;
    for (size_t number = 0; number < profile->releases.count; number++) {
        struct sp_release *release = &profile->releases.items[number];
        for (size_t object = 0; object < release->objects.count; object++)
            sp_object_release(&release->objects.items[object]);
        SP_ARRAY_RELEASE(&release->objects);
        SP_ARRAY_RELEASE(&release->facts);
    }
    SP_ARRAY_RELEASE(&profile->releases);
    sp_arena_release(&profile->arena);
    free(profile);
}

struct sp_release *sp_profile_add_release(struct sp_profile *profile, const char *method,
                                          enum sp_count_source source)
{
    struct sp_release *release = SP_ARRAY_ADD(&profile->releases);
    release->method = sp_arena_string(&profile->arena, method);
    release->source = source;
    release->weight = SP_WEIGHT_ONE;
    return release;
}

struct sp_object *sp_profile_add_object(struct sp_profile *profile, struct sp_release *release,
                                        const char *name, const char *build_id)
{
    struct sp_object *object = SP_ARRAY_ADD(&release->objects);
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

uint32_t sp_release_levels(const struct sp_release *release)
{
    uint32_t levels = 0;
    for (size_t object = 0; object < release->objects.count; object++)
        levels |= sp_object_levels(&release->objects.items[object]);
    return levels;
}

uint32_t sp_profile_levels(const struct sp_profile *profile)
{
    uint32_t levels = 0;
    for (size_t release = 0; release < profile->releases.count; release++)
        levels |= sp_release_levels(&profile->releases.items[release]);
    return levels;
}

const char *sp_level_name(enum sp_level level)
{
    static const char *const names[] = {"probes", "lines", "code", "offsets", "addresses"};
    return names[__builtin_ctz(level)];
}

void sp_profile_add_fact(struct sp_profile *profile, struct sp_release *release, const char *name,
                         uint64_t count)
{
    SP_ARRAY_PUSH(&release->facts, (struct sp_fact){sp_arena_string(&profile->arena, name), count});
}
