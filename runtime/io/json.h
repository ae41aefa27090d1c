/* Writes indented JSON into a buffer.  A writer starts as {.output = &buffer}.
 *
 * Each value takes the KEY that it has in the enclosing object; in an array, and at the top, KEY
 * is null.  A newline follows the outermost value. */
#ifndef SP_IO_JSON_H
#define SP_IO_JSON_H

#include <stdbool.h>

#include "base/buffer.h"

struct sp_json {
    struct sp_buffer *output;
    unsigned depth;
    bool has_items; /* the innermost open object or array is not empty */
};

void sp_json_begin_object(struct sp_json *json, const char *key);
void sp_json_end_object(struct sp_json *json);
void sp_json_begin_array(struct sp_json *json, const char *key);
void sp_json_end_array(struct sp_json *json);

/* A null TEXT gives null.  Each byte that is not part of valid UTF-8 becomes U+FFFD.  "<" is
 * escaped too, so the result can stand inside an HTML script element. */
void sp_json_string(struct sp_json *json, const char *key, const char *text);

void sp_json_unsigned(struct sp_json *json, const char *key, uint64_t value);
void sp_json_signed(struct sp_json *json, const char *key, int64_t value);
void sp_json_bool(struct sp_json *json, const char *key, bool value);

/* With up to six decimals; null unless VALUE is finite. */
void sp_json_real(struct sp_json *json, const char *key, double value);

/* The length of the valid UTF-8 sequence that TEXT starts with, or zero. */
size_t sp_utf8_length(const char *text);

#endif
