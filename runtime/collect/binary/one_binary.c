/* A converter that is given the wrong binary can write a profile all the same, and nobody notices
 * until the program gets slower.  So each step here is checked, and a failure gives the share of
 * the samples that got as far as that step. */
#include "collect/binary/one_binary.h"

#include <string.h>

#include "base/count.h"
#include "base/memory.h"
#include "collect/collect.h"
#include "collect/parameters.h"
#include "elf/debug_files.h"
#include "io/file.h"

static bool has_addresses(const struct sp_object *object)
{
    return sp_object_levels(object) & SP_LEVEL_ADDRESSES;
}

static bool has_same_name(const struct sp_object *object, const struct sp_elf *elf)
{
    return strcmp(sp_file_base_name(object->name), sp_file_base_name(sp_elf_path(elf))) == 0;
}

static bool knows_both_ids(const struct sp_object *object, const struct sp_elf *elf)
{
    return *object->build_id && *sp_elf_build_id(elf);
}

/* Whether both ids are known, and equal.  perf pads a short id with zeros, and cuts a long one, to
 * 20 bytes. */
static bool is_same_build(const struct sp_object *object, const struct sp_elf *elf)
{
    const char *id = sp_elf_build_id(elf);
    size_t common = SP_MIN(strlen(id), strlen(object->build_id));
    const char *rest = object->build_id + common;
    return common && strncmp(id, object->build_id, common) == 0 && !rest[strspn(rest, "0")] &&
           (!id[common] || common == 40);
}

static double best_agreement(const struct sp_object *object, const struct sp_elf *elf,
                             enum sp_address_space *space)
{
    static const enum sp_address_space spaces[] = {SP_ADDRESSES_VIRTUAL, SP_ADDRESSES_FILE_OFFSETS,
                                                   SP_ADDRESSES_TEXT_OFFSETS};
    *space = object->addresses.space;
    double best = sp_collect_agreement(&object->addresses, *space, elf);
    for (size_t number = 0; number < SP_COUNT_OF(spaces) && best < LEAST_AGREEMENT; number++) {
        double agreement = sp_collect_agreement(&object->addresses, spaces[number], elf);
        if (agreement > best) {
            best = agreement;
            *space = spaces[number];
        }
    }
    return best;
}

bool sp_join_is_recording_of(const struct sp_recording *recording, const struct sp_object *object,
                             const struct sp_elf *elf, enum sp_address_space *space)
{
    *space = object->addresses.space;
    if (!has_addresses(object) || knows_both_ids(object, elf))
        return has_addresses(object) && is_same_build(object, elf);
    if (!*object->name || has_same_name(object, elf))
        return best_agreement(object, elf, space) >=
               (object->code.functions.count ? PROVING_AGREEMENT : LEAST_AGREEMENT);
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *other = &recording->objects.items[number];
        if (has_same_name(other, elf) || is_same_build(other, elf))
            return false;
    }
    return sp_elf_image(elf)->arch && sp_collect_recorded(&object->addresses) >= PROVING_COUNT &&
           sp_collect_agreement(&object->addresses, *space, elf) >= PROVING_AGREEMENT;
}

struct census {
    uint64_t total;
    const struct sp_object *busiest;
    const struct sp_object *namesake;
};

static struct census take_census(const struct sp_profile *profile, const struct sp_elf *elf)
{
    struct census census = {0};
    uint64_t most = 0;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t place = 0; place < recording->objects.count; place++) {
            const struct sp_object *object = &recording->objects.items[place];
            uint64_t count = sp_collect_recorded(&object->addresses);
            census.total = sp_count_add(census.total, count);
            if (has_addresses(object) && (!census.busiest || count > most)) {
                census.busiest = object;
                most = count;
            }
            if (has_addresses(object) && (!*object->name || has_same_name(object, elf)))
                census.namesake = object;
        }
    }
    return census;
}

bool sp_join_explain(const struct sp_profile *profile, const char *name, const struct sp_elf *elf,
                     struct sp_error *error)
{
    struct census census = take_census(profile, elf);
    const char *path = sp_elf_path(elf);
    if (!census.busiest)
        return SP_FAIL(error,
                       "%s: holds no sampled addresses, so 0%% of it maps to %s; record again",
                       name, path);
    if (!census.namesake)
        return SP_FAIL(
            error, "%s: 0%% of the samples are in %s, and %.0f%% in %s; name the recorded binary",
            name, path,
            sp_count_percent(sp_collect_recorded(&census.busiest->addresses), census.total),
            census.busiest->name);
    if (knows_both_ids(census.namesake, elf))
        return SP_FAIL(error,
                       "%s: 0%% of the samples are in %s: it has build id %s, but the recorded "
                       "file had %s; name the very binary that was recorded",
                       name, path, sp_elf_build_id(elf), census.namesake->build_id);
    enum sp_address_space space;
    return SP_FAIL(error,
                   "%s: only %.0f%% of the samples agree with the code of %s, so they were "
                   "recorded in another build; name the very binary that was recorded",
                   name, best_agreement(census.namesake, elf, &space), path);
}

