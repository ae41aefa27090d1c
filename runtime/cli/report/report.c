/* staleprof report: how a profile fitted the build of a binary. */
#include "cli/report/report.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/numbers_and_names.h"
#include "elf/unique_names.h"
#include "io/file.h"

#define DEFAULT_ROW_LIMIT 10

struct options {
    const char *path;
    const char *html_path;
    bool wants_json;
    bool has_minimum;
    double minimum;
    size_t row_limit;
};

static void print_help(void)
{
    puts("Usage: staleprof report [OPTION]... ELF\n"
         "Tell how a profile fitted the build that made ELF, and whether to record again.\n"
         "ELF is a program or library built with the plugin and a profile, or its debug file.\n\n"
         "  --all            list every function, not just the first 10 of each kind\n"
         "  --json           print JSON in place of text\n"
         "  --html=FILE      also write a self-contained page\n"
         "  --min-match=PCT  exit with 1 if less than PCT percent of the samples matched\n"
         "  -h, --help       print this text");
}

static bool parse_percent(const char *text, double *percent)
{
    size_t length = strspn(text, "0123456789.");
    char *end = NULL;
    *percent = strtod(text, &end);
    return length && end == text + length && (!*end || strcmp(end, "%") == 0) && *percent <= 100;
}

static int parse_options(int count, char **arguments, struct options *options)
{
    static const struct option known[] = {
        {"all", no_argument, NULL, 'a'},        {"json", no_argument, NULL, 'j'},
        {"html", required_argument, NULL, 'w'}, {"min-match", required_argument, NULL, 'm'},
        {"help", no_argument, NULL, 'h'},       {0}};
    for (int option; (option = getopt_long(count, arguments, ":h", known, NULL)) != -1;) {
        switch (option) {
        case 'a':
            options->row_limit = SIZE_MAX;
            break;
        case 'j':
            options->wants_json = true;
            break;
        case 'w':
            options->html_path = optarg;
            if (!*optarg)
                return sp_cli_misuse("report", "--html needs a file name");
            break;
        case 'm':
            options->has_minimum = true;
            if (!parse_percent(optarg, &options->minimum))
                return sp_cli_misuse("report", "--min-match takes a number from 0 to 100, not '%s'",
                                     optarg);
            break;
        case 'h':
            print_help();
            return SP_EXIT_SUCCESS;
        default:
            return sp_cli_bad_option("report", option, arguments);
        }
    }
    if (count - optind != 1)
        return sp_cli_misuse("report", "name one program or library");
    options->path = arguments[optind];
    return SP_CLI_PROCEED;
}

static struct sp_report *make_report(struct sp_elf *elf, const struct sp_probe_map *map,
                                     struct sp_error *error)
{
    struct sp_index symbols = sp_elf_plain_hashes(elf);
    struct sp_report *report = sp_report_new(map, &symbols, sp_elf_path(elf), error);
    sp_index_destroy(&symbols);
    return report;
}

static bool save_page(struct sp_report_view *view, const char *path, struct sp_error *error)
{
    if (sp_cli_is_same_file(path, view->program))
        return SP_FAIL(error, "%s: the page would replace the program; give it another name", path);
    struct sp_buffer page = {0};
    sp_report_write_html(view, &page);
    bool is_saved = sp_file_replace(path, page.bytes, page.size, 0666, error);
    sp_buffer_destroy(&page);
    return is_saved;
}

static bool present(const struct sp_report *report, const struct options *options,
                    struct sp_error *error)
{
    struct sp_report_view view = {
        .report = report, .program = options->path, .row_limit = options->row_limit};
    struct sp_buffer output = {0};
    (options->wants_json ? sp_report_write_json : sp_report_write_text)(&view, &output);
    fputs(sp_buffer_text(&output), stdout);
    fflush(stdout);
    sp_buffer_destroy(&output);
    bool is_well = !options->html_path || save_page(&view, options->html_path, error);
    sp_arena_destroy(&view.arena);
    if (!is_well || !options->has_minimum)
        return is_well;

    if (report->verdict == SP_VERDICT_WRONG_PROGRAM && options->minimum > 0)
        return SP_FAIL(error, "%s: %s", options->path, sp_verdict_words[report->verdict].text);
    if (report->verdict == SP_VERDICT_UNOPTIMISED && report->matched_percent < options->minimum)
        return SP_FAIL(error, "%s: %s", options->path, sp_verdict_words[report->verdict].text);
    /* Cut off and not rounded, so that the figure is visibly below the demand. */
    if (report->matched_percent < options->minimum)
        return SP_FAIL(error,
                       "%s: %.2f%% of the samples matched, less than the %g%% asked for; "
                       "record a new profile",
                       options->path, (double)(int)(100 * report->matched_percent) / 100,
                       options->minimum);
    return true;
}

int sp_command_report(int count, char **arguments)
{
    struct options options = {.row_limit = DEFAULT_ROW_LIMIT};
    int status = parse_options(count, arguments, &options);
    if (status != SP_CLI_PROCEED)
        return status;

    struct sp_error error;
    struct sp_elf *elf = sp_elf_open(options.path, &error);
    struct sp_probe_map *map = elf ? sp_cli_read_probe_map(elf, &error) : NULL;
    struct sp_report *report = map ? make_report(elf, map, &error) : NULL;
    bool is_well = report && present(report, &options, &error);
    sp_report_free(report);
    sp_probe_map_free(map);
    sp_elf_close(elf);
    return is_well ? SP_EXIT_SUCCESS : sp_cli_fail(&error);
}
