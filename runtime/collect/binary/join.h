/* Joins whole recordings, such as perf.data files, to the binaries that the user names. */
#ifndef SP_COLLECT_BINARY_JOIN_H
#define SP_COLLECT_BINARY_JOIN_H

#include "collect/binary/binaries.h"

/* Keeps of PROFILE, which is called NAME, what was recorded in BINARIES, at virtual addresses.
 * It is an error if nothing is left. */
bool sp_join_select(struct sp_profile *profile, const char *name, struct sp_binaries *binaries,
                    const struct sp_notes *notes, struct sp_error *error);

/* After all inputs were selected from: a binary that never ran is worth a note, and another build
 * of one that ran is an error. */
bool sp_join_check_unused(const struct sp_binaries *binaries, const struct sp_notes *notes,
                          struct sp_error *error);

/* Fills in LEVELS and the symbol list of what was selected, and moves its addresses to SPACE.
 * Too few counts at those levels are an error. */
bool sp_join_collect(struct sp_profile *profile, const struct sp_binaries *binaries,
                     uint32_t levels, enum sp_address_space space, const struct sp_notes *notes,
                     struct sp_error *error);

#endif
