/* From pprof's stacks to plain samples with callers.
 *
 * The innermost location of a stack gets the sample.  Each of the others is a call, of which the
 * next one inwards tells the target.  A location may have an address, names, or both: an agent
 * sends addresses, and a server may have put names in their place.  Addresses are counted as such,
 * and names by line. */
#include <ctype.h>
#include <string.h>

#include "base/count.h"
#include "base/memory.h"
#include "base/names.h"
#include "formats/pprof/messages.h"

#define REMEDY "copy or record the profile again"

enum {
    NANOSECONDS = 1000000000,
    /* For a profile that gives times without a period: 100 Hz is what most profilers take. */
    USUAL_PERIOD = NANOSECONDS / 100,
    /* Names are counted at each use, as our own format spells them out. */
    FREE_NAME_BYTES = 16 << 20,
    NAME_BYTES_PER_BYTE = 128,
};

/* What is known of one location. */
struct place {
    uint32_t object;
    uint64_t address; /* in its object's space, or SP_ADDRESS_OUTSIDE */
    uint64_t count;
    struct sp_line_count *line; /* once it is stored by name */
};

/* Both ends are numbers of locations. */
struct call {
    uint32_t caller;
    uint32_t callee;
    uint64_t count;
};

struct reader {
    const SpPprof__Profile *message;
    const struct sp_input *input;
    struct sp_profile *profile;
    struct sp_recording *recording;
    const char **strings;                           /* null until it is asked for */
    struct sp_index mappings, locations, functions; /* by id */
    struct sp_names objects;
    struct place *places; /* by the number of a location */
    SP_ARRAY(struct call) calls;
    struct sp_index call_places;
    size_t value;     /* which of a sample's values is used */
    uint64_t divisor; /* makes samples of it */
    uint64_t name_bytes_left;
    bool lacks_first_lines;
    const char *failure;
};

static void fail(struct reader *reader, const char *cause)
{
    if (!reader->failure)
        reader->failure = cause;
}

static const char *string_at(struct reader *reader, int64_t number)
{
    if (number && (uint64_t)number >= reader->message->n_strings)
        fail(reader, "an entry names a string that is not in the table");
    if (!number || reader->failure)
        return "";
    ProtobufCBinaryData text = reader->message->strings[number];
    if (text.len > reader->name_bytes_left)
        fail(reader, "long names are used more often than the limit allows");
    reader->name_bytes_left = sp_count_subtract(reader->name_bytes_left, text.len);
    if (!reader->strings[number])
        reader->strings[number] = text.len ? sp_arena_substring(&reader->profile->arena,
                                                                (const char *)text.data, text.len)
                                           : "";
    return reader->strings[number];
}

static uint32_t number_of(struct reader *reader, const struct sp_index *index, uint64_t id,
                          const char *cause)
{
    uint32_t number = sp_index_find(index, id);
    if (number == SP_NONE)
        fail(reader, cause);
    return number;
}

static void index_tables(struct reader *reader)
{
    const SpPprof__Profile *message = reader->message;
    for (uint32_t number = 0; number < message->n_mappings; number++)
        sp_index_intern(&reader->mappings, message->mappings[number]->id, number);
    for (uint32_t number = 0; number < message->n_locations; number++)
        sp_index_intern(&reader->locations, message->locations[number]->id, number);
    for (uint32_t number = 0; number < message->n_functions; number++)
        sp_index_intern(&reader->functions, message->functions[number]->id, number);
}

/* Values */

static bool is_type(struct reader *reader, const SpPprof__ValueType *type, const char *name,
                    const char *unit)
{
    return type && (!name || strcmp(string_at(reader, type->name_text), name) == 0) &&
           (!unit || strcmp(string_at(reader, type->unit_text), unit) == 0);
}

