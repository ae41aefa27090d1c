/* Merging takes one input at a time, and holds only the sums so far (sums.c).  At the end these are
 * sorted by time, weight and a hash of their contents, and aged.  So neither the order of the
 * inputs matters, nor whether some of them were merged beforehand. */
#include "profile/merge.h"

#include <math.h>

#include "base/count.h"
#include "base/hash.h"
#include "base/memory.h"
#include "profile/codec.h"
#include "profile/events.h"

#define GREATEST_FACTOR 1e9

struct candidate {
    const struct sp_recording *recording;
    uint64_t hash;
};

/* The sums, oldest first. */
struct lineup {
    struct sp_profile view; /* owns only its array of shallow copies */
    uint32_t *versions;
};

uint64_t sp_weight_of(double factor)
{
    return factor > 0 && factor <= GREATEST_FACTOR ? (uint64_t)llround(factor * SP_WEIGHT_ONE) : 0;
}

static uint64_t hash_recording(const struct sp_recording *recording)
{
    struct sp_buffer bytes = {0};
    sp_recording_header_encode(&bytes, recording);
    sp_recording_trailer_encode(&bytes, recording);
    uint64_t hash = sp_hash_bytes(bytes.bytes, bytes.size);
    sp_buffer_destroy(&bytes);
    for (size_t object = 0; object < recording->objects.count; object++)
        hash = sp_hash_mix(hash, sp_object_hash(&recording->objects.items[object]));
    return hash;
}

static int compare_oldest_first(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item;
    const struct candidate *right = right_item;
    int order = SP_COMPARE(left->recording->time, right->recording->time);
    if (!order)
        order = SP_COMPARE(left->recording->weight, right->recording->weight);
    return order ? order : SP_COMPARE(left->hash, right->hash);
}

static struct lineup line_up(struct sp_sums *sums)
{
    struct lineup lineup = {0};
    SP_ARRAY(struct candidate) candidates = {0};
    for (size_t number = 0; number < sums->list.count; number++) {
        const struct sp_recording *recording = sp_sums_settle(sums, number);
        SP_ARRAY_PUSH(&candidates, (struct candidate){recording, hash_recording(recording)});
    }
    SP_ARRAY_SORT(&candidates, compare_oldest_first);
    for (size_t number = 0; number < candidates.count; number++)
        SP_ARRAY_PUSH(&lineup.view.recordings, *candidates.items[number].recording);
    SP_ARRAY_DESTROY(&candidates);
    lineup.versions = sp_profile_versions(&lineup.view);
    return lineup;
}

static void destroy_lineup(struct lineup *lineup)
{
    SP_ARRAY_DESTROY(&lineup->view.recordings);
    free(lineup->versions);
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

/* Recordings that have come to weigh the same are now added up. */
static bool age_sums(struct sp_sums *sums, const struct sp_merge_options *options,
                     const struct sp_notes *notes, struct sp_error *error)
{
    struct lineup lineup = line_up(sums);
    struct sp_sums aged = {0};
    bool is_aged = age(&lineup, options, notes, error);
    for (size_t number = 0; is_aged && number < lineup.view.recordings.count; number++) {
        const struct sp_recording *recording = &lineup.view.recordings.items[number];
        if (recording->weight)
            sp_sums_add(&aged, recording, recording->weight);
    }
    destroy_lineup(&lineup);
    sp_sums_destroy(sums);
    *sums = aged;
    return is_aged;
}

void sp_merge_add(struct sp_sums *sums, const struct sp_profile *profile, uint64_t weight)
{
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        uint64_t product = sp_count_scale(recording->weight, weight, SP_WEIGHT_ONE);
        sums->has_weightless |= !product;
        sp_sums_add(sums, recording, product);
    }
}

struct sp_profile *sp_merge_finish(struct sp_sums *sums, const struct sp_merge_options *options,
                                   const struct sp_notes *notes, struct sp_error *error)
{
    bool needs_ageing =
        options->keep || options->decay || sums->has_weightless || !sums->list.count;
    if (needs_ageing && !age_sums(sums, options, notes, error))
        return NULL;
    struct lineup lineup = line_up(sums);
    struct sp_profile *merged = sp_profile_copy(&lineup.view);
    destroy_lineup(&lineup);
    sp_sums_destroy(sums);
    sp_events_keep_alike(merged, "the inputs", notes);
    return merged;
}

struct sp_profile *sp_profile_merge(const struct sp_merge_input *inputs, size_t count,
                                    const struct sp_merge_options *options,
                                    const struct sp_notes *notes, struct sp_error *error)
{
    struct sp_sums sums = {0};
    for (size_t number = 0; number < count; number++)
        sp_merge_add(&sums, inputs[number].profile, inputs[number].weight);
    return sp_merge_finish(&sums, options, notes, error);
}
