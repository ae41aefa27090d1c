/* Runs the engine on machine code.
 *
 * For each recording and function the best source is chosen, from by_address.c, by_probes.c and
 * by_hashes.c.  A function's mapped counts wait for the last recording, so that one
 * recording's sources are open at a time; it is then solved while it is still decoded.  Last come
 * the functions that have no counts of their own, but are called. */
#include "apply/machine/counts.h"

#include "apply/engine.h"
#include "apply/machine/absence.h"
#include "apply/machine/contexts.h"
#include "apply/machine/sources.h"
#include "base/count.h"
#include "base/memory.h"
#include "collect/binary/identify.h"

/* The sources of one recording, or of one object in it; any may be null. */
struct sources {
    struct sp_exact_source *exact;
    struct sp_probe_source *probes;
    struct sp_hash_source *hashes;
    uint64_t weight;
};

/* What the sources have said about one function so far. */
struct findings {
    SP_ARRAY(struct sp_mapped_counts *) mapped;
    SP_ARRAY(struct sp_branch) calls;
    uint32_t *probabilities; /* a source may have improved on the static estimate */
};

struct run {
    struct sp_counts *counts;
    struct sp_counter counter;
    struct sp_engine engine;
    struct sp_shape shape;     /* of the counter's graph: its edges, and the sizes of its blocks */
    struct findings *findings; /* for each function */
    bool is_last;              /* no sources follow those at hand */
    bool has_waiting;          /* some findings have had to wait for those */
    struct sp_arena arena;     /* of the findings */
};

static void decode(struct run *run, uint32_t function)
{
    struct sp_shape *shape = &run->shape;
    const struct sp_cfg *cfg = &run->counter.graph.cfg;
    sp_graph_build(&run->counter.graph, function);
    shape->block_count = (uint32_t)cfg->blocks.count;
    shape->edge_count = (uint32_t)cfg->edges.count;
    shape->blocks = sp_memory_resize(shape->blocks, shape->block_count, sizeof *shape->blocks);
    shape->edges = sp_memory_resize(shape->edges, shape->edge_count, sizeof *shape->edges);
    for (uint32_t block = 0; block < shape->block_count; block++)
        shape->blocks[block] =
            (struct sp_shape_block){.size = cfg->blocks.items[block].instruction_count};
    for (uint32_t number = 0; number < shape->edge_count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        shape->edges[number] = (struct sp_shape_edge){
            .source = edge->source,
            .target = edge->target,
            .kind = edge->kind == SP_CFG_EXCEPTION ? SP_EDGE_EXCEPTION : SP_EDGE_PLAIN};
    }
}

static uint64_t bytes_run(const struct sp_graph *graph)
{
    uint64_t work = 0;
    for (uint32_t block = 0; block < graph->flow.block_count; block++)
        work = sp_count_add(work, sp_count_multiply(graph->flow.blocks[block].count,
                                                    graph->cfg.blocks.items[block].size));
    return work;
}

/* Keeps what the solved graph says about the function as a whole, and about its calls. */
static void keep_function(struct run *run, enum sp_status status)
{
    struct sp_counter *counter = &run->counter;
    struct sp_graph *graph = &counter->graph;
    struct sp_function_counts *result = &run->counts->functions[graph->cfg.function];
    result->status = status;
    result->entry_count = graph->flow.entry_count;
    uint64_t inferred = bytes_run(graph);
    result->work = SP_MAX(result->work, inferred);
    sp_graph_derive_outgoing_calls(graph);
    for (size_t number = 0; number < graph->outgoing_calls.count; number++) {
        const struct sp_branch *call = &graph->outgoing_calls.items[number];
        const char *imported = sp_stubs_target(&counter->stubs, call->to);
        const struct sp_elf_function *own =
            imported ? sp_unique_names_find(&counter->names, imported) : NULL;
        uint32_t callee = sp_program_function_at(counter->program, own ? own->address : call->to);
        if (callee != SP_NONE && call->count)
            SP_ARRAY_PUSH(&run->counts->calls, (struct sp_counted_call){graph->cfg.function, callee,
                                                                        call->from, call->count});
    }
}

