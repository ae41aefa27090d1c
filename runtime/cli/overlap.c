/* staleprof overlap: how alike two profiles are. */
#include "profile/overlap.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/numbers_and_names.h"
#include "io/json.h"

enum {
    DEFAULT_ROWS = 10
};

/* A smaller share of a profile prints as zero. */
#define LEAST_VISIBLE_SHARE 0.00005

struct options {
    const char *paths[2];
    uint32_t level;
    uint32_t row_limit;
    bool wants_json;
};

static void print_help(void)
{
    puts("Usage: staleprof overlap [OPTION]... FIRST SECOND\n"
         "Tell how alike two profiles are: 100% if they differ only in scale, 0% if they have\n"
         "nothing in common.  They may be of different releases and formats.\n"
         "A binary built with a profile stands for the counts that it was given.\n\n"
         "      --level=NAME  compare probes, lines, code, offsets or addresses; the default is\n"
         "                    the first of these that both have\n"
         "      --top=N       list the N functions that differ most (default 10)\n"
         "      --json        print JSON in place of text\n"
         "  -h, --help        print this text");
}

static uint32_t level_named(const char *name)
{
    for (uint32_t level = 1; level & SP_LEVELS_ALL; level <<= 1)
        if (strcmp(name, sp_level_name((enum sp_level)level)) == 0)
            return level;
    return 0;
}

static int parse_options(int count, char **arguments, struct options *options)
{
    static const struct option known[] = {{"level", required_argument, NULL, 'l'},
                                          {"top", required_argument, NULL, 't'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    for (int option; (option = sp_cli_getopt(count, arguments, ":h", known, NULL)) != -1;) {
        switch (option) {
        case 'l':
            options->level = level_named(optarg);
            if (!options->level)
                return sp_cli_misuse("overlap", "there is no level '%s'", optarg);
            break;
        case 't':
            if (!sp_cli_parse_count(optarg, &options->row_limit))
                return sp_cli_misuse("overlap", "--top needs a number, not '%s'", optarg);
            break;
        case 'j':
            options->wants_json = true;
            break;
        case 'h':
            print_help();
            return SP_EXIT_SUCCESS;
        default:
            return sp_cli_bad_option("overlap", option, arguments);
        }
    }
    if (count - optind != 2)
        return sp_cli_misuse("overlap", "give two profiles, not %d", count - optind);
    options->paths[0] = arguments[optind];
    options->paths[1] = arguments[optind + 1];
    return SP_CLI_PROCEED;
}

/* How many of the first functions to list: those that differ, up to the limit. */
static size_t row_count(const struct sp_overlap *overlap, const struct options *options)
{
    size_t count = 0;
    for (; count < SP_MIN(overlap->by_function.count, options->row_limit); count++) {
        const struct sp_function_overlap *function = &overlap->by_function.items[count];
        if (function->shares[0] + function->shares[1] - 2 * function->common < LEAST_VISIBLE_SHARE)
            break;
    }
    return count;
}

static void write_figure(struct sp_buffer *text, const char *label, double share)
{
    if (!isnan(share))
        sp_buffer_format(text, "%-17s %6.2f%%\n", label, 100 * share);
}

static void write_text(struct sp_buffer *text, struct sp_overlap *overlap,
                       const struct options *options)
{
    write_figure(text, "edge overlap:", overlap->edges);
    write_figure(text, "block overlap:", overlap->blocks);
    write_figure(text, "function overlap:", overlap->functions);
    sp_buffer_format(text, "compared by:      %s\n", sp_level_name(overlap->level));
    size_t count = row_count(overlap, options);
    if (count)
        sp_buffer_format(text, "\nGreatest differences:\n    first   second   common  function\n");
    for (size_t row = 0; row < count; row++) {
        const struct sp_function_overlap *function = &overlap->by_function.items[row];
        sp_buffer_format(text, "  %6.2f%%  %6.2f%%  %6.2f%%  %s\n", 100 * function->shares[0],
                         100 * function->shares[1], 100 * function->common,
                         sp_cli_name(&overlap->arena, function->name));
    }
}

static void write_json(struct sp_buffer *text, const struct sp_overlap *overlap,
                       const struct options *options)
{
    struct sp_json json = {.output = text};
    sp_json_begin_object(&json, NULL);
    sp_json_string(&json, "level", sp_level_name(overlap->level));
    sp_json_real(&json, "edge_overlap", 100 * overlap->edges);
    sp_json_real(&json, "block_overlap", 100 * overlap->blocks);
    sp_json_real(&json, "function_overlap", 100 * overlap->functions);
    sp_json_begin_array(&json, "differences");
    for (size_t row = 0, count = row_count(overlap, options); row < count; row++) {
        const struct sp_function_overlap *function = &overlap->by_function.items[row];
        sp_json_begin_object(&json, NULL);
        sp_json_string(&json, "name", function->name);
        sp_json_real(&json, "first", 100 * function->shares[0]);
        sp_json_real(&json, "second", 100 * function->shares[1]);
        sp_json_real(&json, "common", 100 * function->common);
        sp_json_end_object(&json);
    }
    sp_json_end_array(&json);
    sp_json_end_object(&json);
}

static bool compare(const struct sp_profile *first, const struct sp_profile *second,
                    const struct options *options, struct sp_error *error)
{
    const struct sp_profile *const profiles[2] = {first, second};
    struct sp_overlap overlap;
    struct sp_buffer text = {0};
    bool is_measured = sp_overlap_measure(&overlap, profiles, options->level, &sp_cli_notes, error);
    if (!is_measured)
        sp_error_prefix(error, "%s and %s", options->paths[0], options->paths[1]);
    else if (options->wants_json)
        write_json(&text, &overlap, options);
    else
        write_text(&text, &overlap, options);
    sp_cli_print(&text);
    sp_overlap_destroy(&overlap);
    return is_measured;
}

static struct sp_profile *read_input(const char *path, struct sp_error *error)
{
    sp_cli_progress(path);
    return sp_cli_read_profile(path, &(struct sp_reading){0}, error);
}

int sp_command_overlap(int count, char **arguments)
{
    struct options options = {.row_limit = DEFAULT_ROWS};
    int status = parse_options(count, arguments, &options);
    if (status != SP_CLI_PROCEED)
        return status;
    struct sp_error error;
    struct sp_profile *first = read_input(options.paths[0], &error);
    struct sp_profile *second = first ? read_input(options.paths[1], &error) : NULL;
    bool is_done = second && compare(first, second, &options, &error);
    sp_profile_free(first);
    sp_profile_free(second);
    return is_done ? SP_EXIT_SUCCESS : sp_cli_fail(&error);
}
