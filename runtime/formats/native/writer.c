/* Writes our own format in one walk over the model, which feeds all sections at once.  Whatever a
 * compile would otherwise have to compute from the whole profile is computed here. */
#include "base/count.h"
#include "base/memory.h"
#include "formats/gcov/afdo.h"
#include "formats/native/native.h"
#include "formats/native/pages.h"
#include "formats/native/reader.h"
#include "profile/codec.h"
#include "profile/flatten.h"
#include "profile/paths.h"
#include "profile/weight.h"
#include "symbol/names.h"

enum {
    PAGE_SIZE = 4096, /* unpacks in some tens of microseconds */
    SMALL_FILE_PAGE_SIZE = 65536,
    INDEX_PAGE_SIZE = 512, /* is searched from its start */
    HOT_FUNCTION_LIMIT = 2048,
    MILLION = 1000000,
    PERMILLE = 1000,
};

struct index_entry {
    uint32_t key;
    uint32_t number;
};

struct writer {
    struct sp_section_writer sections[SP_SECTION_KIND_COUNT];
    struct sp_buffer summary;
    struct sp_buffer record;
    struct sp_buffer flags;
    SP_ARRAY(struct index_entry) index;
    struct sp_arena arena;
    bool is_index_only;
    uint32_t object_count;
    uint32_t function_count;
    uint32_t line_function_count;
    uint32_t symbol_count;
};

static void add_record(struct writer *writer, enum sp_section_kind kind, uint32_t key)
{
    sp_section_add(&writer->sections[kind], key, &writer->record);
}

static void add_to_index(struct writer *writer, uint32_t kind, uint64_t hash, uint32_t number)
{
    SP_ARRAY_PUSH(&writer->index, (struct index_entry){sp_native_index_key(kind, hash), number});
}

static void write_function(struct writer *writer, const struct sp_function *function,
                           uint64_t unit_id)
{
    uint32_t number = writer->function_count++;
    const char *name = function->shape.name;
    if (!writer->is_index_only) {
        sp_function_encode(&writer->record, function, unit_id);
        add_record(writer, SP_SECTION_FUNCTIONS, number);
    }
    sp_buffer_u8(&writer->flags,
                 (uint8_t)(function->flags | (function->context_count ? SP_STORE_SAMPLED : 0)));
    add_to_index(writer, SP_INDEX_FUNCTIONS + SP_KEY_PLAIN_NAME, sp_symbol_plain_hash(name),
                 number);
    add_to_index(writer, SP_INDEX_FUNCTIONS + SP_KEY_BASE_NAME, sp_symbol_base_hash(name), number);
    add_to_index(writer, SP_INDEX_FUNCTIONS + SP_KEY_BODY, function->body_hash, number);
}

static void write_units(struct writer *writer, const struct sp_object *object)
{
    sp_buffer_uleb(&writer->summary, object->units.count);
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        sp_buffer_string(&writer->summary, unit->path);
        sp_buffer_u64(&writer->summary, unit->id);
        sp_buffer_uleb(&writer->summary, unit->fingerprint_version);
        sp_buffer_uleb(&writer->summary, unit->function_count);
        for (uint32_t function = 0; function < unit->function_count; function++)
            write_function(writer, &unit->functions[function], unit->id);
    }
}

static void index_instance(struct writer *writer, const struct sp_line_instance *instance,
                           uint32_t tree)
{
    const char *name = sp_line_leaf_name(instance->name, &writer->arena);
    add_to_index(writer, SP_INDEX_LINES + SP_LINE_KEY_PLAIN_NAME, sp_symbol_plain_hash(name), tree);
    add_to_index(writer, SP_INDEX_LINES + SP_LINE_KEY_BASE_NAME, sp_symbol_base_hash(name), tree);
    for (size_t number = 0; number < instance->lines.count; number++) {
        const struct sp_line_count *line = &instance->lines.items[number];
        for (size_t target = 0; target < line->targets.count; target++)
            add_to_index(writer, SP_INDEX_LINES + SP_LINE_KEY_TARGET,
                         sp_symbol_plain_hash(line->targets.items[target].name), tree);
    }
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        index_instance(writer, &instance->inlinees.items[inlinee], tree);
}

static void write_lines(struct writer *writer, const struct sp_line_profile *lines)
{
    sp_buffer_uleb(&writer->summary, lines->flags);
    sp_buffer_uleb(&writer->summary, lines->functions.count);
    for (size_t place = 0; place < lines->functions.count; place++) {
        uint32_t number = writer->line_function_count++;
        index_instance(writer, &lines->functions.items[place], number);
        if (writer->is_index_only)
            continue;
        sp_line_instance_encode(&writer->record, &lines->functions.items[place]);
        add_record(writer, SP_SECTION_LINES, number);
    }
}

