/* Decides which functions of a unit are cold.
 *
 * Code that is wrongly called cold is moved far away, and under cold=size made slow, while cold
 * code that is missed only takes up room.  So a zero alone never decides: there must have been the
 * samples to see the code run, and nothing new may lead to it. */
#include "apply/state.h"

/* Why a listed function without counts is not cold, whoever calls it. */
static enum sp_reason reason_for_doubt(const struct sp_apply *apply,
                                       const struct sp_apply_facts *facts)
{
    if (facts->has_run)
        return SP_REASON_WAS_CALLED;
    if (!facts->is_same)
        return SP_REASON_CHANGED;
    if (!facts->had_code)
        return SP_REASON_NO_CODE;
    if (facts->silent_samples < COLD_SAMPLES)
        return SP_REASON_FEW_SAMPLES;
    return apply->request.allow_cold ? SP_REASON_NONE : SP_REASON_COLD_IS_OFF;
}

/* Whether the call may be made although the profile has no count for it. */
static bool call_may_run(const struct sp_apply_state *caller, const struct sp_shape_call *call)
{
    if (!caller->result.block_counts || caller->result.block_counts[call->block] || !caller->sum)
        return true;
    return !caller->sum->blocks[call->block].is_matched;
}

/* Whether code that the profile does not describe may be entered from outside the unit's view. */
static bool is_source_of_doubt(const struct sp_shape *shape, const struct sp_apply_state *state,
                               bool has_caller)
{
    if (state->result.block_counts || state->is_called || state->facts.has_run)
        return true;
    if (state->facts.is_same)
        return false;
    /* An inline function that nothing here calls is not even emitted. */
    return shape->flags & SP_SHAPE_SHARED ? false : !(shape->flags & SP_SHAPE_LOCAL) || !has_caller;
}

/* Marks the functions that code with counts, new code or changed code may call. */
static void mark_called(struct sp_apply *apply)
{
    const struct sp_shape *shapes = apply->request.functions;
    uint32_t function_count = apply->request.function_count;
    struct sp_arena arena = {0};
    bool *has_caller = SP_ARENA_NEW(&arena, bool, function_count);
    for (uint32_t function = 0; function < function_count; function++) {
        for (uint32_t call = 0; call < shapes[function].call_count; call++) {
            uint32_t callee = sp_apply_function_named(apply, shapes[function].calls[call].callee);
            if (callee != SP_NONE && callee != function)
                has_caller[callee] = true;
        }
    }
    uint32_t *pending = SP_ARENA_NEW(&arena, uint32_t, function_count);
    uint32_t depth = 0;
    for (uint32_t function = 0; function < function_count; function++) {
        struct sp_apply_state *state = &apply->functions[function];
        state->is_called = is_source_of_doubt(&shapes[function], state, has_caller[function]);
        if (state->is_called)
            pending[depth++] = function;
    }
    while (depth) {
        uint32_t caller = pending[--depth];
        for (uint32_t number = 0; number < shapes[caller].call_count; number++) {
            const struct sp_shape_call *call = &shapes[caller].calls[number];
            uint32_t callee = sp_apply_function_named(apply, call->callee);
            if (callee == SP_NONE || apply->functions[callee].is_called ||
                !call_may_run(&apply->functions[caller], call))
                continue;
            apply->functions[callee].is_called = true;
            pending[depth++] = callee;
        }
    }
    sp_arena_destroy(&arena);
}

void sp_apply_find_cold(struct sp_apply *apply)
{
    mark_called(apply);
    for (uint32_t function = 0; function < apply->request.function_count; function++) {
        struct sp_apply_state *state = &apply->functions[function];
        if (state->result.block_counts) {
            bool *is_cold =
                SP_ARENA_NEW(&apply->arena, bool, apply->request.functions[function].block_count);
            if (apply->request.allow_cold && state->result.status == SP_STATUS_ANNOTATED &&
                state->sum->proves_zeros)
                sp_engine_find_cold(&apply->engine, &apply->request.functions[function], state->sum,
                                    state->result.block_counts, is_cold);
            state->result.is_cold = is_cold;
        } else if (state->facts.is_listed) {
            enum sp_reason reason = reason_for_doubt(apply, &state->facts);
            if (reason == SP_REASON_NONE && state->is_called)
                reason = SP_REASON_MAY_BE_CALLED;
            state->outcome.reason = reason;
            state->result.status = reason ? SP_STATUS_UNSAMPLED : SP_STATUS_COLD;
        }
    }
}
