/* The engine gives each source function one flow, the sum of all its copies in the old binary, and
 * the flows of those copies that behaved differently.  Today's binary has inlined other calls.
 *
 * Each copy here takes the probabilities of the old copies with the most similar inline stack, or
 * failing that of the old copies that nobody took.  It is entered as often as its call site runs.
 * What is left of a function's entries after its inlined copies goes to its own body. */
#include "apply/machine/contexts.h"

#include <string.h>

#include "apply/contexts.h"
#include "apply/parameters.h"
#include "base/count.h"
#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"
#include "infer/blank_flow.h"

enum {
    PROBABILITY_ONE = 1 << 30
};

struct walker {
    const struct sp_probe_map *map;
    struct sp_map_counts *counts;
    struct sp_index taken; /* the old copies that an inlined copy has taken */
    struct sp_index known; /* places in FLOWS, by the old copies that they come from */
    SP_ARRAY(const double *) flows;
    struct sp_context_choice choice; /* of old copies, for the context at hand */
};

static struct sp_applied applied_of(const struct walker *walker, uint64_t function_id)
{
    const struct sp_map_unit *unit = sp_probe_map_unit_of(walker->map, function_id);
    return walker->counts->units.functions[unit - walker->map->units.items][function_id - unit->id];
}

static double sample_unit_of(const struct walker *walker, uint64_t function_id)
{
    return (double)SP_MAX(sp_apply_summary(applied_of(walker, function_id).apply)->sample_unit, 1);
}

static void choose_by_stack(struct walker *walker, size_t record, uint32_t number)
{
    const struct sp_map_context *tree = walker->map->code.items[record].contexts;
    const struct sp_context_counts *contexts = walker->counts->contexts[record];
    const struct sp_apply_function *apply = contexts[number].apply;
    walker->choice.stack.count = 0;
    for (; apply->context_count && tree[number].parent != SP_NONE; number = tree[number].parent) {
        const struct sp_apply_function *caller = contexts[tree[number].parent].apply;
        if (!caller)
            break;
        SP_ARRAY_PUSH(
            &walker->choice.stack,
            (struct sp_context_caller){caller->origins, caller->origin_count, tree[number].call});
    }
    sp_contexts_choose(&sp_rewriter_policy, apply->contexts, apply->context_count, &walker->choice);
}

static void look_up_contexts(struct walker *walker, size_t record)
{
    const struct sp_map_code *code = &walker->map->code.items[record];
    struct sp_context_counts *contexts =
        SP_ARENA_NEW(&walker->counts->arena, struct sp_context_counts, code->context_count);
    walker->counts->contexts[record] = contexts;
    for (uint32_t number = 0; number < code->context_count; number++) {
        uint64_t id = code->contexts[number].function_id;
        if (!code->contexts[number].shape)
            continue;
        struct sp_applied applied = applied_of(walker, id);
        contexts[number].apply = sp_apply_function(applied.apply, applied.function);
        choose_by_stack(walker, record, number);
        for (size_t place = 0; place < walker->choice.chosen.count; place++)
            sp_index_set(&walker->taken, sp_hash_mix(id, walker->choice.chosen.items[place]), 0);
    }
}

static double *scaled_blocks(struct walker *walker, const struct sp_shape *shape,
                             const uint64_t *counts, uint64_t entry_count)
{
    double *blocks = SP_ARENA_NEW(&walker->counts->arena, double, shape->block_count);
    for (uint32_t block = 0; block < shape->block_count; block++)
        blocks[block] = (double)counts[block] / (double)SP_MAX(entry_count, 1);
    return blocks;
}

static void set_probabilities(const struct walker *walker, const struct sp_map_context *context,
                              const struct sp_apply_function *apply, struct sp_flow_edge *edges)
{
    const struct sp_shape *shape = context->shape;
    double weight = sample_unit_of(walker, context->function_id) *
                    sp_rewriter_policy.context_prior_percent / 100;
    double *counts = SP_ALLOCATE(double, shape->edge_count);
    double *sums = SP_ALLOCATE(double, shape->block_count);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint32_t source = shape->edges[edge].source;
        counts[edge] = weight * (double)apply->edge_counts[edge] /
                       (double)SP_MAX(apply->block_counts[source], 1);
        for (size_t place = 0; place < walker->choice.chosen.count; place++)
            counts[edge] +=
                (double)apply->contexts[walker->choice.chosen.items[place]].edge_counts[edge];
        sums[source] += counts[edge];
    }
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        double sum = sums[shape->edges[edge].source];
        edges[edge].probability = sum > 0 ? (uint32_t)(counts[edge] / sum * PROBABILITY_ONE) : 0;
    }
    free(counts);
    free(sums);
}

