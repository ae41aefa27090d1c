/* Writes GCC's AutoFDO files.  A copy of the lines is first cut down to what the format holds, so
 * that items which then coincide are added up rather than written twice. */
#include <string.h>

#include "base/count.h"
#include "base/memory.h"
#include "base/names.h"
#include "formats/gcov/afdo.h"
#include "profile/weight.h"

enum {
    INDIRECT_CALL_HISTOGRAM = 7,
};

enum loss {
    LOST_PROBES,
    LOST_CONTEXTS,
    LOST_MD5,
    LOST_POSITIONS,
    LOST_TOTALS,
    LOST_METADATA,
    LOST_FILES,
    LOST_LARGE_COUNTS,
    LOSS_COUNT
};

static const char *const loss_notes[LOSS_COUNT] = {
    [LOST_PROBES] = "dropped all but the entry counts: clang's probes are not source lines",
    [LOST_CONTEXTS] = "dropped the calling contexts: each function gets the sum of its own",
    [LOST_MD5] = "the names are MD5 hashes, which GCC will not match to any function",
    [LOST_POSITIONS] = "dropped the bits of line offsets and discriminators beyond 16",
    [LOST_TOTALS] = "dropped the stated totals that differ from the sums of their lines",
    [LOST_METADATA] = "dropped LLVM's checksums and attributes",
    [LOST_FILES] = "dropped file names and timestamps, which only AutoFDO version 3 holds",
    [LOST_LARGE_COUNTS] = "dropped what counts exceed 2^63-1 by",
};

struct writer {
    struct sp_buffer *bytes;
    uint32_t version;
    struct sp_arena arena;
    struct sp_object copy; /* only its lines are used */
    bool lost[LOSS_COUNT];
    uint64_t line_count;
    struct sp_names names;
    SP_ARRAY(const char *) files_of_names; /* null if not stated, "" if in dispute */
    uint32_t *ranks;                       /* the index in the file of each of NAMES */
};

/* Cutting down */

static void narrow_position(struct writer *writer, struct sp_source_position *position)
{
    struct sp_source_position narrow = {position->line_offset & SP_AFDO_FIELD_MASK,
                                        position->discriminator & SP_AFDO_FIELD_MASK};
    writer->lost[LOST_POSITIONS] |= sp_compare_positions(narrow, *position) != 0;
    *position = narrow;
}

/* Index 0 stands for the empty name, and GCC stops if it is used. */
static const char *visible_name(const char *name)
{
    return *name ? name : "?";
}

static void narrow_instance(struct writer *writer, struct sp_line_instance *instance)
{
    instance->name = visible_name(instance->name);
    narrow_position(writer, &instance->site);
    writer->lost[LOST_METADATA] |= instance->checksum || instance->attributes;
    writer->lost[LOST_FILES] |= writer->version != 3 && (instance->file || instance->timestamp);
    instance->checksum = 0;
    for (size_t number = 0; number < instance->lines.count; number++) {
        struct sp_line_count *line = &instance->lines.items[number];
        narrow_position(writer, &line->position);
        for (size_t target = 0; target < line->targets.count; target++)
            line->targets.items[target].name = visible_name(line->targets.items[target].name);
    }
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        narrow_instance(writer, &instance->inlinees.items[inlinee]);
}

static void narrow_lines(struct writer *writer, struct sp_line_profile *lines)
{
    writer->lost[LOST_PROBES] = lines->flags & SP_LINES_LLVM_PROBES;
    writer->lost[LOST_CONTEXTS] = lines->flags & SP_LINES_CONTEXTS;
    writer->lost[LOST_MD5] = lines->flags & SP_LINES_MD5_NAMES;
    for (size_t number = 0; number < lines->functions.count; number++) {
        struct sp_line_instance *function = &lines->functions.items[number];
        uint64_t stated_total = function->total_count;
        sp_line_instance_sum(function);
        writer->lost[LOST_TOTALS] |= function->total_count != stated_total;
        if (lines->flags & SP_LINES_LLVM_PROBES) {
            sp_line_instance_destroy(function);
            SP_ARRAY_ADD(&function->lines)->count = function->head_count;
        }
        if (lines->flags & SP_LINES_CONTEXTS)
            function->name = sp_line_leaf_name(function->name, &writer->arena);
        narrow_instance(writer, function);
    }
    sp_line_profile_join_namesakes(lines);
}

/* Names */

static void note_name(struct writer *writer, const char *name, const char *file)
{
    uint32_t number = sp_names_intern(&writer->names, name);
    if (number == writer->files_of_names.count)
        SP_ARRAY_PUSH(&writer->files_of_names, file);
    const char **known = &writer->files_of_names.items[number];
    if (file)
        *known = !*known || strcmp(*known, file) == 0 ? file : "";
}

