/* advise INPUT OUTPUT: invents predictions, trip counts, pairs of cases and targets of calls for
 * all of a profile, and raises its counts so that they are believed.  Exact counts have none of
 * these, so this is how programs that are too short to be sampled get to test what the plugin does
 * with them.  Most of what is invented is wrong, as a stale profile may be. */
#include <stdio.h>

#include "base/array.h"
#include "base/count.h"
#include "base/hash.h"
#include "formats/io.h"

enum {
    RAISE = 1000,
    TARGETS = 3,
};

struct adviser {
    const struct sp_unit *unit;
    const struct sp_shape *shape;
    struct sp_context *context;
    uint64_t *random;
    SP_ARRAY(struct sp_site_value) rows;
};

static uint32_t draw(struct adviser *adviser, uint32_t limit)
{
    return (uint32_t)(sp_random_next(adviser->random) % limit);
}

/* Three branches in four are unpredictable, since that changes the most code. */
static void advise_block(struct adviser *adviser, uint32_t block)
{
    uint64_t count = sp_count_multiply(adviser->context->block_counts[block], RAISE);
    adviser->context->block_counts[block] = count;
    uint64_t prediction = draw(adviser, 4) ? SP_PREDICTION_MISSED : 0;
    uint64_t trips = draw(adviser, 2) ? 1 : SP_MOST_TRIPS;
    SP_ARRAY_PUSH(&adviser->rows,
                  (struct sp_site_value){SP_VALUE_PREDICTION, block, NULL, prediction, count});
    SP_ARRAY_PUSH(&adviser->rows,
                  (struct sp_site_value){SP_VALUE_TRIP_COUNT, block, NULL, trips, count});
}

static void advise_edge(struct adviser *adviser, uint32_t edge)
{
    uint64_t count = sp_count_multiply(adviser->context->edge_counts[edge], RAISE);
    adviser->context->edge_counts[edge] = count;
    const struct sp_shape_edge *edges = adviser->shape->edges;
    if (edges[edge].kind != SP_EDGE_CASE)
        return;
    uint32_t first = edge;
    while (first && edges[first - 1].source == edges[edge].source)
        first--;
    uint32_t end = edge;
    while (end < adviser->shape->edge_count && edges[end].source == edges[edge].source)
        end++;
    uint32_t next = first + draw(adviser, end - first);
    SP_ARRAY_PUSH(&adviser->rows,
                  (struct sp_site_value){SP_VALUE_NEXT_CASE, edge, NULL, next, count});
}

/* Any function of the unit will do, whatever its type. */
static void advise_call(struct adviser *adviser, uint32_t call)
{
    const struct sp_shape_call *site = &adviser->shape->calls[call];
    uint64_t count = adviser->context->block_counts[site->block] / TARGETS;
    for (unsigned number = 0; !site->callee && number < TARGETS; number++) {
        const struct sp_function *target =
            &adviser->unit->functions[draw(adviser, adviser->unit->function_count)];
        SP_ARRAY_PUSH(&adviser->rows, sp_call_target(call, target->shape.name, count));
    }
}

static void advise_context(struct adviser adviser, struct sp_arena *arena)
{
    for (uint32_t block = 0; block < adviser.shape->block_count; block++)
        advise_block(&adviser, block);
    for (uint32_t edge = 0; edge < adviser.shape->edge_count; edge++)
        advise_edge(&adviser, edge);
    for (uint32_t call = 0; call < adviser.shape->call_count; call++)
        advise_call(&adviser, call);
    struct sp_site_value *rows =
        SP_ARENA_COPY(arena, struct sp_site_value, adviser.rows.items, adviser.rows.count);
    adviser.context->values = sp_site_values_normalise(rows, adviser.rows.count);
    SP_ARRAY_DESTROY(&adviser.rows);
}

static void advise_object(const struct sp_object *object, struct sp_arena *arena, uint64_t *random)
{
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        for (uint32_t place = 0; place < unit->function_count; place++) {
            const struct sp_function *function = &unit->functions[place];
            for (uint32_t context = 0; context < function->context_count; context++)
                advise_context((struct adviser){.unit = unit,
                                                .shape = &function->shape,
                                                .context = &function->contexts[context],
                                                .random = random},
                               arena);
        }
    }
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("Usage: advise INPUT OUTPUT\n", stderr);
        return 2;
    }
    struct sp_error error;
    uint64_t random = 0;
    struct sp_profile *profile = sp_profile_read(arguments[1], NULL, &error);
    for (size_t number = 0; profile && number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t object = 0; object < recording->objects.count; object++)
            advise_object(&recording->objects.items[object], &profile->arena, &random);
    }
    bool is_written = profile && sp_profile_write(profile, arguments[2], NULL, NULL, &error);
    if (!is_written)
        fprintf(stderr, "advise: %s\n", error.message);
    sp_profile_free(profile);
    return !is_written;
}
