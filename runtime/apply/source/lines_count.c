/* Reads the counts of today's blocks off aligned lines.
 *
 * A line's count is the greatest among its instructions, which the optimiser has moved, merged and
 * copied.  So a block believes its best witness: a call that was counted, then a line that is its
 * alone, then its discriminator on a shared line.  A line that is missing from the profile either
 * never ran or left no instruction, which makes it a weak zero.
 *
 * Each copy of the function is read alone, since GCC keeps discriminators in some and not in
 * others, and the results are added up. */
#include <string.h>

#include "apply/source/by_lines.h"
#include "base/count.h"
#include "base/memory.h"
#include "cfg/edges.h"
#include "symbol/names.h"

/* From the least telling to the most. */
enum witness {
    WITNESS_NONE,
    WITNESS_MISSING_LINE,
    WITNESS_SHARED_LINE, /* with one later block */
    WITNESS_INLINEE,
    WITNESS_DISCRIMINATOR,
    WITNESS_IDLE, /* a call or discriminator that never ran; the first that is firm */
    WITNESS_OWN_LINE,
    WITNESS_OWN_EFFECT,
    WITNESS_CALL,
};

struct reading {
    enum witness witness;
    uint64_t count;
};

/* Counts under keys; of several, the greatest or the sum is kept. */
struct table {
    struct sp_index places;
    SP_ARRAY(uint64_t) counts;
};

/* One copy, on today's lines. */
struct reader {
    const struct sp_listing *listing;
    const struct sp_line_copy *copy;
    const bool *is_callee_known; /* by call */
    const bool *is_arm;          /* by block: only one branch leads there */
    struct table lines;
    struct table positions;
    struct table targets;
    struct table inlinees;
    struct reading *blocks;
};

static uint64_t *entry_of(struct table *table, uint64_t key)
{
    uint32_t place = sp_index_intern(&table->places, key, (uint32_t)table->counts.count);
    return place == table->counts.count ? SP_ARRAY_ADD(&table->counts)
                                        : &table->counts.items[place];
}

static void add_to(struct table *table, uint64_t key, uint64_t count)
{
    uint64_t *entry = entry_of(table, key);
    *entry = sp_count_add(*entry, count);
}

static void raise_to(struct table *table, uint64_t key, uint64_t count)
{
    uint64_t *entry = entry_of(table, key);
    *entry = SP_MAX(*entry, count);
}

/* Null if the key is absent. */
static const uint64_t *look_up(const struct table *table, uint64_t key)
{
    uint32_t place = sp_index_find(&table->places, key);
    return place == SP_NONE ? NULL : &table->counts.items[place];
}

static void destroy_table(struct table *table)
{
    sp_index_destroy(&table->places);
    SP_ARRAY_DESTROY(&table->counts);
}

static bool has_probes(const struct sp_listing *listing)
{
    return listing->forest->object->line_flags & SP_LINES_LLVM_PROBES;
}

static uint32_t todays_offset(const struct sp_listing *listing, struct sp_source_position position)
{
    return sp_index_find(&listing->alignment, sp_line_offset(listing->forest, position));
}

static void fill_tables(struct reader *reader)
{
    const struct sp_line_instance *instance = reader->copy->instance;
    for (size_t number = 0; number < instance->lines.count; number++) {
        const struct sp_line_count *line = &instance->lines.items[number];
        uint32_t offset = todays_offset(reader->listing, line->position);
        raise_to(&reader->lines, offset, line->count);
        raise_to(&reader->positions, sp_line_key(offset, line->position.discriminator),
                 line->count);
        for (size_t place = 0; place < line->targets.count; place++) {
            const struct sp_line_target *target = &line->targets.items[place];
            add_to(&reader->targets, sp_line_key(offset, sp_symbol_base_hash(target->name)),
                   target->count);
        }
    }
    for (size_t number = 0; number < instance->inlinees.count; number++) {
        const struct sp_line_instance *inlinee = &instance->inlinees.items[number];
        uint32_t offset = todays_offset(reader->listing, inlinee->site);
        const char *name = sp_forest_name_of(reader->listing->forest, inlinee);
        add_to(&reader->inlinees, sp_line_key(offset, sp_symbol_base_hash(name)),
               sp_line_entries(inlinee));
    }
}

