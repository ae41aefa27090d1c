/* The staleprof plugin: gives GCC the counts of an earlier release.
 *
 * Before any inlining it takes the shape of each function and tags its statements (unit.cc).
 * With a profile, the core fits old counts to those shapes, and annotate.cc hands them to GCC.
 * The tags ride through optimisation on source locations, so that after the last pass
 * emit_probe_map.cc can write down which probes ended up where: the probe map, from which the next
 * profile is made.
 *
 * To debug: -fopt-info and the argument dump=FUNCTION tell what was matched, -fdump-ipa-all and
 * -fdump-tree-all include our passes, and -fchecking=2 runs GCC's verifiers after each. */
#include "staleprof.h"

#include "loader/only_gcc.h"
#include "plugin-version.h"

__attribute__((visibility("default"))) int plugin_is_GPL_compatible;

namespace staleprof
{

plugin_settings settings = {nullptr, nullptr, cold_mode::on, false, SP_PADDING_AUTO};

namespace
{

const char argument_list[] =
    "profile=FILE, cold=on|size|off, padding=auto|on|off, moves=on|off, "
    "trip-counts=on|off, dominant-case=on|off, next-case=on|off, "
    "copy-dispatch=on|off, more-targets=on|off, inline-exported=on|off, "
    "block-copies=on|off, dump=FUNCTION, exact, profile-hash=TEXT, escaped-profile=FILE";

/* Not plugin_default_version_check(), which also compares the configure line.  That line changes
 * when a compiler is relocated or repackaged, although its interface does not. */
bool is_right_compiler(const plugin_gcc_version *running)
{
    return strcmp(running->basever, gcc_version.basever) == 0 &&
           strcmp(running->datestamp, gcc_version.datestamp) == 0;
}

/* GCC's own fatal_error() is not used, since its signature differs between releases. */
[[noreturn]] void refuse_compiler(const char *path, const plugin_gcc_version *running)
{
    fprintf(stderr,
            "%s: fatal error: staleprof: %s was built for GCC %s of %s, but this is GCC %s of %s; "
            "build it again with 'make CC=... CXX=... BUILD=...' naming this compiler\n",
            progname, path, gcc_version.basever, gcc_version.datestamp, running->basever,
            running->datestamp);
    exit(FATAL_EXIT_CODE);
}

/* Each target has options of its own, which shift every field of GCC's settings. */
void check_target(const char *path)
{
    if (cl_options_count == N_OPTS)
        return;
    fprintf(stderr,
            "%s: fatal error: staleprof: %s was built for another target of GCC %s; "
            "build it again with 'make TARGET_CC=... BUILD=...' naming this compiler\n",
            progname, path, gcc_version.basever);
    exit(FATAL_EXIT_CODE);
}

const char *required_value(const plugin_argument &argument)
{
    if (!argument.value || !*argument.value)
        fatal_error(UNKNOWN_LOCATION,
                    "staleprof: the argument %qs needs a value; the arguments are %s", argument.key,
                    argument_list);
    return argument.value;
}

/* As in a URL, "%20" is a space.  The result is never freed. */
const char *unescape(const char *text)
{
    char *result = xstrdup(text);
    char *end = result;
    for (; *text; text++) {
        if (*text == '%' && ISXDIGIT(text[1]) && ISXDIGIT(text[2])) {
            const char digits[] = {text[1], text[2], '\0'};
            *end++ = static_cast<char>(strtoul(digits, nullptr, 16));
            text += strlen(digits);
        } else {
            *end++ = *text;
        }
    }
    *end = '\0';
    return result;
}

bool switch_value(const plugin_argument &argument)
{
    if (!argument.value || strcmp(argument.value, "on") == 0)
        return true;
    if (strcmp(argument.value, "off") != 0)
        fatal_error(UNKNOWN_LOCATION,
                    "staleprof: the argument %qs takes %<on%> or %<off%>, not %qs", argument.key,
                    argument.value);
    return false;
}

cold_mode cold_value(const plugin_argument &argument)
{
    if (!argument.value || strcmp(argument.value, "on") == 0)
        return cold_mode::on;
    if (strcmp(argument.value, "size") == 0)
        return cold_mode::size;
    if (strcmp(argument.value, "off") != 0)
        fatal_error(UNKNOWN_LOCATION,
                    "staleprof: the argument %qs takes %<on%>, %<size%> or %<off%>, not %qs",
                    argument.key, argument.value);
    return cold_mode::off;
}

sp_padding padding_value(const plugin_argument &argument)
{
    sp_padding padding = SP_PADDING_ON;
    if (argument.value && !sp_padding_parse(argument.value, &padding))
        fatal_error(UNKNOWN_LOCATION,
                    "staleprof: the argument %qs takes %<auto%>, %<on%> or %<off%>, not %qs",
                    argument.key, argument.value);
    return padding;
}

/* The last one wins, as with GCC's own options.  A warning would stop builds with -Werror. */
void set_profile(const char *path)
{
    if (settings.profile_path && strcmp(settings.profile_path, path) != 0)
        inform(UNKNOWN_LOCATION,
               "staleprof: the profile %qs overrides %qs; to use both, combine them with "
               "%<staleprof merge%>",
               path, settings.profile_path);
    settings.profile_path = path;
}

void read_argument(const plugin_argument &argument)
{
    if (strcmp(argument.key, "profile") == 0)
        set_profile(required_value(argument));
    else if (strcmp(argument.key, "escaped-profile") == 0)
        set_profile(unescape(required_value(argument)));
    else if (strcmp(argument.key, "cold") == 0)
        settings.cold = cold_value(argument);
    else if (strcmp(argument.key, "padding") == 0)
        settings.padding = padding_value(argument);
    else if (strcmp(argument.key, "moves") == 0)
        settings.choose_moves = switch_value(argument);
    else if (strcmp(argument.key, "trip-counts") == 0)
        settings.use_trip_counts = switch_value(argument);
    else if (strcmp(argument.key, "dominant-case") == 0)
        settings.test_dominant_case = switch_value(argument);
    else if (strcmp(argument.key, "next-case") == 0)
        settings.test_next_case = switch_value(argument);
    else if (strcmp(argument.key, "copy-dispatch") == 0)
        settings.copy_dispatch = switch_value(argument);
    else if (strcmp(argument.key, "more-targets") == 0)
        settings.allow_more_targets = switch_value(argument);
    else if (strcmp(argument.key, "inline-exported") == 0)
        settings.inline_exported = switch_value(argument);
    else if (strcmp(argument.key, "block-copies") == 0)
        settings.choose_block_copies = switch_value(argument);
    else if (strcmp(argument.key, "dump") == 0)
        settings.dump_function = required_value(argument);
    else if (strcmp(argument.key, "exact") == 0)
        settings.count_exactly = switch_value(argument);
    else if (strcmp(argument.key, "profile-hash") == 0)
        required_value(argument); /* only there to be seen by a compiler cache */
    else
        fatal_error(UNKNOWN_LOCATION, "staleprof: unknown argument %qs; the arguments are %s",
                    argument.key, argument_list);
}

const char *rival_option()
{
    if (settings.count_exactly)
        return "-fplugin-arg-staleprof-exact";
    if (flag_auto_profile)
        return "-fauto-profile";
    if (flag_profile_use)
        return "-fprofile-use";
    if (flag_branch_probabilities)
        return "-fbranch-probabilities";
    return nullptr;
}

void refuse_rival_options()
{
    const char *rival = rival_option();
    if (rival)
        fatal_error(
            UNKNOWN_LOCATION,
            "staleprof: %qs cannot be used together with the profile %qs; remove one of them",
            rival, settings.profile_path);
}

/* GCC copies its command line into debug info and LTO objects.  The paths of the plugin and of the
 * profile would make the output depend on where those happen to lie. */
void hide_own_options(const plugin_name_args *plugin)
{
    size_t length = strlen(plugin->base_name);
    for (unsigned number = 0; number < save_decoded_options_count; number++) {
        cl_decoded_option &option = save_decoded_options[number];
        if (option.opt_index != OPT_fplugin_ && option.opt_index != OPT_fplugin_arg_)
            continue;
        const char *name = option.opt_index == OPT_fplugin_ ? lbasename(option.arg) : option.arg;
        if (strncmp(name, plugin->base_name, length) == 0 && !ISALNUM(name[length]))
            option.opt_index = OPT_SPECIAL_ignore;
    }
}

void finish_unit(void *, void *)
{
    if (seen_error())
        return;
    write_slot_finders();
    write_machine_map();
}

void report_exhaustion()
{
    fatal_error(UNKNOWN_LOCATION, "staleprof: out of memory");
}

} // namespace
} // namespace staleprof

__attribute__((visibility("default"))) int plugin_init(plugin_name_args *plugin_info,
                                                       plugin_gcc_version *version)
{
    using namespace staleprof;
    if (!is_right_compiler(version))
        refuse_compiler(plugin_info->full_name, version);
    check_target(plugin_info->full_name);
    sp_memory_on_exhaustion(report_exhaustion);
    for (int number = 0; number < plugin_info->argc; number++)
        read_argument(plugin_info->argv[number]);
    if (settings.dump_function && !settings.profile_path)
        fatal_error(UNKNOWN_LOCATION,
                    "staleprof: the argument %<dump%> tells how a profile matched; "
                    "add %<-fplugin-arg-staleprof-profile=FILE%>");
    hide_own_options(plugin_info);
    static struct plugin_info information = {SP_VERSION, argument_list};
    register_callback(plugin_info->base_name, PLUGIN_INFO, nullptr, &information);
    if (settings.profile_path) {
        refuse_rival_options();
        widen_link_time_threshold();
        declare_profile_as_input(plugin_info->base_name);
    }
    register_callback(plugin_info->base_name, PLUGIN_FINISH_UNIT, finish_unit, nullptr);
    register_passes(plugin_info->base_name);
    return 0;
}
