/* One machine function with counts on its blocks and edges, on the way from addresses or to them.
 */
#ifndef SP_DISASM_COUNTED_CFG_H
#define SP_DISASM_COUNTED_CFG_H

#include "disasm/cfg.h"
#include "disasm/coverage.h"
#include "infer/flow.h"
#include "profile/profile.h"

/* A block of this many instructions keeps its number of plain samples as its count. */
#define SP_TYPICAL_BLOCK_SIZE 8

struct sp_graph {
    const struct sp_program *program;
    struct sp_cfg cfg;
    struct sp_flow_graph flow; /* numbered like CFG */
    uint64_t *mispredicted;    /* for each edge */
    /* Calls, and jumps that follow no edge.  Returns are left out. */
    SP_ARRAY(struct sp_branch) outgoing_calls;
    bool has_plain_samples; /* these miss many short blocks that do run */
};

/* What the count of a plain sample grows with, apart from the runs of its block. */
enum sp_sample_kind {
    SP_SAMPLES_BY_SIZE,  /* time, cycles or instructions */
    SP_SAMPLES_BY_CALLS, /* branches */
};

/* GRAPH is zeroed but for its program, or holds an earlier function.  It gets no evidence. */
void sp_graph_build(struct sp_graph *graph, uint32_t function);
void sp_graph_destroy(struct sp_graph *graph);

/* Drops all counts, evidence and outgoing calls. */
void sp_graph_forget(struct sp_graph *graph);

/* Multiplies all counts by a fraction.  None that was above zero becomes zero. */
void sp_graph_scale(struct sp_graph *graph, uint64_t numerator, uint64_t denominator);

/* The edge by which a jump from block SOURCE reaches ADDRESS, or SP_NONE. */
uint32_t sp_graph_jump_edge(const struct sp_graph *graph, uint32_t source, uint64_t address);

/* The edge by which block SOURCE falls through, or SP_NONE. */
uint32_t sp_graph_fall_through(const struct sp_graph *graph, uint32_t source);

/* Whether BRANCH, which ends at the start of CALLEE, enters it anew and does not just loop. */
bool sp_graph_enters(const struct sp_elf *elf, const struct sp_branch *branch,
                     const struct sp_elf_function *callee);

/* For each function of PROGRAM, whether a range or a sample starts in it; to be freed. */
bool *sp_graph_find_sampled(const struct sp_program *program,
                            const struct sp_address_profile *addresses);

/* Takes the evidence from virtual, normalised ranges and branches. */
void sp_graph_count_traces(struct sp_graph *graph, const struct sp_address_profile *addresses,
                           const struct sp_coverage *coverage);

/* Takes calls as hints: those of the function itself, and the outgoing calls from each block. */
void sp_graph_count_calls(struct sp_graph *graph, uint64_t entry_count);

/* Gives each block the number of plain samples in it. */
void sp_graph_count_samples(struct sp_graph *graph, const struct sp_address_profile *addresses);

enum sp_sample_kind sp_sample_kind_of(const struct sp_recording *recording);

/* Turns the numbers of plain samples in the blocks into numbers proportional to their runs. */
void sp_graph_normalise_samples(struct sp_graph *graph, enum sp_sample_kind kind);

/* Replaces the outgoing calls of direct calls and jumps by those that follow from the counts. */
void sp_graph_derive_outgoing_calls(struct sp_graph *graph);

/* Adds ranges and branches that would give these counts.  The function is entered from outside. */
void sp_graph_trace(const struct sp_graph *graph, struct sp_address_profile *addresses);

/* After the last sp_graph_trace(): takes known calls off the entries from outside; normalises. */
void sp_graph_finish_traces(struct sp_address_profile *addresses);

#endif
