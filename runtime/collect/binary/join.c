/* A converter that is given the wrong binary can write a profile all the same, and nobody notices
 * until the program gets slower.  So each step here is checked, and a failure gives the share of
 * the samples that got as far as that step. */
#include "collect/binary/join.h"

#include <string.h>

#include "base/count.h"
#include "base/memory.h"
#include "collect/advice.h"
#include "collect/binary/identify.h"
#include "collect/parameters.h"
#include "formats/perf/perf.h"

/* Selecting */

/* The binary that an object was recorded in. */
struct claim {
    struct sp_binary *binary; /* null if there is none */
    struct sp_placement placement;
};

struct selection {
    struct sp_profile *profile;
    struct sp_binaries *binaries;
    SP_ARRAY(struct claim) claims; /* for the objects of all recordings in turn */
    uint64_t everywhere;
    uint64_t claimed;
    bool has_any;
};

/* A library with probes that was loaded and never ran is worth keeping: it says just that. */
static bool is_idle(const struct sp_object *object, const struct sp_elf *elf)
{
    return object->units.count && !(sp_object_levels(object) & SP_LEVELS_MACHINE) &&
           sp_join_is_same_build(object, elf);
}

/* The same name goes first, since one build id may have been given to several binaries. */
static struct claim find_claim(const struct sp_binaries *binaries,
                               const struct sp_recording *recording, const struct sp_object *object)
{
    struct claim best = {0};
    for (size_t number = 0; number < binaries->list.count; number++) {
        struct claim claim = {.binary = &binaries->list.items[number]};
        const struct sp_elf *elf = claim.binary->elf;
        bool is_namesake =
            strcmp(sp_file_base_name(object->name), sp_file_base_name(sp_elf_path(elf))) == 0;
        if ((!best.binary || is_namesake) &&
            (sp_join_is_recording_of(recording, object, elf, &claim.placement) ||
             is_idle(object, elf)))
            best = claim;
    }
    return best;
}

static void find_claims(struct selection *selection)
{
    for (size_t number = 0; number < selection->profile->recordings.count; number++) {
        const struct sp_recording *recording = &selection->profile->recordings.items[number];
        for (size_t place = 0; place < recording->objects.count; place++) {
            const struct sp_object *object = &recording->objects.items[place];
            struct claim claim = find_claim(selection->binaries, recording, object);
            SP_ARRAY_PUSH(&selection->claims, claim);
            uint64_t recorded = sp_collect_recorded(&object->addresses);
            selection->everywhere = sp_count_add(selection->everywhere, recorded);
            if (!claim.binary)
                continue;
            claim.binary->is_used = true;
            claim.binary->was_raw |=
                recorded && !(object->units.count && object->addresses.ranges.count);
            selection->has_any |= sp_object_levels(object) & SP_LEVEL_ADDRESSES;
            selection->claimed = sp_count_add(selection->claimed, recorded);
        }
    }
}

static void remember_mistakes(const struct selection *selection, const char *name)
{
    for (size_t number = 0; number < selection->binaries->list.count; number++) {
        struct sp_binary *binary = &selection->binaries->list.items[number];
        if (binary->is_used || binary->mistake ||
            !sp_join_has_namesake(selection->profile, binary->elf))
            continue;
        struct sp_error error;
        sp_join_explain(selection->profile, name, binary->elf, &error);
        binary->mistake = sp_memory_format("%s", error.message);
    }
}

static bool explain(const struct selection *selection, const char *name, struct sp_error *error)
{
    const struct sp_binaries *binaries = selection->binaries;
    size_t nearest = binaries->list.count - 1;
    while (nearest && !sp_join_has_namesake(selection->profile, binaries->list.items[nearest].elf))
        nearest--;
    return sp_join_explain(selection->profile, name, binaries->list.items[nearest].elf, error);
}

static void adopt(struct sp_profile *profile, struct sp_object *object, struct claim claim)
{
    const struct sp_elf *elf = claim.binary->elf;
    sp_collect_place(&object->addresses, claim.placement, elf);
    if (!*object->name || sp_perf_is_anonymous(object->name))
        object->name = sp_arena_string(&profile->arena, sp_elf_path(elf));
    object->build_id = sp_arena_string(&profile->arena, sp_elf_build_id(elf));
}

/* Leaves one object for each binary, though part of its text may have run from a copy. */
static void keep_claimed(struct sp_profile *profile, struct sp_recording *recording,
                         struct claim *claims)
{
    struct sp_object *objects = recording->objects.items;
    size_t kept = 0;
    for (size_t number = 0; number < recording->objects.count; number++) {
        struct sp_object object = objects[number];
        struct claim claim = claims[number];
        if (claim.binary)
            adopt(profile, &object, claim);
        size_t twin = 0;
        while (twin < kept && claims[twin].binary != claim.binary)
            twin++;
        if (claim.binary && twin == kept) {
            claims[kept] = claim;
            objects[kept++] = object;
            continue;
        }
        if (claim.binary)
            sp_object_append(&objects[twin], &object, SP_LEVEL_ADDRESSES, SP_WEIGHT_ONE,
                             &profile->arena);
        sp_object_destroy(&object);
    }
    recording->objects.count = kept;
}