/* A count of samples, or else a measure of the processor's work. */
static bool choose_value(struct reader *reader, struct sp_error *error)
{
    static const char *const names[] = {"samples", "cpu", "cycles", "instructions"};
    const SpPprof__Profile *message = reader->message;
    uint64_t period = message->period > 0 ? (uint64_t)message->period : 0;
    reader->recording->period = period;
    for (size_t name = 0; name < SP_COUNT_OF(names); name++) {
        for (reader->value = 0; reader->value < message->n_value_types; reader->value++) {
            const SpPprof__ValueType *type = message->value_types[reader->value];
            if (!is_type(reader, type, names[name], NULL))
                continue;
            bool is_time = is_type(reader, type, NULL, "nanoseconds");
            bool has_period = period && is_type(reader, message->period_type, NULL,
                                                string_at(reader, type->unit_text));
            reader->divisor = name && has_period ? period : is_time ? USUAL_PERIOD : 1;
            return true;
        }
    }
    return SP_FAIL(error,
                   "%s: this pprof file counts '%.40s', not the processor's time; give a CPU "
                   "profile",
                   reader->input->name,
                   message->n_value_types ? string_at(reader, message->value_types[0]->name_text)
                                          : "nothing");
}

/* Addresses */

/* Go's own ids, and those that some agents make up, are not the linker's. */
static const char *build_id_of(struct reader *reader, const SpPprof__Mapping *mapping)
{
    char *id = sp_arena_string(&reader->profile->arena, string_at(reader, mapping->build_id_text));
    for (char *digit = id; *digit; digit++) {
        if (!isxdigit((unsigned char)*digit))
            return "";
        *digit = (char)tolower((unsigned char)*digit);
    }
    return id;
}

static uint32_t enter_object(struct reader *reader, const SpPprof__Mapping *mapping,
                             enum sp_address_space space)
{
    const char *path = string_at(reader, mapping->path_text);
    char *key =
        sp_memory_format("%d %s %s", space, string_at(reader, mapping->build_id_text), path);
    uint32_t number = sp_names_intern(&reader->objects, key);
    free(key);
    if (number == reader->recording->objects.count)
        sp_profile_add_object(reader->profile, reader->recording, path,
                              build_id_of(reader, mapping))
            ->addresses.space = space;
    return number;
}

/* An address outside its mapping, or in one that starts at 0, was made link-time by its writer. */
static void find_places(struct reader *reader)
{
    static const SpPprof__Mapping unknown;
    const SpPprof__Profile *message = reader->message;
    struct sp_index objects = {0}; /* by mapping and space */
    for (size_t number = 0; number < message->n_locations && !reader->failure; number++) {
        const SpPprof__Location *location = message->locations[number];
        uint32_t found = sp_index_find(&reader->mappings, location->mapping_id);
        const SpPprof__Mapping *mapping = found == SP_NONE ? &unknown : message->mappings[found];
        uint64_t address = location->address;
        bool is_loaded = mapping->start && address >= mapping->start && address < mapping->end;
        uint64_t key = 2 * (uint64_t)found + is_loaded;
        struct place *place = &reader->places[number];
        place->object = sp_index_find(&objects, key);
        if (place->object == SP_NONE)
            place->object = sp_index_intern(
                &objects, key,
                enter_object(reader, mapping,
                             is_loaded ? SP_ADDRESSES_FILE_OFFSETS : SP_ADDRESSES_VIRTUAL));
        bool is_known = address && (found != SP_NONE || !message->n_mappings);
        place->address = is_loaded  ? address - mapping->start + mapping->file_offset
                         : is_known ? address
                                    : SP_ADDRESS_OUTSIDE;
    }
    sp_index_destroy(&objects);
}

static void add_call(struct reader *reader, uint32_t caller, uint32_t callee, uint64_t count)
{
    uint32_t place = sp_index_intern(&reader->call_places, (uint64_t)caller << 32 | callee,
                                     (uint32_t)reader->calls.count);
    if (place == reader->calls.count)
        SP_ARRAY_PUSH(&reader->calls, (struct call){caller, callee, 0});
    sp_count_add_to(&reader->calls.items[place].count, count);
}

