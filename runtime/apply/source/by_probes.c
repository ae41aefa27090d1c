/* The route through probes: the order of its steps, and the judgement of what they found. */
#include "apply/source/by_probes.h"

#include <string.h>

#include "base/count.h"
#include "base/memory.h"
#include "base/search.h"

struct sp_store_numbers sp_apply_numbers_between(struct sp_store_numbers numbers, uint32_t first,
                                                 uint32_t end)
{
    uint32_t start = (uint32_t)sp_search_numbers(numbers.items, numbers.count, first);
    uint32_t stop = (uint32_t)sp_search_numbers(numbers.items, numbers.count, end);
    if (start >= stop)
        return (struct sp_store_numbers){0};
    return (struct sp_store_numbers){numbers.items + start, stop - start};
}

struct sp_store_numbers sp_apply_recording_find(const struct sp_apply_recording *recording,
                                                enum sp_store_key key, uint64_t hash)
{
    return sp_apply_numbers_between(sp_store_find(recording->apply->store, key, hash),
                                    recording->first_function, recording->end_function);
}

/* Returns whether the recording has any function with probes. */
static bool find_bounds(struct sp_apply_recording *recording)
{
    const struct sp_store *store = recording->apply->store;
    const struct sp_store_recording *stored = sp_store_recording(store, recording->number);
    recording->first_function = SP_NONE;
    for (uint32_t number = 0; number < stored->object_count; number++) {
        const struct sp_store_object *object =
            sp_store_object(store, stored->first_object + number);
        if (!object->unit_count)
            continue;
        const struct sp_store_unit *last =
            sp_store_unit(store, object->first_unit + object->unit_count - 1);
        recording->first_function = SP_MIN(
            recording->first_function, sp_store_unit(store, object->first_unit)->first_function);
        recording->end_function = last->first_function + last->function_count;
    }
    return recording->first_function < recording->end_function;
}

static struct sp_outcome_claim make_claim(const struct sp_apply_pair *pair)
{
    struct sp_outcome_claim claim = {.object = pair->object, .key = pair->number};
    for (uint32_t block = 0; pair->evidence && block < pair->old->shape.block_count; block++) {
        uint64_t *work = &claim.work[pair->match_kinds[block]];
        *work = sp_count_add(*work, sp_apply_block_work(&pair->old->shape, pair->counts, block));
    }
    return claim;
}

static bool is_found_by_content(const struct sp_apply_pair *pair, uint32_t block)
{
    uint8_t method = pair->match.method[block];
    return block && method != SP_BLOCK_UNMATCHED && method != SP_BLOCK_BY_POSITION;
}

/* The work in the blocks found by position that still have an old edge to or from a block found by
 * its content.  A changed macro leaves many of these, and they are seldom wrong. */
static uint64_t anchored_work(const struct sp_apply_pair *pair, const struct sp_shape *shape)
{
    bool *is_anchored = SP_ALLOCATE(bool, shape->block_count);
    for (uint32_t number = 0; number < shape->edge_count; number++) {
        const struct sp_shape_edge *edge = &shape->edges[number];
        if (pair->match.old_edge[number] == SP_NONE)
            continue;
        is_anchored[edge->source] |= is_found_by_content(pair, edge->target);
        is_anchored[edge->target] |= is_found_by_content(pair, edge->source);
    }
    uint64_t work = 0;
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (is_anchored[block] && pair->match.method[block] == SP_BLOCK_BY_POSITION)
            work = sp_count_add(work, sp_apply_block_work(&pair->old->shape, pair->counts,
                                                          pair->match.old_block[block]));
    }
    free(is_anchored);
    return work;
}

