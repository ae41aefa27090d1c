/* Recordings stay side by side, each with its weight, since counts on different CFGs cannot be
 * added.  Only recordings of one build, taken the same way and weighted alike, are folded into one;
 * that is exact, and keeps a profile of many runs small.
 *
 * The recordings are first sorted by time, weight and a hash of their contents.  All later steps
 * see that order alone, which is why the order of the inputs does not matter. */
#include "profile/merge.h"

#include <math.h>
#include <string.h>

#include "base/count.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/names.h"
#include "profile/codec.h"
#include "profile/events.h"

#define GREATEST_FACTOR 1e9

struct candidate {
    struct sp_recording recording; /* a shallow copy, with the weight that it will have */
    uint64_t hash;
};

/* The recordings of all inputs, oldest first. */
struct lineup {
    struct sp_profile view; /* owns only its array of shallow copies */
    uint32_t *versions;
};

uint64_t sp_weight_of(double factor)
{
    return factor > 0 && factor <= GREATEST_FACTOR ? (uint64_t)llround(factor * SP_WEIGHT_ONE) : 0;
}

static uint64_t hash_and_empty(uint64_t hash, struct sp_buffer *bytes)
{
    hash = sp_hash_mix(hash, sp_hash_bytes(bytes->bytes, bytes->size));
    bytes->size = 0;
    return hash;
}

static uint64_t hash_object(uint64_t hash, const struct sp_object *object, struct sp_buffer *bytes)
{
    sp_buffer_string(bytes, object->name);
    sp_buffer_string(bytes, object->build_id);
    for (size_t symbol = 0; symbol < object->symbols.count; symbol++)
        sp_buffer_string(bytes, object->symbols.items[symbol]);
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        sp_buffer_string(bytes, unit->path);
        sp_buffer_u64(bytes, unit->id);
        sp_buffer_u32(bytes, unit->fingerprint_version);
        for (uint32_t function = 0; function < unit->function_count; function++)
            sp_function_encode(bytes, &unit->functions[function], unit->id);
        hash = hash_and_empty(hash, bytes);
    }
    sp_buffer_u32(bytes, object->lines.flags);
    for (size_t function = 0; function < object->lines.functions.count; function++)
        sp_line_instance_encode(bytes, &object->lines.functions.items[function]);
    sp_machine_counts_encode(bytes, object);
    return hash_and_empty(hash, bytes);
}

static uint64_t hash_recording(const struct sp_recording *recording)
{
    struct sp_buffer bytes = {0};
    sp_recording_header_encode(&bytes, recording);
    uint64_t hash = hash_and_empty(0, &bytes);
    for (size_t object = 0; object < recording->objects.count; object++)
        hash = hash_object(hash, &recording->objects.items[object], &bytes);
    sp_buffer_destroy(&bytes);
    return hash;
}

static int compare_oldest_first(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item;
    const struct candidate *right = right_item;
    int order = SP_COMPARE(left->recording.time, right->recording.time);
    if (!order)
        order = SP_COMPARE(left->recording.weight, right->recording.weight);
    return order ? order : SP_COMPARE(left->hash, right->hash);
}

static void line_up(struct lineup *lineup, const struct sp_merge_input *inputs, size_t count)
{
    SP_ARRAY(struct candidate) candidates = {0};
    for (const struct sp_merge_input *input = inputs; input < inputs + count; input++) {
        for (size_t number = 0; number < input->profile->recordings.count; number++) {
            struct candidate *candidate = SP_ARRAY_ADD(&candidates);
            candidate->recording = input->profile->recordings.items[number];
            candidate->recording.weight =
                sp_count_scale(candidate->recording.weight, input->weight, SP_WEIGHT_ONE);
            candidate->hash = hash_recording(&candidate->recording);
        }
    }
    SP_ARRAY_SORT(&candidates, compare_oldest_first);
    for (size_t number = 0; number < candidates.count; number++)
        SP_ARRAY_PUSH(&lineup->view.recordings, candidates.items[number].recording);
    SP_ARRAY_DESTROY(&candidates);
    lineup->versions = sp_profile_versions(&lineup->view);
}

/* Ageing */

/* Null if there are not so many versions. */
static const struct sp_recording *newest_of_version(const struct lineup *lineup, uint32_t version)
{
    for (size_t number = lineup->view.recordings.count; number--;)
        if (lineup->versions[number] == version)
            return &lineup->view.recordings.items[number];
    return NULL;
}

/* Whether nothing but chance puts VERSION behind the one before it. */
static bool is_age_unknown(const struct lineup *lineup, uint32_t version)
{
    const struct sp_recording *older = newest_of_version(lineup, version);
    const struct sp_recording *newer = newest_of_version(lineup, version - 1);
    return older && !newer->time && newer->weight == older->weight;
}

static bool age(struct lineup *lineup, const struct sp_merge_options *options,
                const struct sp_notes *notes, struct sp_error *error)
{
    if ((options->keep && is_age_unknown(lineup, options->keep)) ||
        (options->decay && is_age_unknown(lineup, 1)))
        return SP_FAIL(error, "the inputs do not say when they were recorded, so their ages are "
                              "unknown; give the older ones a lower weight, as in 0.5,OLD");
    size_t dropped = 0;
    for (size_t number = 0; number < lineup->view.recordings.count; number++) {
        uint64_t *weight = &lineup->view.recordings.items[number].weight;
        uint32_t version = lineup->versions[number];
        if (options->decay && version)
            *weight = sp_count_scale(*weight, options->decay, SP_WEIGHT_ONE);
        if (options->keep && version >= options->keep)
            *weight = 0;
        dropped += !*weight;
    }
    if (dropped == lineup->view.recordings.count)
        return SP_FAIL(error, "no release is left with a weight of 0.000001 or more; give greater "
                              "weights");
    if (dropped)
        sp_notes_add(notes, "aged out %zu of %zu releases", dropped, lineup->view.recordings.count);
    return true;
}

