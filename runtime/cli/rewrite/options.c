/* The command line of "staleprof rewrite", which is also that of llvm-bolt.
 *
 * LLVM's options take one dash or two, are never abbreviated, and switches take "=0" or "=false".
 * getopt can do none of that, hence this parser. */
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "cli/cli.h"
#include "cli/numbers_and_names.h"
#include "cli/rewrite/bolt_options.h"
#include "cli/rewrite/rewrite.h"

/* These are lists as for sp_option_list_has(). */
static const char own_options[] =
    "o= output= in-place data= b= p= perfdata= w= profile-format= v= verbose dyno-stats "
    "random= reorder-blocks= reorder-functions= split-functions plt= padding= tls-descriptors "
    "hugify jitter= h help help-list help-hidden help-list-hidden version ";
static const char reading_options[] = "nl ba basic-events no-lbr ignore-build-id pid= event= ";
static const char selecting_options[] =
    "skip-funcs= skip-funcs-file= funcs= funcs-file= funcs-no-regex= funcs-file-no-regex= "
    "function-order= ";

struct given_option {
    const char *name;
    const char *value;
};

struct parser {
    struct sp_rewrite_command *command;
    char **next; /* the arguments that are left */
    char **end;
    const char *word;
    const char *value; /* null for a bare switch */
    struct sp_buffer name;
    struct sp_buffer ignored;
    SP_ARRAY(struct given_option) given;
    struct sp_arena arena;
    bool wants_user_order;
};

static void print_help(void)
{
    puts("Usage: staleprof rewrite ELF -o OUT [--data=PROFILE] [OPTION]...\n"
         "   or: staleprof rewrite --in-place PATH... [--data=PROFILE] [OPTION]...\n"
         "Lay out the blocks and functions of a linked program or library for speed.\n"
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
         "      --padding=on|off      whether to keep hot jumps off 32-byte lines, for Skylake\n"
         "                              (default: auto, as the plugin or the profile asks)\n"
         "      --tls-descriptors     skip __tls_get_addr for hot thread-local variables\n"
         "      --hugify              put hot code on huge pages when the file is loaded\n"
         "      --skip-funcs=REGEX,...  leave these functions as they are\n"
         "      --funcs=REGEX,...     leave all other functions as they are\n"
         "      --skip-funcs-file=FILE, --funcs-file=FILE  the same, with one to a line\n"
         "      --function-order=FILE  put these functions first, in this order\n"
         "      --event=NAME, --pid=PID, -nl  use one event or process of perf's recording, or\n"
         "                              its plain samples and not its branches\n"
         "      --random=SEED         lay out and split every function at random, for testing\n"
         "      --jitter=SEED         move hot functions a little, to time several placements\n"
         "  -h, --help                print this text\n"
         "\n"
         "Options take one dash or two, and those of llvm-bolt are accepted.");
}

static bool is_named(struct parser *parser, const char *name)
{
    return strcmp(sp_buffer_text(&parser->name), name) == 0;
}

static bool is_among(const char *value, const char *list)
{
    return value && sp_option_list_has(list, value, NULL);
}

static int complain_of_value(struct parser *parser, const char *wanted)
{
    return sp_cli_misuse("rewrite", "--%s needs %s, not '%s'", sp_buffer_text(&parser->name),
                         wanted, parser->value);
}

static int read_switch(struct parser *parser, bool *is_on)
{
    /* Old releases of BOLT gave --split-functions a level. */
    static const char yes[] = "1 2 3 true True TRUE ";
    static const char no[] = "0 false False FALSE ";
    *is_on = !parser->value || is_among(parser->value, yes);
    return *is_on || is_among(parser->value, no) ? SP_CLI_PROCEED
                                                 : complain_of_value(parser, "0 or 1");
}

static void ignore(struct parser *parser)
{
    sp_buffer_format(&parser->ignored, " %s", parser->word);
}

