#include "formats/bolt/yaml_events.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "formats/text.h"

enum {
    MAXIMUM_DEPTH = 16
};

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

void sp_yaml_fail(struct sp_yaml_reader *reader, const char *cause)
{
    if (!reader->failure)
        reader->failure = cause;
    yaml_event_delete(&reader->event);
}

static bool opens(yaml_event_type_t type)
{
    return type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
}

static bool closes(yaml_event_type_t type)
{
    return type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
}

/* libyaml decodes far ahead of the parser, and knows only the offset of a bad character. */
static size_t line_of_problem(const struct sp_yaml_reader *reader)
{
    if (reader->parser.error != YAML_READER_ERROR)
        return reader->parser.problem_mark.line + 1;
    size_t line = 1;
    for (size_t place = 0; place < reader->parser.problem_offset; place++)
        line += reader->bytes[place] == '\n';
    return line;
}

static void advance(struct sp_yaml_reader *reader)
{
    if (reader->failure)
        return;
    yaml_parser_t *parser = &reader->parser;
    reader->line_number = reader->event.start_mark.line + 1;
    reader->depth += opens(reader->event.type);
    reader->depth -= closes(reader->event.type);
    yaml_event_delete(&reader->event);
    if (reader->depth > MAXIMUM_DEPTH) {
        sp_yaml_fail(reader, "collections are nested more than 16 deep");
    } else if (!yaml_parser_parse(parser, &reader->event)) {
        reader->line_number = SP_MAX(reader->line_number, line_of_problem(reader));
        sp_yaml_fail(reader,
                     parser->problem ? parser->problem : "the YAML parser ran out of memory");
    } else if (reader->event.type == YAML_ALIAS_EVENT) {
        reader->line_number = reader->event.start_mark.line + 1;
        sp_yaml_fail(reader, "YAML aliases are not allowed");
    }
}

/* Takes the next event if it is of TYPE. */
static bool take(struct sp_yaml_reader *reader, yaml_event_type_t type)
{
    if (reader->event.type != type)
        return false;
    advance(reader);
    return true;
}

/* libyaml refuses a tab even on a line that holds nothing else. */
static void blank_out_tabs(uint8_t *bytes, size_t size)
{
    bool is_blank = true;
    for (size_t start = 0, place = 0; place <= size; place++) {
        if (place == size || bytes[place] == '\n' || bytes[place] == '\r') {
            if (is_blank)
                memset(bytes + start, ' ', place - start);
            start = place + 1;
            is_blank = true;
        } else {
            is_blank &= bytes[place] == ' ' || bytes[place] == '\t';
        }
    }
}

void sp_yaml_open(struct sp_yaml_reader *reader, const uint8_t *bytes, size_t size)
{
    *reader = (struct sp_yaml_reader){0};
    if (!yaml_parser_initialize(&reader->parser)) {
        sp_yaml_fail(reader, "the YAML parser ran out of memory");
        return;
    }
    if (memchr(bytes, '\t', size)) {
        sp_buffer_bytes(&reader->copy, bytes, size);
        blank_out_tabs(reader->copy.bytes, size);
        bytes = reader->copy.bytes;
    }
    reader->bytes = bytes;
    yaml_parser_set_input_string(&reader->parser, bytes, size);
    advance(reader);
    take(reader, YAML_STREAM_START_EVENT);
}

bool sp_yaml_close(struct sp_yaml_reader *reader, const char *name, const char *remedy,
                   struct sp_error *error)
{
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    sp_buffer_destroy(&reader->scalar);
    sp_buffer_destroy(&reader->copy);
    struct sp_text place = {.line_number = reader->line_number, .failure = reader->failure};
    return sp_text_check(&place, name, remedy, error);
}

bool sp_yaml_next_document(struct sp_yaml_reader *reader)
{
    take(reader, YAML_DOCUMENT_END_EVENT);
    return take(reader, YAML_DOCUMENT_START_EVENT);
}

static bool is_among(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words;
}

static bool enter(struct sp_yaml_reader *reader, yaml_event_type_t type, const char *cause)
{
    if (take(reader, type))
        return true;
    static const char *const nothing[] = {"", "~", "null", NULL};
    bool is_absent = reader->event.type == YAML_SCALAR_EVENT &&
                     is_among((const char *)reader->event.data.scalar.value, nothing);
    advance(reader);
    if (!is_absent)
        sp_yaml_fail(reader, cause);
    return false;
}

bool sp_yaml_enter_mapping(struct sp_yaml_reader *reader)
{
    return enter(reader, YAML_MAPPING_START_EVENT, "expected keys and values");
}

