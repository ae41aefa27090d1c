/* The command line of "staleprof convert", which is also that of create_gcov, create_llvm_prof,
 * llvm-profgen and perf2bolt.  Their options have one dash or two, and each tool has its own
 * default format, so the options that were used tell whose line it is. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/cli.h"
#include "cli/convert/convert.h"
#include "cli/numbers_and_names.h"

enum option_code {
    OPTION_BINARY = 256,
    OPTION_FORMAT,
    OPTION_GCOV_VERSION,
    OPTION_SYMBOL_LIST,
    OPTION_NO_LBR,
    OPTION_IGNORE_BUILD_ID,
    OPTION_PID,
    OPTION_EVENT,
    OPTION_DWP,
    OPTION_PROFILE,
    OPTION_GCOV,
    OPTION_OUT,
    OPTION_USE_LBR,
    OPTION_PERF_DATA,
    OPTION_PROFGEN_INPUT,
    OPTION_SKIP_SYMBOLIZATION,
    OPTION_BOLT_FORMAT,
    OPTION_NOT_NEEDED,
    OPTION_IGNORED,
    OPTION_PROPELLER,
    OPTION_PROFGEN_NOT_NEEDED,
    OPTION_PROFGEN_IGNORED,
    OPTION_PROFGEN_REFUSED,
};

/* Those that may come several times. */
static const int lists[] = {OPTION_BINARY,
                            OPTION_SYMBOL_LIST,
                            SP_OPTION_DEBUG_DIRECTORY,
                            OPTION_PROFILE,
                            'p',
                            OPTION_PERF_DATA,
                            OPTION_PROFGEN_INPUT,
                            OPTION_NOT_NEEDED,
                            OPTION_IGNORED,
                            OPTION_PROFGEN_NOT_NEEDED,
                            OPTION_PROFGEN_IGNORED,
                            OPTION_PROFGEN_REFUSED,
                            0};

