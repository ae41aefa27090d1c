#include "profile/codec.h"

#include <string.h>

#include "cfg/shape_codec.h"
#include "infer/flow.h"

/* The least that one item takes. */
enum {
    FRAME_BYTES = 9,
    CALL_TARGET_BYTES = 3,
    SITE_VALUE_BYTES = 5,
    LINE_TARGET_BYTES = 2,
    LINE_BYTES = 4,
    INSTANCE_BYTES = 11,
    CODE_FUNCTION_BYTES = 14,
    CODE_BLOCK_BYTES = 15,
    SUCCESSOR_BYTES = 3,
    CODE_CALL_BYTES = 6,
    OFFSET_RECORD_BYTES = 6,
    BRANCH_BYTES = 4,
    RANGE_BYTES = 4,
    SAMPLE_BYTES = 2,
    FACT_BYTES = 2,
};

enum {
    REPEATED_NAME_LIMIT = 255
};

enum name_tag {
    NAME_NULL,
    NAME_REPEATED,
    NAME_FOLLOWS,
    NAME_TAG_COUNT
};

/* The items that follow, each of at least ITEM_SIZE bytes. */
static uint32_t decode_count(struct sp_cursor *input, size_t item_size)
{
    return sp_cursor_count(input, sp_cursor_uleb(input), item_size);
}

static uint32_t decode_u32(struct sp_cursor *input)
{
    return sp_cursor_index(input, UINT64_MAX);
}

/* A longer name is spelled out each time, so that a few bytes cannot stand for a great many. */
static bool is_repeatable(const char *name)
{
    return name && strnlen(name, REPEATED_NAME_LIMIT + 1) <= REPEATED_NAME_LIMIT;
}

/* NAME may be null, and is often the same as PREVIOUS. */
static void encode_name(struct sp_buffer *output, const char *name, const char *previous)
{
    if (!name) {
        sp_buffer_u8(output, NAME_NULL);
    } else if (is_repeatable(previous) && strcmp(name, previous) == 0) {
        sp_buffer_u8(output, NAME_REPEATED);
    } else {
        sp_buffer_u8(output, NAME_FOLLOWS);
        sp_buffer_string(output, name);
    }
}

static const char *decode_name(struct sp_cursor *input, const char *previous)
{
    enum name_tag tag = (enum name_tag)sp_cursor_index(input, NAME_TAG_COUNT);
    if (tag == NAME_FOLLOWS)
        return sp_cursor_string(input);
    if (tag == NAME_REPEATED && !is_repeatable(previous))
        sp_cursor_fail(input, "a name repeats one that is missing or too long");
    return tag == NAME_REPEATED ? previous : NULL;
}

static void encode_distance(struct sp_buffer *output, uint64_t value, uint64_t base)
{
    sp_buffer_sleb(output, (int64_t)(value - base));
}

static uint64_t decode_distance(struct sp_cursor *input, uint64_t base)
{
    return base + (uint64_t)sp_cursor_sleb(input);
}

/* Probes */

/* Call targets come first, and are stored in their context. */
static uint32_t count_call_targets(struct sp_site_values values)
{
    uint32_t count = 0;
    while (count < values.count && values.items[count].kind == SP_VALUE_CALL_TARGET)
        count++;
    return count;
}

/* The other kinds follow the last context, where older readers have stopped.  Nothing is written
 * if the function has none. */
static void encode_other_values(struct sp_buffer *output, const struct sp_function *function)
{
    size_t start = output->size;
    bool has_any = false;
    for (uint32_t context = 0; context < function->context_count; context++) {
        struct sp_site_values values = function->contexts[context].values;
        uint32_t place = count_call_targets(values);
        sp_buffer_uleb(output, values.count - place);
        has_any |= place < values.count;
        for (; place < values.count; place++) {
            const struct sp_site_value *value = &values.items[place];
            sp_buffer_uleb(output, value->kind);
            sp_buffer_uleb(output, value->site);
            encode_name(output, value->name, NULL);
            sp_buffer_uleb(output, value->number);
            sp_buffer_uleb(output, value->count);
        }
    }
    if (!has_any)
        output->size = start;
}

