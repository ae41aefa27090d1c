/* Counts by line from counts by probe, for tools that know nothing of probes. */
#ifndef SP_PROFILE_PROBES_TO_LINES_H
#define SP_PROFILE_PROBES_TO_LINES_H

#include "profile/profile.h"

/* Fills the empty LINES with normalised inline trees.  Their strings point into OBJECT. */
void sp_lines_from_probes(struct sp_line_profile *lines, const struct sp_object *object);

#endif
