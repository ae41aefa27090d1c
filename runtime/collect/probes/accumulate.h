/* Gathers counts by source function and inline context, and makes an object's units of them. */
#ifndef SP_COLLECT_PROBES_ACCUMULATE_H
#define SP_COLLECT_PROBES_ACCUMULATE_H

#include "infer/flow.h"
#include "probemap/probe_map.h"
#include "profile/profile.h"

struct sp_ledger;

struct sp_ledger *sp_ledger_new(const struct sp_probe_map *map);
void sp_ledger_free(struct sp_ledger *ledger);

/* Every FUNCTION_ID below must be in the map. */
void sp_ledger_mark_emitted(struct sp_ledger *ledger, uint64_t function_id);

/* Adds a consistent flow on the function's shape to one of its contexts, and returns a number
 * for that context.  Flows of zeros are ignored, with the result SP_NONE. */
uint32_t sp_ledger_add_flow(struct sp_ledger *ledger, uint64_t function_id,
                            const struct sp_frame *frames, uint32_t frame_count,
                            const struct sp_flow_graph *flow);

/* NAME may have clone suffixes.  CONTEXT may be SP_NONE. */
void sp_ledger_add_target(struct sp_ledger *ledger, uint32_t context, uint32_t call,
                          const char *name, uint64_t count);

/* Replaces the units of OBJECT. */
void sp_ledger_close(struct sp_ledger *ledger, struct sp_profile *profile,
                     struct sp_object *object);

#endif