static void keep_blocks(struct run *run, const struct sp_mapped_counts *sum)
{
    const struct sp_flow_graph *flow = &run->counter.graph.flow;
    struct sp_function_counts *result = &run->counts->functions[run->counter.graph.cfg.function];
    result->block_counts = SP_ARENA_NEW(&run->counts->arena, uint64_t, flow->block_count);
    result->edge_counts = SP_ARENA_NEW(&run->counts->arena, uint64_t, flow->edge_count);
    result->is_cold = SP_ARENA_NEW(&run->counts->arena, bool, flow->block_count);
    for (uint32_t block = 0; block < flow->block_count; block++)
        result->block_counts[block] = flow->blocks[block].count;
    for (uint32_t edge = 0; edge < flow->edge_count; edge++)
        result->edge_counts[edge] = flow->edges[edge].count;
    sp_engine_find_cold(&run->engine, &run->shape, sum, result->block_counts, result->is_cold);
}

/* Uses up the findings on the function that is decoded. */
static void solve(struct run *run)
{
    struct sp_graph *graph = &run->counter.graph;
    struct findings *findings = &run->findings[graph->cfg.function];
    for (uint32_t edge = 0; findings->probabilities && edge < graph->flow.edge_count; edge++)
        graph->flow.edges[edge].probability = findings->probabilities[edge];
    graph->outgoing_calls.count = 0;
    for (size_t call = 0; call < findings->calls.count; call++)
        SP_ARRAY_PUSH(&graph->outgoing_calls, findings->calls.items[call]);
    struct sp_arena arena = {0};
    const struct sp_mapped_counts *sum =
        sp_engine_sum(&run->shape, findings->mapped.items, findings->mapped.count, &arena);
    bool is_annotated = sp_engine_solve(&run->engine, &run->shape, sum, &graph->flow);
    if (is_annotated)
        keep_blocks(run, sum);
    keep_function(run, is_annotated ? SP_STATUS_ANNOTATED : SP_STATUS_POORLY_MATCHED);
    sp_arena_destroy(&arena);
    SP_ARRAY_DESTROY(&findings->mapped);
    SP_ARRAY_DESTROY(&findings->calls);
}

static struct sp_apply_count as_mapped(uint64_t count, enum sp_confidence evidence)
{
    return (struct sp_apply_count){.count = count, .evidence = evidence, .is_matched = evidence};
}

/* Takes off the graph what a source has put there. */
static void note_findings(struct run *run, bool is_good, uint64_t weight)
{
    struct sp_graph *graph = &run->counter.graph;
    const struct sp_flow_graph *flow = &graph->flow;
    struct findings *findings = &run->findings[graph->cfg.function];
    if (weight != SP_WEIGHT_ONE)
        sp_graph_scale(graph, weight, SP_WEIGHT_ONE);
    struct sp_mapped_counts *mapped = sp_mapped_counts_new(&run->shape, &run->arena);
    SP_ARRAY_PUSH(&findings->mapped, mapped);
    mapped->entry_count = !is_good || flow->entry_evidence ? flow->entry_count : 0;
    mapped->work = sp_count_scale(run->counter.work, weight, SP_WEIGHT_ONE);
    mapped->is_good = is_good;
    mapped->proves_zeros = !graph->has_plain_samples;
    if (!is_good)
        return;
    findings->probabilities = SP_ARENA_NEW(&run->arena, uint32_t, flow->edge_count);
    for (uint32_t block = 0; block < flow->block_count; block++)
        mapped->blocks[block] = as_mapped(flow->blocks[block].count, flow->blocks[block].evidence);
    for (uint32_t edge = 0; edge < flow->edge_count; edge++) {
        mapped->edges[edge] = as_mapped(flow->edges[edge].count, flow->edges[edge].evidence);
        findings->probabilities[edge] = flow->edges[edge].probability;
    }
    for (size_t call = 0; call < graph->outgoing_calls.count; call++)
        SP_ARRAY_PUSH(&findings->calls, graph->outgoing_calls.items[call]);
    /* Code whose graph lacks edges loses counts by inference, but still did the work. */
    uint64_t *work = &run->counts->functions[graph->cfg.function].work;
    *work = sp_count_add(*work, graph->cfg.skip_reason ? bytes_run(graph) : 0);
}

static void count_function(struct run *run, const struct sources *sources, uint32_t function)
{
    enum sp_status by_probes =
        sources->probes ? sp_probes_status(sources->probes, function) : SP_STATUS_NEW;
    bool has_exact = sources->exact && sp_exact_has_counts(sources->exact, function);
    bool has_hashes = sources->hashes && sp_hashes_have_counts(sources->hashes, function);
    if (!has_exact && !has_hashes && !sp_status_has_counts(by_probes))
        return;
    decode(run, function);
    if (!run->shape.block_count)
        return;
    bool is_good;
    if (has_exact) {
        is_good = sp_exact_count(sources->exact);
    } else if (has_hashes && (by_probes != SP_STATUS_ANNOTATED ||
                              sp_hashes_are_unchanged(sources->hashes, function))) {
        is_good = sp_hashes_count(sources->hashes);
    } else {
        is_good = sp_probes_count(sources->probes);
        if (has_hashes)
            sp_hashes_refine(sources->hashes);
    }
    note_findings(run, is_good, sources->weight);
    run->has_waiting |= !run->is_last;
    if (run->is_last)
        solve(run);
    if (!run->has_waiting)
        sp_arena_destroy(&run->arena);
}

