/* A small function can be inlined without a trace, as when its one load becomes an operand of its
 * caller's comparison.  It still ran whenever its call did.  The map does not list direct calls,
 * but a function that has no code of its own anywhere cannot have been called. */
#include "collect/probes/probes.h"

#include <string.h>

#include "base/hash.h"
#include "collect/parameters.h"
#include "infer/blank_flow.h"
#include "probemap/chunks.h"

static uint64_t key_of(const struct sp_map_unit *unit, const char *name)
{
    return sp_hash_mix(unit->id, sp_hash_string(name));
}

/* The code of a shared function may come from another unit, so that goes by its name. */
static uint64_t code_key(const struct sp_map_unit *unit, const struct sp_shape *shape)
{
    return shape->flags & SP_SHAPE_SHARED ? sp_hash_string(shape->name) : key_of(unit, shape->name);
}

static struct sp_index list_functions_with_code(const struct sp_probe_map *map)
{
    struct sp_index with_code = {0};
    for (size_t code = 0; code < map->code.count; code++) {
        uint64_t id = map->code.items[code].function_id;
        const struct sp_map_unit *unit = sp_probe_map_unit_of(map, id);
        if (unit)
            sp_index_set(&with_code, code_key(unit, &unit->functions[id - unit->id]), 0);
    }
    return with_code;
}

struct sp_empty_inlinees sp_empty_inlinees_make(const struct sp_probe_map *map,
                                                struct sp_accumulator *accumulator)
{
    struct sp_empty_inlinees inlinees = {.map = map, .accumulator = accumulator};
    struct sp_index with_code = list_functions_with_code(map);
    for (size_t number = 0; number < map->units.count; number++) {
        const struct sp_map_unit *unit = &map->units.items[number];
        for (uint32_t function = 0; function < unit->function_count; function++) {
            const struct sp_shape *shape = &unit->functions[function];
            if (shape->block_count <= MOST_BLOCKS && shape->call_count <= MOST_CALLS &&
                sp_index_find(&with_code, code_key(unit, shape)) == SP_NONE)
                sp_index_set(&inlinees.candidates, key_of(unit, shape->name), function);
        }
    }
    sp_index_destroy(&with_code);
    return inlinees;
}

void sp_empty_inlinees_destroy(struct sp_empty_inlinees *inlinees)
{
    sp_index_destroy(&inlinees->candidates);
}

/* FRAMES has room for LEVELS more frames before it. */
static void add_call(const struct sp_empty_inlinees *inlinees, struct sp_frame *frames,
                     uint32_t frame_count, uint64_t count, uint32_t levels)
{
    const struct sp_map_unit *unit = sp_probe_map_unit_of(inlinees->map, frames->function_id);
    const char *callee = unit->functions[frames->function_id - unit->id].calls[frames->call].callee;
    uint32_t function =
        callee ? sp_index_find(&inlinees->candidates, key_of(unit, callee)) : SP_NONE;
    if (function == SP_NONE || !count || frame_count > SP_MAP_DEPTH_LIMIT)
        return;
    const struct sp_shape *shape = &unit->functions[function];
    uint64_t id = sp_function_id(unit->id, function);
    struct sp_arena arena = {0};
    struct sp_flow_graph flow = sp_blank_flow_make(shape, &arena);
    flow.entry_count = count;
    flow.entry_evidence = flow.blocks[0].evidence = SP_CONFIDENCE_WEAK;
    sp_flow_propagate(&flow);
    sp_accumulator_add_flow(inlinees->accumulator, id, frames, frame_count, &flow);
    for (uint32_t call = 0; call < shape->call_count && levels; call++) {
        frames[-1] = (struct sp_frame){id, call};
        add_call(inlinees, frames - 1, frame_count + 1, flow.blocks[shape->calls[call].block].count,
                 levels - 1);
    }
    sp_arena_destroy(&arena);
}

void sp_empty_inlinees_add_call(const struct sp_empty_inlinees *inlinees,
                                const struct sp_frame *frames, uint32_t frame_count, uint64_t count)
{
    struct sp_frame room[MOST_LEVELS + SP_MAP_DEPTH_LIMIT];
    if (frame_count > SP_MAP_DEPTH_LIMIT)
        return;
    memcpy(room + MOST_LEVELS, frames, frame_count * sizeof *frames);
    add_call(inlinees, room + MOST_LEVELS, frame_count, count, MOST_LEVELS);
}
