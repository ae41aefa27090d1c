#include "collect/probes/probes.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/index.h"
#include "base/memory.h"
#include "elf/linked_file.h"
#include "infer/blank_flow.h"
#include "io/file.h"
#include "probemap/counters.h"

struct counter_files {
    const char *directory;
    /* A unit that is linked into several objects has one file, which only the first may claim. */
    struct sp_index claimed_units;
};

bool sp_exact_is_present(const char *directory)
{
    DIR *listing = opendir(directory);
    bool found = false;
    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));)
        found =
            strncmp(entry->d_name, SP_COUNTERS_FILE_PREFIX, strlen(SP_COUNTERS_FILE_PREFIX)) == 0;
    if (listing)
        closedir(listing);
    return found;
}

/* The solver fills in the edges without a counter, and mends the flow where a function was left
 * by exit() or longjmp(). */
static void add_function(struct sp_accumulator *accumulator, uint64_t id,
                         const struct sp_shape *shape, struct sp_cursor *counters)
{
    struct sp_arena arena = {0};
    struct sp_flow_graph flow = sp_blank_flow_make(shape, &arena);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        flow.edges[edge].count = sp_cursor_u64(counters);
        if (sp_counters_cover(shape->edges[edge].kind))
            flow.edges[edge].evidence = SP_CONFIDENCE_FIRM;
    }
    sp_flow_infer(&flow);
    for (uint32_t block = 0; block < shape->block_count; block++)
        flow.blocks[block].evidence = SP_CONFIDENCE_FIRM;
    sp_accumulator_mark_emitted(accumulator, id);
    sp_accumulator_add_flow(accumulator, id, NULL, 0, &flow);
    sp_arena_destroy(&arena);
}

static bool add_unit(struct sp_accumulator *accumulator, const struct sp_map_unit *unit,
                     const char *path, struct sp_error *error)
{
    struct sp_file file;
    if (!sp_file_open(&file, path, error))
        return false;
    struct sp_cursor counters = sp_cursor_make(file.bytes, file.size, path);
    for (uint32_t function = 0; function < unit->function_count; function++)
        add_function(accumulator, sp_function_id(unit->id, function), &unit->functions[function],
                     &counters);
    sp_file_close(&file);
    return sp_cursor_check(&counters, "check the free space, and record again", error);
}

static bool collect_units(struct sp_profile *profile, struct sp_object *object,
                          const struct sp_probe_map *map, struct counter_files *files,
                          struct sp_error *error)
{
    struct sp_accumulator *accumulator = sp_accumulator_new(map);
    bool has_counters = false;
    bool succeeded = true;
    for (size_t number = 0; number < map->units.count && succeeded; number++) {
        const struct sp_map_unit *unit = &map->units.items[number];
        char *path = sp_memory_format("%s/" SP_COUNTERS_FILE_NAME, files->directory,
                                      (unsigned long long)unit->id);
        if (unit->counts_exactly && access(path, F_OK) == 0) {
            if (sp_index_find(&files->claimed_units, unit->id) == SP_NONE)
                succeeded = add_unit(accumulator, unit, path, error);
            sp_index_set(&files->claimed_units, unit->id, 0);
            has_counters = true;
        }
        free(path);
    }
    if (has_counters)
        sp_accumulator_finish(accumulator, profile, object);
    sp_accumulator_free(accumulator);
    return succeeded;
}

/* A file that is gone, or is no ELF file at all like the vDSO, has no counters. */
static bool collect_object(struct sp_profile *profile, struct sp_object *object,
                           struct counter_files *files, struct sp_error *error)
{
    struct sp_elf *elf = sp_elf_open(object->name, error);
    if (!elf)
        return true;
    struct sp_probe_map *map = NULL;
    bool succeeded = sp_elf_read_probe_map(elf, &map, error) &&
                     (!map || collect_units(profile, object, map, files, error));
    sp_probe_map_free(map);
    sp_elf_close(elf);
    return succeeded;
}

bool sp_exact_collect(struct sp_profile *profile, struct sp_recording *recording,
                      const char *directory, struct sp_error *error)
{
    struct counter_files files = {.directory = directory};
    bool succeeded = true;
    for (size_t number = 0; number < recording->objects.count && succeeded; number++)
        succeeded = collect_object(profile, &recording->objects.items[number], &files, error);
    sp_index_destroy(&files.claimed_units);
    if (!succeeded)
        return false;
    size_t kept = 0;
    for (size_t number = 0; number < recording->objects.count; number++) {
        if (recording->objects.items[number].units.count)
            recording->objects.items[kept++] = recording->objects.items[number];
        else
            sp_object_destroy(&recording->objects.items[number]);
    }
    recording->objects.count = kept;
    recording->method = "exact edge counts";
    recording->source = SP_COUNTS_EXACT;
    return kept > 0 ||
           SP_FAIL(error, "the program that counted its edges has no probe map now; do not strip "
                          "or replace it until the recording has ended");
}