/* The flow that the chosen old copies have together. */
static const double *propagate(struct walker *walker, const struct sp_map_context *context,
                               const struct sp_apply_function *apply)
{
    const struct sp_shape *shape = context->shape;
    struct sp_arena arena = {0};
    struct sp_flow_graph flow = sp_blank_flow_make(shape, &arena);
    flow.entry_count = TRIAL_ENTRY_COUNT;
    set_probabilities(walker, context, apply, flow.edges);
    sp_flow_propagate(&flow);
    uint64_t *counts = SP_ARENA_NEW(&arena, uint64_t, shape->block_count);
    for (uint32_t block = 0; block < shape->block_count; block++)
        counts[block] = flow.blocks[block].count;
    const double *blocks = scaled_blocks(walker, shape, counts, TRIAL_ENTRY_COUNT);
    sp_arena_destroy(&arena);
    return blocks;
}

static const double *flow_of(struct walker *walker, size_t record, uint32_t number)
{
    const struct sp_map_code *code = &walker->map->code.items[record];
    const struct sp_map_context *context = &code->contexts[number];
    const struct sp_apply_function *apply = walker->counts->contexts[record][number].apply;
    choose_by_stack(walker, record, number);
    bool takes_the_rest =
        !walker->choice.chosen.count && !(code->is_fragment && context->parent == SP_NONE);
    for (uint32_t old = 0; takes_the_rest && old < apply->context_count; old++) {
        if (sp_index_find(&walker->taken, sp_hash_mix(context->function_id, old)) == SP_NONE)
            SP_ARRAY_PUSH(&walker->choice.chosen, old);
    }
    if (walker->choice.chosen.count == apply->context_count)
        walker->choice.chosen.count = 0;
    uint64_t key = context->function_id;
    for (size_t place = 0; place < walker->choice.chosen.count; place++)
        key = sp_hash_mix(key, walker->choice.chosen.items[place]);
    uint32_t place = sp_index_intern(&walker->known, key, (uint32_t)walker->flows.count);
    if (place == walker->flows.count)
        SP_ARRAY_PUSH(&walker->flows,
                      walker->choice.chosen.count
                          ? propagate(walker, context, apply)
                          : scaled_blocks(walker, context->shape, apply->block_counts,
                                          apply->block_counts[0]));
    return walker->flows.items[place];
}

/* The share of an indirect call that goes to the function which was inlined there. */
static double target_share(const struct sp_apply_function *caller, const struct sp_shape_call *site,
                           const struct sp_map_context *context)
{
    if (site->callee)
        return 1;
    struct sp_site_values targets =
        sp_site_histogram(caller->values, SP_VALUE_CALL_TARGET, context->call);
    for (uint32_t number = 0; context->shape && number < targets.count; number++) {
        const struct sp_site_value *target = &targets.items[number];
        if (strcmp(target->name, context->shape->name) == 0)
            return (double)target->count / (double)SP_MAX(caller->block_counts[site->block], 1);
    }
    return 1;
}

static double total_entries(const struct walker *walker, const struct sp_map_context *context,
                            const struct sp_apply_function *apply)
{
    return apply && apply->block_counts
               ? (double)apply->block_counts[0] / sample_unit_of(walker, context->function_id)
               : 0;
}

/* As if the body had all the entries of its function. */
static void count_contexts(struct walker *walker, size_t record)
{
    const struct sp_map_code *code = &walker->map->code.items[record];
    struct sp_context_counts *contexts = walker->counts->contexts[record];
    for (uint32_t number = 0; number < code->context_count; number++) {
        const struct sp_map_context *context = &code->contexts[number];
        struct sp_context_counts *counts = &contexts[number];
        if (context->parent == SP_NONE) {
            counts->entry_count = total_entries(walker, context, counts->apply);
        } else if (contexts[context->parent].blocks) {
            const struct sp_context_counts *caller = &contexts[context->parent];
            const struct sp_shape_call *site =
                &code->contexts[context->parent].shape->calls[context->call];
            counts->entry_count = caller->entry_count * caller->blocks[site->block] *
                                  target_share(caller->apply, site, context);
        } else {
            continue;
        }
        if (counts->apply && counts->apply->block_counts)
            counts->blocks = flow_of(walker, record, number);
    }
}

