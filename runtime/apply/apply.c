/* The order of the steps of fitting, and the scale that their counts share. */
#include "apply/apply.h"

#include <string.h>

#include "apply/state.h"
#include "base/count.h"
#include "base/memory.h"

/* Weights are taken relative to the greatest, in this many steps. */
#define WEIGHT_STEPS (UINT64_C(1) << 20)

static uint64_t relative_weight(const struct sp_fit *fit, uint32_t release)
{
    uint64_t weight = sp_store_release(fit->store, release)->weight;
    return SP_MAX(sp_count_scale(weight, WEIGHT_STEPS, fit->greatest_weight), weight ? 1U : 0U);
}

uint64_t sp_fit_scale(const struct sp_fit *fit, uint32_t release, uint64_t count)
{
    uint64_t multiplier = relative_weight(fit, release) * sp_fit_parameters.sample_unit;
    return SP_MAX(sp_count_scale(count, multiplier, fit->divisor), count ? 1U : 0U);
}

/* The scale depends on the profile alone, so that all units agree on it. */
static void choose_scale(struct sp_fit *fit)
{
    uint32_t release_count = sp_store_release_count(fit->store);
    fit->is_exact = true;
    for (uint32_t number = 0; number < release_count; number++) {
        const struct sp_store_release *release = sp_store_release(fit->store, number);
        fit->greatest_weight = SP_MAX(fit->greatest_weight, release->weight);
        fit->is_exact &= release->source == SP_COUNTS_EXACT;
    }
    uint64_t maximum = 0;
    for (uint32_t number = 0; number < release_count; number++) {
        const struct sp_store_release *release = sp_store_release(fit->store, number);
        uint64_t greatest = 0;
        for (uint32_t object = 0; object < release->object_count; object++) {
            uint64_t count =
                sp_store_object(fit->store, release->first_object + object)->maximum_count;
            greatest = SP_MAX(greatest, count);
        }
        maximum = sp_count_add(
            maximum, sp_count_scale(greatest, relative_weight(fit, number), WEIGHT_STEPS));
    }
    uint64_t unit = sp_fit_parameters.sample_unit;
    uint64_t shrink = 1;
    while (maximum / shrink >= sp_fit_parameters.count_limit / unit)
        shrink *= 2;
    fit->divisor = WEIGHT_STEPS * shrink;
    fit->summary.sample_unit = SP_MAX(unit / shrink, 1U);
    fit->summary.maximum_count = sp_count_scale(maximum, unit, shrink);
}

uint64_t sp_fit_object_samples(const struct sp_fit *fit, uint32_t object)
{
    const struct sp_store_object *own = sp_store_object(fit->store, object);
    const struct sp_store_release *release = sp_store_release(fit->store, own->release);
    if (release->source == SP_COUNTS_EXACT || !release->sample_count)
        return own->work / sp_fit_parameters.work_per_trace;
    uint64_t all_work = 0;
    for (uint32_t other = 0; other < release->object_count; other++)
        all_work = sp_count_add(all_work,
                                sp_store_object(fit->store, release->first_object + other)->work);
    uint64_t samples = sp_count_scale(release->sample_count, own->work, all_work);
    if (release->source != SP_COUNTS_TRACED)
        samples /= sp_fit_parameters.plain_samples_per_trace;
    /* Most samples may have fallen into code that has no work to show, such as the C library's.
     * Even a short branch stack does a tenth of the work of a trace. */
    return SP_MIN(samples, own->work / (sp_fit_parameters.work_per_trace / 10));
}

/* The object with the most work among those that held this unit, or else among all. */
static uint32_t main_object(const struct sp_fit *fit, uint32_t release_number)
{
    const struct sp_store_release *release = sp_store_release(fit->store, release_number);
    size_t count = fit->objects.count ? fit->objects.count : release->object_count;
    uint32_t best = SP_NONE;
    for (uint32_t place = 0; place < count; place++) {
        uint32_t number =
            fit->objects.count ? fit->objects.items[place] : release->first_object + place;
        const struct sp_store_object *object = sp_store_object(fit->store, number);
        if (object->release == release_number &&
            (best == SP_NONE || object->work > sp_store_object(fit->store, best)->work))
            best = number;
    }
    return best;
}

/* Releases may come from different workloads, so their thresholds are not added up: what is hot in
 * the weightiest stays hot. */
uint64_t sp_fit_hot_count(const struct sp_fit *fit, uint32_t millionths)
{
    uint64_t hot_count = 1;
    for (uint32_t release = 0; release < sp_store_release_count(fit->store); release++) {
        uint32_t object = main_object(fit, release);
        if (object == SP_NONE || !relative_weight(fit, release))
            continue;
        uint64_t count =
            sp_fit_scale(fit, release, sp_store_hot_count(fit->store, object, millionths));
        hot_count = SP_MAX(hot_count, count);
    }
    return hot_count;
}

