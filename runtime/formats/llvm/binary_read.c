/* Reading LLVM's binary and extensible binary sample profiles.
 *
 * The plain form is a summary, a table of names, and functions.  The extensible form puts these
 * and more into sections, which may be compressed, and which are read in the order of their table.
 * Unknown sections are skipped.  Numbers are ULEB128, except in the table of sections. */
#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/index.h"
#include "formats/expansion_limit.h"
#include "formats/llvm/llvm.h"
#include "io/compress.h"

#define COMPACT_MAGIC UINT64_C(0x5350524f46343202)

enum {
    SECTION_COMPRESSED = 1 << 0,
    /* What sections and context names may grow to: this much, plus a multiple of the file's size.
     */
    EXPANSION_ALLOWANCE = 1 << 20,
    UNPACKED_RATIO = 64,
    CONTEXT_TEXT_RATIO = 1024,
};

struct reader {
    struct sp_arena *arena;
    struct sp_object *object;
    SP_ARRAY(const char *) names;
    SP_ARRAY(const char *) contexts;
    struct sp_index instances; /* the place of each among its siblings, by the key of its path */
    size_t unpacked_budget;
    uint64_t field_budget;
    size_t context_budget;
    uint64_t declared_functions;
    uint32_t unknown_sections;
    bool has_vtables;
    uint64_t vtable_sites;
};

static void read_summary(struct reader *reader, struct sp_cursor *cursor)
{
    for (int field = 0; field < 4; field++)
        sp_cursor_uleb(cursor);
    reader->declared_functions = sp_cursor_uleb(cursor);
    uint64_t cutoff_count = sp_cursor_list(cursor, 3);
    for (uint64_t field = 0; field < 3 * cutoff_count; field++)
        sp_cursor_uleb(cursor);
}

static void read_names(struct reader *reader, struct sp_cursor *cursor, uint32_t flags)
{
    reader->names.count = 0;
    uint32_t count = sp_cursor_list(cursor, 1);
    for (uint32_t number = 0; number < count && !cursor->failure; number++) {
        char digits[sizeof "18446744073709551615"];
        const char *name = digits;
        if (flags & (SP_LLVM_NAMES_MD5 | SP_LLVM_NAMES_FIXED_WIDTH))
            snprintf(digits, sizeof digits, "%" PRIu64,
                     flags & SP_LLVM_NAMES_FIXED_WIDTH ? sp_cursor_u64(cursor)
                                                       : sp_cursor_uleb(cursor));
        else
            name = sp_cursor_string(cursor);
        SP_ARRAY_PUSH(&reader->names, sp_arena_string(reader->arena, name));
    }
}

static const char *read_reference(struct sp_cursor *cursor, const char *const *table, size_t count)
{
    uint32_t number = sp_cursor_index(cursor, count);
    return cursor->failure ? "" : table[number];
}

static const char *read_name(const struct reader *reader, struct sp_cursor *cursor)
{
    return read_reference(cursor, reader->names.items, reader->names.count);
}

static bool has_contexts(const struct reader *reader)
{
    return reader->object->lines.flags & SP_LINES_CONTEXTS;
}

static const char *read_name_or_context(const struct reader *reader, struct sp_cursor *cursor)
{
    if (has_contexts(reader))
        return read_reference(cursor, reader->contexts.items, reader->contexts.count);
    return read_name(reader, cursor);
}

static struct sp_source_position read_position(struct sp_cursor *cursor)
{
    uint64_t offset = sp_cursor_uleb(cursor);
    struct sp_source_position position;
    if (!sp_llvm_make_position(offset, sp_cursor_uleb(cursor), &position))
        sp_cursor_fail(cursor, "a line offset or discriminator is out of range");
    return position;
}

static void read_context(struct reader *reader, struct sp_cursor *cursor, struct sp_buffer *text)
{
    sp_buffer_u8(text, '[');
    for (uint32_t left = sp_cursor_list(cursor, 3); left && !cursor->failure; left--) {
        sp_buffer_format(text, "%s", read_name(reader, cursor));
        struct sp_source_position site = read_position(cursor);
        if (left > 1) {
            sp_buffer_u8(text, ':');
            sp_llvm_write_position(text, site);
            sp_buffer_format(text, " @ ");
        }
        if (text->size > SP_MIN(reader->context_budget, SP_TEXT_LINE_LIMIT))
            sp_cursor_fail(cursor, "the names of the contexts are longer than the limit");
    }
    sp_buffer_u8(text, ']');
    reader->context_budget -= SP_MIN(reader->context_budget, text->size);
}

