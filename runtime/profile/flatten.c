#include "profile/flatten.h"

#include <string.h>

#include "base/count.h"
#include "io/file.h"
#include "profile/merge.h"
#include "profile/weight.h"

/* Counts that differ in any of these cannot be added up. */
static const uint32_t line_kinds =
    SP_LINES_LLVM_PROBES | SP_LINES_CONTEXTS | SP_LINES_MD5_NAMES | SP_LINES_FLOW_SENSITIVE;

/* A profile of one empty object, described like MODEL, which may be null. */
static struct sp_profile *new_folded(const struct sp_recording *recording,
                                     const struct sp_object *model)
{
    struct sp_profile *folded = sp_profile_new();
    struct sp_recording *only =
        sp_profile_add_recording(folded, recording ? recording->method : "",
                                 recording ? recording->source : SP_COUNTS_UNKNOWN);
    if (recording) {
        only->period = recording->period;
        only->time = recording->time;
        only->event = sp_arena_string(&folded->arena, recording->event);
    }
    sp_profile_add_object(folded, only, model ? model->name : "", model ? model->build_id : "");
    return folded;
}

static struct sp_object *object_of(struct sp_profile *folded)
{
    return &folded->recordings.items[0].objects.items[0];
}

static void add_sample_count(struct sp_profile *folded, const struct sp_recording *recording)
{
    uint64_t *sum = &folded->recordings.items[0].sample_count;
    *sum = sp_count_add(*sum, recording->sample_count);
}

/* The newest recording that has counts at LEVELS, or null. */
static const struct sp_recording *newest_with(const struct sp_profile *profile, uint32_t levels)
{
    const struct sp_recording *newest = NULL;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        if ((sp_recording_levels(recording) & levels) &&
            (!newest || recording->time >= newest->time))
            newest = recording;
    }
    return newest;
}

const struct sp_object *sp_recording_main_object(const struct sp_recording *recording,
                                                 uint32_t levels)
{
    const struct sp_object *best = NULL;
    uint64_t best_total = 0;
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        if (!(sp_object_levels(object) & levels))
            continue;
        uint64_t total = sp_object_total(object, levels);
        int order = best ? SP_COMPARE(object->units.count > 0, best->units.count > 0) : 1;
        if (order > 0 || (order == 0 && total > best_total)) {
            best = object;
            best_total = total;
        }
    }
    return best;
}

/* Lines */

struct line_folder {
    struct sp_profile *folded;
    bool is_for_gcc;
    bool has_mixed_kinds;
    size_t older_count; /* recordings left out */
};

static void add_lines(struct line_folder *folder, const struct sp_line_profile *lines,
                      uint64_t weight)
{
    struct sp_line_profile *sum = &object_of(folder->folded)->lines;
    if (!lines->functions.count)
        return;
    if (folder->is_for_gcc && (lines->flags & (SP_LINES_LLVM_PROBES | SP_LINES_MD5_NAMES)))
        return;
    if (sum->functions.count && ((sum->flags ^ lines->flags) & line_kinds))
        folder->has_mixed_kinds = true;
    sp_line_profile_append(sum, lines, weight, &folder->folded->arena);
}

static void add_symbols(struct sp_profile *folded, const struct sp_object *object)
{
    struct sp_object *sum = object_of(folded);
    sp_object_append(sum, object, 0, SP_WEIGHT_ONE, &folded->arena);
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        for (uint32_t place = 0; place < unit->function_count; place++)
            if (unit->functions[place].flags & SP_FUNCTION_EMITTED)
                SP_ARRAY_PUSH(&sum->symbols,
                              sp_arena_string(&folded->arena, unit->functions[place].shape.name));
    }
}

static void add_recording_lines(struct line_folder *folder, const struct sp_recording *recording)
{
    add_sample_count(folder->folded, recording);
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        if (!(sp_object_levels(object) & SP_LEVELS_SOURCE))
            continue;
        struct sp_line_profile derived = {0};
        sp_lines_from_probes(&derived, object);
        add_lines(folder, &derived, recording->weight);
        sp_line_profile_destroy(&derived);
        add_lines(folder, &object->lines, recording->weight);
        if (!folder->is_for_gcc)
            add_symbols(folder->folded, object);
    }
}

static void fold_lines(struct line_folder *folder, const struct sp_profile *profile)
{
    const struct sp_recording *newest = newest_with(profile, SP_LEVELS_SOURCE);
    folder->folded =
        new_folded(newest, newest ? sp_recording_main_object(newest, SP_LEVELS_SOURCE) : NULL);
    if (!newest)
        return;
    uint32_t *versions = sp_profile_versions(profile);
    uint32_t newest_version = versions[newest - profile->recordings.items];
    bool takes_unidentified = !folder->is_for_gcc || !sp_recording_is_identified(newest);
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        if (!(sp_recording_levels(recording) & SP_LEVELS_SOURCE))
            continue;
        if (versions[number] == newest_version ||
            (takes_unidentified && !sp_recording_is_identified(recording)))
            add_recording_lines(folder, recording);
        else
            folder->older_count++;
    }
    free(versions);
}

