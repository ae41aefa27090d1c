/* Pairs today's functions with those of a recording.
 *
 * The matcher chooses among the functions of the old unit and, for each name that this lacks, the
 * likeliest function of another unit.  Then the copies are added: an inline function or template
 * was one function, however many units held it, and a function that has moved may have been linked
 * into several objects. */
#include <string.h>

#include "apply/source/by_probes.h"
#include "base/hash.h"
#include "profile/weight.h"
#include "symbol/names.h"

struct candidates {
    SP_ARRAY(struct sp_match_candidate) list;
    SP_ARRAY(uint32_t) numbers;
    struct sp_index places; /* by number */
    struct sp_index names;  /* the plain names of the old unit */
};

static const struct sp_store_unit *unit_of(const struct sp_apply_recording *recording,
                                           uint32_t number)
{
    const struct sp_store *store = recording->apply->store;
    return sp_store_unit(store, sp_store_unit_of(store, number));
}

static bool is_in_own_unit(const struct sp_apply_recording *recording, uint32_t number)
{
    uint32_t unit = sp_store_unit_of(recording->apply->store, number);
    for (size_t place = 0; place < recording->units.count; place++) {
        if (recording->units.items[place] == unit)
            return true;
    }
    return false;
}

static void add_candidate(struct sp_apply_recording *recording, struct candidates *candidates,
                          uint32_t number, bool is_foreign)
{
    const struct sp_function *old = sp_store_function(recording->apply->store, number);
    uint32_t next = (uint32_t)candidates->list.count;
    if (!old || sp_index_intern(&candidates->places, number, next) != next)
        return;
    SP_ARRAY_PUSH(&candidates->list, (struct sp_match_candidate){.shape = &old->shape,
                                                                 .body_hash = old->body_hash,
                                                                 .is_foreign = is_foreign});
    SP_ARRAY_PUSH(&candidates->numbers, number);
    if (!is_foreign)
        sp_index_set(&candidates->names, sp_symbol_plain_hash(old->shape.name), next);
}

/* Namesakes abound among static functions and "main", so those must also look alike. */
static bool name_is_proof(const struct sp_shape *old, const struct sp_shape *shape)
{
    if (old->flags & shape->flags & SP_SHAPE_IN_HEADER &&
        sp_apply_same_stem(old->file, shape->file))
        return true;
    return !((old->flags | shape->flags) & SP_SHAPE_LOCAL) && strcmp(shape->name, "main") != 0;
}

static uint32_t likeliest_namesake(const struct sp_apply_recording *recording, uint32_t function)
{
    uint32_t enough = 10 * NAMESAKE_PERCENT;
    const struct sp_shape *shape = &recording->apply->request.functions[function];
    struct sp_store_numbers numbers =
        sp_apply_recording_find(recording, SP_KEY_PLAIN_NAME, sp_symbol_plain_hash(shape->name));
    uint32_t best = SP_NONE;
    uint32_t best_score = enough - 1;
    for (uint32_t place = 0; place < SP_MIN(numbers.count, RIVAL_LIMIT); place++) {
        const struct sp_function *old =
            sp_store_function(recording->apply->store, numbers.items[place]);
        if (!old)
            continue;
        if (old->shape.flags & shape->flags & SP_SHAPE_SHARED)
            return numbers.items[place];
        bool is_equal = old->body_hash == recording->today[function].body_hash;
        uint32_t score = is_equal ? 1000 + 1 : sp_similarity_of_shapes(&old->shape, shape);
        score += name_is_proof(&old->shape, shape) ? enough : 0;
        if (score > best_score) {
            best = numbers.items[place];
            best_score = score;
        }
    }
    return best;
}

/* A function that was both moved and renamed is known by its body, if no other had that body. */
static uint32_t only_equal_body(const struct sp_apply_recording *recording, uint32_t function)
{
    const struct sp_shape *shape = &recording->apply->request.functions[function];
    if (shape->flags & SP_SHAPE_SHARED || sp_shape_size(shape) < DISTINCTIVE_SIZE)
        return SP_NONE;
    struct sp_store_numbers numbers =
        sp_apply_recording_find(recording, SP_KEY_BODY, recording->today[function].body_hash);
    for (uint32_t place = 1; place < numbers.count; place++) {
        const struct sp_store_unit *first = unit_of(recording, numbers.items[0]);
        const struct sp_store_unit *other = unit_of(recording, numbers.items[place]);
        if (other == first || other->id != first->id)
            return SP_NONE;
    }
    return numbers.count ? numbers.items[0] : SP_NONE;
}

static void add_foreign_candidates(struct sp_apply_recording *recording,
                                   struct candidates *candidates)
{
    const struct sp_apply_request *request = &recording->apply->request;
    for (uint32_t function = 0; function < request->function_count; function++) {
        uint64_t name = sp_symbol_plain_hash(request->functions[function].name);
        if (sp_index_find(&candidates->names, name) != SP_NONE)
            continue;
        uint32_t number = likeliest_namesake(recording, function);
        if (number == SP_NONE)
            number = only_equal_body(recording, function);
        if (number != SP_NONE && !is_in_own_unit(recording, number))
            add_candidate(recording, candidates, number, true);
    }
}

static void add_pair(struct sp_apply_recording *recording, uint32_t function, uint32_t number,
                     enum sp_function_method method, bool is_foreign)
{
    const struct sp_store_unit *unit = unit_of(recording, number);
    SP_ARRAY_PUSH(&recording->pairs,
                  (struct sp_apply_pair){
                      .function = function,
                      .number = number,
                      .object = unit->object,
                      .old = sp_store_function(recording->apply->store, number),
                      .method = method,
                      .is_foreign = is_foreign,
                      .is_incomparable = unit->fingerprint_version != SP_FINGERPRINT_VERSION,
                  });
}

