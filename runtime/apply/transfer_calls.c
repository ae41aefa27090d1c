/* Carries over what an old function says about calls: their targets, which old site each is, and
 * how the function behaved where it was inlined. */
#include "apply/source/by_probes.h"
#include "base/count.h"
#include "base/hash.h"
#include "cfg/edges.h"

static uint64_t site_key(struct sp_frame frame)
{
    return sp_hash_mix(frame.function_id, frame.call);
}

static void carry_targets(struct sp_apply_recording *recording, const struct sp_apply_pair *pair,
                          const uint32_t *new_calls)
{
    struct sp_apply *fit = recording->fit;
    const struct sp_shape *shape = &fit->request.functions[pair->function];
    for (uint32_t number = 0; number < pair->old->context_count; number++) {
        const struct sp_context *context = &pair->old->contexts[number];
        for (uint32_t place = 0; place < context->target_count; place++) {
            const struct sp_call_target *target = &context->targets[place];
            uint32_t call =
                target->call < pair->old->shape.call_count ? new_calls[target->call] : SP_NONE;
            if (call == SP_NONE || shape->calls[call].callee)
                continue;
            SP_ARRAY_PUSH(
                &fit->functions[pair->function].targets,
                (struct sp_call_target){call, sp_apply_new_name(recording, target->name),
                                        sp_apply_scale(fit, recording->number, target->count)});
        }
    }
}

/* A branch tells something if it was measured, and has the arms that it had. */
static bool branch_is_known(const struct sp_apply_pair *pair, struct sp_apply_old_counts counts,
                            struct sp_apply_side out, uint32_t block)
{
    for (uint32_t edge = out.first[block]; edge < out.first[block + 1]; edge++) {
        uint32_t old_edge = pair->match.old_edge[out.edges[edge]];
        if (old_edge == SP_NONE || counts.edges[old_edge].evidence == SP_CONFIDENCE_NONE)
            return false;
    }
    return true;
}

static void carry_context(struct sp_apply_recording *recording, const struct sp_apply_pair *pair,
                          const struct sp_context *context)
{
    struct sp_apply *fit = recording->fit;
    const struct sp_shape *shape = &fit->request.functions[pair->function];
    struct sp_arena arena = {0};
    struct sp_apply_side out = sp_apply_edges_out(shape, &arena);
    struct sp_apply_old_counts counts =
        sp_apply_sum_contexts(recording, &pair->old->shape, context, 1, &arena);
    uint64_t *edge_counts = SP_ARENA_NEW(&fit->arena, uint64_t, shape->edge_count);
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (!branch_is_known(pair, counts, out, block))
            continue;
        for (uint32_t place = out.first[block]; place < out.first[block + 1]; place++) {
            uint32_t edge = out.edges[place];
            edge_counts[edge] = sp_apply_scale(fit, recording->number,
                                               context->edge_counts[pair->match.old_edge[edge]]);
        }
    }
    sp_arena_destroy(&arena);

    uint64_t *sites = SP_ARENA_NEW(&fit->arena, uint64_t, context->frame_count);
    for (uint32_t frame = 0; frame < context->frame_count; frame++)
        sites[frame] = site_key(context->frames[frame]);
    SP_ARRAY_PUSH(&fit->functions[pair->function].contexts,
                  (struct sp_apply_context){sites, context->frame_count, edge_counts});
}

void sp_apply_carry_calls(struct sp_apply_recording *recording, const struct sp_apply_pair *pair)
{
    struct sp_apply_state *state = &recording->fit->functions[pair->function];
    const struct sp_shape *shape = &recording->fit->request.functions[pair->function];
    const struct sp_function *old = pair->old;
    uint32_t *new_calls = SP_ARENA_NEW(&recording->arena, uint32_t, old->shape.call_count);
    for (uint32_t call = 0; call < old->shape.call_count; call++)
        new_calls[call] = SP_NONE;
    for (uint32_t call = 0; call < shape->call_count; call++) {
        uint32_t old_call = pair->match.old_call[call];
        if (old_call == SP_NONE)
            continue;
        new_calls[old_call] = call;
        SP_ARRAY_PUSH(&state->origins, (struct sp_apply_origin){
                                           call, site_key((struct sp_frame){old->id, old_call})});
    }
    if (!pair->evidence->is_good)
        return;
    carry_targets(recording, pair, new_calls);
    for (uint32_t context = 0; context < old->context_count; context++)
        carry_context(recording, pair, &old->contexts[context]);
}
