/* The report as one page that needs no other file: a bar of what became of the samples, a map of
 * the functions that had them, and a table.  All is there without the script, which only sorts and
 * filters the table. */
#include <inttypes.h>
#include <string.h>

#include "cli/report/report.h"
#include "io/json.h"

enum {
    TABLE_ROW_LIMIT = 5000, /* browsers grow slow with more */
    MAP_TILE_LIMIT = 150,
    MAP_WIDTH = 1000,
    MAP_HEIGHT = 380
};

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2128;background:#fff;max-width:1200px;"
    "margin:2em auto;padding:0 1em}\n"
    "h1{font-size:1.5em;overflow-wrap:anywhere}h2{font-size:1.15em;margin:1.6em 0 .5em}\n"
    ".verdict{padding:.7em 1em;border-left:6px solid #c2410c;background:#f3f4f6}\n"
    ".verdict.good,.verdict.not_exercised{border-color:#1d5fa8}.note{color:#555d68}\n"
    ".bar{display:flex;height:34px}.bar div{flex:none}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:.3em 1.4em;padding:0;list-style:none}\n"
    ".legend i{display:inline-block;width:.85em;height:.85em;margin-right:.4em}\n"
    "svg{width:100%;height:auto}svg text{font:12px monospace;fill:#fff;pointer-events:none}\n"
    ".binaries{max-height:26em;overflow-y:auto}.binaries th{position:sticky;top:0}\n"
    ".scroll{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:.9em}\n"
    "td,th{padding:.25em .6em;border-bottom:1px solid #e1e4e8;text-align:left;vertical-align:top}\n"
    "th{background:#f3f4f6;white-space:nowrap}\n"
    "th button{font:inherit;border:0;background:none;padding:0;cursor:pointer}\n"
    "th[aria-sort=ascending] button:after{content:' \\25b2'}\n"
    "th[aria-sort=descending] button:after{content:' \\25bc'}\n"
    ".n{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}\n"
    ".c{font-family:monospace;overflow-wrap:anywhere;min-width:9em}\n"
    "input{font:inherit;padding:.3em;margin-bottom:.6em;width:18em;max-width:90%}\n";

static const char script[] =
    "const table = document.getElementById('functions');\n"
    "const body = table.tBodies[0], heads = [...table.querySelectorAll('th')];\n"
    "heads.forEach((head, column) => head.addEventListener('click', () => {\n"
    "  const isNumber = head.className == 'n', was = head.getAttribute('aria-sort');\n"
    "  const sign = (was ? was == 'descending' : !isNumber) ? 1 : -1;\n"
    "  const key = row => row.cells[column].dataset.value ?? row.cells[column].textContent;\n"
    "  const order = (a, b) => isNumber ? key(a) - key(b) : key(a).localeCompare(key(b));\n"
    "  body.append(...[...body.rows].sort((a, b) => sign * order(a, b)));\n"
    "  heads.forEach(other => other.removeAttribute('aria-sort'));\n"
    "  head.setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');\n"
    "}));\n"
    "document.querySelector('input').addEventListener('input', event => {\n"
    "  const wanted = event.target.value.toLowerCase();\n"
    "  for (const row of body.rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);\n"
    "});\n";

/* Blues for what was kept and warm colours for what was lost, which colour-blind eyes tell apart.
 */
#define KEPT_COLOUR "#1d5fa8"
#define LOST_COLOUR "#c2410c"
#define REST_COLOUR "#6b7280"

static const char *const match_kind_colours[SP_MATCH_KIND_COUNT] = {
    [SP_BLOCK_IDENTICAL] = "#123d6e",      [SP_BLOCK_BY_STRICT_HASH] = KEPT_COLOUR,
    [SP_BLOCK_BY_TEST] = "#2f78c4",        [SP_BLOCK_BY_CALLS] = "#3b8ad9",
    [SP_BLOCK_BY_LOOSE_HASH] = "#7fb5ea",  [SP_BLOCK_BY_NAMES] = "#9dc7f0",
    [SP_BLOCK_BY_POSITION] = "#bcd9f5",    [SP_MATCH_KIND_MOVED] = "#14918b",
    [SP_MATCH_KIND_BY_LINE] = "#7d6bc4",   [SP_MATCH_KIND_POORLY_MATCHED] = "#eab308",
    [SP_MATCH_KIND_UNMATCHED] = "#f28c3b",
};

