/* staleprof show: a profile's header, totals and hottest functions, or one function in detail. */
#include "cli/show/show.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "cli/cli.h"
#include "cli/numbers_and_names.h"
#include "symbol/names.h"

const char *const sp_show_source_names[] = {"traced", "sampled", "exact", "unknown"};
const char *const sp_show_site_names[] = {"call", "block", "edge"};
const char *const sp_show_space_names[] = {"virtual", "file-offsets", "text-offsets"};
const char *const sp_show_confidence_names[] = {"inferred", "weak", "measured"};
const char *const sp_show_line_flag_names[] = {"llvm-probes",     "contexts",   "md5-names",
                                               "flow-sensitive",  "preinlined", "partial",
                                               "unique-suffixes", NULL};

/* Whether WANTED is NAME, with or without its suffixes. */
static bool is_spelled(const char *wanted, const char *name)
{
    size_t length = strlen(wanted);
    return strncmp(name, wanted, length) == 0 &&
           (!name[length] || name[length] == '/' || length == sp_symbol_plain_length(name));
}

static bool is_wanted(const struct sp_show *show, const char *symbol)
{
    struct sp_arena scratch = {0};
    const char *name = sp_line_leaf_name(symbol, &scratch);
    bool is_found = strcmp(show->function, symbol) == 0 || is_spelled(show->function, name);
    if (!is_found && strncmp(name, "_Z", 2) == 0)
        is_found = is_spelled(show->function, sp_cli_demangle(&scratch, name, true)) ||
                   is_spelled(show->function, sp_cli_demangle(&scratch, name, false));
    if (!is_found && *name >= '0' && *name <= '9')
        is_found = strtoull(name, NULL, 10) == sp_md5_name(show->function);
    sp_arena_destroy(&scratch);
    return is_found;
}

/* PATH holds the nodes from the root down to the one to look at, which is at DEPTH. */
static void select_instances(struct sp_show *show, struct sp_show_selection *selection,
                             const struct sp_line_instance **path, size_t depth)
{
    const struct sp_line_instance *instance = path[depth];
    if (is_wanted(show, instance->name)) {
        struct sp_show_instance *selected = SP_ARRAY_ADD(&selection->instances);
        selected->instance = instance;
        selected->path =
            SP_ARENA_COPY(&show->arena, const struct sp_line_instance *, (void *)path, depth + 1);
        selected->depth = depth;
    }
    for (size_t number = 0; number < instance->inlinees.count && depth < SP_MAX_INLINE_DEPTH;
         number++) {
        path[depth + 1] = &instance->inlinees.items[number];
        select_instances(show, selection, path, depth + 1);
    }
}

static void select_probed(const struct sp_show *show, struct sp_show_selection *selection,
                          const struct sp_unit *unit)
{
    for (uint32_t number = 0; number < unit->function_count; number++) {
        if (is_wanted(show, unit->functions[number].shape.name)) {
            SP_ARRAY_PUSH(&selection->probed, &unit->functions[number]);
            SP_ARRAY_PUSH(&selection->units, unit);
        }
    }
}

bool sp_show_select(struct sp_show *show, const struct sp_object *object,
                    struct sp_show_selection *selection)
{
    for (size_t unit = 0; unit < object->units.count; unit++)
        select_probed(show, selection, &object->units.items[unit]);
    const struct sp_line_instance *path[SP_MAX_INLINE_DEPTH + 1];
    for (size_t number = 0; number < object->lines.functions.count; number++) {
        path[0] = &object->lines.functions.items[number];
        select_instances(show, selection, path, 0);
    }
    for (size_t number = 0; number < object->code.functions.count; number++)
        if (is_wanted(show, object->code.functions.items[number].name))
            SP_ARRAY_PUSH(&selection->code, &object->code.functions.items[number]);
    for (size_t number = 0; number < object->offsets.records.count; number++) {
        const struct sp_offset_record *record = &object->offsets.records.items[number];
        if (record->from.symbol && is_wanted(show, record->from.symbol))
            SP_ARRAY_PUSH(&selection->records, record);
    }
    for (size_t number = 0; number < object->symbols.count && !selection->is_listed; number++)
        selection->is_listed = is_wanted(show, object->symbols.items[number]);
    return selection->probed.count || selection->instances.count || selection->code.count ||
           selection->records.count || selection->is_listed;
}

