/* What applying a profile leaves in the probe map for "staleprof report".
 * doc/internals/probe-map.md gives the bytes.
 *
 * Work is as the profile has it, without weights.  Objects are numbered as in the profile. */
#ifndef SP_APPLY_MATCH_RECORDS_H
#define SP_APPLY_MATCH_RECORDS_H

#include "apply/apply.h"
#include "base/cursor.h"
#include "match/blocks.h"
#include "match/functions.h"

#define SP_OUTCOME_VERSION 3

/* What became of old work.  It continues enum sp_block_method. */
enum sp_match_kind {
    SP_MATCH_KIND_UNMATCHED = SP_BLOCK_UNMATCHED,
    SP_MATCH_KIND_MOVED = SP_BLOCK_METHOD_COUNT, /* found in a new helper, or in a caller */
    SP_MATCH_KIND_BY_LINE,                       /* placed by its line, for lack of probes */
    SP_MATCH_KIND_POORLY_MATCHED,
    SP_MATCH_KIND_COUNT
};

/* Why a function got its status. */
enum sp_reason {
    SP_REASON_NONE,
    SP_REASON_REWRITTEN,
    SP_REASON_NAMESAKE,
    SP_REASON_CONTRADICTORY,
    SP_REASON_MOVED_OUT,
    SP_REASON_COLD_IS_OFF,
    SP_REASON_FEW_SAMPLES,
    SP_REASON_NO_CODE,
    SP_REASON_WAS_CALLED,
    SP_REASON_CHANGED,
    SP_REASON_MAY_BE_CALLED,
    SP_REASON_CLANG_PROBES,
    SP_REASON_COUNT
};

/* Today's use of an old function. */
struct sp_outcome_claim {
    uint32_t object;
    uint64_t key; /* sp_outcome_key() */
    uint64_t work[SP_MATCH_KIND_COUNT];
};

struct sp_outcome_function {
    enum sp_status status;
    enum sp_reason reason;
    enum sp_function_method method;
    const char *old_name; /* null unless it differs from today's */
    const char *old_file; /* null unless the function came from another unit */
    SP_ARRAY(struct sp_outcome_claim) claims;
    /* The rest is for functions with counts. */
    uint32_t blocks[SP_MATCH_KIND_COUNT]; /* today's, by the method that found them */
    const uint32_t *cold_blocks;          /* ascending */
    uint32_t cold_block_count;
    uint64_t entry_count;
    const uint64_t *edge_counts;
    uint32_t edge_count;
};

/* A function of the profile. */
struct sp_outcome_old {
    uint32_t object;
    uint64_t key;
    uint64_t work;
    const char *name;
    const char *file;
};

struct sp_outcome {
    uint64_t profile_hash;
    uint32_t *objects; /* those that held this unit */
    struct sp_outcome_function *functions;
    struct sp_outcome_old *leftovers; /* of the old unit, and taken by none of FUNCTIONS */
    uint32_t object_count;
    uint32_t function_count;
    uint32_t leftover_count;
    bool pads_jumps;
};

struct sp_digest_recording {
    const char *method;
    uint64_t sample_count;
    uint64_t time;
    uint64_t weight;
};

struct sp_digest_object {
    uint32_t recording;
    const char *name; /* without its directory */
    uint64_t work;
    uint64_t samples; /* in traces */
};

struct sp_digest {
    uint64_t profile_hash;
    struct sp_digest_recording *recordings;
    struct sp_digest_object *objects;
    struct sp_outcome_old *hot_functions;
    uint32_t recording_count;
    uint32_t object_count;
    uint32_t hot_function_count;
};

/* Names an old function: by its NUMBER in the store, or by NAME if that is SP_NONE. */
uint64_t sp_outcome_key(uint32_t object, uint32_t number, const char *name);

/* Only functions with probes are numbered. */
static inline bool sp_outcome_key_has_probes(uint64_t key)
{
    return key < SP_NONE;
}

uint64_t sp_outcome_claim_work(const struct sp_outcome_claim *claim);

/* The part of that work which reached today's blocks. */
uint64_t sp_outcome_claim_kept(const struct sp_outcome_claim *claim);

/* Takes back the status COLD, for a function that the compiler will not treat so. */
void sp_apply_keep_warm(struct sp_apply *apply, uint32_t function);

/* What sp_apply_write_outcome() and sp_apply_write_digest() write.  They point into FIT and ARENA.
 */
struct sp_outcome sp_apply_outcome(const struct sp_apply *apply, struct sp_arena *arena);
struct sp_digest sp_apply_digest(const struct sp_apply *apply, struct sp_arena *arena);

void sp_outcome_write(const struct sp_outcome *outcome, struct sp_buffer *output);
void sp_digest_write(const struct sp_digest *digest, struct sp_buffer *output);

/* These fail the cursor on damage.  All arrays, claims too, come from ARENA, and strings point
 * into the cursor's bytes.  SHAPES are the functions of the outcome's unit. */
void sp_outcome_read(struct sp_cursor *input, const struct sp_shape *shapes, uint32_t shape_count,
                     struct sp_arena *arena, struct sp_outcome *outcome);
void sp_digest_read(struct sp_cursor *input, struct sp_arena *arena, struct sp_digest *digest);

#endif
