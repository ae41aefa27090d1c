/* The outcomes in a probe map, and the counts that they say the plugin gave. */
#ifndef SP_REPORT_EMBEDDED_PROFILE_H
#define SP_REPORT_EMBEDDED_PROFILE_H

#include "apply/match_records.h"
#include "probemap/probe_map.h"

/* An outcome for each unit of MAP, from ARENA; one without functions where the unit was built
 * without a profile.  Fails if all were.  NAME is for messages. */
struct sp_outcome *sp_given_outcomes(const struct sp_probe_map *map, const char *name,
                                     struct sp_arena *arena, struct sp_error *error);

/* A profile of the binary NAME, with one context for each function that was given counts.  It is
 * not normalised, and does not depend on MAP. */
struct sp_profile *sp_given_profile(const struct sp_probe_map *map, const char *name,
                                    const char *build_id, struct sp_error *error);

#endif
