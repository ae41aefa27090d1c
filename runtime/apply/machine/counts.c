/* Chooses a source of counts for each function, makes its evidence a consistent flow, and sums the
 * flows of all releases.  The sources are in by_address.c, by_probes.c and by_hashes.c.
 */
#include "apply/machine/counts.h"

#include <stdio.h>
#include <string.h>

#include "apply/machine/objects.h"
#include "apply/machine/sources.h"
#include "base/count.h"
#include "base/memory.h"
#include "collect/binary/one_binary.h"

/* The sources of one release, or of one object in it; any may be null. */
struct sources {
    struct sp_exact_source *exact;
    struct sp_probe_source *probes;
    struct sp_hash_source *hashes;
    uint64_t weight;
};

/* Before inference overwrites them: the zeros that were measured. */
struct zeros {
    bool *blocks;
    bool *edges;
};

static bool leads_to_cold_part(const struct sp_graph *graph, uint32_t edge)
{
    const struct sp_cfg_block *blocks = graph->cfg.blocks.items;
    return blocks[graph->flow.edges[edge].target].part >
           blocks[graph->flow.edges[edge].source].part;
}

/* What the compiler took for cold is so until a count says otherwise. */
static struct zeros note_zeros(const struct sp_graph *graph)
{
    const struct sp_flow_graph *flow = &graph->flow;
    struct zeros zeros = {SP_ALLOCATE(bool, flow->block_count),
                          SP_ALLOCATE(bool, flow->edge_count)};
    for (uint32_t block = 0; block < flow->block_count; block++)
        zeros.blocks[block] =
            !graph->has_plain_samples && flow->blocks[block].evidence && !flow->blocks[block].count;
    for (uint32_t edge = 0; edge < flow->edge_count; edge++)
        zeros.edges[edge] = flow->edges[edge].is_unlikely || leads_to_cold_part(graph, edge) ||
                            (flow->edges[edge].evidence && !flow->edges[edge].count);
    return zeros;
}

/* A block is cold if every way to it from code that ran passes a measured zero. */
static void clear_warm_blocks(const struct sp_graph *graph, const struct zeros *zeros,
                              bool *is_cold)
{
    const struct sp_flow_graph *flow = &graph->flow;
    bool *is_reached = SP_ALLOCATE(bool, flow->block_count);
    SP_ARRAY(uint32_t) stack = {0};
    for (uint32_t block = 0; block < flow->block_count; block++) {
        is_reached[block] = flow->blocks[block].count || block == 0;
        if (is_reached[block])
            SP_ARRAY_PUSH(&stack, block);
    }
    while (stack.count) {
        uint32_t number = stack.items[--stack.count];
        const struct sp_cfg_block *block = &graph->cfg.blocks.items[number];
        is_cold[number] = false;
        for (uint32_t edge = block->first_edge; edge < block->first_edge + block->edge_count;
             edge++) {
            uint32_t target = flow->edges[edge].target;
            if (is_reached[target] || zeros->edges[edge] || zeros->blocks[target])
                continue;
            is_reached[target] = true;
            SP_ARRAY_PUSH(&stack, target);
        }
    }
    SP_ARRAY_DESTROY(&stack);
    free(is_reached);
}

static uint64_t bytes_run(const struct sp_graph *graph)
{
    uint64_t work = 0;
    for (uint32_t block = 0; block < graph->flow.block_count; block++)
        work = sp_count_add(work, sp_count_multiply(graph->flow.blocks[block].count,
                                                    graph->cfg.blocks.items[block].size));
    return work;
}

static void add_flow(struct sp_counts *counts, struct sp_graph *graph)
{
    struct sp_flow_graph *flow = &graph->flow;
    struct sp_function_counts *sum = &counts->functions[graph->cfg.function];
    if (!sum->block_counts) {
        sum->block_counts = SP_ARENA_NEW(&counts->arena, uint64_t, flow->block_count);
        sum->edge_counts = SP_ARENA_NEW(&counts->arena, uint64_t, flow->edge_count);
        sum->is_cold = SP_ARENA_NEW(&counts->arena, bool, flow->block_count);
        memset(sum->is_cold, true, flow->block_count);
        sum->entry_count = 0; /* a guess from another release is no part of the flow */
    }
    struct zeros zeros = note_zeros(graph);
    sp_graph_solve(graph);
    clear_warm_blocks(graph, &zeros, sum->is_cold);
    free(zeros.blocks);
    free(zeros.edges);
    sum->entry_count = sp_count_add(sum->entry_count, flow->entry_count);
    for (uint32_t block = 0; block < flow->block_count; block++)
        sum->block_counts[block] =
            sp_count_add(sum->block_counts[block], flow->blocks[block].count);
    for (uint32_t edge = 0; edge < flow->edge_count; edge++)
        sum->edge_counts[edge] = sp_count_add(sum->edge_counts[edge], flow->edges[edge].count);
}

