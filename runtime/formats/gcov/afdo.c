/* Reads GCC's AutoFDO files.  Their sections stand in a fixed order, and the length words cannot be
 * trusted, so each is passed by parsing it. */
#include "formats/gcov/afdo.h"

#include <string.h>

#include "base/cursor.h"

/* The least that one item takes. */
enum {
    STRING_BYTES = 5,
    CUTOFF_BYTES = 20,
    TARGET_BYTES = 20,
    POSITION_BYTES = 16,
    SITE_BYTES = 16,
    FUNCTION_BYTES = 20,
    WORKING_SET_ENTRY_BYTES = 12,
    SUMMARY_TOTALS_BYTES = 40,
};

/* Writers spell a name out at each use, so all uses together have a limit. */
enum {
    NAME_BYTES_AT_LEAST = 16 << 20,
    NAME_BYTES_PER_FILE_BYTE = 128,
};

struct symbol {
    const char *name;
    const char *file;
};

struct reader {
    struct sp_cursor input;
    uint32_t version;
    bool has_word_strings;
    struct sp_arena *arena;
    size_t name_bytes; /* of all uses so far */
    SP_ARRAY(const char *) files;
    SP_ARRAY(struct symbol) symbols;
};

static bool has_version_3_fields(const struct reader *reader)
{
    return reader->version == 3;
}

static uint32_t read_count(struct reader *reader, size_t item_size)
{
    return sp_cursor_count(&reader->input, sp_cursor_u32(&reader->input), item_size);
}

static void expect_tag(struct reader *reader, uint32_t tag, const char *cause)
{
    if (sp_cursor_u32(&reader->input) != tag)
        sp_cursor_fail(&reader->input, cause);
}

static const char *read_string(struct reader *reader)
{
    uint64_t size = sp_cursor_u32(&reader->input);
    if (reader->has_word_strings)
        size *= sizeof(uint32_t);
    struct sp_cursor room = sp_cursor_slice(&reader->input, size);
    const char *text = sp_cursor_string(&room);
    sp_cursor_join(&reader->input, &room);
    return sp_arena_string(reader->arena, text);
}

/* The summary follows from the counts, so it is computed again when a file is written. */
static void skip_summary(struct reader *reader)
{
    struct sp_cursor *input = &reader->input;
    expect_tag(reader, SP_AFDO_TAG_SUMMARY, "the summary of version 3 is missing");
    sp_cursor_bytes(input, SUMMARY_TOTALS_BYTES);
    uint64_t cutoff_count = sp_cursor_count(input, sp_cursor_u64(input), CUTOFF_BYTES);
    sp_cursor_bytes(input, cutoff_count * CUTOFF_BYTES);
}

static const char *read_file_index(struct reader *reader)
{
    uint32_t number = sp_cursor_u32(&reader->input);
    if (number < reader->files.count)
        return *reader->files.items[number] ? reader->files.items[number] : NULL;
    if (number != UINT32_MAX)
        sp_cursor_fail(&reader->input, "a file index is out of range");
    return NULL;
}

static void read_names(struct reader *reader)
{
    struct sp_cursor *input = &reader->input;
    expect_tag(reader, SP_AFDO_TAG_NAMES, "the table of names is missing");
    sp_cursor_u32(input);
    if (has_version_3_fields(reader))
        for (uint32_t left = read_count(reader, STRING_BYTES); left && !input->failure; left--)
            SP_ARRAY_PUSH(&reader->files, read_string(reader));
    for (uint32_t left = read_count(reader, STRING_BYTES); left && !input->failure; left--) {
        struct symbol *symbol = SP_ARRAY_ADD(&reader->symbols);
        symbol->name = read_string(reader);
        if (has_version_3_fields(reader))
            symbol->file = read_file_index(reader);
    }
}

/* Whether the functions follow the names of version 1 or 2, if a string's length counts UNITs. */
static bool names_fit(struct sp_cursor input, uint64_t unit)
{
    sp_cursor_u64(&input); /* the tag and the length */
    for (uint32_t left = sp_cursor_u32(&input); left && !input.failure; left--)
        sp_cursor_bytes(&input, unit * sp_cursor_u32(&input));
    return sp_cursor_u32(&input) == SP_AFDO_TAG_FUNCTIONS;
}