static const struct option known_options[] = {
    {"output", required_argument, NULL, 'o'},
    {"binary", required_argument, NULL, OPTION_BINARY},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"gcov-version", required_argument, NULL, OPTION_GCOV_VERSION},
    {"prof-sym-list", required_argument, NULL, OPTION_SYMBOL_LIST},
    {"no-lbr", optional_argument, NULL, OPTION_NO_LBR},
    {"ignore-build-id", optional_argument, NULL, OPTION_IGNORE_BUILD_ID},
    {"pid", required_argument, NULL, OPTION_PID},
    {"event", required_argument, NULL, OPTION_EVENT},
    {"dwp", required_argument, NULL, OPTION_DWP},
    {"help", no_argument, NULL, 'h'},
    SP_INPUT_OPTIONS,
    /* create_gcov and create_llvm_prof */
    {"profile", required_argument, NULL, OPTION_PROFILE},
    {"gcov", required_argument, NULL, OPTION_GCOV},
    {"out", required_argument, NULL, OPTION_OUT},
    {"gcov_version", required_argument, NULL, OPTION_GCOV_VERSION},
    {"use_lbr", optional_argument, NULL, OPTION_USE_LBR},
    {"nouse_lbr", no_argument, NULL, OPTION_NO_LBR},
    {"ignore_build_id", optional_argument, NULL, OPTION_IGNORE_BUILD_ID},
    {"prof_sym_list", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"profiler", required_argument, NULL, OPTION_NOT_NEEDED},
    {"logtostderr", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"alsologtostderr", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"stderrthreshold", required_argument, NULL, OPTION_NOT_NEEDED},
    {"minloglevel", required_argument, NULL, OPTION_NOT_NEEDED},
    {"debug_dump", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"sample_threshold_frac", required_argument, NULL, OPTION_NOT_NEEDED},
    {"use_discriminator_encoding", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"use_fs_discriminator", optional_argument, NULL, OPTION_IGNORED},
    {"strip_dup_backedge_stride_limit", required_argument, NULL, OPTION_IGNORED},
    {"propeller_symorder", required_argument, NULL, OPTION_PROPELLER},
    /* llvm-profgen */
    {"perfdata", required_argument, NULL, OPTION_PERF_DATA},
    {"pd", required_argument, NULL, OPTION_PROFGEN_INPUT},
    {"perfscript", required_argument, NULL, OPTION_PROFGEN_INPUT},
    {"ps", required_argument, NULL, OPTION_PROFGEN_INPUT},
    {"unsymbolized-profile", required_argument, NULL, OPTION_PROFGEN_INPUT},
    {"up", required_argument, NULL, OPTION_PROFGEN_INPUT},
    {"llvm-sample-profile", required_argument, NULL, OPTION_PROFGEN_INPUT},
    {"debug-binary", required_argument, NULL, OPTION_BINARY},
    {"skip-symbolization", optional_argument, NULL, OPTION_SKIP_SYMBOLIZATION},
    {"kernel", optional_argument, NULL, OPTION_PROFGEN_NOT_NEEDED},
    {"populate-profile-symbol-list", optional_argument, NULL, OPTION_PROFGEN_NOT_NEEDED},
    {"use-dwarf-correlation", optional_argument, NULL, OPTION_PROFGEN_NOT_NEEDED},
    {"ignore-stack-samples", optional_argument, NULL, OPTION_PROFGEN_NOT_NEEDED},
    {"load-function-from-symbol", optional_argument, NULL, OPTION_PROFGEN_NOT_NEEDED},
    {"update-total-samples", optional_argument, NULL, OPTION_PROFGEN_NOT_NEEDED},
    {"fill-zero-for-all-funcs", optional_argument, NULL, OPTION_PROFGEN_NOT_NEEDED},
    {"color", optional_argument, NULL, OPTION_PROFGEN_NOT_NEEDED},
    {"use-md5", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"use-offset", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"use-first-loadable-segment-as-base", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"trim-cold-profile", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"infer-missing-frames", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"max-search-depth", required_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"csspgo-preinliner", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"use-context-cost-for-preinliner", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"gen-cs-nested-profile", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"compress-recursion", required_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"csprof-merge-cold-context", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"csprof-max-context-depth", required_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"csprof-max-cold-context-depth", required_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"csprof-max-unsymbolized-context-depth", required_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"profile-summary-cold-count", required_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"profile-summary-hot-count", required_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"profile-density-cutoff-hot", required_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"profile-density-threshold", required_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"data-access-perftrace", required_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"disassemble-functions", required_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"show-canonical-fname", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"show-detailed-warning", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"show-mmap-events", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"show-pseudo-probe", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"show-source-locations", optional_argument, NULL, OPTION_PROFGEN_IGNORED},
    {"show-disassembly-only", optional_argument, NULL, OPTION_PROFGEN_REFUSED},
    /* perf2bolt */
    {"o", required_argument, NULL, 'o'},
    {"p", required_argument, NULL, 'p'},
    {"w", required_argument, NULL, 'w'},
    {"profile-format", required_argument, NULL, OPTION_BOLT_FORMAT},
    {"nl", optional_argument, NULL, OPTION_NO_LBR},
    {"ba", optional_argument, NULL, OPTION_NO_LBR},
    {"basic-events", optional_argument, NULL, OPTION_NO_LBR},
    {"pa", optional_argument, NULL, OPTION_NOT_NEEDED},
    {"spe", optional_argument, NULL, OPTION_NOT_NEEDED},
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

enum tool {
    TOOL_OURS,
    TOOL_CREATE_GCOV,
    TOOL_CREATE_LLVM_PROF,
    TOOL_PROFGEN,
    TOOL_PERF2BOLT,
};

/* The words that decide the outputs between them. */
struct parser {
    struct sp_convert_command *command;
    const char *path;
    const char *yaml_path;
    const char *format;
    const char *gcov_version;
    const char *lbr_word; /* the option that said whether to use the branches */
    enum tool tool;
    bool has_out;
    bool has_perf_data;
    bool skips_symbolization;
    struct sp_buffer ignored;
};