uint32_t sp_fit_function_named(const struct sp_fit *fit, const char *name)
{
    uint32_t number = name ? sp_names_find(&fit->names, name) : SP_NONE;
    return number == SP_NONE ? SP_NONE : fit->named_functions[number];
}

struct sp_fit_evidence *sp_fit_evidence_new(struct sp_fit *fit, uint32_t function)
{
    const struct sp_shape *shape = &fit->request.functions[function];
    struct sp_fit_evidence *evidence = SP_ARENA_NEW(&fit->arena, struct sp_fit_evidence, 1);
    evidence->blocks = SP_ARENA_NEW(&fit->arena, struct sp_fit_count, shape->block_count);
    evidence->edges = SP_ARENA_NEW(&fit->arena, struct sp_fit_count, shape->edge_count);
    evidence->block_methods = SP_ARENA_NEW(&fit->arena, uint8_t, shape->block_count);
    return evidence;
}

void sp_fit_note_match(struct sp_fit *fit, uint32_t function, enum sp_function_method method,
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

static void read_releases(struct sp_fit *fit)
{
    for (uint32_t release = 0; release < sp_store_release_count(fit->store); release++) {
        if (!relative_weight(fit, release))
            continue;
        sp_fit_read_probes(fit, release);
        sp_fit_read_lines(fit, release);
    }
    SP_ARRAY_COMBINE(&fit->objects, compare_numbers, NULL);
}

enum sp_fate sp_fit_block_method(const struct sp_fit_state *state, uint32_t block)
{
    if (!state->sum || !state->sum->blocks[block].is_matched)
        return SP_FATE_UNMATCHED;
    uint8_t method = state->sum->block_methods[block];
    return method ? (enum sp_fate)method : SP_FATE_BY_LINE;
}

static void finish_function(struct sp_fit *fit, uint32_t function)
{
    const struct sp_shape *shape = &fit->request.functions[function];
    struct sp_fit_state *state = &fit->functions[function];
    state->outcome.treatment = state->result.treatment;
    if (!state->result.block_counts)
        return;
    fit->summary.has_counts = true;
    sp_fit_finish_calls(fit, function);
    state->outcome.entry_count = state->result.block_counts[0];
    state->outcome.edge_counts = state->result.edge_counts;
    state->outcome.edge_count = shape->edge_count;
    uint32_t *cold_blocks = SP_ARENA_NEW(&fit->arena, uint32_t, shape->block_count);
    state->outcome.cold_blocks = cold_blocks;
    for (uint32_t block = 1; block < shape->block_count; block++) {
        state->outcome.blocks[sp_fit_block_method(state, block)]++;
        if (state->result.is_cold[block])
            cold_blocks[state->outcome.cold_block_count++] = block;
    }
}

struct sp_fit *sp_fit_new(struct sp_store *store, const struct sp_fit_request *request,
                          struct sp_error *error)
{
    struct sp_fit *fit = SP_ALLOCATE(struct sp_fit, 1);
    fit->store = store;
    fit->request = *request;
    fit->functions = SP_ARENA_NEW(&fit->arena, struct sp_fit_state, request->function_count);
    fit->named_functions = SP_ARENA_NEW(&fit->arena, uint32_t, request->function_count);
    for (uint32_t function = 0; function < request->function_count; function++) {
        uint32_t name = sp_names_intern(&fit->names, request->functions[function].name);
        fit->named_functions[name] = function;
    }

    choose_scale(fit);
    read_releases(fit);
    fit->hot_count = sp_fit_hot_count(fit, sp_fit_parameters.hot_millionths);
    if (!sp_store_check(store, error)) {
        sp_fit_free(fit);
        return NULL;
    }
    sp_fit_count_sampled(fit);
    sp_fit_count_callees(fit);
    sp_fit_find_cold(fit);
    for (uint32_t function = 0; function < request->function_count; function++) {
        finish_function(fit, function);
        fit->summary.has_counts |= fit->functions[function].result.treatment == SP_TREATMENT_COLD;
    }
    return fit;
}

void sp_fit_free(struct sp_fit *fit)
{
    if (!fit)
        return;
    for (uint32_t function = 0; function < fit->request.function_count; function++) {
        struct sp_fit_state *state = &fit->functions[function];
        SP_ARRAY_RELEASE(&state->outcome.claims);
        SP_ARRAY_RELEASE(&state->evidence);
        SP_ARRAY_RELEASE(&state->targets);
        SP_ARRAY_RELEASE(&state->origins);
        SP_ARRAY_RELEASE(&state->contexts);
    }
    SP_ARRAY_RELEASE(&fit->objects);
    SP_ARRAY_RELEASE(&fit->leftovers);
    sp_names_release(&fit->names);
    sp_arena_release(&fit->arena);
    free(fit);
}

const struct sp_fit_summary *sp_fit_summary(const struct sp_fit *fit)
{
    return &fit->summary;
}

const struct sp_fit_function *sp_fit_function(const struct sp_fit *fit, uint32_t function)
{
    return &fit->functions[function].result;
}

const char *sp_fit_remark(const struct sp_fit *fit)
{
    return fit->remark;
}