/* create_gcov 0.19 writes whatever version it is asked for, but always the strings of version 1. */
static bool is_mislabelled(const struct reader *reader)
{
    return reader->version == 2 && !names_fit(reader->input, 1) &&
           names_fit(reader->input, sizeof(uint32_t));
}

static struct symbol symbol_at(struct reader *reader, uint64_t number)
{
    if (number >= reader->symbols.count) {
        sp_cursor_fail(&reader->input, "a name index is out of range");
        return (struct symbol){.name = ""};
    }
    struct symbol symbol = reader->symbols.items[number];
    reader->name_bytes += strlen(symbol.name) + (symbol.file ? strlen(symbol.file) : 0);
    if (reader->name_bytes > NAME_BYTES_AT_LEAST + NAME_BYTES_PER_FILE_BYTE * reader->input.size)
        sp_cursor_fail(&reader->input, "the uses of long names add up to more than the limit");
    return symbol;
}

static struct sp_source_position read_location(struct reader *reader)
{
    uint32_t location = sp_cursor_u32(&reader->input);
    return (struct sp_source_position){(int32_t)(location >> SP_AFDO_FIELD_BITS),
                                       location & SP_AFDO_FIELD_MASK};
}

static void read_line(struct reader *reader, struct sp_line_count *line)
{
    struct sp_cursor *input = &reader->input;
    line->position = read_location(reader);
    uint32_t target_count = read_count(reader, TARGET_BYTES);
    line->count = sp_cursor_u64(input);
    for (; target_count && !input->failure; target_count--) {
        struct sp_line_target *target = SP_ARRAY_ADD(&line->targets);
        sp_cursor_u32(input); /* the kind of histogram */
        target->name = symbol_at(reader, sp_cursor_u64(input)).name;
        target->count = sp_cursor_u64(input);
    }
}

static void read_instance(struct reader *reader, struct sp_line_instance *instance, unsigned depth)
{
    struct sp_cursor *input = &reader->input;
    if (depth > SP_MAX_INLINE_DEPTH)
        sp_cursor_fail(input, "functions are inlined more than 256 deep");
    struct symbol symbol = symbol_at(reader, sp_cursor_u32(input));
    instance->name = symbol.name;
    instance->file = symbol.file;
    uint32_t line_count = read_count(reader, POSITION_BYTES);
    uint32_t site_count = read_count(reader, SITE_BYTES);
    for (; line_count && !input->failure; line_count--)
        read_line(reader, SP_ARRAY_ADD(&instance->lines));
    for (; site_count && !input->failure; site_count--) {
        struct sp_line_instance *inlinee = SP_ARRAY_ADD(&instance->inlinees);
        inlinee->site = read_location(reader);
        read_instance(reader, inlinee, depth + 1);
    }
}

static void read_functions(struct reader *reader, struct sp_line_profile *lines)
{
    struct sp_cursor *input = &reader->input;
    expect_tag(reader, SP_AFDO_TAG_FUNCTIONS, "the section of functions is missing");
    sp_cursor_u32(input);
    for (uint32_t left = read_count(reader, FUNCTION_BYTES); left && !input->failure; left--) {
        struct sp_line_instance *function = SP_ARRAY_ADD(&lines->functions);
        function->head_count = sp_cursor_u64(input);
        if (has_version_3_fields(reader))
            function->timestamp = sp_cursor_u64(input);
        read_instance(reader, function, 0);
        sp_line_instance_sum(function);
    }
}

/* Two sections that hold nothing of use.  GCC takes a file without them, but not half of one. */
static void skip_trailer(struct reader *reader)
{
    struct sp_cursor *input = &reader->input;
    if (!sp_cursor_left(input))
        return;
    expect_tag(reader, SP_AFDO_TAG_MODULES, "unknown data follows the functions");
    sp_cursor_u32(input);
    /* Only compilers long gone wrote modules; they are left as unread bytes. */
    if (sp_cursor_u32(input) != 0 || !sp_cursor_left(input))
        return;
    if (sp_cursor_u32(input) == SP_AFDO_TAG_WORKING_SET)
        sp_cursor_bytes(input, sizeof(uint32_t) +
                                   (size_t)SP_AFDO_WORKING_SET_ENTRIES * WORKING_SET_ENTRY_BYTES);
}

