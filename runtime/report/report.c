/* Joins the outcomes of a program's units.
 *
 * Several units may use one old function, as with templates; its samples count once, for the use
 * that kept the most.  Samples that no unit used belong to functions that are gone, or that were
 * built without the profile. */
#include "report/report.h"

#include <string.h>

#include "apply/parameters.h"
#include "base/count.h"
#include "base/hash.h"
#include "base/memory.h"
#include "report/embedded_profile.h"

struct use {
    const struct sp_outcome_claim *claim;
    uint32_t row;
};

struct builder {
    struct sp_report *report;
    const struct sp_probe_map *map;
    const struct sp_index *symbols;
    struct sp_digest digest;
    struct sp_outcome *outcomes; /* without functions for the units that are not reported */
    bool *is_counted;            /* for each object */
    SP_ARRAY(struct use) uses;
    struct sp_index use_of_key;
    struct sp_index seen_keys;       /* of unused functions */
    struct sp_names names;           /* of the reported units' functions */
    struct sp_index code_has_counts; /* 0 or 1, by the id of each function that has code */
};

static size_t count_units_with(const struct builder *builder, uint64_t profile_hash)
{
    size_t count = 0;
    for (size_t unit = 0; unit < builder->map->units.count; unit++)
        count += builder->map->units.items[unit].outcome.size &&
                 builder->outcomes[unit].profile_hash == profile_hash;
    return count;
}

static bool choose_digest(struct builder *builder, const char *name, struct sp_error *error)
{
    struct sp_report *report = builder->report;
    for (size_t number = 0; number < builder->map->digests.count; number++) {
        struct sp_map_bytes bytes = builder->map->digests.items[number];
        struct sp_cursor input = sp_cursor_make(bytes.bytes, bytes.size, "the profile's digest");
        struct sp_digest digest;
        sp_digest_read(&input, &report->arena, &digest);
        if (!sp_cursor_check(&input, "build it again with this version of staleprof", error)) {
            sp_error_prefix(error, "%s", name);
            return false;
        }
        size_t count = count_units_with(builder, digest.profile_hash);
        if (count > report->fitted_unit_count) {
            report->fitted_unit_count = count;
            builder->digest = digest;
        }
    }
    if (!report->fitted_unit_count)
        return SP_FAIL(error, "%s: its probe map lacks the profile's digest; build it again", name);
    report->unit_count = builder->map->units.count;
    for (size_t unit = 0; unit < report->unit_count; unit++) {
        if (builder->map->units.items[unit].outcome.size &&
            builder->outcomes[unit].profile_hash != builder->digest.profile_hash) {
            builder->outcomes[unit] = (struct sp_outcome){0};
            report->other_profile_unit_count++;
        }
    }
    return true;
}

/* Of the objects that held UNIT, counts in each recording those that held the most units.  A
 * recording is left out if another has at least twice as many: it is then of a program that shares
 * a file. */
static void count_best_holders(struct builder *builder, const struct sp_outcome *unit,
                               const uint32_t *unit_counts, uint32_t *best_counts)
{
    const struct sp_digest *digest = &builder->digest;
    uint32_t best_of_all = 0;
    for (unsigned pass = 0; pass < 3; pass++) {
        for (uint32_t place = 0; place < unit->object_count; place++) {
            uint32_t object = unit->objects[place];
            if (object >= digest->object_count)
                continue;
            uint32_t *best = &best_counts[digest->objects[object].recording];
            *best = pass == 0 ? 0 : SP_MAX(*best, unit_counts[object]);
            best_of_all = SP_MAX(best_of_all, *best);
            if (pass == 2 && unit_counts[object] == *best && *best > best_of_all / 2)
                builder->is_counted[object] = true;
        }
    }
}

/* Two programs may share a static library; only the one that shares more with ours counts. */
static bool choose_objects(struct builder *builder)
{
    const struct sp_digest *digest = &builder->digest;
    struct sp_arena *arena = &builder->report->arena;
    builder->is_counted = SP_ARENA_NEW(arena, bool, digest->object_count);
    uint32_t *unit_counts = SP_ARENA_NEW(arena, uint32_t, digest->object_count);
    uint32_t *best_counts = SP_ARENA_NEW(arena, uint32_t, digest->recording_count);
    bool has_any = false;
    for (size_t unit = 0; unit < builder->map->units.count; unit++) {
        const struct sp_outcome *outcome = &builder->outcomes[unit];
        for (uint32_t place = 0; place < outcome->object_count; place++) {
            if (outcome->objects[place] < digest->object_count) {
                unit_counts[outcome->objects[place]]++;
                has_any = true;
            }
        }
    }
    for (size_t unit = 0; unit < builder->map->units.count; unit++)
        count_best_holders(builder, &builder->outcomes[unit], unit_counts, best_counts);
    for (uint32_t object = 0; !has_any && object < digest->object_count; object++)
        builder->is_counted[object] = true;
    return has_any;
}