static void decode_other_values(struct sp_cursor *input, struct sp_site_values *values,
                                const struct sp_shape *shape, struct sp_arena *arena)
{
    uint32_t count = decode_count(input, SITE_VALUE_BYTES);
    struct sp_site_value *items =
        SP_ARENA_NEW(arena, struct sp_site_value, (size_t)values->count + count);
    memcpy(items, values->items, values->count * sizeof *items);
    for (values->items = items; count; count--) {
        struct sp_site_value *value = &items[values->count++];
        value->kind = decode_u32(input);
        if (value->kind == SP_VALUE_CALL_TARGET)
            sp_cursor_fail(input, "a call target stands outside its context");
        value->site = sp_cursor_index(input, sp_site_count(shape, value->kind));
        value->name = decode_name(input, NULL);
        value->number = sp_cursor_uleb(input);
        value->count = sp_cursor_uleb(input);
    }
}

static void encode_context(struct sp_buffer *output, const struct sp_context *context,
                           const struct sp_shape *shape)
{
    sp_buffer_uleb(output, context->frame_count);
    for (uint32_t frame = 0; frame < context->frame_count; frame++) {
        sp_buffer_u64(output, context->frames[frame].function_id);
        sp_buffer_uleb(output, context->frames[frame].call);
    }
    for (uint32_t block = 0; block < shape->block_count; block++)
        sp_buffer_uleb(output, context->block_counts[block]);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        sp_buffer_uleb(output, context->edge_counts[edge]);
    sp_buffer_bytes(output, context->block_evidence, shape->block_count);
    uint32_t target_count = count_call_targets(context->values);
    sp_buffer_uleb(output, target_count);
    for (uint32_t target = 0; target < target_count; target++) {
        sp_buffer_uleb(output, context->values.items[target].site);
        sp_buffer_string(output, context->values.items[target].name);
        sp_buffer_uleb(output, context->values.items[target].count);
    }
}

static uint64_t *decode_counts(struct sp_cursor *input, uint32_t count, struct sp_arena *arena)
{
    uint64_t *counts = SP_ARENA_NEW(arena, uint64_t, count);
    for (uint32_t number = 0; number < count; number++)
        counts[number] = sp_cursor_uleb(input);
    return counts;
}

static void decode_context(struct sp_cursor *input, struct sp_context *context,
                           const struct sp_shape *shape, struct sp_arena *arena)
{
    context->frame_count = decode_count(input, FRAME_BYTES);
    context->frames = SP_ARENA_NEW(arena, struct sp_frame, context->frame_count);
    for (uint32_t frame = 0; frame < context->frame_count; frame++) {
        context->frames[frame].function_id = sp_cursor_u64(input);
        context->frames[frame].call = decode_u32(input);
    }
    context->block_counts = decode_counts(input, shape->block_count, arena);
    context->edge_counts = decode_counts(input, shape->edge_count, arena);
    context->block_evidence = SP_ARENA_NEW(arena, uint8_t, shape->block_count);
    for (uint32_t block = 0; block < shape->block_count; block++)
        context->block_evidence[block] = (uint8_t)sp_cursor_index(input, SP_CONFIDENCE_FIRM + 1);
    context->values.count = decode_count(input, CALL_TARGET_BYTES);
    context->values.items = SP_ARENA_NEW(arena, struct sp_site_value, context->values.count);
    for (uint32_t target = 0; target < context->values.count; target++) {
        uint32_t call = sp_cursor_index(input, shape->call_count);
        const char *name = sp_cursor_string(input);
        context->values.items[target] = sp_call_target(call, name, sp_cursor_uleb(input));
    }
}

void sp_function_encode(struct sp_buffer *output, const struct sp_function *function,
                        uint64_t unit_id)
{
    encode_distance(output, function->id, unit_id);
    sp_buffer_u64(output, function->body_hash);
    sp_buffer_uleb(output, function->flags);
    sp_shape_write(output, &function->shape);
    sp_buffer_uleb(output, function->context_count);
    for (uint32_t context = 0; context < function->context_count; context++)
        encode_context(output, &function->contexts[context], &function->shape);
    encode_other_values(output, function);
}

