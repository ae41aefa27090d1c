/* Reads our own format, lazily for the compiler and whole for the commands.
 *
 * Only the summary is decoded at the start.  A file of another tool is read whole and encoded in
 * memory, so that there is one way of looking things up. */
#include "formats/native/reader.h"

#include <string.h>

#include "base/index.h"
#include "base/memory.h"
#include "base/search.h"
#include "formats/native/native.h"
#include "formats/native/pages.h"
#include "io/compress.h"
#include "profile/codec.h"
#include "symbol/names.h"

/* The least that one item takes. */
enum {
    RECORDING_BYTES = 9,
    OBJECT_BYTES = 10,
    UNIT_BYTES = 11,
    HOT_STEP_BYTES = 2,
    HOT_FUNCTION_BYTES = 4,
};

/* The hot count for shares of the work above CUTOFF millionths, up to the next step. */
struct hot_step {
    uint32_t cutoff;
    uint64_t count;
};

struct recording {
    struct sp_store_recording summary;
    struct sp_recording header; /* without objects */
};

struct object {
    struct sp_store_object summary;
    uint32_t first_symbol;
    uint32_t symbol_count;
    struct hot_step *steps;
    uint32_t step_count;
    struct sp_store_hot_function *hot_functions; /* null until asked for */
    uint32_t hot_function_count;
};

struct sp_store {
    struct sp_file file;
    struct sp_arena own_arena;
    struct sp_arena *arena; /* of the profile, when one is read whole */
    struct sp_container container;
    SP_ARRAY(struct recording) recordings;
    SP_ARRAY(struct object) objects;
    SP_ARRAY(struct sp_store_unit) units;
    uint32_t function_count;
    uint32_t line_function_count;
    uint32_t symbol_count;
    /* What has been decoded, and its place by number. */
    SP_ARRAY(struct sp_function *) functions;
    struct sp_index function_places;
    SP_ARRAY(struct sp_line_instance *) trees;
    struct sp_index tree_places;
    bool is_borrowed; /* all of them are a profile's, each in the place of its number */
};

/* The summary */

/* Reads how many items take the next numbers, and adds that to TOTAL. */
static uint32_t read_run(struct sp_cursor *input, uint32_t *total)
{
    uint32_t count = sp_cursor_index(input, SP_NONE - *total);
    *total += count;
    return count;
}

static void read_unit(struct sp_store *store, struct sp_cursor *input)
{
    struct sp_store_unit *unit = SP_ARRAY_ADD(&store->units);
    unit->object = (uint32_t)store->objects.count - 1;
    unit->path = sp_cursor_string(input);
    unit->id = sp_cursor_u64(input);
    unit->fingerprint_version = sp_cursor_uleb32(input);
    unit->first_function = store->function_count;
    unit->function_count = read_run(input, &store->function_count);
}

static void read_object(struct sp_store *store, struct sp_cursor *input)
{
    struct object *object = SP_ARRAY_ADD(&store->objects);
    struct sp_store_object *summary = &object->summary;
    summary->recording = (uint32_t)store->recordings.count - 1;
    summary->name = sp_cursor_string(input);
    summary->build_id = sp_cursor_string(input);
    summary->sampled_function_count = sp_cursor_uleb32(input);
    summary->work = sp_cursor_uleb(input);
    summary->maximum_count = sp_cursor_uleb(input);
    object->step_count = sp_cursor_list(input, HOT_STEP_BYTES);
    object->steps = SP_ARENA_NEW(store->arena, struct hot_step, object->step_count);
    for (uint32_t step = 0; step < object->step_count; step++) {
        object->steps[step].cutoff = sp_cursor_uleb32(input);
        object->steps[step].count = sp_cursor_uleb(input);
    }
    summary->line_flags = sp_cursor_uleb32(input);
    summary->first_line_function = store->line_function_count;
    summary->line_function_count = read_run(input, &store->line_function_count);
    object->first_symbol = store->symbol_count;
    object->symbol_count = read_run(input, &store->symbol_count);
    summary->first_unit = (uint32_t)store->units.count;
    summary->unit_count = sp_cursor_list(input, UNIT_BYTES);
    summary->has_symbol_list = object->symbol_count || summary->unit_count;
    for (uint32_t unit = 0; unit < summary->unit_count && !input->failure; unit++)
        read_unit(store, input);
}