static void add_calls(struct sp_counts *counts, struct sp_counter *counter)
{
    struct sp_graph *graph = &counter->graph;
    sp_graph_derive_outgoing_calls(graph);
    for (size_t number = 0; number < graph->outgoing_calls.count; number++) {
        const struct sp_branch *call = &graph->outgoing_calls.items[number];
        const char *imported = sp_stubs_target(&counter->stubs, call->to);
        const struct sp_elf_function *own =
            imported ? sp_unique_names_find(&counter->names, imported) : NULL;
        uint32_t callee = sp_program_function_at(counter->program, own ? own->address : call->to);
        if (callee != SP_NONE && call->count)
            SP_ARRAY_PUSH(&counts->calls, (struct sp_counted_call){graph->cfg.function, callee,
                                                                   call->from, call->count});
    }
}

/* The first answers of the sources; in each pair of heats the greater knows more. */
static enum sp_heat heat_of(const struct sources *sources, uint32_t function)
{
    enum sp_heat by_probes =
        sources->probes ? sp_probes_heat(sources->probes, function) : SP_HEAT_UNKNOWN;
    enum sp_heat by_hashes =
        sources->hashes ? sp_hashes_heat(sources->hashes, function) : SP_HEAT_UNKNOWN;
    return sources->exact ? sp_exact_heat(sources->exact, function) : SP_MAX(by_probes, by_hashes);
}

static enum sp_heat take_evidence(const struct sources *sources, uint32_t function)
{
    if (sources->exact)
        return sp_exact_count(sources->exact);
    bool has_hashes =
        sources->hashes && sp_hashes_heat(sources->hashes, function) == SP_HEAT_COUNTED;
    enum sp_heat by_probes =
        sources->probes ? sp_probes_heat(sources->probes, function) : SP_HEAT_UNKNOWN;
    if (has_hashes &&
        (by_probes != SP_HEAT_COUNTED || sp_hashes_are_unchanged(sources->hashes, function)))
        return sp_hashes_count(sources->hashes);
    enum sp_heat heat = sp_probes_count(sources->probes);
    if (has_hashes)
        sp_hashes_refine(sources->hashes);
    return heat;
}

static void count_function(struct sp_counts *counts, struct sp_counter *counter,
                           const struct sources *sources, uint32_t function)
{
    struct sp_function_counts *sum = &counts->functions[function];
    struct sp_graph *graph = &counter->graph;
    enum sp_heat heat = heat_of(sources, function);
    if (heat > SP_HEAT_COLD) {
        sp_graph_build(graph, function);
        heat = graph->flow.block_count ? take_evidence(sources, function) : SP_HEAT_UNKNOWN;
    }
    sum->heat = SP_MAX(sum->heat, heat);
    if (heat <= SP_HEAT_COLD)
        return;
    if (sources->weight != SP_WEIGHT_ONE)
        sp_graph_scale(graph, sources->weight, SP_WEIGHT_ONE);
    /* Code whose graph lacks edges loses counts by inference, but still did the work. */
    uint64_t measured = graph->cfg.skip_reason ? bytes_run(graph) : 0;
    if (heat == SP_HEAT_COUNTED)
        add_flow(counts, graph);
    else if (!sum->block_counts)
        sum->entry_count = sp_count_add(sum->entry_count, graph->flow.entry_count);
    uint64_t inferred = bytes_run(graph);
    sum->work = sp_count_add(sum->work, SP_MAX(measured, inferred));
    add_calls(counts, counter);
}