void sp_function_decode(struct sp_cursor *input, struct sp_function *function, uint64_t unit_id,
                        struct sp_arena *arena)
{
    const struct sp_shape *shape = &function->shape;
    function->id = decode_distance(input, unit_id);
    function->body_hash = sp_cursor_u64(input);
    function->flags = decode_u32(input);
    sp_shape_read(input, arena, &function->shape);
    size_t context_bytes = 2 + 2 * (size_t)shape->block_count + shape->edge_count;
    function->context_count = decode_count(input, context_bytes);
    if (function->context_count && !shape->block_count)
        sp_cursor_fail(input, "a function has counts but no blocks");
    function->contexts = SP_ARENA_NEW(arena, struct sp_context, function->context_count);
    for (uint32_t context = 0; context < function->context_count && !input->failure; context++)
        decode_context(input, &function->contexts[context], shape, arena);
    if (!sp_cursor_left(input))
        return;
    for (uint32_t context = 0; context < function->context_count && !input->failure; context++)
        decode_other_values(input, &function->contexts[context].values, shape, arena);
}

/* Lines */

static void encode_position(struct sp_buffer *output, struct sp_source_position position)
{
    sp_buffer_sleb(output, position.line_offset);
    sp_buffer_uleb(output, position.discriminator);
}

static struct sp_source_position decode_position(struct sp_cursor *input)
{
    int32_t line_offset = (int32_t)sp_cursor_sleb(input);
    return (struct sp_source_position){line_offset, decode_u32(input)};
}

static void encode_line(struct sp_buffer *output, const struct sp_line_count *line)
{
    encode_position(output, line->position);
    sp_buffer_uleb(output, line->count);
    sp_buffer_uleb(output, line->targets.count);
    for (size_t target = 0; target < line->targets.count; target++) {
        sp_buffer_string(output, line->targets.items[target].name);
        sp_buffer_uleb(output, line->targets.items[target].count);
    }
}

static void decode_line(struct sp_cursor *input, struct sp_line_count *line)
{
    line->position = decode_position(input);
    line->count = sp_cursor_uleb(input);
    for (uint32_t left = decode_count(input, LINE_TARGET_BYTES); left && !input->failure; left--) {
        struct sp_line_target *target = SP_ARRAY_ADD(&line->targets);
        target->name = sp_cursor_string(input);
        target->count = sp_cursor_uleb(input);
    }
}

static void encode_instance(struct sp_buffer *output, const struct sp_line_instance *instance,
                            const char *parent_file)
{
    sp_buffer_string(output, instance->name);
    encode_name(output, instance->file, parent_file);
    encode_position(output, instance->site);
    sp_buffer_uleb(output, instance->head_count);
    sp_buffer_uleb(output, instance->total_count);
    sp_buffer_uleb(output, instance->timestamp);
    sp_buffer_uleb(output, instance->checksum);
    sp_buffer_uleb(output, instance->attributes);
    sp_buffer_uleb(output, instance->lines.count);
    for (size_t line = 0; line < instance->lines.count; line++)
        encode_line(output, &instance->lines.items[line]);
    sp_buffer_uleb(output, instance->inlinees.count);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        encode_instance(output, &instance->inlinees.items[inlinee], instance->file);
}

static void decode_instance(struct sp_cursor *input, struct sp_line_instance *instance,
                            const char *parent_file, unsigned depth)
{
    if (depth > SP_MAX_INLINE_DEPTH)
        sp_cursor_fail(input, "functions are inlined too deeply");
    instance->name = sp_cursor_string(input);
    instance->file = decode_name(input, parent_file);
    instance->site = decode_position(input);
    instance->head_count = sp_cursor_uleb(input);
    instance->total_count = sp_cursor_uleb(input);
    instance->timestamp = sp_cursor_uleb(input);
    instance->checksum = sp_cursor_uleb(input);
    instance->attributes = decode_u32(input);
    for (uint32_t left = decode_count(input, LINE_BYTES); left && !input->failure; left--)
        decode_line(input, SP_ARRAY_ADD(&instance->lines));
    for (uint32_t left = decode_count(input, INSTANCE_BYTES); left && !input->failure; left--)
        decode_instance(input, SP_ARRAY_ADD(&instance->inlinees), instance->file, depth + 1);
}