/* Writes at most LIMIT characters of TEXT, so that they are text in an element or an attribute. */
static void write_part(struct sp_buffer *output, const char *text, size_t limit)
{
    for (; *text && limit; limit--) {
        size_t length = sp_utf8_length(text);
        if (!length)
            sp_buffer_format(output, "&#xfffd;");
        else if (strchr("<>&\"'", *text))
            sp_buffer_format(output, "&#%d;", *text);
        else
            sp_buffer_bytes(output, text, length);
        text += length ? length : 1;
    }
}

static void write_name(struct sp_report_view *view, const char *name, struct sp_buffer *output)
{
    write_part(output, sp_report_name(view, name), SIZE_MAX);
}

static void write_bar(const struct sp_report *report, struct sp_buffer *output)
{
    struct sp_buffer legend = {0};
    sp_buffer_format(output, "<h2>What became of the samples</h2>\n<div class=\"bar\">");
    /* The kept come first; then the unmatched, which are at index 0; then the gone. */
    for (unsigned step = 1; step <= SP_MATCH_KIND_COUNT + 1; step++) {
        unsigned match_kind = step % SP_MATCH_KIND_COUNT;
        bool is_gone = step > SP_MATCH_KIND_COUNT;
        double percent = sp_report_percent(
            report, is_gone ? report->gone_samples : report->samples_by_match_kind[match_kind]);
        const char *colour = is_gone ? LOST_COLOUR : match_kind_colours[match_kind];
        const char *text =
            is_gone ? "in functions that are gone" : sp_match_kind_labels[match_kind].text;
        if (percent < 0.05)
            continue;
        sp_buffer_format(output, "<div style=\"width:%.3f%%;background:%s\" title=\"%s\"></div>",
                         percent, colour, text);
        sp_buffer_format(&legend, "<li><i style=\"background:%s\"></i>%.1f%% %s</li>", colour,
                         percent, text);
    }
    sp_buffer_format(output, "</div>\n<ul class=\"legend\">%s</ul>\n", sp_buffer_text(&legend));
    sp_buffer_destroy(&legend);
}

struct box {
    double left;
    double top;
    double width;
    double height;
};

static void write_box(struct box box, const char *colour, struct sp_buffer *output)
{
    sp_buffer_format(output,
                     "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>",
                     box.left, box.top, box.width, box.height, colour);
}

/* A tile without a name stands for all functions that have none of their own. */
static void write_tile(struct sp_report_view *view, const struct sp_report_function *function,
                       struct box box, struct sp_buffer *output)
{
    const double character_width = 7.3;
    const double line_height = 16;
    const char *name = function->name ? sp_report_name(view, function->name) : "all others";
    double lost = function->samples - function->kept_samples;
    sp_buffer_format(output, "<g><title>");
    write_part(output, name, SIZE_MAX);
    sp_buffer_format(output, ": %.2f%% of the samples, %.2f%% lost</title>",
                     sp_report_percent(view->report, function->samples),
                     sp_report_percent(view->report, lost));
    box.width = SP_MAX(box.width - 1, 0.5);
    box.height = SP_MAX(box.height - 1, 0.5);
    write_box(box, function->name ? KEPT_COLOUR : REST_COLOUR, output);
    double lost_height = box.height * lost / function->samples;
    if (lost > 0)
        write_box(
            (struct box){box.left, box.top + box.height - lost_height, box.width, lost_height},
            LOST_COLOUR, output);
    if (box.width > 5 * character_width && box.height > line_height) {
        sp_buffer_format(output, "<text x=\"%.1f\" y=\"%.1f\">", box.left + 3, box.top + 13);
        write_part(output, name, (size_t)(box.width / character_width) - 1);
        sp_buffer_format(output, "</text>");
    }
    sp_buffer_format(output, "</g>\n");
}

static double sum_samples(const struct sp_report_function *functions, size_t count)
{
    double sum = 0;
    for (size_t place = 0; place < count; place++)
        sum += functions[place].samples;
    return sum;
}

/* Cuts the tiles into halves of about equal weight, and BOX across its longer side.  The depth is
 * bounded by MAP_TILE_LIMIT. */