/* BOLT's other algorithms are older ones for the same job, and ours is used in their place. */
static int read_algorithm(struct parser *parser, const char *ours, const char *others, bool *is_on)
{
    *is_on = strcmp(parser->value, "none") != 0;
    if (is_among(parser->value, others))
        ignore(parser);
    else if (is_among(parser->value, "reverse cluster-shuffle random "))
        return sp_cli_misuse("rewrite",
                             "%s is refused: a layout for testing comes from --random=SEED",
                             parser->word);
    else if (*is_on && strcmp(parser->value, ours) != 0)
        return sp_cli_misuse("rewrite", "--%s needs %s or none, not '%s'",
                             sp_buffer_text(&parser->name), ours, parser->value);
    return SP_CLI_PROCEED;
}

static int read_layout_option(struct parser *parser)
{
    static const char block_orders[] = "normal branch-predictor cache cache+ ";
    static const char function_orders[] = "exec-count hfsort hfsort+ pettis-hansen cds ";
    struct sp_rewrite_options *options = &parser->command->options;
    if (is_named(parser, "reorder-blocks"))
        return read_algorithm(parser, "ext-tsp", block_orders, &options->orders_blocks);
    if (is_named(parser, "reorder-functions") && strcmp(parser->value, "user") == 0) {
        parser->wants_user_order = true;
        return SP_CLI_PROCEED;
    }
    if (is_named(parser, "reorder-functions"))
        return read_algorithm(parser, "cdsort", function_orders, &options->orders_functions);
    if (is_named(parser, "split-functions"))
        return read_switch(parser, &options->splits);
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

static int read_padding(struct parser *parser)
{
    return sp_padding_parse(parser->value, &parser->command->options.padding)
               ? SP_CLI_PROCEED
               : complain_of_value(parser, "auto, on or off");
}

static int read_profile_name(struct parser *parser)
{
    const char *earlier = parser->command->profile;
    if (earlier && strcmp(earlier, parser->value) != 0)
        return sp_cli_misuse("rewrite",
                             "the option --data is given twice, with '%s' and with '%s'; combine "
                             "the profiles with 'staleprof merge'",
                             earlier, parser->value);
    parser->command->profile = parser->value;
    return SP_CLI_PROCEED;
}

static int read_own_option(struct parser *parser)
{
    struct sp_rewrite_command *command = parser->command;
    if (is_among(sp_buffer_text(&parser->name), "h help* ")) {
        print_help();
        return SP_EXIT_SUCCESS;
    }
    if (is_named(parser, "version"))
        return sp_cli_print_version();
    if (is_named(parser, "in-place"))
        return read_switch(parser, &command->replaces_inputs);
    if (is_named(parser, "dyno-stats"))
        return read_switch(parser, &command->prints_statistics);
    if (is_named(parser, "hugify"))
        return read_switch(parser, &command->options.hugifies);
    if (is_named(parser, "tls-descriptors"))
        return read_switch(parser, &command->options.makes_descriptors);
    if (is_named(parser, "padding"))
        return read_padding(parser);
    if (is_named(parser, "jitter"))
        return sp_cli_parse_count(parser->value, &command->options.jitter)
                   ? SP_CLI_PROCEED
                   : complain_of_value(parser, "a whole number");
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

static int read_reading_option(struct parser *parser)
{
    struct sp_rewrite_command *command = parser->command;
    if (is_named(parser, "event")) {
        command->reading.event = parser->value;
        return SP_CLI_PROCEED;
    }
    if (is_named(parser, "pid"))
        return sp_cli_parse_count(parser->value, &command->reading.pid)
                   ? SP_CLI_PROCEED
                   : complain_of_value(parser, "the number of a process");
    return read_switch(parser, is_named(parser, "ignore-build-id") ? &command->ignores_build_id
                                                                   : &command->ignores_branches);
}

static int read_selecting_option(struct parser *parser)
{
    struct sp_selection *selection = &parser->command->selection;
    const char *name = sp_buffer_text(&parser->name);
    sp_name_list *list = strstr(name, "no-regex") ? &selection->chosen_names : &selection->chosen;
    if (is_among(name, "skip-* "))
        list = &selection->skipped;
    else if (is_named(parser, "function-order"))
        list = &selection->order;
    if (list != &selection->order && !strstr(name, "-file")) {
        sp_selection_add(selection, list, parser->value);
        return SP_CLI_PROCEED;
    }
    struct sp_error error;
    return sp_selection_add_file(selection, list, parser->value, &error) ? SP_CLI_PROCEED
                                                                         : sp_cli_fail(&error);
}

static int read_bolt_option(struct parser *parser, struct sp_bolt_option option)
{
    bool is_on = true;
    if (option.fate == SP_BOLT_IMPLIED) {
        int status = read_switch(parser, &is_on);
        if (!is_on)
            ignore(parser);
        return status;
    }
    bool is_off = !option.needs_value && is_among(parser->value, "0 false False FALSE ");
    if (option.fate == SP_BOLT_REFUSED && !is_off)
        return sp_cli_misuse("rewrite", "%s is refused: %s", parser->word, option.reason);
    ignore(parser);
    return SP_CLI_PROCEED;
}

static const char *usual_name(struct parser *parser)
{
    const char *name = sp_buffer_text(&parser->name);
    if (is_among(name, "nl ba basic-events "))
        return "no-lbr";
    return is_named(parser, "o") ? "output" : name;
}

/* A later setting of the layout overrides an earlier one, as users of BOLT expect, and says so.
 * Other options have one value. */
static int check_repetition(struct parser *parser)
{
    const char *name = usual_name(parser);
    struct given_option *earlier = NULL;
    for (size_t number = 0; number < parser->given.count; number++)
        if (strcmp(parser->given.items[number].name, name) == 0)
            earlier = &parser->given.items[number];
    if (!earlier) {
        SP_ARRAY_PUSH(&parser->given,
                      (struct given_option){sp_arena_string(&parser->arena, name), parser->value});
        return SP_CLI_PROCEED;
    }
    if (sp_compare_optional(earlier->value, parser->value) == 0)
        return SP_CLI_PROCEED;
    if (is_among(name, "output w random jitter padding event pid "))
        return sp_cli_repeated_option("rewrite", name, earlier->value, parser->value);
    sp_cli_say("the option --%s is given twice: '%s' overrides '%s'", name,
               parser->value ? parser->value : "true", earlier->value ? earlier->value : "true");
    earlier->value = parser->value;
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
    struct sp_bolt_option option = sp_bolt_option_find(name);
    bool is_own = sp_option_list_has(own_options, name, &option.needs_value);
    bool is_reading = sp_option_list_has(reading_options, name, &option.needs_value);
    bool is_selecting = sp_option_list_has(selecting_options, name, &option.needs_value);
    if (!is_own && !is_reading && !is_selecting && !option.fate)
        return sp_cli_misuse("rewrite", "unknown option '%s'", parser->word);
    if (option.needs_value) {
        if (!parser->value && parser->next < parser->end)
            parser->value = *parser->next++;
        if (!parser->value || !*parser->value)
            return sp_cli_misuse("rewrite", "the option '%s' needs a value", parser->word);
    }
    if (is_selecting)
        return read_selecting_option(parser);
    if (is_among(name, "data b p perfdata "))
        return read_profile_name(parser);
    if (!is_own && !is_reading)
        return read_bolt_option(parser, option);
    int status = check_repetition(parser);
    if (status != SP_CLI_PROCEED)
        return status;
    return is_own ? read_own_option(parser) : read_reading_option(parser);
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
    if (parser->wants_user_order && !command->selection.order.count)
        return sp_cli_misuse("rewrite", "--reorder-functions=user needs --function-order=FILE");
    if (command->options.is_random && command->selection.order.count)
        return sp_cli_misuse("rewrite", "--random keeps no order; leave out --function-order");
    if (!command->profile && (command->reading.event || command->reading.pid))
        return sp_cli_misuse("rewrite",
                             "--event and --pid choose from a recording; name it with -p");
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
    SP_ARRAY_DESTROY(&parser.given);
    sp_arena_destroy(&parser.arena);
    return status;
}

struct sp_profile *sp_rewrite_read_profile(const struct sp_rewrite_command *command,
                                           struct sp_error *error)
{
    struct sp_reading reading = command->reading;
    reading.notes = &sp_cli_notes;
    struct sp_profile *profile = sp_profile_read_with(command->profile, &reading, error);
    /* As in BOLT, these options are about perf's recordings, not about what was made of them. */
    if (profile && sp_profile_levels(profile) == SP_LEVEL_ADDRESSES)
        sp_cli_forget(profile, command->ignores_branches, command->ignores_build_id);
    return profile;
}