static void read_recording(struct sp_store *store, struct sp_cursor *input)
{
    struct recording *recording = SP_ARRAY_ADD(&store->recordings);
    sp_recording_header_decode(input, &recording->header);
    recording->summary = (struct sp_store_recording){
        .method = recording->header.method,
        .source = recording->header.source,
        .sample_count = recording->header.sample_count,
        .time = recording->header.time,
        .weight = recording->header.weight,
        .first_object = (uint32_t)store->objects.count,
        .object_count = sp_cursor_list(input, OBJECT_BYTES),
    };
    for (uint32_t object = 0; object < recording->summary.object_count && !input->failure; object++)
        read_object(store, input);
}

static void read_processors(struct sp_store *store, struct sp_cursor *input)
{
    for (size_t number = 0; number < store->recordings.count; number++) {
        struct recording *recording = &store->recordings.items[number];
        recording->header.lacks_jump_erratum = sp_cursor_index(input, 2);
        recording->summary.lacks_jump_erratum = recording->header.lacks_jump_erratum;
    }
}

static bool read_summary(struct sp_store *store, const uint8_t *bytes, size_t size,
                         const char *name, struct sp_error *error)
{
    struct sp_container *container = &store->container;
    if (!sp_container_open(container, bytes, size, sp_arena_string(&store->own_arena, name),
                           SP_SECTION_KIND_COUNT, store->arena, error))
        return false;
    struct sp_cursor input = sp_container_find(container, SP_SECTION_SUMMARY, 0);
    for (uint32_t left = sp_cursor_list(&input, RECORDING_BYTES); left && !input.failure; left--)
        read_recording(store, &input);
    bool has_trailers = sp_cursor_left(&input);
    for (size_t number = 0; has_trailers && number < store->recordings.count; number++)
        sp_recording_trailer_decode(&input, &store->recordings.items[number].header, store->arena);
    if (sp_cursor_left(&input))
        read_processors(store, &input);
    sp_container_accept(container, &input);
    return sp_container_check(container, error);
}

/* Opening */

static bool refuse_machine_level(const char *path, struct sp_error *error)
{
    return SP_FAIL(error,
                   "%s: the profile counts machine code, not source; convert it first, with the "
                   "binary that was profiled: staleprof convert %s --binary=BINARY -o profile.afdo",
                   path, path);
}

/* Replaces the store's file, which is in FORMAT, by the same counts in our own. */
static bool translate(struct sp_store *store, const struct sp_format *format, const char *path,
                      struct sp_error *error)
{
    if (!(format->levels & SP_LEVELS_SOURCE))
        return refuse_machine_level(path, error);
    struct sp_input input = {.bytes = store->file.bytes,
                             .size = store->file.size,
                             .name = path,
                             .packed_size = store->file.packed_size};
    struct sp_profile *profile = sp_format_read(format, &input, error);
    if (!profile)
        return false;
    sp_file_close(&store->file);
    struct sp_buffer encoded = {0};
    sp_native_encode(&encoded, profile, 0);
    store->file = (struct sp_file){.bytes = encoded.bytes, .size = encoded.size};
    sp_profile_free(profile);
    return true;
}

static bool load(struct sp_store *store, const char *path, struct sp_error *error)
{
    struct sp_file *file = &store->file;
    if (sp_format_is_perf_data(file->bytes, file->size))
        return refuse_machine_level(path, error);
    const struct sp_format *format = sp_format_detect(file->bytes, file->size);
    if (!format)
        return sp_format_refuse(file->bytes, file->size, path, error);
    if (format != &sp_format_native && !translate(store, format, path, error))
        return false;
    if (!read_summary(store, file->bytes, file->size, path, error))
        return false;
    return store->units.count || store->line_function_count || refuse_machine_level(path, error);
}

struct sp_store *sp_store_adopt(struct sp_file file, const char *name, struct sp_error *error)
{
    struct sp_store *store = SP_ALLOCATE(struct sp_store, 1);
    store->arena = &store->own_arena;
    store->file = file;
    if (load(store, name, error))
        return store;
    sp_store_close(store);
    return NULL;
}

