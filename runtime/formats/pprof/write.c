/* Writes a whole profile for pprof's viewers, with each object at the best level that it has.
 *
 * A value is what "staleprof show" calls samples, times the recording's weight.  A stack is one
 * location, whose lines are an inline context: we do not know who called the outermost function. */
#include <string.h>

#include "base/count.h"
#include "base/hash.h"
#include "base/names.h"
#include "formats/pprof/messages.h"
#include "io/compress.h"
#include "profile/weight.h"

enum {
    NANOSECONDS = 1000000000,
    /* Where an object that counts by file offset is said to be loaded. */
    LOAD_ADDRESS = 0x10000000,
};

struct writer {
    struct sp_arena arena;
    struct sp_names strings;
    struct sp_index function_ids;
    SP_ARRAY(SpPprof__Sample *) samples;
    SP_ARRAY(SpPprof__Mapping *) mappings;
    SP_ARRAY(SpPprof__Location *) locations;
    SP_ARRAY(SpPprof__Function *) functions;
    SP_ARRAY(int64_t) comments;
    SP_ARRAY(SpPprof__Line *) frames; /* of the context at hand, outermost first */
    uint64_t weight;
};

static int64_t text_of(struct writer *writer, const char *text)
{
    return sp_names_intern(&writer->strings, text ? text : "");
}

/* Viewers demangle a name that equals its symbol. */
static uint64_t function_id(struct writer *writer, const char *name, const char *file,
                            uint32_t first_line)
{
    SpPprof__Function function = SP_PPROF__FUNCTION__INIT;
    function.name_text = function.symbol_text = text_of(writer, name);
    function.file_text = text_of(writer, file);
    function.first_line = first_line;
    uint64_t key =
        sp_hash_mix((uint64_t)function.name_text << 32 | (uint64_t)function.file_text, first_line);
    function.id =
        sp_index_intern(&writer->function_ids, key, (uint32_t)writer->functions.count + 1);
    if (function.id > writer->functions.count)
        SP_ARRAY_PUSH(&writer->functions,
                      SP_ARENA_COPY(&writer->arena, SpPprof__Function, &function, 1));
    return function.id;
}

/* Without a FIRST_LINE, the line is unknown. */
static void push_frame(struct writer *writer, const char *name, const char *file,
                       uint32_t first_line, struct sp_source_position position)
{
    SpPprof__Line line = SP_PPROF__LINE__INIT;
    line.function_id = function_id(writer, name, file, first_line);
    line.number = first_line ? SP_MAX((int64_t)first_line + position.line_offset, 0) : 0;
    SP_ARRAY_PUSH(&writer->frames, SP_ARENA_COPY(&writer->arena, SpPprof__Line, &line, 1));
}

/* At the frames that were pushed, in the object that was entered last. */
static void add_sample(struct writer *writer, uint64_t address, uint64_t work)
{
    if (!work)
        return;
    SpPprof__Location *location = SP_ARENA_NEW(&writer->arena, SpPprof__Location, 1);
    sp_pprof__location__init(location);
    SP_ARRAY_PUSH(&writer->locations, location);
    location->id = writer->locations.count;
    location->mapping_id = writer->mappings.count;
    location->address = address;
    location->lines = SP_ARENA_NEW(&writer->arena, SpPprof__Line *, writer->frames.count);
    for (size_t depth = writer->frames.count; depth--;)
        location->lines[location->n_lines++] = writer->frames.items[depth];

    uint64_t weighed = sp_count_scale(work, writer->weight, SP_WEIGHT_ONE);
    int64_t value = (int64_t)SP_MIN(SP_MAX(weighed, 1), (uint64_t)INT64_MAX);
    SpPprof__Sample *sample = SP_ARENA_NEW(&writer->arena, SpPprof__Sample, 1);
    sp_pprof__sample__init(sample);
    sample->n_location_ids = sample->n_values = 1;
    sample->location_ids = &location->id;
    sample->values = SP_ARENA_COPY(&writer->arena, int64_t, &value, 1);
    SP_ARRAY_PUSH(&writer->samples, sample);
}

/* The levels */

