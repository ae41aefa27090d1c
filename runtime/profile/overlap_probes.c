/* Puts the probe counts of two profiles on common CFGs.
 *
 * Each recording is flattened: a function's contexts are added up, and so are the copies that
 * several units hold of one inline function.  The function matcher then pairs its functions with
 * those seen in the recordings before.  Functions that never ran take part too, so that a static
 * function is not mistaken for a namesake.  Where the shapes of a pair differ, the block matcher
 * relates them, and what it leaves over counts for one side alone. */
#include "base/hash.h"
#include "match/blocks.h"
#include "match/functions.h"
#include "profile/overlap_table.h"

struct flat_function {
    struct sp_match_candidate identity; /* its shape has no blocks until a copy has counts */
    double *block_counts;               /* null until then */
    double *edge_counts;
};

struct pairing {
    struct sp_tally *tally;
    /* One for each set of paired functions: the first that had counts, or else the first. */
    SP_ARRAY(struct sp_match_candidate) slots;
    /* Of the recording at hand. */
    unsigned side;
    SP_ARRAY(struct flat_function) functions;
    struct sp_arena scratch;
};

static bool is_same_graph(const struct sp_shape *left, const struct sp_shape *right)
{
    return left->checksum == right->checksum && left->block_count == right->block_count &&
           left->edge_count == right->edge_count;
}

static void add_contexts(struct pairing *pairing, struct flat_function *flat,
                         const struct sp_function *function, double weight)
{
    const struct sp_shape *shape = &function->shape;
    if (!function->context_count)
        return;
    if (!flat->block_counts) {
        flat->identity.shape = shape;
        flat->block_counts = SP_ARENA_NEW(&pairing->scratch, double, shape->block_count);
        flat->edge_counts = SP_ARENA_NEW(&pairing->scratch, double, shape->edge_count);
    }
    if (!is_same_graph(flat->identity.shape, shape))
        return;
    for (uint32_t number = 0; number < function->context_count; number++) {
        const struct sp_context *context = &function->contexts[number];
        for (uint32_t block = 0; block < shape->block_count; block++)
            flat->block_counts[block] += weight * (double)context->block_counts[block];
        for (uint32_t edge = 0; edge < shape->edge_count; edge++)
            flat->edge_counts[edge] += weight * (double)context->edge_counts[edge];
    }
}

static void flatten_unit(struct pairing *pairing, struct sp_index *places,
                         const struct sp_unit *unit, double weight)
{
    for (uint32_t number = 0; number < unit->function_count; number++) {
        const struct sp_function *function = &unit->functions[number];
        uint64_t key = sp_hash_mix(sp_hash_string(function->shape.name), function->body_hash);
        if (!(function->shape.flags & (SP_SHAPE_SHARED | SP_SHAPE_IN_HEADER)))
            key = sp_hash_mix(key, function->id);
        uint32_t place = sp_index_intern(places, key, (uint32_t)pairing->functions.count);
        if (place == pairing->functions.count)
            SP_ARRAY_ADD(&pairing->functions)->identity =
                (struct sp_match_candidate){.shape = &function->shape,
                                            .body_hash = function->body_hash,
                                            .place = sp_hash_string(unit->path)};
        add_contexts(pairing, &pairing->functions.items[place], function, weight);
    }
}

/* SOURCES gives, for each of the slot's PLACE_COUNT places, an index into COUNTS or SP_NONE.
 * Without it the places are the same.  COUNTS is used up. */
static void add_counts(struct pairing *pairing, enum sp_tally_kind kind, uint32_t function,
                       double *counts, uint32_t count, const uint32_t *sources,
                       uint32_t place_count)
{
    for (uint32_t place = 0; place < place_count; place++) {
        uint32_t source = sources ? sources[place] : place;
        if (source == SP_NONE)
            continue;
        sp_tally_add(pairing->tally, pairing->side, kind, function, place, counts[source]);
        counts[source] = 0;
    }
    for (uint32_t source = 0; source < count; source++)
        sp_tally_add(pairing->tally, pairing->side, kind, function, UINT64_MAX - pairing->side,
                     counts[source]);
}

static void add_function(struct pairing *pairing, struct flat_function *flat, uint32_t slot)
{
    if (slot == SP_NONE) {
        slot = (uint32_t)pairing->slots.count;
        SP_ARRAY_PUSH(&pairing->slots, flat->identity);
    }
    if (!flat->block_counts)
        return;
    if (!pairing->slots.items[slot].shape->block_count)
        pairing->slots.items[slot] = flat->identity;
    const struct sp_shape *shape = flat->identity.shape;
    const struct sp_shape *common = pairing->slots.items[slot].shape;
    struct sp_block_match match = {0};
    if (!is_same_graph(shape, common) || sp_shape_body_hash(shape) != sp_shape_body_hash(common))
        match = sp_match_blocks(shape, common, &pairing->scratch);
    uint32_t function = sp_tally_function(pairing->tally, slot, shape->name);
    add_counts(pairing, SP_TALLY_BLOCKS, function, flat->block_counts, shape->block_count,
               match.old_block, common->block_count);
    add_counts(pairing, SP_TALLY_EDGES, function, flat->edge_counts, shape->edge_count,
               match.old_edge, common->edge_count);
}

static void add_recording(struct pairing *pairing, const struct sp_recording *recording)
{
    struct sp_index places = {0};
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        for (size_t unit = 0; unit < object->units.count; unit++)
            flatten_unit(pairing, &places, &object->units.items[unit],
                         (double)recording->weight / SP_WEIGHT_ONE);
    }
    sp_index_destroy(&places);
    uint32_t count = (uint32_t)pairing->functions.count;
    struct sp_match_candidate *candidates =
        SP_ARENA_NEW(&pairing->scratch, struct sp_match_candidate, count);
    for (uint32_t number = 0; number < count; number++)
        candidates[number] = pairing->functions.items[number].identity;
    const struct sp_function_match *matches =
        sp_match_functions(&sp_program_passes, pairing->slots.items, (uint32_t)pairing->slots.count,
                           candidates, count, &pairing->scratch);
    for (uint32_t number = 0; number < count; number++)
        add_function(pairing, &pairing->functions.items[number], matches[number].old_function);
    SP_ARRAY_DESTROY(&pairing->functions);
    sp_arena_destroy(&pairing->scratch);
}

void sp_tally_probes(struct sp_tally *tally, const struct sp_profile *const profiles[2])
{
    /* The second profile and the later recordings come first, so their CFGs are the common ones. */
    struct pairing pairing = {.tally = tally};
    for (pairing.side = 2; pairing.side--;)
        for (size_t recording = profiles[pairing.side]->recordings.count; recording--;)
            add_recording(&pairing, &profiles[pairing.side]->recordings.items[recording]);
    SP_ARRAY_DESTROY(&pairing.slots);
}
