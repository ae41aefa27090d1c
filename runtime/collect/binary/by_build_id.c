/* A sum of joined recordings is not what joining their sum would give, as each count is rounded.
 * So that merging does not depend on grouping, what was joined is not joined again, unless that
 * takes it from machine code to source. */
#include "collect/binary/by_build_id.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "collect/collect.h"
#include "elf/build_ids.h"
#include "profile/paths.h"

struct sp_elf *sp_elf_open_by_build_id(const char *build_id, struct sp_error *error)
{
    char *path = sp_build_id_find(build_id, SP_BUILD_BINARY, error);
    struct sp_elf *elf = path ? sp_elf_open(path, error) : NULL;
    if (elf && strcmp(sp_elf_build_id(elf), build_id) != 0) {
        sp_error_set(error, "%s: it lacks build id %s, under which it was found; remove it", path,
                     build_id);
        sp_elf_close(elf);
        elf = NULL;
    }
    free(path);
    return elf;
}

char *sp_object_find_binary(const struct sp_object *object)
{
    if (access(object->name, R_OK) == 0)
        return sp_memory_format("%s", object->name);
    struct sp_error ignored;
    char *path = sp_build_id_find(object->build_id, SP_BUILD_BINARY, &ignored);
    if (path || !*object->build_id ||
        strncmp(object->name, SP_HIDDEN_DIRECTORIES, strlen(SP_HIDDEN_DIRECTORIES)) != 0)
        return path;
    const char *name = sp_file_base_name(object->name);
    struct sp_arena arena = {0};
    char *rest = sp_arena_string(&arena, getenv("PATH"));
    for (const char *directory; !path && (directory = strsep(&rest, ":"));) {
        char *candidate = sp_memory_format("%s/%s", directory, name);
        path = sp_build_id_find_named(object->build_id, name, candidate);
        free(candidate);
    }
    sp_arena_destroy(&arena);
    return path ? path : sp_build_id_find_named(object->build_id, name, ".");
}

/* One with lines but no blocks was given names by another tool, and can do better. */
static bool is_wanting(const struct sp_object *object)
{
    uint32_t levels = sp_object_levels(object);
    bool is_joined = (levels & SP_LEVEL_LINES) && (levels & SP_LEVEL_CODE);
    return *object->build_id && (!levels || ((levels & SP_LEVEL_ADDRESSES) && !is_joined));
}

static bool is_better(const struct sp_object *joined, const struct sp_object *object)
{
    uint32_t levels = sp_object_levels(object);
    if (!levels)
        return joined->units.count > 0;
    return (sp_object_levels(joined) & SP_LEVELS_SOURCE) ||
           (levels == SP_LEVEL_ADDRESSES && sp_object_levels(joined));
}

/* Works on a copy, so that a failure leaves OBJECT as it was. */
static bool join_object(struct sp_profile *profile, struct sp_object *object,
                        const struct sp_elf *elf, struct sp_error *error)
{
    struct sp_object other = {.name = object->name, .build_id = object->build_id};
    sp_object_append(&other, object, SP_LEVEL_ADDRESSES | SP_LEVEL_OFFSETS, SP_WEIGHT_ONE,
                     &profile->arena);
    struct sp_object original = *object;
    *object = other;
    struct sp_collect_totals totals;
    bool is_collected = sp_collect_object(profile, object, elf, &totals, error);
    /* The exported names of a stripped library are no list of its functions. */
    if (!sp_elf_facts(elf)->has_symbol_table)
        SP_ARRAY_DESTROY(&object->symbols);
    if (is_collected && is_better(object, &original)) {
        sp_object_destroy(&original);
        sp_object_normalise(object, &profile->arena);
    } else {
        sp_object_destroy(object);
        *object = original;
    }
    return is_collected;
}

static void drop_idle_objects(struct sp_recording *recording)
{
    size_t kept = 0;
    for (size_t number = 0; number < recording->objects.count; number++) {
        if (sp_object_levels(&recording->objects.items[number]))
            recording->objects.items[kept++] = recording->objects.items[number];
        else
            sp_object_destroy(&recording->objects.items[number]);
    }
    recording->objects.count = kept;
}

static void join_recording(struct sp_profile *profile, struct sp_recording *recording,
                           const struct sp_notes *notes)
{
    for (size_t number = 0; number < recording->objects.count; number++) {
        struct sp_object *object = &recording->objects.items[number];
        if (!is_wanting(object))
            continue;
        struct sp_error error;
        struct sp_elf *elf = sp_elf_open_by_build_id(object->build_id, &error);
        bool is_joined = elf && join_object(profile, object, elf, &error);
        if (is_joined && sp_object_levels(object) && !(sp_object_levels(object) & SP_LEVELS_SOURCE))
            sp_notes_add(notes,
                         "%s: found the binary of build id %s, but neither a probe map nor "
                         "debug info for its samples",
                         object->name, object->build_id);
        else if (!is_joined && sp_object_levels(object))
            sp_notes_add(notes, "%s: %s", object->name, error.message);
        sp_elf_close(elf);
    }
    if (sp_recording_levels(recording) & SP_LEVEL_PROBES)
        drop_idle_objects(recording);
}

void sp_join_by_build_id(struct sp_profile *profile, const struct sp_notes *notes)
{
    if (!sp_build_ids_are_searched())
        return;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        if (!(sp_recording_levels(recording) & SP_LEVEL_PROBES))
            join_recording(profile, recording, notes);
    }
}
