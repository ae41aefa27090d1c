/* From evidence to a consistent flow on each function.
 *
 * Sampled functions come first.  The functions that they call follow, callers before callees, and
 * take their entry counts from the calls. */
#include "apply/new_branches.h"
#include "apply/sum.h"
#include "base/count.h"
#include "base/memory.h"
#include "infer/blank_flow.h"

/* An entry count large enough for rounding not to matter. */
#define TRIAL_ENTRY_COUNT (UINT64_C(1) << 20)

static uint64_t heat_of(const struct sp_mapped_counts *evidence)
{
    return sp_count_add(sp_count_add(evidence->work, evidence->entry_count), 1);
}

static void add_blocks(const struct sp_shape *shape, const struct sp_mapped_counts *evidence,
                       struct sp_apply_tally *tallies, struct sp_mapped_counts *sum)
{
    for (uint32_t block = 0; block < shape->block_count; block++) {
        sp_apply_tally_add(&tallies[block], evidence->blocks[block], heat_of(evidence));
        uint8_t method = evidence->block_methods[block];
        if (method && (!sum->block_methods[block] || method < sum->block_methods[block]))
            sum->block_methods[block] = method;
    }
}

/* Evidence that is not good still adds its heat, as a source that knows no block. */
static struct sp_mapped_counts *sum_evidence(struct sp_apply *fit, uint32_t function)
{
    const struct sp_shape *shape = &fit->request.functions[function];
    const struct sp_apply_state *state = &fit->functions[function];
    struct sp_mapped_counts *sum = sp_mapped_counts_new(fit, function);
    struct sp_apply_tally *blocks = SP_ALLOCATE(struct sp_apply_tally, shape->block_count);
    struct sp_apply_tally *edges = SP_ALLOCATE(struct sp_apply_tally, shape->edge_count);
    uint64_t heat = 0;
    sum->is_borrowed = true;
    for (size_t place = 0; place < state->evidence.count; place++) {
        const struct sp_mapped_counts *evidence = state->evidence.items[place];
        heat = sp_count_add(heat, heat_of(evidence));
        sum->entry_count = sp_count_add(sum->entry_count, evidence->entry_count);
        sum->work = sp_count_add(sum->work, evidence->work);
        sum->is_borrowed &= evidence->is_borrowed;
        if (!evidence->is_good)
            continue;
        sum->is_good = true;
        sum->proves_zeros |= evidence->proves_zeros;
        add_blocks(shape, evidence, blocks, sum);
        for (uint32_t edge = 0; edge < shape->edge_count; edge++)
            sp_apply_tally_add(&edges[edge], evidence->edges[edge], heat_of(evidence));
    }
    for (uint32_t block = 0; block < shape->block_count; block++)
        sum->blocks[block] = sp_apply_tally_result(&blocks[block], heat);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        sum->edges[edge] = sp_apply_tally_result(&edges[edge], heat);
    free(blocks);
    free(edges);
    return sum;
}

static uint64_t bounded(uint64_t count)
{
    /* The limit is kept by each context; sums and guessed loops get some room above it. */
    return SP_MIN(count, 16 * sp_apply_parameters.count_limit);
}

/* New code that calls a function which never ran is mostly one more check for an error. */
static void discount_silent_callees(const struct sp_apply *fit, const struct sp_shape *shape,
                                    struct sp_flow_graph *graph, struct sp_arena *arena)
{
    bool *is_unusual = SP_ARENA_NEW(arena, bool, shape->block_count);
    for (uint32_t call = 0; call < shape->call_count; call++) {
        uint32_t callee = sp_apply_function_named(fit, shape->calls[call].callee);
        if (callee != SP_NONE && !fit->functions[callee].facts.has_run &&
            fit->functions[callee].facts.silent_samples >= sp_apply_parameters.cold_samples)
            is_unusual[shape->calls[call].block] = true;
    }
    for (uint32_t number = 0; number < graph->edge_count; number++) {
        struct sp_flow_edge *edge = &graph->edges[number];
        if (is_unusual[edge->target] && edge->probability)
            edge->probability = SP_MAX(edge->probability / sp_apply_parameters.silent_discount, 1U);
    }
}

static void enter_evidence(struct sp_flow_graph *graph, const struct sp_mapped_counts *sum)
{
    for (uint32_t block = 0; block < graph->block_count; block++) {
        graph->blocks[block].count = bounded(sum->blocks[block].count);
        graph->blocks[block].evidence = sum->blocks[block].evidence;
    }
    for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
        graph->edges[edge].count = bounded(sum->edges[edge].count);
        graph->edges[edge].evidence = sum->edges[edge].evidence;
    }
}

