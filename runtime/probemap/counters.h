/* The counters that the plugin's "exact" argument adds to a unit.
 *
 * There is a 64-bit counter for each edge of each shape, in their order.  When the unit is loaded
 * it maps a file of the recording directory over them, so they need no writing at exit. */
#ifndef SP_PROBEMAP_COUNTERS_H
#define SP_PROBEMAP_COUNTERS_H

#include "cfg/shape.h"

#define SP_COUNTERS_DIRECTORY_VARIABLE "STALEPROF_DIR"

#define SP_COUNTERS_FILE_PREFIX "exact-"

/* A format for the unit's id, as unsigned long long. */
#define SP_COUNTERS_FILE_NAME SP_COUNTERS_FILE_PREFIX "%016llx"

/* No instruction can be put on the other edges; their counts follow from their neighbours'. */
static inline bool sp_counters_cover(enum sp_edge_kind kind)
{
    return kind != SP_EDGE_COMPUTED && kind != SP_EDGE_EXCEPTION;
}

#endif
