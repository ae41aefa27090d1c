/* Joins the outcomes of a program's units.
 *
 * Several units may use one old function, as with templates; its samples count once, for the use
 * that kept the most.  ownership.c decides whose samples count, and unclaimed.c what became of
 * those that no unit used. */
#include "report/report.h"

#include <string.h>

#include "apply/parameters.h"
#include "base/count.h"
#include "base/hash.h"
#include "base/memory.h"
#include "io/file.h"
#include "report/builder.h"
#include "report/embedded_profile.h"

static size_t count_units_with(const struct sp_report_builder *builder, uint64_t profile_hash)
{
    size_t count = 0;
    for (size_t unit = 0; unit < builder->map->units.count; unit++)
        count += builder->map->units.items[unit].outcome.size &&
                 builder->outcomes[unit].profile_hash == profile_hash;
    return count;
}

static bool choose_digest(struct sp_report_builder *builder, const char *name,
                          struct sp_error *error)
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

double sp_digest_samples(const struct sp_digest *digest, uint32_t object, uint64_t work)
{
    uint64_t weight = digest->recordings[digest->objects[object].recording].weight;
    return (double)work * (double)weight / (double)SP_WEIGHT_ONE;
}

static struct sp_report_recording *recording_of(const struct sp_report_builder *builder,
                                                uint32_t object)
{
    return &builder->report->recordings.items[builder->digest.objects[object].recording];
}

static void charge_own_objects(struct sp_report_builder *builder)
{
    struct sp_report *report = builder->report;
    const struct sp_digest *digest = &builder->digest;
    for (uint32_t recording = 0; recording < digest->recording_count; recording++)
        SP_ARRAY_ADD(&report->recordings)->stored = &digest->recordings[recording];
    builder->charges = SP_ARENA_NEW(&report->arena, double, digest->object_count);
    for (uint32_t object = 0; object < digest->object_count; object++) {
        if (builder->roles[object] == SP_OBJECT_OWN)
            builder->charges[object] =
                sp_digest_samples(digest, object, digest->objects[object].work);
    }
}

static void add_objects(struct sp_report_builder *builder, bool are_related)
{
    struct sp_report *report = builder->report;
    for (uint32_t number = 0; number < builder->digest.object_count; number++) {
        const struct sp_digest_object *object = &builder->digest.objects[number];
        double all = sp_digest_samples(&builder->digest, number, object->work);
        double samples = builder->charges[number];
        if (builder->roles[number])
            recording_of(builder, number)->is_related = are_related;
        /* What is left after all was taken away may be an error of rounding. */
        if (samples <= all * 1e-12)
            continue;
        recording_of(builder, number)->samples += samples;
        report->samples += samples;
        uint64_t traces = object->samples;
        if (builder->roles[number] == SP_OBJECT_LENDER && samples < all)
            traces = sp_count_scale(traces, (uint64_t)(1e6 * samples / all), 1000000);
        report->trace_count = sp_count_add(report->trace_count, traces);
        if (*object->name)
            SP_ARRAY_PUSH(&report->objects, object->name);
    }
}

static bool is_better(const struct sp_outcome_claim *claim, const struct sp_outcome_claim *rival)
{
    uint64_t kept = sp_outcome_claim_kept(claim);
    uint64_t rival_kept = sp_outcome_claim_kept(rival);
    if (kept != rival_kept)
        return kept > rival_kept;
    return claim->work[SP_MATCH_KIND_MOVED] < rival->work[SP_MATCH_KIND_MOVED];
}

static void add_uses(struct sp_report_builder *builder, const struct sp_outcome *unit,
                     const struct sp_outcome_function *outcome, uint32_t row)
{
    for (size_t number = 0; number < outcome->claims.count; number++) {
        const struct sp_outcome_claim *claim = &outcome->claims.items[number];
        uint32_t next = (uint32_t)builder->uses.count;
        uint32_t place = sp_index_intern(&builder->use_of_key, claim->key, next);
        if (place == next)
            SP_ARRAY_ADD(&builder->uses);
        struct sp_report_use *use = &builder->uses.items[place];
        use->is_in_held_unit |= sp_outcome_is_held_by(unit, claim->object);
        if (place == next || is_better(claim, use->claim)) {
            use->claim = claim;
            use->row = row;
        }
    }
}

static void index_code(struct sp_report_builder *builder)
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
static bool is_unoptimised(const struct sp_report_builder *builder, size_t unit, uint32_t function)
{
    uint64_t id = sp_function_id(builder->map->units.items[unit].id, function);
    return sp_status_has_counts(builder->outcomes[unit].functions[function].status) &&
           sp_index_find(&builder->code_has_counts, id) == 0;
}

