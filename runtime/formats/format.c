/* The table of formats.  Those with a magic number come first, then texts from the most
 * distinctive to the least. */
#include "formats/format.h"

#include <string.h>

static const struct sp_format *const formats[] = {
    NULL,
};

const struct sp_format *sp_format_at(size_t number)
{
    return formats[number];
}

const struct sp_format *sp_format_detect(const uint8_t *bytes, size_t size)
{
    const struct sp_format *const *format = formats;
    while (*format && !(*format)->probe(bytes, size))
        format++;
    return *format;
}

const struct sp_format *sp_format_named(const char *name)
{
    const struct sp_format *const *format = formats;
    while (*format && strcmp((*format)->name, name) != 0)
        format++;
    return *format;
}
