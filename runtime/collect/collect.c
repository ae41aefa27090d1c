/* Joins the addresses recorded in one object to its binary, level by level.
 *
 * A sampler knows only addresses, which mean nothing once the program is built again.  So while the
 * binary is at hand, they are turned into everything that a later build could recognise.  Two taken
 * branches in a row, one to 0x1130 and the next from 0x1148, say that the range between them ran.
 * If that was seen 500 times, the levels get:
 *
 *     probes    parse, blocks 3 and 4: 500      by the probe map (probes/)
 *     lines     parse, lines +2 and +3: 500     by DWARF (lines.c)
 *     code      parse, machine block 2: 500     by decoding, with a hash of the block (blocks.c)
 *     offsets   the branch from parse+0x28      by the symbol table (blocks.c)
 *
 * Probes survive an edit best, so lines are collected only for functions that have none.  Plain
 * samples have no ranges, and those are estimated from the machine blocks first.
 *
 * Last comes the list of the binary's functions, by which a compiler tells one that never ran from
 * one that is new.  Whether this is the binary that was recorded is for binary/ to judge. */
#include "collect/collect.h"

#include <string.h>

#include "base/count.h"
#include "base/names.h"
#include "collect/binary/address_spaces.h"
#include "collect/blocks.h"
#include "collect/lines.h"
#include "collect/probes/probes.h"

struct collection {
    struct sp_profile *profile;
    struct sp_object *object;
    const struct sp_elf *elf;
    struct sp_probe_map *map;
    struct sp_program *program; /* null for a machine whose code we cannot read */
    struct sp_index mapped;     /* the addresses of blocks that have probes */
    /* The addresses of functions that ran, but may have neither probes nor lines. */
    struct sp_index unexplained;
    struct sp_collect_totals *totals;
};

/* The ranges, or else the plain samples, as one list. */
static size_t start_count(const struct sp_address_profile *addresses)
{
    return addresses->ranges.count ? addresses->ranges.count : addresses->samples.count;
}

static struct sp_sample start_at(const struct sp_address_profile *addresses, size_t number)
{
    if (!addresses->ranges.count)
        return addresses->samples.items[number];
    const struct sp_range *range = &addresses->ranges.items[number];
    return (struct sp_sample){range->first, range->count};
}

uint64_t sp_collect_recorded(const struct sp_address_profile *addresses)
{
    uint64_t total = 0;
    for (size_t number = 0; number < start_count(addresses); number++)
        total = sp_count_add(total, start_at(addresses, number).count);
    return total;
}

/* The C runtime's functions have no size, and unlike other assembly, these few names. */
static bool is_glue(const struct sp_elf *elf, const struct sp_elf_function *symbol,
                    uint64_t address)
{
    if (symbol)
        return !symbol->size &&
               (strstr(symbol->name, "register_tm_clones") ||
                strcmp(symbol->name, "frame_dummy") == 0 ||
                strcmp(symbol->name, "__do_global_dtors_aux") == 0 ||
                strcmp(symbol->name, "_init") == 0 || strcmp(symbol->name, "_fini") == 0);
    const struct sp_image *image = sp_elf_image(elf);
    for (uint32_t number = 0; number < image->section_count; number++) {
        if (sp_section_holds(&image->sections[number], address) &&
            strstr(image->sections[number].name, "plt"))
            return true;
    }
    return false;
}

/* Returns whether any count lies in a function without probes. */
static bool count_in_functions(struct collection *collection)
{
    const struct sp_address_profile *addresses = &collection->object->addresses;
    bool has_unmapped = false;
    for (size_t number = 0; number < start_count(addresses); number++) {
        struct sp_sample start = start_at(addresses, number);
        const struct sp_elf_function *symbol = sp_elf_function_at(collection->elf, start.address);
        if (is_glue(collection->elf, symbol, start.address))
            collection->totals->in_glue = sp_count_add(collection->totals->in_glue, start.count);
        if (!symbol)
            continue;
        collection->totals->in_functions =
            sp_count_add(collection->totals->in_functions, start.count);
        has_unmapped |= sp_index_find(&collection->mapped, symbol->address) == SP_NONE;
    }
    return has_unmapped;
}

