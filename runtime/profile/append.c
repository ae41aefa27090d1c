#include "profile/append.h"

#include <assert.h>

#include "base/count.h"
#include "profile/codec.h"

/* What ran at all keeps a count, so that a small weight does not make it look dead. */
static uint64_t weigh(uint64_t count, uint64_t weight)
{
    if (weight == SP_WEIGHT_ONE || !count)
        return count;
    uint64_t weighed = sp_count_scale(count, weight, SP_WEIGHT_ONE);
    return weighed ? weighed : 1;
}

/* Functions are copied through their stored form. */
static void append_units(struct sp_object *target, const struct sp_object *source,
                         struct sp_arena *arena)
{
    struct sp_buffer encoded = {0};
    for (size_t number = 0; number < source->units.count; number++) {
        struct sp_unit unit = source->units.items[number];
        const struct sp_function *originals = unit.functions;
        unit.path = sp_arena_string(arena, unit.path);
        unit.functions = SP_ARENA_NEW(arena, struct sp_function, unit.function_count);
        for (uint32_t function = 0; function < unit.function_count; function++) {
            encoded.size = 0;
            sp_function_encode(&encoded, &originals[function], unit.id);
            const void *bytes = sp_arena_copy(arena, encoded.bytes, encoded.size, 1);
            struct sp_cursor input = sp_cursor_make(bytes, encoded.size, unit.path);
            sp_function_decode(&input, &unit.functions[function], unit.id, arena);
            assert(!input.failure && "a function in memory is not well formed");
        }
        SP_ARRAY_PUSH(&target->units, unit);
    }
    sp_buffer_destroy(&encoded);
}

static void copy_line(struct sp_line_count *copy, const struct sp_line_count *line, uint64_t weight,
                      struct sp_arena *arena)
{
    copy->position = line->position;
    copy->count = weigh(line->count, weight);
    for (size_t number = 0; number < line->targets.count; number++) {
        struct sp_line_target *target = SP_ARRAY_ADD(&copy->targets);
        target->name = sp_arena_string(arena, line->targets.items[number].name);
        target->count = weigh(line->targets.items[number].count, weight);
    }
}

static void copy_instance(struct sp_line_instance *copy, const struct sp_line_instance *instance,
                          uint64_t weight, struct sp_arena *arena)
{
    copy->name = sp_arena_string(arena, instance->name);
    copy->file = sp_arena_string(arena, instance->file);
    copy->site = instance->site;
    copy->head_count = weigh(instance->head_count, weight);
    copy->total_count = weigh(instance->total_count, weight);
    copy->timestamp = instance->timestamp;
    copy->checksum = instance->checksum;
    copy->attributes = instance->attributes;
    for (size_t line = 0; line < instance->lines.count; line++)
        copy_line(SP_ARRAY_ADD(&copy->lines), &instance->lines.items[line], weight, arena);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        copy_instance(SP_ARRAY_ADD(&copy->inlinees), &instance->inlinees.items[inlinee], weight,
                      arena);
}

void sp_line_profile_append(struct sp_line_profile *target, const struct sp_line_profile *source,
                            uint64_t weight, struct sp_arena *arena)
{
    target->flags |= source->flags;
    for (size_t number = 0; number < source->functions.count; number++)
        copy_instance(SP_ARRAY_ADD(&target->functions), &source->functions.items[number], weight,
                      arena);
}

static void copy_code_block(struct sp_code_block *copy, const struct sp_code_block *block,
                            uint64_t weight, struct sp_arena *arena)
{
    copy->id = block->id;
    copy->instruction_count = block->instruction_count;
    copy->hash = block->hash;
    copy->count = weigh(block->count, weight);
    copy->sample_count = weigh(block->sample_count, weight);
    copy->clang_probes = sp_arena_string(arena, block->clang_probes);
    for (size_t number = 0; number < block->successors.count; number++) {
        struct sp_code_successor successor = block->successors.items[number];
        successor.count = weigh(successor.count, weight);
        successor.mispredicted = weigh(successor.mispredicted, weight);
        SP_ARRAY_PUSH(&copy->successors, successor);
    }
    for (size_t number = 0; number < block->calls.count; number++) {
        struct sp_code_call call = block->calls.items[number];
        call.callee = sp_arena_string(arena, call.callee);
        call.clang_probes = sp_arena_string(arena, call.clang_probes);
        call.count = weigh(call.count, weight);
        call.mispredicted = weigh(call.mispredicted, weight);
        SP_ARRAY_PUSH(&copy->calls, call);
    }
}