static void read_contexts(struct reader *reader, struct sp_cursor *cursor)
{
    struct sp_buffer text = {0};
    reader->contexts.count = 0;
    uint32_t count = sp_cursor_list(cursor, 4);
    for (uint32_t number = 0; number < count && !cursor->failure; number++) {
        text.size = 0;
        read_context(reader, cursor, &text);
        SP_ARRAY_PUSH(&reader->contexts, sp_arena_string(reader->arena, sp_buffer_text(&text)));
    }
    sp_buffer_destroy(&text);
}

static void read_line(const struct reader *reader, struct sp_cursor *cursor,
                      struct sp_line_count *line)
{
    line->position = read_position(cursor);
    line->count = sp_cursor_uleb(cursor);
    uint32_t count = sp_cursor_list(cursor, 2);
    for (uint32_t number = 0; number < count && !cursor->failure; number++) {
        struct sp_line_target *target = SP_ARRAY_ADD(&line->targets);
        target->name = read_name(reader, cursor);
        target->count = sp_cursor_uleb(cursor);
    }
}

static uint32_t read_inlinee_count(struct sp_cursor *cursor, unsigned depth)
{
    uint32_t count = sp_cursor_list(cursor, 4);
    if (count && depth == SP_MAX_INLINE_DEPTH)
        sp_cursor_fail(cursor, "inlining is more than 256 levels deep");
    return count;
}

/* Equal names are one string, so its address will do. */
static uint64_t key_of(uint64_t parent_key, struct sp_source_position site, const char *name)
{
    uint64_t place = (uint64_t)site.line_offset << 32 | site.discriminator;
    return sp_hash_mix(sp_hash_mix(parent_key, place), (uintptr_t)name);
}

/* For each virtual call, how often it met each vtable. */
static void skip_vtables(struct reader *reader, struct sp_cursor *cursor)
{
    for (uint32_t sites = sp_cursor_list(cursor, 3); sites && !cursor->failure; sites--) {
        read_position(cursor);
        for (uint32_t left = sp_cursor_list(cursor, 2); left && !cursor->failure; left--) {
            read_name(reader, cursor);
            sp_cursor_uleb(cursor);
        }
        reader->vtable_sites++;
    }
}

static void read_body(struct reader *reader, struct sp_cursor *cursor,
                      struct sp_line_instance *instance, uint64_t key, unsigned depth)
{
    instance->total_count = sp_cursor_uleb(cursor);
    uint32_t count = sp_cursor_list(cursor, 4);
    for (uint32_t number = 0; number < count && !cursor->failure; number++)
        read_line(reader, cursor, SP_ARRAY_ADD(&instance->lines));
    count = read_inlinee_count(cursor, depth);
    for (uint32_t number = 0; number < count && !cursor->failure; number++) {
        struct sp_line_instance *inlinee = SP_ARRAY_ADD(&instance->inlinees);
        inlinee->site = read_position(cursor);
        inlinee->name = read_name(reader, cursor);
        uint64_t inlinee_key = key_of(key, inlinee->site, inlinee->name);
        sp_index_set(&reader->instances, inlinee_key, number);
        read_body(reader, cursor, inlinee, inlinee_key, depth + 1);
    }
    if (reader->has_vtables)
        skip_vtables(reader, cursor);
}

static void read_functions(struct reader *reader, struct sp_cursor *cursor)
{
    struct sp_line_profile *lines = &reader->object->lines;
    while (sp_cursor_left(cursor)) {
        struct sp_line_instance *function = SP_ARRAY_ADD(&lines->functions);
        function->head_count = sp_cursor_uleb(cursor);
        function->name = read_name_or_context(reader, cursor);
        uint64_t key = key_of(0, function->site, function->name);
        sp_index_set(&reader->instances, key, (uint32_t)lines->functions.count - 1);
        read_body(reader, cursor, function, key, 1);
    }
}

