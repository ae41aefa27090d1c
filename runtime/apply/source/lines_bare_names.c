/* Finds which of today's C++ functions an inlined copy with a bare name is.
 *
 * GCC's DWARF has no linkage name for a function with internal linkage, so a profile calls every
 * lambda "operator()", and overloads, and members of different classes, alike.  But the copy lies
 * in its caller, and today's caller knows whom it calls on each line.  So names are given from the
 * root of a tree downwards.  Where the caller does not tell, the name must be unique in the unit.
 */
#include <string.h>

#include "apply/source/by_lines.h"
#include "apply/source/by_probes.h"
#include "base/memory.h"
#include "symbol/bare_names.h"
#include "symbol/names.h"

/* A call, old or new, of a function with a bare name. */
struct site {
    uint64_t bare_hash;
    struct sp_source_position position;
    uint32_t number; /* of the old inlinee, or of today's call */
    uint32_t callee; /* today's function, for today's call */
};

typedef SP_ARRAY(struct site) site_list;

void sp_forest_index_bare_names(struct sp_line_forest *forest, const struct sp_shape *shapes,
                                uint32_t count)
{
    forest->shapes = shapes;
    for (uint32_t function = 0; function < count; function++) {
        bool is_local = shapes[function].flags & SP_SHAPE_LOCAL;
        uint64_t hash = is_local ? sp_bare_hash_of_symbol(shapes[function].name) : 0;
        SP_ARRAY_PUSH(&forest->next_bearer, hash ? sp_index_find(&forest->bearers, hash) : SP_NONE);
        if (hash)
            sp_index_set(&forest->bearers, hash, function);
    }
}

static uint32_t function_named(const struct sp_line_forest *forest, const char *name)
{
    return sp_index_find(&forest->functions, sp_symbol_plain_hash(name));
}

/* The variants of a constructor or destructor differ in one digit, and may be aliases of one. */
static bool is_variant(const char *left, const char *right)
{
    size_t common = 0;
    while (left[common] && left[common] == right[common])
        common++;
    return common && left[common] && right[common] && strchr("CD", left[common - 1]) &&
           strcmp(left + common + 1, right + common + 1) == 0;
}

static uint32_t find_callee(const struct sp_line_forest *forest, const char *name,
                            uint64_t bare_hash)
{
    uint32_t function = function_named(forest, name);
    if (function != SP_NONE)
        return forest->shapes[function].flags & SP_SHAPE_LOCAL ? function : SP_NONE;
    function = sp_index_find(&forest->bearers, bare_hash);
    while (function != SP_NONE && !is_variant(forest->shapes[function].name, name))
        function = forest->next_bearer.items[function];
    return function;
}

static int compare_sites(const void *left_item, const void *right_item)
{
    const struct site *left = left_item;
    const struct site *right = right_item;
    int order = SP_COMPARE(left->bare_hash, right->bare_hash);
    if (!order)
        order = sp_compare_positions(left->position, right->position);
    return order ? order : SP_COMPARE(left->number, right->number);
}

static site_list list_todays_sites(const struct sp_line_forest *forest, uint32_t caller)
{
    site_list sites = {0};
    for (uint32_t number = 0; caller != SP_NONE && number < forest->shapes[caller].call_count;
         number++) {
        const struct sp_shape_call *call = &forest->shapes[caller].calls[number];
        uint64_t hash = call->callee ? sp_bare_hash_of_symbol(call->callee) : 0;
        uint32_t callee = hash ? find_callee(forest, call->callee, hash) : SP_NONE;
        if (callee != SP_NONE)
            SP_ARRAY_PUSH(&sites, (struct site){hash, call->position, number, callee});
    }
    SP_ARRAY_SORT(&sites, compare_sites);
    return sites;
}

static site_list list_old_sites(const struct sp_line_forest *forest,
                                const struct sp_line_instance *instance)
{
    site_list sites = {0};
    for (uint32_t number = 0; number < instance->inlinees.count; number++) {
        const struct sp_line_instance *inlinee = &instance->inlinees.items[number];
        uint64_t hash = sp_bare_hash_of_spelling(inlinee->name);
        if (hash && sp_index_find(&forest->bearers, hash) != SP_NONE)
            SP_ARRAY_PUSH(&sites, (struct site){hash, inlinee->site, number, SP_NONE});
    }
    SP_ARRAY_SORT(&sites, compare_sites);
    return sites;
}