void sp_line_instance_encode(struct sp_buffer *output, const struct sp_line_instance *instance)
{
    encode_instance(output, instance, NULL);
}

void sp_line_instance_decode(struct sp_cursor *input, struct sp_line_instance *instance)
{
    decode_instance(input, instance, NULL, 0);
}

/* Machine blocks */

static void encode_code_block(struct sp_buffer *output, const struct sp_code_block *block)
{
    sp_buffer_uleb(output, block->id);
    sp_buffer_uleb(output, block->instruction_count);
    sp_buffer_u64(output, block->hash);
    sp_buffer_uleb(output, block->count);
    sp_buffer_uleb(output, block->sample_count);
    encode_name(output, block->clang_probes, NULL);
    sp_buffer_uleb(output, block->successors.count);
    for (size_t number = 0; number < block->successors.count; number++) {
        const struct sp_code_successor *successor = &block->successors.items[number];
        sp_buffer_uleb(output, successor->block);
        sp_buffer_uleb(output, successor->count);
        sp_buffer_uleb(output, successor->mispredicted);
    }
    sp_buffer_uleb(output, block->calls.count);
    for (size_t number = 0; number < block->calls.count; number++) {
        const struct sp_code_call *call = &block->calls.items[number];
        sp_buffer_uleb(output, call->offset);
        encode_name(output, call->callee, NULL);
        sp_buffer_uleb(output, call->entry);
        sp_buffer_uleb(output, call->count);
        sp_buffer_uleb(output, call->mispredicted);
        encode_name(output, call->clang_probes, NULL);
    }
}

static void decode_code_block(struct sp_cursor *input, struct sp_code_block *block)
{
    block->id = decode_u32(input);
    block->instruction_count = decode_u32(input);
    block->hash = sp_cursor_u64(input);
    block->count = sp_cursor_uleb(input);
    block->sample_count = sp_cursor_uleb(input);
    block->clang_probes = decode_name(input, NULL);
    for (uint32_t left = decode_count(input, SUCCESSOR_BYTES); left && !input->failure; left--) {
        struct sp_code_successor *successor = SP_ARRAY_ADD(&block->successors);
        successor->block = decode_u32(input);
        successor->count = sp_cursor_uleb(input);
        successor->mispredicted = sp_cursor_uleb(input);
    }
    for (uint32_t left = decode_count(input, CODE_CALL_BYTES); left && !input->failure; left--) {
        struct sp_code_call *call = SP_ARRAY_ADD(&block->calls);
        call->offset = decode_u32(input);
        call->callee = decode_name(input, NULL);
        call->entry = decode_u32(input);
        call->count = sp_cursor_uleb(input);
        call->mispredicted = sp_cursor_uleb(input);
        call->clang_probes = decode_name(input, NULL);
    }
}

static void encode_code(struct sp_buffer *output, const struct sp_code_profile *code)
{
    sp_buffer_uleb(output, code->hashes);
    sp_buffer_u8(output, code->is_depth_first);
    encode_name(output, code->clang_probes, NULL);
    sp_buffer_uleb(output, code->functions.count);
    for (size_t number = 0; number < code->functions.count; number++) {
        const struct sp_code_function *function = &code->functions.items[number];
        sp_buffer_string(output, function->name);
        sp_buffer_u64(output, function->hash);
        sp_buffer_uleb(output, function->entry_count);
        sp_buffer_uleb(output, function->external_count);
        encode_name(output, function->clang_probes, NULL);
        sp_buffer_uleb(output, function->block_count);
        sp_buffer_uleb(output, function->blocks.count);
        for (size_t block = 0; block < function->blocks.count; block++)
            encode_code_block(output, &function->blocks.items[block]);
    }
}