uint64_t sp_report_inline_key(const char *name, const char *file)
{
    return sp_hash_mix(sp_hash_string(name), sp_hash_string(sp_file_base_name(file)));
}

/* An inline function has one row, however many units hold it. */
static void add_todays_function(struct sp_report_builder *builder, size_t unit, uint32_t number)
{
    struct sp_report *report = builder->report;
    const struct sp_shape *shape = &builder->map->units.items[unit].functions[number];
    const struct sp_outcome_function *outcome = &builder->outcomes[unit].functions[number];
    bool is_inline = sp_report_is_inline(shape);
    sp_names_intern(&builder->names, shape->name);
    uint32_t row = (uint32_t)report->functions.count;
    if (is_inline)
        row = sp_index_intern(&builder->inline_rows, sp_report_inline_key(shape->name, shape->file),
                              row);
    if (row == report->functions.count)
        SP_ARRAY_ADD(&report->functions);
    struct sp_report_function *function = &report->functions.items[row];
    /* A static function has counts of its own in each unit; any other has those of all. */
    uint64_t entry_count = shape->flags & SP_SHAPE_SHARED
                               ? SP_MAX(function->entry_count, outcome->entry_count)
                               : sp_count_add(function->entry_count, outcome->entry_count);
    if (!function->outcome || outcome->entry_count > function->outcome->entry_count)
        *function = (struct sp_report_function){
            .name = shape->name,
            .file = shape->file,
            .binary = builder->binary->path,
            .outcome = outcome,
            .is_unoptimised = function->is_unoptimised,
            .is_inline = is_inline,
            .block_count = shape->block_count ? shape->block_count - 1 : 0};
    function->entry_count = entry_count;
    function->is_unoptimised |= is_unoptimised(builder, unit, number);
    add_uses(builder, &builder->outcomes[unit], outcome, row);
}

static bool answers_for(const struct sp_report_builder *builder, const struct sp_report_use *use)
{
    uint32_t object = use->claim->object;
    if (object >= builder->digest.object_count || !builder->roles[object])
        return false;
    return builder->roles[object] == SP_OBJECT_OWN ||
           (use->is_in_held_unit && !sp_builder_is_taken(builder, use->claim->key));
}

static void count_use(struct sp_report_builder *builder, const struct sp_report_use *use)
{
    struct sp_report *report = builder->report;
    const struct sp_digest *digest = &builder->digest;
    const struct sp_outcome_claim *claim = use->claim;
    struct sp_report_function *row = &report->functions.items[use->row];
    uint64_t work = sp_outcome_claim_work(claim);
    double samples = sp_digest_samples(digest, claim->object, work);
    double kept = sp_digest_samples(digest, claim->object, sp_outcome_claim_kept(claim));
    if (builder->roles[claim->object] == SP_OBJECT_LENDER)
        builder->charges[claim->object] += samples;
    SP_ARRAY_PUSH(&report->shares,
                  (struct sp_report_share){
                      .key = claim->key, .object = claim->object, .work = work, .is_used = true});
    row->samples += samples;
    row->kept_samples += kept;
    report->unoptimised_samples += row->is_unoptimised ? samples : 0;
    recording_of(builder, claim->object)->kept_samples += kept;
    report->samples_by_method[row->outcome->method] += samples;
    for (unsigned match_kind = 0; match_kind < SP_MATCH_KIND_COUNT; match_kind++)
        report->samples_by_match_kind[match_kind] +=
            sp_digest_samples(digest, claim->object, claim->work[match_kind]);
}

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct sp_report_function *left = left_item;
    const struct sp_report_function *right = right_item;
    int order = SP_COMPARE(right->samples, left->samples);
    if (!order)
        order = strcmp(left->name, right->name);
    if (!order)
        order = strcmp(left->file, right->file);
    if (!order)
        order = strcmp(left->binary, right->binary);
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
    report->samples = SP_MAX(report->samples, used);
    report->gone_samples = report->samples - used;
    report->samples_by_method[SP_FUNCTION_UNMATCHED] += report->gone_samples;
    double kept = used - report->samples_by_match_kind[SP_MATCH_KIND_UNMATCHED] -
                  report->samples_by_match_kind[SP_MATCH_KIND_POORLY_MATCHED];
    /* Rounded, so that the error of adding fractions cannot fail a demand for 100%. */
    if (report->samples > 0 && kept > 0)
        report->matched_percent = (double)(uint64_t)(1e8 * kept / report->samples + 0.5) / 1e6;
}

