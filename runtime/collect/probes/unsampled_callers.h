/* Finds the functions that ran unseen, because a function that they call ran. */
#ifndef SP_COLLECT_PROBES_UNSAMPLED_CALLERS_H
#define SP_COLLECT_PROBES_UNSAMPLED_CALLERS_H

#include "probemap/probe_map.h"
#include "profile/profile.h"

/* Gives them SP_FUNCTION_CALLED.  The units of OBJECT are those of MAP, in the same order. */
void sp_collect_mark_callers(const struct sp_probe_map *map, struct sp_object *object);

#endif
