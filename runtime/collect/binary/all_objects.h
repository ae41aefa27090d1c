/* Joins each object of a fresh recording to its file on this machine, and tells what came of it. */
#ifndef SP_COLLECT_BINARY_ALL_OBJECTS_H
#define SP_COLLECT_BINARY_ALL_OBJECTS_H

#include "base/error.h"
#include "collect/time_window.h"
#include "profile/profile.h"

/* The file of an object, kept open since it ran. */
struct sp_held_file {
    char *name; /* the object's */
    int descriptor;
};

struct sp_object_options {
    /* If there are any, only these objects are kept, and these files are read for them.  Each is
     * known by its build id, so it may be an unstripped copy; or else by its path. */
    const char *const *binaries;
    size_t binary_count;
    bool are_optional; /* it is no error that one of them did not run */
    /* For objects whose name does not lead to their file, or no longer does. */
    const struct sp_held_file *held_files;
    size_t held_file_count;
    double *agreement; /* if given, gets that of two halves of the sampler's bursts, in percent */
    struct sp_time_window window; /* for the sampler's directories */
    bool may_miss_window; /* one with nothing in it then gives a profile without a recording */
    bool is_scratch;      /* the directory's name would tell the user nothing */
    bool is_raw;          /* no file is read, and every object stays as it is */
};

/* RECORDING has only addresses.  An object whose file is gone or has changed keeps just those.  One
 * without counts is dropped unless it has a probe map.  NOTES hears a line for each object. */
bool sp_collect_attach(struct sp_profile *profile, struct sp_recording *recording,
                       const struct sp_object_options *options, const struct sp_notes *notes,
                       struct sp_error *error);

#endif
