/* The command line of "staleprof rewrite", which is also that of llvm-bolt.
 *
 * LLVM's options take one dash or two, are never abbreviated, and switches take "=0" or "=false".
 * getopt can do none of that, hence this parser. */
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/numbers_and_names.h"
#include "cli/rewrite/rewrite.h"

/* In these lists a name that ends in "=" needs a value, and one that ends in "*" is a prefix. */

static const char *const own_options[] = {"o=",
                                          "output=",
                                          "in-place",
                                          "data=",
                                          "b=",
                                          "p=",
                                          "perfdata=",
                                          "w=",
                                          "profile-format=",
                                          "v=",
                                          "verbose",
                                          "dyno-stats",
                                          "random=",
                                          "reorder-blocks=",
                                          "reorder-functions=",
                                          "split-functions",
                                          "skip-funcs=",
                                          "plt=",
                                          "hugify",
                                          "instrument",
                                          "h",
                                          "help",
                                          NULL};

/* What BOLT does on request and we do always. */
static const char *const implied_options[] = {"eliminate-unreachable",
                                              "infer-stale-profile",
                                              "match-profile-with-function-hash",
                                              "match-with-call-graph",
                                              "relocs",
                                              "shorten-instructions",
                                              "split-all-cold",
                                              "split-eh",
                                              "update-debug-sections",
                                              "use-old-text",
                                              NULL};

/* Work that is the compiler's or the linker's, and settings of machinery that we do not have. */
static const char *const ignored_options[] = {"align-blocks",
                                              "align-blocks-min-size=",
                                              "align-blocks-threshold=",
                                              "align-functions=",
                                              "align-functions-max-bytes=",
                                              "align-macro-fusion=",
                                              "align-text=",
                                              "assume-abi",
                                              "block-alignment=",
                                              "bolt-id=",
                                              "bolt-info",
                                              "cg-*",
                                              "cu-processing-batch-size=",
                                              "debug-thread-count=",
                                              "dyno-stats-all",
                                              "enable-bat",
                                              "execution-count-threshold=",
                                              "frame-opt=",
                                              "frame-opt-rm-stores",
                                              "group-stubs",
                                              "hot-data",
                                              "hot-functions-at-end",
                                              "hot-text",
                                              "icf",
                                              "icp",
                                              "icp-*",
                                              "indirect-call-promotion=",
                                              "indirect-call-promotion-*",
                                              "infer-fall-throughs",
                                              "inline-*",
                                              "jt-footprint-*",
                                              "jump-tables=",
                                              "keep-nops",
                                              "lite",
                                              "lite-*",
                                              "memcpy1-spec=",
                                              "min-branch-clusters",
                                              "name-similarity-function-matching-threshold=",
                                              "no-huge-pages",
                                              "no-inline",
                                              "no-threads",
                                              "peepholes=",
                                              "preserve-blocks-alignment",
                                              "print-*",
                                              "profile-ignore-hash",
                                              "profile-use-dfs",
                                              "profile-write-pseudo-probes",
                                              "reg-reassign",
                                              "reorder-data=",
                                              "reorder-data-*",
                                              "reorder-functions-use-hot-size",
                                              "report-*",
                                              "runtime-hugify-lib=",
                                              "sctc-mode=",
                                              "simplify-*",
                                              "split-align-threshold=",
                                              "split-strategy=",
                                              "split-threshold=",
                                              "stale-*",
                                              "strict",
                                              "strip-rep-ret",
                                              "tail-duplication=",
                                              "tasks-per-thread=",
                                              "thread-count=",
                                              "time-*",
                                              "use-aggr-reg-reassign",
                                              "use-compact-aligner",
                                              "use-edge-counts",
                                              "use-gnu-stack",
                                              "x86-*",
                                              NULL};

struct parser {
    struct sp_rewrite_command *command;
    char **next; /* the arguments that are left */
    char **end;
    const char *word;
    const char *value; /* null for a bare switch */
    struct sp_buffer name;
    struct sp_buffer ignored;
};