static bool matches_well(const struct sp_apply_pair *pair, const struct sp_shape *shape)
{
    struct sp_outcome_claim claim = make_claim(pair);
    uint64_t anchored = anchored_work(pair, shape);
    claim.work[SP_BLOCK_BY_POSITION] =
        sp_count_subtract(claim.work[SP_BLOCK_BY_POSITION], anchored);
    claim.work[SP_BLOCK_BY_LOOSE_HASH] = sp_count_add(claim.work[SP_BLOCK_BY_LOOSE_HASH], anchored);
    uint64_t moved = sp_count_add(claim.work[SP_MATCH_KIND_MOVED], pair->folded_work);
    uint64_t work = sp_count_add(sp_outcome_claim_work(&claim),
                                 sp_count_add(pair->folded_work, pair->absorbed_work));
    return !work || sp_engine_accepts(&sp_compiler_policy, claim.work, moved, work);
}

/* The count of its calls is all that a function of one block has to tell, so no edit can make
 * its counts wrong. */
static bool is_one_block(const struct sp_apply_pair *pair)
{
    return !pair->is_incomparable && pair->old->shape.block_count <= 2 && !pair->absorbed_work &&
           !pair->folded_work;
}

static bool has_same_body(const struct sp_apply_recording *recording,
                          const struct sp_apply_pair *pair)
{
    return !pair->is_incomparable &&
           pair->old->body_hash == recording->today[pair->function].body_hash;
}

/* Whether the code itself shows that this is the old function.  A good match is less: any two
 * programs' "main" may call an "init". */
static bool is_recognised(const struct sp_apply_recording *recording,
                          const struct sp_apply_pair *pair)
{
    if (!pair->evidence)
        return has_same_body(recording, pair);
    if (!pair->evidence->is_good || pair->is_rewritten)
        return false;
    if (pair->is_incomparable)
        return true;
    if (has_same_body(recording, pair))
        return true;
    struct sp_outcome_claim claim = make_claim(pair);
    uint64_t moved = sp_count_add(claim.work[SP_MATCH_KIND_MOVED], pair->folded_work);
    if (sp_count_scale(moved, 100, sp_outcome_claim_work(&claim)) >= RECOGNISED_PERCENT)
        return true;
    const struct sp_shape *shape = &recording->apply->request.functions[pair->function];
    uint32_t similarity = sp_similarity_of_shapes(&pair->old->shape, shape);
    /* A small function has few statements to show, so its file must speak for it. */
    if (similarity >= 10 * SMALL_RECOGNISED_PERCENT &&
        sp_apply_same_stem(pair->old->shape.file, shape->file))
        return true;
    return similarity >= 10 * RECOGNISED_PERCENT &&
           similarity * sp_shape_size(shape) / 1000 >= DISTINCTIVE_SIZE;
}

static bool is_named_alike(const struct sp_apply_pair *pair)
{
    return pair->method == SP_FUNCTION_BY_NAME || pair->method == SP_FUNCTION_BY_PLAIN_NAME;
}

/* What speaks for and against the old unit's being today's. */
struct standing {
    uint32_t good_count;
    uint32_t bad_count;
    bool has_proof;      /* a good one is too large to be equal by chance */
    uint32_t name_count; /* without "main", which every program has */
    uint32_t function_count;
};

static struct standing find_standing(const struct sp_apply_recording *recording)
{
    const struct sp_apply_request *request = &recording->apply->request;
    struct standing standing = {0};
    for (uint32_t function = 0; function < request->function_count; function++)
        standing.function_count +=
            !(request->functions[function].flags & (SP_SHAPE_SHARED | SP_SHAPE_IN_HEADER));
    uint32_t last_function = SP_NONE;
    for (size_t place = 0; place < recording->pairs.count; place++) {
        const struct sp_apply_pair *pair = &recording->pairs.items[place];
        const struct sp_shape *shape = &request->functions[pair->function];
        if (pair->function == last_function || pair->is_foreign || shape->flags & SP_SHAPE_SHARED)
            continue;
        last_function = pair->function;
        bool is_distinctive = sp_shape_size(shape) >= DISTINCTIVE_SIZE;
        bool is_known = is_recognised(recording, pair);
        standing.good_count += is_known;
        standing.has_proof |= is_known && is_distinctive;
        standing.bad_count += pair->is_rewritten || pair->is_contradictory;
        standing.name_count += is_named_alike(pair) && !(shape->flags & SP_SHAPE_IN_HEADER) &&
                               strcmp(shape->name, "main") != 0;
    }
    return standing;
}

