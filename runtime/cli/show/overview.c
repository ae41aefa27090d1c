/* The text of "staleprof show": each recording, its objects from the busiest down, and in each
 * object the totals and the hottest functions. */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/count.h"
#include "cli/numbers_and_names.h"
#include "cli/show/show.h"

/* Hottest first, then in the profile's order. */
struct ranked {
    uint64_t count;
    size_t place;
    const char *name; /* of an object */
};

static int compare_ranked(const void *left_item, const void *right_item)
{
    const struct ranked *left = left_item;
    const struct ranked *right = right_item;
    int order = SP_COMPARE(right->count, left->count);
    return order ? order : SP_COMPARE(left->place, right->place);
}

static int compare_names(const void *left, const void *right)
{
    int order = strcmp(((const struct ranked *)left)->name, ((const struct ranked *)right)->name);
    return order ? order : compare_ranked(left, right);
}

static void write_field(struct sp_show *show, const char *label, const char *value)
{
    if (value && *value)
        sp_buffer_format(&show->output, "  %-10s %s\n", label,
                         sp_cli_printable(&show->arena, value));
}

static void write_number(struct sp_show *show, const char *label, uint64_t value)
{
    if (value)
        sp_buffer_format(&show->output, "  %-10s %" PRIu64 "\n", label, value);
}

static void write_time(struct sp_show *show, uint64_t seconds)
{
    time_t moment = (time_t)seconds;
    struct tm parts;
    char text[sizeof "1970-01-01 00:00:00 UTC"];
    if (seconds && gmtime_r(&moment, &parts) && strftime(text, sizeof text, "%F %T UTC", &parts))
        write_field(show, "recorded", text);
}

static void write_list(struct sp_show *show, const char *label, struct sp_recipe_list list)
{
    for (uint32_t number = 0; number < list.count; number++)
        write_field(show, number ? "" : label, list.items[number]);
}

static void write_header(struct sp_show *show, const struct sp_recording *recording)
{
    write_field(show, "method", recording->method);
    write_field(show, "event", recording->event);
    if (recording->source != SP_COUNTS_UNKNOWN)
        write_field(show, "counts", sp_show_source_names[recording->source]);
    write_time(show, recording->time);
    write_list(show, "command", recording->recipe.commands);
    write_list(show, "versions", recording->recipe.versions);
    write_field(show, "processor", recording->lacks_jump_erratum ? "needs no padded jumps" : NULL);
    write_number(show, "samples", recording->sample_count);
    write_number(show, "period", recording->period);
    sp_buffer_format(&show->output, "  %-10s %.15g\n", "weight",
                     (double)recording->weight / SP_WEIGHT_ONE);
    for (size_t number = 0; number < recording->facts.count; number++)
        sp_buffer_format(&show->output, "  %-10s %s: %" PRIu64 "\n", number ? "" : "input",
                         sp_cli_printable(&show->arena, recording->facts.items[number].name),
                         recording->facts.items[number].count);
}

static void write_totals(struct sp_show *show, const struct sp_object *object, enum sp_level level)
{
    struct sp_buffer *output = &show->output;
    struct sp_totals totals = sp_object_totals(object, level);
    sp_buffer_format(output, "  %-10s ", sp_level_name(level));
    for (const struct sp_fact *figure = totals.figures; figure->name; figure++) {
        if (figure != totals.figures)
            sp_buffer_format(output, ", ");
        for (const char *character = figure->name; *character; character++)
            sp_buffer_u8(output, *character == '_' ? ' ' : (uint8_t)*character);
        sp_buffer_format(output, " %" PRIu64, figure->count);
    }
    for (unsigned bit = 0; level == SP_LEVEL_LINES && sp_show_line_flag_names[bit]; bit++)
        if (object->lines.flags >> bit & 1)
            sp_buffer_format(output, " (%s)", sp_show_line_flag_names[bit]);
    if (level == SP_LEVEL_ADDRESSES)
        sp_buffer_format(output, " (%s)", sp_show_space_names[object->addresses.space]);
    sp_buffer_u8(output, '\n');
}

static void write_rest(struct sp_show *show, size_t count, const char *what)
{
    if (count > show->row_limit)
        sp_buffer_format(&show->output, "  ... and %zu more %s; --all lists them\n",
                         count - show->row_limit, what);
}

static int compare_by_name(const void *left_item, const void *right_item)
{
    const struct sp_function_work *left = left_item;
    const struct sp_function_work *right = right_item;
    int order = strcmp(left->name, right->name);
    order = order ? order : strcmp(left->file, right->file);
    order = order ? order : SP_COMPARE(right->work, left->work);
    return order ? order : SP_COMPARE(right->entry_count, left->entry_count);
}

