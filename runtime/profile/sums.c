/* Counts on different CFGs cannot be added, so recordings stay side by side, unless they are of one
 * build, taken the same way and weighted alike.  Adding those is exact.
 *
 * A fleet is reduced in a tree of any shape, and the result must not depend on the shape.  So "of
 * one build" is an equivalence, and a sum is equivalent to its parts.  A recording is known by its
 * principal objects: those with probes or, failing these, the programs and the libraries that have
 * a good share of the counts.  A share that is on one side of the bound in two recordings is on
 * that side in their sum.  Other objects, such as the C libraries of differing hosts, are added
 * where they agree, and otherwise stand side by side.
 *
 * All else that a sum keeps is as indifferent to order: totals, the latest time, the first name.
 * Time is linear in the number of recordings.  Memory does not grow with it, but for objects that
 * nothing identifies. */
#include "profile/sums.h"

#include <string.h>

#include "base/count.h"
#include "base/memory.h"
#include "base/names.h"
#include "io/file.h"
#include "profile/codec.h"
#include "profile/merge.h"
#include "profile/weight.h"

enum {
    PRINCIPAL_PARTS = 10, /* a principal library has one part of the counts in so many; a guess */
    /* Each addition leaves a copy of its part in the arena, until the sum moves to a new one. */
    ADDITIONS_PER_ARENA = 4,
};

/* What is asked often of an object. */
struct member {
    uint64_t identity; /* zero if its counts can be added to no others */
    uint64_t total;
    bool is_principal;
};

struct sp_recording_sum {
    struct sp_profile *profile; /* of one recording */
    struct member *members;     /* by object */
    unsigned additions;
    /* Its lesser objects without an identity.  They pile up, and so stay out of the copying. */
    struct sp_profile *bystanders;
};

static struct sp_recording *recording_of(const struct sp_recording_sum *sum)
{
    return sum->profile->recordings.items;
}

/* Objects */

/* perf's names for the kernel and the like are in brackets. */
static bool is_library(const struct sp_object *object)
{
    const char *name = sp_file_base_name(object->name);
    return *name == '[' || strstr(name, ".so");
}

/* How far an object was joined to its binary. */
static unsigned stage_of(const struct sp_object *object)
{
    uint32_t levels = sp_object_levels(object);
    return levels & SP_LEVELS_SOURCE ? 2 : (levels & ~(uint32_t)SP_LEVEL_ADDRESSES) != 0;
}

/* Only probes are the same in all builds of one source. */
static uint64_t identity_of(const struct sp_object *object)
{
    bool is_known = *object->build_id || sp_object_levels(object) == SP_LEVEL_PROBES;
    return is_known ? sp_object_identity(object) : 0;
}

/* For two objects of one identity. */
static bool can_add(const struct sp_object *left, const struct sp_object *right)
{
    return strcmp(left->build_id, right->build_id) == 0 && stage_of(left) == stage_of(right) &&
           is_library(left) == is_library(right) && !sp_object_conflict(left, right, SP_LEVELS_ALL);
}

/* The number of the first of RECORDING's objects that OBJECT can be added to, or their count. */
static size_t find_twin(const struct sp_recording *recording, const struct member *members,
                        const struct sp_object *object, uint64_t identity)
{
    size_t number = identity ? 0 : recording->objects.count;
    while (number < recording->objects.count &&
           !(members[number].identity == identity &&
             can_add(&recording->objects.items[number], object)))
        number++;
    return number;
}

/* Counts by address are on one scale in all objects, unlike the others. */
static uint64_t total_of(const struct sp_object *object, uint32_t recording_levels)
{
    return sp_object_total(object, recording_levels & SP_LEVEL_ADDRESSES ? SP_LEVEL_ADDRESSES
                                                                         : SP_LEVELS_ALL);
}

/* The first of several twins stands for them all.  The caller frees the array. */
static struct member *describe(const struct sp_recording *recording)
{
    struct member *members = SP_ALLOCATE(struct member, recording->objects.count);
    uint32_t levels = sp_recording_levels(recording);
    uint64_t total = 0;
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        uint64_t identity = members[number].identity = identity_of(object);
        size_t first = SP_MIN(find_twin(recording, members, object, identity), number);
        uint64_t own = total_of(object, levels);
        sp_count_add_to(&members[first].total, own);
        sp_count_add_to(&total, own);
        members[first].is_principal =
            levels & SP_LEVEL_PROBES ? object->units.count > 0 : !is_library(object);
    }
    for (size_t number = 0; !(levels & SP_LEVEL_PROBES) && number < recording->objects.count;
         number++)
        members[number].is_principal |=
            members[number].total &&
            sp_count_multiply(members[number].total, PRINCIPAL_PARTS) >= total;
    return members;
}