static void write_tiles(struct sp_report_view *view, const struct sp_report_function *tiles,
                        size_t count, struct box box, struct sp_buffer *output)
{
    if (count == 1) {
        write_tile(view, tiles, box, output);
        return;
    }
    double total = sum_samples(tiles, count);
    size_t cut = 1;
    double before = tiles[0].samples;
    while (cut + 1 < count && 2 * before + tiles[cut].samples < total)
        before += tiles[cut++].samples;
    struct box rest = box;
    if (box.width > 1.6 * box.height) {
        box.width *= before / total;
        rest.left += box.width;
        rest.width -= box.width;
    } else {
        box.height *= before / total;
        rest.top += box.height;
        rest.height -= box.height;
    }
    write_tiles(view, tiles, cut, box, output);
    write_tiles(view, tiles + cut, count - cut, rest, output);
}

static void write_map(struct sp_report_view *view, struct sp_buffer *output)
{
    const struct sp_report *report = view->report;
    struct sp_report_function *tiles =
        SP_ARENA_NEW(&view->arena, struct sp_report_function, MAP_TILE_LIMIT + 1);
    struct sp_report_function rest = {.samples = report->samples,
                                      .kept_samples =
                                          report->samples * report->matched_percent / 100};
    size_t count = 0;
    for (size_t row = 0; row < report->functions.count && count < MAP_TILE_LIMIT; row++) {
        const struct sp_report_function *function = &report->functions.items[row];
        if (function->is_outside || sp_report_percent(report, function->samples) < 0.03)
            continue;
        tiles[count++] = *function;
        rest.samples -= function->samples;
        rest.kept_samples -= function->kept_samples;
    }
    rest.kept_samples = SP_MAX(SP_MIN(rest.kept_samples, rest.samples), 0);
    if (sp_report_percent(report, rest.samples) >= 0.03)
        tiles[count++] = rest;
    if (!count)
        return;
    sp_buffer_format(
        output,
        "<h2>Where they were</h2>\n<p class=\"note\">Each tile is a function, and its "
        "area is its share of the samples. The orange part was lost.</p>\n"
        "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Samples by function\">\n",
        MAP_WIDTH, MAP_HEIGHT);
    write_tiles(view, tiles, count, (struct box){0, 0, MAP_WIDTH, MAP_HEIGHT}, output);
    sp_buffer_format(output, "</svg>\n");
}

static void write_percent_cell(double percent, struct sp_buffer *output)
{
    sp_buffer_format(output, "<td class=\"n\" data-value=\"%.6g\">", percent);
    if (percent > 0)
        sp_buffer_format(output, "%.2f%%", percent);
    sp_buffer_format(output, "</td>");
}

static void write_row(struct sp_report_view *view, const struct sp_report_function *function,
                      struct sp_buffer *output)
{
    const struct sp_outcome_function *outcome = function->outcome;
    sp_buffer_format(output, "<tr><td class=\"c\">");
    write_name(view, function->name, output);
    sp_buffer_format(output, "</td><td class=\"c\">");
    write_name(view, function->file, output);
    sp_buffer_format(output, "</td>");
    write_percent_cell(sp_report_percent(view->report, function->samples), output);
    write_percent_cell(sp_report_percent(view->report, function->samples - function->kept_samples),
                       output);
    uint32_t matched = sp_report_matched_blocks(function);
    sp_buffer_format(output, "<td class=\"n\" data-value=\"%" PRIu32 "\">", matched);
    if (matched)
        sp_buffer_format(output, "%" PRIu32 " / %" PRIu32, matched, function->block_count);
    sp_buffer_format(output, "</td><td>%s</td><td>", sp_report_status(function).text);
    if (outcome && outcome->method)
        sp_buffer_format(output, "%s", sp_function_method_words[outcome->method].text);
    if (outcome && outcome->old_name) {
        sp_buffer_format(output, ", as <span class=\"c\">");
        write_name(view, outcome->old_name, output);
        sp_buffer_format(output, "</span>");
    }
    if (outcome && outcome->old_file) {
        sp_buffer_format(output, ", in ");
        write_name(view, outcome->old_file, output);
    }
    const char *reason = sp_report_reason(function).text;
    sp_buffer_format(output, "</td><td>%s</td></tr>\n", reason ? reason : "");
}

