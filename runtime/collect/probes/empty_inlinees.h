/* Counts for functions that were inlined and left no instruction. */
#ifndef SP_COLLECT_PROBES_EMPTY_INLINEES_H
#define SP_COLLECT_PROBES_EMPTY_INLINEES_H

#include "base/index.h"
#include "collect/probes/accumulate.h"

struct sp_vanished {
    const struct sp_probe_map *map;
    struct sp_accumulator *accumulator;
    struct sp_index candidates;
};

struct sp_vanished sp_vanished_make(const struct sp_probe_map *map,
                                    struct sp_accumulator *accumulator);
void sp_vanished_destroy(struct sp_vanished *vanished);

/* For a call that ran COUNT times and of whose callee the map shows nothing.  FRAMES starts with
 * that call.  If the callee can have vanished, the accumulator gets a context for it. */
void sp_vanished_add_call(const struct sp_vanished *vanished, const struct sp_frame *frames,
                          uint32_t frame_count, uint64_t count);

#endif
