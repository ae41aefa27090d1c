/* The order of the steps of applying a profile, and the scale that their counts share. */
#include "apply/apply.h"

#include <string.h>

#include "apply/state.h"
#include "base/count.h"
#include "base/memory.h"

/* Weights are taken relative to the greatest, in this many steps. */
#define WEIGHT_STEPS (UINT64_C(1) << 20)

static uint64_t relative_weight(const struct sp_apply *apply, uint32_t recording)
{
    uint64_t weight = sp_store_recording(apply->store, recording)->weight;
    return SP_MAX(sp_count_scale(weight, WEIGHT_STEPS, apply->greatest_weight), weight ? 1U : 0U);
}

struct sp_scale sp_apply_scale_of(const struct sp_apply *apply, uint32_t recording)
{
    return (struct sp_scale){relative_weight(apply, recording) * APPLY_SAMPLE_UNIT, apply->divisor};
}

uint64_t sp_apply_scale(const struct sp_apply *apply, uint32_t recording, uint64_t count)
{
    return sp_scale_count(sp_apply_scale_of(apply, recording), count);
}

/* The scale depends on the profile alone, so that all units agree on it. */
static void choose_scale(struct sp_apply *apply)
{
    uint32_t recording_count = sp_store_recording_count(apply->store);
    apply->engine.is_exact = true;
    for (uint32_t number = 0; number < recording_count; number++) {
        const struct sp_store_recording *recording = sp_store_recording(apply->store, number);
        apply->greatest_weight = SP_MAX(apply->greatest_weight, recording->weight);
        apply->engine.is_exact &= recording->source == SP_COUNTS_EXACT;
    }
    uint64_t maximum = 0;
    for (uint32_t number = 0; number < recording_count; number++) {
        const struct sp_store_recording *recording = sp_store_recording(apply->store, number);
        uint64_t greatest = 0;
        for (uint32_t object = 0; object < recording->object_count; object++) {
            uint64_t count =
                sp_store_object(apply->store, recording->first_object + object)->maximum_count;
            greatest = SP_MAX(greatest, count);
        }
        maximum = sp_count_add(
            maximum, sp_count_scale(greatest, relative_weight(apply, number), WEIGHT_STEPS));
    }
    uint64_t unit = APPLY_SAMPLE_UNIT;
    uint64_t shrink = 1;
    while (maximum / shrink >= apply->engine.policy->count_limit / unit)
        shrink *= 2;
    apply->divisor = WEIGHT_STEPS * shrink;
    apply->summary.sample_unit = apply->engine.sample_unit = SP_MAX(unit / shrink, 1U);
    apply->summary.maximum_count = sp_count_scale(maximum, unit, shrink);
}

bool sp_padding_parse(const char *word, enum sp_padding *padding)
{
    static const char *const words[] = {
        [SP_PADDING_AUTO] = "auto", [SP_PADDING_ON] = "on", [SP_PADDING_OFF] = "off"};
    for (enum sp_padding choice = SP_PADDING_AUTO; choice <= SP_PADDING_OFF; choice++) {
        if (strcmp(word, words[choice]) == 0) {
            *padding = choice;
            return true;
        }
    }
    return false;
}

static bool pads_jumps(const struct sp_apply *apply)
{
    if (apply->request.padding != SP_PADDING_AUTO)
        return apply->request.padding == SP_PADDING_ON;
    for (uint32_t number = 0; number < sp_store_recording_count(apply->store); number++) {
        if (!sp_store_recording(apply->store, number)->lacks_jump_erratum)
            return true;
    }
    return false;
}

uint64_t sp_apply_object_samples(const struct sp_apply *apply, uint32_t object)
{
    const struct sp_store_object *own = sp_store_object(apply->store, object);
    const struct sp_store_recording *recording = sp_store_recording(apply->store, own->recording);
    if (recording->source == SP_COUNTS_EXACT || !recording->sample_count)
        return own->work / WORK_PER_TRACE;
    uint64_t all_work = 0;
    for (uint32_t other = 0; other < recording->object_count; other++)
        all_work = sp_count_add(
            all_work, sp_store_object(apply->store, recording->first_object + other)->work);
    uint64_t samples = sp_count_scale(recording->sample_count, own->work, all_work);
    if (recording->source != SP_COUNTS_TRACED)
        samples /= PLAIN_SAMPLES_PER_TRACE;
    /* Most samples may have fallen into code that has no work to show, such as the C library's. */
    return SP_MIN(samples, own->work / LEAST_WORK_PER_TRACE);
}

/* The object with the most work among those that held this unit, or else among all. */
static uint32_t main_object(const struct sp_apply *apply, uint32_t recording_number)
{
    const struct sp_store_recording *recording = sp_store_recording(apply->store, recording_number);
    size_t count = apply->objects.count ? apply->objects.count : recording->object_count;
    uint32_t best = SP_NONE;
    for (uint32_t place = 0; place < count; place++) {
        uint32_t number =
            apply->objects.count ? apply->objects.items[place] : recording->first_object + place;
        const struct sp_store_object *object = sp_store_object(apply->store, number);
        if (object->recording == recording_number &&
            (best == SP_NONE || object->work > sp_store_object(apply->store, best)->work))
            best = number;
    }
    return best;
}

/* Recordings may come from different workloads, so their thresholds are not added up: what is hot
 * in the weightiest stays hot. */