static void survey_instance(struct writer *writer, const struct sp_line_instance *instance)
{
    note_name(writer, instance->name, instance->file);
    writer->line_count += instance->lines.count;
    for (size_t number = 0; number < instance->lines.count; number++) {
        const struct sp_line_count *line = &instance->lines.items[number];
        for (size_t target = 0; target < line->targets.count; target++)
            note_name(writer, line->targets.items[target].name, NULL);
    }
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        survey_instance(writer, &instance->inlinees.items[inlinee]);
}

static uint32_t index_of(const struct writer *writer, const char *name)
{
    return writer->ranks[sp_names_find(&writer->names, name)];
}

static void write_string(struct writer *writer, const char *text)
{
    size_t size = strlen(text) + 1;
    size_t unit = sp_afdo_has_word_strings(writer->version) ? sizeof(uint32_t) : 1;
    size_t length = (size + unit - 1) / unit;
    sp_buffer_u32(writer->bytes, (uint32_t)length);
    memcpy(sp_buffer_extend(writer->bytes, length * unit), text, size);
}

/* Returns what end_section() needs. */
static size_t begin_section(struct writer *writer, uint32_t tag)
{
    sp_buffer_u32(writer->bytes, tag);
    sp_buffer_u32(writer->bytes, 0);
    return writer->bytes->size;
}

static void end_section(struct writer *writer, size_t start)
{
    size_t word = sizeof(uint32_t);
    sp_buffer_patch(writer->bytes, start - word, (writer->bytes->size - start + word - 1) / word,
                    word);
}

static void write_files(struct writer *writer, struct sp_names *files)
{
    for (size_t number = 0; number < writer->files_of_names.count; number++) {
        const char *file = writer->files_of_names.items[number];
        if (file && *file)
            sp_names_intern(files, file);
    }
    sp_buffer_u32(writer->bytes, (uint32_t)files->list.count);
    for (size_t file = 0; file < files->list.count; file++)
        write_string(writer, files->list.items[file]);
}

static void write_names(struct writer *writer)
{
    size_t start = begin_section(writer, SP_AFDO_TAG_NAMES);
    struct sp_names files = {0};
    if (writer->version == 3)
        write_files(writer, &files);
    size_t count = writer->names.list.count;
    const char **sorted =
        SP_ARENA_COPY(&writer->arena, const char *, (void *)writer->names.list.items, count);
    sp_array_sort((void *)sorted, count, sizeof *sorted, sp_names_compare);
    writer->ranks = SP_ARENA_NEW(&writer->arena, uint32_t, count);
    sp_buffer_u32(writer->bytes, (uint32_t)count);
    for (uint32_t rank = 0; rank < count; rank++) {
        uint32_t number = sp_names_find(&writer->names, sorted[rank]);
        const char *file = writer->files_of_names.items[number];
        writer->ranks[number] = rank;
        write_string(writer, sorted[rank]);
        if (writer->version == 3)
            sp_buffer_u32(writer->bytes, file ? sp_names_find(&files, file) : SP_NONE);
    }
    sp_names_destroy(&files);
    end_section(writer, start);
}

/* Counts */

/* GCC reads counts as signed. */
static void write_count(struct writer *writer, uint64_t count)
{
    writer->lost[LOST_LARGE_COUNTS] |= count > INT64_MAX;
    sp_buffer_u64(writer->bytes, SP_MIN(count, (uint64_t)INT64_MAX));
}

static void write_location(struct writer *writer, struct sp_source_position position)
{
    sp_buffer_u32(writer->bytes,
                  (uint32_t)position.line_offset << SP_AFDO_FIELD_BITS | position.discriminator);
}

static void write_line(struct writer *writer, const struct sp_line_count *line)
{
    write_location(writer, line->position);
    sp_buffer_u32(writer->bytes, (uint32_t)line->targets.count);
    write_count(writer, line->count);
    for (size_t target = 0; target < line->targets.count; target++) {
        sp_buffer_u32(writer->bytes, INDIRECT_CALL_HISTOGRAM);
        sp_buffer_u64(writer->bytes, index_of(writer, line->targets.items[target].name));
        write_count(writer, line->targets.items[target].count);
    }
}

/* GCC 11 and 12 ignore discriminators and keep a line's last count, so the greatest comes last. */
static int compare_hottest_last(const void *left_item, const void *right_item)
{
    const struct sp_line_count *left = left_item;
    const struct sp_line_count *right = right_item;
    if (left->position.line_offset == right->position.line_offset && left->count != right->count)
        return SP_COMPARE(left->count, right->count);
    return sp_compare_positions(left->position, right->position);
}

