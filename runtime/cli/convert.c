/* staleprof convert: any profile into any format.  It also takes the command lines of create_gcov
 * and perf2bolt, whose options have one dash or two. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "apply/machine/counts.h"
#include "cli/cli.h"
#include "cli/numbers_and_names.h"
#include "collect/binary/address_spaces.h"
#include "collect/binary/one_binary.h"
#include "collect/sampler_directory.h"
#include "collect/symbol_list.h"
#include "profile/flatten.h"

enum {
    MAX_OUTPUTS = 2 /* -o and -w */
};

struct output {
    const char *path;
    struct sp_write_options options;
    const struct sp_format *format;
};

struct options {
    const char *input;
    const char *binary;
    const char *symbol_list;
    uint32_t pid;
    bool ignores_branches;
    bool ignores_build_id;
    struct output outputs[MAX_OUTPUTS];
    size_t output_count;
};

/* The words that decide the outputs between them. */
struct output_words {
    const char *path;
    const char *yaml_path;
    const char *format;
    const char *gcov_version;
    bool is_like_perf2bolt;
    bool is_like_create_gcov;
};

enum option_code {
    OPTION_BINARY = 256,
    OPTION_FORMAT,
    OPTION_GCOV,
    OPTION_GCOV_VERSION,
    OPTION_SYMBOL_LIST,
    OPTION_PROFILE,
    OPTION_USE_LBR,
    OPTION_NO_LBR,
    OPTION_IGNORE_BUILD_ID,
    OPTION_PID,
    OPTION_NOT_NEEDED,
};

static const struct option known_options[] = {
    {"output", required_argument, NULL, 'o'},
    {"binary", required_argument, NULL, OPTION_BINARY},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"gcov-version", required_argument, NULL, OPTION_GCOV_VERSION},
    {"prof-sym-list", required_argument, NULL, OPTION_SYMBOL_LIST},
    {"no-lbr", optional_argument, NULL, OPTION_NO_LBR},
    {"ignore-build-id", optional_argument, NULL, OPTION_IGNORE_BUILD_ID},
    {"pid", required_argument, NULL, OPTION_PID},
    {"help", no_argument, NULL, 'h'},
    /* create_gcov */
    {"profile", required_argument, NULL, OPTION_PROFILE},
    {"gcov", required_argument, NULL, OPTION_GCOV},
    {"out", required_argument, NULL, 'o'},
    {"gcov_version", required_argument, NULL, OPTION_GCOV_VERSION},
    {"use_lbr", optional_argument, NULL, OPTION_USE_LBR},
    {"nouse_lbr", no_argument, NULL, OPTION_NO_LBR},
    {"ignore_build_id", optional_argument, NULL, OPTION_IGNORE_BUILD_ID},
    {"profiler", required_argument, NULL, OPTION_NOT_NEEDED},
    {"logtostderr", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"alsologtostderr", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"stderrthreshold", required_argument, NULL, OPTION_NOT_NEEDED},
    {"minloglevel", required_argument, NULL, OPTION_NOT_NEEDED},
    {"debug_dump", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"sample_threshold_frac", required_argument, NULL, OPTION_NOT_NEEDED},
    /* perf2bolt */
    {"o", required_argument, NULL, 'o'},
    {"p", required_argument, NULL, 'p'},
    {"w", required_argument, NULL, 'w'},
    {"perfdata", required_argument, NULL, 'p'},
    {"profile-format", required_argument, NULL, OPTION_FORMAT},
    {"nl", optional_argument, NULL, OPTION_NO_LBR},
    {"ba", optional_argument, NULL, OPTION_NO_LBR},
    {"basic-events", optional_argument, NULL, OPTION_NO_LBR},
    {"pa", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"itrace", required_argument, NULL, OPTION_NOT_NEEDED},
    {"parse-mem-profile", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"filter-mem-profile", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"aggregate-only", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"v", required_argument, NULL, OPTION_NOT_NEEDED},
    {"strict", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"ignore-interrupt-lbr", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"impute-trace-fall-through", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"show-density", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"time-aggr", optional_argument, NULL, OPTION_NOT_NEEDED},
    {0}};