static void print_help(void)
{
    puts("Usage: staleprof rewrite ELF -o OUT [--data=PROFILE] [OPTION]...\n"
         "   or: staleprof rewrite --in-place PATH... [--data=PROFILE] [OPTION]...\n"
         "Lay out the blocks and functions of a linked x86-64 program or library for speed.\n"
         "Link ELF with -Wl,-q; without that, blocks move only within their function.\n"
         "\n"
         "  -o, --output=OUT          the new file\n"
         "      --in-place            replace each binary that the profile can improve, among\n"
         "                              these files and under these directories\n"
         "      --data=PROFILE        of this build or an older one, in any format; the default\n"
         "                              is the counts that the plugin left in ELF\n"
         "  -w FILE                   also save the counts for ELF, as BOLT's YAML\n"
         "      --dyno-stats          print the layout's figures before and after, how the\n"
         "                              profile matched, and why functions were left alone\n"
         "  -v=1, --verbose           name each function that is left alone\n"
         "      --reorder-blocks=none     keep the order of blocks (default: ext-tsp)\n"
         "      --reorder-functions=none  keep the order of functions (default: cdsort)\n"
         "      --split-functions=0   keep cold blocks with their function\n"
         "      --plt=none            keep the PLT in hot calls (default: hot)\n"
         "      --hugify              put hot code on huge pages when the file is loaded\n"
         "      --skip-funcs=REGEX,...  leave these functions as they are\n"
         "      --random=SEED         lay out and split every function at random, for testing\n"
         "  -h, --help                print this text\n"
         "\n"
         "Options take one dash or two, and those of llvm-bolt are accepted.");
}

/* The entry of LIST that NAME matches, or null. */
static const char *find_option(const char *const *list, const char *name)
{
    for (; *list; list++) {
        size_t length = strcspn(*list, "=*");
        if (strncmp(*list, name, length) == 0 && (!name[length] || (*list)[length] == '*'))
            return *list;
    }
    return NULL;
}

static bool is_named(struct parser *parser, const char *name)
{
    return strcmp(sp_buffer_text(&parser->name), name) == 0;
}

static bool is_among(const char *value, const char *const *list)
{
    return value && find_option(list, value);
}

static int complain_of_value(struct parser *parser, const char *wanted)
{
    return sp_cli_misuse("rewrite", "--%s needs %s, not '%s'", sp_buffer_text(&parser->name),
                         wanted, parser->value);
}

static int read_switch(struct parser *parser, bool *is_on)
{
    /* Old releases of BOLT gave --split-functions a level. */
    static const char *const yes[] = {"1", "2", "3", "true", "True", "TRUE", NULL};
    static const char *const no[] = {"0", "false", "False", "FALSE", NULL};
    *is_on = !parser->value || is_among(parser->value, yes);
    return *is_on || is_among(parser->value, no) ? SP_CLI_PROCEED
                                                 : complain_of_value(parser, "0 or 1");
}

static void ignore(struct parser *parser)
{
    sp_buffer_format(&parser->ignored, " %s", parser->word);
}

/* BOLT's other algorithms are older ones for the same job, and ours is used in their place. */
static int read_algorithm(struct parser *parser, const char *ours, const char *const *others,
                          bool *is_on)
{
    *is_on = strcmp(parser->value, "none") != 0;
    if (is_among(parser->value, others))
        ignore(parser);
    else if (*is_on && strcmp(parser->value, ours) != 0)
        return sp_cli_misuse("rewrite", "--%s needs %s or none, not '%s'",
                             sp_buffer_text(&parser->name), ours, parser->value);
    return SP_CLI_PROCEED;
}

static int read_layout_option(struct parser *parser)
{
    static const char *const block_orders[] = {"normal", "branch-predictor", "cache", "cache+",
                                               NULL};
    static const char *const function_orders[] = {"exec-count",    "hfsort", "hfsort+",
                                                  "pettis-hansen", "cds",    NULL};
    struct sp_rewrite_options *options = &parser->command->options;
    if (is_named(parser, "reorder-blocks"))
        return read_algorithm(parser, "ext-tsp", block_orders, &options->orders_blocks);
    if (is_named(parser, "reorder-functions"))
        return read_algorithm(parser, "cdsort", function_orders, &options->orders_functions);
    if (is_named(parser, "split-functions"))
        return read_switch(parser, &options->splits);
    if (is_named(parser, "skip-funcs")) {
        SP_ARRAY_PUSH(&parser->command->exclusions, parser->value);
        return SP_CLI_PROCEED;
    }
    uint32_t seed;
    if (!sp_cli_parse_count(parser->value, &seed))
        return complain_of_value(parser, "a whole number");
    options->is_random = true;
    options->seed = seed;
    return SP_CLI_PROCEED;
}

/* BOLT's "all" would lengthen calls that never run, so anything but "none" gives "hot". */
static int read_plt_option(struct parser *parser)
{
    bool is_on = strcmp(parser->value, "none") != 0;
    parser->command->options.skips_plt = is_on;
    if (is_on && strcmp(parser->value, "hot") != 0)
        ignore(parser);
    return SP_CLI_PROCEED;
}

static int read_profile_name(struct parser *parser)
{
    if (parser->command->profile)
        return sp_cli_misuse("rewrite",
                             "more than one profile; combine them with 'staleprof merge'");
    parser->command->profile = parser->value;
    return SP_CLI_PROCEED;
}

