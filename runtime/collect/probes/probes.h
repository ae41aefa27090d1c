/* From counts by address, or from exact counters, to counts by probe. */
#ifndef SP_COLLECT_PROBES_PROBES_H
#define SP_COLLECT_PROBES_PROBES_H

#include "base/error.h"
#include "base/index.h"
#include "elf/linked_file.h"
#include "infer/flow.h"
#include "probemap/probe_map.h"
#include "profile/profile.h"

/* accumulate.c: gathers counts by source function and inline context, and makes units of them. */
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

/* For a value that is a number.  CONTEXT may be SP_NONE. */
void sp_accumulator_add_value(struct sp_accumulator *accumulator, uint32_t context,
                              struct sp_site_value value);

/* Replaces the units of OBJECT. */
void sp_accumulator_finish(struct sp_accumulator *accumulator, struct sp_profile *profile,
                           struct sp_object *object);

/* callers.c: the plain samples of STACKS, with one more at each of its callers that has none, and
 * with a branch for each target of an indirect call.  The caller destroys the result. */
struct sp_address_profile sp_addresses_with_callers(const struct sp_address_profile *stacks,
                                                    const struct sp_elf *elf,
                                                    const struct sp_probe_map *map);

/* unsampled_callers.c: gives SP_FUNCTION_CALLED to the unsampled callers of sampled code.  The
 * units of OBJECT are those of MAP, in the same order. */
void sp_collect_mark_callers(const struct sp_probe_map *map, struct sp_object *object);

/* empty_inlinees.c: counts for functions that were inlined and left no instruction. */
struct sp_empty_inlinees {
    const struct sp_probe_map *map;
    struct sp_accumulator *accumulator;
    struct sp_index candidates;
};

struct sp_empty_inlinees sp_empty_inlinees_make(const struct sp_probe_map *map,
                                                struct sp_accumulator *accumulator);
void sp_empty_inlinees_destroy(struct sp_empty_inlinees *inlinees);

/* For a call that ran COUNT times and of whose callee the map shows nothing.  FRAMES starts with
 * that call.  If the callee can have left nothing, the accumulator gets a context for it. */
void sp_empty_inlinees_add_call(const struct sp_empty_inlinees *inlinees,
                                const struct sp_frame *frames, uint32_t frame_count,
                                uint64_t count);

/* count.c: fills in OBJECT's units from its addresses, which must be virtual and normalised.
 * Returns the count of the ranges, or else of the plain samples, that start in mapped code. */
uint64_t sp_collect_probes(struct sp_profile *profile, struct sp_object *object,
                           const struct sp_elf *elf, const struct sp_probe_map *map);

/* Some linkers leave the offset of discarded code as its address, where other code may be. */
bool sp_code_is_displaced(const struct sp_elf *elf, const struct sp_map_code *code);

/* instrumented.c: whether any program with exact counters has run in the recording DIRECTORY. */
bool sp_exact_is_present(const char *directory);

/* Makes RECORDING an exact one.  Its objects need only their names; those that count get their
 * units from the counters in DIRECTORY, and the others are removed. */
bool sp_exact_collect(struct sp_profile *profile, struct sp_recording *recording,
                      const char *directory, struct sp_error *error);

#endif
