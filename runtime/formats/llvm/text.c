/* LLVM's sample profile as text.  Depth is the number of leading spaces.
 *
 *     NAME:TOTAL:HEAD                       a function, or a context "[main:3 @ f]"
 *      POSITION: COUNT TARGET:COUNT...
 *      POSITION: CALLEE:TOTAL               an inlinee, whose lines are one space deeper
 *      !CFGChecksum: N
 *      !Attributes: N
 *
 * Names may hold colons and spaces, so the numbers are looked for first. */
#include <inttypes.h>
#include <string.h>

#include "formats/llvm/llvm.h"

enum {
    ATTRIBUTE_SHOULD_BE_INLINED = 2
};

struct reader {
    struct sp_text text;
    struct sp_arena *arena;
    struct sp_line_profile *lines;
    /* The instances that enclose this line.  An array grows only when all below it are closed. */
    struct sp_line_instance *open[SP_MAX_INLINE_DEPTH];
    size_t open_count;
    uint64_t skipped_lines;
};

static bool is_decimal(struct sp_substring span, uint64_t *value)
{
    return sp_substring_take_decimal(&span, value) && !sp_substring_size(span);
}

/* Cuts ":NUMBER" off the end of SPAN.  The name that is left may be empty, as in LLVM. */
static bool cut_number(struct sp_substring *span, uint64_t *value)
{
    const char *colon = memrchr(span->at, ':', sp_substring_size(*span));
    if (!colon || !is_decimal((struct sp_substring){colon + 1, span->end}, value))
        return false;
    span->end = colon;
    return true;
}

static bool cut_header(struct sp_substring *line, struct sp_line_instance *function)
{
    return cut_number(line, &function->head_count) && cut_number(line, &function->total_count);
}

static void read_header(struct reader *reader)
{
    struct sp_substring name = reader->text.line;
    struct sp_line_instance *function = SP_ARRAY_ADD(&reader->lines->functions);
    if (!cut_header(&name, function))
        sp_text_fail(&reader->text, "expected NAME:TOTAL:HEAD, or an indented line");
    function->name = sp_substring_copy(name, reader->arena);
    reader->open[0] = function;
    reader->open_count = 1;

    uint64_t hash;
    uint32_t *flags = &reader->lines->flags;
    if (*function->name == '[' && name.end[-1] == ']')
        *flags |= SP_LINES_CONTEXTS;
    if (!is_decimal(name, &hash))
        *flags &= ~(uint32_t)SP_LINES_MD5_NAMES;
}

static void read_targets(struct reader *reader, struct sp_line_count *line)
{
    struct sp_substring *rest = &reader->text.line;
    while (sp_substring_size(*rest)) {
        const char *start = rest->at;
        struct sp_substring word;
        uint64_t count;
        do {
            word = sp_substring_word(rest);
            if (!sp_substring_size(word)) {
                sp_text_fail(&reader->text, "expected call targets, as NAME:COUNT");
                return;
            }
        } while (!cut_number(&word, &count) || word.end == start);
        const char *name = sp_substring_copy((struct sp_substring){start, word.end}, reader->arena);
        SP_ARRAY_PUSH(&line->targets, (struct sp_line_target){name, count});
    }
}

static void read_inlinee(struct reader *reader, struct sp_line_instance *parent,
                         struct sp_source_position site)
{
    struct sp_substring name = reader->text.line;
    uint64_t total;
    if (!cut_number(&name, &total)) {
        sp_text_fail(&reader->text, "expected a count, or CALLEE:TOTAL");
    } else if (reader->open_count == SP_MAX_INLINE_DEPTH) {
        sp_text_fail(&reader->text, "inlining is more than 256 levels deep");
    } else {
        struct sp_line_instance *inlinee = SP_ARRAY_ADD(&parent->inlinees);
        inlinee->name = sp_substring_copy(name, reader->arena);
        inlinee->site = site;
        inlinee->total_count = total;
        reader->open[reader->open_count++] = inlinee;
    }
}

