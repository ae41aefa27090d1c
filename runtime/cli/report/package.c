/* Reads the binaries that "staleprof report" was given, and reports on them together. */
#include <string.h>

#include "base/memory.h"
#include "cli/cli.h"
#include "cli/parallel.h"
#include "cli/report/report.h"
#include "elf/for_report.h"
#include "elf/stripping.h"

struct sp_report_input {
    struct sp_elf *elf;
    struct sp_probe_map *map;
    struct sp_package_member member;
    bool is_read;
    struct sp_error error; /* if it is not read, or has no report */
};

static bool has_profile(const struct sp_probe_map *map)
{
    for (size_t unit = 0; map && unit < map->units.count; unit++) {
        if (map->units.items[unit].outcome.size)
            return true;
    }
    return false;
}

static void read_input(void *context, size_t number)
{
    struct sp_package *package = context;
    struct sp_report_input *input = &package->inputs[number];
    input->elf = sp_elf_open(package->binaries.list.items[number].path, &input->error);
    if (!input->elf || !sp_elf_read_probe_map(input->elf, &input->map, &input->error))
        return;
    struct sp_package_member *member = &input->member;
    member->binary = sp_report_binary_make(input->elf);
    member->map = input->map;
    if (input->map)
        member->alone = sp_report_new(input->map, &member->binary, NULL, &input->error);
    else
        sp_cli_explain_missing_map(input->elf, &input->error);
    input->is_read = member->alone || !has_profile(input->map);
}

static void show_progress(void *context, size_t number)
{
    const struct sp_found_binaries *binaries = &((struct sp_package *)context)->binaries;
    sp_cli_progress(number + 1 < binaries->list.count ? binaries->list.items[number + 1].path
                                                      : NULL);
}

/* The other half of a binary whose debug information is in a file of its own, or null. */
static const struct sp_report_input *other_half(const struct sp_package *package,
                                                const struct sp_report_input *input)
{
    const char *build_id = sp_elf_build_id(input->elf);
    for (size_t number = 0; *build_id && number < package->binaries.list.count; number++) {
        const struct sp_report_input *other = &package->inputs[number];
        if (other->is_read && strcmp(sp_elf_build_id(other->elf), build_id) == 0 &&
            sp_elf_facts(other->elf)->is_debug_file != sp_elf_facts(input->elf)->is_debug_file)
            return other;
    }
    return NULL;
}

/* A stripped binary and its debug file have one row, under the name of the binary. */
static void add_member(struct sp_package *package, const struct sp_report_input *input)
{
    const struct sp_report_input *half = other_half(package, input);
    if (half && sp_elf_facts(input->elf)->is_debug_file)
        return;
    struct sp_package_member member = input->member;
    if (half && !input->map && half->map) {
        member = half->member;
        member.binary.path = input->member.binary.path;
    }
    SP_ARRAY_PUSH(&package->members, member);
}

/* A package may ship damaged ELF files as data, but a damaged probe map is never that. */
static bool gather_members(struct sp_package *package, struct sp_error *error)
{
    size_t count = package->binaries.list.count;
    for (size_t number = 0; number < count; number++) {
        const struct sp_report_input *input = &package->inputs[number];
        if (input->is_read)
            add_member(package, input);
        else if (input->elf || package->binaries.list.items[number].is_named || count == 1)
            return SP_FAIL(error, "%s", input->error.message);
        else
            sp_cli_say("%s", input->error.message);
    }
    for (size_t number = 0; number < package->members.count; number++) {
        if (package->members.items[number].alone)
            return true;
    }
    if (count == 1)
        return SP_FAIL(error, "%s", package->inputs->error.message);
    return SP_FAIL(error, "none of the %zu binaries tells of a profile; for one, %s", count,
                   package->inputs->error.message);
}

bool sp_package_open(struct sp_package *package, const char *const *paths, size_t count,
                     struct sp_error *error)
{
    if (!sp_found_binaries_build(&package->binaries, paths, count, error))
        return false;
    package->inputs = SP_ALLOCATE(struct sp_report_input, package->binaries.list.count);
    sp_cli_in_parallel(package->binaries.list.count, read_input, show_progress, package);
    if (!gather_members(package, error))
        return false;
    package->total = sp_package_report(package->members.items, package->members.count);
    return true;
}

void sp_package_close(struct sp_package *package)
{
    sp_report_free(package->total);
    for (size_t number = 0; number < package->members.count; number++)
        sp_report_free(package->members.items[number].report);
    SP_ARRAY_DESTROY(&package->members);
    for (size_t number = 0; package->inputs && number < package->binaries.list.count; number++) {
        struct sp_report_input *input = &package->inputs[number];
        sp_report_free(input->member.alone);
        sp_report_binary_destroy(&input->member.binary);
        sp_probe_map_free(input->map);
        sp_elf_close(input->elf);
    }
    free(package->inputs);
    sp_found_binaries_destroy(&package->binaries);
}
