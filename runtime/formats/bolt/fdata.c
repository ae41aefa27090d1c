/* BOLT's fdata: counts by symbol and offset.
 *
 *     boltedcollection                 optional
 *     no_lbr [EVENT]                   only before plain samples
 *     FROM TO MISPREDICTED COUNT       a branch, or
 *     LOCATION COUNT                   a plain sample
 *     INSTRUCTION DATA COUNT           a memory event
 *
 * A location is "KIND NAME OFFSET".  In a name, a backslash escapes a space or a backslash. */
#include <ctype.h>
#include <inttypes.h>

#include "base/count.h"
#include "formats/bolt/bolt.h"
#include "formats/text.h"

enum kind {
    KIND_OUTSIDE,
    KIND_SYMBOL,
    KIND_LOCAL_SYMBOL,
    KIND_MEMORY_OUTSIDE,
    KIND_MEMORY_SYMBOL,
    KIND_MEMORY_LOCAL_SYMBOL,
};

static struct sp_substring read_escaped_name(struct sp_text *text)
{
    struct sp_substring *line = &text->line;
    struct sp_substring name = {line->at, line->at};
    while (name.end < line->end && *name.end != ' ' && *name.end != '\t')
        name.end += *name.end == '\\' && name.end + 1 < line->end ? 2 : 1;
    line->at = name.end;
    sp_substring_skip_spaces(line);
    return name;
}

static const char *unescape(struct sp_substring escaped, struct sp_arena *arena)
{
    char *name = SP_ARENA_NEW(arena, char, sp_substring_size(escaped) + 1);
    for (char *next = name; escaped.at < escaped.end; escaped.at++) {
        if (*escaped.at == '\\' && escaped.at + 1 < escaped.end)
            escaped.at++;
        *next++ = *escaped.at;
    }
    return name;
}

/* Returns whether the location belongs to a memory event. */
static bool read_location(struct sp_text *text, struct sp_arena *arena,
                          struct sp_symbol_offset *location)
{
    uint64_t kind = sp_text_decimal(text);
    if (kind > KIND_MEMORY_LOCAL_SYMBOL)
        sp_text_fail(text, "a location must start with a kind from 0 to 5");
    struct sp_substring name = read_escaped_name(text);
    location->offset = sp_text_hex(text);
    if (kind != KIND_OUTSIDE && kind != KIND_MEMORY_OUTSIDE)
        location->symbol = unescape(name, arena);
    return kind >= KIND_MEMORY_OUTSIDE;
}

static void read_record(struct sp_text *text, struct sp_arena *arena,
                        struct sp_recording *recording)
{
    struct sp_offset_record record = {0};
    bool is_access = read_location(text, arena, &record.from);
    bool is_branch = !is_access && recording->source != SP_COUNTS_SAMPLED;
    if ((is_access || is_branch) && read_location(text, arena, &record.to) != is_access)
        sp_text_fail(text, "a record mixes a branch and a memory event");
    if (is_branch)
        record.mispredicted = sp_text_decimal(text);
    record.count = sp_text_decimal(text);
    sp_text_end_line(text);

    struct sp_offset_profile *offsets = &recording->objects.items[0].offsets;
    if (is_access)
        SP_ARRAY_PUSH(&offsets->accesses, record);
    else
        SP_ARRAY_PUSH(&offsets->records, record);
    if (!is_access && !is_branch)
        recording->sample_count = sp_count_add(recording->sample_count, record.count);
}

static bool probe(const uint8_t *bytes, size_t size)
{
    struct sp_text text = sp_text_make(bytes, size);
    sp_text_next_line(&text);
    struct sp_substring word = sp_substring_word(&text.line);
    if (sp_substring_is(word, "boltedcollection") || sp_substring_is(word, "no_lbr"))
        return true;
    if (sp_substring_size(word) != 1 || *word.at < '0' || *word.at > '0' + KIND_MEMORY_LOCAL_SYMBOL)
        return false;
    read_escaped_name(&text);
    sp_text_hex(&text);
    return sp_text_decimal(&text) <= KIND_MEMORY_LOCAL_SYMBOL && !text.failure;
}