static void print_help(void)
{
    puts("Usage: staleprof convert [OPTION]... INPUT... -o OUTPUT\n"
         "Turn profiles, or directories that the sampler or perf wrote, into one of any format.\n\n"
         "  -o, --output=FILE         where the result goes\n"
         "      --binary=ELF          a program or library that was profiled, or its debug\n"
         "                            file; needed to get from addresses to probes, lines,\n"
         "                            symbols or blocks; may be repeated\n"
         "      --format=NAME         write another format than staleprof's own\n"
         "      --gcov-version=N      what stock GCC finds in our own format: 1 for GCC 11,\n"
         "                            2 for GCC 12 to 15 (the default), 3 for GCC 16\n"
         "      --prof-sym-list=FILE  add a symbol list, from an ELF file or one name a line;\n"
         "                            may be repeated\n"
         "      --event=NAME          count this one of perf's events, not the most telling\n"
         "      --dwp=FILE            the package of split DWARF, if it is not ELF.dwp\n"
         "      --no-lbr              use the sampled addresses alone, not the branches\n"
         "      --ignore-build-id     judge the binary by its code, not by its build id\n"
         "      --pid=PID             use only perf's samples of this "
         "process\n" SP_INPUT_OPTIONS_HELP "  -w FILE                   also write BOLT's YAML\n"
         "  -h, --help                print this text\n\n"
         "The command lines of create_gcov, create_llvm_prof, llvm-profgen and perf2bolt work\n"
         "too, with one dash or two, and give those tools' formats:\n"
         "  staleprof convert --binary=ELF --profile=INPUT --gcov=OUTPUT [--gcov_version=N]\n"
         "  staleprof convert --binary=ELF --profile=INPUT --out=OUTPUT [--format=extbinary]\n"
         "  staleprof convert --binary=ELF --perfdata=INPUT --output=OUTPUT [--format=text]\n"
         "  staleprof convert ELF -p INPUT -o OUTPUT [--profile-format=fdata|yaml] [-nl]");
    sp_cli_print_formats();
}

/* The other tools let a switch have a value.  Sets *FLAG to WHEN_ON, or to the opposite. */
static int parse_switch(const char *word, bool *flag, bool when_on)
{
    bool is_off = optarg && (strcasecmp(optarg, "false") == 0 || strcmp(optarg, "0") == 0);
    *flag = is_off != when_on;
    if (!optarg || is_off || strcasecmp(optarg, "true") == 0 || strcmp(optarg, "1") == 0)
        return SP_CLI_PROCEED;
    return sp_cli_misuse("convert", "the value in '%s' must be true or false", word);
}

/* The tools have five spellings of this switch, and one of them means the opposite. */
static int parse_lbr_switch(struct parser *parser, const char *word, bool means_ignoring)
{
    bool *ignores_branches = &parser->command->ignores_branches;
    bool before = *ignores_branches;
    int status = parse_switch(word, ignores_branches, means_ignoring);
    if (status == SP_CLI_PROCEED && parser->lbr_word && before != *ignores_branches)
        return sp_cli_misuse("convert", "%s contradicts %s; leave one out", word, parser->lbr_word);
    parser->lbr_word = word;
    return status;
}

/* For a value that several options can give. */
static int set_once(const char **value, const char *name)
{
    if (*value && strcmp(*value, optarg) != 0)
        return sp_cli_repeated_option("convert", name, *value, optarg);
    *value = optarg;
    return SP_CLI_PROCEED;
}

static int take_foreign_option(struct parser *parser, int option, char **arguments)
{
    struct sp_convert_command *command = parser->command;
    const char *word = arguments[optind - (optarg == arguments[optind - 1] ? 2 : 1)];
    if (option == OPTION_PROFILE || option == 'p' || option == OPTION_PERF_DATA ||
        option == OPTION_PROFGEN_INPUT)
        SP_ARRAY_PUSH(&command->inputs, optarg);
    switch (option) {
    case OPTION_PROFILE:
    case OPTION_NOT_NEEDED:
        break;
    case OPTION_GCOV:
        parser->tool = TOOL_CREATE_GCOV;
        return set_once(&parser->path, "output");
    case OPTION_OUT:
        parser->has_out = true;
        return set_once(&parser->path, "output");
    case OPTION_USE_LBR:
        return parse_lbr_switch(parser, word, false);
    case OPTION_PERF_DATA:
        parser->has_perf_data = true;
        break;
    case 'p':
        parser->tool = TOOL_PERF2BOLT;
        break;
    case OPTION_BOLT_FORMAT:
        return set_once(&parser->format, "format");
    case OPTION_IGNORED:
        sp_buffer_format(&parser->ignored, " %s", word);
        break;
    case OPTION_PROPELLER:
        return sp_cli_misuse(
            "convert", "%s: nothing is written for Propeller; 'staleprof rewrite' does its job",
            word);
    case OPTION_PROFGEN_IGNORED:
        sp_buffer_format(&parser->ignored, " %s", word);
        /* fall through */
    case OPTION_PROFGEN_INPUT:
    case OPTION_PROFGEN_NOT_NEEDED:
        parser->tool = TOOL_PROFGEN;
        break;
    case OPTION_SKIP_SYMBOLIZATION:
        parser->tool = TOOL_PROFGEN;
        return parse_switch(word, &parser->skips_symbolization, true);
    case OPTION_PROFGEN_REFUSED:
        return sp_cli_misuse("convert", "%s: no disassembly is printed; use objdump -d", word);
    default:
        return sp_input_take_option("convert", option, arguments, &command->reading);
    }
    return SP_CLI_PROCEED;
}

