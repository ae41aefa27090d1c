/* staleprof merge: profiles of any workloads and versions of a program into one.  Each input is
 * freed before the next is read. */
#include "profile/merge.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/names.h"
#include "cli/cli.h"
#include "cli/inputs.h"
#include "cli/numbers_and_names.h"
#include "collect/binary/by_build_id.h"
#include "formats/native/native.h"
#include "formats/text.h"
#include "io/file.h"
#include "profile/flatten.h"
#include "profile/paths.h"

#define BAD_WEIGHT "the weight '%s' is not a decimal number from 0.000001 to 1000000000"

struct input {
    const char *path;
    uint64_t weight;
    const char *list; /* that names it, or null */
    size_t line_number;
};

struct options {
    SP_ARRAY(struct input) inputs;
    SP_ARRAY(const char *) lists;
    const char *output;
    bool skips_damaged;
    struct sp_input_options reading;
    struct sp_merge_options ageing;
    struct sp_write_options writing;
    struct sp_arena arena;
};

struct format_words {
    const char *format;
    const char *gcov_version;
    uint64_t size_limit;
};

static void print_help(void)
{
    puts("Usage: staleprof merge [OPTION]... [WEIGHT,]INPUT... -o OUTPUT\n"
         "Combine profiles of any workloads, releases and formats, raw recordings, and the\n"
         "sampler's directories.  Neither the order of the inputs matters, nor their grouping.\n"
         "WEIGHT multiplies an input's counts, and may be a fraction.\n\n"
         "  -o, --output=FILE         where the result goes; it may be one of the inputs\n"
         "      --files-from=FILE     read more inputs from FILE, one a line, or from '-'\n"
         "      --skip-damaged        name the inputs that cannot be read, and go "
         "on\n" SP_INPUT_OPTIONS_HELP
         "      --keep=N              keep only the N newest versions of the program\n"
         "      --decay=FACTOR        multiply the weights of all versions but the newest\n"
         "      --max-size=SIZE       drop what matters least until the result fits, as in 1M\n"
         "      --format=NAME         write another format than staleprof's own\n"
         "      --gcov-version=N      what stock GCC finds in our own format: 1 for GCC 11,\n"
         "                            2 for GCC 12 to 15 (the default), 3 for GCC 16\n"
         "  -h, --help                print this text");
    sp_cli_print_formats();
}

/* A file whose own name starts like a weight is taken as it is. */
static bool parse_input(char *word, struct input *input)
{
    *input = (struct input){.path = word, .weight = SP_WEIGHT_ONE};
    size_t length = strspn(word, "0123456789.+-eE");
    if (word[length] != ',' || strcspn(word, "0123456789") > length || access(word, F_OK) == 0)
        return true;
    word[length] = '\0';
    input->path = word + length + 1;
    return sp_cli_parse_weight(word, &input->weight);
}

static int parse_inputs(int count, char **words, struct options *options)
{
    for (int number = 0; number < count; number++)
        if (!parse_input(words[number], SP_ARRAY_ADD(&options->inputs)))
            return sp_cli_misuse("merge", BAD_WEIGHT, words[number]);
    if (!count && !options->lists.count)
        return sp_cli_misuse("merge", "no input given");
    return options->output ? SP_CLI_PROCEED
                           : sp_cli_misuse("merge", "no output given; use -o FILE");
}

/* With the suffixes of GNU's tools. */
static bool parse_size(const char *text, uint64_t *size)
{
    static const struct {
        const char *suffix;
        double bytes;
    } units[] = {{"", 1},         {"K", 0x1p10}, {"KiB", 0x1p10}, {"KB", 1e3},     {"M", 0x1p20},
                 {"MiB", 0x1p20}, {"MB", 1e6},   {"G", 0x1p30},   {"GiB", 0x1p30}, {"GB", 1e9}};
    char *suffix;
    double number = strtod(text, &suffix);
    *size = 0;
    for (size_t unit = 0; unit < SP_COUNT_OF(units); unit++)
        if (suffix == text + strspn(text, "0123456789.") &&
            strcasecmp(suffix, units[unit].suffix) == 0)
            *size = (uint64_t)SP_MIN(number * units[unit].bytes, 0x1p63);
    return *size;
}

