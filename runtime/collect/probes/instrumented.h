/* Exact edge counts, from programs that were built with the plugin's "exact" argument. */
#ifndef SP_COLLECT_PROBES_INSTRUMENTED_H
#define SP_COLLECT_PROBES_INSTRUMENTED_H

#include "base/error.h"
#include "profile/profile.h"

/* Whether any such program has run in the recording DIRECTORY. */
bool sp_exact_is_present(const char *directory);

/* Makes RECORDING an exact one.  Its objects need only their names; those that count get their
 * units from the counters in DIRECTORY, and the others are removed. */
bool sp_exact_collect(struct sp_profile *profile, struct sp_recording *recording,
                      const char *directory, struct sp_error *error);

#endif
