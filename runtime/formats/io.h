/* Any profile in, any profile out. */
#ifndef SP_FORMATS_IO_H
#define SP_FORMATS_IO_H

#include "base/buffer.h"
#include "base/error.h"
#include "formats/registry.h"
#include "profile/profile.h"

/* Lets these functions use one more format, whose library not every host links.  Only the command
 * does this, for pprof, before it starts a thread. */
void sp_format_add(const struct sp_format *format);

struct sp_reading {
    const struct sp_notes *notes;   /* hears what was skipped; may be null */
    uint32_t pid;                   /* of one of perf's recordings, the one process to count */
    const char *event;              /* the one event to count; null for the best */
    bool keeps_all_events;          /* for showing them, never for adding them */
    const struct sp_format *format; /* is set to the one that was found */
};

/* Finds the format from the content. */
struct sp_profile *sp_profile_read_with(const char *path, struct sp_reading *reading,
                                        struct sp_error *error);

/* The same, for all processes. */
struct sp_profile *sp_profile_read(const char *path, const struct sp_notes *notes,
                                   struct sp_error *error);

/* Those that can be written, and null after the last. */
const struct sp_format *sp_format_written_at(size_t number);

/* The format that --format=NAME asks for; our own for null.  The error lists the choices. */
const struct sp_format *sp_format_for_writing(const char *name, struct sp_error *error);

struct sp_write_options {
    const char *format;    /* a name as for --format; null for our own */
    uint32_t gcov_version; /* of the stock part of our own format; zero for the default */
    uint64_t size_limit;   /* in bytes, to which our own format is trimmed; zero for none */
};

/* Replaces PATH safely.  OPTIONS may be null.  NOTES hears what the format could not hold. */
bool sp_profile_write(const struct sp_profile *profile, const char *path,
                      const struct sp_write_options *options, const struct sp_notes *notes,
                      struct sp_error *error);

bool sp_is_elf_file(const char *path);

/* Whether PATH is a directory of "perf record --threads", which is read like a file. */
bool sp_is_perf_directory(const char *path);

#endif