static void print_help(void)
{
    puts("Usage: staleprof convert [OPTION]... INPUT -o OUTPUT\n"
         "Turn a profile, or a directory that the sampler wrote, into any format.\n\n"
         "  -o, --output=FILE         where the result goes\n"
         "      --binary=ELF          the program or library that was profiled; needed to get\n"
         "                            from addresses to probes, lines, symbols or blocks\n"
         "      --format=NAME         write another format than staleprof's own\n"
         "      --gcov-version=N      what stock GCC finds in our own format: 1 for GCC 11,\n"
         "                            2 for GCC 12 to 15 (the default), 3 for GCC 16\n"
         "      --prof-sym-list=FILE  add a symbol list, from an ELF file or one name a line\n"
         "      --no-lbr              use the sampled addresses alone, not the branches\n"
         "      --ignore-build-id     judge the binary by its code, not by its build id\n"
         "      --pid=PID             use only perf's samples of this process\n"
         "  -w FILE                   also write BOLT's YAML\n"
         "  -h, --help                print this text\n\n"
         "The command lines of create_gcov and perf2bolt work too, with one dash or two:\n"
         "  staleprof convert --binary=ELF --profile=INPUT --gcov=OUTPUT [--gcov_version=N]\n"
         "  staleprof convert ELF -p INPUT -o OUTPUT [--profile-format=fdata|yaml] [-nl]");
    sp_cli_print_formats();
}

/* Both tools let a switch have a value.  Sets *FLAG to WHEN_ON, or to the opposite. */
static int parse_switch(const char *word, bool *flag, bool when_on)
{
    bool is_off = optarg && (strcasecmp(optarg, "false") == 0 || strcmp(optarg, "0") == 0);
    *flag = is_off != when_on;
    if (!optarg || is_off || strcasecmp(optarg, "true") == 0 || strcmp(optarg, "1") == 0)
        return SP_CLI_PROCEED;
    return sp_cli_misuse("convert", "the value in '%s' must be true or false", word);
}

static int take_option(int option, char **arguments, struct options *options,
                       struct output_words *words)
{
    switch (option) {
    case OPTION_GCOV:
        words->is_like_create_gcov = true;
        /* fall through */
    case 'o':
        words->path = optarg;
        break;
    case 'p':
        words->is_like_perf2bolt = true;
        /* fall through */
    case OPTION_PROFILE:
        options->input = optarg;
        break;
    case 'w':
        words->yaml_path = optarg;
        break;
    case OPTION_BINARY:
        options->binary = optarg;
        break;
    case OPTION_FORMAT:
        words->format = optarg;
        break;
    case OPTION_GCOV_VERSION:
        words->gcov_version = optarg;
        break;
    case OPTION_SYMBOL_LIST:
        options->symbol_list = optarg;
        break;
    case OPTION_USE_LBR:
        return parse_switch(arguments[optind - 1], &options->ignores_branches, false);
    case OPTION_NO_LBR:
        return parse_switch(arguments[optind - 1], &options->ignores_branches, true);
    case OPTION_IGNORE_BUILD_ID:
        return parse_switch(arguments[optind - 1], &options->ignores_build_id, true);
    case OPTION_PID:
        if (!sp_cli_parse_count(optarg, &options->pid))
            return sp_cli_misuse("convert", "--pid takes the number of a process, not '%s'",
                                 optarg);
        break;
    case OPTION_NOT_NEEDED:
        break;
    case 'h':
        print_help();
        return SP_EXIT_SUCCESS;
    default:
        return sp_cli_bad_option("convert", option, arguments);
    }
    return SP_CLI_PROCEED;
}

