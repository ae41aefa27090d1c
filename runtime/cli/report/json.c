/* The report as JSON.  doc/report.md lists the keys; they may gain company but never change. */
#include "io/json.h"
#include "cli/report/report.h"

#define JSON_VERSION 1

static void write_objects(const struct sp_report *report, struct sp_json *json)
{
    sp_json_begin_array(json, "objects");
    for (size_t object = 0; object < report->objects.count; object++)
        sp_json_string(json, NULL, report->objects.items[object]);
    sp_json_end_array(json);
}

static void write_recordings(const struct sp_report *report, struct sp_json *json)
{
    sp_json_begin_array(json, "releases");
    for (size_t number = 0; number < report->recordings.count; number++) {
        const struct sp_report_recording *recording = &report->recordings.items[number];
        bool has_matches = recording->is_related && recording->samples > 0;
        sp_json_begin_object(json, NULL);
        sp_json_string(json, "method", recording->stored->method);
        sp_json_unsigned(json, "sample_count", recording->stored->sample_count);
        sp_json_unsigned(json, "time", recording->stored->time);
        sp_json_real(json, "weight", (double)recording->stored->weight / (double)SP_WEIGHT_ONE);
        sp_json_bool(json, "is_related", recording->is_related);
        sp_json_real(json, "matched_percent",
                     has_matches ? 100 * recording->kept_samples / recording->samples : 0);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
}

static void write_units(const struct sp_report *report, struct sp_json *json)
{
    sp_json_begin_object(json, "units");
    sp_json_unsigned(json, "total", report->unit_count);
    sp_json_unsigned(json, "with_profile", report->fitted_unit_count);
    sp_json_unsigned(json, "with_other_profile", report->other_profile_unit_count);
    sp_json_end_object(json);
}

static void write_method(const struct sp_report *report, const char *key, uint64_t count,
                         double samples, struct sp_json *json)
{
    sp_json_begin_object(json, key);
    sp_json_unsigned(json, "count", count);
    sp_json_real(json, "samples_percent", sp_report_percent(report, samples));
    sp_json_end_object(json);
}

static void write_totals(const struct sp_report *report, struct sp_json *json)
{
    sp_json_begin_object(json, "function_methods");
    for (unsigned method = 0; method < SP_FUNCTION_METHOD_COUNT; method++)
        write_method(report, sp_function_method_words[method].key,
                     report->functions_by_method[method], report->samples_by_method[method], json);
    sp_json_end_object(json);
    sp_json_begin_object(json, "block_methods");
    for (unsigned match_kind = 0; match_kind < SP_MATCH_KIND_COUNT; match_kind++)
        write_method(report, sp_match_kind_labels[match_kind].key,
                     report->blocks_by_method[match_kind],
                     report->samples_by_match_kind[match_kind], json);
    write_method(report, "gone", 0, report->gone_samples, json);
    sp_json_end_object(json);
    sp_json_begin_object(json, "treatments");
    for (unsigned status = 0; status < SP_STATUS_COUNT; status++)
        sp_json_unsigned(json, sp_status_labels[status].key, report->functions_by_status[status]);
    sp_json_unsigned(json, "gone", report->gone_function_count);
    sp_json_end_object(json);
    sp_json_unsigned(json, "cold_blocks", report->cold_block_count);
}

static void write_function(struct sp_report_view *view, const struct sp_report_function *function,
                           struct sp_json *json)
{
    static const struct sp_outcome_function nothing;
    const struct sp_outcome_function *outcome = function->outcome ? function->outcome : &nothing;
    sp_json_begin_object(json, NULL);
    sp_json_string(json, "name", sp_report_name(view, function->name));
    sp_json_string(json, "symbol", function->name);
    sp_json_string(json, "file", function->file);
    sp_json_string(json, "binary", function->binary);
    sp_json_string(json, "treatment", sp_report_status(function).key);
    sp_json_string(json, "reason", sp_report_reason(function).key);
    sp_json_string(json, "method", sp_function_method_words[outcome->method].key);
    sp_json_string(json, "old_name", sp_report_name(view, outcome->old_name));
    sp_json_string(json, "old_symbol", outcome->old_name);
    sp_json_string(json, "old_file", outcome->old_file);
    sp_json_real(json, "samples_percent", sp_report_percent(view->report, function->samples));
    sp_json_real(json, "lost_percent",
                 sp_report_percent(view->report, function->samples - function->kept_samples));
    sp_json_unsigned(json, "blocks", function->block_count);
    sp_json_unsigned(json, "matched_blocks", sp_report_matched_blocks(function));
    sp_json_unsigned(json, "cold_blocks", outcome->cold_block_count);
    sp_json_unsigned(json, "entry_count", function->entry_count);
    sp_json_end_object(json);
}

static void write_verdict(const struct sp_report *report, struct sp_json *json)
{
    sp_json_string(json, "verdict", sp_verdict_words[report->verdict].key);
    sp_json_string(json, "advice", sp_verdict_words[report->verdict].text);
    sp_json_real(json, "matched_percent", report->matched_percent);
    double outside = report->outside_samples;
    sp_json_real(json, "outside_percent",
                 outside > 0 ? 100 * outside / (report->samples + outside) : 0);
    sp_json_real(json, "unoptimised_percent",
                 sp_report_percent(report, report->unoptimised_samples));
}

static void write_binaries(const struct sp_report_view *view, struct sp_json *json)
{
    sp_json_begin_array(json, "binaries");
    for (size_t number = 0; number < view->member_count; number++) {
        const struct sp_package_member *member = &view->members[number];
        sp_json_begin_object(json, NULL);
        sp_json_string(json, "program", member->binary.path);
        sp_json_real(json, "samples_percent", sp_report_weight(view, member));
        write_verdict(member->report, json);
        write_objects(member->report, json);
        write_units(member->report, json);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
}

void sp_report_write_json(struct sp_report_view *view, struct sp_buffer *output)
{
    const struct sp_report *report = view->report;
    struct sp_json json = {.output = output};
    sp_json_begin_object(&json, NULL);
    sp_json_unsigned(&json, "version", JSON_VERSION);
    sp_json_string(&json, "program", view->program);
    write_verdict(report, &json);
    if (view->lists_binaries)
        write_binaries(view, &json);
    write_objects(report, &json);
    write_recordings(report, &json);
    write_units(report, &json);
    write_totals(report, &json);
    sp_json_begin_array(&json, "functions");
    for (size_t row = 0; row < report->functions.count; row++)
        write_function(view, &report->functions.items[row], &json);
    sp_json_end_array(&json);
    sp_json_end_object(&json);
}