static void write_instance(struct writer *writer, struct sp_line_instance *instance)
{
    sp_buffer_u32(writer->bytes, index_of(writer, instance->name));
    sp_buffer_u32(writer->bytes, (uint32_t)instance->lines.count);
    sp_buffer_u32(writer->bytes, (uint32_t)instance->inlinees.count);
    SP_ARRAY_SORT(&instance->lines, compare_hottest_last);
    for (size_t line = 0; line < instance->lines.count; line++)
        write_line(writer, &instance->lines.items[line]);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++) {
        write_location(writer, instance->inlinees.items[inlinee].site);
        write_instance(writer, &instance->inlinees.items[inlinee]);
    }
}

static void write_functions(struct writer *writer, struct sp_line_profile *lines)
{
    size_t start = begin_section(writer, SP_AFDO_TAG_FUNCTIONS);
    sp_buffer_u32(writer->bytes, (uint32_t)lines->functions.count);
    for (size_t number = 0; number < lines->functions.count; number++) {
        struct sp_line_instance *function = &lines->functions.items[number];
        write_count(writer, function->head_count);
        if (writer->version == 3)
            sp_buffer_u64(writer->bytes, function->timestamp);
        write_instance(writer, function);
    }
    end_section(writer, start);
}

static void write_summary(struct writer *writer, const struct sp_histogram *histogram)
{
    const struct sp_line_profile *lines = &writer->copy.lines;
    uint64_t greatest_head = 0;
    for (size_t number = 0; number < lines->functions.count; number++)
        greatest_head = SP_MAX(greatest_head, lines->functions.items[number].head_count);
    sp_buffer_u32(writer->bytes, SP_AFDO_TAG_SUMMARY);
    write_count(writer, histogram->work);
    write_count(writer, histogram->bins.count ? histogram->bins.items[0].count : 0);
    write_count(writer, greatest_head);
    sp_buffer_u64(writer->bytes, writer->line_count);
    sp_buffer_u64(writer->bytes, lines->functions.count);
    sp_buffer_u64(writer->bytes, SP_CUTOFF_COUNT);
    struct sp_histogram_walk walk = {0};
    for (size_t number = 0; number < SP_CUTOFF_COUNT; number++) {
        sp_histogram_advance(histogram, &walk, sp_summary_cutoffs[number], SP_CUTOFF_WHOLE);
        sp_buffer_u32(writer->bytes, sp_summary_cutoffs[number]);
        write_count(writer, walk.least_count);
        sp_buffer_u64(writer->bytes, walk.size);
    }
}

static void write_trailer(struct writer *writer, const struct sp_histogram *histogram)
{
    begin_section(writer, SP_AFDO_TAG_MODULES);
    sp_buffer_u32(writer->bytes, 0);
    size_t start = begin_section(writer, SP_AFDO_TAG_WORKING_SET);
    struct sp_histogram_walk walk = {0};
    for (uint32_t entry = 1; entry <= SP_AFDO_WORKING_SET_ENTRIES; entry++) {
        sp_histogram_advance(histogram, &walk, entry, SP_AFDO_WORKING_SET_ENTRIES + 1);
        sp_buffer_u32(writer->bytes, (uint32_t)walk.size);
        write_count(writer, walk.least_count);
    }
    end_section(writer, start);
}

void sp_afdo_encode(struct sp_buffer *bytes, const struct sp_line_profile *lines, uint32_t version,
                    uint32_t stamp, const struct sp_notes *notes)
{
    struct writer writer = {.bytes = bytes, .version = version};
    struct sp_line_profile *copy = &writer.copy.lines;
    sp_line_profile_append(copy, lines, SP_WEIGHT_ONE, &writer.arena);
    narrow_lines(&writer, copy);
    note_name(&writer, "", NULL);
    for (size_t number = 0; number < copy->functions.count; number++)
        survey_instance(&writer, &copy->functions.items[number]);
    struct sp_histogram histogram = {0};
    sp_histogram_fill(&histogram, &writer.copy);

    sp_buffer_u32(bytes, SP_AFDO_MAGIC);
    sp_buffer_u32(bytes, version);
    sp_buffer_u32(bytes, stamp);
    if (version == 3)
        write_summary(&writer, &histogram);
    write_names(&writer);
    write_functions(&writer, copy);
    write_trailer(&writer, &histogram);

    for (size_t loss = 0; loss < LOSS_COUNT; loss++)
        if (writer.lost[loss])
            sp_notes_add(notes, "%s", loss_notes[loss]);
    SP_ARRAY_DESTROY(&histogram.bins);
    SP_ARRAY_DESTROY(&writer.files_of_names);
    sp_names_destroy(&writer.names);
    sp_object_destroy(&writer.copy);
    sp_arena_destroy(&writer.arena);
}
