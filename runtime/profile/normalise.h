/* The canonical order of the model, in which equal profiles are equal item by item.
 *
 * Items that count the same thing are added up.  Those with different CFGs never are. */
#ifndef SP_PROFILE_NORMALISE_H
#define SP_PROFILE_NORMALISE_H

#include <stdbool.h>

#include "profile/profile.h"

/* Sorts functions by name, file and checksum, lines by position, targets by name, and inlinees by
 * site and then like functions. */
void sp_line_profile_normalise(struct sp_line_profile *profile);

/* The same for a format that knows a function by its name alone.  Namesakes are added up, and keep
 * a file only if they agree on it.  Of two with different checksums the hotter stays; returns
 * whether any was dropped so. */
bool sp_line_profile_join_namesakes(struct sp_line_profile *profile);

/* All levels and the symbol list; units are sorted by path and id.  ARENA is the profile's. */
void sp_object_normalise(struct sp_object *object, struct sp_arena *arena);

/* Every object.  Releases and objects keep their order. */
void sp_profile_normalise(struct sp_profile *profile);

int sp_compare_positions(struct sp_source_position left, struct sp_source_position right);

#endif