static void push_shape(struct writer *writer, const struct sp_shape *shape,
                       struct sp_source_position position)
{
    push_frame(writer, shape->name, shape->file, shape->line, position);
}

static void push_callers(struct writer *writer, const struct sp_unit *unit,
                         const struct sp_context *context)
{
    for (uint32_t depth = SP_MIN(context->frame_count, SP_MAX_INLINE_DEPTH - 1); depth--;) {
        struct sp_frame frame = context->frames[depth];
        uint64_t place = frame.function_id - unit->id;
        /* With LTO a caller may be in another unit, and is then left out. */
        if (place >= unit->function_count)
            continue;
        const struct sp_shape *caller = &unit->functions[place].shape;
        push_shape(writer, caller,
                   frame.call < caller->call_count ? caller->calls[frame.call].position
                                                   : (struct sp_source_position){0});
    }
}

static void add_function(struct writer *writer, const struct sp_unit *unit,
                         const struct sp_function *function)
{
    const struct sp_shape *shape = &function->shape;
    for (uint32_t number = 0; number < function->context_count; number++) {
        const struct sp_context *context = &function->contexts[number];
        push_callers(writer, unit, context);
        for (uint32_t block = 0; block < shape->block_count; block++) {
            if (!context->block_counts[block])
                continue;
            push_shape(writer, shape, shape->blocks[block].position);
            add_sample(writer, 0,
                       sp_count_multiply(context->block_counts[block], shape->blocks[block].size));
            writer->frames.count--;
        }
        writer->frames.count = 0;
    }
}

/* Lines are counted from the start of a function, and where that is, is not known. */
static void add_instance(struct writer *writer, const struct sp_line_instance *instance)
{
    push_frame(writer, sp_line_leaf_name(instance->name, &writer->arena), instance->file, 0,
               (struct sp_source_position){0});
    uint64_t work = 0;
    for (size_t line = 0; line < instance->lines.count; line++)
        sp_count_add_to(&work, instance->lines.items[line].count);
    add_sample(writer, 0, work);
    for (size_t inlinee = 0;
         inlinee < instance->inlinees.count && writer->frames.count < SP_MAX_INLINE_DEPTH;
         inlinee++)
        add_instance(writer, &instance->inlinees.items[inlinee]);
    writer->frames.count--;
}

static void add_source(struct writer *writer, const struct sp_object *object)
{
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        for (uint32_t function = 0; function < unit->function_count; function++)
            add_function(writer, unit, &unit->functions[function]);
    }
    for (size_t tree = 0; tree < object->lines.functions.count; tree++)
        add_instance(writer, &object->lines.functions.items[tree]);
}

static void add_machine_functions(struct writer *writer, const struct sp_object *object)
{
    struct sp_work_list list = {0};
    sp_work_list_fill(&list, object);
    for (size_t number = 0; number < list.functions.count; number++) {
        const struct sp_function_work *function = &list.functions.items[number];
        push_frame(writer, function->name, function->file, 0, (struct sp_source_position){0});
        add_sample(writer, 0, function->work);
        writer->frames.count--;
    }
    SP_ARRAY_DESTROY(&list.functions);
}

/* A viewer that has the binary puts names to these itself. */
static void add_addresses(struct writer *writer, const struct sp_address_profile *addresses,
                          SpPprof__Mapping *mapping)
{
    uint64_t start = mapping->start = addresses->space == SP_ADDRESSES_VIRTUAL ? 0 : LOAD_ADDRESS;
    size_t first = writer->locations.count;
    for (size_t number = 0; number < addresses->ranges.count; number++)
        add_sample(writer, start + addresses->ranges.items[number].first,
                   addresses->ranges.items[number].count);
    for (size_t number = 0; !addresses->ranges.count && number < addresses->samples.count; number++)
        add_sample(writer, start + addresses->samples.items[number].address,
                   addresses->samples.items[number].count);
    for (size_t number = first; number < writer->locations.count; number++)
        mapping->end = SP_MAX(mapping->end, writer->locations.items[number]->address + 1);
}