/* WORK in OBJECT as samples; zero if the object does not count. */
static double weighted(const struct builder *builder, uint32_t object, uint64_t work)
{
    const struct sp_digest *digest = &builder->digest;
    if (object >= digest->object_count || !builder->is_counted[object])
        return 0;
    uint64_t weight = digest->recordings[digest->objects[object].recording].weight;
    return (double)work * (double)weight / (double)SP_WEIGHT_ONE;
}

static struct sp_report_recording *recording_of(const struct builder *builder, uint32_t object)
{
    return &builder->report->recordings.items[builder->digest.objects[object].recording];
}

static void add_objects(struct builder *builder, bool are_related)
{
    struct sp_report *report = builder->report;
    const struct sp_digest *digest = &builder->digest;
    for (uint32_t recording = 0; recording < digest->recording_count; recording++)
        SP_ARRAY_ADD(&report->recordings)->stored = &digest->recordings[recording];
    for (uint32_t object = 0; object < digest->object_count; object++) {
        if (!builder->is_counted[object])
            continue;
        double samples = weighted(builder, object, digest->objects[object].work);
        recording_of(builder, object)->is_related = are_related;
        recording_of(builder, object)->samples += samples;
        report->samples += samples;
        report->trace_count = sp_count_add(report->trace_count, digest->objects[object].samples);
        if (digest->objects[object].work && *digest->objects[object].name)
            SP_ARRAY_PUSH(&report->objects, digest->objects[object].name);
    }
    SP_ARRAY_COMBINE(&report->objects, sp_names_compare, NULL);
}

static bool is_better(const struct sp_outcome_claim *claim, const struct sp_outcome_claim *rival)
{
    uint64_t kept = sp_outcome_claim_kept(claim);
    uint64_t rival_kept = sp_outcome_claim_kept(rival);
    if (kept != rival_kept)
        return kept > rival_kept;
    return claim->work[SP_MATCH_KIND_MOVED] < rival->work[SP_MATCH_KIND_MOVED];
}

static void add_uses(struct builder *builder, const struct sp_outcome_function *outcome,
                     uint32_t row)
{
    for (size_t number = 0; number < outcome->claims.count; number++) {
        struct use use = {&outcome->claims.items[number], row};
        uint32_t next = (uint32_t)builder->uses.count;
        uint32_t place = sp_index_intern(&builder->use_of_key, use.claim->key, next);
        if (place == next)
            SP_ARRAY_PUSH(&builder->uses, use);
        else if (is_better(use.claim, builder->uses.items[place].claim))
            builder->uses.items[place] = use;
    }
}

static void index_code(struct builder *builder)
{
    for (size_t number = 0; number < builder->map->code.count; number++) {
        const struct sp_map_code *code = &builder->map->code.items[number];
        bool has_counts = sp_index_find(&builder->code_has_counts, code->function_id) == 1;
        for (uint32_t block = 0; block < code->block_count; block++)
            has_counts |= code->blocks[block].has_count;
        sp_index_set(&builder->code_has_counts, code->function_id, has_counts);
    }
}

/* At -O0 a function gets counts like any other, but GCC is not handed them. */
static bool is_unoptimised(const struct builder *builder, size_t unit, uint32_t function)
{
    uint64_t id = sp_function_id(builder->map->units.items[unit].id, function);
    return sp_status_has_counts(builder->outcomes[unit].functions[function].status) &&
           sp_index_find(&builder->code_has_counts, id) == 0;
}

/* An inline function has one row, however many units hold it. */
static void add_todays_functions(struct builder *builder)
{
    struct sp_report *report = builder->report;
    struct sp_index shared_rows = {0}; /* by name */
    for (size_t unit = 0; unit < builder->map->units.count; unit++) {
        for (uint32_t number = 0; number < builder->outcomes[unit].function_count; number++) {
            const struct sp_shape *shape = &builder->map->units.items[unit].functions[number];
            const struct sp_outcome_function *outcome = &builder->outcomes[unit].functions[number];
            uint32_t name = sp_names_intern(&builder->names, shape->name);
            uint32_t row = (uint32_t)report->functions.count;
            if (shape->flags & SP_SHAPE_SHARED)
                row = sp_index_intern(&shared_rows, name, row);
            if (row == report->functions.count)
                SP_ARRAY_ADD(&report->functions);
            struct sp_report_function *function = &report->functions.items[row];
            if (!function->outcome || outcome->entry_count > function->outcome->entry_count)
                *function = (struct sp_report_function){
                    .name = shape->name,
                    .file = shape->file,
                    .outcome = outcome,
                    .is_unoptimised = function->is_unoptimised,
                    .block_count = shape->block_count ? shape->block_count - 1 : 0};
            function->is_unoptimised |= is_unoptimised(builder, unit, number);
            add_uses(builder, outcome, row);
        }
    }
    sp_index_destroy(&shared_rows);
}

