/* Tells what became of the old functions that no unit used.
 *
 * One may be gone, and then the profile has aged.  It may be in another binary of the package.  Or
 * it is still here, in a file that the plugin's flags did not reach, and then the build is at
 * fault.  Inlining leaves no symbol, so the calls of the other files are evidence too. */
#include <string.h>

#include "report/builder.h"
#include "symbol/names.h"

struct unclaimed {
    const struct sp_outcome_old *old;
    bool is_leftover; /* of a source file that today's build has, with the profile */
    bool is_outside;
    bool is_imported; /* it has moved to a shared library */
};

struct search {
    struct sp_report_builder *builder;
    SP_ARRAY(struct unclaimed) functions;
    struct sp_index listed;   /* their keys */
    struct sp_index mentions; /* plain hashes of what the map defines or calls */
    bool has_new_unit;
};

static void list_function(struct search *search, const struct sp_outcome_old *old, bool is_leftover)
{
    const struct sp_report_builder *builder = search->builder;
    if (old->object >= builder->digest.object_count || !builder->roles[old->object] ||
        sp_index_find(&builder->use_of_key, old->key) != SP_NONE ||
        sp_index_find(&search->listed, old->key) != SP_NONE)
        return;
    sp_index_set(&search->listed, old->key, 0);
    SP_ARRAY_PUSH(&search->functions, (struct unclaimed){.old = old, .is_leftover = is_leftover});
}

static void list_functions(struct search *search)
{
    const struct sp_report_builder *builder = search->builder;
    const struct sp_digest *digest = &builder->digest;
    for (size_t unit = 0; unit < builder->map->units.count; unit++) {
        const struct sp_outcome *outcome = &builder->outcomes[unit];
        search->has_new_unit |= outcome->function_count && !outcome->object_count;
        for (uint32_t place = 0; place < outcome->leftover_count; place++) {
            const struct sp_outcome_old *old = &outcome->leftovers[place];
            if (sp_outcome_is_held_by(outcome, old->object))
                list_function(search, old, true);
        }
    }
    for (uint32_t place = 0; place < digest->hot_function_count; place++) {
        const struct sp_outcome_old *old = &digest->hot_functions[place];
        if (old->object < digest->object_count && builder->roles[old->object] == SP_OBJECT_OWN)
            list_function(search, old, false);
    }
}

static void index_mentions(struct search *search)
{
    const struct sp_probe_map *map = search->builder->map;
    for (size_t unit = 0; unit < map->units.count; unit++) {
        for (uint32_t number = 0; number < map->units.items[unit].function_count; number++) {
            const struct sp_shape *shape = &map->units.items[unit].functions[number];
            sp_index_set(&search->mentions, sp_symbol_plain_hash(shape->name), 0);
            for (uint32_t call = 0; call < shape->call_count; call++) {
                if (shape->calls[call].callee)
                    sp_index_set(&search->mentions, sp_symbol_plain_hash(shape->calls[call].callee),
                                 0);
            }
        }
    }
}

/* Whether the binary has the function, though no unit that was built with the profile does. */
static bool is_linked_in(const struct search *search, const struct unclaimed *function)
{
    const struct sp_report_builder *builder = search->builder;
    uint64_t name = sp_symbol_plain_hash(function->old->name);
    if (sp_names_find(&builder->names, function->old->name) != SP_NONE)
        return false;
    return sp_index_find(&builder->binary->functions, name) != SP_NONE ||
           (!function->is_leftover && sp_index_find(&search->mentions, name) != SP_NONE &&
            sp_index_find(&builder->binary->imports, name) == SP_NONE);
}

/* Returns whether all else that is missing is to be taken for outside too.  That is so if a whole
 * file has lost the plugin, and no file is new that could have replaced the missing ones. */
static bool find_outside(struct search *search)
{
    struct sp_names files = {0};
    bool has_lost_plugin = false;
    for (size_t place = 0; place < search->functions.count; place++) {
        struct unclaimed *function = &search->functions.items[place];
        function->is_outside = is_linked_in(search, function);
        if (function->is_outside && !function->is_leftover && *function->old->file) {
            sp_names_intern(&files, function->old->file);
            has_lost_plugin |= sp_outcome_key_has_probes(function->old->key);
        }
    }
    bool is_rest_outside = has_lost_plugin && !search->has_new_unit;
    for (size_t place = 0; place < search->functions.count; place++) {
        struct unclaimed *function = &search->functions.items[place];
        if (!function->is_leftover && !sp_builder_is_taken(search->builder, function->old->key))
            function->is_outside |=
                is_rest_outside || sp_names_find(&files, function->old->file) != SP_NONE;
    }
    sp_names_destroy(&files);
    return is_rest_outside;
}

/* A binary imports few of a library's functions.  The rest of their files goes with them, and so
 * does all else that is missing if no file is new. */
static void find_imported(struct search *search)
{
    const struct sp_index *imports = &search->builder->binary->imports;
    struct sp_names files = {0};
    bool has_moved_file = false;
    for (size_t place = 0; place < search->functions.count; place++) {
        const struct unclaimed *function = &search->functions.items[place];
        if (!function->is_leftover && *function->old->file &&
            sp_index_find(imports, sp_symbol_plain_hash(function->old->name)) != SP_NONE) {
            sp_names_intern(&files, function->old->file);
            has_moved_file = true;
        }
    }
    for (size_t place = 0; has_moved_file && place < search->functions.count; place++) {
        struct unclaimed *function = &search->functions.items[place];
        function->is_imported =
            !function->is_leftover && !function->is_outside &&
            (!search->has_new_unit || sp_names_find(&files, function->old->file) != SP_NONE);
    }
    sp_names_destroy(&files);
}

