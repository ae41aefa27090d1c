/* Any profile in, any profile out. */
#ifndef SP_FORMATS_FORMATS_H
#define SP_FORMATS_FORMATS_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

/* Finds the format from the content.  NOTES hears what was skipped. */
struct sp_profile *sp_profile_read(const char *path, const struct sp_notes *notes,
                                   struct sp_error *error);

struct sp_write_options {
    const char *format;    /* a name as for --format; null for our own */
    uint32_t gcov_version; /* of the stock part of our own format; zero for the default */
};

/* Replaces PATH safely.  OPTIONS may be null.  NOTES hears what the format could not hold. */
bool sp_profile_write(const struct sp_profile *profile, const char *path,
                      const struct sp_write_options *options, const struct sp_notes *notes,
                      struct sp_error *error);

#endif
