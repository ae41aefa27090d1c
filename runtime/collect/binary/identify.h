/* Whether an object of a recording is a given binary, and where in it the addresses belong. */
#ifndef SP_COLLECT_BINARY_IDENTIFY_H
#define SP_COLLECT_BINARY_IDENTIFY_H

#include "collect/binary/address_spaces.h"
#include "profile/profile.h"

/* Whether the addresses of OBJECT, one of RECORDING, were recorded in ELF: by its build id, or
 * without one by its name, and always by how well they agree with the code.  *PLACEMENT gets where
 * they really are, which the recording may not tell. */
bool sp_join_is_recording_of(const struct sp_recording *recording, const struct sp_object *object,
                             const struct sp_elf *elf, struct sp_placement *placement);

/* Says why no addresses in PROFILE, which is called NAME, were recorded in ELF.  Returns false. */
bool sp_join_explain(const struct sp_profile *profile, const char *name, const struct sp_elf *elf,
                     struct sp_error *error);

/* Whether PROFILE has addresses in a file with the name or the build id of ELF. */
bool sp_join_has_namesake(const struct sp_profile *profile, const struct sp_elf *elf);

bool sp_join_knows_both_ids(const struct sp_object *object, const struct sp_elf *elf);

/* Whether both ids are known, and equal. */
bool sp_join_is_same_build(const struct sp_object *object, const struct sp_elf *elf);

#endif
