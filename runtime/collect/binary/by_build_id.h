/* Joins raw recordings, which hold only addresses, to binaries that are found by build id. */
#ifndef SP_COLLECT_BINARY_BY_BUILD_ID_H
#define SP_COLLECT_BINARY_BY_BUILD_ID_H

#include "elf/linked_file.h"
#include "profile/profile.h"

/* The binary that elf/build_ids.h finds for BUILD_ID. */
struct sp_elf *sp_elf_open_by_build_id(const char *build_id, struct sp_error *error);

/* The path of OBJECT's binary, which the caller frees; or null.  A stored profile has only its
 * name, and it is then also looked for on the PATH and below the present directory. */
char *sp_object_find_binary(const struct sp_object *object);

/* Gives the objects of recordings without probes what their binaries can tell.  Nothing is lost
 * where there is none, and NOTES hears why. */
void sp_join_by_build_id(struct sp_profile *profile, const struct sp_notes *notes);

#endif