static bool read_file(const struct sp_input *input, struct sp_profile *profile,
                      struct sp_error *error)
{
    struct sp_text text = sp_text_make(input->bytes, input->size);
    struct sp_recording *recording =
        sp_profile_add_recording(profile, "BOLT fdata", SP_COUNTS_TRACED);
    struct sp_object *object = sp_profile_add_object(profile, recording, "", "");
    bool has_line = sp_text_next_line(&text);
    if (sp_substring_is(text.line, "boltedcollection")) {
        object->offsets.is_rewritten = true;
        has_line = sp_text_next_line(&text);
    }
    if (sp_substring_take(&text.line, "no_lbr")) {
        recording->source = SP_COUNTS_SAMPLED;
        sp_substring_skip_spaces(&text.line);
        if (sp_substring_size(text.line))
            recording->event = sp_substring_copy(text.line, &profile->arena);
        has_line = sp_text_next_line(&text);
    }
    size_t stray_count = 0;
    size_t first_stray = 0;
    for (; has_line; has_line = sp_text_next_line(&text)) {
        /* BOLT, too, only warns of other text after records, as from joining files with cat. */
        if (isdigit((unsigned char)*text.line.at) || !object->offsets.records.count)
            read_record(&text, &profile->arena, recording);
        else if (!stray_count++)
            first_stray = text.line_number;
    }
    if (stray_count && !text.failure)
        sp_notes_add(input->notes, "%s: skipped %zu lines that are no records, from line %zu on",
                     input->name, stray_count, first_stray);
    return sp_text_check(&text, input->name, "mend the line, or make the file again", error);
}

/* OUTSIDE is the kind to use without a symbol; the next kind is that with one. */
static bool write_location(struct sp_buffer *bytes, struct sp_symbol_offset location,
                           enum kind outside)
{
    const char *name = location.symbol ? location.symbol : "[unknown]";
    sp_buffer_format(bytes, "%d ", (int)outside + (location.symbol != NULL));
    for (const char *at = name; *at; at++) {
        if (*at == ' ' || *at == '\\')
            sp_buffer_u8(bytes, '\\');
        sp_buffer_u8(bytes, (uint8_t)*at);
    }
    sp_buffer_format(bytes, " %" PRIx64 " ", location.offset);
    return sp_text_can_hold(name);
}

static bool write_file(const struct sp_output *output, struct sp_buffer *bytes,
                       struct sp_error *error)
{
    const struct sp_offset_profile *offsets = &output->object->offsets;
    const char *event = output->recording->event;
    bool has_branches = output->recording->source != SP_COUNTS_SAMPLED;
    if (offsets->is_rewritten)
        sp_buffer_format(bytes, "boltedcollection\n");
    if (!has_branches && event && sp_text_can_hold(event))
        sp_buffer_format(bytes, "no_lbr %s\n", event);
    else if (!has_branches)
        sp_buffer_format(bytes, "no_lbr\n");

    bool names_fit = true;
    for (size_t number = 0; number < offsets->records.count; number++) {
        const struct sp_offset_record *record = &offsets->records.items[number];
        names_fit &= write_location(bytes, record->from, KIND_OUTSIDE);
        if (has_branches) {
            names_fit &= write_location(bytes, record->to, KIND_OUTSIDE);
            sp_buffer_format(bytes, "%" PRIu64 " ", record->mispredicted);
        }
        sp_buffer_format(bytes, "%" PRIu64 "\n", record->count);
    }
    for (size_t number = 0; number < offsets->accesses.count; number++) {
        const struct sp_offset_record *access = &offsets->accesses.items[number];
        names_fit &= write_location(bytes, access->from, KIND_MEMORY_OUTSIDE);
        names_fit &= write_location(bytes, access->to, KIND_MEMORY_OUTSIDE);
        sp_buffer_format(bytes, "%" PRIu64 "\n", access->count);
    }
    return names_fit || SP_FAIL(error,
                                "%s: a symbol is empty or has a control character, which fdata "
                                "cannot hold; use another --format",
                                output->name);
}

const struct sp_format sp_format_bolt_fdata = {
    .name = "fdata",
    .description = "BOLT fdata",
    .levels = SP_LEVEL_OFFSETS,
    .probe = probe,
    .read = read_file,
    .write = write_file,
};