/* Reads the metadata of the instance with KEY, which may be missing from its SIBLINGS. */
static void read_instance_metadata(const struct reader *reader, struct sp_cursor *cursor,
                                   uint32_t flags, struct sp_line_instance *siblings,
                                   size_t sibling_count, uint64_t key, unsigned depth)
{
    struct sp_line_instance missing = {0};
    uint32_t place = sp_index_find(&reader->instances, key);
    struct sp_line_instance *instance = place < sibling_count ? &siblings[place] : &missing;
    if (flags & SP_LLVM_METADATA_CHECKSUMS)
        instance->checksum = sp_cursor_uleb(cursor);
    if (flags & SP_LLVM_METADATA_ATTRIBUTES)
        instance->attributes = (uint32_t)sp_cursor_uleb(cursor);
    uint32_t count = has_contexts(reader) ? 0 : read_inlinee_count(cursor, depth);
    for (uint32_t number = 0; number < count && !cursor->failure; number++) {
        struct sp_source_position site = read_position(cursor);
        uint64_t inlinee_key = key_of(key, site, read_name(reader, cursor));
        read_instance_metadata(reader, cursor, flags, instance->inlinees.items,
                               instance->inlinees.count, inlinee_key, depth + 1);
    }
}

static void read_metadata(struct reader *reader, struct sp_cursor *cursor, uint32_t flags)
{
    struct sp_line_profile *lines = &reader->object->lines;
    while (sp_cursor_left(cursor)) {
        uint64_t key =
            key_of(0, (struct sp_source_position){0}, read_name_or_context(reader, cursor));
        read_instance_metadata(reader, cursor, flags, lines->functions.items,
                               lines->functions.count, key, 1);
    }
}

static void read_symbols(struct reader *reader, struct sp_cursor *cursor)
{
    while (sp_cursor_left(cursor)) {
        const char *name = sp_cursor_string(cursor);
        if (*name)
            SP_ARRAY_PUSH(&reader->object->symbols, sp_arena_string(reader->arena, name));
    }
}

static void read_contents(struct reader *reader, struct sp_cursor *cursor, uint64_t type,
                          uint32_t flags)
{
    switch (type) {
    case SP_LLVM_SUMMARY:
        reader->has_vtables = flags & SP_LLVM_SUMMARY_VTABLES;
        read_summary(reader, cursor);
        break;
    case SP_LLVM_NAMES:
        read_names(reader, cursor, flags);
        break;
    case SP_LLVM_CONTEXTS:
        read_contexts(reader, cursor);
        break;
    case SP_LLVM_PROFILES:
        read_functions(reader, cursor);
        break;
    case SP_LLVM_METADATA:
        read_metadata(reader, cursor, flags);
        break;
    case SP_LLVM_SYMBOLS:
        read_symbols(reader, cursor);
        break;
    case SP_LLVM_OFFSETS: /* only an index into the profiles */
        break;
    default:
        reader->unknown_sections++;
    }
}

static void read_section(struct reader *reader, struct sp_cursor *table, struct sp_cursor file)
{
    uint64_t type = sp_cursor_u64(table);
    bool is_compressed = sp_cursor_u32(table) & SECTION_COMPRESSED;
    uint32_t flags = sp_cursor_u32(table);
    sp_cursor_seek(&file, sp_cursor_u64(table));
    struct sp_cursor stored = sp_cursor_slice(&file, sp_cursor_u64(table));
    for (size_t number = 0; number < SP_LLVM_FLAG_COUNT; number++) {
        if (sp_llvm_flags[number].section == type && (flags & sp_llvm_flags[number].section_flag))
            reader->object->lines.flags |= sp_llvm_flags[number].line_flag;
    }

    struct sp_buffer unpacked = {0};
    struct sp_cursor contents = stored;
    if (is_compressed && stored.size) {
        sp_compress_unpack(&stored, reader->unpacked_budget, &unpacked);
        contents = sp_cursor_make(unpacked.bytes, unpacked.size, stored.name);
        contents.origin = stored.origin;
        sp_cursor_join(&contents, &stored);
    }
    if (contents.size > reader->unpacked_budget)
        sp_cursor_fail(&contents, "the sections overlap");
    else if (is_compressed &&
             !sp_density_spend(&reader->field_budget, contents.bytes, contents.size))
        sp_cursor_fail(
            &contents,
            "the number of fields is over the limit for compressed sections of this size");
    if (sp_cursor_left(&contents)) {
        reader->unpacked_budget -= contents.size;
        read_contents(reader, &contents, type, flags);
    }
    sp_cursor_join(table, &contents);
    sp_buffer_destroy(&unpacked);
}

