/* cold_share ELF EXACT: prints the percentage of the work in the exact profile that is done in the
 * functions and blocks which the plugin made cold in ELF.  Both must be of the same source. */
#include <stdio.h>

#include "base/count.h"
#include "elf/linked_file.h"
#include "formats/io.h"
#include "profile/weight.h"
#include "report/embedded_profile.h"

static uint64_t cold_work(const struct sp_function *truth, const struct sp_outcome_function *given)
{
    if (given->status == SP_STATUS_COLD)
        return sp_function_work(truth);
    uint64_t work = 0;
    for (uint32_t context = 0; context < truth->context_count; context++) {
        for (uint32_t place = 0; place < given->cold_block_count; place++) {
            uint32_t block = given->cold_blocks[place];
            work += truth->contexts[context].block_counts[block] * truth->shape.blocks[block].size;
        }
    }
    return work;
}

static bool print_share(const struct sp_probe_map *map, const struct sp_outcome *outcomes,
                        const struct sp_object *truth, struct sp_error *error)
{
    uint64_t all = 0;
    uint64_t cold = 0;
    for (size_t number = 0; number < truth->units.count; number++) {
        const struct sp_unit *unit = &truth->units.items[number];
        const struct sp_map_unit *built = sp_probe_map_unit_of(map, unit->id);
        const struct sp_outcome *outcome = built ? &outcomes[built - map->units.items] : NULL;
        if (!outcome || built->id != unit->id || outcome->function_count != unit->function_count)
            return SP_FAIL(error, "%s is not the same in both, or had no profile", unit->path);
        for (uint32_t place = 0; place < unit->function_count; place++) {
            const struct sp_function *function = &unit->functions[place];
            all += sp_function_work(function);
            cold += cold_work(function, &outcome->functions[function->id - unit->id]);
        }
    }
    printf("%.4f\n", sp_count_percent(cold, all));
    return true;
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("Usage: cold_share ELF EXACT\n", stderr);
        return 2;
    }
    struct sp_error error = {"the binary has no probe map"};
    struct sp_arena arena = {0};
    struct sp_probe_map *map = NULL;
    struct sp_elf *elf = sp_elf_open(arguments[1], &error);
    const struct sp_outcome *outcomes = elf && sp_elf_read_probe_map(elf, &map, &error) && map
                                            ? sp_given_outcomes(map, arguments[1], &arena, &error)
                                            : NULL;
    struct sp_profile *truth = outcomes ? sp_profile_read(arguments[2], NULL, &error) : NULL;
    bool is_printed =
        truth && print_share(map, outcomes, truth->recordings.items[0].objects.items, &error);
    if (!is_printed)
        fprintf(stderr, "cold_share: %s\n", error.message);
    sp_profile_free(truth);
    sp_arena_destroy(&arena);
    sp_probe_map_free(map);
    sp_elf_close(elf);
    return !is_printed;
}