static void use_sources(struct run *run, const struct sources *sources)
{
    struct sp_counter *counter = &run->counter;
    uint64_t placed = 0;
    uint64_t all_missed = 0;
    for (uint32_t function = 0; function < counter->program->functions.count; function++) {
        uint64_t lost = counter->matched[SP_COUNTED_NOWHERE];
        counter->work = 0;
        count_function(run, sources, function);
        if (!sources->probes || !sp_probes_answer_for(sources->probes, function))
            continue;
        /* What hashes have missed here is not lost: the probes tell what is. */
        uint64_t missed = counter->matched[SP_COUNTED_NOWHERE] - lost;
        placed = sp_count_add(placed, sp_count_subtract(counter->work, missed));
        all_missed = sp_count_add(all_missed, missed);
        counter->matched[SP_COUNTED_NOWHERE] = lost;
    }
    if (placed)
        sp_probes_credit_losses(sources->probes, placed);
    else
        sp_counter_credit(counter, SP_COUNTED_NOWHERE, all_missed);
    sp_hashes_close(sources->hashes, sources->probes && sp_probes_have_matched(sources->probes));
    sp_probes_close(sources->probes);
    sp_exact_close(sources->exact);
    for (int method = 0; method < SP_COUNT_METHOD_COUNT; method++) {
        uint64_t work = sp_count_scale(counter->matched[method], sources->weight, SP_WEIGHT_ONE);
        run->counts->matched[method] = sp_count_add(run->counts->matched[method], work);
        counter->matched[method] = 0;
    }
}

/* The first object of RECORDING from NUMBER on that is this very build, or the count of all. */
static size_t next_own_object(const struct run *run, const struct sp_recording *recording,
                              size_t number, struct sp_placement *placement)
{
    while (number < recording->objects.count &&
           !sp_join_is_recording_of(recording, &recording->objects.items[number],
                                    run->counter.program->elf, placement))
        number++;
    return number;
}

/* Returns whether RECORDING is of this very build. */
static bool use_addresses(struct run *run, const struct sp_recording *recording)
{
    struct sp_placement placement;
    size_t count = recording->objects.count;
    size_t number = next_own_object(run, recording, 0, &placement);
    bool is_own = number < count;
    run->counter.is_recorded |= is_own;
    bool is_last = run->is_last;
    while (number < count) {
        struct sources sources = {
            .exact = sp_exact_from_addresses(&run->counter, recording,
                                             &recording->objects.items[number], placement),
            .weight = recording->weight};
        number = next_own_object(run, recording, number + 1, &placement);
        run->is_last = is_last && number == count;
        use_sources(run, &sources);
    }
    return is_own;
}

static bool use_recording(struct run *run, const struct sp_recording *recording,
                          struct sp_error *error)
{
    struct sp_counter *counter = &run->counter;
    if (use_addresses(run, recording))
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
    use_sources(run, &sources);
    return true;
}

/* Evidence is measured in executions of the weightiest recording, as it is for the compiler. */
static struct sp_engine make_engine(const struct sp_profile *profile)
{
    uint64_t greatest_weight = profile ? 0 : SP_WEIGHT_ONE;
    bool is_exact = profile != NULL;
    for (size_t number = 0; profile && number < profile->recordings.count; number++) {
        greatest_weight = SP_MAX(greatest_weight, profile->recordings.items[number].weight);
        is_exact &= profile->recordings.items[number].source == SP_COUNTS_EXACT;
    }
    return (struct sp_engine){
        .policy = &sp_rewriter_policy,
        .sample_unit =
            sp_scale_count((struct sp_scale){greatest_weight, SP_WEIGHT_ONE}, SP_COUNTS_UNIT),
        .hot_count = UINT64_MAX,
        .is_exact = is_exact};
}