static void hear(struct reading *reading, enum witness witness, uint64_t count)
{
    if (witness > reading->witness || (witness == reading->witness && count > reading->count))
        *reading = (struct reading){witness, count};
}

static const struct sp_listing_line *line_at(const struct sp_listing *listing, uint32_t offset)
{
    uint32_t number = sp_index_find(&listing->line_numbers, offset);
    return number == SP_NONE ? NULL : &listing->lines[number];
}

/* GCC hands discriminators on when it merges and threads blocks, mostly to hotter code.  So one
 * that has the greatest count of its line says nothing, and one that never ran says much. */
static void read_shared_line(struct reader *reader, const struct sp_shape_line *spot,
                             const struct sp_listing_line *line, uint64_t greatest)
{
    struct reading *reading = &reader->blocks[spot->block];
    uint32_t discriminator = spot->position.discriminator;
    const uint64_t *count = look_up(&reader->positions, sp_line_key(line->offset, discriminator));
    if (discriminator && count && *count < greatest - greatest / 16)
        hear(reading, *count ? WITNESS_DISCRIMINATOR : WITNESS_IDLE, *count);
    else if (line->first_block == spot->block && line->spot_count == 2)
        hear(reading, WITNESS_SHARED_LINE, count ? *count : greatest);
}

/* Zeros are believed most at the head of an arm.  Elsewhere they more often mean that the hot
 * instructions were merged into another line's. */
static void read_spot(struct reader *reader, const struct sp_shape_line *spot)
{
    const struct sp_listing *listing = reader->listing;
    struct reading *reading = &reader->blocks[spot->block];
    const struct sp_listing_line *line =
        line_at(listing, sp_line_offset(listing->forest, spot->position));
    const uint64_t *count = look_up(&reader->lines, line->offset);
    bool is_arm = reader->is_arm[spot->block];
    if (count && *count && line->is_shared)
        read_shared_line(reader, spot, line, *count);
    else if (count && *count)
        hear(reading, spot->has_effect ? WITNESS_OWN_EFFECT : WITNESS_OWN_LINE, *count);
    else if (count && is_arm)
        hear(reading, WITNESS_OWN_LINE, 0);
    else if (line->is_aligned && listing->shape->blocks[spot->block].size &&
             (is_arm || !line->is_shared))
        hear(reading, WITNESS_MISSING_LINE, 0);
}

static void read_call(struct reader *reader, uint32_t number)
{
    const struct sp_listing *listing = reader->listing;
    const struct sp_shape_call *call = &listing->shape->calls[number];
    struct reading *reading = &reader->blocks[call->block];
    uint32_t offset = sp_line_offset(listing->forest, call->position);
    uint64_t key = sp_line_key(offset, listing->callees[number]);
    const uint64_t *called = look_up(&reader->targets, key);
    const uint64_t *inlined = look_up(&reader->inlinees, key);
    const struct sp_listing_line *line = line_at(listing, offset);
    if (!called && !inlined) {
        if (reader->copy->has_calls && reader->is_callee_known[number] && line && line->is_aligned)
            hear(reading, WITNESS_IDLE, 0);
    } else if (sp_index_find(&listing->calls, key) != 1) {
        /* It ran, but there is no telling which of the line's calls did. */
        if (reading->witness == WITNESS_MISSING_LINE)
            reading->witness = WITNESS_NONE;
    } else if (inlined) {
        hear(reading, WITNESS_INLINEE, sp_count_add(*inlined, called ? *called : 0));
    } else {
        hear(reading, WITNESS_CALL, *called);
    }
}

