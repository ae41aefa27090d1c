#include "cli/input.h"

#include "cli/cli.h"
#include "report/embedded_profile.h"

static const struct sp_format given_format = {
    .name = "elf", .description = "a binary built with a profile", .holds_symbols = true};

struct sp_probe_map *sp_cli_read_probe_map(struct sp_elf *elf, struct sp_error *error)
{
    struct sp_probe_map *map = NULL;
    if (sp_elf_read_probe_map(elf, &map, error) && !map)
        sp_error_set(error,
                     "%s: this ELF file has no probe map; build it with the plugin and a profile, "
                     "and name the unstripped file or its debug file",
                     sp_elf_path(elf));
    return map;
}

static struct sp_profile *read_given_counts(const char *path, struct sp_error *error)
{
    struct sp_elf *elf = sp_elf_open(path, error);
    struct sp_probe_map *map = elf ? sp_cli_read_probe_map(elf, error) : NULL;
    struct sp_profile *profile =
        map ? sp_given_profile(map, path, sp_elf_build_id(elf), error) : NULL;
    if (profile)
        sp_profile_normalise(profile);
    sp_probe_map_free(map);
    sp_elf_close(elf);
    return profile;
}

struct sp_profile *sp_cli_read_profile(const char *path, struct sp_reading *reading,
                                       struct sp_error *error)
{
    reading->notes = &sp_cli_notes;
    if (reading->pid || !sp_is_elf_file(path))
        return sp_profile_read_with(path, reading, error);
    reading->format = &given_format;
    return read_given_counts(path, error);
}
