#include "apply/machine/guess.h"

#include "apply/parameters.h"
#include "base/count.h"
#include "base/memory.h"

/* A rough stand-in for GCC's guess: a branch avoids calls, and all the more those that never
 * return. */
static uint64_t guessed_weight(const struct sp_shape *shape, const struct sp_shape_edge *edge,
                               const bool *has_successors)
{
    const struct sp_shape_block *target = &shape->blocks[edge->target];
    if (!has_successors[edge->target] && !(target->flags & SP_BLOCK_RETURNS))
        return 1;
    return target->callee_hash ? sp_apply_parameters.guess_with_call
                               : sp_apply_parameters.guess_without_call;
}

/* The counts that the plugin gave a function have GCC's own guess in them for its new code. */
void sp_guess_probabilities(void *context, uint32_t function, uint32_t *probabilities)
{
    const struct sp_guesser *guesser = context;
    const struct sp_shape *shape = &guesser->unit->functions[function];
    const uint64_t *given =
        guesser->given.function_count ? guesser->given.functions[function].edge_counts : NULL;
    uint64_t *given_sums = SP_ALLOCATE(uint64_t, shape->block_count);
    uint64_t *guessed_sums = SP_ALLOCATE(uint64_t, shape->block_count);
    bool *has_successors = SP_ALLOCATE(bool, shape->block_count);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        has_successors[shape->edges[edge].source] = true;
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint32_t source = shape->edges[edge].source;
        given_sums[source] = sp_count_add(given_sums[source], given ? given[edge] : 0);
        guessed_sums[source] += guessed_weight(shape, &shape->edges[edge], has_successors);
    }
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        uint32_t source = shape->edges[edge].source;
        uint64_t share =
            given && given_sums[source]
                ? sp_count_scale(given[edge], SP_PROBABILITY_ONE, given_sums[source])
                : sp_count_scale(guessed_weight(shape, &shape->edges[edge], has_successors),
                                 SP_PROBABILITY_ONE, guessed_sums[source]);
        probabilities[edge] = (uint32_t)SP_MAX(share, 1);
    }
    free(given_sums);
    free(guessed_sums);
    free(has_successors);
}
