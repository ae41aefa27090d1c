/* The front ends for machine code, which are the sources of the rewriter's counts.
 *
 * A source is opened on one recording.  It first tells, without decoding any code, whether it knows
 * counts for a function.  If so, its "count" function puts them on the function's graph, in
 * SP_COUNTS_UNIT, credits their work, and returns whether they are good.  Of those that are not,
 * only the entry count and the work are used. */
#ifndef SP_APPLY_MACHINE_SOURCES_H
#define SP_APPLY_MACHINE_SOURCES_H

#include "apply/machine/counts.h"
#include "collect/binary/address_spaces.h"
#include "disasm/counted_cfg.h"
#include "elf/plt.h"
#include "elf/unique_names.h"

/* What the sources share. */
struct sp_counter {
    const struct sp_program *program;
    const char *profile_name;
    struct sp_unique_names names;
    struct sp_stubs stubs;
    struct sp_probe_map *map; /* null if the binary has none */
    struct sp_graph graph;    /* of the function at hand */
    /* Old work, as counts times instructions: of the function at hand, and of the recording. */
    uint64_t work;
    uint64_t matched[SP_COUNT_METHOD_COUNT];
    uint32_t verdicts; /* the set of the report's, on the recordings that were used by probes */
    bool is_recorded;  /* some recording is of this very build */
};

/* The address of the function NAME, spelled as in any profile; SP_ADDRESS_OUTSIDE if unknown. */
uint64_t sp_counter_find(const struct sp_counter *counter, const char *name);

/* Counts times instructions, summed over the blocks of the graph. */
uint64_t sp_counter_work(const struct sp_counter *counter);

/* Solves the flow of the graph, and makes that its static estimate for what follows. */
void sp_counter_keep_as_estimate(struct sp_counter *counter);

void sp_counter_credit(struct sp_counter *counter, enum sp_count_method method, uint64_t work);

/* The object with hashed blocks or offsets that is most like the binary, or null. */
const struct sp_object *sp_counts_choose_object(const struct sp_counter *counter,
                                                const struct sp_recording *recording);

/* Addresses recorded in this very build, which are in SPACE; or else the offsets of OBJECT. */
struct sp_exact_source;
struct sp_exact_source *sp_exact_from_addresses(struct sp_counter *counter,
                                                const struct sp_recording *recording,
                                                const struct sp_object *object,
                                                struct sp_placement placement);
struct sp_exact_source *sp_exact_from_offsets(struct sp_counter *counter,
                                              const struct sp_recording *recording,
                                              const struct sp_object *object);
bool sp_exact_has_counts(const struct sp_exact_source *source, uint32_t function);
bool sp_exact_count(struct sp_exact_source *source);
void sp_exact_close(struct sp_exact_source *source);

/* The probes or lines of RECORDING, through the binary's map; or with a null RECORDING, the counts
 * that the plugin left there.  Opening fails only on a damaged profile. */
struct sp_probe_source;
struct sp_probe_source *sp_probes_open(struct sp_counter *counter,
                                       const struct sp_recording *recording,
                                       struct sp_error *error);
enum sp_status sp_probes_status(const struct sp_probe_source *source, uint32_t function);
bool sp_probes_have_matched(const struct sp_probe_source *source);
bool sp_probes_count(struct sp_probe_source *source);
/* Whether the recording's probes tell what became of the old work of FUNCTION. */
bool sp_probes_answer_for(const struct sp_probe_source *source, uint32_t function);
/* PLACED is the work that all sources together have placed in those functions. */
void sp_probes_credit_losses(const struct sp_probe_source *source, uint64_t placed);
void sp_probes_close(struct sp_probe_source *source);

/* The hashed blocks of OBJECT, which is of another build. */
struct sp_hash_source;
struct sp_hash_source *sp_hashes_open(struct sp_counter *counter,
                                      const struct sp_recording *recording,
                                      const struct sp_object *object);
bool sp_hashes_have_counts(const struct sp_hash_source *source, uint32_t function);
/* Whether the machine code of FUNCTION is as it was, so that no source could be better. */
bool sp_hashes_are_unchanged(const struct sp_hash_source *source, uint32_t function);
bool sp_hashes_count(struct sp_hash_source *source);
/* Improves on the evidence of probes, if much of the machine code is as it was. */
void sp_hashes_refine(struct sp_hash_source *source);
/* Old work that found no function counts as lost, unless HAS_PROBES says probes answer for it. */
void sp_hashes_close(struct sp_hash_source *source, bool has_probes);

#endif