void sp_report_settle(struct sp_report *report)
{
    SP_ARRAY_COMBINE(&report->objects, sp_names_compare, NULL);
    SP_ARRAY_SORT(&report->functions, compare_rows);
    count_rows(report);
    settle_samples(report);
}

enum sp_verdict sp_report_judge(const struct sp_report *report)
{
    double outside = report->outside_samples - report->assembly_samples;
    double all = report->samples + outside;
    if (all <= 0)
        return SP_VERDICT_NOT_EXERCISED;
    if (100 * report->unlinked_samples > NOTABLE_OUTSIDE * all)
        return SP_VERDICT_PARTLY_LINKED;
    if (100 * outside > NOTABLE_OUTSIDE * all)
        return SP_VERDICT_PARTLY_BUILT;
    if (100 * report->unoptimised_samples > NOTABLE_OUTSIDE * report->samples)
        return SP_VERDICT_UNOPTIMISED;
    if (100 * report->imported_samples > NOTABLE_OUTSIDE * report->samples)
        return SP_VERDICT_MOVED_OUT;
    if (report->matched_percent < USABLE_MATCH)
        return SP_VERDICT_ROTTED;
    if (report->matched_percent < GOOD_MATCH)
        return SP_VERDICT_AGING;
    return report->trace_count < COLD_SAMPLES ? SP_VERDICT_FEW_SAMPLES : SP_VERDICT_GOOD;
}

static bool is_wrong_program(const struct sp_report_builder *builder, bool is_related)
{
    const struct sp_report *report = builder->report;
    uint64_t found = report->function_count - report->functions_by_method[SP_FUNCTION_UNMATCHED];
    bool is_chance = report->matched_percent < CHANCE_MATCH &&
                     100 * found < CHANCE_MATCH * report->function_count;
    if (is_related && !is_chance)
        return false;
    return report->samples > 0 || !sp_builder_is_bystander(builder);
}

static void build(struct sp_report_builder *builder)
{
    struct sp_report *report = builder->report;
    report->digest = builder->digest;
    index_code(builder);
    sp_builder_drop_chance_holders(builder);
    for (size_t unit = 0; unit < builder->map->units.count; unit++) {
        for (uint32_t number = 0; number < builder->outcomes[unit].function_count; number++)
            add_todays_function(builder, unit, number);
    }
    bool is_related = sp_builder_choose_objects(builder);
    charge_own_objects(builder);
    for (size_t place = 0; place < builder->uses.count; place++) {
        if (answers_for(builder, &builder->uses.items[place]))
            count_use(builder, &builder->uses.items[place]);
    }
    sp_builder_add_unclaimed(builder);
    add_objects(builder, is_related);
    sp_report_settle(report);
    report->unlinked_samples = builder->map->code.count ? 0 : report->samples;
    report->verdict =
        is_wrong_program(builder, is_related) ? SP_VERDICT_WRONG_PROGRAM : sp_report_judge(report);
    SP_ARRAY_DESTROY(&builder->uses);
    sp_index_destroy(&builder->use_of_key);
    sp_index_destroy(&builder->inline_rows);
    sp_index_destroy(&builder->code_has_counts);
    sp_names_destroy(&builder->names);
}

struct sp_report *sp_report_new(const struct sp_probe_map *map,
                                const struct sp_report_binary *binary,
                                const struct sp_report_neighbours *neighbours,
                                struct sp_error *error)
{
    struct sp_report *report = SP_ALLOCATE(struct sp_report, 1);
    struct sp_report_builder builder = {
        .report = report, .map = map, .binary = binary, .neighbours = neighbours};
    builder.outcomes = sp_given_outcomes(map, binary->path, &report->arena, error);
    if (!builder.outcomes || !choose_digest(&builder, binary->path, error)) {
        sp_report_free(report);
        return NULL;
    }
    build(&builder);
    return report;
}

struct sp_report_summary sp_report_summarise(const struct sp_probe_map *map,
                                             const struct sp_report_binary *binary,
                                             struct sp_outcome *outcomes, struct sp_digest digest)
{
    struct sp_report *report = SP_ALLOCATE(struct sp_report, 1);
    build(&(struct sp_report_builder){
        .report = report, .map = map, .binary = binary, .digest = digest, .outcomes = outcomes});
    struct sp_report_summary summary = {report->verdict, report->matched_percent};
    sp_report_free(report);
    return summary;
}

void sp_report_free(struct sp_report *report)
{
    if (!report)
        return;
    SP_ARRAY_DESTROY(&report->recordings);
    SP_ARRAY_DESTROY(&report->objects);
    SP_ARRAY_DESTROY(&report->functions);
    SP_ARRAY_DESTROY(&report->shares);
    sp_arena_destroy(&report->arena);
    free(report);
}