static int read_own_option(struct parser *parser)
{
    static const char *const profile_names[] = {"data", "b", "p", "perfdata", NULL};
    struct sp_rewrite_command *command = parser->command;
    if (is_named(parser, "h") || is_named(parser, "help")) {
        print_help();
        return SP_EXIT_SUCCESS;
    }
    if (is_named(parser, "instrument"))
        return sp_cli_misuse("rewrite", "there is no instrumentation; 'staleprof record' profiles "
                                        "the program as it is");
    if (is_among(sp_buffer_text(&parser->name), profile_names))
        return read_profile_name(parser);
    if (is_named(parser, "in-place"))
        return read_switch(parser, &command->replaces_inputs);
    if (is_named(parser, "dyno-stats"))
        return read_switch(parser, &command->prints_statistics);
    if (is_named(parser, "hugify"))
        return read_switch(parser, &command->options.hugifies);
    if (is_named(parser, "plt"))
        return read_plt_option(parser);
    if (is_named(parser, "v"))
        return sp_cli_parse_count(parser->value, &command->verbosity)
                   ? SP_CLI_PROCEED
                   : complain_of_value(parser, "a level, as in -v=1");
    if (is_named(parser, "profile-format"))
        return strcmp(parser->value, "yaml") == 0
                   ? SP_CLI_PROCEED
                   : complain_of_value(parser, "yaml ('staleprof convert' writes the others)");
    if (is_named(parser, "o") || is_named(parser, "output"))
        command->output = parser->value;
    else if (is_named(parser, "w"))
        command->saved_profile = parser->value;
    else if (is_named(parser, "verbose"))
        command->verbosity = 1;
    else
        return read_layout_option(parser);
    return SP_CLI_PROCEED;
}

static int read_option(struct parser *parser)
{
    const char *start = parser->word + (parser->word[1] == '-' ? 2 : 1);
    size_t length = strcspn(start, "=");
    parser->name.size = 0;
    sp_buffer_bytes(&parser->name, start, length);
    parser->value = start[length] ? start + length + 1 : NULL;

    const char *name = sp_buffer_text(&parser->name);
    const char *own = find_option(own_options, name);
    const char *implied = find_option(implied_options, name);
    const char *found = own ? own : implied ? implied : find_option(ignored_options, name);
    if (!found)
        return sp_cli_misuse("rewrite", "unknown option '%s'", parser->word);
    if (strchr(found, '=')) {
        if (!parser->value && parser->next < parser->end)
            parser->value = *parser->next++;
        if (!parser->value || !*parser->value)
            return sp_cli_misuse("rewrite", "the option '%s' needs a value", parser->word);
    }
    if (own)
        return read_own_option(parser);
    bool is_on = false;
    int status = implied ? read_switch(parser, &is_on) : SP_CLI_PROCEED;
    if (!is_on)
        ignore(parser);
    return status;
}

static int read_arguments(struct parser *parser)
{
    struct sp_rewrite_command *command = parser->command;
    int status = SP_CLI_PROCEED;
    for (bool are_options = true; parser->next < parser->end && status == SP_CLI_PROCEED;) {
        const char *word = parser->word = *parser->next++;
        if (are_options && strcmp(word, "--") == 0)
            are_options = false;
        else if (are_options && word[0] == '-' && word[1])
            status = read_option(parser);
        else
            SP_ARRAY_PUSH(&command->paths, word);
    }
    if (status != SP_CLI_PROCEED)
        return status;
    if (!command->paths.count)
        return sp_cli_misuse("rewrite", "no program or library given");
    command->input = command->paths.items[0];
    if (command->replaces_inputs && (command->output || command->saved_profile))
        return sp_cli_misuse("rewrite", "--in-place writes no other file; leave out -o and -w");
    if (!command->replaces_inputs && command->paths.count > 1)
        return sp_cli_misuse("rewrite", "more than one input: '%s' and '%s'; that needs --in-place",
                             command->input, command->paths.items[1]);
    if (!command->replaces_inputs && !command->output)
        return sp_cli_misuse("rewrite", "no output given; name it with -o, or give --in-place");
    if (command->options.is_random && (command->profile || command->saved_profile))
        return sp_cli_misuse("rewrite", "--random uses no counts; leave out --data and -w");
    return SP_CLI_PROCEED;
}

int sp_rewrite_parse(int count, char **arguments, struct sp_rewrite_command *command)
{
    command->options = (struct sp_rewrite_options){
        .orders_blocks = true, .orders_functions = true, .splits = true, .skips_plt = true};
    struct parser parser = {.command = command, .next = arguments + 1, .end = arguments + count};
    int status = read_arguments(&parser);
    if (status == SP_CLI_PROCEED && parser.ignored.size)
        sp_cli_say("accepted without effect, as work of another stage or not needed here:%s",
                   sp_buffer_text(&parser.ignored));
    sp_buffer_destroy(&parser.name);
    sp_buffer_destroy(&parser.ignored);
    return status;
}