static bool is_assembly(const char *file)
{
    const char *suffix = strrchr(file, '.');
    return suffix && (strcasecmp(suffix, ".s") == 0 || strcasecmp(suffix, ".asm") == 0);
}

static void leave_out(struct sp_report_builder *builder, uint32_t object, double samples,
                      bool had_probes)
{
    builder->report->outside_samples += samples;
    builder->report->unreached_samples += had_probes ? samples : 0;
    builder->charges[object] -= samples;
}

/* The copies of an inline function that today's files no longer have are lost to its one row. */
static void add_row(struct sp_report_builder *builder, const struct unclaimed *function,
                    double samples)
{
    const struct sp_outcome_old *old = function->old;
    uint32_t row = sp_index_find(&builder->inline_rows, sp_report_inline_key(old->name, old->file));
    if (row == SP_NONE)
        SP_ARRAY_PUSH(&builder->report->functions,
                      (struct sp_report_function){.name = old->name,
                                                  .file = old->file,
                                                  .binary = builder->binary->path,
                                                  .is_outside = function->is_outside,
                                                  .samples = samples});
    else if (!function->is_outside)
        builder->report->functions.items[row].samples += samples;
}

static void add_function(struct sp_report_builder *builder, const struct unclaimed *function)
{
    const struct sp_outcome_old *old = function->old;
    bool is_own = builder->roles[old->object] == SP_OBJECT_OWN;
    double samples = sp_digest_samples(&builder->digest, old->object, old->work);
    if (!is_own)
        builder->charges[old->object] += samples;
    if (sp_builder_is_taken(builder, old->key) && !(is_own && function->is_outside)) {
        builder->charges[old->object] -= samples;
        return;
    }
    if (function->is_imported)
        builder->report->imported_samples += samples;
    if (function->is_outside && is_assembly(old->file))
        builder->report->assembly_samples += samples;
    if (function->is_outside)
        leave_out(builder, old->object, samples, sp_outcome_key_has_probes(old->key));
    else if (function->is_leftover)
        SP_ARRAY_PUSH(
            &builder->report->shares,
            (struct sp_report_share){.key = old->key, .object = old->object, .work = old->work});
    add_row(builder, function, samples);
}

/* The digest names only the hottest functions.  UNNAMED has for each object the work of the others,
 * which are known only as far as another binary has taken them. */
static void cede_unnamed(const struct search *search, double *unnamed)
{
    struct sp_report_builder *builder = search->builder;
    const struct sp_report_neighbours *neighbours = builder->neighbours;
    for (size_t place = 0; neighbours && place < neighbours->shares.count; place++) {
        const struct sp_report_share *share = &neighbours->shares.items[place];
        if (share->profile_hash != builder->digest.profile_hash ||
            share->object >= builder->digest.object_count ||
            builder->roles[share->object] != SP_OBJECT_OWN ||
            sp_index_find(&builder->use_of_key, share->key) != SP_NONE ||
            sp_index_find(&search->listed, share->key) != SP_NONE)
            continue;
        builder->charges[share->object] -=
            sp_digest_samples(&builder->digest, share->object, share->work);
        unnamed[share->object] -= (double)share->work;
    }
}

static void settle_unnamed(const struct search *search, bool are_outside)
{
    struct sp_report_builder *builder = search->builder;
    const struct sp_digest *digest = &builder->digest;
    double *unnamed = SP_ARENA_NEW(&builder->report->arena, double, digest->object_count);
    for (uint32_t object = 0; object < digest->object_count; object++)
        unnamed[object] = (double)digest->objects[object].work;
    for (size_t place = 0; place < builder->uses.count; place++) {
        const struct sp_outcome_claim *claim = builder->uses.items[place].claim;
        if (claim->object < digest->object_count)
            unnamed[claim->object] -= (double)sp_outcome_claim_work(claim);
    }
    for (size_t place = 0; place < search->functions.count; place++) {
        const struct sp_outcome_old *old = search->functions.items[place].old;
        unnamed[old->object] -= (double)old->work;
    }
    cede_unnamed(search, unnamed);
    for (uint32_t object = 0; are_outside && object < digest->object_count; object++) {
        if (builder->roles[object] == SP_OBJECT_OWN && unnamed[object] > 0)
            leave_out(builder, object,
                      unnamed[object] * sp_digest_samples(&builder->digest, object, 1), true);
    }
}

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct sp_report_function *left = left_item;
    const struct sp_report_function *right = right_item;
    int order = strcmp(left->name, right->name);
    order = order ? order : strcmp(left->file, right->file);
    return order ? order : SP_COMPARE(left->is_outside, right->is_outside);
}

static void add_samples(void *sum, const void *item)
{
    ((struct sp_report_function *)sum)->samples +=
        ((const struct sp_report_function *)item)->samples;
}

void sp_builder_add_unclaimed(struct sp_report_builder *builder)
{
    struct search search = {.builder = builder};
    list_functions(&search);
    if (search.functions.count)
        index_mentions(&search);
    bool is_rest_outside = find_outside(&search);
    find_imported(&search);
    struct sp_report *report = builder->report;
    size_t first = report->functions.count;
    for (size_t place = 0; place < search.functions.count; place++)
        add_function(builder, &search.functions.items[place]);
    settle_unnamed(&search, is_rest_outside);
    /* A function that several recordings or units had has one row. */
    if (report->functions.count > first)
        report->functions.count =
            first + sp_array_combine(report->functions.items + first,
                                     report->functions.count - first,
                                     sizeof(struct sp_report_function), compare_rows, add_samples);
    SP_ARRAY_DESTROY(&search.functions);
    sp_index_destroy(&search.listed);
    sp_index_destroy(&search.mentions);
}