static int take_option(int option, char **arguments, struct options *options,
                       struct format_words *words)
{
    struct sp_merge_options *ageing = &options->ageing;
    switch (option) {
    case 'o':
        options->output = optarg;
        break;
    case 'l':
        SP_ARRAY_PUSH(&options->lists, optarg);
        break;
    case 's':
        options->skips_damaged = true;
        break;
    case 'k':
        if (!sp_cli_parse_count(optarg, &ageing->keep) || !ageing->keep)
            return sp_cli_misuse("merge", "--keep needs a number from 1 up, not '%s'", optarg);
        break;
    case 'd':
        if (!sp_cli_parse_weight(optarg, &ageing->decay) || ageing->decay > SP_WEIGHT_ONE)
            return sp_cli_misuse("merge", "--decay needs a factor above 0 and up to 1, not '%s'",
                                 optarg);
        break;
    case 'm':
        if (!parse_size(optarg, &words->size_limit))
            return sp_cli_misuse("merge", "--max-size needs a size such as 500K or 1M, not '%s'",
                                 optarg);
        break;
    case 'f':
        words->format = optarg;
        break;
    case 'g':
        words->gcov_version = optarg;
        break;
    case 'h':
        print_help();
        return SP_EXIT_SUCCESS;
    default:
        return sp_input_take_option("merge", option, arguments, &options->reading);
    }
    return SP_CLI_PROCEED;
}

static bool writes_own_format(const struct options *options)
{
    return strcmp(options->writing.format, sp_format_native.name) == 0;
}

static int parse_options(int count, char **arguments, struct options *options)
{
    static const struct option known[] = {{"output", required_argument, NULL, 'o'},
                                          {"files-from", required_argument, NULL, 'l'},
                                          {"skip-damaged", no_argument, NULL, 's'},
                                          {"keep", required_argument, NULL, 'k'},
                                          {"decay", required_argument, NULL, 'd'},
                                          {"max-size", required_argument, NULL, 'm'},
                                          {"format", required_argument, NULL, 'f'},
                                          {"gcov-version", required_argument, NULL, 'g'},
                                          {"help", no_argument, NULL, 'h'},
                                          SP_INPUT_OPTIONS,
                                          {0}};
    static const int lists[] = {'l', SP_OPTION_DEBUG_DIRECTORY, 0};
    struct format_words words = {0};
    int status = SP_CLI_PROCEED;
    for (int option; status == SP_CLI_PROCEED &&
                     (option = sp_cli_getopt(count, arguments, ":o:h", known, lists)) != -1;)
        status = take_option(option, arguments, options, &words);
    if (status == SP_CLI_PROCEED)
        status = sp_cli_choose_format("merge", words.format, words.gcov_version, &options->writing);
    if (status != SP_CLI_PROCEED)
        return status;
    options->writing.size_limit = words.size_limit;
    if (words.size_limit && !writes_own_format(options))
        return sp_cli_misuse("merge", "--max-size applies only to the default format, not to %s",
                             options->writing.format);
    return parse_inputs(count - optind, arguments + optind, options);
}

static void take_line(struct options *options, const char *list, struct sp_text *text)
{
    /* Lists that were joined have a byte-order mark each. */
    if (sp_substring_take(&text->line, "\xef\xbb\xbf"))
        sp_substring_skip_spaces(&text->line);
    if (!sp_substring_size(text->line) || *text->line.at == '#')
        return;
    struct input *input = SP_ARRAY_ADD(&options->inputs);
    if (!parse_input(sp_substring_copy(text->line, &options->arena), input))
        sp_text_fail(text, "the weight is not a decimal number from 0.000001 to 1000000000");
    input->list = list;
    input->line_number = text->line_number;
}

static bool read_list(struct options *options, const char *name, struct sp_error *error)
{
    struct sp_file file;
    if (!sp_file_open(&file, strcmp(name, "-") == 0 ? "/dev/stdin" : name, error))
        return false;
    struct sp_text text = sp_text_make(file.bytes, file.size);
    while (sp_text_next_line(&text))
        take_line(options, name, &text);
    sp_file_close(&file);
    return sp_text_check(&text, name, "give one [WEIGHT,]INPUT a line", error);
}

/* Merging */

/* A fleet's recordings all lack the same binaries. */
static void say_once(void *said, const char *message)
{
    if (sp_names_find(said, message) == SP_NONE)
        sp_cli_say("%s", message);
    sp_names_intern(said, message);
}

static struct sp_profile *read_input(const struct options *options, const char *path,
                                     const struct sp_notes *notes, struct sp_error *error)
{
    const struct sp_input_options *reading = &options->reading;
    if (sp_input_is_sampler_directory(path)) {
        struct sp_object_options objects = {.is_raw = reading->is_raw,
                                            .window = reading->window,
                                            .may_miss_window = options->inputs.count > 1};
        return sp_collect_recording(path, &objects, NULL, error);
    }
    struct sp_profile *profile = sp_profile_read(sp_cli_input_path(path), notes, error);
    if (profile && !sp_input_keep_window(profile, path, reading, error)) {
        sp_profile_free(profile);
        return NULL;
    }
    if (profile)
        sp_join_by_build_id(profile, notes);
    return profile;
}

