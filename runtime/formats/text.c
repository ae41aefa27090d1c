#include "formats/text.h"

#include <string.h>

enum {
    EXAMINED_SIZE = 4096
};

static bool is_space(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

bool sp_substring_is(struct sp_substring span, const char *literal)
{
    return sp_substring_take(&span, literal) && !sp_substring_size(span);
}

bool sp_substring_take(struct sp_substring *span, const char *literal)
{
    const char *at = span->at;
    for (; *literal; literal++, at++) {
        if (at == span->end || *at != *literal)
            return false;
    }
    span->at = at;
    return true;
}

bool sp_substring_take_decimal(struct sp_substring *span, uint64_t *value)
{
    uint64_t number = 0;
    const char *at = span->at;
    for (; at < span->end && *at >= '0' && *at <= '9'; at++) {
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *at - '0', &number))
            return false;
    }
    if (at == span->at)
        return false;
    span->at = at;
    *value = number;
    return true;
}

static int hex_digit(char character)
{
    if (character >= '0' && character <= '9')
        return character - '0';
    int lower = character | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool sp_substring_take_hex(struct sp_substring *span, uint64_t *value)
{
    struct sp_substring digits = *span;
    if (!sp_substring_take(&digits, "0x"))
        sp_substring_take(&digits, "0X");
    uint64_t number = 0;
    const char *at = digits.at;
    for (; at < digits.end && hex_digit(*at) >= 0; at++) {
        if (number >> 60)
            return false;
        number = number << 4 | (uint64_t)hex_digit(*at);
    }
    if (at == digits.at)
        return false;
    span->at = at;
    *value = number;
    return true;
}

bool sp_substring_pass(struct sp_substring *span, const char *literal)
{
    size_t length = strlen(literal);
    const char *found = memmem(span->at, sp_substring_size(*span), literal, length);
    if (found)
        span->at = found + length;
    return found;
}

void sp_substring_skip_spaces(struct sp_substring *span)
{
    while (span->at < span->end && is_space(*span->at))
        span->at++;
}

struct sp_substring sp_substring_word(struct sp_substring *span)
{
    struct sp_substring word = {span->at, span->at};
    while (word.end < span->end && !is_space(*word.end))
        word.end++;
    span->at = word.end;
    sp_substring_skip_spaces(span);
    return word;
}

char *sp_substring_copy(struct sp_substring span, struct sp_arena *arena)
{
    return sp_arena_substring(arena, span.at, sp_substring_size(span));
}

struct sp_text sp_text_make(const uint8_t *bytes, size_t size)
{
    const char *start = bytes ? (const char *)bytes : "";
    struct sp_text text = {.rest = {start, start + size}, .line = {start, start}};
    sp_substring_take(&text.rest, "\xef\xbb\xbf");
    size_t head = SP_MIN(size, (size_t)EXAMINED_SIZE);
    text.line_end =
        memchr(start, '\r', head) && !memchr(start, '\n', SP_MIN(size, head + 1)) ? '\r' : '\n';
    return text;
}

static void take_line(struct sp_text *text)
{
    const char *start = text->rest.at;
    size_t reach = SP_MIN(sp_substring_size(text->rest), SP_TEXT_LINE_LIMIT + 1);
    const char *newline = memchr(start, text->line_end, reach);
    struct sp_substring line = {start, newline ? newline : start + reach};
    text->rest.at = newline ? newline + 1 : line.end;
    text->line_number++;
    if (sp_substring_size(line) > SP_TEXT_LINE_LIMIT) {
        sp_text_fail(text, "the line is longer than 16 MiB");
    } else if (memchr(start, 0, sp_substring_size(line))) {
        sp_text_fail(text, "the line has a NUL byte, so this is not text");
    } else {
        while (line.end > line.at && is_space(line.end[-1]))
            line.end--;
        sp_substring_skip_spaces(&line);
        text->indentation = (size_t)(line.at - start);
        text->line = line;
    }
}

bool sp_text_next_line(struct sp_text *text)
{
    while (sp_substring_size(text->rest)) {
        take_line(text);
        if (sp_substring_size(text->line) && *text->line.at != '#')
            return true;
    }
    text->line.at = text->line.end;
    return false;
}

uint64_t sp_text_decimal(struct sp_text *text)
{
    uint64_t value = 0;
    if (!sp_substring_take_decimal(&text->line, &value))
        sp_text_fail(text, "expected a decimal number of at most 64 bits");
    sp_substring_skip_spaces(&text->line);
    return value;
}

uint64_t sp_text_hex(struct sp_text *text)
{
    uint64_t value = 0;
    if (!sp_substring_take_hex(&text->line, &value))
        sp_text_fail(text, "expected a hexadecimal number of at most 64 bits");
    sp_substring_skip_spaces(&text->line);
    return value;
}

void sp_text_expect(struct sp_text *text, const char *literal, const char *cause)
{
    if (!sp_substring_take(&text->line, literal))
        sp_text_fail(text, cause);
    sp_substring_skip_spaces(&text->line);
}

void sp_text_end_line(struct sp_text *text)
{
    if (sp_substring_size(text->line))
        sp_text_fail(text, "there is more on the line than expected");
}

void sp_text_fail(struct sp_text *text, const char *cause)
{
    if (!text->failure)
        text->failure = cause;
    text->line.at = text->line.end;
    text->rest.at = text->rest.end;
}

bool sp_text_check(const struct sp_text *text, const char *name, const char *remedy,
                   struct sp_error *error)
{
    if (!text->failure)
        return true;
    return SP_FAIL(error, "%s: line %zu: %s; %s", name, text->line_number, text->failure, remedy);
}

bool sp_text_can_hold(const char *name)
{
    for (const char *at = name; *at; at++) {
        if ((unsigned char)*at < ' ')
            return false;
    }
    return *name;
}