uint64_t sp_apply_hot_count(const struct sp_apply *apply, uint32_t millionths)
{
    uint64_t hot_count = 1;
    for (uint32_t recording = 0; recording < sp_store_recording_count(apply->store); recording++) {
        uint32_t object = main_object(apply, recording);
        if (object == SP_NONE || !relative_weight(apply, recording))
            continue;
        uint64_t count =
            sp_apply_scale(apply, recording, sp_store_hot_count(apply->store, object, millionths));
        hot_count = SP_MAX(hot_count, count);
    }
    return hot_count;
}

uint32_t sp_apply_function_named(const struct sp_apply *apply, const char *name)
{
    uint32_t number = name ? sp_names_find(&apply->names, name) : SP_NONE;
    return number == SP_NONE ? SP_NONE : apply->named_functions[number];
}

void sp_apply_note_match(struct sp_apply *apply, uint32_t function, enum sp_function_method method,
                         const char *old_name, const char *old_file, bool has_moved)
{
    struct sp_outcome_function *outcome = &apply->functions[function].outcome;
    if (outcome->method != SP_FUNCTION_UNMATCHED && outcome->method <= method)
        return;
    outcome->method = method;
    bool is_renamed = strcmp(old_name, apply->request.functions[function].name) != 0;
    outcome->old_name = is_renamed ? old_name : NULL;
    outcome->old_file = has_moved ? old_file : NULL;
}

static int compare_numbers(const void *left, const void *right)
{
    return SP_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void read_recordings(struct sp_apply *apply)
{
    for (uint32_t recording = 0; recording < sp_store_recording_count(apply->store); recording++) {
        if (!relative_weight(apply, recording))
            continue;
        sp_apply_read_probes(apply, recording);
        sp_apply_read_lines(apply, recording);
    }
    SP_ARRAY_COMBINE(&apply->objects, compare_numbers, NULL);
}

enum sp_match_kind sp_apply_block_method(const struct sp_apply_state *state, uint32_t block)
{
    if (!state->sum || !state->sum->blocks[block].is_matched)
        return SP_MATCH_KIND_UNMATCHED;
    uint8_t method = state->sum->block_methods[block];
    return method ? (enum sp_match_kind)method : SP_MATCH_KIND_BY_LINE;
}

static void finish_function(struct sp_apply *apply, uint32_t function)
{
    const struct sp_shape *shape = &apply->request.functions[function];
    struct sp_apply_state *state = &apply->functions[function];
    state->outcome.status = state->result.status;
    if (!state->result.block_counts)
        return;
    apply->summary.has_counts = true;
    sp_apply_finish_calls(apply, function);
    state->outcome.entry_count = state->result.block_counts[0];
    state->outcome.edge_counts = state->result.edge_counts;
    state->outcome.edge_count = shape->edge_count;
    uint32_t *cold_blocks = SP_ARENA_NEW(&apply->arena, uint32_t, shape->block_count);
    state->outcome.cold_blocks = cold_blocks;
    for (uint32_t block = 1; block < shape->block_count; block++) {
        state->outcome.blocks[sp_apply_block_method(state, block)]++;
        if (state->result.is_cold[block])
            cold_blocks[state->outcome.cold_block_count++] = block;
    }
}

struct sp_apply *sp_apply_new(struct sp_store *store, const struct sp_apply_request *request,
                              struct sp_error *error)
{
    struct sp_apply *apply = SP_ALLOCATE(struct sp_apply, 1);
    apply->store = store;
    apply->request = *request;
    apply->engine.policy = &sp_compiler_policy;
    apply->functions = SP_ARENA_NEW(&apply->arena, struct sp_apply_state, request->function_count);
    apply->named_functions = SP_ARENA_NEW(&apply->arena, uint32_t, request->function_count);
    for (uint32_t function = 0; function < request->function_count; function++) {
        uint32_t name = sp_names_intern(&apply->names, request->functions[function].name);
        apply->named_functions[name] = function;
    }

    choose_scale(apply);
    apply->summary.pads_jumps = pads_jumps(apply);
    read_recordings(apply);
    apply->engine.hot_count = sp_apply_hot_count(apply, HOT_MILLIONTHS);
    if (!sp_store_check(store, error)) {
        sp_apply_free(apply);
        return NULL;
    }
    sp_apply_count_sampled(apply);
    sp_apply_count_callees(apply);
    sp_apply_find_cold(apply);
    for (uint32_t function = 0; function < request->function_count; function++) {
        finish_function(apply, function);
        apply->summary.has_counts |= apply->functions[function].result.status == SP_STATUS_COLD;
    }
    return apply;
}

void sp_apply_free(struct sp_apply *apply)
{
    if (!apply)
        return;
    for (uint32_t function = 0; function < apply->request.function_count; function++) {
        struct sp_apply_state *state = &apply->functions[function];
        SP_ARRAY_DESTROY(&state->outcome.claims);
        SP_ARRAY_DESTROY(&state->evidence);
        SP_ARRAY_DESTROY(&state->values);
        SP_ARRAY_DESTROY(&state->origins);
        SP_ARRAY_DESTROY(&state->contexts);
    }
    SP_ARRAY_DESTROY(&apply->objects);
    SP_ARRAY_DESTROY(&apply->leftovers);
    sp_names_destroy(&apply->names);
    sp_arena_destroy(&apply->arena);
    free(apply);
}

const struct sp_apply_summary *sp_apply_summary(const struct sp_apply *apply)
{
    return &apply->summary;
}

const struct sp_apply_function *sp_apply_function(const struct sp_apply *apply, uint32_t function)
{
    return &apply->functions[function].result;
}

const char *sp_apply_remark(const struct sp_apply *apply)
{
    return apply->remark;
}
