/* Applies a profile to one translation unit of today's code.
 *
 * This runs the front ends of source/ and the engine (engine.h) on plain arrays, for the plugin and
 * for the units of the rewriter's probe map.  Functions are numbered as in the array of shapes.
 * Counts are on one scale in all units that get the same profile.  Results live until
 * sp_apply_free(). */
#ifndef SP_APPLY_APPLY_H
#define SP_APPLY_APPLY_H

#include "base/buffer.h"
#include "base/error.h"
#include "cfg/shape.h"
#include "formats/native/reader.h"

struct sp_apply;

/* Whether hot jumps are kept off 32-byte lines, for Intel's Skylake family. */
enum sp_padding {
    SP_PADDING_AUTO, /* unless all recordings are from processors that gain nothing by it */
    SP_PADDING_ON,
    SP_PADDING_OFF
};

/* Whether WORD is auto, on or off. */
bool sp_padding_parse(const char *word, enum sp_padding *padding);

struct sp_apply_request {
    const char *unit_path;
    const struct sp_shape *functions; /* must outlive the result */
    uint32_t function_count;
    bool allow_cold; /* without it, no function or block is ever declared cold */
    enum sp_padding padding;
    /* GCC's static estimate for each edge of a function, as a fraction of SP_PROBABILITY_ONE.
     * Asked at most once for each function, and only for one that may get counts.  May be null. */
    void (*estimate)(void *context, uint32_t function, uint32_t *probabilities);
    void *estimate_context;
    /* For each function, whether the caller has its counts already, so that its copies in other
     * units need not be summed.  May be null. */
    const bool *is_settled;
};

/* The values are stored in probe maps. */
enum sp_status {
    SP_STATUS_NEW,            /* unknown to the profile: compiled as without one */
    SP_STATUS_ANNOTATED,      /* sampled, and matched well */
    SP_STATUS_POORLY_MATCHED, /* matched badly: keeps its hotness, with static probabilities */
    SP_STATUS_FROM_CALLERS,   /* not sampled, but called from code with counts */
    SP_STATUS_COLD,           /* was in the profiled binary, and never ran */
    SP_STATUS_UNSAMPLED,      /* the same, but without the evidence to call it cold */
    SP_STATUS_COUNT
};

static inline bool sp_status_has_counts(enum sp_status status)
{
    return status == SP_STATUS_ANNOTATED || status == SP_STATUS_POORLY_MATCHED ||
           status == SP_STATUS_FROM_CALLERS;
}

/* An old call site is known by a key that is the same in every unit. */
struct sp_apply_origin {
    uint32_t call; /* today's call probe */
    uint64_t site;
};

/* How a function behaved in one inline context of the profile. */
struct sp_apply_context {
    const uint64_t *sites; /* innermost first */
    uint32_t site_count;
    const uint64_t *edge_counts; /* on today's shape; all zero at a branch that did not match */
};

struct sp_apply_function {
    enum sp_status status;
    /* A consistent flow; null if the status is NEW, COLD or UNSAMPLED. */
    const uint64_t *block_counts;
    const uint64_t *edge_counts;
    /* For each block, whether the samples prove that it does not run.  Any other zero only means
     * "too rare to have been seen". */
    const bool *is_cold;
    /* Such as the targets of indirect calls, under today's names where the unit knows them.  Those
     * of one site come hottest first, and add up to no more than the site's count. */
    struct sp_site_values values;
    const struct sp_apply_origin
        *origins; /* sorted by call; several for one, with several recordings */
    uint32_t origin_count;
    const struct sp_apply_context *contexts; /* none unless they differ enough to matter */
    uint32_t context_count;
};

struct sp_apply_summary {
    bool has_counts; /* false if nothing in the unit matched */
    bool pads_jumps;
    uint64_t sample_unit;   /* the count that one observed execution is worth */
    uint64_t maximum_count; /* in the whole profile */
};

/* Fails only on a damaged profile.  STORE must outlive the result. */
struct sp_apply *sp_apply_new(struct sp_store *store, const struct sp_apply_request *request,
                              struct sp_error *error);
void sp_apply_free(struct sp_apply *apply);

const struct sp_apply_summary *sp_apply_summary(const struct sp_apply *apply);
const struct sp_apply_function *sp_apply_function(const struct sp_apply *apply, uint32_t function);

/* The least count among the hottest blocks that make up MILLIONTHS of the work. */
uint64_t sp_apply_hot_count(const struct sp_apply *apply, uint32_t millionths);

/* One line on how a function was matched and treated, without a newline. */
void sp_apply_describe(const struct sp_apply *apply, uint32_t function, struct sp_buffer *text);

/* The same, followed by lines for its blocks. */
void sp_apply_describe_blocks(const struct sp_apply *apply, uint32_t function,
                              struct sp_buffer *text);

/* What the user should hear once about this profile, or null. */
const char *sp_apply_remark(const struct sp_apply *apply);

/* What "staleprof report" needs, for the probe map.  The outcome speaks of this unit.  The digest
 * speaks of the whole profile and is the same in every unit, so the linker keeps one copy. */
void sp_apply_write_outcome(const struct sp_apply *apply, struct sp_buffer *output);
void sp_apply_write_digest(const struct sp_apply *apply, struct sp_buffer *output);

#endif
