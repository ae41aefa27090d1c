/* Joins the addresses recorded in one object to its binary, level by level. */
#include "collect/collect.h"

#include "base/count.h"
#include "base/names.h"
#include "collect/lines.h"
#include "collect/locate.h"
#include "collect/probes.h"

/* With an ELF, only the counts that start within its functions. */
static uint64_t total_count(const struct sp_address_profile *addresses, const struct sp_elf *elf)
{
    uint64_t total = 0;
    for (size_t number = 0; number < addresses->ranges.count; number++) {
        const struct sp_range *range = &addresses->ranges.items[number];
        if (!elf || sp_elf_function_at(elf, range->first))
            total = sp_count_add(total, range->count);
    }
    for (size_t number = 0; !addresses->ranges.count && number < addresses->samples.count;
         number++) {
        const struct sp_sample *sample = &addresses->samples.items[number];
        if (!elf || sp_elf_function_at(elf, sample->address))
            total = sp_count_add(total, sample->count);
    }
    return total;
}

static void list_symbols(struct sp_profile *profile, struct sp_object *object,
                         const struct sp_elf *elf, const struct sp_probe_map *map)
{
    struct sp_index mapped = {0};
    for (size_t code = 0; map && code < map->code.count; code++) {
        const struct sp_map_code *record = &map->code.items[code];
        for (uint32_t block = 0; block < record->block_count; block++)
            sp_index_set(&mapped, record->blocks[block].address, 0);
    }
    size_t count;
    const struct sp_elf_function *functions = sp_elf_functions(elf, &count);
    for (size_t number = 0; number < count; number++) {
        if (sp_index_find(&mapped, functions[number].address) == SP_NONE)
            SP_ARRAY_PUSH(&object->symbols,
                          sp_arena_string(&profile->arena, functions[number].name));
    }
    SP_ARRAY_COMBINE(&object->symbols, sp_names_compare, NULL);
    sp_index_release(&mapped);
}

bool sp_collect_object(struct sp_profile *profile, struct sp_object *object, struct sp_elf *elf,
                       struct sp_collect_totals *totals, struct sp_error *error)
{
    *totals = (struct sp_collect_totals){.recorded = total_count(&object->addresses, NULL)};
    struct sp_probe_map *map;
    if (!sp_elf_read_probe_map(elf, &map, error))
        return false;
    object->build_id = sp_arena_string(&profile->arena, sp_elf_build_id(elf));
    sp_collect_locate(&object->addresses, elf, SP_ADDRESSES_VIRTUAL);
    totals->in_functions = total_count(&object->addresses, elf);
    list_symbols(profile, object, elf, map);
    if (map)
        totals->in_probes = sp_collect_probes(profile, object, elf, map);
    sp_probe_map_free(map);
    return true;
}
