/* Any profile in, any profile out. */
#ifndef SP_FORMATS_FORMATS_H
#define SP_FORMATS_FORMATS_H

#include "base/buffer.h"
#include "base/error.h"
#include "formats/format.h"
#include "profile/profile.h"

/* Finds the format from the content.  NOTES hears what was skipped. */
struct sp_profile *sp_profile_read(const char *path, const struct sp_notes *notes,
                                   struct sp_error *error);

/* The same, which also tells the FORMAT that it found. */
struct sp_profile *sp_profile_read_as_found(const char *path, const struct sp_format **format,
                                            const struct sp_notes *notes, struct sp_error *error);

/* The samples that one of perf's recordings has of process PID; of all if that is zero. */
struct sp_profile *sp_profile_read_process(const char *path, uint32_t pid,
                                           const struct sp_notes *notes, struct sp_error *error);

/* The format that --format=NAME asks for; our own for null.  The error lists the choices. */
const struct sp_format *sp_format_for_writing(const char *name, struct sp_error *error);

struct sp_write_options {
    const char *format;    /* a name as for --format; null for our own */
    uint32_t gcov_version; /* of the stock part of our own format; zero for the default */
};

/* Replaces PATH safely.  OPTIONS may be null.  NOTES hears what the format could not hold. */
bool sp_profile_write(const struct sp_profile *profile, const char *path,
                      const struct sp_write_options *options, const struct sp_notes *notes,
                      struct sp_error *error);

bool sp_is_elf_file(const char *path);

#endif
