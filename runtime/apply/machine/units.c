/* Each unit gets its counts as from the plugin.  But an inline function or template takes the sum
 * of its copies in all old units, and to sum them anew in each of today's would take quadratic
 * time and memory.  So the first unit's result serves the others. */
#include "apply/machine/contexts.h"

#include "apply/parameters.h"
#include "base/count.h"
#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"
#include "elf/for_report.h"

struct shared_function {
    const struct sp_shape *shape;
    struct sp_applied applied;
};

struct applier {
    struct sp_applied_units *units;
    SP_ARRAY(struct shared_function) shared;
    struct sp_index shared_places; /* by sharing_key() */
};

/* Branch probabilities, where there is no compiler to ask. */
struct guesser {
    const struct sp_map_unit *unit;
    struct sp_outcome given; /* without functions if the plugin had no profile */
};

/* A rough stand-in for GCC's guess: a branch avoids calls, and all the more those that never
 * return. */
static uint64_t guessed_weight(const struct sp_shape *shape, const struct sp_shape_edge *edge,
                               const bool *has_successors)
{
    const struct sp_shape_block *target = &shape->blocks[edge->target];
    if (!has_successors[edge->target] && !(target->flags & SP_BLOCK_RETURNS))
        return 1;
    return target->callee_hash ? GUESS_WITH_CALL : GUESS_WITHOUT_CALL;
}

/* The counts that the plugin gave a function have GCC's own guess in them for its new code. */
static void guess_probabilities(void *context, uint32_t function, uint32_t *probabilities)
{
    const struct guesser *guesser = context;
    const struct sp_shape *shape = &guesser->unit->functions[function];
    const uint64_t *given =
        guesser->given.function_count ? guesser->given.functions[function].edge_counts : NULL;
    uint64_t *given_sums = SP_ALLOCATE(uint64_t, shape->block_count);
    uint64_t *guessed_sums = SP_ALLOCATE(uint64_t, shape->block_count);
    bool *has_successors = SP_ALLOCATE(bool, shape->block_count);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        has_successors[shape->edges[edge].source] = true;
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint32_t source = shape->edges[edge].source;
        given_sums[source] = sp_count_add(given_sums[source], given ? given[edge] : 0);
        guessed_sums[source] += guessed_weight(shape, &shape->edges[edge], has_successors);
    }
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint32_t source = shape->edges[edge].source;
        uint64_t share =
            given && given_sums[source]
                ? sp_count_scale(given[edge], SP_PROBABILITY_ONE, given_sums[source])
                : sp_count_scale(guessed_weight(shape, &shape->edges[edge], has_successors),
                                 SP_PROBABILITY_ONE, guessed_sums[source]);
        probabilities[edge] = (uint32_t)SP_MAX(share, 1);
    }
    free(given_sums);
    free(guessed_sums);
    free(has_successors);
}

/* What the plugin left for UNIT; without functions if that is nothing, or damaged. */
static struct sp_outcome read_outcome(const struct sp_map_unit *unit, struct sp_arena *arena)
{
    struct sp_outcome outcome;
    struct sp_cursor input = sp_cursor_make(unit->outcome.bytes, unit->outcome.size, "outcome");
    sp_outcome_read(&input, unit->functions, unit->function_count, arena, &outcome);
    return input.failure ? (struct sp_outcome){0} : outcome;
}

bool sp_units_pad_jumps(const struct sp_probe_map *map, const struct sp_profile *profile)
{
    bool has_chosen = false;
    bool pads = false;
    for (size_t number = 0; map && !pads && number < map->units.count; number++) {
        struct sp_arena arena = {0};
        struct sp_outcome outcome = read_outcome(&map->units.items[number], &arena);
        has_chosen |= outcome.function_count > 0;
        pads = outcome.pads_jumps;
        sp_arena_destroy(&arena);
    }
    for (size_t number = 0; profile && !has_chosen && number < profile->recordings.count; number++)
        pads |= !profile->recordings.items[number].lacks_jump_erratum;
    return pads;
}

/* Zero for a function that belongs to one unit. */
static uint64_t sharing_key(const struct sp_shape *shape)
{
    if (!(shape->flags & SP_SHAPE_SHARED))
        return 0;
    return sp_hash_mix(sp_hash_string(shape->name), sp_shape_body_hash(shape));
}

/* The result that an earlier unit has for this very function, or a null one. */
static struct sp_applied find_shared(const struct applier *applier, const struct sp_shape *shape,
                                     uint64_t key)
{
    uint32_t place = key ? sp_index_find(&applier->shared_places, key) : SP_NONE;
    if (place >= applier->shared.count)
        return (struct sp_applied){0};
    const struct sp_shape *first = applier->shared.items[place].shape;
    bool is_same = first->block_count == shape->block_count &&
                   first->edge_count == shape->edge_count && first->call_count == shape->call_count;
    return is_same ? applier->shared.items[place].applied : (struct sp_applied){0};
}

