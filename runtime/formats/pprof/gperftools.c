/* The CPU profile of gperftools, which is older than pprof's protocol buffers.  It is words of the
 * recording machine's size, and then the text of /proc/self/maps:
 *
 *     0, 3, 0, microseconds between samples, 0
 *     count, depth, address ...                    for each stack, innermost first
 *     0, 1, 0 */
#include <string.h>

#include "base/cursor.h"
#include "base/search.h"
#include "formats/pprof/messages.h"
#include "formats/text.h"

enum {
    HEADER_START = 3, /* the words that the probe has seen */
    NANOSECONDS_PER_MICROSECOND = 1000,
};

struct parser {
    struct sp_cursor input;
    size_t word_size;
    struct sp_arena *arena;
    SP_ARRAY(SpPprof__Sample *) samples;
    SP_ARRAY(SpPprof__Location *) locations;
    SP_ARRAY(SpPprof__Mapping) mappings;
    SP_ARRAY(ProtobufCBinaryData) strings;
};

static uint64_t read_word(struct parser *parser)
{
    return parser->word_size == sizeof(uint64_t) ? sp_cursor_u64(&parser->input)
                                                 : sp_cursor_u32(&parser->input);
}

static int64_t add_string(struct parser *parser, const char *text, size_t length)
{
    SP_ARRAY_PUSH(&parser->strings, (ProtobufCBinaryData){length, (uint8_t *)text});
    return (int64_t)parser->strings.count - 1;
}

/* Returns false after the last. */
static bool read_stack(struct parser *parser)
{
    int64_t count = (int64_t)read_word(parser);
    uint32_t depth = sp_cursor_count(&parser->input, read_word(parser), parser->word_size);
    SpPprof__Sample *sample = SP_ARENA_NEW(parser->arena, SpPprof__Sample, 1);
    sample->n_values = 1;
    sample->values = SP_ARENA_COPY(parser->arena, int64_t, &count, 1);
    sample->location_ids = SP_ARENA_NEW(parser->arena, uint64_t, depth);
    uint64_t innermost = 0;
    for (uint32_t frame = 0; frame < depth; frame++) {
        uint64_t address = read_word(parser);
        /* Some unwinders give the interrupted instruction twice. */
        if (frame == 1 && address == innermost)
            continue;
        innermost = frame ? innermost : address;
        SpPprof__Location *location = SP_ARENA_NEW(parser->arena, SpPprof__Location, 1);
        SP_ARRAY_PUSH(&parser->locations, location);
        location->address = address;
        location->id = sample->location_ids[sample->n_location_ids++] = parser->locations.count;
    }
    SP_ARRAY_PUSH(&parser->samples, sample);
    return !parser->input.failure && (count || innermost);
}

/* "START-END r-xp OFFSET DEVICE INODE PATH"; other lines are passed over. */
static void read_mapping(struct parser *parser, struct sp_substring line)
{
    SpPprof__Mapping mapping = {.id = parser->mappings.count + 1};
    if (!sp_substring_take_hex(&line, &mapping.start) || !sp_substring_take(&line, "-") ||
        !sp_substring_take_hex(&line, &mapping.end))
        return;
    sp_substring_skip_spaces(&line);
    struct sp_substring rights = sp_substring_word(&line);
    struct sp_substring offset = sp_substring_word(&line);
    sp_substring_word(&line);
    sp_substring_word(&line);
    if (!memchr(rights.at, 'x', sp_substring_size(rights)) || !sp_substring_size(line) ||
        !sp_substring_take_hex(&offset, &mapping.file_offset))
        return;
    mapping.path_text = add_string(parser, line.at, sp_substring_size(line));
    SP_ARRAY_PUSH(&parser->mappings, mapping);
}

static int compare_mappings(const void *left_item, const void *right_item)
{
    const SpPprof__Mapping *left = left_item;
    const SpPprof__Mapping *right = right_item;
    int order = SP_COMPARE(left->start, right->start);
    return order ? order : SP_COMPARE(left->id, right->id);
}

static void read_mappings(struct parser *parser, SpPprof__Profile *message)
{
    struct sp_text text =
        sp_text_make(parser->input.bytes + parser->input.position, sp_cursor_left(&parser->input));
    while (sp_text_next_line(&text))
        read_mapping(parser, text.line);
    SP_ARRAY_SORT(&parser->mappings, compare_mappings);
    size_t count = message->n_mappings = parser->mappings.count;
    SpPprof__Mapping *mappings =
        SP_ARENA_COPY(parser->arena, SpPprof__Mapping, parser->mappings.items, count);
    message->mappings = SP_ARENA_NEW(parser->arena, SpPprof__Mapping *, count);
    for (size_t number = 0; number < count; number++)
        message->mappings[number] = &mappings[number];
    for (size_t number = 0; number < parser->locations.count; number++) {
        SpPprof__Location *location = parser->locations.items[number];
        size_t after = SP_SEARCH_AFTER(mappings, count, start, location->address);
        if (after && location->address < mappings[after - 1].end)
            location->mapping_id = mappings[after - 1].id;
    }
}

static SpPprof__ValueType *new_type(struct parser *parser, const char *name, const char *unit)
{
    SpPprof__ValueType *type = SP_ARENA_NEW(parser->arena, SpPprof__ValueType, 1);
    type->name_text = add_string(parser, name, strlen(name));
    type->unit_text = add_string(parser, unit, strlen(unit));
    return type;
}

static void parse(struct parser *parser, SpPprof__Profile *message)
{
    struct sp_arena *arena = parser->arena;
    add_string(parser, "", 0);
    message->n_value_types = 1;
    message->value_types = SP_ARENA_NEW(arena, SpPprof__ValueType *, 1);
    message->value_types[0] = new_type(parser, "samples", "count");
    message->period_type = new_type(parser, "cpu", "nanoseconds");
    sp_cursor_bytes(&parser->input, HEADER_START * parser->word_size);
    message->period = (int64_t)(read_word(parser) * NANOSECONDS_PER_MICROSECOND);
    read_word(parser);
    while (read_stack(parser))
        continue;
    read_mappings(parser, message);
    message->n_samples = parser->samples.count;
    message->samples =
        SP_ARENA_COPY(arena, SpPprof__Sample *, (void *)parser->samples.items, message->n_samples);
    message->n_locations = parser->locations.count;
    message->locations = SP_ARENA_COPY(arena, SpPprof__Location *, (void *)parser->locations.items,
                                       message->n_locations);
    message->n_strings = parser->strings.count;
    message->strings =
        SP_ARENA_COPY(arena, ProtobufCBinaryData, parser->strings.items, message->n_strings);
}

SpPprof__Profile *sp_gperftools_parse(const struct sp_input *input, struct sp_arena *arena,
                                      struct sp_error *error)
{
    struct parser parser = {.input = sp_cursor_make(input->bytes, input->size, input->name),
                            .word_size = sp_gperftools_word_size(input->bytes, input->size),
                            .arena = arena};
    SpPprof__Profile *message = SP_ARENA_NEW(arena, SpPprof__Profile, 1);
    parse(&parser, message);
    SP_ARRAY_DESTROY(&parser.samples);
    SP_ARRAY_DESTROY(&parser.locations);
    SP_ARRAY_DESTROY(&parser.mappings);
    SP_ARRAY_DESTROY(&parser.strings);
    return sp_cursor_check(&parser.input,
                           "gperftools completes its profile only when the program exits or calls "
                           "ProfilerStop(), so record it again",
                           error)
               ? message
               : NULL;
}