static void use_sources(struct sp_counts *counts, struct sp_counter *counter,
                        const struct sources *sources)
{
    for (uint32_t function = 0; function < counter->program->functions.count; function++)
        count_function(counts, counter, sources, function);
    sp_hashes_close(sources->hashes, sources->probes != NULL);
    sp_probes_close(sources->probes);
    sp_exact_close(sources->exact);
    for (int method = 0; method < SP_COUNT_METHOD_COUNT; method++) {
        uint64_t work = sp_count_scale(counter->matched[method], sources->weight, SP_WEIGHT_ONE);
        counts->matched[method] = sp_count_add(counts->matched[method], work);
        counter->matched[method] = 0;
    }
}

/* Returns whether RECORDING is of this very build. */
static bool use_addresses(struct sp_counts *counts, struct sp_counter *counter,
                          const struct sp_recording *recording)
{
    bool is_used = false;
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        enum sp_address_space space;
        if (!sp_join_is_recording_of(recording, object, counter->program->elf, &space))
            continue;
        struct sources sources = {.exact =
                                      sp_exact_from_addresses(counter, recording, object, space),
                                  .weight = recording->weight};
        use_sources(counts, counter, &sources);
        is_used = true;
    }
    return is_used;
}

static bool use_recording(struct sp_counts *counts, struct sp_counter *counter,
                          const struct sp_recording *recording, struct sp_error *error)
{
    if (use_addresses(counts, counter, recording))
        return true;
    struct sources sources = {.weight = recording->weight};
    if (counter->map && (sp_recording_levels(recording) & SP_LEVELS_SOURCE) &&
        !(sources.probes = sp_probes_open(counter, recording, error)))
        return false;
    const struct sp_object *object = sp_counts_choose_object(counter, recording);
    if (object && object->code.functions.count)
        sources.hashes = sp_hashes_open(counter, recording, object);
    else if (object && !sources.probes)
        sources.exact = sp_exact_from_offsets(counter, recording, object);
    use_sources(counts, counter, &sources);
    return true;
}

static bool use_profile(struct sp_counts *counts, struct sp_counter *counter,
                        const struct sp_profile *profile, struct sp_error *error)
{
    for (size_t recording = 0; profile && recording < profile->recordings.count; recording++) {
        if (!use_recording(counts, counter, &profile->recordings.items[recording], error))
            return false;
    }
    if (!profile && counter->map) {
        struct sources sources = {.probes = sp_probes_open(counter, NULL, error),
                                  .weight = SP_WEIGHT_ONE};
        use_sources(counts, counter, &sources);
    }
    return true;
}

static int compare_calls(const void *left_item, const void *right_item)
{
    const struct sp_counted_call *left = left_item;
    const struct sp_counted_call *right = right_item;
    int order = SP_COMPARE(left->site, right->site);
    return order ? order : SP_COMPARE(left->callee, right->callee);
}

static void add_call(void *sum_item, const void *item)
{
    struct sp_counted_call *sum = sum_item;
    sum->count = sp_count_add(sum->count, ((const struct sp_counted_call *)item)->count);
}

/* A function without counts of its own, such as a new one, runs as often as it is called. */
static void warm_callees(struct sp_counts *counts, const struct sp_program *program)
{
    bool *is_warmed = SP_ALLOCATE(bool, program->functions.count);
    for (size_t number = 0; number < counts->calls.count; number++) {
        const struct sp_counted_call *call = &counts->calls.items[number];
        struct sp_function_counts *callee = &counts->functions[call->callee];
        if (call->count < SP_COUNTS_UNIT ||
            (callee->heat > SP_HEAT_COLD && !is_warmed[call->callee]))
            continue;
        is_warmed[call->callee] = true;
        callee->heat = SP_HEAT_ENTRY_ONLY;
        callee->entry_count = sp_count_add(callee->entry_count, call->count);
        uint64_t half = (program->functions.items[call->callee].parts[0].size + 1) / 2;
        callee->work = sp_count_multiply(callee->entry_count, half);
    }
    free(is_warmed);
}

static bool has_counts(const struct sp_counts *counts, const struct sp_program *program)
{
    for (size_t function = 0; function < program->functions.count; function++) {
        if (counts->functions[function].work)
            return true;
    }
    return false;
}