/* The one operand is the input, or the binary if an option has named the input. */
static int take_operands(int count, char **operands, struct options *options,
                         const struct output_words *words)
{
    const char **place = options->input ? &options->binary : &options->input;
    if (count > (*place ? 0 : 1))
        return sp_cli_misuse("convert",
                             "'%s' is one file too many; 'staleprof merge' takes several",
                             operands[count - 1]);
    if (count)
        *place = operands[0];
    if (!options->input && words->is_like_create_gcov)
        options->input = "perf.data";
    return options->input ? SP_CLI_PROCEED : sp_cli_misuse("convert", "no input given");
}

static int add_output(struct options *options, const char *path, const char *format,
                      const char *gcov_version)
{
    struct output *output = &options->outputs[options->output_count++];
    output->path = path;
    int status = sp_cli_choose_format("convert", format, gcov_version, &output->options);
    if (status == SP_CLI_PROCEED)
        output->format = sp_format_named(output->options.format);
    return status;
}

static int choose_outputs(struct options *options, const struct output_words *words)
{
    if (!words->path && !words->yaml_path)
        return sp_cli_misuse("convert", "no output given; use -o FILE");
    int status = SP_CLI_PROCEED;
    if (words->path) {
        const char *extension = strrchr(words->path, '.');
        bool wants_fdata = words->is_like_perf2bolt && !words->format && !words->gcov_version &&
                           !(extension && strcmp(extension, ".afdo") == 0);
        status = add_output(options, words->path, wants_fdata ? "fdata" : words->format,
                            words->gcov_version);
    }
    if (words->yaml_path && status == SP_CLI_PROCEED)
        status = add_output(options, words->yaml_path, "yaml", NULL);
    return status;
}

static int parse_options(int count, char **arguments, struct options *options)
{
    struct output_words words = {0};
    int status = SP_CLI_PROCEED;
    for (int option;
         status == SP_CLI_PROCEED &&
         (option = getopt_long_only(count, arguments, ":o:h", known_options, NULL)) != -1;)
        status = take_option(option, arguments, options, &words);
    if (status == SP_CLI_PROCEED)
        status = take_operands(count - optind, arguments + optind, options, &words);
    return status == SP_CLI_PROCEED ? choose_outputs(options, &words) : status;
}

/* Converting */

static struct sp_profile *read_input(const struct options *options, struct sp_error *error)
{
    struct stat status;
    sp_cli_progress(options->input);
    if (options->pid || stat(options->input, &status) != 0 || !S_ISDIR(status.st_mode))
        return sp_cli_read_profile(options->input, &(struct sp_reading){.pid = options->pid},
                                   error);
    struct sp_object_options recording = {&options->binary, options->binary != NULL};
    return sp_collect_recording(options->input, &recording, &sp_cli_notes, error);
}

static void forget_as_asked(struct sp_profile *profile, const struct options *options)
{
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t place = 0; place < recording->objects.count; place++) {
            struct sp_object *object = &recording->objects.items[place];
            if (options->ignores_build_id)
                object->build_id = "";
            if (options->ignores_branches && (sp_object_levels(object) & SP_LEVEL_ADDRESSES)) {
                SP_ARRAY_DESTROY(&object->addresses.branches);
                SP_ARRAY_DESTROY(&object->addresses.ranges);
                recording->source = SP_COUNTS_SAMPLED;
            }
        }
    }
}

/* The levels that the binary has to supply. */
static uint32_t wanted_levels(const struct options *options)
{
    uint32_t levels = 0;
    for (size_t output = 0; output < options->output_count; output++)
        levels |= options->outputs[output].format->levels;
    /* Our own format holds offsets only when it was given them, since addresses say as much. */
    if (levels & SP_LEVEL_PROBES)
        levels &= ~(uint32_t)SP_LEVEL_OFFSETS;
    /* The probes go along in YAML, and stand in for lines elsewhere. */
    return levels & (SP_LEVEL_LINES | SP_LEVEL_CODE) ? levels | SP_LEVEL_PROBES : levels;
}

