/* shuffle INPUT OUTPUT: makes a profile that fits the code but lies about it, by shuffling the
 * counts within each function.  The benchmark shows with it what a misleading profile costs. */
#include <stdio.h>

#include "base/hash.h"
#include "formats/io.h"

static void shuffle_counts(uint64_t *counts, uint32_t count, uint64_t *random)
{
    for (; count > 1; count--) {
        uint64_t *chosen = &counts[sp_random_next(random) % count];
        uint64_t last = counts[count - 1];
        counts[count - 1] = *chosen;
        *chosen = last;
    }
}

static void shuffle_unit(const struct sp_unit *unit, uint64_t *random)
{
    for (uint32_t number = 0; number < unit->function_count; number++) {
        const struct sp_function *function = &unit->functions[number];
        for (uint32_t at = 0; at < function->context_count; at++) {
            const struct sp_context *context = &function->contexts[at];
            shuffle_counts(context->block_counts, function->shape.block_count, random);
            shuffle_counts(context->edge_counts, function->shape.edge_count, random);
        }
    }
}

static void shuffle_recording(const struct sp_recording *recording, uint64_t *random)
{
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        for (size_t unit = 0; unit < object->units.count; unit++)
            shuffle_unit(&object->units.items[unit], random);
    }
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("Usage: shuffle INPUT OUTPUT\n", stderr);
        return 2;
    }
    struct sp_error error;
    uint64_t random = 0;
    struct sp_profile *profile = sp_profile_read(arguments[1], NULL, &error);
    for (size_t number = 0; profile && number < profile->recordings.count; number++)
        shuffle_recording(&profile->recordings.items[number], &random);
    bool is_written = profile && sp_profile_write(profile, arguments[2], NULL, NULL, &error);
    if (!is_written)
        fprintf(stderr, "shuffle: %s\n", error.message);
    sp_profile_free(profile);
    return !is_written;
}