struct sp_profile *sp_profile_fold_lines(const struct sp_profile *profile,
                                         const struct sp_notes *notes, struct sp_error *error)
{
    struct line_folder folder = {0};
    fold_lines(&folder, profile);
    if (folder.has_mixed_kinds) {
        sp_error_set(error, "the inputs count different things (lines, clang's probes, contexts or "
                            "MD5 names) and cannot be added up; keep them in staleprof's own "
                            "format, which holds them side by side");
        sp_profile_free(folder.folded);
        return NULL;
    }
    if (folder.older_count)
        sp_notes_add(notes,
                     "dropped %zu older release%s: the format holds one version of a program",
                     folder.older_count, folder.older_count == 1 ? "" : "s");
    struct sp_object *object = object_of(folder.folded);
    if (sp_line_profile_join_namesakes(&object->lines))
        sp_notes_add(notes, "dropped the colder of functions with one name but different CFG "
                            "checksums");
    sp_object_normalise(object, &folder.folded->arena);
    return folder.folded;
}

struct sp_profile *sp_profile_fold_for_gcc(const struct sp_profile *profile)
{
    struct line_folder folder = {.is_for_gcc = true};
    fold_lines(&folder, profile);
    sp_line_profile_join_namesakes(&object_of(folder.folded)->lines);
    return folder.folded;
}

/* Machine levels */

/* Without build ids, a lone object is taken at the user's word, and others by their names. */
static bool is_same_build(const struct sp_object *object, bool is_alone,
                          const struct sp_object *model)
{
    if (object == model)
        return true;
    if (*object->build_id && *model->build_id)
        return strcmp(object->build_id, model->build_id) == 0;
    if (object->units.count && model->units.count &&
        sp_object_identity(object) != sp_object_identity(model))
        return false;
    return is_alone || strcmp(sp_file_base_name(object->name), sp_file_base_name(model->name)) == 0;
}

/* Why the counts of OBJECT cannot be added to those of MODEL, or null. */
static const char *conflict(const struct sp_recording *recording, const struct sp_object *object,
                            const struct sp_recording *newest, const struct sp_object *model,
                            uint32_t levels)
{
    levels &= sp_object_levels(object) & sp_object_levels(model);
    const char *cause = sp_object_conflict(object, model, levels);
    if (!cause && (levels & (SP_LEVEL_CODE | SP_LEVEL_OFFSETS)) &&
        (recording->source == SP_COUNTS_SAMPLED) != (newest->source == SP_COUNTS_SAMPLED))
        return "some count branches and some plain samples; use staleprof's own format";
    return cause;
}

struct sp_profile *sp_profile_fold_machine(const struct sp_profile *profile, uint32_t levels,
                                           uint32_t carried_levels, const struct sp_notes *notes,
                                           struct sp_error *error)
{
    const struct sp_recording *newest = newest_with(profile, levels);
    if (!newest) {
        sp_error_set(error, "there are no counts of machine code");
        return NULL;
    }
    const struct sp_object *model = sp_recording_main_object(newest, levels);
    struct sp_profile *folded = new_folded(newest, model);
    size_t other_count = 0;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t place = 0; place < recording->objects.count; place++) {
            const struct sp_object *object = &recording->objects.items[place];
            if (!(sp_object_levels(object) & levels))
                continue;
            if (!is_same_build(object, recording->objects.count == 1, model)) {
                other_count++;
                continue;
            }
            const char *cause = conflict(recording, object, newest, model, levels);
            if (cause) {
                sp_error_set(error, "the inputs cannot be added up: %s", cause);
                sp_profile_free(folded);
                return NULL;
            }
            add_sample_count(folded, recording);
            sp_object_append(object_of(folded), object, levels, recording->weight, &folded->arena);
            /* Probes cannot be scaled, so those of one weight alone go along. */
            if (recording->weight == newest->weight)
                sp_object_append(object_of(folded), object, carried_levels, SP_WEIGHT_ONE,
                                 &folded->arena);
        }
    }
    if (other_count)
        sp_notes_add(notes,
                     "kept %s and dropped %zu other object%s or build%s: the format holds one "
                     "binary; --binary chooses another",
                     *model->name ? model->name : "the newest build", other_count,
                     other_count == 1 ? "" : "s", other_count == 1 ? "" : "s");
    sp_object_normalise(object_of(folded), &folded->arena);
    return folded;
}
