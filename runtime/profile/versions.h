/* Which releases of a profile are recordings of one version of the program. */
#ifndef SP_PROFILE_VERSIONS_H
#define SP_PROFILE_VERSIONS_H

#include "profile/profile.h"

/* Equal for two objects made from the same code, however it was optimised; zero if unknown. */
uint64_t sp_object_identity(const struct sp_object *object);

/* False for a file of another tool that does not say what it was recorded on. */
bool sp_recording_is_identified(const struct sp_recording *recording);

/* For each release the number of its version, from 0 for the newest; the caller frees the array.
 * Of two releases with the same time, the later in the profile counts as newer.  Each release that
 * is not identified is a version of its own. */
uint32_t *sp_profile_versions(const struct sp_profile *profile);

#endif