/* The sites with one bare name. */
struct run {
    const struct site *sites;
    size_t count;
};

static struct run take_run(const site_list *list, size_t *next, uint64_t bare_hash)
{
    while (*next < list->count && list->items[*next].bare_hash < bare_hash)
        ++*next;
    size_t first = *next;
    while (*next < list->count && list->items[*next].bare_hash == bare_hash)
        ++*next;
    return (struct run){*next > first ? list->items + first : NULL, *next - first};
}

static uint32_t distance(struct site left, struct site right)
{
    return (uint32_t)abs((int16_t)(left.position.line_offset - right.position.line_offset));
}

/* Fills CALLEES, by the number of the old inlinee.  Equally many calls pair off in their order,
 * however the lines have shifted.  Otherwise each takes the nearest, and several on a line take
 * its calls in turn. */
static void pair_off(struct run old, struct run today, uint32_t *callees)
{
    size_t nearest = 0;
    for (size_t number = 0; number < old.count; number++) {
        struct site site = old.sites[number];
        if (old.count == today.count) {
            nearest = number;
        } else if (number && !distance(site, old.sites[number - 1])) {
            nearest += nearest + 1 < today.count &&
                       !distance(today.sites[nearest], today.sites[nearest + 1]);
        } else {
            for (size_t other = nearest + 1;
                 other < today.count &&
                 distance(site, today.sites[other]) <= distance(site, today.sites[other - 1]);
                 other++)
                if (distance(site, today.sites[other]) < distance(site, today.sites[nearest]))
                    nearest = other;
        }
        callees[site.number] = today.sites[nearest].callee;
    }
}

/* Without a call to go by: the caller itself, whose tail GCC split off, or the only bearer. */
static uint32_t guess(const struct sp_line_forest *forest, uint32_t caller, struct site site,
                      const struct sp_line_instance *inlinee)
{
    if (caller != SP_NONE && !site.position.line_offset &&
        sp_bare_hash_of_symbol(forest->shapes[caller].name) == site.bare_hash)
        return caller;
    uint32_t bearer = sp_index_find(&forest->bearers, site.bare_hash);
    const struct sp_shape *shape = &forest->shapes[bearer];
    if (forest->next_bearer.items[bearer] != SP_NONE ||
        function_named(forest, inlinee->name) != SP_NONE || (shape->flags & SP_SHAPE_IN_HEADER))
        return SP_NONE;
    bool is_plausible = inlinee->file && *shape->file
                            ? sp_apply_same_stem(inlinee->file, shape->file)
                            : caller != SP_NONE;
    return is_plausible ? bearer : SP_NONE;
}

void sp_forest_name_inlinees(struct sp_line_forest *forest, const struct sp_line_copy *copy)
{
    const struct sp_line_instance *instance = copy->instance;
    if (!forest->bearers.count)
        return;
    site_list old = list_old_sites(forest, instance);
    if (!old.count)
        return;
    uint32_t caller = function_named(forest, copy->name);
    site_list today = list_todays_sites(forest, caller);
    uint32_t *callees = SP_ALLOCATE(uint32_t, instance->inlinees.count);
    for (size_t next_old = 0, next_today = 0; next_old < old.count;) {
        uint64_t hash = old.items[next_old].bare_hash;
        struct run old_run = take_run(&old, &next_old, hash);
        struct run todays_run = take_run(&today, &next_today, hash);
        if (todays_run.count)
            pair_off(old_run, todays_run, callees);
        for (size_t number = 0; number < old_run.count; number++) {
            struct site site = old_run.sites[number];
            const struct sp_line_instance *inlinee = &instance->inlinees.items[site.number];
            uint32_t callee =
                todays_run.count ? callees[site.number] : guess(forest, caller, site, inlinee);
            if (callee != SP_NONE)
                sp_index_set(&forest->named, (uintptr_t)inlinee, callee);
        }
    }
    free(callees);
    SP_ARRAY_DESTROY(&old);
    SP_ARRAY_DESTROY(&today);
}

const char *sp_forest_name_of(const struct sp_line_forest *forest,
                              const struct sp_line_instance *inlinee)
{
    uint32_t function = sp_index_find(&forest->named, (uintptr_t)inlinee);
    return function == SP_NONE ? inlinee->name : forest->shapes[function].name;
}