/* A recording names its binary.  If FORMAT needs that and it is still there, it is used. */
static const char *recorded_binary(const struct sp_profile *profile, const struct sp_format *format)
{
    if (!profile->recordings.count || (format->levels & SP_LEVELS_SOURCE))
        return NULL;
    const struct sp_object *object = sp_recording_main_object(
        &profile->recordings.items[profile->recordings.count - 1], SP_LEVEL_ADDRESSES);
    if (!object || !*object->build_id || access(object->name, R_OK) != 0)
        return NULL;
    bool is_ready = format->levels == SP_LEVEL_ADDRESSES
                        ? object->addresses.space == format->space
                        : sp_object_levels(object) & format->levels;
    return is_ready ? NULL : object->name;
}

static void move_addresses(struct sp_profile *profile, const struct sp_elf *elf,
                           enum sp_address_space space)
{
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t object = 0; object < recording->objects.count; object++)
            sp_collect_locate(&recording->objects.items[object].addresses, elf, space);
    }
}

static bool join_binary(struct sp_profile *profile, const struct options *options,
                        struct sp_error *error)
{
    const struct sp_format *format = options->outputs[0].format;
    const char *path = options->binary ? options->binary : recorded_binary(profile, format);
    if (!path)
        return true;
    uint32_t levels = sp_profile_levels(profile);
    if (levels && !(levels & SP_LEVELS_MACHINE)) {
        sp_cli_say(
            "%s counts source already, so --binary is not used; --prof-sym-list=%s would add "
            "its symbol list",
            options->input, path);
        return true;
    }
    sp_cli_progress(path);
    struct sp_elf *elf = sp_elf_open(path, error);
    bool lacks_addresses = levels && !(levels & SP_LEVEL_ADDRESSES);
    bool is_joined =
        elf &&
        (!lacks_addresses ||
         sp_counts_readdress(profile, options->input, elf, &sp_cli_notes, error)) &&
        sp_join_profile(profile, options->input, elf, wanted_levels(options), &sp_cli_notes, error);
    if (is_joined && format->space != SP_ADDRESSES_VIRTUAL)
        move_addresses(profile, elf, format->space);
    sp_elf_close(elf);
    return is_joined;
}

static bool convert(struct sp_profile *profile, const struct options *options,
                    struct sp_error *error)
{
    forget_as_asked(profile, options);
    if (!join_binary(profile, options, error))
        return false;
    if (options->symbol_list &&
        !sp_symbol_list_add(profile, options->symbol_list, &sp_cli_notes, error))
        return false;
    for (size_t number = 0; number < options->output_count; number++) {
        const struct output *output = &options->outputs[number];
        sp_cli_progress(output->path);
        if (!sp_profile_write(profile, output->path, &output->options, &sp_cli_notes, error))
            return false;
        if (output->format->levels & ~sp_profile_levels(profile) & SP_LEVEL_PROBES &&
            !(sp_profile_levels(profile) & SP_LEVEL_LINES))
            sp_cli_say("%s counts only machine code, which 'staleprof rewrite' can use but no "
                       "compiler; for that, name the profiled program with --binary",
                       output->path);
    }
    return true;
}

int sp_command_convert(int count, char **arguments)
{
    struct options options = {0};
    int status = parse_options(count, arguments, &options);
    if (status != SP_CLI_PROCEED)
        return status;
    if (options.ignores_branches && !options.binary)
        return sp_cli_misuse("convert", "leaving out the branches needs --binary");
    struct sp_error error;
    struct sp_profile *profile = read_input(&options, &error);
    bool is_done = profile && convert(profile, &options, &error);
    sp_profile_free(profile);
    return is_done ? SP_EXIT_SUCCESS : sp_cli_fail(&error);
}