bool sp_yaml_enter_list(struct sp_yaml_reader *reader)
{
    return enter(reader, YAML_SEQUENCE_START_EVENT, "expected a list");
}

bool sp_yaml_next_key(struct sp_yaml_reader *reader)
{
    if (take(reader, YAML_MAPPING_END_EVENT))
        return false;
    sp_yaml_string(reader);
    return !reader->failure;
}

bool sp_yaml_next_item(struct sp_yaml_reader *reader)
{
    return !take(reader, YAML_SEQUENCE_END_EVENT) && !reader->failure;
}

bool sp_yaml_key_is(struct sp_yaml_reader *reader, const char *key)
{
    return reader->scalar.size == strlen(key) && strcmp(sp_buffer_text(&reader->scalar), key) == 0;
}

const char *sp_yaml_string(struct sp_yaml_reader *reader)
{
    const yaml_event_t *event = &reader->event;
    bool is_scalar = event->type == YAML_SCALAR_EVENT;
    reader->scalar.size = 0;
    if (is_scalar)
        sp_buffer_bytes(&reader->scalar, event->data.scalar.value, event->data.scalar.length);
    advance(reader);
    if (!is_scalar)
        sp_yaml_fail(reader, "expected a single value");
    return sp_buffer_text(&reader->scalar);
}

/* As LLVM reads them: with 0x, 0b or 0o, or in octal after a zero. */
uint64_t sp_yaml_number(struct sp_yaml_reader *reader)
{
    const char *text = sp_yaml_string(reader);
    int base = 0;
    if (text[0] == '0' && (text[1] == 'b' || text[1] == 'B' || text[1] == 'o')) {
        base = text[1] == 'o' ? 8 : 2;
        text += 2;
    }
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, base);
    if (!isdigit((unsigned char)*text) || *end || errno)
        sp_yaml_fail(reader, "expected a whole number of at most 64 bits");
    return value;
}

bool sp_yaml_boolean(struct sp_yaml_reader *reader)
{
    static const char *const yes[] = {"true", "yes", "y", "on", NULL};
    static const char *const no[] = {"false", "no", "n", "off", NULL};
    const char *text = sp_yaml_string(reader);
    bool value = is_among(text, yes);
    if (!value && !is_among(text, no))
        sp_yaml_fail(reader, "expected true or false");
    return value;
}

void sp_yaml_skip(struct sp_yaml_reader *reader)
{
    unsigned depth = reader->depth;
    do
        advance(reader);
    while (reader->depth > depth && !reader->failure);
}

static void copy_word(struct sp_yaml_reader *reader, struct sp_buffer *flow)
{
    const char *word = sp_buffer_text(&reader->scalar);
    if (!*word || *word == '-' || word[strspn(word, WORD_CHARACTERS)])
        sp_yaml_fail(reader, "expected a number or a single word");
    sp_buffer_format(flow, "%s", word);
}

/* Puts a comma before all but the first item of a collection. */
static void separate(struct sp_buffer *flow)
{
    if (flow->size && flow->bytes[flow->size - 1] != ' ')
        sp_buffer_format(flow, ", ");
}

static void copy_value(struct sp_yaml_reader *reader, struct sp_buffer *flow)
{
    if (take(reader, YAML_MAPPING_START_EVENT)) {
        sp_buffer_format(flow, "{ ");
        while (sp_yaml_next_key(reader))
            sp_yaml_copy_pair(reader, flow);
        sp_buffer_format(flow, " }");
    } else if (take(reader, YAML_SEQUENCE_START_EVENT)) {
        sp_buffer_format(flow, "[ ");
        while (sp_yaml_next_item(reader)) {
            separate(flow);
            copy_value(reader, flow);
        }
        sp_buffer_format(flow, " ]");
    } else {
        sp_yaml_string(reader);
        copy_word(reader, flow);
    }
}

void sp_yaml_copy_pair(struct sp_yaml_reader *reader, struct sp_buffer *flow)
{
    separate(flow);
    copy_word(reader, flow);
    sp_buffer_format(flow, ": ");
    copy_value(reader, flow);
}

bool sp_yaml_is_copied_flow(const char *flow)
{
    size_t depth = 0;
    for (const char *at = flow; *at; at++) {
        if (*at == '[' || *at == '{')
            depth++;
        else if ((*at == ']' || *at == '}') && depth)
            depth--;
        else if (!strchr(" ,:" WORD_CHARACTERS, *at))
            return false;
    }
    return *flow && !depth;
}