/* What the copies of one source function make of its entries. */
struct family {
    double inlined;
    uint32_t body_count;
};

static void sum_families(const struct walker *walker, const struct sp_index *places,
                         const double *shares, struct family *families)
{
    memset(families, 0, walker->map->code.count * sizeof *families);
    for (size_t record = 0; record < walker->map->code.count; record++) {
        const struct sp_map_code *code = &walker->map->code.items[record];
        for (uint32_t number = 0; number < code->context_count; number++) {
            uint32_t place = sp_index_find(places, code->contexts[number].function_id);
            if (place != SP_NONE && code->contexts[number].parent != SP_NONE)
                families[place].inlined +=
                    shares[record] * walker->counts->contexts[record][number].entry_count;
            else if (place != SP_NONE && !code->is_fragment)
                families[place].body_count++;
        }
    }
}

/* A body's share changes what is inlined in it, so the shares are found by damped iteration.
 * A ".part" keeps its full counts, as all the inlined heads of its function call it. */
static void share_entries(struct walker *walker)
{
    const struct sp_probe_map *map = walker->map;
    struct sp_index places = {0};
    double *shares = SP_ALLOCATE(double, map->code.count);
    struct family *families = SP_ALLOCATE(struct family, map->code.count);
    for (uint32_t record = 0; record < map->code.count; record++) {
        sp_index_intern(&places, map->code.items[record].function_id, record);
        shares[record] = 1;
    }
    for (uint32_t round = 0; round < SHARING_ROUNDS; round++) {
        sum_families(walker, &places, shares, families);
        for (size_t record = 0; record < map->code.count; record++) {
            const struct sp_map_code *code = &map->code.items[record];
            double total =
                code->context_count ? walker->counts->contexts[record][0].entry_count : 0;
            if (code->is_fragment || total <= 0)
                continue;
            const struct family *family = &families[sp_index_find(&places, code->function_id)];
            double share = (1 - family->inlined / total) / SP_MAX(family->body_count, 1);
            share = SP_MAX(share, LEAST_BODY_PERCENT / 100.0);
            shares[record] = round ? (shares[record] + share) / 2 : share;
        }
    }
    for (size_t record = 0; record < map->code.count; record++) {
        for (uint32_t number = 0; number < map->code.items[record].context_count; number++)
            walker->counts->contexts[record][number].entry_count *= shares[record];
    }
    free(shares);
    free(families);
    sp_index_destroy(&places);
}

static void walk(struct sp_map_counts *counts, const struct sp_probe_map *map)
{
    struct walker walker = {.map = map, .counts = counts};
    counts->contexts = SP_ARENA_NEW(&counts->arena, struct sp_context_counts *, map->code.count);
    for (size_t record = 0; record < map->code.count; record++)
        look_up_contexts(&walker, record);
    for (size_t record = 0; record < map->code.count; record++)
        count_contexts(&walker, record);
    share_entries(&walker);
    sp_index_destroy(&walker.taken);
    sp_index_destroy(&walker.known);
    SP_ARRAY_DESTROY(&walker.flows);
    SP_ARRAY_DESTROY(&walker.choice.stack);
    SP_ARRAY_DESTROY(&walker.choice.chosen);
}

bool sp_map_counts_make(struct sp_map_counts *counts, const struct sp_probe_map *map,
                        const struct sp_recording *recording, const char *name,
                        struct sp_error *error)
{
    *counts = (struct sp_map_counts){0};
    if (!sp_applied_units_make(&counts->units, map, recording, name, error))
        return false;
    walk(counts, map);
    return true;
}

void sp_map_counts_destroy(struct sp_map_counts *counts)
{
    sp_applied_units_destroy(&counts->units);
    sp_arena_destroy(&counts->arena);
}
