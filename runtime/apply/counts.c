/* Runs the engine on the functions of a unit.
 *
 * Sampled functions come first.  The functions that they call follow, callers before callees, and
 * take their entry counts from the calls. */
#include "apply/state.h"
#include "base/count.h"
#include "infer/blank_flow.h"

static void discount_silent_callees(const struct sp_apply *apply, const struct sp_shape *shape,
                                    struct sp_flow_graph *graph, struct sp_arena *arena)
{
    bool *is_unusual = SP_ARENA_NEW(arena, bool, shape->block_count);
    for (uint32_t call = 0; call < shape->call_count; call++) {
        uint32_t callee = sp_apply_function_named(apply, shape->calls[call].callee);
        if (callee != SP_NONE && !apply->functions[callee].facts.has_run &&
            apply->functions[callee].facts.silent_samples >= COLD_SAMPLES)
            is_unusual[shape->calls[call].block] = true;
    }
    sp_engine_discount(graph, is_unusual);
}

/* The graph of a function with its static estimate. */
static struct sp_flow_graph make_graph(const struct sp_apply *apply, uint32_t function,
                                       struct sp_arena *arena)
{
    const struct sp_shape *shape = &apply->request.functions[function];
    struct sp_flow_graph graph = sp_blank_flow_make(shape, arena);
    uint32_t *probabilities = SP_ARENA_NEW(arena, uint32_t, shape->edge_count);
    if (apply->request.estimate)
        apply->request.estimate(apply->request.estimate_context, function, probabilities);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        graph.edges[edge].probability = probabilities[edge];
    if (apply->request.allow_cold)
        discount_silent_callees(apply, shape, &graph, arena);
    return graph;
}

static void keep_counts(struct sp_apply *apply, uint32_t function,
                        const struct sp_flow_graph *graph, enum sp_status status)
{
    uint64_t *block_counts = SP_ARENA_NEW(&apply->arena, uint64_t, graph->block_count);
    uint64_t *edge_counts = SP_ARENA_NEW(&apply->arena, uint64_t, graph->edge_count);
    for (uint32_t block = 0; block < graph->block_count; block++)
        block_counts[block] = graph->blocks[block].count;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        edge_counts[edge] = graph->edges[edge].count;
    struct sp_apply_function *result = &apply->functions[function].result;
    result->status = status;
    result->block_counts = block_counts;
    result->edge_counts = edge_counts;
}

static void count_sampled(struct sp_apply *apply, uint32_t function)
{
    const struct sp_shape *shape = &apply->request.functions[function];
    struct sp_apply_state *state = &apply->functions[function];
    struct sp_arena arena = {0};
    struct sp_flow_graph graph = make_graph(apply, function, &arena);
    bool is_annotated = sp_engine_solve(&apply->engine, shape, state->sum, &graph);
    if (is_annotated || state->outcome.reason != SP_REASON_CLANG_PROBES)
        state->outcome.reason = is_annotated ? SP_REASON_NONE : SP_REASON_REWRITTEN;
    keep_counts(apply, function, &graph,
                is_annotated ? SP_STATUS_ANNOTATED : SP_STATUS_POORLY_MATCHED);
    sp_arena_destroy(&arena);
}

void sp_apply_count_sampled(struct sp_apply *apply)
{
    for (uint32_t function = 0; function < apply->request.function_count; function++) {
        struct sp_apply_state *state = &apply->functions[function];
        if (!state->evidence.count)
            continue;
        state->sum = sp_engine_sum(&apply->request.functions[function], state->evidence.items,
                                   state->evidence.count, &apply->arena);
        if (!state->sum->is_borrowed)
            count_sampled(apply, function);
    }
}

struct visit {
    uint32_t function;
    uint32_t next_call;
};

