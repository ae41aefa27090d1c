/* A build id names a link, not a layout: patchelf keeps the id and moves the code within the file,
 * and a build can be given any id.  So ids and names only say which binary to try, and the code
 * decides. */
#include "collect/binary/identify.h"

#include <string.h>

#include "base/count.h"
#include "base/memory.h"
#include "collect/binary/agreement.h"
#include "collect/collect.h"
#include "collect/parameters.h"
#include "formats/io.h"
#include "formats/perf/perf.h"
#include "io/file.h"

struct fit {
    struct sp_placement placement;
    double agreement;
};

static bool has_addresses(const struct sp_object *object)
{
    return sp_object_levels(object) & SP_LEVEL_ADDRESSES;
}

static bool is_kernel(const struct sp_object *object)
{
    return strcmp(object->name, SP_PERF_KERNEL_PATH) == 0;
}

static bool has_same_name(const struct sp_object *object, const struct sp_elf *elf)
{
    if (is_kernel(object))
        return sp_elf_facts(elf)->text_page > INT64_MAX;
    const char *recorded = sp_file_base_name(object->name);
    const char *given = sp_file_base_name(sp_elf_path(elf));
    if (strcmp(recorded, given) == 0)
        return true;
    /* perf often records no build ids, and then "app.debug" has only its name to go by. */
    size_t length = strlen(recorded);
    return sp_elf_facts(elf)->is_debug_file && strncmp(recorded, given, length) == 0 &&
           strrchr(given, '.') == given + length;
}

bool sp_join_knows_both_ids(const struct sp_object *object, const struct sp_elf *elf)
{
    return *object->build_id && *sp_elf_build_id(elf);
}

/* perf pads a short id with zeros, and cuts a long one, to 20 bytes. */
bool sp_join_is_same_build(const struct sp_object *object, const struct sp_elf *elf)
{
    const char *id = sp_elf_build_id(elf);
    size_t common = SP_MIN(strlen(id), strlen(object->build_id));
    const char *rest = object->build_id + common;
    return common && strncmp(id, object->build_id, common) == 0 && !rest[strspn(rest, "0")] &&
           (!id[common] || common >= 40);
}

static uint64_t code_bias(const struct sp_elf *elf)
{
    uint64_t start = sp_elf_facts(elf)->code_start;
    uint64_t offset = 0;
    sp_elf_address_to_offset(elf, start, &offset);
    return start - offset;
}

/* File offsets are those of the file that ran.  If that is still there, it tells their addresses.
 */
static void ask_recorded_file(const struct sp_object *object, const struct sp_elf *elf,
                              struct sp_placement *placement)
{
    if (strcmp(object->name, sp_elf_path(elf)) == 0 || !sp_is_elf_file(object->name))
        return;
    struct sp_error ignored;
    struct sp_elf *recorded = sp_elf_open(object->name, &ignored);
    if (recorded && *sp_elf_build_id(elf) &&
        strcmp(sp_elf_build_id(recorded), sp_elf_build_id(elf)) == 0 &&
        code_bias(recorded) != code_bias(elf))
        *placement = (struct sp_placement){SP_ADDRESSES_VIRTUAL, code_bias(recorded)};
    sp_elf_close(recorded);
}

static struct sp_placement stated_placement(const struct sp_object *object,
                                            const struct sp_elf *elf)
{
    struct sp_placement placement = {.space = object->addresses.space};
    uint64_t text;
    if (placement.space == SP_ADDRESSES_FILE_OFFSETS)
        ask_recorded_file(object, elf, &placement);
    else if (placement.space == SP_ADDRESSES_TEXT_OFFSETS && is_kernel(object) &&
             sp_elf_symbol_address(elf, "_text", &text))
        placement = (struct sp_placement){SP_ADDRESSES_VIRTUAL, text};
    return placement;
}

static struct fit fit_at(const struct sp_object *object, const struct sp_elf *elf,
                         struct sp_placement placement)
{
    return (struct fit){placement, sp_collect_agreement(&object->addresses, placement, elf)};
}

static void prefer(struct fit *best, struct fit other)
{
    if (other.agreement > best->agreement)
        *best = other;
}

static struct fit best_fit(const struct sp_object *object, const struct sp_elf *elf)
{
    static const enum sp_address_space spaces[] = {SP_ADDRESSES_VIRTUAL, SP_ADDRESSES_FILE_OFFSETS,
                                                   SP_ADDRESSES_TEXT_OFFSETS};
    struct fit best = fit_at(object, elf, stated_placement(object, elf));
    /* Lists of addresses, which have no ids, do not always state their space. */
    for (size_t number = 0;
         !*object->build_id && number < SP_COUNT_OF(spaces) && best.agreement < LEAST_AGREEMENT;
         number++)
        prefer(&best, fit_at(object, elf, (struct sp_placement){.space = spaces[number]}));
    bool has_traces = object->addresses.branches.count;
    struct sp_placement moved;
    if (best.agreement < (has_traces ? LEAST_AGREEMENT : PROVING_AGREEMENT) &&
        sp_collect_find_placement(&object->addresses, elf, &moved))
        prefer(&best, fit_at(object, elf, moved));
    return best;
}

/* Hashes find the code in any build, so addresses are preferred to them only on proof. */
static bool needs_proof(const struct sp_object *object, const struct sp_elf *elf)
{
    return object->code.functions.count && !sp_join_is_same_build(object, elf);
}

static bool lacks_proof(const struct sp_object *object, const struct sp_elf *elf)
{
    return needs_proof(object, elf) && sp_elf_image(elf)->arch &&
           !sp_collect_can_prove(&object->addresses, elf);
}

