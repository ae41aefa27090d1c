/* A "main" that only calls a long loop gets no sample, yet it must not be called cold: GCC would
 * take what it calls for cold too.  So where a function ran and nothing that ran can have called
 * it, all its callers count as having run, and then theirs in the same way. */
#include "collect/probes/probes.h"

#include "base/hash.h"
#include "base/index.h"
#include "collect/parameters.h"
#include "symbol/names.h"

/* Sets of functions, by key_of(). */
struct search {
    struct sp_index statics;
    struct sp_index running;
    struct sp_index explained; /* seen to be called, or named in a function that ran */
};

static bool holds(const struct sp_index *set, uint64_t key)
{
    return sp_index_find(set, key) != SP_NONE;
}

static uint64_t key_of(const struct search *search, const struct sp_map_unit *unit,
                       const char *name)
{
    uint64_t hash = sp_symbol_plain_hash(name);
    uint64_t static_key = sp_hash_mix(hash, unit->id);
    return holds(&search->statics, static_key) ? static_key : hash;
}

static bool has_run(const struct sp_function *function)
{
    return function->context_count || function->flags & SP_FUNCTION_CALLED;
}

static void note_statics(struct search *search, const struct sp_map_unit *unit)
{
    for (uint32_t number = 0; number < unit->function_count; number++) {
        const struct sp_shape *shape = &unit->functions[number];
        if (shape->flags & SP_SHAPE_LOCAL)
            sp_index_set(&search->statics, sp_hash_mix(sp_symbol_plain_hash(shape->name), unit->id),
                         0);
    }
}

static void note_running(struct search *search, const struct sp_map_unit *unit,
                         const struct sp_function *functions, bool flags_are_observed)
{
    for (uint32_t number = 0; number < unit->function_count; number++) {
        const struct sp_shape *shape = &unit->functions[number];
        if (!has_run(&functions[number]))
            continue;
        uint64_t key = key_of(search, unit, shape->name);
        sp_index_set(&search->running, key, 0);
        if (flags_are_observed && functions[number].flags & SP_FUNCTION_CALLED)
            sp_index_set(&search->explained, key, 0);
        for (uint32_t call = 0; call < shape->call_count; call++) {
            uint64_t callee =
                shape->calls[call].callee ? key_of(search, unit, shape->calls[call].callee) : key;
            if (callee != key)
                sp_index_set(&search->explained, callee, 0);
        }
    }
}

static bool calls_unexplained(const struct search *search, const struct sp_map_unit *unit,
                              const struct sp_shape *shape)
{
    for (uint32_t call = 0; call < shape->call_count; call++) {
        if (!shape->calls[call].callee)
            continue;
        uint64_t key = key_of(search, unit, shape->calls[call].callee);
        if (holds(&search->running, key) && !holds(&search->explained, key))
            return true;
    }
    return false;
}

/* Returns whether it marked any.  Exact counts miss nothing. */
static bool mark_unit(const struct search *search, const struct sp_map_unit *unit,
                      struct sp_function *functions)
{
    bool has_marked = false;
    for (uint32_t number = 0; !unit->counts_exactly && number < unit->function_count; number++) {
        if (!has_run(&functions[number]) &&
            calls_unexplained(search, unit, &unit->functions[number])) {
            functions[number].flags |= SP_FUNCTION_CALLED;
            has_marked = true;
        }
    }
    return has_marked;
}

void sp_collect_mark_callers(const struct sp_probe_map *map, struct sp_object *object)
{
    const struct sp_map_unit *units = map->units.items;
    struct search search = {0};
    for (size_t unit = 0; unit < map->units.count; unit++)
        note_statics(&search, &units[unit]);
    bool has_marked = true;
    for (unsigned depth = 0; has_marked && depth < CALLER_DEPTH_LIMIT; depth++) {
        for (size_t unit = 0; unit < map->units.count; unit++)
            note_running(&search, &units[unit], object->units.items[unit].functions, depth == 0);
        has_marked = false;
        for (size_t unit = 0; unit < map->units.count; unit++)
            has_marked |= mark_unit(&search, &units[unit], object->units.items[unit].functions);
    }
    sp_index_destroy(&search.statics);
    sp_index_destroy(&search.running);
    sp_index_destroy(&search.explained);
}