static void read_body_line(struct reader *reader, struct sp_line_instance *instance)
{
    struct sp_text *text = &reader->text;
    struct sp_source_position position = {0};
    if (!sp_llvm_take_position(&text->line, &position))
        sp_text_fail(text, "expected a line offset up to 65535, with an optional discriminator");
    sp_text_expect(text, ":", "expected a colon after the line offset");
    struct sp_substring rest = text->line;
    struct sp_substring word = sp_substring_word(&rest);
    uint64_t count;
    if (is_decimal(word, &count)) {
        struct sp_line_count *line = SP_ARRAY_ADD(&instance->lines);
        line->position = position;
        line->count = count;
        text->line = rest;
        read_targets(reader, line);
    } else if (sp_substring_is(word, "vtables")) {
        reader->skipped_lines++;
    } else {
        read_inlinee(reader, instance, position);
    }
}

static bool take_key(struct sp_text *text, const char *key)
{
    bool is_taken = sp_substring_take(&text->line, key);
    sp_substring_skip_spaces(&text->line);
    return is_taken;
}

static void read_metadata(struct reader *reader, struct sp_line_instance *instance)
{
    struct sp_text *text = &reader->text;
    if (take_key(text, "!CFGChecksum:")) {
        instance->checksum = sp_text_decimal(text);
        reader->lines->flags |= SP_LINES_LLVM_PROBES;
    } else if (take_key(text, "!Attributes:")) {
        instance->attributes = (uint32_t)sp_text_decimal(text);
        if (instance->attributes & ATTRIBUTE_SHOULD_BE_INLINED)
            reader->lines->flags |= SP_LINES_PREINLINED;
    } else {
        reader->skipped_lines++;
        return;
    }
    sp_text_end_line(text);
}

static void read_line(struct reader *reader)
{
    struct sp_text *text = &reader->text;
    if (!text->indentation) {
        read_header(reader);
    } else if (!reader->open_count) {
        sp_text_fail(text, "the line is indented, but no function has begun");
    } else {
        /* As in LLVM, a line that is indented too far belongs to the innermost instance. */
        reader->open_count = SP_MIN(reader->open_count, text->indentation);
        struct sp_line_instance *instance = reader->open[reader->open_count - 1];
        if (*text->line.at == '!')
            read_metadata(reader, instance);
        else
            read_body_line(reader, instance);
    }
}

static bool probe(const uint8_t *bytes, size_t size)
{
    struct sp_text text = sp_text_make(bytes, size);
    struct sp_line_instance function;
    return sp_text_next_line(&text) && cut_header(&text.line, &function);
}

static bool read_file(const struct sp_input *input, struct sp_profile *profile,
                      struct sp_error *error)
{
    struct sp_recording *recording =
        sp_profile_add_recording(profile, "LLVM sample profile", SP_COUNTS_UNKNOWN);
    struct reader reader = {.text = sp_text_make(input->bytes, input->size),
                            .arena = &profile->arena,
                            .lines = &sp_profile_add_object(profile, recording, "", "")->lines};
    /* Text does not say that its names are hashes; they are, until one is not a number. */
    reader.lines->flags = SP_LINES_MD5_NAMES;
    while (sp_text_next_line(&reader.text))
        read_line(&reader);
    if (reader.skipped_lines && !reader.text.failure)
        sp_notes_add(input->notes,
                     "%s: skipped %" PRIu64 " lines of vtable counts or unknown metadata",
                     input->name, reader.skipped_lines);
    return sp_text_check(&reader.text, input->name, "mend the line, or make the file again", error);
}

struct writer {
    struct sp_buffer *bytes;
    uint32_t flags;
    bool has_unfit_name;
};

/* Whether NAME would be read again as it is.  Only a header may have words that look like counts.
 */