/* A wrong name at the end of a long list should not be found only after all the rest is read. */
static bool check_names(const struct options *options, struct sp_error *error)
{
    for (size_t number = 0; !options->skips_damaged && number < options->inputs.count; number++) {
        const struct input *input = &options->inputs.items[number];
        if (access(sp_cli_input_path(input->path), F_OK) == 0)
            continue;
        /* The reader knows best what to say. */
        struct sp_profile *profile = read_input(options, input->path, NULL, error);
        bool is_read = profile != NULL;
        sp_profile_free(profile);
        if (!is_read && input->list)
            sp_error_prefix(error, "%s: line %zu", input->list, input->line_number);
        if (!is_read)
            return false;
    }
    return true;
}

/* A damaged input that is also the output would be lost for good. */
static bool may_skip(const struct options *options, const char *path)
{
    return options->skips_damaged && !sp_cli_is_same_file(path, options->output);
}

static bool add_inputs(const struct options *options, struct sp_sums *sums, struct sp_error *error)
{
    struct sp_names said = {0};
    struct sp_notes notes = {say_once, &said};
    size_t number = 0;
    size_t skipped = 0;
    for (; number < options->inputs.count; number++) {
        const struct input *input = &options->inputs.items[number];
        sp_cli_progress(input->path);
        struct sp_profile *profile = read_input(options, input->path, &notes, error);
        if (!profile && !may_skip(options, input->path))
            break;
        if (!profile) {
            sp_cli_say("skipped %s", error->message);
            skipped++;
            continue;
        }
        /* An old profile of this build has the paths in full, and a new one does not. */
        if (writes_own_format(options))
            sp_paths_hide(profile);
        sp_merge_add(sums, profile, input->weight);
        sp_profile_free(profile);
    }
    sp_names_destroy(&said);
    if (number < options->inputs.count)
        return false;
    if (skipped)
        sp_cli_say("skipped %zu of %zu inputs", skipped, number);
    return sums->list.count ||
           SP_FAIL(error, "%s: there is nothing to merge, as %s", options->output,
                   !number ? "the lists name no input"
                   : skipped == number
                       ? "no input could be read"
                       : "nothing was recorded in that window of time; choose a wider one");
}

/* Of each recording only the main object matters: the C library often has no debug info. */
static void tell_of_unjoined(const struct sp_profile *profile, const char *path)
{
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_object *object =
            sp_recording_main_object(&profile->recordings.items[number], SP_LEVEL_ADDRESSES);
        if (object && !(sp_object_levels(object) & SP_LEVELS_SOURCE)) {
            sp_cli_say("%s counts only the machine code of %s; for a compiler, give 'staleprof "
                       "convert' its binary and debug file with --binary, --debug-dir or "
                       "DEBUGINFOD_URLS",
                       path, *object->name ? object->name : "its program");
            return;
        }
    }
}

static bool merge_and_write(struct options *options, struct sp_sums *sums, struct sp_error *error)
{
    for (size_t number = 0; number < options->lists.count; number++)
        if (!read_list(options, options->lists.items[number], error))
            return false;
    if (!sp_cli_check_output(options->output, error) || !check_names(options, error) ||
        !sp_input_start(&options->reading, error) || !add_inputs(options, sums, error))
        return false;
    sp_cli_progress(options->output);
    struct sp_profile *merged = sp_merge_finish(sums, &options->ageing, &sp_cli_notes, error);
    if (!merged) {
        sp_error_prefix(error, "%s", options->output);
        return false;
    }
    bool is_written =
        sp_profile_write(merged, options->output, &options->writing, &sp_cli_notes, error);
    if (is_written && writes_own_format(options) && !options->reading.is_raw)
        tell_of_unjoined(merged, options->output);
    sp_profile_free(merged);
    return is_written;
}

int sp_command_merge(int count, char **arguments)
{
    struct options options = {0};
    struct sp_sums sums = {0};
    struct sp_error error;
    int status = parse_options(count, arguments, &options);
    if (status == SP_CLI_PROCEED)
        status = merge_and_write(&options, &sums, &error) ? SP_EXIT_SUCCESS : sp_cli_fail(&error);
    sp_sums_destroy(&sums);
    SP_ARRAY_DESTROY(&options.inputs);
    SP_ARRAY_DESTROY(&options.lists);
    SP_ARRAY_DESTROY(&options.reading.debug_directories);
    sp_arena_destroy(&options.arena);
    return status;
}