static void append_code(struct sp_code_profile *target, const struct sp_code_profile *source,
                        uint64_t weight, struct sp_arena *arena)
{
    target->hashes = source->hashes;
    target->is_depth_first = source->is_depth_first;
    target->clang_probes = sp_arena_string(arena, source->clang_probes);
    for (size_t number = 0; number < source->functions.count; number++) {
        const struct sp_code_function *function = &source->functions.items[number];
        struct sp_code_function *copy = SP_ARRAY_ADD(&target->functions);
        copy->name = sp_arena_string(arena, function->name);
        copy->hash = function->hash;
        copy->entry_count = weigh(function->entry_count, weight);
        copy->external_count = weigh(function->external_count, weight);
        copy->clang_probes = sp_arena_string(arena, function->clang_probes);
        copy->block_count = function->block_count;
        for (size_t block = 0; block < function->blocks.count; block++)
            copy_code_block(SP_ARRAY_ADD(&copy->blocks), &function->blocks.items[block], weight,
                            arena);
    }
}

static struct sp_offset_record copy_record(struct sp_offset_record record, uint64_t weight,
                                           struct sp_arena *arena)
{
    record.from.symbol = sp_arena_string(arena, record.from.symbol);
    record.to.symbol = sp_arena_string(arena, record.to.symbol);
    record.count = weigh(record.count, weight);
    record.mispredicted = weigh(record.mispredicted, weight);
    return record;
}

static void append_offsets(struct sp_offset_profile *target, const struct sp_offset_profile *source,
                           uint64_t weight, struct sp_arena *arena)
{
    target->is_rewritten = source->is_rewritten;
    for (size_t number = 0; number < source->records.count; number++)
        SP_ARRAY_PUSH(&target->records, copy_record(source->records.items[number], weight, arena));
    for (size_t number = 0; number < source->accesses.count; number++)
        SP_ARRAY_PUSH(&target->accesses,
                      copy_record(source->accesses.items[number], weight, arena));
}

static void append_addresses(struct sp_address_profile *target,
                             const struct sp_address_profile *source, uint64_t weight)
{
    target->space = source->space;
    for (size_t number = 0; number < source->branches.count; number++) {
        struct sp_branch branch = source->branches.items[number];
        branch.count = weigh(branch.count, weight);
        branch.mispredicted = weigh(branch.mispredicted, weight);
        SP_ARRAY_PUSH(&target->branches, branch);
    }
    for (size_t number = 0; number < source->ranges.count; number++) {
        struct sp_range range = source->ranges.items[number];
        range.count = weigh(range.count, weight);
        SP_ARRAY_PUSH(&target->ranges, range);
    }
    for (size_t number = 0; number < source->samples.count; number++) {
        struct sp_sample sample = source->samples.items[number];
        sample.count = weigh(sample.count, weight);
        SP_ARRAY_PUSH(&target->samples, sample);
    }
}

void sp_object_append(struct sp_object *target, const struct sp_object *source, uint32_t levels,
                      uint64_t weight, struct sp_arena *arena)
{
    assert(!(levels & SP_LEVEL_PROBES) || weight == SP_WEIGHT_ONE);
    levels &= sp_object_levels(source);
    for (size_t symbol = 0; symbol < source->symbols.count; symbol++)
        SP_ARRAY_PUSH(&target->symbols, sp_arena_string(arena, source->symbols.items[symbol]));
    if (levels & SP_LEVEL_PROBES)
        append_units(target, source, arena);
    if (levels & SP_LEVEL_LINES)
        sp_line_profile_append(&target->lines, &source->lines, weight, arena);
    if (levels & SP_LEVEL_CODE)
        append_code(&target->code, &source->code, weight, arena);
    if (levels & SP_LEVEL_OFFSETS)
        append_offsets(&target->offsets, &source->offsets, weight, arena);
    if (levels & SP_LEVEL_ADDRESSES)
        append_addresses(&target->addresses, &source->addresses, weight);
}

struct sp_recording *sp_profile_append(struct sp_profile *profile,
                                       const struct sp_recording *recording)
{
    struct sp_recording *copy =
        sp_profile_add_recording(profile, recording->method, recording->source);
    copy->period = recording->period;
    copy->sample_count = recording->sample_count;
    copy->time = recording->time;
    copy->weight = recording->weight;
    copy->event = sp_arena_string(&profile->arena, recording->event);
    for (size_t number = 0; number < recording->facts.count; number++) {
        struct sp_fact fact = recording->facts.items[number];
        fact.name = sp_arena_string(&profile->arena, fact.name);
        SP_ARRAY_PUSH(&copy->facts, fact);
    }
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        sp_object_append(sp_profile_add_object(profile, copy, object->name, object->build_id),
                         object, SP_LEVELS_SOURCE | SP_LEVELS_MACHINE, SP_WEIGHT_ONE,
                         &profile->arena);
    }
    return copy;
}