/* Unrelated programs share file names and function names.  Unless the unit is believed, a function
 * that is not recognised is no rewritten function but a namesake, and its hotness means nothing. */
static bool is_believed(const struct sp_apply_recording *recording)
{
    if (!recording->units.count)
        return false;
    struct standing standing = find_standing(recording);
    uint64_t judged = (uint64_t)standing.good_count + standing.bad_count;
    if (standing.bad_count >= DISTRUST_COUNT)
        return UINT64_C(100) * standing.bad_count <= DISTRUST_PERCENT * judged;
    const char *path = sp_store_unit(recording->apply->store, recording->units.items[0])->path;
    return standing.has_proof || 2 * standing.good_count > standing.function_count ||
           (standing.name_count && 2 * standing.name_count >= standing.function_count &&
            sp_apply_same_stem(path, recording->apply->request.unit_path));
}

/* A function that was copied, or that equals another by chance, does not share its silence. */
static bool is_certainly_same(const struct sp_apply_recording *recording,
                              const struct sp_apply_pair *pair)
{
    const struct sp_shape *shape = &recording->apply->request.functions[pair->function];
    if (pair->is_foreign)
        return is_named_alike(pair) && !(shape->flags & SP_SHAPE_LOCAL);
    return is_named_alike(pair) || sp_shape_size(shape) >= DISTINCTIVE_SIZE;
}

/* The traces of OBJECT, raised in proportion if it needs fewer than most to call a function cold.
 */
static uint64_t weigh_silence(const struct sp_apply *apply, uint32_t object)
{
    uint64_t usual = COLD_SAMPLES;
    uint64_t needed = (uint64_t)COLD_SAMPLES_PER_FUNCTION *
                      sp_store_object(apply->store, object)->sampled_function_count;
    needed = SP_MIN(SP_MAX(needed, LEAST_COLD_SAMPLES), usual);
    return sp_count_scale(sp_apply_object_samples(apply, object), usual, needed);
}

/* *LAST_OBJECT keeps the copies of one function from counting an object's samples twice. */
static void note_facts(struct sp_apply_recording *recording, const struct sp_apply_pair *pair,
                       uint32_t *last_object)
{
    struct sp_apply_facts *facts = &recording->apply->functions[pair->function].facts;
    facts->is_listed = true;
    facts->has_run |= pair->evidence || pair->old->flags & SP_FUNCTION_CALLED;
    if (!has_same_body(recording, pair) || !is_certainly_same(recording, pair))
        return;
    facts->is_same = true;
    if (pair->old->flags & SP_FUNCTION_EMITTED && pair->object != *last_object) {
        facts->had_code = true;
        facts->silent_samples =
            sp_count_add(facts->silent_samples, weigh_silence(recording->apply, pair->object));
        *last_object = pair->object;
    }
}

static void claim(struct sp_apply_recording *recording, const struct sp_apply_pair *pair)
{
    struct sp_outcome_claim claim = make_claim(pair);
    /* Unsampled copies of a template would be most of the outcome, and tell nothing. */
    if (!pair->evidence && pair->old->shape.flags & SP_SHAPE_SHARED)
        return;
    if (pair->evidence && !pair->evidence->is_good) {
        uint64_t moved = claim.work[SP_MATCH_KIND_MOVED];
        uint64_t rest = sp_count_subtract(sp_outcome_claim_work(&claim), moved);
        memset(claim.work, 0, sizeof claim.work);
        claim.work[SP_MATCH_KIND_MOVED] = moved;
        claim.work[SP_MATCH_KIND_POORLY_MATCHED] = rest;
    }
    SP_ARRAY_PUSH(&recording->apply->functions[pair->function].outcome.claims, claim);
}

