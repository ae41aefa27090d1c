/* A recording is known by its objects with probes or, failing those, by all its build ids.  One
 * workload may touch more objects than another, so two recordings are of one version when the
 * objects of one are all among those of the other. */
#include "profile/merge.h"

#include "base/hash.h"
#include "base/memory.h"

struct marks {
    uint32_t recording;
    uint64_t time;
    SP_ARRAY(uint64_t) identities; /* ascending */
};

uint64_t sp_object_identity(const struct sp_object *object)
{
    if (!object->units.count)
        return *object->build_id ? sp_hash_string(object->build_id) | 1 : 0;
    uint64_t identity = 0;
    for (size_t unit = 0; unit < object->units.count; unit++)
        identity += sp_hash_mix(0, object->units.items[unit].id);
    return identity | 1;
}

bool sp_recording_is_identified(const struct sp_recording *recording)
{
    for (size_t object = 0; object < recording->objects.count; object++)
        if (sp_object_identity(&recording->objects.items[object]))
            return true;
    return false;
}

static int compare_identities(const void *left, const void *right)
{
    return SP_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void find_identities(struct marks *marks, const struct sp_recording *recording)
{
    bool has_probes = sp_recording_levels(recording) & SP_LEVEL_PROBES;
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        uint64_t identity = sp_object_identity(object);
        if (identity && (object->units.count || !has_probes))
            SP_ARRAY_PUSH(&marks->identities, identity);
    }
    SP_ARRAY_COMBINE(&marks->identities, compare_identities, NULL);
}

static bool is_same_version(const struct marks *left, const struct marks *right)
{
    const struct marks *few = left->identities.count < right->identities.count ? left : right;
    const struct marks *many = few == left ? right : left;
    for (size_t number = 0; number < few->identities.count; number++)
        if (!bsearch(&few->identities.items[number], many->identities.items, many->identities.count,
                     sizeof(uint64_t), compare_identities))
            return false;
    return few->identities.count > 0;
}

static int compare_newest_first(const void *left_item, const void *right_item)
{
    const struct marks *left = left_item;
    const struct marks *right = right_item;
    int order = SP_COMPARE(right->time, left->time);
    return order ? order : SP_COMPARE(right->recording, left->recording);
}

uint32_t *sp_profile_versions(const struct sp_profile *profile)
{
    size_t count = profile->recordings.count;
    struct marks *marks = SP_ALLOCATE(struct marks, count);
    for (uint32_t recording = 0; recording < count; recording++) {
        marks[recording].recording = recording;
        marks[recording].time = profile->recordings.items[recording].time;
        find_identities(&marks[recording], &profile->recordings.items[recording]);
    }
    sp_array_sort(marks, count, sizeof *marks, compare_newest_first);

    uint32_t *versions = SP_ALLOCATE(uint32_t, count);
    const struct marks **newest = SP_ALLOCATE(const struct marks *, count); /* of each version */
    uint32_t version_count = 0;
    for (size_t number = 0; number < count; number++) {
        uint32_t version = marks[number].identities.count ? 0 : version_count;
        while (version < version_count && !is_same_version(newest[version], &marks[number]))
            version++;
        if (version == version_count)
            newest[version_count++] = &marks[number];
        versions[marks[number].recording] = version;
    }
    for (size_t number = 0; number < count; number++)
        SP_ARRAY_DESTROY(&marks[number].identities);
    free((void *)newest);
    free(marks);
    return versions;
}