static void add_sample(struct reader *reader, const SpPprof__Sample *sample)
{
    if (sample->n_values != reader->message->n_value_types)
        fail(reader, "a sample does not have one value of each type");
    else if (sample->values[reader->value] < 0)
        fail(reader, "a sample is negative, as in a difference of two profiles");
    if (reader->failure || !sample->values[reader->value])
        return;
    uint64_t count =
        SP_MAX(sp_count_scale((uint64_t)sample->values[reader->value], 1, reader->divisor), 1);
    sp_count_add_to(&reader->recording->sample_count, count);
    uint32_t inner = SP_NONE;
    for (size_t frame = 0; frame < sample->n_location_ids; frame++) {
        uint32_t location = number_of(reader, &reader->locations, sample->location_ids[frame],
                                      "a sample names a location that is not in the table");
        if (reader->failure)
            return;
        if (frame)
            add_call(reader, location, inner, count);
        else
            sp_count_add_to(&reader->places[location].count, count);
        inner = location;
    }
}

/* Names */

static const SpPprof__Function *function_of(struct reader *reader, const SpPprof__Line *line)
{
    static const SpPprof__Function unknown;
    uint32_t number = line->function_id
                          ? number_of(reader, &reader->functions, line->function_id,
                                      "a location names a function that is not in the table")
                          : SP_NONE;
    return number == SP_NONE ? &unknown : reader->message->functions[number];
}

static const char *name_of(struct reader *reader, const SpPprof__Line *line)
{
    const SpPprof__Function *function = function_of(reader, line);
    const char *symbol = string_at(reader, function->symbol_text);
    return *symbol ? symbol : string_at(reader, function->name_text);
}

/* Of the function that was called to get to LOCATION; "" if unknown. */
static const char *outermost_name(struct reader *reader, const SpPprof__Location *location)
{
    return location->n_lines ? name_of(reader, location->lines[location->n_lines - 1]) : "";
}

static struct sp_source_position position_of(struct reader *reader, const SpPprof__Line *line)
{
    int64_t first_line = function_of(reader, line)->first_line;
    reader->lacks_first_lines |= first_line <= 0;
    bool is_known =
        first_line > 0 && line->number >= first_line && line->number - first_line <= UINT16_MAX;
    return (struct sp_source_position){is_known ? (int32_t)(line->number - first_line) : 0, 0};
}

/* Adds an inline tree with the one line of a location; null if that has no names. */
static struct sp_line_count *add_line(struct reader *reader, uint32_t number)
{
    uint64_t count = reader->places[number].count;
    const SpPprof__Location *location = reader->message->locations[number];
    if (location->n_lines > SP_MAX_INLINE_DEPTH)
        fail(reader, "functions are inlined too deeply");
    if (!*outermost_name(reader, location))
        return NULL;
    struct sp_object *object = &reader->recording->objects.items[reader->places[number].object];
    struct sp_line_instance *node = NULL;
    struct sp_source_position position = {0};
    for (size_t depth = location->n_lines; depth--;) {
        const SpPprof__Line *line = location->lines[depth];
        const char *name = name_of(reader, line);
        if (node && !*name)
            break;
        const char *file = string_at(reader, function_of(reader, line)->file_text);
        node = node ? SP_ARRAY_ADD(&node->inlinees) : SP_ARRAY_ADD(&object->lines.functions);
        *node = (struct sp_line_instance){
            .name = name, .file = *file ? file : NULL, .site = position, .total_count = count};
        position = position_of(reader, line);
    }
    if (!node)
        return NULL;
    SP_ARRAY_PUSH(&node->lines, (struct sp_line_count){.position = position, .count = count});
    return node->lines.items;
}

/* The model */

