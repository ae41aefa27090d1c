/* Seeded profiles with every level, for tests and benchmarks.
 *
 * Each function is a chain of diamonds, so its counts are a consistent flow.  Every third one never
 * ran, and the one before it is also inlined into its predecessor. */
#ifndef SP_TESTSUITE_RANDOM_PROFILE_H
#define SP_TESTSUITE_RANDOM_PROFILE_H

#include <stdio.h>

#include "base/hash.h"
#include "infer/flow.h"
#include "profile/profile.h"

struct maker {
    struct sp_profile *profile;
    uint64_t code_seed;  /* equal seeds give equal builds */
    uint64_t count_seed; /* and these, equal workloads */
};

static inline const char *make_name(struct maker *maker, const char *stem, uint32_t number)
{
    char name[64];
    snprintf(name, sizeof name, "%s%u", stem, number);
    return sp_arena_string(&maker->profile->arena, name);
}

static inline uint64_t make_count(struct maker *maker)
{
    uint64_t bits = sp_random_next(&maker->count_seed);
    return 1 + (bits >> 8) % (UINT64_C(1) << (bits % 20));
}

static inline void make_graph(struct maker *maker, struct sp_shape *shape, const char *callee)
{
    struct sp_arena *arena = &maker->profile->arena;
    uint32_t diamonds = 1 + (uint32_t)(sp_random_next(&maker->code_seed) % 6);
    shape->block_count = 1 + 3 * diamonds;
    shape->blocks = SP_ARENA_NEW(arena, struct sp_shape_block, shape->block_count);
    shape->edges = SP_ARENA_NEW(arena, struct sp_shape_edge, 4 * diamonds);
    for (uint32_t block = 1; block < shape->block_count; block++) {
        uint64_t bits = sp_random_next(&maker->code_seed);
        shape->blocks[block] =
            (struct sp_shape_block){.strict_hash = (uint32_t)bits,
                                    .loose_hash = (uint32_t)(bits >> 56),
                                    .size = 1 + (uint32_t)(bits >> 40) % 5,
                                    .flags = SP_BLOCK_HAS_POSITION,
                                    .position = {(int32_t)block, 0},
                                    .vocabulary = bits & bits << 7 & bits >> 9 & bits >> 20,
                                    .test_hash = (uint16_t)(bits >> 32)};
    }
    for (uint32_t top = 0; top + 1 < shape->block_count; top += 3) {
        struct sp_shape_edge *edges = &shape->edges[shape->edge_count];
        edges[0] = (struct sp_shape_edge){top, top + 1, 1, SP_EDGE_CONDITION};
        edges[1] = (struct sp_shape_edge){top, top + 2, 2, SP_EDGE_CONDITION};
        edges[2] = (struct sp_shape_edge){top + 1, top + 3, 0, SP_EDGE_PLAIN};
        edges[3] = (struct sp_shape_edge){top + 2, top + 3, 0, SP_EDGE_PLAIN};
        shape->edge_count += 4;
    }
    shape->call_count = 2;
    shape->calls = SP_ARENA_NEW(arena, struct sp_shape_call, shape->call_count);
    shape->calls[0] = (struct sp_shape_call){1, callee, {1, 0}};
    shape->calls[1] = (struct sp_shape_call){2, NULL, {2, 0}};
    shape->checksum = sp_shape_checksum(shape);
}

static inline void make_context(struct maker *maker, const struct sp_shape *shape,
                                struct sp_context *context)
{
    struct sp_arena *arena = &maker->profile->arena;
    uint64_t *blocks = context->block_counts = SP_ARENA_NEW(arena, uint64_t, shape->block_count);
    uint64_t *edges = context->edge_counts = SP_ARENA_NEW(arena, uint64_t, shape->edge_count);
    context->block_evidence = SP_ARENA_NEW(arena, uint8_t, shape->block_count);
    uint64_t entries = blocks[0] = 1 + make_count(maker);
    for (uint32_t top = 0; top + 1 < shape->block_count; top += 3, edges += 4) {
        uint64_t taken = 1 + make_count(maker) % (entries - 1);
        blocks[top + 1] = edges[0] = edges[2] = taken;
        blocks[top + 2] = edges[1] = edges[3] = entries - taken;
        blocks[top + 3] = entries;
        context->block_evidence[top + 1] = SP_CONFIDENCE_FIRM;
    }
    struct sp_site_value target = sp_call_target(1, "handler", blocks[2]);
    context->values =
        (struct sp_site_values){SP_ARENA_COPY(arena, struct sp_site_value, &target, 1), 1};
}