static struct reading read_entry(const struct sp_line_copy *copy)
{
    if (copy->is_part)
        return (struct reading){WITNESS_CALL, 0};
    if (copy->instance->head_count)
        return (struct reading){WITNESS_CALL, copy->instance->head_count};
    if (copy->is_inlined)
        return (struct reading){WITNESS_INLINEE, sp_line_entries(copy->instance)};
    return (struct reading){WITNESS_NONE, 0};
}

static void read_copy(struct reader *reader)
{
    const struct sp_listing *listing = reader->listing;
    memset(reader->blocks, 0, listing->shape->block_count * sizeof *reader->blocks);
    fill_tables(reader);
    reader->blocks[0] = read_entry(reader->copy);
    for (uint32_t spot = 0; spot < listing->spot_count && !has_probes(listing); spot++)
        read_spot(reader, &listing->spots[spot]);
    for (uint32_t call = 0; call < listing->shape->call_count; call++)
        read_call(reader, call);
    destroy_table(&reader->lines);
    destroy_table(&reader->positions);
    destroy_table(&reader->targets);
    destroy_table(&reader->inlinees);
}

static uint64_t scaled(const struct sp_apply *apply, const struct sp_listing *listing,
                       const struct sp_line_copy *copy, uint64_t count)
{
    return sp_apply_scale(apply, listing->forest->object->recording,
                          sp_count_multiply(count, copy->multiple));
}

/* A call that the profile does not count may have gone to a library, or been a built-in. */
static bool *find_known_callees(const struct sp_apply *apply, const struct sp_listing *listing,
                                struct sp_arena *arena)
{
    bool *is_known = SP_ARENA_NEW(arena, bool, listing->shape->call_count);
    for (uint32_t call = 0; call < listing->shape->call_count; call++) {
        const char *callee = listing->shape->calls[call].callee;
        is_known[call] =
            callee && (sp_apply_function_named(apply, callee) != SP_NONE ||
                       sp_forest_mentions(listing->forest,
                                          sp_forest_spelling(listing->forest, callee, arena)));
    }
    return is_known;
}

static bool *find_arms(const struct sp_shape *shape, struct sp_arena *arena)
{
    struct sp_apply_side in = sp_apply_edges_in(shape, arena);
    bool *is_arm = SP_ARENA_NEW(arena, bool, shape->block_count);
    for (uint32_t number = 0; number < shape->edge_count; number++) {
        const struct sp_shape_edge *edge = &shape->edges[number];
        is_arm[edge->target] =
            edge->kind != SP_EDGE_PLAIN && sp_apply_degree(in, edge->target) == 1;
    }
    return is_arm;
}

struct sp_mapped_counts *sp_listing_count(struct sp_apply *apply, uint32_t function,
                                          const struct sp_listing *listing,
                                          const struct sp_line_copy *copies, size_t count)
{
    uint32_t block_count = listing->shape->block_count;
    struct sp_arena arena = {0};
    struct sp_mapped_counts *evidence =
        sp_mapped_counts_new(&apply->request.functions[function], &apply->arena);
    struct sp_apply_tally *tallies = SP_ARENA_NEW(&arena, struct sp_apply_tally, block_count);
    struct reader reader = {.listing = listing,
                            .is_callee_known = find_known_callees(apply, listing, &arena),
                            .is_arm = find_arms(listing->shape, &arena),
                            .blocks = SP_ARENA_NEW(&arena, struct reading, block_count)};
    uint64_t all_heat = 0;
    for (reader.copy = copies; reader.copy < copies + count; reader.copy++) {
        read_copy(&reader);
        uint64_t work = scaled(apply, listing, reader.copy, sp_line_work(reader.copy->instance));
        uint64_t heat = sp_count_add(work, 1);
        evidence->work = sp_count_add(evidence->work, work);
        all_heat = sp_count_add(all_heat, heat);
        for (uint32_t block = 0; block < block_count; block++) {
            struct reading reading = reader.blocks[block];
            struct sp_apply_count heard = {
                .count = scaled(apply, listing, reader.copy, reading.count),
                .evidence =
                    reading.witness >= WITNESS_IDLE ? SP_CONFIDENCE_FIRM : SP_CONFIDENCE_WEAK,
                .is_matched = reading.witness != WITNESS_NONE};
            sp_apply_tally_add(&tallies[block], heard, heat);
        }
    }
    for (uint32_t block = 0; block < block_count; block++)
        evidence->blocks[block] = sp_apply_tally_result(&tallies[block], all_heat);
    evidence->entry_count = evidence->blocks[0].count;
    sp_arena_destroy(&arena);
    return evidence;
}

