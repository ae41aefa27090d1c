/* Joins the inputs of "staleprof convert" to its binaries.
 *
 * Each input is checked by itself, so that a message can name it.  Then the addresses of all are
 * added up, and each binary's probes and debug information are read once, however many inputs. */
#include "apply/machine/counts.h"
#include "cli/cli.h"
#include "cli/convert/convert.h"
#include "collect/binary/by_build_id.h"
#include "collect/binary/join.h"
#include "profile/flatten.h"
#include "profile/merge.h"

struct joiner {
    const struct sp_convert_command *command;
    struct sp_profile **inputs;
    struct sp_binaries binaries;
    SP_ARRAY(struct sp_merge_input) recorded; /* inputs that the binaries have to explain */
    SP_ARRAY(struct sp_merge_input) finished;
};

/* The levels that the binaries have to supply. */
static uint32_t wanted_levels(const struct sp_convert_command *command)
{
    uint32_t levels = 0;
    for (size_t output = 0; output < command->outputs.count; output++)
        levels |= command->outputs.items[output].format->levels;
    /* Our own format holds offsets only when it was given them, since addresses say as much. */
    if (levels & SP_LEVEL_PROBES)
        levels &= ~(uint32_t)SP_LEVEL_OFFSETS;
    /* The probes go along in YAML, and stand in for lines elsewhere. */
    return levels & (SP_LEVEL_LINES | SP_LEVEL_CODE) ? levels | SP_LEVEL_PROBES : levels;
}

/* A recording names its binary.  If FORMAT needs that and it is still there, it is used. */
static char *recorded_binary(const struct sp_profile *profile, const struct sp_format *format)
{
    if (!profile->recordings.count || (format->levels & SP_LEVELS_SOURCE))
        return NULL;
    const struct sp_object *object = sp_recording_main_object(
        &profile->recordings.items[profile->recordings.count - 1], SP_LEVEL_ADDRESSES);
    if (!object || !*object->build_id)
        return NULL;
    bool is_ready = format->levels == SP_LEVEL_ADDRESSES
                        ? object->addresses.space == format->space
                        : sp_object_levels(object) & format->levels;
    return is_ready ? NULL : sp_object_find_binary(object);
}

static bool open_binaries(struct joiner *joiner, struct sp_error *error)
{
    const struct sp_convert_command *command = joiner->command;
    struct sp_binary_request request = {.paths = command->binaries.items,
                                        .path_count = command->binaries.count,
                                        .profiles = joiner->inputs,
                                        .profile_count = command->inputs.count,
                                        .dwarf_package = command->dwarf_package,
                                        .notes = &sp_cli_notes};
    char *recorded = NULL;
    for (size_t number = 0; !request.path_count && number < command->inputs.count; number++) {
        recorded = recorded_binary(joiner->inputs[number], command->outputs.items[0].format);
        request.paths = (const char *const *)&recorded;
        request.path_count = recorded != NULL;
    }
    bool are_open = sp_binaries_open(&joiner->binaries, &request, error);
    free(recorded);
    return are_open;
}

/* Counts by symbol or by block are of one binary: the first that they match. */
static bool recover_addresses(const struct joiner *joiner, struct sp_profile *input,
                              const char *name, struct sp_error *error)
{
    for (size_t number = 0; number < joiner->binaries.list.count; number++)
        if (sp_counts_readdress(input, name, joiner->binaries.list.items[number].elf, &sp_cli_notes,
                                error))
            return true;
    return false;
}

static bool take_input(struct joiner *joiner, struct sp_profile *input, const char *name,
                       struct sp_error *error)
{
    uint32_t levels = sp_profile_levels(input);
    bool counts_source = levels && !(levels & SP_LEVELS_MACHINE);
    if (joiner->binaries.list.count && counts_source)
        sp_cli_say("%s counts source already, so --binary is not used; --prof-sym-list=%s would "
                   "add its symbol list",
                   name, sp_elf_path(joiner->binaries.list.items[0].elf));
    if (!joiner->binaries.list.count || counts_source) {
        SP_ARRAY_PUSH(&joiner->finished, (struct sp_merge_input){input, SP_WEIGHT_ONE});
        return true;
    }
    SP_ARRAY_PUSH(&joiner->recorded, (struct sp_merge_input){input, SP_WEIGHT_ONE});
    if (levels && !(levels & SP_LEVEL_ADDRESSES) && !recover_addresses(joiner, input, name, error))
        return false;
    return sp_join_select(input, name, &joiner->binaries, &sp_cli_notes, error);
}

/* A lone profile is moved into the result, which keeps its recordings apart and in their order. */
static struct sp_profile *add_up(const struct sp_merge_input *inputs, size_t count,
                                 struct sp_error *error)
{
    if (count > 1)
        return sp_profile_merge(inputs, count, &(struct sp_merge_options){0}, &sp_cli_notes, error);
    struct sp_profile *sum = sp_profile_new();
    struct sp_profile *only = (struct sp_profile *)inputs->profile;
    *sum = *only;
    *only = (struct sp_profile){0};
    return sum;
}

static struct sp_profile *collect(struct joiner *joiner, struct sp_error *error)
{
    const struct sp_convert_command *command = joiner->command;
    if (!sp_join_check_unused(&joiner->binaries, &sp_cli_notes, error))
        return NULL;
    sp_cli_progress("reading the binaries");
    struct sp_profile *sum = add_up(joiner->recorded.items, joiner->recorded.count, error);
    if (sum && sp_join_collect(sum, &joiner->binaries, wanted_levels(command),
                               command->outputs.items[0].format->space, &sp_cli_notes, error))
        return sum;
    sp_profile_free(sum);
    return NULL;
}

static struct sp_profile *join(struct joiner *joiner, struct sp_error *error)
{
    const struct sp_convert_command *command = joiner->command;
    if (!open_binaries(joiner, error))
        return NULL;
    for (size_t number = 0; number < command->inputs.count; number++)
        if (!take_input(joiner, joiner->inputs[number], command->inputs.items[number], error))
            return NULL;
    struct sp_profile *collected = NULL;
    if (joiner->recorded.count) {
        if (!(collected = collect(joiner, error)))
            return NULL;
        SP_ARRAY_PUSH(&joiner->finished, (struct sp_merge_input){collected, SP_WEIGHT_ONE});
    }
    struct sp_profile *sum = add_up(joiner->finished.items, joiner->finished.count, error);
    if (sum && !joiner->binaries.list.count)
        sp_join_by_build_id(sum, &sp_cli_notes);
    sp_profile_free(collected);
    return sum;
}

struct sp_profile *sp_convert_join(const struct sp_convert_command *command,
                                   struct sp_profile **inputs, struct sp_error *error)
{
    struct joiner joiner = {.command = command, .inputs = inputs};
    struct sp_profile *profile = join(&joiner, error);
    sp_binaries_close(&joiner.binaries);
    SP_ARRAY_DESTROY(&joiner.recorded);
    SP_ARRAY_DESTROY(&joiner.finished);
    return profile;
}