/* By name there are no shares, so that a line changes only with its own function. */
static void write_functions(struct sp_show *show, const struct sp_object *object)
{
    struct sp_work_list list = {0};
    uint64_t total = sp_work_list_fill(&list, object);
    if (show->is_by_name)
        SP_ARRAY_SORT(&list.functions, compare_by_name);
    sp_buffer_format(&show->output, "\n%s %14s %12s  %s\n", show->is_by_name ? "" : "    share",
                     "samples", "entries", "function");
    for (size_t row = 0; row < SP_MIN(list.functions.count, show->row_limit); row++) {
        const struct sp_function_work *function = &list.functions.items[row];
        if (!show->is_by_name)
            sp_buffer_format(&show->output, "  %6.2f%%", sp_count_percent(function->work, total));
        sp_buffer_format(&show->output, " %14" PRIu64 " %12" PRIu64 "  %s", function->work,
                         function->entry_count, sp_cli_name(&show->arena, function->name));
        if (*function->file)
            sp_buffer_format(&show->output, "  (%s)",
                             sp_cli_printable(&show->arena, function->file));
        sp_buffer_u8(&show->output, '\n');
    }
    write_rest(show, list.functions.count, "functions");
    SP_ARRAY_DESTROY(&list.functions);
}

/* Without names, the hottest ranges stand in for functions, or else the plain samples. */
static void write_addresses(struct sp_show *show, const struct sp_address_profile *addresses)
{
    bool has_ranges = addresses->ranges.count;
    size_t count = has_ranges ? addresses->ranges.count : addresses->samples.count;
    struct ranked *rows = SP_ARENA_NEW(&show->arena, struct ranked, count);
    uint64_t total = 0;
    for (size_t place = 0; place < count; place++) {
        rows[place].place = place;
        rows[place].count = has_ranges ? addresses->ranges.items[place].count
                                       : addresses->samples.items[place].count;
        total = sp_count_add(total, rows[place].count);
    }
    sp_array_sort(rows, count, sizeof *rows, compare_ranked);
    if (count)
        sp_buffer_format(&show->output, "\n  %7s %14s  %s\n", "share", "count",
                         has_ranges ? "range" : "address");
    for (const struct ranked *row = rows; row < rows + SP_MIN(count, show->row_limit); row++) {
        sp_buffer_format(&show->output, "  %6.2f%% %14" PRIu64, sp_count_percent(row->count, total),
                         row->count);
        if (has_ranges)
            sp_buffer_format(&show->output, "  0x%" PRIx64 "-0x%" PRIx64 "\n",
                             addresses->ranges.items[row->place].first,
                             addresses->ranges.items[row->place].last);
        else
            sp_buffer_format(&show->output, "  0x%" PRIx64 "\n",
                             addresses->samples.items[row->place].address);
    }
    write_rest(show, count, has_ranges ? "ranges" : "addresses");
}

static void write_object(struct sp_show *show, const struct sp_object *object)
{
    uint32_t levels = sp_object_levels(object);
    if (*object->name)
        sp_buffer_format(&show->output, "\nObject %s\n",
                         sp_cli_printable(&show->arena, object->name));
    write_field(show, "build id", object->build_id);
    write_number(show, "symbols", object->symbols.count);
    for (uint32_t rest = levels; rest; rest &= rest - 1)
        write_totals(show, object, (enum sp_level)(rest & -rest));
    if (levels == SP_LEVEL_ADDRESSES)
        write_addresses(show, &object->addresses);
    else if (levels)
        write_functions(show, object);
}

/* Counts by address are on one scale in all objects, unlike the others. */
static void write_objects(struct sp_show *show, const struct sp_recording *recording)
{
    size_t count = recording->objects.count;
    uint32_t levels = sp_recording_levels(recording);
    struct ranked *rows = SP_ARENA_NEW(&show->arena, struct ranked, count);
    for (size_t place = 0; place < count; place++) {
        rows[place].place = place;
        rows[place].name = recording->objects.items[place].name;
        rows[place].count =
            sp_object_total(&recording->objects.items[place],
                            levels & SP_LEVEL_ADDRESSES ? SP_LEVEL_ADDRESSES : levels);
    }
    sp_array_sort(rows, count, sizeof *rows, show->is_by_name ? compare_names : compare_ranked);
    size_t shown = SP_MIN(count, SP_MAX(show->row_limit, SP_SHOW_DEFAULT_ROWS));
    for (size_t row = 0; row < shown; row++)
        write_object(show, &recording->objects.items[rows[row].place]);
    if (shown < count)
        sp_buffer_format(&show->output, "\n... and %zu more objects; --all lists them\n",
                         count - shown);
}

void sp_show_write_overview(struct sp_show *show)
{
    size_t count = show->profile->recordings.count;
    /* Not the file's name, which differs each time that git asks. */
    sp_buffer_format(&show->output, "Profile in format %s (%s)\n", show->format->name,
                     show->format->description);
    for (size_t number = 0; number < count; number++) {
        sp_buffer_format(&show->output, "\nRelease %zu of %zu\n", number + 1, count);
        write_header(show, &show->profile->recordings.items[number]);
        write_objects(show, &show->profile->recordings.items[number]);
    }
}
