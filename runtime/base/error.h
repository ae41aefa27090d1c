/* Errors travel up as text: the core returns false or null, and never prints or exits.
 * A message names the file, the place, the cause and the remedy. */
#ifndef SP_BASE_ERROR_H
#define SP_BASE_ERROR_H

#include <stdbool.h>

struct sp_error {
    char message[2048];
};

void sp_error_set(struct sp_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts "PREFIX: " before the message, usually a file name. */
void sp_error_prefix(struct sp_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline bool sp_error_result(void)
{
    return false;
}

/* Sets the message and yields false, for "return SP_FAIL(error, ...)". */
#define SP_FAIL(error, ...) (sp_error_set((error), __VA_ARGS__), sp_error_result())

/* Where remarks go that do not stop the work, such as what a conversion dropped. */
struct sp_notes {
    void (*receive)(void *context, const char *message);
    void *context;
};

/* NOTES may be null. */
void sp_notes_add(const struct sp_notes *notes, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