static int take_option(struct parser *parser, int option, char **arguments)
{
    struct sp_convert_command *command = parser->command;
    switch (option) {
    case 'o':
        return set_once(&parser->path, "output");
    case 'w':
        parser->yaml_path = optarg;
        break;
    case OPTION_BINARY:
        SP_ARRAY_PUSH(&command->binaries, optarg);
        break;
    case OPTION_FORMAT:
        return set_once(&parser->format, "format");
    case OPTION_GCOV_VERSION:
        parser->gcov_version = optarg;
        break;
    case OPTION_SYMBOL_LIST:
        SP_ARRAY_PUSH(&command->symbol_lists, optarg);
        break;
    case OPTION_EVENT:
        command->event = optarg;
        break;
    case OPTION_DWP:
        command->dwarf_package = optarg;
        break;
    case OPTION_NO_LBR:
        return parse_lbr_switch(parser, arguments[optind - 1], true);
    case OPTION_IGNORE_BUILD_ID:
        return parse_switch(arguments[optind - 1], &command->ignores_build_id, true);
    case OPTION_PID:
        if (!sp_cli_parse_count(optarg, &command->pid))
            return sp_cli_misuse("convert", "--pid takes the number of a process, not '%s'",
                                 optarg);
        break;
    case 'h':
        print_help();
        return SP_EXIT_SUCCESS;
    default:
        return take_foreign_option(parser, option, arguments);
    }
    return SP_CLI_PROCEED;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, extension) == 0;
}

/* Two tools have --perfdata, but perf2bolt's binary is an operand, and with its line a name that
 * ends in .afdo asks for our format.  With an operand for its input,
 * --out is just short for --output. */
static void settle_tool(struct parser *parser, int operand_count)
{
    const struct sp_convert_command *command = parser->command;
    if (parser->tool != TOOL_OURS)
        return;
    if (parser->has_perf_data)
        parser->tool = operand_count || parser->yaml_path || !command->binaries.count ||
                               (parser->path && has_extension(parser->path, ".afdo"))
                           ? TOOL_PERF2BOLT
                           : TOOL_PROFGEN;
    else if (parser->has_out && !operand_count)
        parser->tool = TOOL_CREATE_LLVM_PROF;
}

/* The operands are the inputs, or binaries if an option has named the input. */
static int take_operands(struct parser *parser, int count, char **operands)
{
    struct sp_convert_command *command = parser->command;
    bool are_binaries = command->inputs.count;
    for (int number = 0; number < count; number++) {
        if (are_binaries)
            SP_ARRAY_PUSH(&command->binaries, operands[number]);
        else
            SP_ARRAY_PUSH(&command->inputs, operands[number]);
    }
    if (!command->inputs.count &&
        (parser->tool == TOOL_CREATE_GCOV || parser->tool == TOOL_CREATE_LLVM_PROF))
        SP_ARRAY_PUSH(&command->inputs, "perf.data");
    if (!command->inputs.count)
        return sp_cli_misuse("convert", "no input given");
    if (command->ignores_branches && !command->binaries.count)
        return sp_cli_misuse("convert", "leaving out the branches needs --binary");
    return SP_CLI_PROCEED;
}