/* Zero if one of them is not identified. */
static size_t count_principals(const struct sp_recording *recording, const struct member *members)
{
    size_t count = 0;
    for (size_t number = 0; number < recording->objects.count; number++) {
        if (members[number].is_principal && !members[number].identity)
            return 0;
        count += members[number].is_principal;
    }
    return count;
}

/* Recordings */

/* What follows a comma, such as the sampler's timer, makes no difference to the counts. */
static size_t method_length(const char *method)
{
    return strcspn(method, ",");
}

static bool is_taken_alike(const struct sp_recording *left, const struct sp_recording *right)
{
    size_t length = method_length(left->method);
    return left->source == right->source && length == method_length(right->method) &&
           strncmp(left->method, right->method, length) == 0 &&
           sp_compare_optional(left->event, right->event) == 0;
}

static bool belongs_to(const struct sp_recording_sum *sum, const struct sp_recording *recording,
                       const struct member *members, uint64_t weight)
{
    const struct sp_recording *known = recording_of(sum);
    if (known->weight != weight || !is_taken_alike(known, recording) ||
        count_principals(known, sum->members) != count_principals(recording, members))
        return false;
    for (size_t number = 0; number < recording->objects.count; number++) {
        if (!members[number].is_principal)
            continue;
        size_t twin = find_twin(known, sum->members, &recording->objects.items[number],
                                members[number].identity);
        if (twin == known->objects.count || !sum->members[twin].is_principal)
            return false;
    }
    return true;
}

/* The period becomes the mean over all samples. */
static void add_samples(struct sp_recording *sum, const struct sp_recording *recording)
{
    uint64_t count = sp_count_add(sum->sample_count, recording->sample_count);
    __uint128_t time = (__uint128_t)sum->period * sum->sample_count + sum->period_remainder +
                       (__uint128_t)recording->period * recording->sample_count +
                       recording->period_remainder;
    sum->period = count ? (uint64_t)(time / count) : SP_MAX(sum->period, recording->period);
    sum->period_remainder = count ? (uint64_t)(time % count) : 0;
    sum->sample_count = count;
}

static int compare_facts(const void *left, const void *right)
{
    return strcmp(((const struct sp_fact *)left)->name, ((const struct sp_fact *)right)->name);
}

static void add_fact(void *sum, const void *item)
{
    sp_count_add_to(&((struct sp_fact *)sum)->count, ((const struct sp_fact *)item)->count);
}

static void add_header(struct sp_profile *profile, const struct sp_recording *recording)
{
    struct sp_recording *sum = profile->recordings.items;
    if (strcmp(sum->method, recording->method) != 0)
        sum->method = sp_arena_substring(&profile->arena, sum->method, method_length(sum->method));
    sum->time = SP_MAX(sum->time, recording->time);
    sum->lacks_jump_erratum &= recording->lacks_jump_erratum;
    add_samples(sum, recording);
    sp_recipe_add(&sum->recipe, &recording->recipe, &profile->arena);
    for (size_t fact = 0; fact < recording->facts.count; fact++)
        sp_profile_add_fact(profile, sum, recording->facts.items[fact].name,
                            recording->facts.items[fact].count);
    SP_ARRAY_COMBINE(&sum->facts, compare_facts, add_fact);
}

static void copy_object(struct sp_profile *profile, const struct sp_object *object)
{
    struct sp_object *copy =
        sp_profile_add_object(profile, profile->recordings.items, object->name, object->build_id);
    sp_object_append(copy, object, SP_LEVELS_ALL, SP_WEIGHT_ONE, &profile->arena);
}

static void add_bystander(struct sp_recording_sum *sum, const struct sp_object *object)
{
    if (!sum->bystanders) {
        sum->bystanders = sp_profile_new();
        sp_profile_add_recording(sum->bystanders, "", recording_of(sum)->source);
    }
    copy_object(sum->bystanders, object);
}

static void take_in_bystanders(struct sp_recording_sum *sum)
{
    if (!sum->bystanders)
        return;
    const struct sp_recording *recording = sum->bystanders->recordings.items;
    for (size_t number = 0; number < recording->objects.count; number++)
        copy_object(sum->profile, &recording->objects.items[number]);
    sp_profile_free(sum->bystanders);
    sum->bystanders = NULL;
}

