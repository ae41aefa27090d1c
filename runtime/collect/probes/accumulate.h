/* Gathers counts by source function and inline context, and makes an object's units of them. */
#ifndef SP_COLLECT_PROBES_ACCUMULATE_H
#define SP_COLLECT_PROBES_ACCUMULATE_H

#include "infer/flow.h"
#include "probemap/probe_map.h"
#include "profile/profile.h"

struct sp_accumulator;

struct sp_accumulator *sp_accumulator_new(const struct sp_probe_map *map);
void sp_accumulator_free(struct sp_accumulator *accumulator);

/* Every FUNCTION_ID below must be in the map. */
void sp_accumulator_mark_emitted(struct sp_accumulator *accumulator, uint64_t function_id);

/* Adds a consistent flow on the function's shape to one of its contexts, and returns a number
 * for that context.  Flows of zeros are ignored, with the result SP_NONE. */
uint32_t sp_accumulator_add_flow(struct sp_accumulator *accumulator, uint64_t function_id,
                                 const struct sp_frame *frames, uint32_t frame_count,
                                 const struct sp_flow_graph *flow);

/* NAME may have clone suffixes.  CONTEXT may be SP_NONE. */
void sp_accumulator_add_target(struct sp_accumulator *accumulator, uint32_t context, uint32_t call,
                               const char *name, uint64_t count);

/* Replaces the units of OBJECT. */
void sp_accumulator_close(struct sp_accumulator *accumulator, struct sp_profile *profile,
                          struct sp_object *object);

#endif
