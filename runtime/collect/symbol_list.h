/* A symbol list for a profile that was made without one. */
#ifndef SP_COLLECT_SYMBOL_LIST_H
#define SP_COLLECT_SYMBOL_LIST_H

#include "base/error.h"
#include "profile/profile.h"

/* Adds the functions of PATH, an ELF file or a text with one name a line, to the object with
 * counts by line that they belong to.  Fails if there is no name, or no such object. */
bool sp_symbol_list_add(struct sp_profile *profile, const char *path, const struct sp_notes *notes,
                        struct sp_error *error);

#endif
