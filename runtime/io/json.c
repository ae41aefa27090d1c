#include "io/json.h"

#include <inttypes.h>
#include <math.h>

size_t sp_utf8_length(const char *text)
{
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t position = 1; position < length; position++) {
        if ((bytes[position] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[position] & 0x3f);
    }
    bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < least_of_length[length] || point > 0x10ffff || is_surrogate ? 0 : length;
}

static void write_quoted(struct sp_buffer *output, const char *text)
{
    sp_buffer_u8(output, '"');
    while (*text) {
        size_t length = sp_utf8_length(text);
        uint8_t byte = (uint8_t)*text;
        if (!length)
            sp_buffer_format(output, "\\ufffd");
        else if (byte == '"' || byte == '\\')
            sp_buffer_format(output, "\\%c", byte);
        else if (byte < ' ' || byte == 0x7f || byte == '<')
            sp_buffer_format(output, "\\u%04x", byte);
        else
            sp_buffer_bytes(output, text, length);
        text += length ? length : 1;
    }
    sp_buffer_u8(output, '"');
}

static void start_line(struct sp_json *json)
{
    sp_buffer_format(json->output, "\n%*s", (int)(2 * json->depth), "");
}

static void start_value(struct sp_json *json, const char *key)
{
    if (json->has_items)
        sp_buffer_u8(json->output, ',');
    if (json->depth)
        start_line(json);
    if (key) {
        write_quoted(json->output, key);
        sp_buffer_format(json->output, ": ");
    }
    json->has_items = true;
}

static void begin(struct sp_json *json, const char *key, uint8_t bracket)
{
    start_value(json, key);
    sp_buffer_u8(json->output, bracket);
    json->depth++;
    json->has_items = false;
}

static void end(struct sp_json *json, uint8_t bracket)
{
    json->depth--;
    if (json->has_items)
        start_line(json);
    sp_buffer_u8(json->output, bracket);
    if (!json->depth)
        sp_buffer_u8(json->output, '\n');
    json->has_items = json->depth > 0;
}

void sp_json_begin_object(struct sp_json *json, const char *key)
{
    begin(json, key, '{');
}

void sp_json_end_object(struct sp_json *json)
{
    end(json, '}');
}

void sp_json_begin_array(struct sp_json *json, const char *key)
{
    begin(json, key, '[');
}

void sp_json_end_array(struct sp_json *json)
{
    end(json, ']');
}

void sp_json_string(struct sp_json *json, const char *key, const char *text)
{
    start_value(json, key);
    if (text)
        write_quoted(json->output, text);
    else
        sp_buffer_format(json->output, "null");
}

void sp_json_unsigned(struct sp_json *json, const char *key, uint64_t value)
{
    start_value(json, key);
    sp_buffer_format(json->output, "%" PRIu64, value);
}

void sp_json_signed(struct sp_json *json, const char *key, int64_t value)
{
    start_value(json, key);
    sp_buffer_format(json->output, "%" PRId64, value);
}

void sp_json_bool(struct sp_json *json, const char *key, bool value)
{
    start_value(json, key);
    sp_buffer_format(json->output, "%s", value ? "true" : "false");
}

void sp_json_real(struct sp_json *json, const char *key, double value)
{
    if (!isfinite(value)) {
        sp_json_string(json, key, NULL);
        return;
    }
    struct sp_buffer *output = json->output;
    start_value(json, key);
    sp_buffer_format(output, "%.6f", value);
    while (output->bytes[output->size - 1] == '0')
        output->size--;
    if (output->bytes[output->size - 1] == '.')
        output->size--;
}