static void add_object(struct sp_recording_sum *sum, const struct sp_object *object,
                       struct member member)
{
    struct sp_arena *arena = &sum->profile->arena;
    struct sp_recording *known = recording_of(sum);
    size_t number = find_twin(known, sum->members, object, member.identity);
    bool is_new = number == known->objects.count;
    if (is_new) {
        sp_profile_add_object(sum->profile, known, object->name, object->build_id);
        sum->members = sp_memory_resize(sum->members, number + 1, sizeof member);
        sum->members[number] = member;
    }
    struct sp_object *twin = &known->objects.items[number];
    if (strcmp(object->name, twin->name) < 0)
        twin->name = sp_arena_string(arena, object->name);
    sp_object_append(twin, object, SP_LEVELS_ALL, SP_WEIGHT_ONE, arena);
    if (!is_new)
        sp_object_normalise(twin, arena);
}

static struct sp_recording_sum empty_sum(const struct sp_recording *model, uint64_t weight)
{
    struct sp_recording_sum sum = {.profile = sp_profile_new(),
                                   .members = SP_ALLOCATE(struct member, 0)};
    struct sp_recording *recording =
        sp_profile_add_recording(sum.profile, model->method, model->source);
    recording->lacks_jump_erratum = model->lacks_jump_erratum;
    recording->event = sp_arena_string(&sum.profile->arena, model->event);
    recording->weight = weight;
    return sum;
}

void sp_sums_add(struct sp_sums *sums, const struct sp_recording *recording, uint64_t weight)
{
    struct member *members = describe(recording);
    bool is_identified = count_principals(recording, members) > 0;
    size_t place = is_identified ? 0 : sums->list.count;
    while (place < sums->list.count &&
           !belongs_to(&sums->list.items[place], recording, members, weight))
        place++;
    if (place == sums->list.count)
        SP_ARRAY_PUSH(&sums->list, empty_sum(recording, weight));
    struct sp_recording_sum *sum = &sums->list.items[place];
    add_header(sum->profile, recording);
    for (size_t number = 0; number < recording->objects.count; number++) {
        if (members[number].identity || members[number].is_principal)
            add_object(sum, &recording->objects.items[number], members[number]);
        else
            add_bystander(sum, &recording->objects.items[number]);
    }
    free(members);
    if (++sum->additions % ADDITIONS_PER_ARENA == 0) {
        struct sp_profile *fresh = sp_profile_copy(sum->profile);
        sp_profile_free(sum->profile);
        sum->profile = fresh;
    }
}

/* The final order */

struct ranked_object {
    struct sp_object object;
    uint64_t total;
    uint64_t hash;
};

static int compare_busiest_first(const void *left_item, const void *right_item)
{
    const struct ranked_object *left = left_item;
    const struct ranked_object *right = right_item;
    int order = SP_COMPARE(right->total, left->total);
    return order ? order : SP_COMPARE(left->hash, right->hash);
}

const struct sp_recording *sp_sums_settle(struct sp_sums *sums, size_t number)
{
    struct sp_recording_sum *sum = &sums->list.items[number];
    take_in_bystanders(sum);
    struct sp_recording *recording = recording_of(sum);
    size_t count = recording->objects.count;
    uint32_t levels = sp_recording_levels(recording);
    struct ranked_object *ranked = SP_ALLOCATE(struct ranked_object, count);
    for (size_t place = 0; place < count; place++) {
        const struct sp_object *object = &recording->objects.items[place];
        ranked[place] =
            (struct ranked_object){*object, total_of(object, levels), sp_object_hash(object)};
    }
    sp_array_sort(ranked, count, sizeof *ranked, compare_busiest_first);
    for (size_t place = 0; place < count; place++)
        recording->objects.items[place] = ranked[place].object;
    free(ranked);
    free(sum->members);
    sum->members = describe(recording);
    return recording;
}

void sp_sums_destroy(struct sp_sums *sums)
{
    for (size_t number = 0; number < sums->list.count; number++) {
        sp_profile_free(sums->list.items[number].profile);
        sp_profile_free(sums->list.items[number].bystanders);
        free(sums->list.items[number].members);
    }
    SP_ARRAY_DESTROY(&sums->list);
    sums->has_weightless = false;
}
