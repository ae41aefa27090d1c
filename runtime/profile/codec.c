#include "profile/codec.h"

#include <string.h>

#include "base/hash.h"
#include "profile/levels/operations.h"

enum {
    FACT_BYTES = 2, /* the least that one takes */
    REPEATED_NAME_LIMIT = 255,
};

enum name_tag {
    NAME_NULL,
    NAME_REPEATED,
    NAME_FOLLOWS,
    NAME_TAG_COUNT
};

/* A longer name is spelled out each time, so that a few bytes cannot stand for a great many. */
static bool is_repeatable(const char *name)
{
    return name && strnlen(name, REPEATED_NAME_LIMIT + 1) <= REPEATED_NAME_LIMIT;
}

void sp_name_encode(struct sp_buffer *output, const char *name, const char *previous)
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

const char *sp_name_decode(struct sp_cursor *input, const char *previous)
{
    enum name_tag tag = (enum name_tag)sp_cursor_index(input, NAME_TAG_COUNT);
    if (tag == NAME_FOLLOWS)
        return sp_cursor_string(input);
    if (tag == NAME_REPEATED && !is_repeatable(previous))
        sp_cursor_fail(input, "a name repeats one that is missing or too long");
    return tag == NAME_REPEATED ? previous : NULL;
}

void sp_distance_encode(struct sp_buffer *output, uint64_t value, uint64_t base)
{
    sp_buffer_sleb(output, (int64_t)(value - base));
}

uint64_t sp_distance_decode(struct sp_cursor *input, uint64_t base)
{
    return base + (uint64_t)sp_cursor_sleb(input);
}

void sp_machine_counts_encode(struct sp_buffer *output, const struct sp_object *object)
{
    for (uint32_t rest = SP_LEVELS_MACHINE; rest; rest &= rest - 1)
        sp_level_operations(rest)->encode(output, object, SP_WEIGHT_ONE);
}

void sp_machine_counts_decode(struct sp_cursor *input, struct sp_object *object)
{
    for (uint32_t rest = SP_LEVELS_MACHINE; rest; rest &= rest - 1)
        sp_level_operations(rest)->decode(input, object);
}

void sp_recording_header_encode(struct sp_buffer *output, const struct sp_recording *recording)
{
    sp_buffer_string(output, recording->method);
    sp_name_encode(output, recording->event, NULL);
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
    recording->event = sp_name_decode(input, NULL);
    recording->source = (enum sp_count_source)sp_cursor_index(input, SP_COUNTS_UNKNOWN + 1);
    recording->period = sp_cursor_uleb(input);
    recording->sample_count = sp_cursor_uleb(input);
    recording->time = sp_cursor_uleb(input);
    recording->weight = sp_cursor_uleb(input);
    for (uint32_t left = sp_cursor_list(input, FACT_BYTES); left && !input->failure; left--) {
        struct sp_fact *fact = SP_ARRAY_ADD(&recording->facts);
        fact->name = sp_cursor_string(input);
        fact->count = sp_cursor_uleb(input);
    }
}

void sp_recording_trailer_encode(struct sp_buffer *output, const struct sp_recording *recording)
{
    sp_buffer_uleb(output, recording->period_remainder);
    sp_recipe_encode(output, &recording->recipe);
}

void sp_recording_trailer_decode(struct sp_cursor *input, struct sp_recording *recording,
                                 struct sp_arena *arena)
{
    recording->period_remainder = sp_cursor_uleb(input);
    sp_recipe_decode(input, &recording->recipe, arena);
}

static uint64_t hash_and_empty(uint64_t hash, struct sp_buffer *bytes)
{
    hash = sp_hash_mix(hash, sp_hash_bytes(bytes->bytes, bytes->size));
    bytes->size = 0;
    return hash;
}

static uint64_t hash_object(uint64_t hash, const struct sp_object *object, struct sp_buffer *bytes)
{
    sp_buffer_string(bytes, object->name);
    sp_buffer_string(bytes, object->build_id);
    for (size_t symbol = 0; symbol < object->symbols.count; symbol++)
        sp_buffer_string(bytes, object->symbols.items[symbol]);
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        sp_buffer_string(bytes, unit->path);
        sp_buffer_u64(bytes, unit->id);
        sp_buffer_u32(bytes, unit->fingerprint_version);
        for (uint32_t function = 0; function < unit->function_count; function++)
            sp_function_encode(bytes, &unit->functions[function], unit->id);
        hash = hash_and_empty(hash, bytes);
    }
    sp_buffer_u32(bytes, object->lines.flags);
    for (size_t function = 0; function < object->lines.functions.count; function++)
        sp_line_instance_encode(bytes, &object->lines.functions.items[function]);
    sp_machine_counts_encode(bytes, object);
    return hash_and_empty(hash, bytes);
}

uint64_t sp_object_hash(const struct sp_object *object)
{
    struct sp_buffer bytes = {0};
    uint64_t hash = hash_object(0, object, &bytes);
    sp_buffer_destroy(&bytes);
    return hash;
}
