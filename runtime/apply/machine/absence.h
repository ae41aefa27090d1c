/* Why a binary got no counts. */
#ifndef SP_APPLY_MACHINE_ABSENCE_H
#define SP_APPLY_MACHINE_ABSENCE_H

#include "apply/machine/sources.h"

/* Sets the standing of COUNTS once all recordings are used, and unless that is SP_COUNTS_FOUND,
 * explains it in ERROR.  PROFILE is null for the plugin's counts. */
void sp_counts_settle_standing(struct sp_counts *counts, const struct sp_counter *counter,
                               const struct sp_profile *profile, struct sp_error *error);

#endif
