/* The order of the steps of applying a profile, and the scale that their counts share. */
#include "apply/apply.h"

#include <string.h>

#include "apply/state.h"
#include "base/count.h"
#include "base/memory.h"

/* Weights are taken relative to the greatest, in this many steps. */
#define WEIGHT_STEPS (UINT64_C(1) << 20)

static uint64_t relative_weight(const struct sp_apply *fit, uint32_t recording)
{
    uint64_t weight = sp_store_recording(fit->store, recording)->weight;
    return SP_MAX(sp_count_scale(weight, WEIGHT_STEPS, fit->greatest_weight), weight ? 1U : 0U);
}

struct sp_scale sp_apply_scale_of(const struct sp_apply *fit, uint32_t recording)
{
    return (struct sp_scale){relative_weight(fit, recording) * APPLY_SAMPLE_UNIT, fit->divisor};
}

uint64_t sp_apply_scale(const struct sp_apply *fit, uint32_t recording, uint64_t count)
{
    return sp_scale_count(sp_apply_scale_of(fit, recording), count);
}

/* The scale depends on the profile alone, so that all units agree on it. */
static void choose_scale(struct sp_apply *fit)
{
    uint32_t recording_count = sp_store_recording_count(fit->store);
    fit->engine.is_exact = true;
    for (uint32_t number = 0; number < recording_count; number++) {
        const struct sp_store_recording *recording = sp_store_recording(fit->store, number);
        fit->greatest_weight = SP_MAX(fit->greatest_weight, recording->weight);
        fit->engine.is_exact &= recording->source == SP_COUNTS_EXACT;
    }
    uint64_t maximum = 0;
    for (uint32_t number = 0; number < recording_count; number++) {
        const struct sp_store_recording *recording = sp_store_recording(fit->store, number);
        uint64_t greatest = 0;
        for (uint32_t object = 0; object < recording->object_count; object++) {
            uint64_t count =
                sp_store_object(fit->store, recording->first_object + object)->maximum_count;
            greatest = SP_MAX(greatest, count);
        }
        maximum = sp_count_add(
            maximum, sp_count_scale(greatest, relative_weight(fit, number), WEIGHT_STEPS));
    }
    uint64_t unit = APPLY_SAMPLE_UNIT;
    uint64_t shrink = 1;
    while (maximum / shrink >= fit->engine.policy->count_limit / unit)
        shrink *= 2;
    fit->divisor = WEIGHT_STEPS * shrink;
    fit->summary.sample_unit = fit->engine.sample_unit = SP_MAX(unit / shrink, 1U);
    fit->summary.maximum_count = sp_count_scale(maximum, unit, shrink);
}

uint64_t sp_apply_object_samples(const struct sp_apply *fit, uint32_t object)
{
    const struct sp_store_object *own = sp_store_object(fit->store, object);
    const struct sp_store_recording *recording = sp_store_recording(fit->store, own->recording);
    if (recording->source == SP_COUNTS_EXACT || !recording->sample_count)
        return own->work / WORK_PER_TRACE;
    uint64_t all_work = 0;
    for (uint32_t other = 0; other < recording->object_count; other++)
        all_work = sp_count_add(all_work,
                                sp_store_object(fit->store, recording->first_object + other)->work);
    uint64_t samples = sp_count_scale(recording->sample_count, own->work, all_work);
    if (recording->source != SP_COUNTS_TRACED)
        samples /= PLAIN_SAMPLES_PER_TRACE;
    /* Most samples may have fallen into code that has no work to show, such as the C library's. */
    return SP_MIN(samples, own->work / LEAST_WORK_PER_TRACE);
}

/* The object with the most work among those that held this unit, or else among all. */
static uint32_t main_object(const struct sp_apply *fit, uint32_t recording_number)
{
    const struct sp_store_recording *recording = sp_store_recording(fit->store, recording_number);
    size_t count = fit->objects.count ? fit->objects.count : recording->object_count;
    uint32_t best = SP_NONE;
    for (uint32_t place = 0; place < count; place++) {
        uint32_t number =
            fit->objects.count ? fit->objects.items[place] : recording->first_object + place;
        const struct sp_store_object *object = sp_store_object(fit->store, number);
        if (object->recording == recording_number &&
            (best == SP_NONE || object->work > sp_store_object(fit->store, best)->work))
            best = number;
    }
    return best;
}

/* Recordings may come from different workloads, so their thresholds are not added up: what is hot
 * in the weightiest stays hot. */
uint64_t sp_apply_hot_count(const struct sp_apply *fit, uint32_t millionths)
{
    uint64_t hot_count = 1;
    for (uint32_t recording = 0; recording < sp_store_recording_count(fit->store); recording++) {
        uint32_t object = main_object(fit, recording);
        if (object == SP_NONE || !relative_weight(fit, recording))
            continue;
        uint64_t count =
            sp_apply_scale(fit, recording, sp_store_hot_count(fit->store, object, millionths));
        hot_count = SP_MAX(hot_count, count);
    }
    return hot_count;
}

