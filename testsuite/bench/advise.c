/* advise INPUT OUTPUT: invents predictions and trip counts for every block of a profile, and raises
 * its counts so that they are believed.  Exact counts have neither, so this is how programs that
 * are too short to be sampled get to test what the plugin does with them. */
#include <stdio.h>

#include "base/count.h"
#include "base/hash.h"
#include "formats/io.h"

enum {
    RAISE = 1000
};

/* Three branches in four are unpredictable, since that changes the most code. */
static void advise_context(const struct sp_shape *shape, struct sp_context *context,
                           struct sp_arena *arena, uint64_t *random)
{
    struct sp_site_value *rows =
        SP_ARENA_NEW(arena, struct sp_site_value, 2 * (size_t)shape->block_count);
    size_t row_count = 0;
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        context->edge_counts[edge] = sp_count_multiply(context->edge_counts[edge], RAISE);
    for (uint32_t block = 0; block < shape->block_count; block++) {
        uint64_t count = sp_count_multiply(context->block_counts[block], RAISE);
        context->block_counts[block] = count;
        uint64_t prediction = sp_random_next(random) % 4 ? SP_PREDICTION_MISSED : 0;
        uint64_t trips = sp_random_next(random) % 2 ? 1 : SP_MOST_TRIPS;
        rows[row_count++] =
            (struct sp_site_value){SP_VALUE_PREDICTION, block, NULL, prediction, count};
        rows[row_count++] = (struct sp_site_value){SP_VALUE_TRIP_COUNT, block, NULL, trips, count};
    }
    context->values = sp_site_values_normalise(rows, row_count);
}

static void advise_object(const struct sp_object *object, struct sp_arena *arena, uint64_t *random)
{
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        for (uint32_t place = 0; place < unit->function_count; place++) {
            const struct sp_function *function = &unit->functions[place];
            for (uint32_t context = 0; context < function->context_count; context++)
                advise_context(&function->shape, &function->contexts[context], arena, random);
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