static void read_sections(struct reader *reader, struct sp_cursor *cursor)
{
    uint32_t count = sp_cursor_count(cursor, sp_cursor_u64(cursor), SP_LLVM_SECTION_ENTRY_SIZE);
    for (uint32_t number = 0; number < count && !cursor->failure; number++)
        read_section(reader, cursor, *cursor);
}

static void read_plain(struct reader *reader, struct sp_cursor *cursor)
{
    read_summary(reader, cursor);
    read_names(reader, cursor, 0);
    read_functions(reader, cursor);
    if (reader->object->lines.functions.count < reader->declared_functions)
        sp_cursor_fail(cursor, "the file ends before its last function");
}

static uint64_t magic_of(const uint8_t *bytes, size_t size)
{
    struct sp_cursor cursor = sp_cursor_make(bytes, size, "");
    return sp_cursor_uleb(&cursor);
}

static bool probe_binary(const uint8_t *bytes, size_t size)
{
    return magic_of(bytes, size) == SP_LLVM_BINARY_MAGIC || magic_of(bytes, size) == COMPACT_MAGIC;
}

static bool probe_extbinary(const uint8_t *bytes, size_t size)
{
    return magic_of(bytes, size) == SP_LLVM_EXTBINARY_MAGIC;
}

static bool read_file(const struct sp_input *input, struct sp_profile *profile,
                      struct sp_error *error)
{
    struct sp_cursor cursor = sp_cursor_make(input->bytes, input->size, input->name);
    uint64_t magic = sp_cursor_uleb(&cursor);
    uint64_t version = sp_cursor_uleb(&cursor);
    if (magic == COMPACT_MAGIC)
        return SP_FAIL(error,
                       "%s: LLVM's compact binary format is not read; convert the file with "
                       "\"llvm-profdata merge --sample --extbinary\" of LLVM 16 or older",
                       input->name);
    if (version != SP_LLVM_BINARY_VERSION && !cursor.failure)
        return SP_FAIL(error,
                       "%s: version %" PRIu64 " of LLVM's binary format is not known, only %d; "
                       "convert the file with \"llvm-profdata merge --sample --text\"",
                       input->name, version, SP_LLVM_BINARY_VERSION);

    struct sp_recording *recording =
        sp_profile_add_recording(profile, "LLVM sample profile", SP_COUNTS_UNKNOWN);
    size_t stored_size = input->packed_size ? input->packed_size : input->size;
    struct reader reader = {.arena = &profile->arena,
                            .object = sp_profile_add_object(profile, recording, "", ""),
                            .unpacked_budget = EXPANSION_ALLOWANCE + UNPACKED_RATIO * stored_size,
                            .field_budget = sp_density_budget(stored_size),
                            .context_budget =
                                EXPANSION_ALLOWANCE + CONTEXT_TEXT_RATIO * stored_size};
    if (magic == SP_LLVM_BINARY_MAGIC)
        read_plain(&reader, &cursor);
    else
        read_sections(&reader, &cursor);
    if (reader.unknown_sections && !cursor.failure)
        sp_notes_add(input->notes, "%s: skipped %" PRIu32 " sections of unknown types", input->name,
                     reader.unknown_sections);
    if (reader.vtable_sites && !cursor.failure)
        sp_notes_add(input->notes, "%s: skipped the vtable counts of %" PRIu64 " calls",
                     input->name, reader.vtable_sites);
    SP_ARRAY_DESTROY(&reader.names);
    SP_ARRAY_DESTROY(&reader.contexts);
    sp_index_destroy(&reader.instances);
    return sp_cursor_check(&cursor, "copy or make the file again", error);
}

const struct sp_format sp_format_llvm_binary = {
    .name = "llvm-binary",
    .description = "LLVM sample profile, binary",
    .levels = SP_LEVEL_LINES,
    .probe = probe_binary,
    .read = read_file,
    .write = sp_llvm_binary_write,
};

const struct sp_format sp_format_llvm_extbinary = {
    .name = "llvm-extbinary",
    .description = "LLVM sample profile, extensible binary",
    .levels = SP_LEVEL_LINES,
    .holds_symbols = true,
    .probe = probe_extbinary,
    .read = read_file,
    .write = sp_llvm_extbinary_write,
};