uint32_t sp_apply_function_named(const struct sp_apply *fit, const char *name)
{
    uint32_t number = name ? sp_names_find(&fit->names, name) : SP_NONE;
    return number == SP_NONE ? SP_NONE : fit->named_functions[number];
}

void sp_apply_note_match(struct sp_apply *fit, uint32_t function, enum sp_function_method method,
                         const char *old_name, const char *old_file, bool has_moved)
{
    struct sp_outcome_function *outcome = &fit->functions[function].outcome;
    if (outcome->method != SP_FUNCTION_UNMATCHED && outcome->method <= method)
        return;
    outcome->method = method;
    bool is_renamed = strcmp(old_name, fit->request.functions[function].name) != 0;
    outcome->old_name = is_renamed ? old_name : NULL;
    outcome->old_file = has_moved ? old_file : NULL;
}

static int compare_numbers(const void *left, const void *right)
{
    return SP_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void read_recordings(struct sp_apply *fit)
{
    for (uint32_t recording = 0; recording < sp_store_recording_count(fit->store); recording++) {
        if (!relative_weight(fit, recording))
            continue;
        sp_apply_read_probes(fit, recording);
        sp_apply_read_lines(fit, recording);
    }
    SP_ARRAY_COMBINE(&fit->objects, compare_numbers, NULL);
}

enum sp_match_kind sp_apply_block_method(const struct sp_apply_state *state, uint32_t block)
{
    if (!state->sum || !state->sum->blocks[block].is_matched)
        return SP_MATCH_KIND_UNMATCHED;
    uint8_t method = state->sum->block_methods[block];
    return method ? (enum sp_match_kind)method : SP_MATCH_KIND_BY_LINE;
}

static void finish_function(struct sp_apply *fit, uint32_t function)
{
    const struct sp_shape *shape = &fit->request.functions[function];
    struct sp_apply_state *state = &fit->functions[function];
    state->outcome.status = state->result.status;
    if (!state->result.block_counts)
        return;
    fit->summary.has_counts = true;
    sp_apply_finish_calls(fit, function);
    state->outcome.entry_count = state->result.block_counts[0];
    state->outcome.edge_counts = state->result.edge_counts;
    state->outcome.edge_count = shape->edge_count;
    uint32_t *cold_blocks = SP_ARENA_NEW(&fit->arena, uint32_t, shape->block_count);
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
    struct sp_apply *fit = SP_ALLOCATE(struct sp_apply, 1);
    fit->store = store;
    fit->request = *request;
    fit->engine.policy = &sp_compiler_policy;
    fit->functions = SP_ARENA_NEW(&fit->arena, struct sp_apply_state, request->function_count);
    fit->named_functions = SP_ARENA_NEW(&fit->arena, uint32_t, request->function_count);
    for (uint32_t function = 0; function < request->function_count; function++) {
        uint32_t name = sp_names_intern(&fit->names, request->functions[function].name);
        fit->named_functions[name] = function;
    }

    choose_scale(fit);
    read_recordings(fit);
    fit->engine.hot_count = sp_apply_hot_count(fit, HOT_MILLIONTHS);
    if (!sp_store_check(store, error)) {
        sp_apply_free(fit);
        return NULL;
    }
    sp_apply_count_sampled(fit);
    sp_apply_count_callees(fit);
    sp_apply_find_cold(fit);
    for (uint32_t function = 0; function < request->function_count; function++) {
        finish_function(fit, function);
        fit->summary.has_counts |= fit->functions[function].result.status == SP_STATUS_COLD;
    }
    return fit;
}

void sp_apply_free(struct sp_apply *fit)
{
    if (!fit)
        return;
    for (uint32_t function = 0; function < fit->request.function_count; function++) {
        struct sp_apply_state *state = &fit->functions[function];
        SP_ARRAY_DESTROY(&state->outcome.claims);
        SP_ARRAY_DESTROY(&state->evidence);
        SP_ARRAY_DESTROY(&state->values);
        SP_ARRAY_DESTROY(&state->origins);
        SP_ARRAY_DESTROY(&state->contexts);
    }
    SP_ARRAY_DESTROY(&fit->objects);
    SP_ARRAY_DESTROY(&fit->leftovers);
    sp_names_destroy(&fit->names);
    sp_arena_destroy(&fit->arena);
    free(fit);
}

const struct sp_apply_summary *sp_apply_summary(const struct sp_apply *fit)
{
    return &fit->summary;
}

const struct sp_apply_function *sp_apply_function(const struct sp_apply *fit, uint32_t function)
{
    return &fit->functions[function].result;
}

const char *sp_apply_remark(const struct sp_apply *fit)
{
    return fit->remark;
}