static void add_leftover(struct sp_apply_recording *recording, uint32_t number)
{
    const struct sp_function *old = sp_store_function(recording->apply->store, number);
    uint64_t work = sp_function_work(old);
    /* Other units may go on using what a header defines. */
    if (!work && old->shape.flags & (SP_SHAPE_SHARED | SP_SHAPE_IN_HEADER))
        return;
    SP_ARRAY_PUSH(&recording->apply->leftovers,
                  (struct sp_outcome_old){unit_of(recording, number)->object, number, work,
                                          old->shape.name, old->shape.file});
}

static void pair_with_unit(struct sp_apply_recording *recording, uint32_t unit_number,
                           bool looks_abroad)
{
    const struct sp_apply_request *request = &recording->apply->request;
    struct candidates candidates = {0};
    if (unit_number != SP_NONE) {
        const struct sp_store_unit *unit = sp_store_unit(recording->apply->store, unit_number);
        for (uint32_t place = 0; place < unit->function_count; place++)
            add_candidate(recording, &candidates, unit->first_function + place, false);
    }
    if (looks_abroad)
        add_foreign_candidates(recording, &candidates);

    const struct sp_function_match *matches =
        sp_match_functions(&sp_unit_passes, candidates.list.items, (uint32_t)candidates.list.count,
                           recording->today, request->function_count, &recording->arena);
    bool *is_taken = SP_ARENA_NEW(&recording->arena, bool, candidates.list.count);
    for (uint32_t function = 0; function < request->function_count; function++) {
        uint32_t place = matches[function].old_function;
        if (place >= candidates.list.count || !request->functions[function].block_count)
            continue;
        is_taken[place] = true;
        add_pair(recording, function, candidates.numbers.items[place], matches[function].method,
                 candidates.list.items[place].is_foreign);
    }
    for (size_t place = 0; place < candidates.list.count; place++) {
        if (!is_taken[place] && !candidates.list.items[place].is_foreign)
            add_leftover(recording, candidates.numbers.items[place]);
    }
    SP_ARRAY_DESTROY(&candidates.list);
    SP_ARRAY_DESTROY(&candidates.numbers);
    sp_index_destroy(&candidates.places);
    sp_index_destroy(&candidates.names);
}

static bool is_copy(const struct sp_apply_recording *recording, const struct sp_apply_pair *pair,
                    uint32_t number)
{
    const struct sp_function *old = sp_store_function(recording->apply->store, number);
    if (!old || strcmp(old->shape.name, pair->old->shape.name) != 0)
        return false;
    if (pair->old->shape.flags & SP_SHAPE_SHARED)
        return !(old->shape.flags & SP_SHAPE_LOCAL);
    return old->id == pair->old->id ||
           (old->shape.flags & SP_SHAPE_IN_HEADER && old->body_hash == pair->old->body_hash);
}

/* A template may have a copy in each of thousands of units.  Of those without samples, only the
 * ones are decoded that tell something new about their object. */
static void add_copies(struct sp_apply_recording *recording, struct sp_apply_pair pair)
{
    if (!pair.is_foreign && !(pair.old->shape.flags & SP_SHAPE_SHARED))
        return;
    struct sp_store_numbers numbers = sp_apply_recording_find(
        recording, SP_KEY_PLAIN_NAME, sp_symbol_plain_hash(pair.old->shape.name));
    uint32_t object = SP_NONE;
    uint32_t known_flags = 0;
    for (uint32_t place = 0; place < numbers.count; place++) {
        uint32_t number = numbers.items[place];
        uint32_t flags = sp_store_function_flags(recording->apply->store, number);
        if (!flags || number == pair.number)
            continue;
        if (unit_of(recording, number)->object != object) {
            object = unit_of(recording, number)->object;
            known_flags = 0;
        }
        if ((flags & SP_STORE_SAMPLED || flags & ~known_flags) &&
            is_copy(recording, &pair, number)) {
            add_pair(recording, pair.function, number, pair.method, pair.is_foreign);
            known_flags |= flags;
        }
    }
}

static int compare_pairs(const void *left_item, const void *right_item)
{
    const struct sp_apply_pair *left = left_item;
    const struct sp_apply_pair *right = right_item;
    if (left->function != right->function)
        return SP_COMPARE(left->function, right->function);
    return SP_COMPARE(left->number, right->number);
}

void sp_apply_pair_functions(struct sp_apply_recording *recording)
{
    if (!recording->units.count)
        pair_with_unit(recording, SP_NONE, true);
    for (size_t place = 0; place < recording->units.count; place++)
        pair_with_unit(recording, recording->units.items[place], place == 0);

    const bool *is_settled = recording->apply->request.is_settled;
    for (size_t place = 0, count = recording->pairs.count; place < count; place++) {
        struct sp_apply_pair pair = recording->pairs.items[place];
        if (recording->is_paired[pair.function])
            continue;
        recording->is_paired[pair.function] = true;
        sp_index_set(&recording->new_names, sp_hash_string(pair.old->shape.name), pair.function);
        if (!is_settled || !is_settled[pair.function])
            add_copies(recording, pair);
    }
    SP_ARRAY_COMBINE(&recording->pairs, compare_pairs, NULL);
}

const char *sp_apply_new_name(const struct sp_apply_recording *recording, const char *old_name)
{
    uint32_t function =
        old_name ? sp_index_find(&recording->new_names, sp_hash_string(old_name)) : SP_NONE;
    return function == SP_NONE ? old_name : recording->apply->request.functions[function].name;
}