static void keep_recordings(struct selection *selection)
{
    struct sp_profile *profile = selection->profile;
    bool *is_kept = SP_ALLOCATE(bool, profile->recordings.count);
    for (size_t number = 0, first = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        size_t count = recording->objects.count;
        keep_claimed(profile, recording, selection->claims.items + first);
        is_kept[number] = sp_recording_levels(recording) & SP_LEVEL_ADDRESSES;
        first += count;
    }
    sp_profile_keep_recordings(profile, is_kept);
    free(is_kept);
    sp_profile_normalise(profile);
}

bool sp_join_select(struct sp_profile *profile, const char *name, struct sp_binaries *binaries,
                    const struct sp_notes *notes, struct sp_error *error)
{
    struct selection selection = {.profile = profile, .binaries = binaries};
    find_claims(&selection);
    if (selection.has_any) {
        remember_mistakes(&selection, name);
        keep_recordings(&selection);
    }
    SP_ARRAY_DESTROY(&selection.claims);
    if (!selection.has_any)
        return explain(&selection, name, error);
    double share = sp_count_percent(selection.claimed, selection.everywhere);
    if (selection.everywhere && share < UNREMARKABLE_MAPPED)
        sp_notes_add(notes, "%s: %.1f%% of the samples are in %s; the rest are left out", name,
                     share,
                     binaries->list.count == 1 ? sp_elf_path(binaries->list.items[0].elf)
                                               : "the named binaries");
    return true;
}

bool sp_join_check_unused(const struct sp_binaries *binaries, const struct sp_notes *notes,
                          struct sp_error *error)
{
    for (size_t number = 0; number < binaries->list.count; number++) {
        const struct sp_binary *binary = &binaries->list.items[number];
        if (!binary->is_used && binary->mistake)
            return SP_FAIL(error, "%s", binary->mistake);
        if (!binary->is_used)
            sp_notes_add(notes, "%s: 0%% of the samples are in it, so it is left out",
                         sp_elf_path(binary->elf));
    }
    return true;
}

/* Collecting */

/* Returns false if too few samples are in code with source, or else in functions, to go on.  Those
 * in the PLT are in neither, however the binary was built. */
static bool judge_share(const struct sp_collect_totals *totals, const struct sp_elf *elf,
                        bool needs_source, const struct sp_notes *notes, struct sp_error *error)
{
    uint64_t mapped =
        needs_source ? sp_count_add(totals->in_probes, totals->in_lines) : totals->in_functions;
    uint64_t recorded = sp_count_subtract(totals->recorded, totals->in_glue);
    if (totals->recorded && !recorded && !mapped)
        return SP_FAIL(error,
                       "%s: all its samples are in its PLT or start-up code; record a workload "
                       "that runs its functions",
                       sp_elf_path(elf));
    double share = sp_count_percent(mapped, recorded);
    if (!recorded || share >= UNREMARKABLE_MAPPED)
        return true;
    sp_error_set(error, "%s: only %.0f%% of its samples are in %s; %s", sp_elf_path(elf), share,
                 needs_source ? "code with line information or probes" : "functions with symbols",
                 sp_collect_remedy(elf, totals, needs_source));
    if (share >= LEAST_MAPPED)
        sp_notes_add(notes, "%s", error->message);
    return share >= LEAST_MAPPED;
}

static bool judge(const struct sp_collect_totals *totals, const struct sp_elf *elf, uint32_t levels,
                  const struct sp_notes *notes, struct sp_error *error)
{
    const char *path = sp_elf_path(elf);
    if (levels & SP_LEVEL_LINES)
        return judge_share(totals, elf, true, notes, error);
    if (!(levels & (SP_LEVEL_CODE | SP_LEVEL_OFFSETS)))
        return true;
    if (sp_elf_facts(elf)->is_debug_file)
        return SP_FAIL(error,
                       "%s: a debug file has no machine code; name its program too, with --binary",
                       path);
    if (!sp_elf_image(elf)->arch)
        return SP_FAIL(error,
                       "%s: machine blocks are known only for %s; choose a format of "
                       "source lines, such as the default",
                       path, sp_known_processors);
    return judge_share(totals, elf, false, notes, error);
}

static bool knows_order(const struct sp_function *function)
{
    for (uint32_t number = 0; number < function->context_count; number++) {
        struct sp_site_values values = function->contexts[number].values;
        for (size_t value = 0; value < values.count; value++) {
            if (values.items[value].kind != SP_VALUE_CALL_TARGET)
                return true;
        }
    }
    return false;
}

/* Whether its probes tell what only the order of bursts could, which the addresses have lost. */
static bool has_probes_from_bursts(const struct sp_object *object)
{
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        for (uint32_t function = 0; function < unit->function_count; function++) {
            if (knows_order(&unit->functions[function]))
                return true;
        }
    }
    return false;
}