/* Returns whether any object is left. */
static bool keep_own_objects(struct sp_recording *recording, const struct sp_elf *elf)
{
    bool *is_kept = SP_ALLOCATE(bool, recording->objects.count);
    for (size_t number = 0; number < recording->objects.count; number++) {
        struct sp_object *object = &recording->objects.items[number];
        enum sp_address_space space;
        is_kept[number] = sp_join_is_recording_of(recording, object, elf, &space);
        object->addresses.space = space;
    }
    size_t kept = 0;
    for (size_t number = 0; number < recording->objects.count; number++) {
        if (is_kept[number])
            recording->objects.items[kept++] = recording->objects.items[number];
        else
            sp_object_destroy(&recording->objects.items[number]);
    }
    free(is_kept);
    recording->objects.count = kept;
    return kept;
}

static bool has_recording(const struct sp_profile *profile, const struct sp_elf *elf)
{
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        enum sp_address_space space;
        for (size_t object = 0; object < recording->objects.count; object++) {
            if (sp_join_is_recording_of(recording, &recording->objects.items[object], elf, &space))
                return true;
        }
    }
    return false;
}

static void keep_recordings(struct sp_profile *profile, const struct sp_elf *elf)
{
    size_t kept = 0;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        if (keep_own_objects(recording, elf)) {
            profile->recordings.items[kept++] = *recording;
        } else {
            SP_ARRAY_DESTROY(&recording->objects);
            SP_ARRAY_DESTROY(&recording->facts);
        }
    }
    profile->recordings.count = kept;
}

static bool collect_recording(struct sp_profile *profile, struct sp_recording *recording,
                              const struct sp_elf *elf, uint32_t levels,
                              struct sp_collect_totals *sums, struct sp_error *error)
{
    for (size_t number = 0; number < recording->objects.count; number++) {
        struct sp_object *object = &recording->objects.items[number];
        struct sp_collect_totals totals;
        if (!*object->name)
            object->name = sp_arena_string(&profile->arena, sp_elf_path(elf));
        if (!sp_collect_levels(profile, object, elf, levels, &totals, error))
            return false;
        sums->recorded = sp_count_add(sums->recorded, totals.recorded);
        sums->in_functions = sp_count_add(sums->in_functions, totals.in_functions);
        sums->in_probes = sp_count_add(sums->in_probes, totals.in_probes);
        sums->in_lines = sp_count_add(sums->in_lines, totals.in_lines);
    }
    return true;
}

/* Returns false if MAPPED is too small a part of RECORDED to go on. */
static bool judge_share(uint64_t mapped, uint64_t recorded, const char *path, const char *place,
                        const struct sp_notes *notes, struct sp_error *error)
{
    double share = sp_count_percent(mapped, recorded);
    if (!recorded || share >= UNREMARKABLE_MAPPED)
        return true;
    sp_error_set(error,
                 "%s: only %.0f%% of its samples are in %s; build it with -g or the plugin and "
                 "do not strip it, or name the directory of its debug file in %s",
                 path, share, place, SP_DEBUG_PATH_VARIABLE);
    if (share >= LEAST_MAPPED)
        sp_notes_add(notes, "%s", error->message);
    return share >= LEAST_MAPPED;
}

static bool judge(const struct sp_collect_totals *totals, const struct sp_elf *elf, uint32_t levels,
                  const struct sp_notes *notes, struct sp_error *error)
{
    const char *path = sp_elf_path(elf);
    if (levels & SP_LEVEL_LINES)
        return judge_share(sp_count_add(totals->in_probes, totals->in_lines), totals->recorded,
                           path, "code with line information or probes", notes, error);
    if (!(levels & (SP_LEVEL_CODE | SP_LEVEL_OFFSETS)))
        return true;
    if (!sp_elf_image(elf)->arch)
        return SP_FAIL(error,
                       "%s: machine blocks are known only for %s; choose a format of "
                       "source lines, such as the default",
                       path, sp_known_processors);
    return judge_share(totals->in_functions, totals->recorded, path, "functions with symbols",
                       notes, error);
}

bool sp_join_profile(struct sp_profile *profile, const char *name, const struct sp_elf *elf,
                     uint32_t levels, const struct sp_notes *notes, struct sp_error *error)
{
    if (!has_recording(profile, elf))
        return sp_join_explain(profile, name, elf, error);
    uint64_t everywhere = take_census(profile, elf).total;
    keep_recordings(profile, elf);
    struct sp_collect_totals totals = {0};
    for (size_t recording = 0; recording < profile->recordings.count; recording++) {
        if (!collect_recording(profile, &profile->recordings.items[recording], elf, levels, &totals,
                               error))
            return false;
    }
    double share = sp_count_percent(totals.recorded, everywhere);
    if (everywhere && share < UNREMARKABLE_MAPPED)
        sp_notes_add(notes, "%s: %.1f%% of the samples are in %s; the rest are left out", name,
                     share, sp_elf_path(elf));
    sp_profile_normalise(profile);
    return judge(&totals, elf, levels, notes, error);
}
