/* Puts the probe counts of two profiles on common CFGs.
 *
 * Each release is flattened: a function's contexts are added up, and so are the copies that several
 * units hold of one inline function.  Its functions are then paired, one to one, with those seen in
 * the releases before, by ever weaker likeness.  Functions that never ran take part too, so that a
 * static function is not mistaken for a namesake.  Where the shapes of a pair differ, the block
 * matcher relates them, and what it leaves over counts for one side alone. */
#include <string.h>

#include "base/hash.h"
#include "io/file.h"
#include "match/blocks.h"
#include "profile/overlap_table.h"
#include "symbol/names.h"

/* What two functions of one plain name have in common, in the order it is tried. */
enum similarity {
    SAME_BODY_AND_UNIT,
    SAME_BODY,
    SAME_UNIT,
    SAME_UNIT_STEM, /* the file name without directory and extension */
    SAME_NAME,
    SIMILARITY_COUNT
};

struct flat_function {
    const struct sp_function *function;
    const char *unit_path;
    const struct sp_shape *shape; /* null until a copy with counts is found */
    double *block_counts;
    double *edge_counts;
    uint32_t slot; /* SP_NONE until it is paired */
};

/* The first function seen of each set of paired ones. */
struct slot {
    const struct sp_function *function;
    const char *unit_path;
    const struct sp_shape *shape; /* of the first with counts */
    uint32_t last_recording;      /* the last one that had a function paired with it */
    uint32_t next;                /* another free slot with the same likeness */
};

struct pairing {
    struct sp_tally *tally;
    SP_ARRAY(struct slot) slots;
    /* Of the release at hand. */
    uint32_t recording;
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
    if (!flat->shape) {
        flat->shape = shape;
        flat->block_counts = SP_ARENA_NEW(&pairing->scratch, double, shape->block_count);
        flat->edge_counts = SP_ARENA_NEW(&pairing->scratch, double, shape->edge_count);
    }
    if (!is_same_graph(flat->shape, shape))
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
            SP_ARRAY_PUSH(&pairing->functions, (struct flat_function){.function = function,
                                                                      .unit_path = unit->path,
                                                                      .slot = SP_NONE});
        add_contexts(pairing, &pairing->functions.items[place], function, weight);
    }
}

static uint64_t similarity_key(const struct sp_function *function, const char *unit_path,
                               enum similarity similarity)
{
    uint64_t key = sp_symbol_plain_hash(function->shape.name);
    if (similarity == SAME_BODY_AND_UNIT || similarity == SAME_BODY)
        key = sp_hash_mix(key, function->body_hash);
    if (similarity == SAME_BODY_AND_UNIT || similarity == SAME_UNIT)
        key = sp_hash_mix(key, sp_hash_string(unit_path));
    if (similarity == SAME_UNIT_STEM) {
        const char *name = sp_file_base_name(unit_path);
        key = sp_hash_mix(key, sp_hash_bytes(name, strcspn(name, ".")));
    }
    return key;
}

static void pair_by(struct pairing *pairing, enum similarity similarity)
{
    struct slot *slots = pairing->slots.items;
    struct sp_index free_slots = {0};
    for (uint32_t number = (uint32_t)pairing->slots.count; number--;) {
        if (slots[number].last_recording == pairing->recording)
            continue;
        uint64_t key = similarity_key(slots[number].function, slots[number].unit_path, similarity);
        slots[number].next = sp_index_find(&free_slots, key);
        sp_index_set(&free_slots, key, number);
    }
    for (size_t number = 0; number < pairing->functions.count; number++) {
        struct flat_function *flat = &pairing->functions.items[number];
        if (flat->slot != SP_NONE)
            continue;
        uint64_t key = similarity_key(flat->function, flat->unit_path, similarity);
        uint32_t found = sp_index_find(&free_slots, key);
        if (found == SP_NONE || slots[found].last_recording == pairing->recording)
            continue;
        flat->slot = found;
        slots[found].last_recording = pairing->recording;
        if (slots[found].next != SP_NONE)
            sp_index_set(&free_slots, key, slots[found].next);
    }
    sp_index_destroy(&free_slots);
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

static void add_function(struct pairing *pairing, struct flat_function *flat)
{
    if (flat->slot == SP_NONE) {
        flat->slot = (uint32_t)pairing->slots.count;
        SP_ARRAY_PUSH(&pairing->slots, (struct slot){.function = flat->function,
                                                     .unit_path = flat->unit_path,
                                                     .last_recording = pairing->recording});
    }
    struct slot *slot = &pairing->slots.items[flat->slot];
    if (!flat->shape)
        return;
    if (!slot->shape)
        slot->shape = flat->shape;
    struct sp_block_match match = {0};
    if (!is_same_graph(flat->shape, slot->shape) ||
        sp_shape_body_hash(flat->shape) != sp_shape_body_hash(slot->shape))
        match = sp_match_blocks(flat->shape, slot->shape, &pairing->scratch);
    uint32_t function = sp_tally_function(pairing->tally, flat->slot, flat->shape->name);
    add_counts(pairing, SP_TALLY_BLOCKS, function, flat->block_counts, flat->shape->block_count,
               match.old_block, slot->shape->block_count);
    add_counts(pairing, SP_TALLY_EDGES, function, flat->edge_counts, flat->shape->edge_count,
               match.old_edge, slot->shape->edge_count);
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
    for (unsigned similarity = 0; similarity < SIMILARITY_COUNT; similarity++)
        pair_by(pairing, (enum similarity)similarity);
    for (size_t number = 0; number < pairing->functions.count; number++)
        add_function(pairing, &pairing->functions.items[number]);
    SP_ARRAY_DESTROY(&pairing->functions);
    sp_arena_destroy(&pairing->scratch);
    pairing->recording++;
}

void sp_tally_probes(struct sp_tally *tally, const struct sp_profile *const profiles[2])
{
    /* The second profile and the later releases come first, so their CFGs are the common ones. */
    struct pairing pairing = {.tally = tally};
    for (pairing.side = 2; pairing.side--;)
        for (size_t recording = profiles[pairing.side]->recordings.count; recording--;)
            add_recording(&pairing, &profiles[pairing.side]->recordings.items[recording]);
    SP_ARRAY_DESTROY(&pairing.slots);
}