/* All functions, each after those without counts that it calls, as far as recursion allows. */
static uint32_t *order_callees_first(const struct sp_apply *apply, struct sp_arena *arena)
{
    uint32_t function_count = apply->request.function_count;
    uint32_t *order = SP_ARENA_NEW(arena, uint32_t, function_count);
    bool *is_seen = SP_ARENA_NEW(arena, bool, function_count);
    struct visit *stack = SP_ARENA_NEW(arena, struct visit, function_count);
    uint32_t done = 0;
    for (uint32_t root = 0; root < function_count; root++) {
        if (!apply->functions[root].result.block_counts && !apply->functions[root].sum)
            continue;
        uint32_t depth = 0;
        if (!is_seen[root])
            stack[depth++] = (struct visit){root, 0};
        is_seen[root] = true;
        while (depth) {
            struct visit *visit = &stack[depth - 1];
            const struct sp_shape *shape = &apply->request.functions[visit->function];
            if (visit->next_call == shape->call_count) {
                order[done++] = stack[--depth].function;
                continue;
            }
            uint32_t callee =
                sp_apply_function_named(apply, shape->calls[visit->next_call++].callee);
            if (callee == SP_NONE || is_seen[callee] ||
                apply->functions[callee].result.block_counts)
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

static void add_calls(const struct sp_apply *apply, uint32_t function, uint64_t *entry_counts)
{
    const struct sp_shape *shape = &apply->request.functions[function];
    const uint64_t *block_counts = apply->functions[function].result.block_counts;
    for (uint32_t call = 0; block_counts && call < shape->call_count; call++) {
        uint32_t callee = sp_apply_function_named(apply, shape->calls[call].callee);
        if (callee != SP_NONE)
            entry_counts[callee] =
                sp_count_add(entry_counts[callee], block_counts[shape->calls[call].block]);
    }
}

/* Returns whether the counts are worth keeping. */
static bool count_callee(struct sp_apply *apply, uint32_t function, uint64_t entry_count)
{
    struct sp_apply_state *state = &apply->functions[function];
    struct sp_arena arena = {0};
    struct sp_flow_graph graph = make_graph(apply, function, &arena);
    struct sp_mapped_counts sum = state->sum ? *state->sum : (struct sp_mapped_counts){0};
    sum.entry_count = entry_count;
    sum.work = 0;
    sp_engine_solve(&apply->engine, &apply->request.functions[function], &sum, &graph);
    keep_counts(apply, function, &graph, SP_STATUS_FROM_CALLERS);
    bool is_hot = sp_flow_greatest_count(&graph) >= apply->engine.hot_count;
    /* Loops that hot would have been sampled, so it is the count of the call that is wrong. */
    if (state->facts.is_silent && sp_flow_greatest_count(&graph) / 2 > entry_count) {
        state->result.block_counts = NULL;
        is_hot = false;
    }
    sp_arena_destroy(&arena);
    return is_hot;
}

void sp_apply_count_callees(struct sp_apply *apply)
{
    uint32_t function_count = apply->request.function_count;
    struct sp_arena arena = {0};
    const uint32_t *order = order_callees_first(apply, &arena);
    uint64_t *entry_counts = SP_ARENA_NEW(&arena, uint64_t, function_count);
    for (uint32_t function = 0; function < function_count; function++)
        add_calls(apply, function, entry_counts);
    for (uint32_t place = function_count; place-- > 0;) {
        uint32_t function = order[place];
        struct sp_apply_state *state = &apply->functions[function];
        if (state->result.block_counts || !apply->request.functions[function].block_count ||
            (!entry_counts[function] && !state->sum))
            continue;
        bool is_hot = count_callee(apply, function, entry_counts[function]);
        add_calls(apply, function, entry_counts);
        state->is_called = true;
        if (is_hot)
            state->outcome.reason = state->sum ? SP_REASON_MOVED_OUT : SP_REASON_NONE;
        else
            state->result = (struct sp_apply_function){.status = SP_STATUS_NEW};
    }
    sp_arena_destroy(&arena);
}