static void count_uses(struct builder *builder)
{
    struct sp_report *report = builder->report;
    for (size_t place = 0; place < builder->uses.count; place++) {
        const struct sp_outcome_claim *claim = builder->uses.items[place].claim;
        struct sp_report_function *row = &report->functions.items[builder->uses.items[place].row];
        double samples = weighted(builder, claim->object, sp_outcome_claim_work(claim));
        double kept = weighted(builder, claim->object, sp_outcome_claim_kept(claim));
        if (samples <= 0)
            continue;
        row->samples += samples;
        row->kept_samples += kept;
        report->unoptimised_samples += row->is_unoptimised ? samples : 0;
        recording_of(builder, claim->object)->kept_samples += kept;
        report->samples_by_method[row->outcome->method] += samples;
        for (unsigned match_kind = 0; match_kind < SP_MATCH_KIND_COUNT; match_kind++)
            report->samples_by_match_kind[match_kind] +=
                weighted(builder, claim->object, claim->work[match_kind]);
    }
}

static void add_unused(struct builder *builder, const struct sp_outcome_old *functions,
                       uint32_t count)
{
    for (const struct sp_outcome_old *old = functions; old < functions + count; old++) {
        if (old->object >= builder->digest.object_count || !builder->is_counted[old->object] ||
            sp_index_find(&builder->use_of_key, old->key) != SP_NONE ||
            sp_index_find(&builder->seen_keys, old->key) != SP_NONE)
            continue;
        sp_index_set(&builder->seen_keys, old->key, 0);
        struct sp_report_function row = {
            .name = old->name,
            .file = old->file,
            .is_outside = sp_index_find(builder->symbols, sp_hash_string(old->name)) != SP_NONE &&
                          sp_names_find(&builder->names, old->name) == SP_NONE,
            .samples = weighted(builder, old->object, old->work)};
        if (row.is_outside) {
            builder->report->outside_samples += row.samples;
            recording_of(builder, old->object)->samples -= row.samples;
        }
        SP_ARRAY_PUSH(&builder->report->functions, row);
    }
}

static int compare_names(const struct sp_report_function *left,
                         const struct sp_report_function *right)
{
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->file, right->file);
}

static int compare_unused(const void *left, const void *right)
{
    return compare_names(left, right);
}

static void add_row(void *sum, const void *item)
{
    ((struct sp_report_function *)sum)->samples +=
        ((const struct sp_report_function *)item)->samples;
}

/* A function that several recordings had has one row. */
static void add_unused_functions(struct builder *builder)
{
    struct sp_report *report = builder->report;
    size_t first = report->functions.count;
    add_unused(builder, builder->digest.hot_functions, builder->digest.hot_function_count);
    for (size_t unit = 0; unit < builder->map->units.count; unit++) {
        if (builder->outcomes[unit].leftover_count)
            add_unused(builder, builder->outcomes[unit].leftovers,
                       builder->outcomes[unit].leftover_count);
    }
    if (report->functions.count > first)
        report->functions.count =
            first + sp_array_combine(report->functions.items + first,
                                     report->functions.count - first,
                                     sizeof(struct sp_report_function), compare_unused, add_row);
}

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct sp_report_function *left = left_item;
    const struct sp_report_function *right = right_item;
    int order = SP_COMPARE(right->samples, left->samples);
    if (!order)
        order = compare_names(left, right);
    if (!order)
        order = SP_COMPARE(left->outcome ? (int)left->outcome->status : -1,
                           right->outcome ? (int)right->outcome->status : -1);
    return order;
}

