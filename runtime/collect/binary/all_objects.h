/* Joins each object of a fresh recording to its file on this machine, and tells what came of it. */
#ifndef SP_COLLECT_BINARY_ALL_OBJECTS_H
#define SP_COLLECT_BINARY_ALL_OBJECTS_H

#include "base/error.h"
#include "profile/profile.h"

struct sp_object_options {
    /* If there are any, only these objects are kept, and these files are read for them.  Each is
     * known by its build id, so it may be an unstripped copy; or else by its path. */
    const char *const *binaries;
    size_t binary_count;
    bool are_optional; /* it is no error that one of them did not run */
};

/* RECORDING has only addresses.  An object whose file is gone or has changed keeps just those.  One
 * without counts is dropped unless it has a probe map.  NOTES hears a line for each object. */
bool sp_collect_attach(struct sp_profile *profile, struct sp_recording *recording,
                       const struct sp_object_options *options, const struct sp_notes *notes,
                       struct sp_error *error);

#endif