static bool use_profile(struct run *run, const struct sp_profile *profile, struct sp_error *error)
{
    bool is_used = true;
    for (size_t number = 0; is_used && profile && number < profile->recordings.count; number++) {
        run->is_last = number + 1 == profile->recordings.count;
        is_used = use_recording(run, &profile->recordings.items[number], error);
    }
    run->is_last = true;
    if (!profile && run->counter.map) {
        struct sources sources = {.probes = sp_probes_open(&run->counter, NULL, error),
                                  .weight = SP_WEIGHT_ONE};
        use_sources(run, &sources);
    }
    for (uint32_t function = 0; function < run->counter.program->functions.count; function++) {
        if (run->findings[function].mapped.count) {
            decode(run, function);
            solve(run);
        }
    }
    return is_used;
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

/* A function without counts of its own, such as a new one, runs as often as it is called.  Its
 * calls are known only once it is decoded, so each round takes the callees of the round before. */
static void count_callees(struct run *run)
{
    struct sp_counts *counts = run->counts;
    for (size_t first = 0, end; first < (end = counts->calls.count); first = end) {
        for (size_t number = first; number < end; number++) {
            const struct sp_counted_call *call = &counts->calls.items[number];
            struct sp_function_counts *callee = &counts->functions[call->callee];
            if (callee->status == SP_STATUS_NEW && call->count >= run->engine.sample_unit)
                callee->entry_count = sp_count_add(callee->entry_count, call->count);
        }
        for (size_t number = first; number < end; number++) {
            uint32_t function = counts->calls.items[number].callee;
            const struct sp_function_counts *callee = &counts->functions[function];
            if (callee->status != SP_STATUS_NEW || !callee->entry_count)
                continue;
            decode(run, function);
            struct sp_mapped_counts called = {.entry_count = callee->entry_count};
            sp_engine_solve(&run->engine, &run->shape, &called, &run->counter.graph.flow);
            keep_function(run, SP_STATUS_FROM_CALLERS);
        }
    }
}

bool sp_counts_are_few(const struct sp_counts *counts)
{
    return 100 - sp_counts_share(counts, SP_COUNTED_NOWHERE) < USABLE_BINARY_PERCENT;
}

void sp_counts_remark_on_losses(const struct sp_counts *counts, const char *name, const char *path,
                                const struct sp_notes *notes)
{
    if (sp_counts_are_few(counts) && !counts->has_moved_out)
        sp_notes_add(notes, "%s: only %.0f%% of the samples match the code of %s; %s", name,
                     100 - sp_counts_share(counts, SP_COUNTED_NOWHERE), path,
                     counts->is_unoptimised ? "it was compiled at -O0, so compile it with -O2"
                                            : "record it afresh");
}

static void destroy_run(struct run *run)
{
    sp_unique_names_destroy(&run->counter.names);
    sp_stubs_destroy(&run->counter.stubs);
    sp_probe_map_free(run->counter.map);
    sp_graph_destroy(&run->counter.graph);
    sp_arena_destroy(&run->arena);
    free(run->shape.blocks);
    free(run->shape.edges);
    free(run->findings);
}

struct sp_counts *sp_counts_find(const struct sp_program *program, const struct sp_profile *profile,
                                 const char *name, struct sp_error *error)
{
    struct sp_counts *counts = SP_ALLOCATE(struct sp_counts, 1);
    counts->functions =
        SP_ARENA_NEW(&counts->arena, struct sp_function_counts, program->functions.count);
    struct run run = {.counts = counts,
                      .counter = {.program = program,
                                  .profile_name = name,
                                  .names = sp_unique_names_make(program->elf),
                                  .stubs = sp_stubs_read(program->elf),
                                  .graph = {.program = program}},
                      .engine = make_engine(profile),
                      .findings = SP_ALLOCATE(struct findings, program->functions.count)};
    bool is_counted = sp_elf_read_probe_map(program->elf, &run.counter.map, error) &&
                      use_profile(&run, profile, error);
    if (is_counted) {
        sp_counts_settle_standing(counts, &run.counter, profile, error);
        counts->pads_jumps = sp_units_pad_jumps(run.counter.map, profile);
        count_callees(&run);
        SP_ARRAY_COMBINE(&counts->calls, compare_calls, add_call);
    }
    destroy_run(&run);
    if (is_counted)
        return counts;
    sp_counts_free(counts);
    return NULL;
}

struct sp_counts *sp_counts_new(const struct sp_program *program, const struct sp_profile *profile,
                                const char *name, struct sp_error *error)
{
    struct sp_counts *counts = sp_counts_find(program, profile, name, error);
    if (!counts || counts->standing == SP_COUNTS_FOUND)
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