struct sp_store *sp_store_open(const char *path, struct sp_error *error)
{
    struct sp_file file;
    return sp_gzip_open(&file, path, error) ? sp_store_adopt(file, path, error) : NULL;
}

/* Enters the functions and trees of OBJECT as if they had been decoded. */
static void borrow(struct sp_store *store, const struct sp_object *object)
{
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        for (uint32_t function = 0; function < unit->function_count; function++)
            SP_ARRAY_PUSH(&store->functions, &unit->functions[function]);
    }
    for (size_t tree = 0; tree < object->lines.functions.count; tree++)
        SP_ARRAY_PUSH(&store->trees, &object->lines.functions.items[tree]);
}

struct sp_store *sp_store_from_profile(const struct sp_profile *profile, const char *name,
                                       struct sp_error *error)
{
    struct sp_buffer index = {0};
    sp_native_encode_index(&index, profile);
    struct sp_store *store =
        sp_store_adopt((struct sp_file){.bytes = index.bytes, .size = index.size}, name, error);
    for (size_t number = 0; store && number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        store->is_borrowed = true;
        for (size_t object = 0; object < recording->objects.count; object++)
            borrow(store, &recording->objects.items[object]);
    }
    return store;
}

void sp_store_close(struct sp_store *store)
{
    if (!store)
        return;
    for (size_t recording = 0; recording < store->recordings.count; recording++)
        SP_ARRAY_DESTROY(&store->recordings.items[recording].header.facts);
    for (size_t tree = 0; !store->is_borrowed && tree < store->trees.count; tree++)
        sp_line_instance_destroy(store->trees.items[tree]);
    SP_ARRAY_DESTROY(&store->recordings);
    SP_ARRAY_DESTROY(&store->objects);
    SP_ARRAY_DESTROY(&store->units);
    SP_ARRAY_DESTROY(&store->functions);
    SP_ARRAY_DESTROY(&store->trees);
    sp_index_destroy(&store->function_places);
    sp_index_destroy(&store->tree_places);
    sp_container_close(&store->container);
    sp_arena_destroy(&store->own_arena);
    sp_file_close(&store->file);
    free(store);
}

bool sp_store_check(const struct sp_store *store, struct sp_error *error)
{
    return sp_container_check(&store->container, error);
}

/* Lookups */

uint64_t sp_store_content_hash(const struct sp_store *store)
{
    return store->container.checksum;
}

uint32_t sp_store_recording_count(const struct sp_store *store)
{
    return (uint32_t)store->recordings.count;
}

const struct sp_store_recording *sp_store_recording(const struct sp_store *store,
                                                    uint32_t recording)
{
    return &store->recordings.items[recording].summary;
}

const struct sp_store_object *sp_store_object(const struct sp_store *store, uint32_t object)
{
    return &store->objects.items[object].summary;
}

const struct sp_store_unit *sp_store_unit(const struct sp_store *store, uint32_t unit)
{
    return &store->units.items[unit];
}

uint64_t sp_store_hot_count(const struct sp_store *store, uint32_t object, uint32_t millionths)
{
    const struct object *entry = &store->objects.items[object];
    uint64_t count = entry->summary.maximum_count;
    for (uint32_t step = 0; step < entry->step_count && entry->steps[step].cutoff < millionths;
         step++)
        count = entry->steps[step].count;
    return count;
}

static void read_hot_functions(struct sp_store *store, uint32_t number)
{
    struct object *object = &store->objects.items[number];
    struct sp_cursor input = sp_container_find(&store->container, SP_SECTION_HOT_FUNCTIONS, number);
    uint32_t count = sp_cursor_list(&input, HOT_FUNCTION_BYTES);
    object->hot_functions = SP_ARENA_NEW(store->arena, struct sp_store_hot_function, count);
    for (uint32_t rank = 0; rank < count; rank++) {
        struct sp_store_hot_function *function = &object->hot_functions[rank];
        uint32_t stored = sp_cursor_index(&input, (uint64_t)store->function_count + 1);
        function->number = stored ? stored - 1 : SP_NONE;
        function->name = sp_cursor_string(&input);
        function->file = sp_cursor_string(&input);
        function->work = sp_cursor_uleb(&input);
    }
    object->hot_function_count = sp_container_accept(&store->container, &input) ? count : 0;
}

