/* staleprof merge: profiles of any workloads and versions of a program into one. */
#include "profile/merge.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/numbers_and_names.h"

struct input {
    const char *path;
    uint64_t weight;
    struct sp_profile *profile;
};

struct options {
    SP_ARRAY(struct input) inputs;
    const char *output;
    struct sp_merge_options ageing;
    struct sp_write_options writing;
};

static void print_help(void)
{
    puts("Usage: staleprof merge [OPTION]... [WEIGHT,]INPUT... -o OUTPUT\n"
         "Combine profiles of any workloads, releases and formats.  The order of the inputs\n"
         "does not matter.  WEIGHT multiplies an input's counts, and may be a fraction.\n\n"
         "  -o, --output=FILE     where the result goes; it may be one of the inputs\n"
         "      --keep=N          keep only the N newest versions of the program\n"
         "      --decay=FACTOR    multiply the weights of all versions but the newest by FACTOR\n"
         "      --format=NAME     write another format than staleprof's own\n"
         "      --gcov-version=N  what stock GCC finds in our own format: 1 for GCC 11,\n"
         "                        2 for GCC 12 to 15 (the default), 3 for GCC 16\n"
         "  -h, --help            print this text");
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
            return sp_cli_misuse(
                "merge", "the weight '%s' is not a decimal number from 0.000001 to 1000000000",
                words[number]);
    if (!count)
        return sp_cli_misuse("merge", "no input given");
    return options->output ? SP_CLI_PROCEED
                           : sp_cli_misuse("merge", "no output given; use -o FILE");
}

static int parse_options(int count, char **arguments, struct options *options)
{
    static const struct option known[] = {{"output", required_argument, NULL, 'o'},
                                          {"keep", required_argument, NULL, 'k'},
                                          {"decay", required_argument, NULL, 'd'},
                                          {"format", required_argument, NULL, 'f'},
                                          {"gcov-version", required_argument, NULL, 'g'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct sp_merge_options *ageing = &options->ageing;
    const char *format = NULL;
    const char *gcov_version = NULL;
    for (int option; (option = getopt_long(count, arguments, ":o:h", known, NULL)) != -1;) {
        switch (option) {
        case 'o':
            options->output = optarg;
            break;
        case 'k':
            if (!sp_cli_parse_count(optarg, &ageing->keep) || !ageing->keep)
                return sp_cli_misuse("merge", "--keep needs a number from 1 up, not '%s'", optarg);
            break;
        case 'd':
            if (!sp_cli_parse_weight(optarg, &ageing->decay) || ageing->decay > SP_WEIGHT_ONE)
                return sp_cli_misuse(
                    "merge", "--decay needs a factor above 0 and up to 1, not '%s'", optarg);
            break;
        case 'f':
            format = optarg;
            break;
        case 'g':
            gcov_version = optarg;
            break;
        case 'h':
            print_help();
            return SP_EXIT_SUCCESS;
        default:
            return sp_cli_bad_option("merge", option, arguments);
        }
    }
    int status = sp_cli_choose_format("merge", format, gcov_version, &options->writing);
    return status == SP_CLI_PROCEED ? parse_inputs(count - optind, arguments + optind, options)
                                    : status;
}

static bool read_inputs(struct options *options, struct sp_error *error)
{
    for (size_t number = 0; number < options->inputs.count; number++) {
        struct input *input = &options->inputs.items[number];
        sp_cli_progress(input->path);
        input->profile = sp_profile_read(input->path, &sp_cli_notes, error);
        if (!input->profile)
            return false;
    }
    return true;
}

static bool merge_and_write(const struct options *options, struct sp_error *error)
{
    SP_ARRAY(struct sp_merge_input) inputs = {0};
    for (size_t number = 0; number < options->inputs.count; number++)
        SP_ARRAY_PUSH(&inputs, (struct sp_merge_input){options->inputs.items[number].profile,
                                                       options->inputs.items[number].weight});
    sp_cli_progress("merging");
    struct sp_profile *merged =
        sp_profile_merge(inputs.items, inputs.count, &options->ageing, &sp_cli_notes, error);
    SP_ARRAY_DESTROY(&inputs);
    if (!merged) {
        sp_error_prefix(error, "%s", options->output);
        return false;
    }
    bool is_written =
        sp_profile_write(merged, options->output, &options->writing, &sp_cli_notes, error);
    sp_profile_free(merged);
    return is_written;
}

int sp_command_merge(int count, char **arguments)
{
    struct options options = {0};
    struct sp_error error;
    int status = parse_options(count, arguments, &options);
    if (status == SP_CLI_PROCEED)
        status = read_inputs(&options, &error) && merge_and_write(&options, &error)
                     ? SP_EXIT_SUCCESS
                     : sp_cli_fail(&error);
    for (size_t number = 0; number < options.inputs.count; number++)
        sp_profile_free(options.inputs.items[number].profile);
    SP_ARRAY_DESTROY(&options.inputs);
    return status;
}