static bool read_afdo(const struct sp_input *file, struct sp_profile *profile,
                      struct sp_error *error)
{
    struct reader reader = {.input = sp_cursor_make(file->bytes, file->size, file->name),
                            .arena = &profile->arena};
    struct sp_cursor *input = &reader.input;
    sp_cursor_u32(input);
    reader.version = sp_cursor_u32(input);
    sp_cursor_u32(input);
    if (!input->failure && !sp_afdo_knows_version(reader.version))
        return SP_FAIL(error,
                       "%s: offset 4: AutoFDO version %u (%#x) is not known here, only the legacy "
                       "one and 1 to %u; use a newer staleprof (a .gcda file is not an AutoFDO "
                       "profile)",
                       file->name, reader.version, reader.version, SP_AFDO_NEWEST_VERSION);

    reader.has_word_strings = sp_afdo_has_word_strings(reader.version);
    if (is_mislabelled(&reader)) {
        reader.has_word_strings = true;
        sp_notes_add(file->notes,
                     "%s: says version 2 but is laid out as version 1, which crashes stock GCC; "
                     "'staleprof convert' writes a sound file",
                     file->name);
    }
    struct sp_recording *recording =
        sp_profile_add_recording(profile, "AutoFDO", SP_COUNTS_UNKNOWN);
    if (has_version_3_fields(&reader))
        skip_summary(&reader);
    read_names(&reader);
    read_functions(&reader, &sp_profile_add_object(profile, recording, "", "")->lines);
    skip_trailer(&reader);
    if (sp_cursor_left(input))
        sp_notes_add(file->notes, "%s: skipped %zu bytes after the AutoFDO data", file->name,
                     sp_cursor_left(input));
    SP_ARRAY_DESTROY(&reader.files);
    SP_ARRAY_DESTROY(&reader.symbols);
    return sp_cursor_check(input, "the AutoFDO file is truncated or damaged: make it again", error);
}

static bool has_version(const uint8_t *bytes, size_t size, uint32_t version)
{
    struct sp_cursor input = sp_cursor_make(bytes, size, "");
    if (sp_cursor_u32(&input) != SP_AFDO_MAGIC)
        return false;
    /* The newest version answers for the unknown ones, so that its reader can name the number. */
    uint32_t found = sp_cursor_u32(&input);
    return version == (sp_afdo_knows_version(found) ? found : SP_AFDO_NEWEST_VERSION);
}

#define DEFINE_FORMAT(suffix, version, format_name, format_description)                            \
    static bool probe_##suffix(const uint8_t *bytes, size_t size)                                  \
    {                                                                                              \
        return has_version(bytes, size, (version));                                                \
    }                                                                                              \
    static bool write_##suffix(const struct sp_output *output, struct sp_buffer *bytes,            \
                               struct sp_error *error)                                             \
    {                                                                                              \
        (void)error;                                                                               \
        sp_afdo_encode(bytes, &output->object->lines, (version), 0, output->notes);                \
        return true;                                                                               \
    }                                                                                              \
    const struct sp_format sp_format_afdo_##suffix = {                                             \
        .name = (format_name),                                                                     \
        .description = (format_description),                                                       \
        .levels = SP_LEVEL_LINES,                                                                  \
        .probe = probe_##suffix,                                                                   \
        .read = read_afdo,                                                                         \
        .write = write_##suffix,                                                                   \
    }

DEFINE_FORMAT(legacy, SP_AFDO_LEGACY_VERSION, "afdo-legacy",
              "AutoFDO, the legacy version of create_gcov");
DEFINE_FORMAT(v1, 1, "afdo-v1", "AutoFDO version 1, for GCC 11");
DEFINE_FORMAT(v2, 2, "afdo-v2", "AutoFDO version 2, for GCC 12 to 15");
DEFINE_FORMAT(v3, 3, "afdo-v3", "AutoFDO version 3, for GCC 16");