/* A profile of hashed names can only lead to a function that this unit defines. */
static const char *todays_name(struct sp_apply *apply, const struct sp_line_forest *forest,
                               const char *name)
{
    if (forest->object->line_flags & SP_LINES_MD5_NAMES) {
        uint32_t function = sp_index_find(&forest->functions, sp_symbol_plain_hash(name));
        if (function != SP_NONE)
            return apply->request.functions[function].name;
    }
    return sp_arena_substring(&apply->arena, name, sp_symbol_plain_length(name));
}

struct target_reader {
    struct sp_apply *apply;
    uint32_t function;
    const struct sp_listing *listing;
    const struct sp_line_copy *copy;
    struct sp_index by_line; /* today's indirect calls */
    struct sp_index by_position;
};

static void add_target(const struct target_reader *reader, struct sp_source_position position,
                       struct sp_line_target target)
{
    const struct sp_listing *listing = reader->listing;
    uint32_t offset = todays_offset(listing, position);
    if (sp_index_find(&listing->calls, sp_line_key(offset, sp_symbol_base_hash(target.name))) !=
        SP_NONE)
        return;
    uint32_t call = sp_index_find(&reader->by_line, offset);
    if (call != SP_NONE && sp_index_find(&listing->calls, sp_line_key(offset, 0)) > 1)
        call = has_probes(listing) ? SP_NONE
                                   : sp_index_find(&reader->by_position,
                                                   sp_line_key(offset, position.discriminator));
    if (call != SP_NONE)
        SP_ARRAY_PUSH(&reader->apply->functions[reader->function].values,
                      sp_call_target(call, todays_name(reader->apply, listing->forest, target.name),
                                     scaled(reader->apply, listing, reader->copy, target.count)));
}

/* A target that was inlined there shows as an inlinee. */
static void add_targets_of_copy(const struct target_reader *reader)
{
    const struct sp_line_instance *instance = reader->copy->instance;
    for (size_t number = 0; number < instance->lines.count; number++) {
        const struct sp_line_count *line = &instance->lines.items[number];
        for (size_t target = 0; target < line->targets.count; target++)
            add_target(reader, line->position, line->targets.items[target]);
    }
    for (size_t number = 0; number < instance->inlinees.count; number++) {
        const struct sp_line_instance *inlinee = &instance->inlinees.items[number];
        const char *name = sp_forest_name_of(reader->listing->forest, inlinee);
        add_target(reader, inlinee->site, (struct sp_line_target){name, sp_line_entries(inlinee)});
    }
}

void sp_listing_add_targets(struct sp_apply *apply, uint32_t function,
                            const struct sp_listing *listing, const struct sp_line_copy *copies,
                            size_t count)
{
    struct target_reader reader = {.apply = apply, .function = function, .listing = listing};
    for (uint32_t number = 0; number < listing->shape->call_count; number++) {
        const struct sp_shape_call *call = &listing->shape->calls[number];
        uint32_t offset = sp_line_offset(listing->forest, call->position);
        if (call->callee)
            continue;
        sp_index_intern(&reader.by_line, offset, number);
        sp_index_intern(&reader.by_position, sp_line_key(offset, call->position.discriminator),
                        number);
    }
    for (reader.copy = copies; reader.by_line.count && reader.copy < copies + count; reader.copy++)
        add_targets_of_copy(&reader);
    sp_index_destroy(&reader.by_line);
    sp_index_destroy(&reader.by_position);
}