/* Null for our own. */
static const char *default_format(const struct parser *parser)
{
    if (parser->gcov_version)
        return NULL;
    switch (parser->tool) {
    case TOOL_CREATE_LLVM_PROF:
        return "llvm-text";
    case TOOL_PROFGEN:
        return has_extension(parser->path, ".fdata") ? "fdata" : "llvm-extbinary";
    case TOOL_PERF2BOLT:
        return has_extension(parser->path, ".afdo") ? NULL : "fdata";
    default:
        return NULL;
    }
}

static const char *our_name_for(const char *format)
{
    static const char *const llvm_names[][2] = {
        {"text", "llvm-text"}, {"binary", "llvm-binary"}, {"extbinary", "llvm-extbinary"}};
    for (size_t number = 0; number < SP_COUNT_OF(llvm_names); number++)
        if (strcmp(format, llvm_names[number][0]) == 0)
            return llvm_names[number][1];
    return format;
}

static const char *format_of_output(const struct parser *parser)
{
    if (parser->skips_symbolization)
        return "llvm-unsymbolized";
    if (parser->format)
        return our_name_for(parser->format);
    const char *format = default_format(parser);
    /* Both we and LLVM's users call a profile so. */
    if (format && has_extension(parser->path, ".afdo"))
        sp_cli_say("%s is written as %s, as by the tool whose options these are; --format=afdo "
                   "gives staleprof's own format",
                   parser->path, format);
    return format;
}

static int add_output(struct sp_convert_command *command, const char *path, const char *format,
                      const char *gcov_version)
{
    struct sp_convert_output *output = SP_ARRAY_ADD(&command->outputs);
    output->path = path;
    int status = sp_cli_choose_format("convert", format, gcov_version, &output->options);
    if (status == SP_CLI_PROCEED)
        output->format = sp_format_for_writing(output->options.format, &(struct sp_error){0});
    return status;
}

static int choose_outputs(const struct parser *parser)
{
    if (!parser->path && !parser->yaml_path)
        return sp_cli_misuse("convert", "no output given; use -o FILE");
    if (parser->path && parser->yaml_path && sp_cli_is_same_output(parser->path, parser->yaml_path))
        return sp_cli_misuse("convert", "%s: -o and -w both name it; give -w another name",
                             parser->path);
    /* As in llvm-profgen, its own formats may be named, and give way. */
    if (parser->skips_symbolization && parser->format &&
        strncmp(our_name_for(parser->format), "llvm-", strlen("llvm-")) != 0)
        return sp_cli_misuse("convert", "--skip-symbolization cannot write %s; leave one out",
                             parser->format);
    int status = SP_CLI_PROCEED;
    if (parser->path)
        status = add_output(parser->command, parser->path, format_of_output(parser),
                            parser->gcov_version);
    if (parser->yaml_path && status == SP_CLI_PROCEED)
        status = add_output(parser->command, parser->yaml_path, "yaml", NULL);
    return status;
}

int sp_convert_parse(int count, char **arguments, struct sp_convert_command *command)
{
    struct parser parser = {.command = command};
    int status = SP_CLI_PROCEED;
    for (int option;
         status == SP_CLI_PROCEED &&
         (option = sp_cli_getopt_only(count, arguments, ":o:h", known_options, lists)) != -1;)
        status = take_option(&parser, option, arguments);
    settle_tool(&parser, count - optind);
    if (status == SP_CLI_PROCEED)
        status = take_operands(&parser, count - optind, arguments + optind);
    if (status == SP_CLI_PROCEED && command->reading.is_raw && command->binaries.count)
        status = sp_cli_misuse("convert", "--raw reads no binaries; leave out --binary");
    if (status == SP_CLI_PROCEED)
        status = choose_outputs(&parser);
    if (status == SP_CLI_PROCEED && parser.ignored.size)
        sp_cli_say("accepted without effect:%s", sp_buffer_text(&parser.ignored));
    sp_buffer_destroy(&parser.ignored);
    return status;
}

void sp_convert_command_destroy(struct sp_convert_command *command)
{
    SP_ARRAY_DESTROY(&command->inputs);
    SP_ARRAY_DESTROY(&command->binaries);
    SP_ARRAY_DESTROY(&command->symbol_lists);
    SP_ARRAY_DESTROY(&command->outputs);
    SP_ARRAY_DESTROY(&command->reading.debug_directories);
}