static bool collect_keeping_order(struct sp_profile *profile, struct sp_object *object,
                                  const struct sp_binary *binary, uint32_t levels,
                                  struct sp_collect_totals *totals, struct sp_error *error)
{
    if (binary->was_raw || !has_probes_from_bursts(object))
        return sp_collect_levels(profile, object, binary->elf, levels, totals, error);
    __typeof__(object->units) units = object->units;
    object->units = (__typeof__(units)){0};
    bool is_collected = sp_collect_levels(profile, object, binary->elf, levels, totals, error);
    sp_object_drop_levels(object, SP_LEVEL_PROBES);
    object->units = units;
    return is_collected;
}

static bool collect_object(struct sp_profile *profile, struct sp_object *object,
                           const struct sp_binary *binary, uint32_t levels,
                           struct sp_collect_totals *sums, struct sp_error *error)
{
    struct sp_collect_totals totals;
    if (!collect_keeping_order(profile, object, binary, levels, &totals, error))
        return false;
    sums->recorded = sp_count_add(sums->recorded, totals.recorded);
    sums->in_functions = sp_count_add(sums->in_functions, totals.in_functions);
    sums->in_probes = sp_count_add(sums->in_probes, totals.in_probes);
    sums->in_lines = sp_count_add(sums->in_lines, totals.in_lines);
    sums->in_glue = sp_count_add(sums->in_glue, totals.in_glue);
    sums->has_mapped_code |= totals.has_mapped_code;
    sums->lacks_split_dwarf |= totals.lacks_split_dwarf;
    return true;
}

/* Recordings count as of one version of a program if the newest has the objects of the others.
 * These are, though one input may have run only one binary, and the next only another. */
static void complete_newest(struct sp_profile *profile, const struct sp_binaries *binaries)
{
    struct sp_recording *newest = &profile->recordings.items[profile->recordings.count - 1];
    for (size_t number = 0; number < binaries->list.count; number++) {
        const struct sp_binary *binary = &binaries->list.items[number];
        const char *build_id = sp_elf_build_id(binary->elf);
        bool is_missing = binary->is_used && *build_id;
        for (size_t place = 0; is_missing && place < newest->objects.count; place++)
            is_missing = strcmp(newest->objects.items[place].build_id, build_id) != 0;
        if (is_missing)
            sp_profile_add_object(profile, newest, sp_elf_path(binary->elf), build_id);
    }
}

/* A selected object bears the build id of its binary, which mostly spares a second test. */
static const struct sp_binary *binary_of(const struct sp_binaries *binaries,
                                         const struct sp_recording *recording,
                                         const struct sp_object *object)
{
    const struct sp_binary *only = NULL;
    for (size_t number = 0; number < binaries->list.count; number++) {
        const struct sp_binary *binary = &binaries->list.items[number];
        if (!binary->is_used || strcmp(object->build_id, sp_elf_build_id(binary->elf)) != 0)
            continue;
        const struct sp_binary *claimant =
            only ? find_claim(binaries, recording, object).binary : NULL;
        if (claimant)
            return claimant;
        only = binary;
    }
    return only;
}

/* One binary that cannot be used does not cost the others their counts. */
static bool judge_all(const struct sp_binaries *binaries, const struct sp_collect_totals *totals,
                      uint32_t levels, const struct sp_notes *notes, struct sp_error *error)
{
    bool is_any_usable = false;
    bool has_failure = false;
    for (size_t number = 0; number < binaries->list.count; number++) {
        const struct sp_binary *binary = &binaries->list.items[number];
        struct sp_error failure;
        if (!binary->is_used)
            continue;
        if (judge(&totals[number], binary->elf, levels, notes, &failure)) {
            is_any_usable |= totals[number].recorded > 0;
            continue;
        }
        if (has_failure)
            sp_notes_add(notes, "%s", error->message);
        *error = failure;
        has_failure = true;
    }
    if (has_failure && is_any_usable)
        sp_notes_add(notes, "%s", error->message);
    return !has_failure || is_any_usable;
}

bool sp_join_collect(struct sp_profile *profile, const struct sp_binaries *binaries,
                     uint32_t levels, enum sp_address_space space, const struct sp_notes *notes,
                     struct sp_error *error)
{
    struct sp_collect_totals *totals = SP_ALLOCATE(struct sp_collect_totals, binaries->list.count);
    bool is_collected = true;
    complete_newest(profile, binaries);
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t place = 0; is_collected && place < recording->objects.count; place++) {
            struct sp_object *object = &recording->objects.items[place];
            const struct sp_binary *binary = binary_of(binaries, recording, object);
            is_collected = collect_object(profile, object, binary, levels,
                                          &totals[binary - binaries->list.items], error);
            if (space != SP_ADDRESSES_VIRTUAL)
                sp_collect_locate(&object->addresses, binary->elf, space);
        }
    }
    sp_profile_normalise(profile);
    is_collected = is_collected && judge_all(binaries, totals, levels, notes, error);
    free(totals);
    return is_collected;
}