const struct sp_store_hot_function *sp_store_hot_functions(struct sp_store *store, uint32_t object,
                                                           uint32_t *count)
{
    if (!store->objects.items[object].hot_functions)
        read_hot_functions(store, object);
    *count = store->objects.items[object].hot_function_count;
    return store->objects.items[object].hot_functions;
}

/* The numbers that the index lists, which must be below LIMIT. */
static struct sp_store_numbers find_numbers(struct sp_store *store, uint32_t kind, uint64_t hash,
                                            uint32_t limit)
{
    struct sp_cursor input =
        sp_container_find(&store->container, SP_SECTION_INDEX, sp_native_index_key(kind, hash));
    uint32_t *numbers = SP_ARENA_NEW(store->arena, uint32_t, input.size);
    uint32_t count = 0;
    for (uint32_t number = 0; sp_cursor_left(&input); numbers[count++] = number)
        number += sp_cursor_index(&input, limit - number);
    return (struct sp_store_numbers){numbers,
                                     sp_container_accept(&store->container, &input) ? count : 0};
}

struct sp_store_numbers sp_store_find(struct sp_store *store, enum sp_store_key key, uint64_t hash)
{
    return find_numbers(store, SP_INDEX_FUNCTIONS + key, hash, store->function_count);
}

struct sp_store_numbers sp_store_find_lines(struct sp_store *store, enum sp_store_line_key key,
                                            uint64_t hash)
{
    return find_numbers(store, SP_INDEX_LINES + key, hash, store->line_function_count);
}

uint32_t sp_store_unit_of(const struct sp_store *store, uint32_t function)
{
    size_t after =
        SP_SEARCH_AFTER(store->units.items, store->units.count, first_function, function);
    return after ? (uint32_t)after - 1 : 0;
}

uint32_t sp_store_function_flags(struct sp_store *store, uint32_t function)
{
    struct sp_cursor input = sp_container_find(&store->container, SP_SECTION_FUNCTION_FLAGS,
                                               function / SP_FLAGS_PER_RECORD);
    sp_cursor_seek(&input, function % SP_FLAGS_PER_RECORD);
    uint32_t flags = sp_cursor_u8(&input);
    sp_container_accept(&store->container, &input);
    return flags;
}

static bool read_function(struct sp_store *store, uint32_t number, struct sp_function *function)
{
    struct sp_cursor input = sp_container_find(&store->container, SP_SECTION_FUNCTIONS, number);
    uint64_t unit_id = store->units.items[sp_store_unit_of(store, number)].id;
    sp_function_decode(&input, function, unit_id, store->arena);
    return sp_container_accept(&store->container, &input);
}

const struct sp_function *sp_store_function(struct sp_store *store, uint32_t function)
{
    uint32_t place =
        store->is_borrowed ? function : sp_index_find(&store->function_places, function);
    if (place != SP_NONE)
        return store->functions.items[place];
    struct sp_function *decoded = SP_ARENA_NEW(store->arena, struct sp_function, 1);
    if (!read_function(store, function, decoded))
        return NULL;
    sp_index_set(&store->function_places, function, (uint32_t)store->functions.count);
    SP_ARRAY_PUSH(&store->functions, decoded);
    return decoded;
}

static bool read_tree(struct sp_store *store, uint32_t number, struct sp_line_instance *tree)
{
    struct sp_cursor input = sp_container_find(&store->container, SP_SECTION_LINES, number);
    sp_line_instance_decode(&input, tree);
    if (sp_container_accept(&store->container, &input))
        return true;
    sp_line_instance_destroy(tree);
    return false;
}

const struct sp_line_instance *sp_store_line_function(struct sp_store *store, uint32_t number)
{
    uint32_t place = store->is_borrowed ? number : sp_index_find(&store->tree_places, number);
    if (place != SP_NONE)
        return store->trees.items[place];
    struct sp_line_instance *tree = SP_ARENA_NEW(store->arena, struct sp_line_instance, 1);
    if (!read_tree(store, number, tree))
        return NULL;
    sp_index_set(&store->tree_places, number, (uint32_t)store->trees.count);
    SP_ARRAY_PUSH(&store->trees, tree);
    return tree;
}

