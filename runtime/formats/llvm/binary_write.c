/* Writing LLVM's binary sample profiles, uncompressed, so that any build of LLVM reads them. */
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/names.h"
#include "formats/llvm/llvm.h"
#include "profile/weight.h"

/* In the order of LLVM's own table, in which each section needs only those before it. */
enum place {
    SUMMARY,
    NAMES,
    CONTEXTS,
    OFFSETS,
    PROFILES,
    SYMBOLS,
    METADATA,
    PLACE_COUNT
};

static const enum sp_llvm_section section_types[PLACE_COUNT] = {
    SP_LLVM_SUMMARY,  SP_LLVM_NAMES,   SP_LLVM_CONTEXTS, SP_LLVM_OFFSETS,
    SP_LLVM_PROFILES, SP_LLVM_SYMBOLS, SP_LLVM_METADATA,
};

struct frame {
    uint32_t name;
    struct sp_source_position site;
};

struct function {
    const struct sp_line_instance *instance;
    SP_ARRAY(struct frame) frames; /* outermost first; only in a profile of contexts */
};

struct writer {
    const struct sp_object *object;
    struct sp_buffer sections[PLACE_COUNT];
    uint32_t flags[PLACE_COUNT];
    struct sp_names names;
    struct sp_arena arena;
    uint64_t line_count;
    bool has_contexts;
};

static void write_name(struct writer *writer, struct sp_buffer *bytes, const char *name)
{
    sp_buffer_uleb(bytes, sp_names_intern(&writer->names, name));
}

static void write_position(struct sp_buffer *bytes, struct sp_source_position position)
{
    sp_buffer_uleb(bytes, sp_llvm_stored_offset(position));
    sp_buffer_uleb(bytes, position.discriminator);
}

/* Splits "[main:3 @ f]".  A name without brackets is a context of one frame. */
static void parse_context(struct writer *writer, struct function *function)
{
    static const char separator[] = " @ ";
    const char *text = function->instance->name;
    struct sp_substring rest = {text, text + strlen(text)};
    if (*text == '[' && rest.end[-1] == ']')
        rest = (struct sp_substring){rest.at + 1, rest.end - 1};
    for (bool is_caller = true; is_caller;) {
        struct sp_substring name = rest;
        struct frame *frame = SP_ARRAY_ADD(&function->frames);
        is_caller = sp_substring_pass(&rest, separator);
        if (is_caller) {
            name.end = rest.at - strlen(separator);
            const char *colon = memrchr(name.at, ':', sp_substring_size(name));
            if (colon &&
                sp_llvm_take_position(&(struct sp_substring){colon + 1, name.end}, &frame->site))
                name.end = colon;
        }
        frame->name = sp_names_intern(&writer->names, sp_substring_copy(name, &writer->arena));
    }
}

/* LLVM loads a context with those below it, and needs them to follow it in the table of offsets. */
static int compare_contexts(const void *left_item, const void *right_item)
{
    const struct function *left = left_item;
    const struct function *right = right_item;
    for (size_t number = 0; number < SP_MIN(left->frames.count, right->frames.count); number++) {
        const struct frame *ours = &left->frames.items[number];
        const struct frame *theirs = &right->frames.items[number];
        int order = SP_COMPARE(ours->name, theirs->name);
        if (!order)
            order = sp_compare_positions(ours->site, theirs->site);
        if (order)
            return order;
    }
    int order = SP_COMPARE(left->frames.count, right->frames.count);
    return order ? order : SP_COMPARE(left->instance, right->instance);
}

static void write_body(struct writer *writer, const struct sp_line_instance *instance)
{
    struct sp_buffer *bytes = &writer->sections[PROFILES];
    sp_buffer_uleb(bytes, instance->total_count);
    sp_buffer_uleb(bytes, instance->lines.count);
    writer->line_count += instance->lines.count;
    for (size_t number = 0; number < instance->lines.count; number++) {
        const struct sp_line_count *line = &instance->lines.items[number];
        write_position(bytes, line->position);
        sp_buffer_uleb(bytes, line->count);
        sp_buffer_uleb(bytes, line->targets.count);
        for (size_t target = 0; target < line->targets.count; target++) {
            write_name(writer, bytes, line->targets.items[target].name);
            sp_buffer_uleb(bytes, line->targets.items[target].count);
        }
    }
    if (instance->attributes)
        writer->flags[METADATA] |= SP_LLVM_METADATA_ATTRIBUTES;
    sp_buffer_uleb(bytes, instance->inlinees.count);
    for (size_t number = 0; number < instance->inlinees.count; number++) {
        const struct sp_line_instance *inlinee = &instance->inlinees.items[number];
        write_position(bytes, inlinee->site);
        write_name(writer, bytes, inlinee->name);
        write_body(writer, inlinee);
    }
}

