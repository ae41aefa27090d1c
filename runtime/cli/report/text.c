/* The report as text: the verdict first, then the totals, then the functions that explain them. */
#include <inttypes.h>
#include <time.h>

#include "base/count.h"
#include "cli/report/report.h"

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void write_recording(struct sp_report_view *view,
                            const struct sp_report_recording *recording, struct sp_buffer *output)
{
    const struct sp_digest_recording *stored = recording->stored;
    sp_buffer_format(output, "  %s", sp_report_name(view, stored->method));
    if (stored->sample_count)
        sp_buffer_format(output, ", %" PRIu64 " sample%s", stored->sample_count,
                         plural(stored->sample_count));
    time_t time = (time_t)stored->time;
    struct tm parts;
    char date[32];
    if (time > 0 && gmtime_r(&time, &parts) && strftime(date, sizeof date, "%F", &parts))
        sp_buffer_format(output, ", %s", date);
    if (view->report->recordings.count > 1)
        sp_buffer_format(output, ", weight %g", (double)stored->weight / (double)SP_WEIGHT_ONE);
    if (!recording->is_related)
        sp_buffer_format(output, ": not of this program\n");
    else if (recording->samples > 0)
        sp_buffer_format(output, ": %.1f%% matched\n",
                         100 * recording->kept_samples / recording->samples);
    else
        sp_buffer_format(output, ": this program did not run\n");
}

static void write_sources(struct sp_report_view *view, struct sp_buffer *output)
{
    const struct sp_report *report = view->report;
    sp_buffer_format(output, "\nProfile");
    for (size_t object = 0; !view->lists_binaries && object < report->objects.count; object++)
        sp_buffer_format(output, "%s%s", object ? ", " : " of ",
                         sp_report_name(view, report->objects.items[object]));
    sp_buffer_format(output, "\n");
    for (size_t recording = 0; recording < report->recordings.count; recording++)
        write_recording(view, &report->recordings.items[recording], output);
    sp_buffer_format(output, "  used in %zu of %zu source file%s", report->fitted_unit_count,
                     report->unit_count, plural(report->unit_count));
    if (report->other_profile_unit_count)
        sp_buffer_format(output, "; another profile, not reported here, in %zu",
                         report->other_profile_unit_count);
    sp_buffer_format(output, "\n");
    if (report->outside_samples > 0)
        sp_buffer_format(
            output, "  %.1f%% of its samples are in code built without it, and are left out\n",
            100 * report->outside_samples / (report->samples + report->outside_samples));
    if (report->unoptimised_samples > 0)
        sp_buffer_format(output,
                         "  %.1f%% of its samples are in code that ignored the counts, as at -O0\n",
                         sp_report_percent(report, report->unoptimised_samples));
}

static void write_binaries(struct sp_report_view *view, struct sp_buffer *output)
{
    sp_buffer_format(output, "\n%9s %8s  %-14s %s\n", "samples", "matched", "verdict", "binary");
    for (size_t number = 0; number < view->member_count; number++) {
        const struct sp_package_member *member = &view->members[number];
        double weight = sp_report_weight(view, member);
        if (member->report->samples > 0)
            sp_buffer_format(output, "%8.2f%% %7.1f%%", weight, member->report->matched_percent);
        else if (weight > 0)
            sp_buffer_format(output, "%8.2f%% %8s", weight, "-");
        else
            sp_buffer_format(output, "%9s %8s", "-", "-");
        sp_buffer_format(output, "  %-14s %s\n", sp_verdict_name(member->report->verdict),
                         sp_report_path(view, member->binary.path));
    }
}

static void write_share(const struct sp_report *report, const char *label, uint64_t count,
                        uint64_t total, double samples, struct sp_buffer *output)
{
    if (count || samples > 0)
        sp_buffer_format(output, "  %-28s %8" PRIu64 " %6.1f%% %8.1f%%\n", label, count,
                         sp_count_percent(count, total), sp_report_percent(report, samples));
}

static void write_heading(const char *title, struct sp_buffer *output)
{
    sp_buffer_format(output, "\n%-30s %8s %7s %9s\n", title, "number", "share", "samples");
}

static void write_totals(const struct sp_report *report, struct sp_buffer *output)
{
    /* Each table ends with what is at index 0: the unmatched, or the new. */
    write_heading("Functions found", output);
    for (unsigned step = 1; step <= SP_FUNCTION_METHOD_COUNT; step++) {
        unsigned method = step % SP_FUNCTION_METHOD_COUNT;
        write_share(report, sp_function_method_words[method].text,
                    report->functions_by_method[method], report->function_count,
                    report->samples_by_method[method], output);
    }
    write_heading("Blocks found", output);
    for (unsigned step = 1; step <= SP_MATCH_KIND_COUNT; step++) {
        unsigned match_kind = step % SP_MATCH_KIND_COUNT;
        write_share(report, sp_match_kind_labels[match_kind].text,
                    report->blocks_by_method[match_kind], report->block_count,
                    report->samples_by_match_kind[match_kind], output);
    }
    if (sp_report_percent(report, report->gone_samples) > 1e-6)
        sp_buffer_format(output, "  %-45s %8.1f%%\n", "in functions that are gone",
                         sp_report_percent(report, report->gone_samples));

    sp_buffer_format(output, "\nTreatments\n");
    for (unsigned step = 1; step <= SP_STATUS_COUNT; step++) {
        unsigned status = step % SP_STATUS_COUNT;
        uint64_t count = report->functions_by_status[status];
        sp_buffer_format(output, "  %-28s %8" PRIu64 " %6.1f%%\n", sp_status_labels[status].text,
                         count, sp_count_percent(count, report->function_count));
    }
    sp_buffer_format(output, "  %-28s %8" PRIu64 " %6.1f%%\n", "cold blocks, where annotated",
                     report->cold_block_count,
                     sp_count_percent(report->cold_block_count, report->block_count));
}