/* Folding */

static bool is_taken_alike(const struct sp_recording *left, const struct sp_recording *right)
{
    return left->weight == right->weight && left->source == right->source &&
           strcmp(left->method, right->method) == 0 &&
           sp_compare_optional(left->event, right->event) == 0;
}

/* For two objects of one identity. */
static bool can_add_objects(const struct sp_object *sum, const struct sp_object *object)
{
    uint32_t levels = sp_object_levels(object);
    return strcmp(sum->build_id, object->build_id) == 0 && sp_object_levels(sum) == levels &&
           (*object->build_id || !(levels & ~(uint32_t)SP_LEVEL_PROBES)) &&
           !sp_object_conflict(sum, object, SP_LEVELS_ALL);
}

/* The object of RECORDING that was made from the same code as OBJECT, or null. */
static struct sp_object *twin_of(const struct sp_recording *recording,
                                 const struct sp_object *object)
{
    uint64_t identity = sp_object_identity(object);
    for (size_t number = 0; identity && number < recording->objects.count; number++)
        if (sp_object_identity(&recording->objects.items[number]) == identity)
            return &recording->objects.items[number];
    return NULL;
}

static bool can_fold(const struct sp_recording *sum, const struct sp_recording *recording)
{
    if (!is_taken_alike(sum, recording))
        return false;
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        const struct sp_object *twin = twin_of(sum, object);
        if (twin && !can_add_objects(twin, object))
            return false;
    }
    return true;
}

static void add_fact(struct sp_profile *merged, struct sp_recording *sum, struct sp_fact fact)
{
    for (size_t number = 0; number < sum->facts.count; number++) {
        struct sp_fact *known = &sum->facts.items[number];
        if (strcmp(known->name, fact.name) == 0) {
            known->count = sp_count_add(known->count, fact.count);
            return;
        }
    }
    fact.name = sp_arena_string(&merged->arena, fact.name);
    SP_ARRAY_PUSH(&sum->facts, fact);
}

/* The period becomes the mean over all samples. */
static void fold(struct sp_profile *merged, struct sp_recording *sum,
                 const struct sp_recording *recording)
{
    uint64_t sample_count = sp_count_add(sum->sample_count, recording->sample_count);
    if (sum->period != recording->period)
        sum->period =
            sp_count_add(sp_count_scale(sum->period, sum->sample_count, sample_count),
                         sp_count_scale(recording->period, recording->sample_count, sample_count));
    sum->sample_count = sample_count;
    for (size_t fact = 0; fact < recording->facts.count; fact++)
        add_fact(merged, sum, recording->facts.items[fact]);
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        struct sp_object *twin = twin_of(sum, object);
        if (!twin || !can_add_objects(twin, object))
            twin = sp_profile_add_object(merged, sum, object->name, object->build_id);
        sp_object_append(twin, object, SP_LEVELS_ALL, SP_WEIGHT_ONE, &merged->arena);
        sp_object_normalise(twin, &merged->arena);
    }
}

static void reverse_recordings(struct sp_profile *profile)
{
    struct sp_recording *recordings = profile->recordings.items;
    for (size_t low = 0, high = profile->recordings.count; low + 1 < high; low++, high--) {
        struct sp_recording swapped = recordings[low];
        recordings[low] = recordings[high - 1];
        recordings[high - 1] = swapped;
    }
}

/* Goes from the newest down, so a folded recording has the time and names of its newest part. */
static struct sp_profile *gather(const struct lineup *lineup)
{
    struct sp_profile *merged = sp_profile_new();
    uint32_t *merged_versions = SP_ALLOCATE(uint32_t, lineup->view.recordings.count);
    for (size_t number = lineup->view.recordings.count; number--;) {
        const struct sp_recording *recording = &lineup->view.recordings.items[number];
        if (!recording->weight)
            continue;
        size_t place = 0;
        while (place < merged->recordings.count &&
               !(merged_versions[place] == lineup->versions[number] &&
                 can_fold(&merged->recordings.items[place], recording)))
            place++;
        merged_versions[place] = lineup->versions[number];
        if (place < merged->recordings.count)
            fold(merged, &merged->recordings.items[place], recording);
        else
            sp_profile_append(merged, recording);
    }
    free(merged_versions);
    reverse_recordings(merged);
    return merged;
}

struct sp_profile *sp_profile_merge(const struct sp_merge_input *inputs, size_t count,
                                    const struct sp_merge_options *options,
                                    const struct sp_notes *notes, struct sp_error *error)
{
    struct lineup lineup = {0};
    line_up(&lineup, inputs, count);
    struct sp_profile *merged = age(&lineup, options, notes, error) ? gather(&lineup) : NULL;
    SP_ARRAY_DESTROY(&lineup.view.recordings);
    free(lineup.versions);
    if (merged)
        sp_events_keep_alike(merged, "the inputs", notes);
    return merged;
}