static void write_table(struct sp_report_view *view, struct sp_buffer *output)
{
    const struct sp_report *report = view->report;
    sp_buffer_format(output, "<h2>Functions</h2>\n<p class=\"note\">");
    for (unsigned step = 1; step <= SP_STATUS_COUNT; step++)
        sp_buffer_format(output, "%" PRIu64 " %s, ",
                         report->functions_by_status[step % SP_STATUS_COUNT],
                         sp_status_labels[step % SP_STATUS_COUNT].text);
    sp_buffer_format(output, "%" PRIu64 " gone.", report->gone_function_count);
    if (report->functions.count > TABLE_ROW_LIMIT)
        sp_buffer_format(output, " The hottest %d are shown; --json has all.", TABLE_ROW_LIMIT);
    sp_buffer_format(output,
                     "</p>\n<input type=\"search\" placeholder=\"Filter\" aria-label=\"Filter\">\n"
                     "<div class=\"scroll\"><table id=\"functions\">"
                     "<thead><tr><th><button>Function</button></th>"
                     "<th><button>File</button></th>"
                     "<th class=\"n\" aria-sort=\"descending\"><button>Samples</button></th>"
                     "<th class=\"n\"><button>Lost</button></th>"
                     "<th class=\"n\"><button>Blocks found</button></th>"
                     "<th><button>Treatment</button></th><th><button>Found</button></th>"
                     "<th><button>Reason</button></th></tr></thead><tbody>\n");
    for (size_t row = 0; row < SP_MIN(report->functions.count, (size_t)TABLE_ROW_LIMIT); row++)
        write_row(view, &report->functions.items[row], output);
    sp_buffer_format(output, "</tbody></table></div>\n");
}

static void write_binary(struct sp_report_view *view, const struct sp_package_member *member,
                         struct sp_buffer *output)
{
    const struct sp_report *report = member->report;
    sp_buffer_format(output, "<tr%s><td class=\"c\">",
                     sp_report_weight(view, member) > 0 ? "" : " class=\"note\"");
    write_part(output, sp_report_path(view, member->binary.path), SIZE_MAX);
    sp_buffer_format(output, "</td>");
    write_percent_cell(sp_report_weight(view, member), output);
    sp_buffer_format(output, "<td class=\"n\">");
    if (report->samples > 0)
        sp_buffer_format(output, "%.1f%%", report->matched_percent);
    sp_buffer_format(output, "</td><td class=\"n\">%zu / %zu</td><td title=\"%s\">%s</td></tr>\n",
                     report->fitted_unit_count, report->unit_count,
                     sp_verdict_words[report->verdict].text, sp_verdict_name(report->verdict));
}

static void write_binaries(struct sp_report_view *view, struct sp_buffer *output)
{
    sp_buffer_format(output,
                     "<h2>Binaries (%zu)</h2>\n<div class=\"scroll binaries\"><table><thead><tr>"
                     "<th>Binary</th><th class=\"n\">Samples</th><th class=\"n\">Matched</th>"
                     "<th class=\"n\">Files with the profile</th><th>Verdict</th></tr></thead>"
                     "<tbody>\n",
                     view->member_count);
    for (size_t number = 0; number < view->member_count; number++)
        write_binary(view, &view->members[number], output);
    sp_buffer_format(output, "</tbody></table></div>\n");
}

void sp_report_write_html(struct sp_report_view *view, struct sp_buffer *output)
{
    const struct sp_report *report = view->report;
    sp_buffer_format(output, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                             "<meta name=\"viewport\" content=\"width=device-width\">\n<title>");
    write_name(view, view->program, output);
    sp_buffer_format(output, ": staleprof report</title>\n<style>\n%s</style></head><body>\n<h1>",
                     style);
    write_name(view, view->program, output);
    sp_buffer_format(output,
                     ": %s</h1>\n"
                     "<p class=\"verdict %s\"><b>Verdict:</b> %s.</p>\n"
                     "<p class=\"note\">Releases in the profile: %zu. "
                     "Source files built with it: %zu of %zu.</p>\n",
                     sp_report_headline(view), sp_verdict_words[report->verdict].key,
                     sp_verdict_words[report->verdict].text, report->recordings.count,
                     report->fitted_unit_count, report->unit_count);
    if (view->lists_binaries)
        write_binaries(view, output);
    if (report->samples > 0)
        write_bar(report, output);
    write_map(view, output);
    write_table(view, output);
    sp_buffer_format(output, "<script>\n%s</script>\n</body></html>\n", script);
}
