#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void sp_error_set(struct sp_error *error, const char *format, ...)
{
    /* Through a copy, since an argument may be the old message. */
    struct sp_error updated;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(updated.message, sizeof updated.message, format, arguments);
    va_end(arguments);
    *error = updated;
}

void sp_error_prefix(struct sp_error *error, const char *format, ...)
{
    struct sp_error prefix;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix.message, sizeof prefix.message, format, arguments);
    va_end(arguments);
    sp_error_set(error, "%s: %s", prefix.message, error->message);
}

void sp_notes_add(const struct sp_notes *notes, const char *format, ...)
{
    if (!notes || !notes->receive)
        return;
    struct sp_error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.message, sizeof note.message, format, arguments);
    va_end(arguments);
    notes->receive(notes->context, note.message);
}