static bool can_hold(const char *name, bool is_header)
{
    struct sp_substring rest = {name, name + strlen(name)};
    if (!*name)
        return true;
    if (!sp_text_can_hold(name) || *name == ' ' || *name == '#' || rest.end[-1] == ' ')
        return false;
    for (struct sp_substring word = sp_substring_word(&rest); sp_substring_size(rest) && !is_header;
         word = sp_substring_word(&rest)) {
        uint64_t number;
        if ((word.at == name && is_decimal(word, &number)) || cut_number(&word, &number))
            return false;
    }
    return true;
}

static const char *checked_name(struct writer *writer, const char *name)
{
    writer->has_unfit_name |= !can_hold(name, false);
    return name;
}

static void start_line(struct writer *writer, int depth, struct sp_source_position position)
{
    sp_buffer_format(writer->bytes, "%*s", depth, "");
    sp_llvm_write_position(writer->bytes, position);
}

static void write_body(struct writer *writer, const struct sp_line_instance *instance, int depth)
{
    struct sp_buffer *bytes = writer->bytes;
    for (size_t number = 0; number < instance->lines.count; number++) {
        const struct sp_line_count *line = &instance->lines.items[number];
        start_line(writer, depth, line->position);
        sp_buffer_format(bytes, ": %" PRIu64, line->count);
        for (size_t place = 0; place < line->targets.count; place++) {
            const struct sp_line_target *target = &line->targets.items[place];
            writer->has_unfit_name |= !*target->name;
            sp_buffer_format(bytes, " %s:%" PRIu64, checked_name(writer, target->name),
                             target->count);
        }
        sp_buffer_u8(bytes, '\n');
    }
    for (size_t number = 0; number < instance->inlinees.count; number++) {
        const struct sp_line_instance *inlinee = &instance->inlinees.items[number];
        start_line(writer, depth, inlinee->site);
        sp_buffer_format(bytes, ": %s:%" PRIu64 "\n", checked_name(writer, inlinee->name),
                         inlinee->total_count);
        write_body(writer, inlinee, depth + 1);
    }
    if (writer->flags & SP_LINES_LLVM_PROBES)
        sp_buffer_format(bytes, "%*s!CFGChecksum: %" PRIu64 "\n", depth, "", instance->checksum);
    if (instance->attributes)
        sp_buffer_format(bytes, "%*s!Attributes: %" PRIu32 "\n", depth, "", instance->attributes);
}

static bool write_file(const struct sp_output *output, struct sp_buffer *bytes,
                       struct sp_error *error)
{
    const struct sp_line_profile *lines = &output->object->lines;
    struct writer writer = {.bytes = bytes, .flags = lines->flags};
    for (size_t number = 0; number < lines->functions.count; number++) {
        const struct sp_line_instance *function = &lines->functions.items[number];
        sp_buffer_format(bytes, "%s:%" PRIu64 ":%" PRIu64 "\n", function->name,
                         function->total_count, function->head_count);
        writer.has_unfit_name |= !can_hold(function->name, true);
        write_body(&writer, function, 1);
    }
    if (writer.has_unfit_name)
        return SP_FAIL(error,
                       "%s: a function has a name that LLVM's text cannot hold; "
                       "use --format=llvm-extbinary",
                       output->name);
    sp_llvm_note_losses(output);
    if (lines->flags & (SP_LINES_PARTIAL | SP_LINES_FLOW_SENSITIVE))
        sp_notes_add(output->notes, "%s: dropped the mark of a partial or flow-sensitive profile",
                     output->name);
    if (lines->flags & SP_LINES_MD5_NAMES)
        sp_notes_add(output->notes,
                     "%s: names are MD5 hashes, which LLVM reads only from llvm-extbinary",
                     output->name);
    return true;
}

const struct sp_format sp_format_llvm_text = {
    .name = "llvm-text",
    .description = "LLVM sample profile, text",
    .levels = SP_LEVEL_LINES,
    .probe = probe,
    .read = read_file,
    .write = write_file,
};