static void count_in_lines(struct collection *collection, struct sp_source *source)
{
    const struct sp_address_profile *addresses = &collection->object->addresses;
    for (size_t number = 0; number < start_count(addresses); number++) {
        struct sp_sample start = start_at(addresses, number);
        const struct sp_elf_function *symbol = sp_elf_function_at(collection->elf, start.address);
        if (!symbol || sp_index_find(&collection->mapped, symbol->address) != SP_NONE)
            continue;
        const struct sp_source_function *function = sp_source_function_at(source, symbol->address);
        if (function && function->span_count)
            collection->totals->in_lines = sp_count_add(collection->totals->in_lines, start.count);
        else
            sp_index_set(&collection->unexplained, symbol->address, 0);
    }
}

static struct sp_recording *recording_of(const struct collection *collection)
{
    for (size_t number = 0; number < collection->profile->recordings.count; number++) {
        struct sp_recording *recording = &collection->profile->recordings.items[number];
        for (size_t object = 0; object < recording->objects.count; object++) {
            if (&recording->objects.items[object] == collection->object)
                return recording;
        }
    }
    return NULL;
}

/* Where the blocks are unknown, each sample stands for itself. */
static void estimate_traces(const struct collection *collection, struct sp_address_profile *traces)
{
    const struct sp_address_profile *addresses = &collection->object->addresses;
    if (collection->program) {
        sp_collect_estimate_traces(collection->program, sp_sample_kind_of(recording_of(collection)),
                                   addresses, traces);
        return;
    }
    for (size_t number = 0; number < addresses->samples.count; number++) {
        const struct sp_sample *sample = &addresses->samples.items[number];
        *SP_ARRAY_ADD(&traces->ranges) = (struct sp_range){
            .first = sample->address, .last = sample->address, .count = sample->count};
    }
}

static bool collect_lines(struct collection *collection, struct sp_error *error)
{
    struct sp_line_request request = {.elf = collection->elf,
                                      .source = sp_source_open(collection->elf, error),
                                      .addresses = &collection->object->addresses,
                                      .skipped = &collection->mapped};
    if (!request.source)
        return false;
    count_in_lines(collection, request.source);
    collection->totals->lacks_split_dwarf = sp_source_lacks_split_unit(request.source);
    struct sp_address_profile traces = {0};
    if (collection->totals->in_lines && !request.addresses->ranges.count) {
        estimate_traces(collection, &traces);
        request.addresses = &traces;
    }
    if (collection->totals->in_lines)
        sp_collect_lines(&request, &collection->profile->arena, &collection->object->lines);
    sp_address_profile_destroy(&traces);
    sp_source_close(request.source);
    return true;
}

/* A listed function without counts is taken for cold, so one that ran unexplained is left out. */
static void list_symbols(struct collection *collection)
{
    struct sp_object *object = collection->object;
    bool is_for_compiler = sp_object_levels(object) & SP_LEVELS_SOURCE;
    for (size_t number = 0; number < object->addresses.callers.count; number++) {
        const struct sp_elf_function *caller =
            sp_elf_function_at(collection->elf, object->addresses.callers.items[number].from);
        if (caller)
            sp_index_set(&collection->unexplained, caller->address, 0);
    }
    size_t count;
    const struct sp_elf_function *functions = sp_elf_functions(collection->elf, &count);
    object->symbols.count = 0;
    for (size_t number = 0; number < count; number++) {
        uint64_t address = functions[number].address;
        if (sp_index_find(&collection->mapped, address) == SP_NONE &&
            !(is_for_compiler && sp_index_find(&collection->unexplained, address) != SP_NONE))
            SP_ARRAY_PUSH(&object->symbols,
                          sp_arena_string(&collection->profile->arena, functions[number].name));
    }
    SP_ARRAY_COMBINE(&object->symbols, sp_names_compare, NULL);
}

static void collect_probes(struct collection *collection)
{
    const struct sp_probe_map *map = collection->map;
    for (size_t code = 0; code < map->code.count; code++) {
        const struct sp_map_code *record = &map->code.items[code];
        for (uint32_t block = 0; block < record->block_count; block++)
            sp_index_set(&collection->mapped, record->blocks[block].address, 0);
    }
    struct sp_object *object = collection->object;
    struct sp_address_profile recorded = object->addresses;
    bool has_stacks = recorded.callers.count && !recorded.ranges.count;
    if (has_stacks)
        object->addresses = sp_addresses_with_callers(&recorded, collection->elf, map);
    struct sp_collect_totals *totals = collection->totals;
    totals->has_mapped_code = map->code.count > 0;
    totals->in_probes = sp_collect_probes(collection->profile, object, collection->elf, map);
    if (has_stacks) {
        totals->in_probes = SP_MIN(totals->in_probes, totals->recorded);
        sp_address_profile_destroy(&object->addresses);
        object->addresses = recorded;
    }
}

