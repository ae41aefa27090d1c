/* Turns counts back into the ranges and branches that a recording of the program would have held.
 * From there every format is reached by the same road as from a real recording. */
#include "apply/machine/counts.h"

#include "apply/parameters.h"
#include "base/count.h"
#include "base/search.h"
#include "collect/collect.h"
#include "disasm/counted_cfg.h"
#include "formats/io.h"

static uint64_t executions(uint64_t count)
{
    return sp_count_scale(count, 1, SP_COUNTS_UNIT);
}

static void add_indirect_calls(const struct sp_counts *counts, struct sp_graph *graph,
                               const struct sp_part *part)
{
    const struct sp_counted_call *calls = counts->calls.items;
    for (size_t next = SP_SEARCH_FROM(calls, counts->calls.count, site, part->address);
         next < counts->calls.count && calls[next].site - part->address < part->size; next++) {
        uint64_t target = graph->program->functions.items[calls[next].callee].parts[0].address;
        if (calls[next].caller == graph->cfg.function && executions(calls[next].count))
            SP_ARRAY_PUSH(
                &graph->outgoing_calls,
                (struct sp_branch){calls[next].site, target, executions(calls[next].count), 0});
    }
}

static void trace_function(const struct sp_counts *counts, struct sp_graph *graph, uint32_t number,
                           struct sp_address_profile *addresses)
{
    const struct sp_function_counts *counted = &counts->functions[number];
    const struct sp_machine_function *function = &graph->program->functions.items[number];
    sp_graph_build(graph, number);
    graph->flow.entry_count = executions(counted->entry_count);
    for (uint32_t block = 0; block < graph->flow.block_count; block++)
        graph->flow.blocks[block].count = executions(counted->block_counts[block]);
    for (uint32_t edge = 0; edge < graph->flow.edge_count; edge++)
        graph->flow.edges[edge].count = executions(counted->edge_counts[edge]);
    for (uint32_t part = 0; part < function->part_count; part++)
        add_indirect_calls(counts, graph, &function->parts[part]);
    sp_graph_derive_outgoing_calls(graph);
    sp_graph_trace(graph, addresses);
}

static struct sp_profile *as_recording(const struct sp_counts *counts,
                                       const struct sp_program *program)
{
    struct sp_profile *profile = sp_profile_new();
    struct sp_recording *recording =
        sp_profile_add_recording(profile, "matched to this binary", SP_COUNTS_TRACED);
    struct sp_object *object = sp_profile_add_object(profile, recording, sp_elf_path(program->elf),
                                                     sp_elf_build_id(program->elf));
    struct sp_graph graph = {.program = program};
    for (uint32_t function = 0; function < program->functions.count; function++) {
        if (counts->functions[function].status == SP_STATUS_ANNOTATED)
            trace_function(counts, &graph, function, &object->addresses);
    }
    sp_graph_finish_traces(&object->addresses);
    sp_graph_destroy(&graph);
    return profile;
}

static bool judge_match(const struct sp_counts *counts, const char *name, const char *path,
                        const struct sp_notes *notes, struct sp_error *error)
{
    double share = 100 - sp_counts_share(counts, SP_COUNTED_NOWHERE);
    if (share < USABLE_BINARY_PERCENT)
        return SP_FAIL(error,
                       "%s: only %.0f%% of the samples match the code of %s; name the binary that "
                       "was recorded",
                       name, share, path);
    sp_notes_add(notes,
                 "%s: %.1f%% of the samples match the code of %s; they are made a consistent flow, "
                 "and any mispredictions are dropped",
                 name, share, path);
    return true;
}

bool sp_counts_readdress(struct sp_profile *profile, const char *name, const struct sp_elf *elf,
                         const struct sp_notes *notes, struct sp_error *error)
{
    struct sp_program *program = sp_program_open(elf, error);
    struct sp_counts *counts = program ? sp_counts_new(program, profile, name, error) : NULL;
    bool is_matched = counts && judge_match(counts, name, sp_elf_path(elf), notes, error);
    if (is_matched) {
        struct sp_profile *other = as_recording(counts, program);
        struct sp_profile former = *profile;
        *profile = *other;
        *other = former;
        sp_profile_free(other);
    }
    sp_counts_free(counts);
    sp_program_close(program);
    return is_matched;
}

bool sp_counts_save_yaml(const struct sp_counts *counts, const struct sp_program *program,
                         const char *path, struct sp_error *error)
{
    struct sp_profile *profile = as_recording(counts, program);
    struct sp_object *object = &profile->recordings.items[0].objects.items[0];
    struct sp_collect_totals totals;
    bool is_saved = sp_collect_levels(profile, object, program->elf,
                                      SP_LEVEL_PROBES | SP_LEVEL_CODE, &totals, error);
    if (is_saved) {
        sp_profile_normalise(profile);
        is_saved = sp_profile_write(profile, path, &(struct sp_write_options){.format = "yaml"},
                                    NULL, error);
    }
    sp_profile_free(profile);
    return is_saved;
}
