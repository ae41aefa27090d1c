/* Joins a whole recording, such as a perf.data file, to the one binary that the user names. */
#ifndef SP_COLLECT_BINARY_ONE_BINARY_H
#define SP_COLLECT_BINARY_ONE_BINARY_H

#include "elf/linked_file.h"
#include "profile/levels/addresses.h"
#include "profile/profile.h"

/* Whether the addresses of OBJECT, one of RECORDING, were recorded in ELF: by its build id, or
 * without one by its name and by how well they agree with the code.  *SPACE gets the space that
 * they are really in, which some formats do not state. */
bool sp_join_is_recording_of(const struct sp_recording *recording, const struct sp_object *object,
                             const struct sp_elf *elf, enum sp_address_space *space);

/* Says why no addresses in PROFILE, which is called NAME, were recorded in ELF.  Returns false. */
bool sp_join_explain(const struct sp_profile *profile, const char *name, const struct sp_elf *elf,
                     struct sp_error *error);

/* Keeps of PROFILE what was recorded in ELF, and fills in LEVELS there, with the symbol list.
 * The wrong binary is an error, and so are too few counts at those levels. */
bool sp_join_profile(struct sp_profile *profile, const char *name, const struct sp_elf *elf,
                     uint32_t levels, const struct sp_notes *notes, struct sp_error *error);

/* identify.c: the percentage of the counts that agree with the code, were the addresses in SPACE:
 * of branches that start at a branch instruction, or without those, of samples that start an
 * instruction. */
double sp_collect_agreement(const struct sp_address_profile *addresses, enum sp_address_space space,
                            const struct sp_elf *elf);

#endif