static void count_rows(struct sp_report *report)
{
    for (size_t row = 0; row < report->functions.count; row++) {
        const struct sp_outcome_function *outcome = report->functions.items[row].outcome;
        if (!outcome) {
            report->gone_function_count += !report->functions.items[row].is_outside;
            continue;
        }
        report->function_count++;
        report->functions_by_status[outcome->status]++;
        report->functions_by_method[outcome->method]++;
        if (outcome->status != SP_STATUS_ANNOTATED)
            continue;
        report->cold_block_count += outcome->cold_block_count;
        for (unsigned method = 0; method < SP_MATCH_KIND_COUNT; method++) {
            report->blocks_by_method[method] += outcome->blocks[method];
            report->block_count += outcome->blocks[method];
        }
    }
}

static void settle_samples(struct sp_report *report)
{
    double used = 0;
    for (unsigned match_kind = 0; match_kind < SP_MATCH_KIND_COUNT; match_kind++)
        used += report->samples_by_match_kind[match_kind];
    report->samples = SP_MAX(report->samples - report->outside_samples, used);
    report->gone_samples = report->samples - used;
    report->samples_by_method[SP_FUNCTION_UNMATCHED] += report->gone_samples;
    double kept = used - report->samples_by_match_kind[SP_MATCH_KIND_UNMATCHED] -
                  report->samples_by_match_kind[SP_MATCH_KIND_POORLY_MATCHED];
    /* Rounded, so that the error of adding fractions cannot fail a demand for 100%. */
    if (report->samples > 0 && kept > 0)
        report->matched_percent = (double)(uint64_t)(1e8 * kept / report->samples + 0.5) / 1e6;
}

static enum sp_verdict judge(const struct sp_report *report, bool is_related, bool has_code)
{
    uint64_t found = report->function_count - report->functions_by_method[SP_FUNCTION_UNMATCHED];
    if (!is_related || (report->matched_percent < CHANCE_MATCH &&
                        100 * found < CHANCE_MATCH * report->function_count))
        return SP_VERDICT_WRONG_PROGRAM;
    if (!has_code)
        return SP_VERDICT_PARTLY_LINKED;
    if (100 * report->outside_samples >
        NOTABLE_OUTSIDE * (report->samples + report->outside_samples))
        return SP_VERDICT_PARTLY_BUILT;
    if (100 * report->unoptimised_samples > NOTABLE_OUTSIDE * report->samples)
        return SP_VERDICT_UNOPTIMISED;
    if (report->matched_percent < USABLE_MATCH)
        return SP_VERDICT_ROTTED;
    if (report->matched_percent < GOOD_MATCH)
        return SP_VERDICT_AGING;
    return report->trace_count < COLD_SAMPLES ? SP_VERDICT_FEW_SAMPLES : SP_VERDICT_GOOD;
}

static void build(struct builder *builder)
{
    struct sp_report *report = builder->report;
    bool is_related = choose_objects(builder);
    add_objects(builder, is_related);
    index_code(builder);
    add_todays_functions(builder);
    count_uses(builder);
    add_unused_functions(builder);
    SP_ARRAY_SORT(&report->functions, compare_rows);
    count_rows(report);
    settle_samples(report);
    report->verdict = judge(report, is_related, builder->map->code.count > 0);
    SP_ARRAY_DESTROY(&builder->uses);
    sp_index_destroy(&builder->use_of_key);
    sp_index_destroy(&builder->seen_keys);
    sp_index_destroy(&builder->code_has_counts);
    sp_names_destroy(&builder->names);
}

struct sp_report *sp_report_new(const struct sp_probe_map *map, const struct sp_index *symbols,
                                const char *name, struct sp_error *error)
{
    struct sp_report *report = SP_ALLOCATE(struct sp_report, 1);
    struct builder builder = {.report = report, .map = map, .symbols = symbols};
    builder.outcomes = sp_given_outcomes(map, name, &report->arena, error);
    if (!builder.outcomes || !choose_digest(&builder, name, error)) {
        sp_report_free(report);
        return NULL;
    }
    build(&builder);
    return report;
}

double sp_report_matched_percent(const struct sp_probe_map *map, const struct sp_index *symbols,
                                 struct sp_outcome *outcomes, struct sp_digest digest)
{
    struct sp_report *report = SP_ALLOCATE(struct sp_report, 1);
    build(&(struct builder){
        .report = report, .map = map, .symbols = symbols, .digest = digest, .outcomes = outcomes});
    double percent = report->matched_percent;
    sp_report_free(report);
    return percent;
}

void sp_report_free(struct sp_report *report)
{
    if (!report)
        return;
    SP_ARRAY_DESTROY(&report->recordings);
    SP_ARRAY_DESTROY(&report->objects);
    SP_ARRAY_DESTROY(&report->functions);
    sp_arena_destroy(&report->arena);
    free(report);
}