static void write_symbols(struct writer *writer, const struct sp_object *object)
{
    sp_buffer_uleb(&writer->summary, object->symbols.count);
    for (size_t place = 0; place < object->symbols.count; place++) {
        uint32_t number = writer->symbol_count++;
        const char *name = object->symbols.items[place];
        sp_buffer_string(&writer->record, name);
        add_record(writer, SP_SECTION_SYMBOLS, number);
        add_to_index(writer, SP_INDEX_SYMBOLS, sp_symbol_plain_hash(name), number);
    }
}

/* Comes before the object's units, whose functions it numbers in advance. */
static void write_hot_functions(struct writer *writer, const struct sp_object *object)
{
    struct sp_work_list list = {0};
    sp_work_list_add(&list, object, SP_LEVELS_SOURCE);
    sp_work_list_sort(&list);
    sp_buffer_uleb(&writer->summary, list.functions.count);
    size_t count = SP_MIN(list.functions.count, HOT_FUNCTION_LIMIT);
    sp_buffer_uleb(&writer->record, count);
    for (size_t rank = 0; rank < count; rank++) {
        const struct sp_function_work *function = &list.functions.items[rank];
        bool has_probes = function->number != SP_NONE;
        sp_buffer_uleb(&writer->record,
                       has_probes ? (uint64_t)writer->function_count + function->number + 1 : 0);
        sp_buffer_string(&writer->record, sp_line_leaf_name(function->name, &writer->arena));
        sp_buffer_string(&writer->record, function->file);
        sp_buffer_uleb(&writer->record, function->work);
    }
    add_record(writer, SP_SECTION_HOT_FUNCTIONS, writer->object_count);
    SP_ARRAY_DESTROY(&list.functions);
}

/* Every thousandth, which is the unit of GCC's parameter, and then ever closer to the whole. */
static uint32_t next_cutoff(uint32_t cutoff)
{
    uint32_t rest = MILLION - cutoff;
    return rest > PERMILLE ? cutoff + PERMILLE : MILLION - rest / 10;
}

static void write_hot_counts(struct writer *writer, const struct sp_object *object)
{
    struct sp_histogram histogram = {0};
    sp_histogram_fill(&histogram, object);
    sp_buffer_uleb(&writer->summary, histogram.work);
    sp_buffer_uleb(&writer->summary, histogram.bins.count ? histogram.bins.items[0].count : 0);
    struct sp_histogram_walk walk = {0};
    uint32_t step_count = 0;
    for (uint32_t cutoff = 0; cutoff < MILLION; cutoff = next_cutoff(cutoff)) {
        size_t bins_before = walk.bin_count;
        sp_histogram_advance(&histogram, &walk, next_cutoff(cutoff), MILLION);
        if (walk.bin_count == bins_before)
            continue;
        sp_buffer_uleb(&writer->record, cutoff);
        sp_buffer_uleb(&writer->record, walk.least_count);
        step_count++;
    }
    sp_buffer_uleb(&writer->summary, step_count);
    sp_buffer_bytes(&writer->summary, writer->record.bytes, writer->record.size);
    writer->record.size = 0;
    SP_ARRAY_DESTROY(&histogram.bins);
}

static void write_object(struct writer *writer, const struct sp_object *object)
{
    sp_buffer_string(&writer->summary, object->name);
    sp_buffer_string(&writer->summary, object->build_id);
    write_hot_functions(writer, object);
    write_hot_counts(writer, object);
    write_lines(writer, &object->lines);
    write_symbols(writer, object);
    write_units(writer, object);
    if (!writer->is_index_only)
        sp_machine_counts_encode(&writer->record, object);
    add_record(writer, SP_SECTION_MACHINE, writer->object_count++);
}

static int compare_index_entries(const void *left_item, const void *right_item)
{
    const struct index_entry *left = left_item;
    const struct index_entry *right = right_item;
    int order = SP_COMPARE(left->key, right->key);
    return order ? order : SP_COMPARE(left->number, right->number);
}

static void write_index(struct writer *writer)
{
    SP_ARRAY_COMBINE(&writer->index, compare_index_entries, NULL);
    for (size_t place = 0; place < writer->index.count; place++) {
        const struct index_entry *entry = &writer->index.items[place];
        sp_buffer_uleb(&writer->record,
                       entry->number - (writer->record.size ? entry[-1].number : 0));
        if (place + 1 == writer->index.count || entry[1].key != entry->key)
            add_record(writer, SP_SECTION_INDEX, entry->key);
    }
}

static void write_flags(struct writer *writer)
{
    for (size_t first = 0; first < writer->flags.size; first += SP_FLAGS_PER_RECORD) {
        sp_buffer_bytes(&writer->record, writer->flags.bytes + first,
                        SP_MIN(writer->flags.size - first, SP_FLAGS_PER_RECORD));
        add_record(writer, SP_SECTION_FUNCTION_FLAGS, (uint32_t)(first / SP_FLAGS_PER_RECORD));
    }
}

