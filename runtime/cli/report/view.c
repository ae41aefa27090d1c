/* What the text, the JSON and the page of a report have in common. */
#include <string.h>

#include "cli/numbers_and_names.h"
#include "cli/report/report.h"

const struct sp_label sp_verdict_words[SP_VERDICT_COUNT] = {
    [SP_VERDICT_GOOD] = {"good", "the profile fits; there is no need to record again"},
    [SP_VERDICT_AGING] = {"aging", "the profile is aging; record again soon"},
    [SP_VERDICT_ROTTED] = {"rotted", "the profile no longer fits; record again"},
    [SP_VERDICT_WRONG_PROGRAM] = {"wrong_program", "the profile belongs to another program and "
                                                   "was set aside; record this one"},
    [SP_VERDICT_PARTLY_BUILT] = {"partly_built", "much hot code was built without the profile; "
                                                 "give the plugin's flags to every compile"},
    [SP_VERDICT_UNOPTIMISED] = {"unoptimised", "much hot code was compiled at -O0, which ignores "
                                               "the counts; compile it with -O2"},
    [SP_VERDICT_PARTLY_LINKED] = {"partly_linked", "the link with -flto ran without the plugin; "
                                                   "give the plugin's flags to the link too"},
    [SP_VERDICT_MOVED_OUT] = {"moved_out", "much hot code has moved to a shared library; build "
                                           "that with the profile, and report on both together"},
    [SP_VERDICT_FEW_SAMPLES] = {"few_samples", "the profile fits, but has few samples; "
                                               "record again, for longer"},
    [SP_VERDICT_NOT_EXERCISED] = {"not_exercised", "not exercised; the recorded workload did not "
                                                   "run this code, so there is nothing to match"},
    [SP_VERDICT_NO_PROFILE] = {"no_profile", "built without the profile, which has no samples "
                                             "under its name"},
    [SP_VERDICT_STRIPPED] = {"stripped", "stripped, so how it was built is not known; report "
                                         "before stripping, or name its debug file too"},
};

const char *sp_verdict_name(enum sp_verdict verdict)
{
    static const char *const names[SP_VERDICT_COUNT] = {
        [SP_VERDICT_GOOD] = "good",
        [SP_VERDICT_AGING] = "aging",
        [SP_VERDICT_ROTTED] = "rotted",
        [SP_VERDICT_WRONG_PROGRAM] = "wrong program",
        [SP_VERDICT_PARTLY_BUILT] = "partly built",
        [SP_VERDICT_UNOPTIMISED] = "unoptimised",
        [SP_VERDICT_PARTLY_LINKED] = "partly linked",
        [SP_VERDICT_MOVED_OUT] = "moved out",
        [SP_VERDICT_FEW_SAMPLES] = "few samples",
        [SP_VERDICT_NOT_EXERCISED] = "not exercised",
        [SP_VERDICT_NO_PROFILE] = "no profile",
        [SP_VERDICT_STRIPPED] = "stripped",
    };
    return names[verdict];
}

double sp_report_weight(const struct sp_report_view *view, const struct sp_package_member *member)
{
    double all = view->report->samples + view->report->outside_samples;
    return all > 0 ? 100 * (member->report->samples + member->report->outside_samples) / all : 0;
}

const char *sp_report_headline(struct sp_report_view *view)
{
    if (view->report->verdict == SP_VERDICT_NOT_EXERCISED)
        return sp_verdict_name(SP_VERDICT_NOT_EXERCISED);
    struct sp_buffer text = {0};
    sp_buffer_format(&text, "%.1f%% of the samples matched", view->report->matched_percent);
    const char *headline = sp_arena_string(&view->arena, sp_buffer_text(&text));
    sp_buffer_destroy(&text);
    return headline;
}

const char *sp_report_path(struct sp_report_view *view, const char *path)
{
    size_t length = strlen(view->program);
    bool is_below = strncmp(path, view->program, length) == 0 && path[length] &&
                    (path[length] == '/' || path[length - 1] == '/');
    return sp_cli_printable(&view->arena, is_below ? path + length + (path[length] == '/') : path);
}

const char *sp_report_name(struct sp_report_view *view, const char *symbol)
{
    return symbol ? sp_cli_name(&view->arena, symbol) : NULL;
}

struct sp_label sp_report_status(const struct sp_report_function *function)
{
    if (function->outcome)
        return sp_status_labels[function->outcome->status];
    return function->is_outside ? (struct sp_label){"outside", "built without the profile"}
                                : (struct sp_label){"gone", "gone"};
}

struct sp_label sp_report_reason(const struct sp_report_function *function)
{
    if (function->is_outside)
        return (struct sp_label){"outside", "it was compiled without the plugin or the profile"};
    if (!function->outcome)
        return (struct sp_label){"gone", "no function of this build is like it"};
    if (!function->outcome->reason && function->kept_samples < function->samples)
        return (struct sp_label){"blocks_changed", "some blocks were removed or rewritten"};
    return sp_reason_words[function->outcome->reason];
}

double sp_report_percent(const struct sp_report *report, double samples)
{
    return report->samples > 0 ? 100 * samples / report->samples : 0;
}

static int compare_losses(const void *left_item, const void *right_item)
{
    const struct sp_report_function *left = left_item;
    const struct sp_report_function *right = right_item;
    int order =
        SP_COMPARE(right->samples - right->kept_samples, left->samples - left->kept_samples);
    return order ? order : sp_names_compare(&left->name, &right->name);
}

const struct sp_report_function *sp_report_losers(struct sp_report_view *view, size_t *count)
{
    const struct sp_report *report = view->report;
    struct sp_report_function *losers =
        SP_ARENA_NEW(&view->arena, struct sp_report_function, report->functions.count);
    *count = 0;
    for (size_t row = 0; row < report->functions.count; row++) {
        const struct sp_report_function *function = &report->functions.items[row];
        if (function->kept_samples < function->samples && !function->is_outside)
            losers[(*count)++] = *function;
    }
    sp_array_sort(losers, *count, sizeof *losers, compare_losses);
    return losers;
}

uint32_t sp_report_matched_blocks(const struct sp_report_function *function)
{
    uint32_t count = 0;
    for (unsigned match_kind = SP_MATCH_KIND_UNMATCHED + 1;
         function->outcome && match_kind < SP_MATCH_KIND_COUNT; match_kind++)
        count += function->outcome->blocks[match_kind];
    return count;
}