void sp_show_selection_destroy(struct sp_show_selection *selection)
{
    SP_ARRAY_DESTROY(&selection->probed);
    SP_ARRAY_DESTROY(&selection->units);
    SP_ARRAY_DESTROY(&selection->instances);
    SP_ARRAY_DESTROY(&selection->code);
    SP_ARRAY_DESTROY(&selection->records);
}

const char *sp_show_caller(const struct sp_object *object, struct sp_frame frame)
{
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        uint64_t place = frame.function_id - unit->id;
        if (place < unit->function_count && unit->functions[place].id == frame.function_id)
            return unit->functions[place].shape.name;
    }
    return NULL;
}

static bool holds_function(struct sp_show *show)
{
    bool is_found = false;
    for (size_t number = 0; number < show->profile->recordings.count; number++) {
        const struct sp_recording *recording = &show->profile->recordings.items[number];
        for (size_t object = 0; object < recording->objects.count && !is_found; object++) {
            struct sp_show_selection selection = {0};
            is_found = sp_show_select(show, &recording->objects.items[object], &selection);
            sp_show_selection_destroy(&selection);
        }
    }
    return is_found;
}

static void print_help(void)
{
    puts("Usage: staleprof show [OPTION]... PROFILE\n"
         "Print the header, the totals and the hottest functions of a profile in any format.\n"
         "A binary built with a profile stands for the counts that it was given.\n\n"
         "      --function=NAME  print all counts of one function; NAME may be demangled\n"
         "      --top=N          list the N hottest functions of each object (default 20)\n"
         "      --all            list all functions and objects\n"
         "      --by-name        list them all by name, for diff and git's textconv\n"
         "      --json           print JSON in place of text\n"
         "  -h, --help           print this text");
}

static int parse_options(int count, char **arguments, struct sp_show *show, bool *wants_json)
{
    static const struct option known[] = {{"function", required_argument, NULL, 'f'},
                                          {"top", required_argument, NULL, 't'},
                                          {"all", no_argument, NULL, 'a'},
                                          {"by-name", no_argument, NULL, 'n'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    for (int option; (option = sp_cli_getopt(count, arguments, ":h", known, NULL)) != -1;) {
        switch (option) {
        case 'f':
            show->function = optarg;
            break;
        case 't':
            if (!sp_cli_parse_count(optarg, &show->row_limit))
                return sp_cli_misuse("show", "--top needs a number, not '%s'", optarg);
            break;
        case 'n':
            show->is_by_name = true;
            /* fall through */
        case 'a':
            show->row_limit = UINT32_MAX;
            break;
        case 'j':
            *wants_json = true;
            break;
        case 'h':
            print_help();
            return SP_EXIT_SUCCESS;
        default:
            return sp_cli_bad_option("show", option, arguments);
        }
    }
    if (count - optind != 1)
        return sp_cli_misuse("show", "give one profile, not %d", count - optind);
    show->path = arguments[optind];
    return SP_CLI_PROCEED;
}

static bool write_view(struct sp_show *show, bool wants_json, struct sp_error *error)
{
    if (show->function && !holds_function(show))
        return SP_FAIL(error, "%s: there is no function '%s'; %s", show->path, show->function,
                       sp_profile_levels(show->profile) == SP_LEVEL_ADDRESSES
                           ? "the profile has only addresses: convert it with --binary first"
                           : "--all lists those with counts");
    if (wants_json)
        sp_show_write_json(show);
    else if (show->function)
        sp_show_write_function(show);
    else
        sp_show_write_overview(show);
    sp_cli_print(&show->output);
    return true;
}

int sp_command_show(int count, char **arguments)
{
    struct sp_show show = {.row_limit = SP_SHOW_DEFAULT_ROWS};
    bool wants_json = false;
    int status = parse_options(count, arguments, &show, &wants_json);
    if (status != SP_CLI_PROCEED)
        return status;
    struct sp_error error;
    sp_cli_progress(show.path);
    struct sp_reading reading = {.keeps_all_events = true};
    struct sp_profile *profile = sp_cli_read_profile(show.path, &reading, &error);
    show.format = reading.format;
    show.profile = profile;
    bool is_shown = profile && write_view(&show, wants_json, &error);
    sp_profile_free(profile);
    sp_arena_destroy(&show.arena);
    return is_shown ? SP_EXIT_SUCCESS : sp_cli_fail(&error);
}