static void write_stock_part(struct sp_buffer *bytes, const struct sp_profile *profile,
                             uint32_t gcov_version)
{
    if (!gcov_version) {
        sp_buffer_u32(bytes, SP_AFDO_MAGIC);
        sp_buffer_u32(bytes, SP_AFDO_DEFAULT_VERSION);
        sp_buffer_u32(bytes, SP_NATIVE_STAMP);
        return;
    }
    struct sp_profile *folded = sp_profile_fold_for_gcc(profile);
    sp_afdo_encode(bytes, &folded->recordings.items[0].objects.items[0].lines, gcov_version,
                   SP_NATIVE_STAMP, NULL);
    sp_profile_free(folded);
}

/* Nothing is compressed without a PACKED_PAGE_SIZE. */
static void write_sections(struct sp_buffer *bytes, const struct sp_profile *profile,
                           size_t packed_page_size, bool is_index_only)
{
    struct writer writer = {.is_index_only = is_index_only};
    for (uint32_t kind = 0; kind < SP_SECTION_KIND_COUNT; kind++) {
        /* Every compile reads the summary, and hashes do not shrink. */
        bool is_plain = kind == SP_SECTION_SUMMARY || kind == SP_SECTION_INDEX;
        writer.sections[kind].kind = kind;
        writer.sections[kind].page_size =
            kind == SP_SECTION_INDEX ? INDEX_PAGE_SIZE : SP_MAX(packed_page_size, PAGE_SIZE);
        writer.sections[kind].is_packed = packed_page_size && !is_plain;
    }
    sp_buffer_uleb(&writer.summary, profile->recordings.count);
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        sp_recording_header_encode(&writer.summary, recording);
        sp_buffer_uleb(&writer.summary, recording->objects.count);
        for (size_t object = 0; object < recording->objects.count; object++)
            write_object(&writer, &recording->objects.items[object]);
    }
    for (size_t number = 0; number < profile->recordings.count; number++)
        sp_recording_trailer_encode(&writer.summary, &profile->recordings.items[number]);
    for (size_t number = 0; number < profile->recordings.count; number++)
        sp_buffer_uleb(&writer.summary, profile->recordings.items[number].lacks_jump_erratum);
    sp_section_add(&writer.sections[SP_SECTION_SUMMARY], 0, &writer.summary);
    write_flags(&writer);
    write_index(&writer);
    sp_container_finish(bytes, writer.sections, SP_SECTION_KIND_COUNT);

    sp_buffer_destroy(&writer.summary);
    sp_buffer_destroy(&writer.record);
    sp_buffer_destroy(&writer.flags);
    SP_ARRAY_DESTROY(&writer.index);
    sp_arena_destroy(&writer.arena);
}

void sp_native_encode(struct sp_buffer *bytes, const struct sp_profile *profile,
                      uint32_t gcov_version)
{
    write_stock_part(bytes, profile, gcov_version);
    write_sections(bytes, profile, gcov_version ? PAGE_SIZE : 0, false);
}

void sp_native_encode_small(struct sp_buffer *bytes, const struct sp_profile *profile,
                            const struct sp_line_profile *stock_lines, uint32_t gcov_version)
{
    sp_afdo_encode(bytes, stock_lines, gcov_version, SP_NATIVE_STAMP, NULL);
    write_sections(bytes, profile, SMALL_FILE_PAGE_SIZE, false);
}

void sp_native_encode_index(struct sp_buffer *bytes, const struct sp_profile *profile)
{
    write_stock_part(bytes, profile, 0);
    write_sections(bytes, profile, 0, true);
}

static bool write_native(const struct sp_output *output, struct sp_buffer *bytes,
                         struct sp_error *error)
{
    uint32_t version = output->gcov_version ? output->gcov_version : SP_AFDO_DEFAULT_VERSION;
    if (!sp_afdo_knows_version(version))
        return SP_FAIL(error, "%s: there is no AutoFDO version %u; choose 1, 2 or 3", output->name,
                       version);
    struct sp_profile *copy = NULL;
    if (!sp_paths_are_hidden(output->profile)) {
        copy = sp_profile_copy(output->profile);
        sp_paths_hide(copy);
    }
    const struct sp_profile *profile = copy ? copy : output->profile;
    sp_native_encode(bytes, profile, version);
    bool fits = !output->size_limit || bytes->size <= output->size_limit ||
                sp_native_fit(bytes, profile, version, output, error);
    sp_profile_free(copy);
    return fits;
}

/* Either end is enough, so that damage at the other is reported as damage. */
static bool probe_native(const uint8_t *bytes, size_t size)
{
    struct sp_cursor header = sp_cursor_make(bytes, size, "");
    uint32_t magic = sp_cursor_u32(&header);
    sp_cursor_u32(&header);
    return (magic == SP_AFDO_MAGIC && sp_cursor_u32(&header) == SP_NATIVE_STAMP) ||
           sp_container_has_footer(bytes, size);
}

const struct sp_format sp_format_native = {
    .name = "staleprof",
    .description = "staleprof's own, which stock GCC reads as AutoFDO",
    .levels = SP_LEVELS_ALL,
    .holds_symbols = true,
    .probe = probe_native,
    .read = sp_native_decode,
    .write = write_native,
};