static void read_lines(struct sp_store *store, const struct sp_store_object *object,
                       struct sp_line_profile *lines)
{
    lines->flags = object->line_flags;
    for (uint32_t place = 0; place < object->line_function_count; place++) {
        if (!read_tree(store, object->first_line_function + place,
                       SP_ARRAY_ADD(&lines->functions))) {
            sp_line_profile_destroy(lines);
            return;
        }
    }
}

/* Null if it is damaged. */
static const char *read_symbol(struct sp_store *store, uint32_t number)
{
    struct sp_cursor input = sp_container_find(&store->container, SP_SECTION_SYMBOLS, number);
    const char *symbol = sp_cursor_string(&input);
    return sp_container_accept(&store->container, &input) ? symbol : NULL;
}

bool sp_store_lists_symbol(struct sp_store *store, uint32_t object, const char *name)
{
    const struct object *entry = &store->objects.items[object];
    uint64_t hash = sp_symbol_plain_hash(name);
    struct sp_store_numbers found =
        find_numbers(store, SP_INDEX_SYMBOLS, hash, store->symbol_count);
    for (uint32_t place = 0; place < found.count; place++) {
        if (found.items[place] - entry->first_symbol >= entry->symbol_count)
            continue;
        const char *symbol = read_symbol(store, found.items[place]);
        if (symbol && sp_symbol_plain_hash(symbol) == hash)
            return true;
    }
    return false;
}

/* Reading it whole.  Arrays grow as records are found, since declared counts may be false. */

static void fill_unit(struct sp_store *store, const struct sp_store_unit *stored,
                      struct sp_unit *unit)
{
    SP_ARRAY(struct sp_function) functions = {0};
    for (uint32_t place = 0; place < stored->function_count; place++)
        if (!read_function(store, stored->first_function + place, SP_ARRAY_ADD(&functions)))
            break;
    *unit = (struct sp_unit){
        .path = stored->path,
        .id = stored->id,
        .fingerprint_version = stored->fingerprint_version,
        .functions =
            SP_ARENA_COPY(store->arena, struct sp_function, functions.items, functions.count),
        .function_count = (uint32_t)functions.count,
    };
    SP_ARRAY_DESTROY(&functions);
}

static void fill_object(struct sp_store *store, uint32_t number, struct sp_object *object)
{
    const struct object *entry = &store->objects.items[number];
    const struct sp_store_object *summary = &entry->summary;
    object->name = summary->name;
    object->build_id = summary->build_id;
    for (uint32_t place = 0; place < entry->symbol_count; place++) {
        const char *symbol = read_symbol(store, entry->first_symbol + place);
        if (!symbol)
            break;
        SP_ARRAY_PUSH(&object->symbols, symbol);
    }
    for (uint32_t place = 0; place < summary->unit_count; place++)
        fill_unit(store, &store->units.items[summary->first_unit + place],
                  SP_ARRAY_ADD(&object->units));
    read_lines(store, summary, &object->lines);
    struct sp_cursor input = sp_container_find(&store->container, SP_SECTION_MACHINE, number);
    sp_machine_counts_decode(&input, object);
    sp_container_accept(&store->container, &input);
}

static void fill_profile(struct sp_store *store, struct sp_profile *profile)
{
    sp_container_verify(&store->container);
    for (size_t number = 0; number < store->recordings.count; number++) {
        struct recording *stored = &store->recordings.items[number];
        struct sp_recording *recording = SP_ARRAY_ADD(&profile->recordings);
        *recording = stored->header;
        stored->header = (struct sp_recording){0};
        for (uint32_t place = 0;
             place < stored->summary.object_count && !store->container.file.failure; place++)
            fill_object(store, stored->summary.first_object + place,
                        SP_ARRAY_ADD(&recording->objects));
    }
}

bool sp_native_decode(const struct sp_input *input, struct sp_profile *profile,
                      struct sp_error *error)
{
    struct sp_store *store = SP_ALLOCATE(struct sp_store, 1);
    store->arena = &profile->arena;
    bool is_read = read_summary(store, input->bytes, input->size, input->name, error);
    if (is_read) {
        fill_profile(store, profile);
        is_read = sp_store_check(store, error);
    }
    sp_store_close(store);
    return is_read;
}