static void add_object(struct writer *writer, const struct sp_object *object)
{
    uint32_t levels = sp_object_levels(object);
    SpPprof__Mapping *mapping = SP_ARENA_NEW(&writer->arena, SpPprof__Mapping, 1);
    sp_pprof__mapping__init(mapping);
    SP_ARRAY_PUSH(&writer->mappings, mapping);
    mapping->id = writer->mappings.count;
    mapping->path_text = text_of(writer, object->name);
    mapping->build_id_text = text_of(writer, object->build_id);
    mapping->has_functions = levels != SP_LEVEL_ADDRESSES;
    if (levels & SP_LEVELS_SOURCE)
        add_source(writer, object);
    else if (mapping->has_functions)
        add_machine_functions(writer, object);
    else
        add_addresses(writer, &object->addresses, mapping);
}

/* Returns the time of the last. */
static uint64_t add_recordings(struct writer *writer, const struct sp_profile *profile)
{
    uint64_t time = 0;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        writer->weight = recording->weight;
        time = SP_MAX(time, recording->time);
        for (uint32_t command = 0; command < recording->recipe.commands.count; command++)
            SP_ARRAY_PUSH(&writer->comments,
                          text_of(writer, recording->recipe.commands.items[command]));
        for (size_t object = 0; object < recording->objects.count; object++)
            add_object(writer, &recording->objects.items[object]);
    }
    return time;
}

static void pack(struct writer *writer, uint64_t time, struct sp_buffer *bytes)
{
    SpPprof__ValueType type = SP_PPROF__VALUE_TYPE__INIT;
    type.name_text = text_of(writer, "samples");
    type.unit_text = text_of(writer, "count");
    SpPprof__ValueType *types[] = {&type};
    SpPprof__Profile message = SP_PPROF__PROFILE__INIT;
    message.value_types = types;
    message.n_value_types = 1;
    message.period_type = &type;
    message.period = 1;
    message.start_nanoseconds = time < INT64_MAX / NANOSECONDS ? (int64_t)time * NANOSECONDS : 0;
    message.samples = writer->samples.items;
    message.n_samples = writer->samples.count;
    message.mappings = writer->mappings.items;
    message.n_mappings = writer->mappings.count;
    message.locations = writer->locations.items;
    message.n_locations = writer->locations.count;
    message.functions = writer->functions.items;
    message.n_functions = writer->functions.count;
    message.comment_texts = writer->comments.items;
    message.n_comment_texts = writer->comments.count;
    message.n_strings = writer->strings.list.count;
    message.strings = SP_ARENA_NEW(&writer->arena, ProtobufCBinaryData, message.n_strings);
    for (size_t number = 0; number < message.n_strings; number++) {
        const char *text = writer->strings.list.items[number];
        message.strings[number] = (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
    }
    sp_pprof__profile__pack(&message,
                            sp_buffer_extend(bytes, sp_pprof__profile__get_packed_size(&message)));
}

static void gzip_if_named_so(const char *name, struct sp_buffer *bytes)
{
    const char *extension = strrchr(name, '.');
    if (!extension || strcmp(extension, ".gz") != 0)
        return;
    struct sp_buffer plain = *bytes;
    *bytes = (struct sp_buffer){0};
    sp_compress_gzip(bytes, plain.bytes, plain.size);
    sp_buffer_destroy(&plain);
}

bool sp_pprof_write(const struct sp_output *output, struct sp_buffer *bytes, struct sp_error *error)
{
    struct writer writer = {0};
    text_of(&writer, "");
    uint64_t time = add_recordings(&writer, output->profile);
    bool has_samples = writer.samples.count > 0;
    if (has_samples) {
        pack(&writer, time, bytes);
        gzip_if_named_so(output->name, bytes);
    }
    SP_ARRAY_DESTROY(&writer.samples);
    SP_ARRAY_DESTROY(&writer.mappings);
    SP_ARRAY_DESTROY(&writer.locations);
    SP_ARRAY_DESTROY(&writer.functions);
    SP_ARRAY_DESTROY(&writer.comments);
    SP_ARRAY_DESTROY(&writer.frames);
    sp_index_destroy(&writer.function_ids);
    sp_names_destroy(&writer.strings);
    sp_arena_destroy(&writer.arena);
    return has_samples ||
           SP_FAIL(error, "%s: there are no samples to write; record a longer run", output->name);
}