static void decode_code_function(struct sp_cursor *input, struct sp_code_function *function)
{
    function->name = sp_cursor_string(input);
    function->hash = sp_cursor_u64(input);
    function->entry_count = sp_cursor_uleb(input);
    function->external_count = sp_cursor_uleb(input);
    function->clang_probes = decode_name(input, NULL);
    function->block_count = decode_u32(input);
    for (uint32_t left = decode_count(input, CODE_BLOCK_BYTES); left && !input->failure; left--)
        decode_code_block(input, SP_ARRAY_ADD(&function->blocks));
}

static void decode_code(struct sp_cursor *input, struct sp_code_profile *code)
{
    code->hashes = (enum sp_code_hashes)sp_cursor_index(input, SP_CODE_HASHES_OPAQUE + 1);
    code->is_depth_first = sp_cursor_u8(input);
    code->clang_probes = decode_name(input, NULL);
    for (uint32_t left = decode_count(input, CODE_FUNCTION_BYTES); left && !input->failure; left--)
        decode_code_function(input, SP_ARRAY_ADD(&code->functions));
}

/* Offsets and addresses */

static void encode_records(struct sp_buffer *output, const struct sp_offset_record *records,
                           size_t count)
{
    sp_buffer_uleb(output, count);
    for (size_t number = 0; number < count; number++) {
        const struct sp_offset_record *record = &records[number];
        encode_name(output, record->from.symbol, number ? record[-1].from.symbol : NULL);
        sp_buffer_uleb(output, record->from.offset);
        encode_name(output, record->to.symbol, record->from.symbol);
        sp_buffer_uleb(output, record->to.offset);
        sp_buffer_uleb(output, record->count);
        sp_buffer_uleb(output, record->mispredicted);
    }
}

static void decode_record(struct sp_cursor *input, struct sp_offset_record *record,
                          const char **previous)
{
    record->from.symbol = *previous = decode_name(input, *previous);
    record->from.offset = sp_cursor_uleb(input);
    record->to.symbol = decode_name(input, *previous);
    record->to.offset = sp_cursor_uleb(input);
    record->count = sp_cursor_uleb(input);
    record->mispredicted = sp_cursor_uleb(input);
}

static void encode_offsets(struct sp_buffer *output, const struct sp_offset_profile *offsets)
{
    sp_buffer_u8(output, offsets->is_rewritten);
    encode_records(output, offsets->records.items, offsets->records.count);
    encode_records(output, offsets->accesses.items, offsets->accesses.count);
}

static void decode_offsets(struct sp_cursor *input, struct sp_offset_profile *offsets)
{
    offsets->is_rewritten = sp_cursor_u8(input);
    const char *previous = NULL;
    for (uint32_t left = decode_count(input, OFFSET_RECORD_BYTES); left && !input->failure; left--)
        decode_record(input, SP_ARRAY_ADD(&offsets->records), &previous);
    previous = NULL;
    for (uint32_t left = decode_count(input, OFFSET_RECORD_BYTES); left && !input->failure; left--)
        decode_record(input, SP_ARRAY_ADD(&offsets->accesses), &previous);
}

static void encode_addresses(struct sp_buffer *output, const struct sp_address_profile *addresses)
{
    sp_buffer_uleb(output, addresses->space);
    sp_buffer_uleb(output, addresses->branches.count);
    for (size_t number = 0; number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        encode_distance(output, branch->from, number ? branch[-1].from : 0);
        encode_distance(output, branch->to, branch->from);
        sp_buffer_uleb(output, branch->count);
        sp_buffer_uleb(output, branch->mispredicted);
    }
    sp_buffer_uleb(output, addresses->ranges.count);
    for (size_t number = 0; number < addresses->ranges.count; number++) {
        const struct sp_range *range = &addresses->ranges.items[number];
        encode_distance(output, range->first, number ? range[-1].first : 0);
        encode_distance(output, range->last, range->first);
        sp_buffer_uleb(output, range->count);
        sp_buffer_uleb(output, range->entry);
    }
    sp_buffer_uleb(output, addresses->samples.count);
    for (size_t number = 0; number < addresses->samples.count; number++) {
        const struct sp_sample *sample = &addresses->samples.items[number];
        encode_distance(output, sample->address, number ? sample[-1].address : 0);
        sp_buffer_uleb(output, sample->count);
    }
}