static inline void make_function(struct maker *maker, struct sp_unit *unit, uint32_t place,
                                 uint32_t number)
{
    struct sp_arena *arena = &maker->profile->arena;
    struct sp_function *function = &unit->functions[place];
    struct sp_shape shape = {
        .name = make_name(maker, "function", number), .file = unit->path, .line = 30 * place + 1};
    function->id = sp_function_id(unit->id, place);
    function->flags = SP_FUNCTION_EMITTED;
    function->shape = shape;
    make_graph(maker, &shape, make_name(maker, "function", number + 1));
    function->body_hash = sp_shape_body_hash(&shape);
    if (place % 3 == 2)
        return;
    function->shape = shape;
    function->context_count = 1 + place % 3;
    function->contexts = SP_ARENA_NEW(arena, struct sp_context, function->context_count);
    for (uint32_t context = 0; context < function->context_count; context++)
        make_context(maker, &shape, &function->contexts[context]);
    if (function->context_count == 2) {
        struct sp_frame frame = {function->id - 1, 0};
        function->contexts[1].frames = SP_ARENA_COPY(arena, struct sp_frame, &frame, 1);
        function->contexts[1].frame_count = 1;
    }
}

/* The functions are "function0" and so on, through all units. */
static inline void make_units(struct maker *maker, struct sp_object *object, uint32_t unit_count,
                              uint32_t functions_per_unit)
{
    for (uint32_t number = 0; number < unit_count; number++) {
        struct sp_unit *unit = SP_ARRAY_ADD(&object->units);
        unit->path = make_name(maker, "unit", number);
        unit->id = sp_random_next(&maker->code_seed);
        unit->fingerprint_version = SP_FINGERPRINT_VERSION;
        unit->function_count = functions_per_unit;
        unit->functions =
            SP_ARENA_NEW(&maker->profile->arena, struct sp_function, functions_per_unit);
        for (uint32_t place = 0; place < functions_per_unit; place++)
            make_function(maker, unit, place, number * functions_per_unit + place);
    }
}

/* Each "plainN" calls "calleeN" and inlines "helperN".  "idleN.isra.0" is only listed. */
static inline void make_lines(struct maker *maker, struct sp_object *object, uint32_t count)
{
    for (uint32_t number = 0; number < count; number++) {
        struct sp_line_instance *root = SP_ARRAY_ADD(&object->lines.functions);
        root->name = make_name(maker, "plain", number);
        root->file = "plain.c";
        root->head_count = make_count(maker);
        struct sp_line_count *line = SP_ARRAY_ADD(&root->lines);
        *line = (struct sp_line_count){.position = {1, number % 3}, .count = make_count(maker)};
        SP_ARRAY_PUSH(&line->targets,
                      (struct sp_line_target){make_name(maker, "callee", number), line->count});
        struct sp_line_instance *inlinee = SP_ARRAY_ADD(&root->inlinees);
        inlinee->name = make_name(maker, "helper", number);
        inlinee->site.line_offset = 2;
        SP_ARRAY_ADD(&inlinee->lines)->count = make_count(maker);
        sp_line_instance_sum(root);
        SP_ARRAY_PUSH(&object->symbols, root->name);
        char idle[32];
        snprintf(idle, sizeof idle, "idle%u.isra.0", number);
        SP_ARRAY_PUSH(&object->symbols, sp_arena_string(&maker->profile->arena, idle));
    }
}

static inline void make_machine_counts(struct maker *maker, struct sp_object *object,
                                       uint32_t count)
{
    for (uint32_t number = 0; number < count; number++) {
        const char *name = make_name(maker, "function", number);
        uint64_t address = 0x1000 + 0x40 * (uint64_t)number;
        uint64_t taken = make_count(maker);
        SP_ARRAY_PUSH(
            &object->addresses.branches,
            (struct sp_branch){address, number ? address - 9 : SP_ADDRESS_OUTSIDE, taken, 1});
        SP_ARRAY_PUSH(&object->addresses.ranges,
                      (struct sp_range){.first = address - 9, .last = address, .count = taken});
        SP_ARRAY_PUSH(&object->addresses.samples, (struct sp_sample){address, taken});
        SP_ARRAY_PUSH(&object->offsets.records,
                      (struct sp_offset_record){{name, 9}, {number ? name : NULL, 0}, taken, 1});
        struct sp_code_function *function = SP_ARRAY_ADD(&object->code.functions);
        *function = (struct sp_code_function){.name = name, .hash = address, .block_count = 2};
        struct sp_code_block *block = SP_ARRAY_ADD(&function->blocks);
        SP_ARRAY_PUSH(&block->successors, (struct sp_code_successor){1, taken, 1});
        SP_ARRAY_PUSH(&block->calls,
                      (struct sp_code_call){.offset = 4, .callee = name, .count = 2});
    }
}

/* One release of the program VERSION, recorded at the time VERSION: "app" with SIZE units of ten
 * functions, and "libplain.so" with SIZE functions counted by line. */
static inline struct sp_profile *random_profile(uint32_t version, uint64_t workload, uint32_t size)
{
    struct maker maker = {sp_profile_new(), version, workload};
    struct sp_recording *recording =
        sp_profile_add_recording(maker.profile, "made up", SP_COUNTS_TRACED);
    recording->time = version;
    recording->sample_count = 100;
    struct sp_object *object =
        sp_profile_add_object(maker.profile, recording, "app", make_name(&maker, "aa0", version));
    make_units(&maker, object, size, 10);
    make_machine_counts(&maker, object, size);
    make_lines(&maker, sp_profile_add_object(maker.profile, recording, "libplain.so", "bb"), size);
    sp_profile_normalise(maker.profile);
    return maker.profile;
}

#endif