static double needed_agreement(const struct sp_object *object, const struct sp_elf *elf)
{
    if (is_kernel(object) && sp_join_is_same_build(object, elf))
        return LEAST_KERNEL_AGREEMENT;
    return needs_proof(object, elf) ? PROVING_AGREEMENT : LEAST_AGREEMENT;
}

static uint64_t recorded_in(const struct sp_recording *recording)
{
    uint64_t total = 0;
    for (size_t number = 0; number < recording->objects.count; number++)
        total =
            sp_count_add(total, sp_collect_recorded(&recording->objects.items[number].addresses));
    return total;
}

/* perf, attached to a server that has already copied its text to huge pages, sees no file there. */
static bool is_copied_text(const struct sp_recording *recording, const struct sp_object *object,
                           const struct sp_elf *elf, struct sp_placement *placement)
{
    return sp_count_percent(sp_collect_recorded(&object->addresses), recorded_in(recording)) >=
               LEAST_ANONYMOUS &&
           sp_collect_find_placement(&object->addresses, elf, placement) &&
           sp_collect_agreement(&object->addresses, *placement, elf) >= LEAST_AGREEMENT;
}

static bool is_renamed(const struct sp_recording *recording, const struct sp_object *object,
                       const struct sp_elf *elf, struct sp_placement placement)
{
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *other = &recording->objects.items[number];
        if (has_same_name(other, elf) || sp_join_is_same_build(other, elf))
            return false;
    }
    return sp_collect_can_prove(&object->addresses, elf) &&
           sp_collect_recorded(&object->addresses) >= PROVING_COUNT &&
           sp_collect_agreement(&object->addresses, placement, elf) >= PROVING_AGREEMENT;
}

static bool is_namesake(const struct sp_object *object, const struct sp_elf *elf)
{
    return has_addresses(object) &&
           (!*object->name || has_same_name(object, elf) || sp_join_is_same_build(object, elf));
}

/* A trace may end on a branch into a file.  That leaves nothing to test against its code. */
static bool was_only_entered(const struct sp_address_profile *addresses)
{
    for (size_t number = 0; number < addresses->branches.count; number++)
        if (addresses->branches.items[number].from != SP_ADDRESS_OUTSIDE)
            return false;
    return !addresses->ranges.count && !addresses->samples.count;
}

bool sp_join_is_recording_of(const struct sp_recording *recording, const struct sp_object *object,
                             const struct sp_elf *elf, struct sp_placement *placement)
{
    *placement = (struct sp_placement){.space = object->addresses.space};
    if (!has_addresses(object) ||
        (sp_join_knows_both_ids(object, elf) && !sp_join_is_same_build(object, elf)))
        return false;
    if (is_namesake(object, elf)) {
        struct fit fit = best_fit(object, elf);
        *placement = fit.placement;
        if (sp_join_is_same_build(object, elf) && was_only_entered(&object->addresses))
            return true;
        return fit.agreement >= needed_agreement(object, elf) && !lacks_proof(object, elf);
    }
    if (sp_perf_is_anonymous(object->name) && !*object->build_id)
        return is_copied_text(recording, object, elf, placement);
    return is_renamed(recording, object, elf, *placement);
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
            if (is_namesake(object, elf))
                census.namesake = object;
        }
    }
    return census;
}

bool sp_join_has_namesake(const struct sp_profile *profile, const struct sp_elf *elf)
{
    const struct sp_object *namesake = take_census(profile, elf).namesake;
    return namesake && *namesake->name;
}

/* Linux loads position-independent files far above any address that they were linked for. */
static bool lacks_mappings(const struct sp_object *object, const struct sp_elf *elf)
{
    const struct sp_address_profile *addresses = &object->addresses;
    uint64_t lowest = addresses->samples.count  ? addresses->samples.items[0].address
                      : addresses->ranges.count ? addresses->ranges.items[0].first
                                                : 0;
    return !*object->name && lowest > UINT32_MAX && sp_elf_image(elf)->header.e_type == ET_DYN;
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
    if (lacks_mappings(census.namesake, elf))
        return SP_FAIL(error,
                       "%s: does not say where %s was loaded, so 0%% of the samples are in it; "
                       "give perf.data itself, or add --show-mmap-events to 'perf script'",
                       name, path);
    if (sp_collect_is_of_other_processor(&census.namesake->addresses, elf))
        return SP_FAIL(error,
                       "%s: 0%% of the samples are in %s: it is for %s, but they were recorded on "
                       "another processor; name the very binary that was recorded, and give the "
                       "converted profile to the compiler of any target",
                       name, path, sp_elf_image(elf)->arch->name);
    if (sp_join_knows_both_ids(census.namesake, elf) &&
        !sp_join_is_same_build(census.namesake, elf))
        return SP_FAIL(error,
                       "%s: 0%% of the samples are in %s: it has build id %s, but the recorded "
                       "file had %s; name the very binary that was recorded",
                       name, path, sp_elf_build_id(elf), census.namesake->build_id);
    if (lacks_proof(census.namesake, elf))
        return SP_FAIL(error,
                       "%s: without build ids, its plain samples cannot be shown to be of %s; "
                       "convert the recording itself, or link with --build-id and record again",
                       name, path);
    return SP_FAIL(error,
                   "%s: only %.0f%% of the samples agree with the code of %s, so they were "
                   "recorded in another build%s; name the very binary that was recorded",
                   name, best_fit(census.namesake, elf).agreement, path,
                   sp_join_is_same_build(census.namesake, elf)
                       ? " or an edited copy, though the build ids are equal"
                       : "");
}
