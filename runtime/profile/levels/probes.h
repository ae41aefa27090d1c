/* Counts by probe: the level that survives changes to the source. */
#ifndef SP_PROFILE_LEVELS_PROBES_H
#define SP_PROFILE_LEVELS_PROBES_H

#include <stdint.h>

#include "cfg/shape.h"
#include "profile/site_values.h"

/* A call probe, as one step of an inline stack. */
struct sp_frame {
    uint64_t function_id; /* the caller */
    uint32_t call;
};

/* The counts of a function in one inline context.  They are a consistent flow on the shape. */
struct sp_context {
    struct sp_frame *frames; /* innermost caller first; none for the function's own code */
    uint32_t frame_count;
    uint64_t *block_counts;
    uint64_t *edge_counts;
    /* For each block, the enum sp_confidence behind its count.  A block without any left no
     * instruction in the binary, and its count follows from the others. */
    uint8_t *block_evidence;
    struct sp_site_values values; /* normalised */
};

enum sp_function_flag {
    /* Some of its code was in the binary, where a sample could have found it. */
    SP_FUNCTION_EMITTED = 1 << 0,
    /* It was the target of a sampled call, or was inlined at a call that ran. */
    SP_FUNCTION_CALLED = 1 << 1,
};

/* A function that never ran has no contexts, and of its shape only name, file, line and flags:
 * these functions make the unit's part of the symbol list. */
struct sp_function {
    uint64_t id;        /* sp_function_id() */
    uint64_t body_hash; /* sp_shape_body_hash() of the whole shape */
    uint32_t flags;
    struct sp_shape shape;
    struct sp_context *contexts; /* each has a count above zero; sorted by their frames */
    uint32_t context_count;
};

/* A translation unit. */
struct sp_unit {
    const char *path; /* as given to the compiler */
    uint64_t id;      /* a hash of all its shapes: equal ids mean equal code */
    uint32_t fingerprint_version;
    struct sp_function *functions;
    uint32_t function_count;
};

/* Names a source function within a recording; NUMBER is its place in its unit's probe map. */
static inline uint64_t sp_function_id(uint64_t unit_id, uint32_t number)
{
    return unit_id + number;
}

#endif