static void store_sample(struct reader *reader, uint32_t number)
{
    struct place *place = &reader->places[number];
    if (place->address != SP_ADDRESS_OUTSIDE)
        SP_ARRAY_PUSH(&reader->recording->objects.items[place->object].addresses.samples,
                      (struct sp_sample){place->address, place->count});
    place->line = add_line(reader, number);
}

/* Some writers give a caller's return address and some the byte before it.  The byte before either
 * is in the call. */
static void store_call(struct reader *reader, const struct call *call)
{
    struct place *caller = &reader->places[call->caller];
    const struct place *callee = &reader->places[call->callee];
    struct sp_branch branch = {.from = caller->address - 1, .count = call->count};
    branch.to = callee->object == caller->object ? callee->address : SP_ADDRESS_OUTSIDE;
    if (caller->address != SP_ADDRESS_OUTSIDE)
        SP_ARRAY_PUSH(&reader->recording->objects.items[caller->object].addresses.callers, branch);
    /* One tree serves all its calls, each of which may take just a byte of the file. */
    if (!caller->line)
        caller->line = add_line(reader, call->caller);
    const char *target = outermost_name(reader, reader->message->locations[call->callee]);
    if (caller->line && *target)
        SP_ARRAY_PUSH(&caller->line->targets, (struct sp_line_target){target, call->count});
}

static void drop_empty_objects(struct sp_recording *recording)
{
    size_t kept = 0;
    for (size_t number = 0; number < recording->objects.count; number++)
        if (sp_object_levels(&recording->objects.items[number]))
            recording->objects.items[kept++] = recording->objects.items[number];
    recording->objects.count = kept;
}

static bool read_message(struct reader *reader, struct sp_error *error)
{
    const SpPprof__Profile *message = reader->message;
    if (!choose_value(reader, error) && !reader->failure)
        return false;
    if (message->start_nanoseconds > 0)
        reader->recording->time = sp_count_add((uint64_t)message->start_nanoseconds,
                                               (uint64_t)SP_MAX(message->duration_nanoseconds, 0)) /
                                  NANOSECONDS;
    index_tables(reader);
    find_places(reader);
    for (size_t number = 0; number < message->n_samples && !reader->failure; number++)
        add_sample(reader, message->samples[number]);
    for (uint32_t number = 0; number < message->n_locations && !reader->failure; number++)
        if (reader->places[number].count)
            store_sample(reader, number);
    for (size_t number = 0; number < reader->calls.count && !reader->failure; number++)
        store_call(reader, &reader->calls.items[number]);
    drop_empty_objects(reader->recording);
    if (reader->failure)
        return SP_FAIL(error, "%s: in this pprof file, %s; " REMEDY, reader->input->name,
                       reader->failure);
    if (reader->lacks_first_lines && !(sp_recording_levels(reader->recording) & SP_LEVEL_ADDRESSES))
        sp_notes_add(reader->input->notes,
                     "%s: it has no addresses, and does not say where some functions start, so "
                     "their samples are not told apart by line",
                     reader->input->name);
    return true;
}

bool sp_pprof_add_stacks(const SpPprof__Profile *message, const struct sp_input *input,
                         struct sp_profile *profile, struct sp_error *error)
{
    struct reader reader = {
        .message = message,
        .input = input,
        .profile = profile,
        .recording = sp_profile_add_recording(profile, "pprof", SP_COUNTS_SAMPLED),
        .strings = SP_ALLOCATE(const char *, message->n_strings),
        .places = SP_ALLOCATE(struct place, message->n_locations),
        .name_bytes_left = FREE_NAME_BYTES + sp_count_multiply(input->size, NAME_BYTES_PER_BYTE),
    };
    bool is_read = read_message(&reader, error);
    free((void *)reader.strings);
    free(reader.places);
    sp_index_destroy(&reader.mappings);
    sp_index_destroy(&reader.locations);
    sp_index_destroy(&reader.functions);
    sp_index_destroy(&reader.call_places);
    sp_names_destroy(&reader.objects);
    SP_ARRAY_DESTROY(&reader.calls);
    return is_read;
}
