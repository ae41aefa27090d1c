/* staleprof convert: any profiles into one of any format. */
#include "cli/convert/convert.h"

#include <unistd.h>

#include "base/memory.h"
#include "cli/cli.h"
#include "cli/numbers_and_names.h"
#include "collect/sampler_directory.h"
#include "collect/symbol_list.h"
#include "collect/traces/live_table.h"
#include "elf/build_ids.h"
#include "formats/native/native.h"

static struct sp_profile *read_sampler_directory(const struct sp_convert_command *command,
                                                 const char *path, struct sp_error *error)
{
    if ((command->pid || command->event) && access(path, F_OK) == 0) {
        sp_error_set(error,
                     "%s: only perf's recordings tell processes and events apart; leave out --%s",
                     path, command->pid ? "pid" : "event");
        return NULL;
    }
    struct sp_object_options objects = {.binaries = command->binaries.items,
                                        .binary_count = command->binaries.count,
                                        .are_optional = command->binaries.count > 1,
                                        .window = command->reading.window,
                                        .may_miss_window = command->inputs.count > 1,
                                        .is_raw = command->reading.is_raw};
    struct sp_profile *profile = sp_collect_recording(path, &objects, &sp_cli_notes, error);
    if (profile && !sp_table_check_writers(path, error))
        sp_cli_say("%s", error->message);
    return profile;
}

/* Our own format holds events side by side, so the choice can wait until there is a binary. */
static bool only_stores(const struct sp_convert_command *command)
{
    return !command->event && !command->binaries.count && command->outputs.count == 1 &&
           command->outputs.items[0].format == &sp_format_native && !sp_build_ids_are_searched() &&
           command->inputs.count == 1;
}

/* An ELF file among the inputs stands for the counts that the plugin gave it.  Beside a recording,
 * one without any was more likely meant as the binary. */
static void suggest_binary(const struct sp_convert_command *command, const char *path,
                           struct sp_error *error)
{
    bool has_recording = false;
    for (size_t number = 0; number < command->inputs.count; number++)
        has_recording |= !sp_is_elf_file(command->inputs.items[number]);
    if (has_recording && sp_is_elf_file(path))
        sp_error_set(error,
                     "%s: an ELF file without counts, not a profile; if it is the program that "
                     "was recorded, name it with --binary",
                     path);
}

static struct sp_profile *read_input(const struct sp_convert_command *command, const char *path,
                                     struct sp_error *error)
{
    sp_cli_progress(path);
    struct sp_reading reading = {
        .pid = command->pid, .event = command->event, .keeps_all_events = only_stores(command)};
    struct sp_profile *profile = sp_input_is_sampler_directory(path)
                                     ? read_sampler_directory(command, path, error)
                                     : sp_cli_read_profile(path, &reading, error);
    if (profile && sp_input_keep_window(profile, path, &command->reading, error)) {
        sp_cli_forget(profile, command->ignores_branches, command->ignores_build_id);
        return profile;
    }
    if (!profile)
        suggest_binary(command, path, error);
    sp_profile_free(profile);
    return NULL;
}

static struct sp_profile *read_and_join(const struct sp_convert_command *command,
                                        struct sp_error *error)
{
    struct sp_profile **inputs = SP_ALLOCATE(struct sp_profile *, command->inputs.count);
    /* The same, without the inputs that have nothing in the window of time. */
    struct sp_convert_command rest = *command;
    rest.inputs = (__typeof__(rest.inputs)){0};
    bool are_read = true;
    for (size_t number = 0; are_read && number < command->inputs.count; number++) {
        struct sp_profile *input = read_input(command, command->inputs.items[number], error);
        are_read = input != NULL;
        if (input && input->recordings.count) {
            inputs[rest.inputs.count] = input;
            SP_ARRAY_PUSH(&rest.inputs, command->inputs.items[number]);
        } else {
            sp_profile_free(input);
        }
    }
    if (are_read && !rest.inputs.count)
        are_read = SP_FAIL(
            error, "%s%s: nothing was recorded in that window of time; choose a wider one",
            command->inputs.items[0], command->inputs.count > 1 ? " and the other inputs" : "");
    struct sp_profile *profile = are_read ? sp_convert_join(&rest, inputs, error) : NULL;
    for (size_t number = 0; number < rest.inputs.count; number++)
        sp_profile_free(inputs[number]);
    SP_ARRAY_DESTROY(&rest.inputs);
    free((void *)inputs);
    return profile;
}

static bool write_output(const struct sp_profile *profile, const struct sp_convert_output *output,
                         bool is_raw, struct sp_error *error)
{
    sp_cli_progress(output->path);
    if (!sp_profile_write(profile, output->path, &output->options, &sp_cli_notes, error))
        return false;
    if (output->format == &sp_format_native && !is_raw &&
        !(sp_profile_levels(profile) & SP_LEVELS_SOURCE))
        sp_cli_say("%s counts only machine code, which 'staleprof rewrite' can use but no "
                   "compiler; for that, name the profiled program with --binary, or have it found "
                   "with --debug-dir or DEBUGINFOD_URLS",
                   output->path);
    return true;
}

static bool convert(const struct sp_convert_command *command, struct sp_error *error)
{
    if (!sp_cli_check_output(command->outputs.items[0].path, error) ||
        !sp_input_start(&command->reading, error))
        return false;
    struct sp_profile *profile = read_and_join(command, error);
    bool is_done = profile != NULL;
    for (size_t number = 0; is_done && number < command->symbol_lists.count; number++)
        is_done =
            sp_symbol_list_add(profile, command->symbol_lists.items[number], &sp_cli_notes, error);
    for (size_t number = 0; is_done && number < command->outputs.count; number++)
        is_done =
            write_output(profile, &command->outputs.items[number], command->reading.is_raw, error);
    sp_profile_free(profile);
    return is_done;
}

int sp_command_convert(int count, char **arguments)
{
    struct sp_convert_command command = {0};
    struct sp_error error;
    int status = sp_convert_parse(count, arguments, &command);
    if (status == SP_CLI_PROCEED)
        status = convert(&command, &error) ? SP_EXIT_SUCCESS : sp_cli_fail(&error);
    sp_convert_command_destroy(&command);
    return status;
}