static bool explain_absence(const struct sp_counter *counter, const struct sp_profile *profile,
                            struct sp_error *error)
{
    const struct sp_elf *elf = counter->program->elf;
    if (!profile)
        return SP_FAIL(error,
                       "%s: holds no counts, as the plugin did not build it with a profile; name "
                       "a profile with --data",
                       sp_elf_path(elf));
    uint32_t levels = sp_profile_levels(profile);
    if (levels == SP_LEVEL_ADDRESSES) {
        sp_join_explain(profile, counter->profile_name, elf, error);
        size_t length = strlen(error->message);
        snprintf(error->message + length, sizeof error->message - length, "%s",
                 ", or convert the recording with --binary=THAT to use it on other builds");
        return false;
    }
    if (!(levels & SP_LEVELS_MACHINE) && !counter->map)
        return SP_FAIL(error,
                       "%s: counts source code, and %s has no probe map to place it; build that "
                       "with the plugin, or record it with \"staleprof record\"",
                       counter->profile_name, sp_elf_path(elf));
    return SP_FAIL(error,
                   "%s: 0%% of the samples match a function of %s; name a profile of this "
                   "program or of an earlier release of it",
                   counter->profile_name, sp_elf_path(elf));
}

static void remark_on_losses(const struct sp_counts *counts, const struct sp_counter *counter,
                             const struct sp_notes *notes)
{
    double lost = sp_counts_share(counts, SP_COUNTED_NOWHERE);
    if (lost > 50)
        sp_notes_add(notes, "%s: only %.0f%% of the samples match the code of %s; record it afresh",
                     counter->profile_name, 100 - lost, sp_elf_path(counter->program->elf));
}

struct sp_counts *sp_counts_new(const struct sp_program *program, const struct sp_profile *profile,
                                const char *name, const struct sp_notes *notes,
                                struct sp_error *error)
{
    struct sp_counts *counts = SP_ALLOCATE(struct sp_counts, 1);
    counts->functions =
        SP_ARENA_NEW(&counts->arena, struct sp_function_counts, program->functions.count);
    struct sp_counter counter = {.program = program,
                                 .profile_name = name,
                                 .names = sp_unique_names_make(program->elf),
                                 .stubs = sp_stubs_read(program->elf),
                                 .graph = {.program = program}};
    bool is_counted = sp_elf_read_probe_map(program->elf, &counter.map, error) &&
                      use_profile(counts, &counter, profile, error) &&
                      (has_counts(counts, program) || explain_absence(&counter, profile, error));
    if (is_counted) {
        SP_ARRAY_COMBINE(&counts->calls, compare_calls, add_call);
        warm_callees(counts, program);
        remark_on_losses(counts, &counter, notes);
    }
    sp_unique_names_destroy(&counter.names);
    sp_stubs_destroy(&counter.stubs);
    sp_probe_map_free(counter.map);
    sp_graph_destroy(&counter.graph);
    if (is_counted)
        return counts;
    sp_counts_free(counts);
    return NULL;
}

void sp_counts_free(struct sp_counts *counts)
{
    if (!counts)
        return;
    SP_ARRAY_DESTROY(&counts->calls);
    sp_arena_destroy(&counts->arena);
    free(counts);
}

double sp_counts_share(const struct sp_counts *counts, enum sp_count_method method)
{
    uint64_t total = 0;
    for (int other = 0; other < SP_COUNT_METHOD_COUNT; other++)
        total = sp_count_add(total, counts->matched[other]);
    return sp_count_percent(counts->matched[method], total);
}

const char *sp_count_method_text(enum sp_count_method method)
{
    static const char *const texts[SP_COUNT_METHOD_COUNT] = {
        [SP_COUNTED_BY_ADDRESS] = "by address",
        [SP_COUNTED_BY_OFFSET] = "by name and offset",
        [SP_COUNTED_BY_PROBES] = "by probes",
        [SP_COUNTED_BY_COMPILER] = "by the compiler's counts",
        [SP_COUNTED_BY_STRICT_HASH] = "by strict hash",
        [SP_COUNTED_BY_CALLS] = "by calls",
        [SP_COUNTED_BY_LOOSE_HASH] = "by loose hash",
        [SP_COUNTED_BY_POSITION] = "by position",
        [SP_COUNTED_NOWHERE] = "not matched",
    };
    return texts[method];
}
