/* LLVM's sample profile as text.  Depth is the number of leading spaces.
 *
 *     NAME:TOTAL:HEAD                       a function, or a context "[main:3 @ f]"
 *      POSITION: COUNT TARGET:COUNT...
 *      POSITION: CALLEE:TOTAL               an inlinee, whose lines are one space deeper
 *      !CFGChecksum: N
 *      !Attributes: N
 *
 * Names may hold colons and spaces, so the numbers are looked for first.
 *
 * LLVM finds the fields by their distance from a colon, and so takes some damaged lines for sound
 * ones.  These are read as it reads them, and the first is named in a remark. */
#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/index.h"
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
    size_t first_odd_line; /* zero for none */
    uint64_t odd_lines;
};

static void note_odd_line(struct reader *reader)
{
    if (!reader->odd_lines++)
        reader->first_odd_line = reader->text.line_number;
}

static bool is_decimal(struct sp_substring span, uint64_t *value)
{
    return sp_substring_take_decimal(&span, value) && !sp_substring_size(span);
}

static bool starts_with_count(struct sp_substring span)
{
    uint64_t count;
    return is_decimal(sp_substring_word(&span), &count);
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

/* "TOTAL:HEAD", or one number for both.  The line is its own name, unless it starts with a colon.
 */
static bool cut_nameless_header(struct sp_substring *line, struct sp_line_instance *function)
{
    struct sp_substring rest = *line;
    if (sp_substring_take(&rest, ":"))
        line->end = line->at;
    else if (cut_number(&rest, &function->head_count))
        return is_decimal(rest, &function->total_count);
    return is_decimal(rest, &function->head_count) && is_decimal(rest, &function->total_count);
}

static void read_header(struct reader *reader)
{
    struct sp_substring name = reader->text.line;
    struct sp_line_instance *function = SP_ARRAY_ADD(&reader->lines->functions);
    if (!cut_header(&name, function)) {
        name = reader->text.line;
        note_odd_line(reader);
        if (!cut_nameless_header(&name, function))
            sp_text_fail(&reader->text, "expected NAME:TOTAL:HEAD, or an indented line");
    }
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

/* Within one line, the last count of a name holds. */
static void set_target(struct sp_line_count *line, struct sp_index *places, const char *name,
                       uint64_t count)
{
    uint32_t place = sp_index_intern(places, sp_hash_string(name), (uint32_t)line->targets.count);
    if (place < line->targets.count && strcmp(line->targets.items[place].name, name) == 0)
        line->targets.items[place].count = count;
    else
        SP_ARRAY_PUSH(&line->targets, (struct sp_line_target){name, count});
}

static bool take_target(struct sp_substring *rest, struct sp_substring *name, uint64_t *count)
{
    const char *start = rest->at;
    do {
        *name = sp_substring_word(rest);
        if (!sp_substring_size(*name))
            return false;
    } while (!cut_number(name, count) || name->end == start);
    name->at = start;
    return true;
}

static void read_targets(struct reader *reader, struct sp_line_count *line)
{
    struct sp_index places = {0};
    while (sp_substring_size(reader->text.line)) {
        struct sp_substring name;
        uint64_t count;
        if (take_target(&reader->text.line, &name, &count))
            set_target(line, &places, sp_substring_copy(name, reader->arena), count);
        else
            sp_text_fail(&reader->text, "expected call targets, as NAME:COUNT");
    }
    sp_index_destroy(&places);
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

/* LLVM drops the character after the colon, whatever it is.  Here it stays if it is plainly the
 * start of a count or a name. */
static void take_separator(struct reader *reader)
{
    struct sp_substring *line = &reader->text.line;
    if (!sp_substring_take(line, ":") || !sp_substring_size(*line)) {
        sp_text_fail(&reader->text, "expected a colon and a count after the line offset");
        return;
    }
    if (*line->at != ' ' && *line->at != '\t') {
        note_odd_line(reader);
        if (!starts_with_count(*line) &&
            starts_with_count((struct sp_substring){line->at + 1, line->end}))
            line->at++;
    }
    sp_substring_skip_spaces(line);
}

static void read_body_line(struct reader *reader, struct sp_line_instance *instance)
{
    struct sp_text *text = &reader->text;
    struct sp_source_position position = {0};
    struct sp_substring whole = text->line;
    if (!sp_llvm_take_position(&text->line, &position))
        sp_text_fail(text, "expected a line offset up to 65535, with an optional discriminator");
    if (!text->failure && !sp_substring_size(text->line)) {
        /* A lone offset is its own count. */
        note_odd_line(reader);
        text->line = whole;
    } else {
        take_separator(reader);
    }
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

/* To LLVM only a space indents. */
static bool is_header(const struct sp_text *text)
{
    if (!text->indentation)
        return true;
    struct sp_substring line = text->line;
    struct sp_line_instance function;
    uint64_t offset;
    return *(line.at - text->indentation) != ' ' && !sp_substring_take_decimal(&line, &offset) &&
           cut_header(&line, &function);
}

static void read_line(struct reader *reader)
{
    struct sp_text *text = &reader->text;
    if (is_header(text)) {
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

/* LLVM stops at a NUL. */
static size_t text_size(const uint8_t *bytes, size_t size)
{
    return size ? strnlen((const char *)bytes, size) : 0;
}

static void remark(const struct reader *reader, const struct sp_input *input, size_t size)
{
    if (reader->skipped_lines)
        sp_notes_add(input->notes,
                     "%s: skipped %" PRIu64 " lines of vtable counts or unknown metadata",
                     input->name, reader->skipped_lines);
    if (reader->odd_lines)
        sp_notes_add(input->notes,
                     "%s: line %zu: read, although a name, a colon or the space after one is "
                     "missing (%" PRIu64 " such lines); the file may be damaged",
                     input->name, reader->first_odd_line, reader->odd_lines);
    if (size < input->size)
        sp_notes_add(
            input->notes,
            "%s: skipped the last %zu bytes, which start with a NUL; the file may be damaged",
            input->name, input->size - size);
}

static bool probe(const uint8_t *bytes, size_t size)
{
    struct sp_text text = sp_text_make(bytes, text_size(bytes, size));
    struct sp_line_instance function;
    if (!sp_text_next_line(&text))
        return false;
    struct sp_substring line = text.line;
    if (cut_header(&line, &function))
        return true;
    /* Other formats start with a lone number, so the next line decides. */
    struct sp_source_position position;
    return cut_nameless_header(&text.line, &function) && sp_text_next_line(&text) &&
           text.indentation && sp_llvm_take_position(&text.line, &position) &&
           sp_substring_take(&text.line, ":");
}

static bool read_file(const struct sp_input *input, struct sp_profile *profile,
                      struct sp_error *error)
{
    struct sp_recording *recording =
        sp_profile_add_recording(profile, "LLVM sample profile", SP_COUNTS_UNKNOWN);
    size_t size = text_size(input->bytes, input->size);
    struct reader reader = {.text = sp_text_make(input->bytes, size),
                            .arena = &profile->arena,
                            .lines = &sp_profile_add_object(profile, recording, "", "")->lines};
    /* Text does not say that its names are hashes; they are, until one is not a number. */
    reader.lines->flags = SP_LINES_MD5_NAMES;
    while (sp_text_next_line(&reader.text))
        read_line(&reader);
    if (!reader.text.failure)
        remark(&reader, input, size);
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
