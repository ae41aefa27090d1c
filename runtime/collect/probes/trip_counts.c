/* How many times an innermost loop goes round, each time that it is entered.
 *
 * Counts give only the mean, which a few long stays can make look like many of middling length.
 * Here a stay lasts from the first sign of the loop to the first sign of other code in the same
 * machine function.  Its trip count is how often its busiest block ran, by the same witnesses that
 * give counts, so that unrolling changes nothing.  A vectorised loop hides its trip count, and is
 * taken for long: otherwise it would be vectorised in every second release. */
#include "collect/probes/order.h"

#include "base/memory.h"
#include "cfg/loops.h"
#include "collect/parameters.h"

struct tally {
    uint32_t sign; /* a block's witness or its test */
    uint32_t count;
};

/* What is known of one machine function in the burst at hand. */
struct stay {
    const struct sp_traced_burst *burst;
    uint32_t context;
    uint32_t header;  /* SP_NONE outside any innermost loop */
    bool was_entered; /* within the burst */
    bool is_long;
    uint32_t tally_count;
    struct tally tallies[TALLIED_BLOCKS];
};

struct counter {
    struct sp_order *order;
    struct stay *stays;       /* by code */
    SP_ARRAY(uint32_t) codes; /* those that the burst has visited */
    struct sp_index loops_by_function;
    SP_ARRAY(uint32_t *) loops;
    struct sp_arena arena;
};

/* A block of a source function that has just run. */
struct sign {
    uint32_t context;
    uint32_t block;
    uint32_t copies;
    bool is_test;
    bool is_firm; /* it cannot have been moved into or out of a loop */
};

static uint32_t header_of(struct counter *counter, const struct sp_map_context *context,
                          uint32_t block)
{
    if (!context->shape)
        return SP_NONE;
    uint32_t next = (uint32_t)counter->loops.count;
    uint32_t number = sp_index_intern(&counter->loops_by_function, context->function_id, next);
    if (number == next)
        SP_ARRAY_PUSH(&counter->loops, sp_shape_innermost_loops(context->shape, &counter->arena));
    return counter->loops.items[number][block];
}

static bool is_called_from_loop(struct counter *counter, uint32_t code, uint32_t number)
{
    const struct stay *stay = &counter->stays[code];
    const struct sp_map_context *contexts = counter->order->map->code.items[code].contexts;
    if (stay->header == SP_NONE)
        return false;
    while (number != SP_NONE && contexts[number].parent != stay->context)
        number = contexts[number].parent;
    const struct sp_map_context *caller = &contexts[stay->context];
    return number != SP_NONE &&
           header_of(counter, caller, caller->shape->calls[contexts[number].call].block) ==
               stay->header;
}

static uint32_t trips_of(const struct stay *stay)
{
    uint32_t trips = stay->is_long ? SP_MOST_TRIPS : 0;
    for (uint32_t number = 0; number < stay->tally_count; number++)
        trips = SP_MAX(trips, stay->tallies[number].count);
    return trips;
}

static void end_stay(struct counter *counter, uint32_t code)
{
    const struct stay *stay = &counter->stays[code];
    if (stay->header == SP_NONE || !stay->was_entered)
        return;
    uint32_t rounded = 1;
    while (rounded < SP_MIN(trips_of(stay), SP_MOST_TRIPS))
        rounded *= 2;
    sp_order_note(counter->order, (struct sp_code_site){code, stay->context, stay->header},
                  SP_VALUE_TRIP_COUNT, rounded, stay->burst->weight);
}

static void add_to_tally(struct stay *stay, struct sign sign)
{
    uint32_t key = 2 * sign.block + sign.is_test;
    uint32_t number = 0;
    while (number < stay->tally_count && stay->tallies[number].sign != key)
        number++;
    if (number == TALLIED_BLOCKS)
        return;
    if (number == stay->tally_count)
        stay->tallies[stay->tally_count++] = (struct tally){.sign = key};
    stay->tallies[number].count += SP_MIN(sign.copies, SP_MOST_TRIPS);
}

static void follow_sign(struct counter *counter, uint32_t code, struct sign sign)
{
    struct stay *stay = &counter->stays[code];
    const struct sp_map_context *contexts = counter->order->map->code.items[code].contexts;
    uint32_t header = header_of(counter, &contexts[sign.context], sign.block);
    if (header != SP_NONE && header == stay->header && sign.context == stay->context) {
        add_to_tally(stay, sign);
        return;
    }
    if (!sign.is_firm)
        return;
    if (is_called_from_loop(counter, code, sign.context)) {
        if (header == SP_NONE)
            return;
        /* With a loop inlined into it, it is not an innermost one. */
        stay->is_long = true;
    }
    end_stay(counter, code);
    stay->was_entered = stay->context != SP_NONE;
    stay->context = sign.context;
    stay->header = header;
    stay->is_long = false;
    stay->tally_count = 0;
    add_to_tally(stay, sign);
}

static void follow_visit(struct counter *counter, const struct sp_visit *visit)
{
    const struct sp_map_block *block =
        &counter->order->map->code.items[visit->code].blocks[visit->block];
    for (uint32_t number = 0; number < block->probe_count; number++) {
        const struct sp_map_probe *probe = &block->probes[number];
        bool is_firm = probe->role != SP_PROBE_WITNESS_MOVABLE || probe->copies > 1;
        follow_sign(counter, visit->code,
                    (struct sign){probe->context, probe->block, probe->copies, false, is_firm});
    }
    for (uint32_t number = 0; number < block->test_count; number++) {
        const struct sp_map_test *test = &block->tests[number];
        if (!test->is_move && test->block != SP_NONE)
            follow_sign(counter, visit->code,
                        (struct sign){test->context, test->block, 1, true, true});
    }
    counter->stays[visit->code].is_long |= block->has_vectors;
}

static void follow_burst(void *reader, const struct sp_visited_burst *burst)
{
    struct counter *counter = reader;
    counter->codes.count = 0;
    for (size_t number = 0; number < burst->count; number++) {
        const struct sp_visit *visit = &burst->visits[number];
        if (visit->code == SP_NONE || !visit->is_entered)
            continue;
        struct stay *stay = &counter->stays[visit->code];
        if (stay->burst != burst->traced) {
            *stay = (struct stay){.burst = burst->traced, .context = SP_NONE, .header = SP_NONE};
            SP_ARRAY_PUSH(&counter->codes, visit->code);
        }
        follow_visit(counter, visit);
    }
    /* A stay that outlasts the burst tells something only if it is no longer short. */
    for (size_t number = 0; number < counter->codes.count; number++) {
        struct stay *stay = &counter->stays[counter->codes.items[number]];
        stay->is_long = trips_of(stay) > SP_FEW_TRIPS;
        if (stay->is_long)
            end_stay(counter, counter->codes.items[number]);
    }
}

void sp_order_read_trip_counts(struct sp_order *order)
{
    struct counter counter = {.order = order,
                              .stays = SP_ALLOCATE(struct stay, order->map->code.count)};
    sp_order_replay(order, follow_burst, &counter);
    free(counter.stays);
    SP_ARRAY_DESTROY(&counter.codes);
    sp_index_destroy(&counter.loops_by_function);
    SP_ARRAY_DESTROY(&counter.loops);
    sp_arena_destroy(&counter.arena);
}