/* The graph of a function with its static estimate, and with SUM unless that is null. */
static struct sp_flow_graph make_graph(const struct sp_apply *fit, uint32_t function,
                                       const struct sp_mapped_counts *sum, struct sp_arena *arena)
{
    const struct sp_shape *shape = &fit->request.functions[function];
    struct sp_flow_graph graph = sp_blank_flow_make(shape, arena);
    uint32_t *probabilities = SP_ARENA_NEW(arena, uint32_t, shape->edge_count);
    if (fit->request.estimate)
        fit->request.estimate(fit->request.estimate_context, function, probabilities);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        graph.edges[edge].probability = probabilities[edge];
    if (sum)
        enter_evidence(&graph, sum);
    if (fit->request.allow_cold)
        discount_silent_callees(fit, shape, &graph, arena);
    return graph;
}

static uint64_t greatest_count(const struct sp_flow_graph *graph)
{
    uint64_t greatest = 0;
    for (uint32_t block = 0; block < graph->block_count; block++)
        greatest = SP_MAX(greatest, graph->blocks[block].count);
    return greatest;
}

/* Spreads ENTRY_COUNT by the static estimate.  If it takes more entries to do WORK, as when a loop
 * was hot, they are raised, but only until the function is hot: its callees are raised with it. */
static void guess(const struct sp_apply *fit, const struct sp_shape *shape,
                  struct sp_flow_graph *graph, uint64_t entry_count, uint64_t work)
{
    graph->entry_count = TRIAL_ENTRY_COUNT;
    sp_flow_propagate(graph);
    uint64_t trial_work = 0;
    for (uint32_t block = 0; block < graph->block_count; block++)
        trial_work = sp_count_add(
            trial_work, sp_count_multiply(graph->blocks[block].count, shape->blocks[block].size));
    uint64_t for_work = sp_count_scale(work, TRIAL_ENTRY_COUNT, trial_work);
    entry_count = SP_MAX(entry_count, SP_MIN(for_work, fit->hot_count));
    uint64_t limit =
        sp_count_scale(sp_apply_parameters.count_limit, TRIAL_ENTRY_COUNT, greatest_count(graph));
    graph->entry_count = SP_MAX(SP_MIN(entry_count, limit), 1U);
    sp_flow_propagate(graph);
}

static void infer(const struct sp_apply *fit, uint32_t function, struct sp_flow_graph *graph,
                  uint64_t entry_count)
{
    const struct sp_mapped_counts *sum = fit->functions[function].sum;
    graph->entry_count = bounded(entry_count);
    graph->entry_evidence = entry_count ? SP_CONFIDENCE_WEAK : SP_CONFIDENCE_NONE;
    sp_flow_infer(graph);
    sp_apply_feed_new_branches(&fit->request.functions[function], sum->edges, graph);
}

static void keep_counts(struct sp_apply *fit, uint32_t function, const struct sp_flow_graph *graph,
                        enum sp_status status)
{
    uint64_t *block_counts = SP_ARENA_NEW(&fit->arena, uint64_t, graph->block_count);
    uint64_t *edge_counts = SP_ARENA_NEW(&fit->arena, uint64_t, graph->edge_count);
    for (uint32_t block = 0; block < graph->block_count; block++)
        block_counts[block] = graph->blocks[block].count;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        edge_counts[edge] = graph->edges[edge].count;
    struct sp_apply_function *result = &fit->functions[function].result;
    result->status = status;
    result->block_counts = block_counts;
    result->edge_counts = edge_counts;
}

static void count_sampled(struct sp_apply *fit, uint32_t function)
{
    const struct sp_shape *shape = &fit->request.functions[function];
    struct sp_apply_state *state = &fit->functions[function];
    const struct sp_mapped_counts *sum = state->sum;
    struct sp_arena arena = {0};
    struct sp_flow_graph graph = make_graph(fit, function, sum, &arena);
    if (sum->is_good)
        infer(fit, function, &graph, sum->entry_count);
    /* A function that ran must not end up without a count, even if only its zeros matched. */
    bool is_annotated = sum->is_good && greatest_count(&graph);
    if (!is_annotated)
        guess(fit, shape, &graph, sum->entry_count, sum->work);
    if (is_annotated || state->outcome.reason != SP_REASON_CLANG_PROBES)
        state->outcome.reason = is_annotated ? SP_REASON_NONE : SP_REASON_REWRITTEN;
    keep_counts(fit, function, &graph,
                is_annotated ? SP_STATUS_ANNOTATED : SP_STATUS_POORLY_MATCHED);
    sp_arena_destroy(&arena);
}

