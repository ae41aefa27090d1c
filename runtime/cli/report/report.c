/* staleprof report: how a profile fitted the build of a binary, or of a package. */
#include "cli/report/report.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/numbers_and_names.h"
#include "io/file.h"

#define DEFAULT_ROW_LIMIT 10

struct options {
    const char *const *paths;
    size_t path_count;
    const char *html_path;
    bool wants_json;
    double minimum;
    size_t row_limit;
};

static void print_help(void)
{
    puts("Usage: staleprof report [OPTION]... PATH...\n"
         "Tell how a profile fitted a build, and whether to record again.\n"
         "Each PATH is a program or library built with the plugin and a profile, its debug\n"
         "file, or a directory.  Several binaries get one verdict, weighted by samples.\n\n"
         "  --all            list every function, not just the first 10 of each kind\n"
         "  --json           print JSON in place of text\n"
         "  --html=FILE      also write a self-contained page\n"
         "  --min-match=PCT  exit with 1 if less than PCT percent of the samples matched\n"
         "  -h, --help       print this text");
}

static int parse_options(int count, char **arguments, struct options *options)
{
    static const struct option known[] = {
        {"all", no_argument, NULL, 'a'},        {"json", no_argument, NULL, 'j'},
        {"html", required_argument, NULL, 'w'}, {"min-match", required_argument, NULL, 'm'},
        {"help", no_argument, NULL, 'h'},       {0}};
    for (int option; (option = sp_cli_getopt(count, arguments, ":h", known, NULL)) != -1;) {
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
            if (!sp_cli_parse_percent(optarg, &options->minimum) || options->minimum < 0 ||
                options->minimum > 100)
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
    if (optind == count)
        return sp_cli_misuse("report", "name one program, library or directory, or several");
    options->paths = (const char *const *)arguments + optind;
    options->path_count = (size_t)(count - optind);
    return SP_CLI_PROCEED;
}

static bool save_page(struct sp_report_view *view, const char *path, struct sp_error *error)
{
    if (sp_is_elf_file(path))
        return SP_FAIL(error, "%s: the page would replace the program; give it another name", path);
    struct sp_buffer page = {0};
    sp_report_write_html(view, &page);
    bool is_saved = sp_file_replace(path, page.bytes, page.size, 0666, error);
    sp_buffer_destroy(&page);
    return is_saved;
}

static int compare_members(const void *left_item, const void *right_item)
{
    const struct sp_package_member *left = left_item;
    const struct sp_package_member *right = right_item;
    int order = SP_COMPARE(right->report->samples + right->report->outside_samples,
                           left->report->samples + left->report->outside_samples);
    return order ? order : strcmp(left->binary.path, right->binary.path);
}

/* Code that the plugin's flags no longer reach has not aged, but it has lost its samples too. */
static bool check_demand(const struct sp_report *report, const char *name, double minimum,
                         struct sp_error *error)
{
    enum sp_verdict verdict = report->verdict;
    double percent = report->matched_percent;
    if (verdict == SP_VERDICT_PARTLY_BUILT && report->unreached_samples > 0)
        percent *= report->samples / (report->samples + report->unreached_samples);
    if (verdict == SP_VERDICT_WRONG_PROGRAM && minimum > 0)
        return SP_FAIL(error, "%s: %s", name, sp_verdict_words[verdict].text);
    if (verdict == SP_VERDICT_NOT_EXERCISED || percent >= minimum)
        return true;
    bool is_fault_of_build = verdict == SP_VERDICT_PARTLY_BUILT ||
                             verdict == SP_VERDICT_PARTLY_LINKED ||
                             verdict == SP_VERDICT_UNOPTIMISED || verdict == SP_VERDICT_MOVED_OUT;
    /* Cut off and not rounded, so that the figure is visibly below the demand. */
    return SP_FAIL(error, "%s: %.2f%% of the samples matched, less than the %g%% asked for; %s",
                   name, (double)(int)(100 * percent) / 100, minimum,
                   is_fault_of_build ? sp_verdict_words[verdict].text : "record a new profile");
}

static bool present(struct sp_package *package, const struct options *options,
                    struct sp_error *error)
{
    struct sp_buffer name = {0};
    if (options->path_count == 1)
        sp_buffer_format(&name, "%s", options->paths[0]);
    else
        sp_buffer_format(&name, "%zu %s", package->members.count,
                         package->members.count == 1 ? "binary" : "binaries");
    SP_ARRAY_SORT(&package->members, compare_members);
    struct sp_report_view view = {.report = package->total,
                                  .program = sp_buffer_text(&name),
                                  .members = package->members.items,
                                  .member_count = package->members.count,
                                  .lists_binaries =
                                      options->path_count > 1 || package->binaries.has_directory,
                                  .row_limit = options->row_limit};
    /* The page comes first, since a reader of the text such as "head" may end this process. */
    bool is_saved = !options->html_path || save_page(&view, options->html_path, error);
    struct sp_buffer output = {0};
    (options->wants_json ? sp_report_write_json : sp_report_write_text)(&view, &output);
    fputs(sp_buffer_text(&output), stdout);
    fflush(stdout);
    sp_buffer_destroy(&output);
    bool is_well = is_saved && check_demand(view.report, view.program, options->minimum, error);
    sp_arena_destroy(&view.arena);
    sp_buffer_destroy(&name);
    return is_well;
}

int sp_command_report(int count, char **arguments)
{
    struct options options = {.row_limit = DEFAULT_ROW_LIMIT};
    int status = parse_options(count, arguments, &options);
    if (status != SP_CLI_PROCEED)
        return status;

    struct sp_error error;
    struct sp_package package = {0};
    bool is_well = sp_package_open(&package, options.paths, options.path_count, &error) &&
                   present(&package, &options, &error);
    sp_package_close(&package);
    return is_well ? SP_EXIT_SUCCESS : sp_cli_fail(&error);
}