static void write_function(struct sp_report_view *view, const struct sp_report_function *function,
                           struct sp_buffer *output)
{
    sp_buffer_format(output, "%s", sp_report_name(view, function->name));
    if (*function->file)
        sp_buffer_format(output, " [%s]", sp_report_name(view, function->file));
}

static void write_rest(const struct sp_report_view *view, size_t count, struct sp_buffer *output)
{
    if (count > view->row_limit)
        sp_buffer_format(output, "  and %zu more; --all lists them\n", count - view->row_limit);
}

static void write_losses(struct sp_report_view *view, struct sp_buffer *output)
{
    size_t count = 0;
    const struct sp_report_function *losers = sp_report_losers(view, &count);
    if (count)
        sp_buffer_format(output, "\nHottest samples lost\n");
    for (size_t row = 0; row < SP_MIN(count, view->row_limit); row++) {
        const struct sp_report_function *loser = &losers[row];
        sp_buffer_format(output, "  %6.2f%%  ",
                         sp_report_percent(view->report, loser->samples - loser->kept_samples));
        write_function(view, loser, output);
        sp_buffer_format(output, ": %s\n", sp_report_reason(loser).text);
    }
    write_rest(view, count, output);
}

enum list {
    LIST_RENAMED,
    LIST_SET_ASIDE,
    LIST_OUTSIDE,
    LIST_GONE,
    LIST_NEW,
    LIST_COLD,
    LIST_COUNT
};

static bool is_in_list(const struct sp_report_function *function, enum list list)
{
    const struct sp_outcome_function *outcome = function->outcome;
    if (!outcome)
        return list == (function->is_outside ? LIST_OUTSIDE : LIST_GONE);
    switch (list) {
    case LIST_RENAMED:
        return outcome->old_name || outcome->old_file;
    case LIST_SET_ASIDE:
        return outcome->status == SP_STATUS_POORLY_MATCHED;
    case LIST_NEW:
        return outcome->method == SP_FUNCTION_UNMATCHED;
    case LIST_COLD:
        return outcome->status == SP_STATUS_COLD;
    default:
        return false;
    }
}

static void write_item(struct sp_report_view *view, const struct sp_report_function *function,
                       enum list list, struct sp_buffer *output)
{
    const struct sp_outcome_function *outcome = function->outcome;
    sp_buffer_format(output, "  ");
    if (list != LIST_NEW && list != LIST_COLD && list != LIST_OUTSIDE)
        sp_buffer_format(output, "%6.2f%%  ", sp_report_percent(view->report, function->samples));
    write_function(view, function, output);
    if (list == LIST_RENAMED) {
        sp_buffer_format(output, " was");
        if (outcome->old_name)
            sp_buffer_format(output, " %s", sp_report_name(view, outcome->old_name));
        if (outcome->old_file)
            sp_buffer_format(output, " in %s", sp_report_name(view, outcome->old_file));
        sp_buffer_format(output, " (%s)", sp_function_method_words[outcome->method].text);
    } else if (list == LIST_NEW && outcome->status != SP_STATUS_NEW) {
        sp_buffer_format(output, ": %s", sp_status_labels[outcome->status].text);
    }
    sp_buffer_format(output, "\n");
}

static void write_list(struct sp_report_view *view, enum list list, struct sp_buffer *output)
{
    static const char *const titles[LIST_COUNT] = {
        "Renamed or moved", "Set aside", "Built without the profile", "Gone", "New", "Cold"};
    size_t count = 0;
    for (size_t row = 0; row < view->report->functions.count; row++) {
        const struct sp_report_function *function = &view->report->functions.items[row];
        if (!is_in_list(function, list))
            continue;
        if (!count)
            sp_buffer_format(output, "\n%s\n", titles[list]);
        if (count++ < view->row_limit)
            write_item(view, function, list, output);
    }
    write_rest(view, count, output);
}

void sp_report_write_text(struct sp_report_view *view, struct sp_buffer *output)
{
    const struct sp_report *report = view->report;
    sp_buffer_format(output, "%s: %s\nVerdict: %s.\n", sp_report_name(view, view->program),
                     sp_report_headline(view), sp_verdict_words[report->verdict].text);
    if (view->lists_binaries)
        write_binaries(view, output);
    write_sources(view, output);
    write_totals(report, output);
    write_losses(view, output);
    for (enum list list = 0; list < LIST_COUNT; list++)
        write_list(view, list, output);
}
