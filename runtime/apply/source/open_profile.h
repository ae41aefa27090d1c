/* Opens a profile for the compiler. */
#ifndef SP_APPLY_SOURCE_OPEN_PROFILE_H
#define SP_APPLY_SOURCE_OPEN_PROFILE_H

#include "formats/native/reader.h"

/* sp_store_open(), which also refuses a profile that could give no function a count: the build
 * would be a plain one. */
struct sp_store *sp_apply_open_profile(const char *path, struct sp_error *error);

#endif