static void write_metadata(struct writer *writer, const struct sp_line_instance *instance)
{
    struct sp_buffer *bytes = &writer->sections[METADATA];
    if (writer->flags[METADATA] & SP_LLVM_METADATA_CHECKSUMS)
        sp_buffer_uleb(bytes, instance->checksum);
    if (writer->flags[METADATA] & SP_LLVM_METADATA_ATTRIBUTES)
        sp_buffer_uleb(bytes, instance->attributes);
    if (writer->has_contexts)
        return;
    sp_buffer_uleb(bytes, instance->inlinees.count);
    for (size_t number = 0; number < instance->inlinees.count; number++) {
        const struct sp_line_instance *inlinee = &instance->inlinees.items[number];
        write_position(bytes, inlinee->site);
        write_name(writer, bytes, inlinee->name);
        write_metadata(writer, inlinee);
    }
}

static void write_context(struct sp_buffer *bytes, const struct function *function)
{
    sp_buffer_uleb(bytes, function->frames.count);
    for (size_t number = 0; number < function->frames.count; number++) {
        sp_buffer_uleb(bytes, function->frames.items[number].name);
        write_position(bytes, function->frames.items[number].site);
    }
}

/* The index by which sections refer to FUNCTIONS[NUMBER]. */
static size_t index_of(struct writer *writer, const struct function *functions, size_t number)
{
    return writer->has_contexts ? number
                                : sp_names_intern(&writer->names, functions[number].instance->name);
}

static void write_functions(struct writer *writer, const struct function *functions, size_t count)
{
    struct sp_buffer *sections = writer->sections;
    sp_buffer_uleb(&sections[CONTEXTS], writer->has_contexts ? count : 0);
    sp_buffer_uleb(&sections[OFFSETS], count);
    for (size_t number = 0; number < count; number++) {
        if (writer->has_contexts)
            write_context(&sections[CONTEXTS], &functions[number]);
        size_t index = index_of(writer, functions, number);
        sp_buffer_uleb(&sections[OFFSETS], index);
        sp_buffer_uleb(&sections[OFFSETS], sections[PROFILES].size);
        sp_buffer_uleb(&sections[PROFILES], functions[number].instance->head_count);
        sp_buffer_uleb(&sections[PROFILES], index);
        write_body(writer, functions[number].instance);
    }
    for (size_t number = 0; number < count && writer->flags[METADATA]; number++) {
        sp_buffer_uleb(&sections[METADATA], index_of(writer, functions, number));
        write_metadata(writer, functions[number].instance);
    }
}

static void write_profiles(struct writer *writer)
{
    const struct sp_line_profile *lines = &writer->object->lines;
    size_t count = lines->functions.count;
    struct function *functions = SP_ALLOCATE(struct function, count);
    for (size_t number = 0; number < count; number++) {
        functions[number].instance = &lines->functions.items[number];
        if (writer->has_contexts)
            parse_context(writer, &functions[number]);
    }
    if (writer->has_contexts) {
        sp_array_sort(functions, count, sizeof *functions, compare_contexts);
        writer->flags[OFFSETS] |= SP_LLVM_OFFSETS_ORDERED;
        writer->flags[METADATA] |= SP_LLVM_METADATA_ATTRIBUTES;
    }
    write_functions(writer, functions, count);
    for (size_t number = 0; number < count; number++)
        SP_ARRAY_DESTROY(&functions[number].frames);
    free(functions);
}

static void write_names(struct writer *writer)
{
    struct sp_buffer *bytes = &writer->sections[NAMES];
    bool is_hashed = writer->flags[NAMES] & SP_LLVM_NAMES_MD5;
    if (is_hashed)
        writer->flags[NAMES] |= SP_LLVM_NAMES_FIXED_WIDTH;
    sp_buffer_uleb(bytes, writer->names.list.count);
    for (size_t number = 0; number < writer->names.list.count; number++) {
        const char *name = writer->names.list.items[number];
        struct sp_substring digits = {name, name + strlen(name)};
        uint64_t hash = 0;
        if (!is_hashed)
            sp_buffer_string(bytes, name);
        else if (sp_substring_take_decimal(&digits, &hash) && !sp_substring_size(digits))
            sp_buffer_u64(bytes, hash);
        else
            sp_buffer_u64(bytes, sp_md5_name(name));
        if (strstr(name, ".__uniq."))
            writer->flags[NAMES] |= SP_LLVM_NAMES_UNIQUE_SUFFIXES;
    }
}