/* Counts that come from callers belong to one unit, so only sampled functions are shared. */
static void share(struct applier *applier, const struct sp_shape *shape, uint64_t key,
                  struct sp_applied applied)
{
    if (!key || sp_apply_function(applied.apply, applied.function)->status != SP_STATUS_ANNOTATED)
        return;
    sp_index_set(&applier->shared_places, key, (uint32_t)applier->shared.count);
    SP_ARRAY_PUSH(&applier->shared, (struct shared_function){shape, applied});
}

static struct sp_apply *run_engine(struct applier *applier, const struct sp_map_unit *unit,
                                   const bool *is_settled, struct sp_error *error)
{
    struct sp_arena arena = {0};
    struct guesser guesser = {unit, read_outcome(unit, &arena)};
    struct sp_apply_request request = {.unit_path = unit->path,
                                       .functions = unit->functions,
                                       .function_count = unit->function_count,
                                       .allow_cold = true,
                                       .estimate = guess_probabilities,
                                       .estimate_context = &guesser,
                                       .is_settled = is_settled};
    struct sp_apply *apply = sp_apply_new(applier->units->store, &request, error);
    if (apply)
        SP_ARRAY_PUSH(&applier->units->units, apply);
    sp_arena_destroy(&arena);
    return apply;
}

/* Returns where each function's result is, or null. */
static struct sp_applied *apply_to_unit(struct applier *applier, const struct sp_map_unit *unit,
                                        struct sp_error *error)
{
    struct sp_arena *arena = &applier->units->arena;
    struct sp_applied *functions = SP_ARENA_NEW(arena, struct sp_applied, unit->function_count);
    bool *is_settled = SP_ARENA_NEW(arena, bool, unit->function_count);
    uint64_t *keys = SP_ARENA_NEW(arena, uint64_t, unit->function_count);
    for (uint32_t function = 0; function < unit->function_count; function++) {
        keys[function] = sharing_key(&unit->functions[function]);
        functions[function] = find_shared(applier, &unit->functions[function], keys[function]);
        is_settled[function] = functions[function].apply != NULL;
    }
    const struct sp_apply *apply = run_engine(applier, unit, is_settled, error);
    if (!apply)
        return NULL;
    for (uint32_t function = 0; function < unit->function_count; function++) {
        if (is_settled[function])
            continue;
        functions[function] = (struct sp_applied){apply, function};
        share(applier, &unit->functions[function], keys[function], functions[function]);
    }
    return functions;
}

bool sp_applied_units_make(struct sp_applied_units *units, const struct sp_probe_map *map,
                           const struct sp_recording *recording, const char *name,
                           struct sp_error *error)
{
    struct sp_recording unweighted = *recording;
    unweighted.weight = SP_WEIGHT_ONE;
    struct sp_profile profile = {.recordings = {.items = &unweighted, .count = 1}};
    *units = (struct sp_applied_units){.store = sp_store_from_profile(&profile, name, error)};
    units->functions = SP_ARENA_NEW(&units->arena, struct sp_applied *, map->units.count);
    struct applier applier = {.units = units};
    bool is_applied = units->store != NULL;
    for (size_t unit = 0; is_applied && unit < map->units.count; unit++) {
        units->functions[unit] = apply_to_unit(&applier, &map->units.items[unit], error);
        is_applied = units->functions[unit] != NULL;
    }
    sp_index_destroy(&applier.shared_places);
    SP_ARRAY_DESTROY(&applier.shared);
    return is_applied;
}

struct sp_report_summary sp_applied_units_summarise(const struct sp_applied_units *units,
                                                    const struct sp_probe_map *map,
                                                    const struct sp_elf *elf)
{
    if (!units->units.count)
        return (struct sp_report_summary){.verdict = SP_VERDICT_WRONG_PROGRAM};
    struct sp_arena arena = {0};
    struct sp_report_binary binary = sp_report_binary_make(elf);
    struct sp_outcome *outcomes = SP_ARENA_NEW(&arena, struct sp_outcome, units->units.count);
    for (size_t unit = 0; unit < units->units.count; unit++)
        outcomes[unit] = sp_apply_outcome(units->units.items[unit], &arena);
    struct sp_report_summary summary =
        sp_report_summarise(map, &binary, outcomes, sp_apply_digest(units->units.items[0], &arena));
    sp_report_binary_destroy(&binary);
    sp_arena_destroy(&arena);
    return summary;
}

void sp_applied_units_destroy(struct sp_applied_units *units)
{
    for (size_t number = 0; number < units->units.count; number++)
        sp_apply_free(units->units.items[number]);
    SP_ARRAY_DESTROY(&units->units);
    sp_store_close(units->store);
    sp_arena_destroy(&units->arena);
}
