/* The line reader that all text formats share.
 *
 * It passes over a byte-order mark, blank lines, and space or CR at the end of a line.  Like the
 * cursor, it keeps its first failure, after which there are no more lines and every read gives
 * zero.  It owns nothing, so a copy of it can look ahead. */
#ifndef SP_FORMATS_TEXT_H
#define SP_FORMATS_TEXT_H

#include "formats/registry.h"

#define SP_TEXT_LINE_LIMIT ((size_t)16 << 20)

/* Characters that are not terminated.  Reading moves AT towards END. */
struct sp_substring {
    const char *at;
    const char *end;
};

struct sp_text {
    struct sp_substring rest; /* the lines after this one */
    struct sp_substring line; /* what is left of this line, after its indentation */
    size_t indentation;       /* spaces and tabs before the line's first word */
    size_t line_number;
    char line_end;       /* CR only if the text starts with lines that end in CR alone */
    const char *failure; /* null while all is well */
};

static inline size_t sp_substring_size(struct sp_substring span)
{
    return (size_t)(span.end - span.at);
}

bool sp_substring_is(struct sp_substring span, const char *literal);

/* These take something from the front of SPAN, or leave it as it is and return false. */
bool sp_substring_take(struct sp_substring *span, const char *literal);
bool sp_substring_take_decimal(struct sp_substring *span, uint64_t *value);
bool sp_substring_take_hex(struct sp_substring *span, uint64_t *value); /* with or without "0x" */

/* Moves past the first LITERAL, if there is one. */
bool sp_substring_pass(struct sp_substring *span, const char *literal);

/* Takes the characters up to the next space, and the spaces after them. */
struct sp_substring sp_substring_word(struct sp_substring *span);

void sp_substring_skip_spaces(struct sp_substring *span);
char *sp_substring_copy(struct sp_substring span, struct sp_arena *arena);

struct sp_text sp_text_make(const uint8_t *bytes, size_t size);

/* Goes to the next line that is neither blank nor a "#" comment; false at the end. */
bool sp_text_next_line(struct sp_text *text);

/* These fail the text if what they want is not next.  Numbers take the spaces after them. */
uint64_t sp_text_decimal(struct sp_text *text);
uint64_t sp_text_hex(struct sp_text *text);
void sp_text_expect(struct sp_text *text, const char *literal, const char *cause);
void sp_text_end_line(struct sp_text *text);

/* CAUSE is a string constant. */
void sp_text_fail(struct sp_text *text, const char *cause);

/* True while all is well; otherwise sets "NAME: line N: CAUSE; REMEDY". */
bool sp_text_check(const struct sp_text *text, const char *name, const char *remedy,
                   struct sp_error *error);

/* Whether NAME can stand in a line: it is not empty and has no control characters. */
bool sp_text_can_hold(const char *name);

#endif