void sp_apply_count_sampled(struct sp_apply *fit)
{
    for (uint32_t function = 0; function < fit->request.function_count; function++) {
        struct sp_apply_state *state = &fit->functions[function];
        if (!state->evidence.count)
            continue;
        state->sum = sum_evidence(fit, function);
        if (!state->sum->is_borrowed)
            count_sampled(fit, function);
    }
}

struct visit {
    uint32_t function;
    uint32_t next_call;
};

/* All functions, each after those without counts that it calls, as far as recursion allows. */
static uint32_t *order_callees_first(const struct sp_apply *fit, struct sp_arena *arena)
{
    uint32_t function_count = fit->request.function_count;
    uint32_t *order = SP_ARENA_NEW(arena, uint32_t, function_count);
    bool *is_seen = SP_ARENA_NEW(arena, bool, function_count);
    struct visit *stack = SP_ARENA_NEW(arena, struct visit, function_count);
    uint32_t done = 0;
    for (uint32_t root = 0; root < function_count; root++) {
        if (!fit->functions[root].result.block_counts && !fit->functions[root].sum)
            continue;
        uint32_t depth = 0;
        if (!is_seen[root])
            stack[depth++] = (struct visit){root, 0};
        is_seen[root] = true;
        while (depth) {
            struct visit *visit = &stack[depth - 1];
            const struct sp_shape *shape = &fit->request.functions[visit->function];
            if (visit->next_call == shape->call_count) {
                order[done++] = stack[--depth].function;
                continue;
            }
            uint32_t callee = sp_apply_function_named(fit, shape->calls[visit->next_call++].callee);
            if (callee == SP_NONE || is_seen[callee] || fit->functions[callee].result.block_counts)
                continue;
            is_seen[callee] = true;
            stack[depth++] = (struct visit){callee, 0};
        }
    }
    for (uint32_t function = 0; function < function_count; function++) {
        if (!is_seen[function])
            order[done++] = function;
    }
    return order;
}

static void add_calls(const struct sp_apply *fit, uint32_t function, uint64_t *entry_counts)
{
    const struct sp_shape *shape = &fit->request.functions[function];
    const uint64_t *block_counts = fit->functions[function].result.block_counts;
    for (uint32_t call = 0; block_counts && call < shape->call_count; call++) {
        uint32_t callee = sp_apply_function_named(fit, shape->calls[call].callee);
        if (callee != SP_NONE)
            entry_counts[callee] =
                sp_count_add(entry_counts[callee], block_counts[shape->calls[call].block]);
    }
}

/* Returns whether the counts are worth keeping. */
static bool count_callee(struct sp_apply *fit, uint32_t function, uint64_t entry_count)
{
    struct sp_apply_state *state = &fit->functions[function];
    struct sp_arena arena = {0};
    struct sp_flow_graph graph = make_graph(fit, function, state->sum, &arena);
    if (state->sum)
        infer(fit, function, &graph, entry_count);
    if (!greatest_count(&graph))
        guess(fit, &fit->request.functions[function], &graph, entry_count, 0);
    keep_counts(fit, function, &graph, SP_STATUS_FROM_CALLERS);
    bool is_hot = greatest_count(&graph) >= fit->hot_count;
    /* Loops that hot would have been sampled, so it is the count of the call that is wrong. */
    if (state->facts.is_silent && greatest_count(&graph) / 2 > entry_count) {
        state->result.block_counts = NULL;
        is_hot = false;
    }
    sp_arena_destroy(&arena);
    return is_hot;
}

void sp_apply_count_callees(struct sp_apply *fit)
{
    uint32_t function_count = fit->request.function_count;
    struct sp_arena arena = {0};
    const uint32_t *order = order_callees_first(fit, &arena);
    uint64_t *entry_counts = SP_ARENA_NEW(&arena, uint64_t, function_count);
    for (uint32_t function = 0; function < function_count; function++)
        add_calls(fit, function, entry_counts);
    for (uint32_t place = function_count; place-- > 0;) {
        uint32_t function = order[place];
        struct sp_apply_state *state = &fit->functions[function];
        if (state->result.block_counts || !fit->request.functions[function].block_count ||
            (!entry_counts[function] && !state->sum))
            continue;
        bool is_hot = count_callee(fit, function, entry_counts[function]);
        add_calls(fit, function, entry_counts);
        state->is_called = true;
        if (is_hot)
            state->outcome.reason = state->sum ? SP_REASON_MOVED_OUT : SP_REASON_NONE;
        else
            state->result = (struct sp_apply_function){.status = SP_STATUS_NEW};
    }
    sp_arena_destroy(&arena);
}
