/* Carries over what an old function says beside its counts: the values at its sites, which old site
 * each call is, and how the function behaved where it was inlined. */
#include "apply/source/by_probes.h"
#include "base/count.h"
#include "base/hash.h"
#include "cfg/edges.h"

static uint64_t site_key(struct sp_frame frame)
{
    return sp_hash_mix(frame.function_id, frame.call);
}

/* For each old site of the type that KIND has, today's number or SP_NONE. */
static const uint32_t *find_new_sites(struct sp_apply_recording *recording,
                                      const struct sp_apply_pair *pair, uint32_t kind)
{
    const uint32_t *const matches[] = {[SP_SITE_CALL] = pair->match.old_call,
                                       [SP_SITE_BLOCK] = pair->match.old_block,
                                       [SP_SITE_EDGE] = pair->match.old_edge};
    const uint32_t *old_sites = matches[sp_site_type_of(kind)];
    uint32_t old_count = sp_site_count(&pair->old->shape, kind);
    uint32_t new_count = sp_site_count(&recording->apply->request.functions[pair->function], kind);
    uint32_t *new_sites = SP_ARENA_NEW(&recording->arena, uint32_t, old_count);
    for (uint32_t site = 0; site < old_count; site++)
        new_sites[site] = SP_NONE;
    for (uint32_t site = 0; site < new_count; site++)
        if (old_sites[site] != SP_NONE)
            new_sites[old_sites[site]] = site;
    return new_sites;
}

static void carry_values(struct sp_apply_recording *recording, const struct sp_apply_pair *pair)
{
    struct sp_apply *apply = recording->apply;
    const struct sp_shape *shape = &apply->request.functions[pair->function];
    const uint32_t *new_sites[1 << SP_SITE_TYPE_BITS] = {0};
    for (uint32_t number = 0; number < pair->old->context_count; number++) {
        struct sp_site_values values = pair->old->contexts[number].values;
        for (uint32_t place = 0; place < values.count; place++) {
            struct sp_site_value value = values.items[place];
            enum sp_site_type type = sp_site_type_of(value.kind);
            if (!new_sites[type])
                new_sites[type] = find_new_sites(recording, pair, value.kind);
            value.site = new_sites[type][value.site];
            /* A call that has become direct needs no targets. */
            if (value.site == SP_NONE ||
                (value.kind == SP_VALUE_CALL_TARGET && shape->calls[value.site].callee))
                continue;
            if (value.kind == SP_VALUE_NEXT_CASE)
                value.number = value.number < pair->old->shape.edge_count
                                   ? new_sites[SP_SITE_EDGE][value.number]
                                   : SP_NONE;
            value.name = value.name ? sp_apply_new_name(recording, value.name) : NULL;
            value.count = sp_apply_scale(apply, recording->number, value.count);
            SP_ARRAY_PUSH(&apply->functions[pair->function].values, value);
        }
    }
}

/* A branch tells something if it has the arms that it had, and nearly all its runs were measured.
 * Most switches have some arms that left no instruction, such as the default. */
static bool branch_is_known(const struct sp_apply_pair *pair, struct sp_apply_old_counts counts,
                            struct sp_apply_side out, uint32_t block)
{
    uint64_t total = 0;
    uint64_t guessed = 0;
    for (uint32_t edge = out.first[block]; edge < out.first[block + 1]; edge++) {
        uint32_t old_edge = pair->match.old_edge[out.edges[edge]];
        if (old_edge == SP_NONE)
            return false;
        total = sp_count_add(total, counts.edges[old_edge].count);
        if (counts.edges[old_edge].evidence == SP_CONFIDENCE_NONE)
            guessed = sp_count_add(guessed, counts.edges[old_edge].count);
    }
    return guessed <= sp_count_scale(total, CONTEXT_GUESSED_PERCENT, 100);
}

static void carry_context(struct sp_apply_recording *recording, const struct sp_apply_pair *pair,
                          const struct sp_context *context)
{
    struct sp_apply *apply = recording->apply;
    const struct sp_shape *shape = &apply->request.functions[pair->function];
    struct sp_arena arena = {0};
    struct sp_apply_side out = sp_apply_edges_out(shape, &arena);
    struct sp_apply_old_counts counts =
        sp_apply_sum_contexts(recording, &pair->old->shape, context, 1, &arena);
    uint64_t *edge_counts = SP_ARENA_NEW(&apply->arena, uint64_t, shape->edge_count);
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (!branch_is_known(pair, counts, out, block))
            continue;
        for (uint32_t place = out.first[block]; place < out.first[block + 1]; place++) {
            uint32_t edge = out.edges[place];
            edge_counts[edge] = sp_apply_scale(apply, recording->number,
                                               context->edge_counts[pair->match.old_edge[edge]]);
        }
    }
    sp_arena_destroy(&arena);

    uint64_t *sites = SP_ARENA_NEW(&apply->arena, uint64_t, context->frame_count);
    for (uint32_t frame = 0; frame < context->frame_count; frame++)
        sites[frame] = site_key(context->frames[frame]);
    SP_ARRAY_PUSH(&apply->functions[pair->function].contexts,
                  (struct sp_apply_context){sites, context->frame_count, edge_counts});
}

void sp_apply_carry_calls(struct sp_apply_recording *recording, const struct sp_apply_pair *pair)
{
    struct sp_apply_state *state = &recording->apply->functions[pair->function];
    const struct sp_shape *shape = &recording->apply->request.functions[pair->function];
    const struct sp_function *old = pair->old;
    for (uint32_t call = 0; call < shape->call_count; call++) {
        uint32_t old_call = pair->match.old_call[call];
        if (old_call != SP_NONE)
            SP_ARRAY_PUSH(
                &state->origins,
                (struct sp_apply_origin){call, site_key((struct sp_frame){old->id, old_call})});
    }
    if (!pair->evidence->is_good)
        return;
    carry_values(recording, pair);
    for (uint32_t context = 0; context < old->context_count; context++)
        carry_context(recording, pair, &old->contexts[context]);
}