/* Each compiler leaves its name and version in this section. */
static void note_compilers(const struct collection *collection)
{
    struct sp_recording *recording = recording_of(collection);
    struct sp_elf_section section;
    if (!recording ||
        !(sp_elf_file_find_section(sp_elf_main_file(collection->elf), ".comment", &section) ||
          sp_elf_file_find_section(sp_elf_debug_file(collection->elf), ".comment", &section)))
        return;
    struct sp_cursor input = sp_cursor_make(section.stored, section.stored_size, section.name);
    while (sp_cursor_left(&input)) {
        const char *text = sp_cursor_string(&input);
        if (strncmp(text, "GCC: ", strlen("GCC: ")) == 0)
            sp_recipe_list_add(&recording->recipe.versions, text, &collection->profile->arena);
    }
}

static void drop_levels(struct sp_object *object, uint32_t levels)
{
    sp_object_drop_levels(object, levels & ~(uint32_t)(SP_LEVEL_OFFSETS | SP_LEVEL_ADDRESSES));
    /* Memory accesses cannot be collected again, and stay. */
    if (levels & SP_LEVEL_OFFSETS)
        SP_ARRAY_DESTROY(&object->offsets.records);
}

static bool collect(struct collection *collection, uint32_t levels, struct sp_error *error)
{
    struct sp_object *object = collection->object;
    if ((levels & SP_LEVEL_PROBES) &&
        !sp_elf_read_probe_map(collection->elf, &collection->map, error))
        return false;
    bool wants_machine = levels & (SP_LEVEL_CODE | SP_LEVEL_OFFSETS);
    bool needs_blocks = wants_machine || !object->addresses.ranges.count;
    /* Lines and probes are worth having even if the machine code cannot be read. */
    if (needs_blocks && sp_elf_image(collection->elf)->arch &&
        !(collection->program = sp_program_open(collection->elf, error)) &&
        !(levels & SP_LEVEL_LINES))
        return false;

    if (collection->program && (levels & ~(uint32_t)SP_LEVEL_ADDRESSES)) {
        sp_collect_infer_ranges(collection->program, &object->addresses);
        if (!collection->totals->recorded)
            collection->totals->recorded = sp_collect_recorded(&object->addresses);
    }
    drop_levels(object, levels);
    if (collection->map) {
        collect_probes(collection);
        note_compilers(collection);
    }
    if (wants_machine && collection->program)
        sp_collect_machine(collection->program, levels, object, &collection->profile->arena);
    bool has_unmapped = count_in_functions(collection);
    if ((levels & SP_LEVEL_LINES) && has_unmapped && !collect_lines(collection, error))
        return false;
    list_symbols(collection);
    return true;
}

bool sp_collect_levels(struct sp_profile *profile, struct sp_object *object,
                       const struct sp_elf *elf, uint32_t levels, struct sp_collect_totals *totals,
                       struct sp_error *error)
{
    *totals = (struct sp_collect_totals){.recorded = sp_collect_recorded(&object->addresses)};
    object->build_id = sp_arena_string(&profile->arena, sp_elf_build_id(elf));
    sp_collect_locate(&object->addresses, elf, SP_ADDRESSES_VIRTUAL);
    struct collection collection = {
        .profile = profile, .object = object, .elf = elf, .totals = totals};
    bool is_collected = collect(&collection, levels, error);
    sp_probe_map_free(collection.map);
    sp_program_close(collection.program);
    sp_index_destroy(&collection.mapped);
    sp_index_destroy(&collection.unexplained);
    return is_collected;
}

bool sp_collect_object(struct sp_profile *profile, struct sp_object *object,
                       const struct sp_elf *elf, struct sp_collect_totals *totals,
                       struct sp_error *error)
{
    return sp_collect_levels(profile, object, elf, SP_LEVELS_SOURCE | SP_LEVEL_CODE, totals, error);
}