static void decode_addresses(struct sp_cursor *input, struct sp_address_profile *addresses)
{
    addresses->space = (enum sp_address_space)sp_cursor_index(input, SP_ADDRESSES_TEXT_OFFSETS + 1);
    uint64_t previous = 0;
    for (uint32_t left = decode_count(input, BRANCH_BYTES); left && !input->failure; left--) {
        struct sp_branch *branch = SP_ARRAY_ADD(&addresses->branches);
        branch->from = previous = decode_distance(input, previous);
        branch->to = decode_distance(input, previous);
        branch->count = sp_cursor_uleb(input);
        branch->mispredicted = sp_cursor_uleb(input);
    }
    previous = 0;
    for (uint32_t left = decode_count(input, RANGE_BYTES); left && !input->failure; left--) {
        struct sp_range *range = SP_ARRAY_ADD(&addresses->ranges);
        range->first = previous = decode_distance(input, previous);
        range->last = decode_distance(input, previous);
        range->count = sp_cursor_uleb(input);
        range->entry = (enum sp_range_entry)sp_cursor_index(input, SP_RANGE_ENTRY_RETURN + 1);
    }
    previous = 0;
    for (uint32_t left = decode_count(input, SAMPLE_BYTES); left && !input->failure; left--) {
        struct sp_sample *sample = SP_ARRAY_ADD(&addresses->samples);
        sample->address = previous = decode_distance(input, previous);
        sample->count = sp_cursor_uleb(input);
    }
}

void sp_machine_counts_encode(struct sp_buffer *output, const struct sp_object *object)
{
    encode_code(output, &object->code);
    encode_offsets(output, &object->offsets);
    encode_addresses(output, &object->addresses);
}

void sp_machine_counts_decode(struct sp_cursor *input, struct sp_object *object)
{
    decode_code(input, &object->code);
    decode_offsets(input, &object->offsets);
    decode_addresses(input, &object->addresses);
}

/* Releases */

void sp_recording_header_encode(struct sp_buffer *output, const struct sp_recording *recording)
{
    sp_buffer_string(output, recording->method);
    encode_name(output, recording->event, NULL);
    sp_buffer_uleb(output, recording->source);
    sp_buffer_uleb(output, recording->period);
    sp_buffer_uleb(output, recording->sample_count);
    sp_buffer_uleb(output, recording->time);
    sp_buffer_uleb(output, recording->weight);
    sp_buffer_uleb(output, recording->facts.count);
    for (size_t fact = 0; fact < recording->facts.count; fact++) {
        sp_buffer_string(output, recording->facts.items[fact].name);
        sp_buffer_uleb(output, recording->facts.items[fact].count);
    }
}

void sp_recording_header_decode(struct sp_cursor *input, struct sp_recording *recording)
{
    recording->method = sp_cursor_string(input);
    recording->event = decode_name(input, NULL);
    recording->source = (enum sp_count_source)sp_cursor_index(input, SP_COUNTS_UNKNOWN + 1);
    recording->period = sp_cursor_uleb(input);
    recording->sample_count = sp_cursor_uleb(input);
    recording->time = sp_cursor_uleb(input);
    recording->weight = sp_cursor_uleb(input);
    for (uint32_t left = decode_count(input, FACT_BYTES); left && !input->failure; left--) {
        struct sp_fact *fact = SP_ARRAY_ADD(&recording->facts);
        fact->name = sp_cursor_string(input);
        fact->count = sp_cursor_uleb(input);
    }
}