static void submit(struct sp_apply_recording *recording, const struct sp_apply_pair *pair,
                   bool unit_is_believed, uint32_t *last_object)
{
    struct sp_apply *apply = recording->apply;
    struct sp_apply_state *state = &apply->functions[pair->function];
    const struct sp_shape *old_shape = &pair->old->shape;
    if (pair->is_contradictory || (!unit_is_believed && !is_recognised(recording, pair))) {
        if (pair->evidence) {
            pair->evidence->is_good = false;
            state->facts.has_run = true;
            state->outcome.reason =
                pair->is_contradictory ? SP_REASON_CONTRADICTORY : SP_REASON_NAMESAKE;
            claim(recording, pair);
        }
        return;
    }
    claim(recording, pair);
    note_facts(recording, pair, last_object);
    bool has_moved =
        pair->is_foreign && !(old_shape->flags & (SP_SHAPE_SHARED | SP_SHAPE_IN_HEADER));
    sp_apply_note_match(apply, pair->function, pair->method, old_shape->name, old_shape->file,
                        has_moved);
    if (!pair->evidence)
        return;
    SP_ARRAY_PUSH(&state->evidence, pair->evidence);
    sp_apply_carry_calls(recording, pair);
    if (pair->is_incomparable)
        apply->remark =
            "the profile was made with another version of staleprof, whose fingerprints "
            "differ, so blocks are matched by their calls and order alone; record again";
}

static void submit_pairs(struct sp_apply_recording *recording)
{
    struct sp_apply *apply = recording->apply;
    bool unit_is_believed = is_believed(recording);
    uint32_t last_object = SP_NONE;
    for (size_t place = 0; place < recording->pairs.count; place++) {
        const struct sp_apply_pair *pair = &recording->pairs.items[place];
        if (place && pair[-1].function != pair->function)
            last_object = SP_NONE;
        submit(recording, pair, unit_is_believed, &last_object);
    }
    for (size_t place = 0; unit_is_believed && place < recording->units.count; place++)
        SP_ARRAY_PUSH(&apply->objects,
                      sp_store_unit(apply->store, recording->units.items[place])->object);
}

void sp_apply_read_probes(struct sp_apply *apply, uint32_t recording_number)
{
    struct sp_apply_recording recording = {.apply = apply, .number = recording_number};
    if (!find_bounds(&recording))
        return;
    uint32_t function_count = apply->request.function_count;
    recording.is_paired = SP_ARENA_NEW(&recording.arena, bool, function_count);
    recording.today = SP_ARENA_NEW(&recording.arena, struct sp_match_candidate, function_count);
    for (uint32_t function = 0; function < function_count; function++) {
        recording.today[function].shape = &apply->request.functions[function];
        recording.today[function].body_hash =
            sp_shape_body_hash(&apply->request.functions[function]);
    }

    sp_apply_find_units(&recording);
    sp_apply_pair_functions(&recording);
    for (size_t place = 0; place < recording.pairs.count; place++) {
        struct sp_apply_pair *pair = &recording.pairs.items[place];
        if (!pair->old->context_count || !pair->old->shape.block_count)
            continue;
        sp_apply_carry_counts(&recording, pair);
        pair->is_contradictory = !sp_apply_counts_agree(&pair->old->shape, pair->counts);
        if (pair->is_contradictory)
            continue;
        sp_apply_follow_moves(&recording, pair);
        pair->is_rewritten = !matches_well(pair, &apply->request.functions[pair->function]);
        pair->evidence->is_good = !pair->is_rewritten || is_one_block(pair);
    }
    submit_pairs(&recording);

    SP_ARRAY_DESTROY(&recording.units);
    SP_ARRAY_DESTROY(&recording.pairs);
    sp_index_destroy(&recording.new_names);
    sp_arena_destroy(&recording.arena);
}