static void write_summary(struct writer *writer)
{
    struct sp_buffer *bytes = &writer->sections[SUMMARY];
    const struct sp_line_profile *lines = &writer->object->lines;
    struct sp_histogram histogram = {0};
    sp_histogram_fill(&histogram, writer->object);
    uint64_t greatest_head = 0;
    for (size_t number = 0; number < lines->functions.count; number++)
        greatest_head = SP_MAX(greatest_head, lines->functions.items[number].head_count);
    const uint64_t totals[] = {
        histogram.work,         histogram.bins.count ? histogram.bins.items[0].count : 0,
        greatest_head,          writer->line_count,
        lines->functions.count, SP_CUTOFF_COUNT};
    for (size_t number = 0; number < SP_COUNT_OF(totals); number++)
        sp_buffer_uleb(bytes, totals[number]);
    struct sp_histogram_walk walk = {0};
    for (size_t number = 0; number < SP_CUTOFF_COUNT; number++) {
        sp_histogram_advance(&histogram, &walk, sp_summary_cutoffs[number], SP_CUTOFF_WHOLE);
        sp_buffer_uleb(bytes, sp_summary_cutoffs[number]);
        sp_buffer_uleb(bytes, walk.least_count);
        sp_buffer_uleb(bytes, walk.size);
    }
    SP_ARRAY_DESTROY(&histogram.bins);
}

static void write_container(struct writer *writer, struct sp_buffer *bytes)
{
    sp_buffer_uleb(bytes, SP_LLVM_EXTBINARY_MAGIC);
    sp_buffer_uleb(bytes, SP_LLVM_BINARY_VERSION);
    sp_buffer_u64(bytes, PLACE_COUNT);
    uint64_t offset = bytes->size + (size_t)PLACE_COUNT * SP_LLVM_SECTION_ENTRY_SIZE;
    for (size_t place = 0; place < PLACE_COUNT; place++) {
        sp_buffer_u64(bytes, section_types[place]);
        sp_buffer_u64(bytes, (uint64_t)writer->flags[place] << 32);
        sp_buffer_u64(bytes, offset);
        sp_buffer_u64(bytes, writer->sections[place].size);
        offset += writer->sections[place].size;
    }
    for (size_t place = 0; place < PLACE_COUNT; place++)
        sp_buffer_bytes(bytes, writer->sections[place].bytes, writer->sections[place].size);
}

static void destroy_writer(struct writer *writer)
{
    for (size_t place = 0; place < PLACE_COUNT; place++)
        sp_buffer_destroy(&writer->sections[place]);
    sp_names_destroy(&writer->names);
    sp_arena_destroy(&writer->arena);
}

/* The plain form is three of the sections, with no table and no flags. */
bool sp_llvm_binary_write(const struct sp_output *output, struct sp_buffer *bytes,
                          struct sp_error *error)
{
    static const enum place places[] = {SUMMARY, NAMES, PROFILES};
    uint32_t flags = output->object->lines.flags;
    if (flags & (SP_LINES_CONTEXTS | SP_LINES_LLVM_PROBES | SP_LINES_MD5_NAMES))
        return SP_FAIL(error,
                       "%s: llvm-binary cannot hold contexts, clang's probes or MD5 names; use "
                       "--format=llvm-extbinary",
                       output->name);
    struct writer writer = {.object = output->object};
    write_profiles(&writer);
    write_names(&writer);
    write_summary(&writer);
    sp_buffer_uleb(bytes, SP_LLVM_BINARY_MAGIC);
    sp_buffer_uleb(bytes, SP_LLVM_BINARY_VERSION);
    for (size_t number = 0; number < SP_COUNT_OF(places); number++) {
        const struct sp_buffer *section = &writer.sections[places[number]];
        sp_buffer_bytes(bytes, section->bytes, section->size);
    }
    sp_llvm_note_losses(output);
    if (writer.flags[METADATA] || (flags & (SP_LINES_PARTIAL | SP_LINES_FLOW_SENSITIVE)))
        sp_notes_add(
            output->notes,
            "%s: dropped the attributes, or the mark of a partial or flow-sensitive profile",
            output->name);
    destroy_writer(&writer);
    return true;
}

bool sp_llvm_extbinary_write(const struct sp_output *output, struct sp_buffer *bytes,
                             struct sp_error *error)
{
    (void)error;
    const struct sp_object *object = output->object;
    struct writer writer = {.object = object,
                            .has_contexts = object->lines.flags & SP_LINES_CONTEXTS};
    for (size_t place = 0; place < PLACE_COUNT; place++) {
        for (const struct sp_llvm_flag *flag = sp_llvm_flags;
             flag < sp_llvm_flags + SP_LLVM_FLAG_COUNT; flag++) {
            if (flag->section == section_types[place] && (object->lines.flags & flag->line_flag))
                writer.flags[place] |= flag->section_flag;
        }
    }
    write_profiles(&writer);
    write_names(&writer);
    write_summary(&writer);
    for (size_t number = 0; number < object->symbols.count; number++)
        sp_buffer_string(&writer.sections[SYMBOLS], object->symbols.items[number]);
    write_container(&writer, bytes);
    sp_llvm_note_losses(output);
    destroy_writer(&writer);
    return true;
}
