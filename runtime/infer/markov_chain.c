/* Solves a Markov chain by eliminating one state after another.
 *
 * This is sparse Gaussian elimination, taking first the states with the fewest pairs of
 * neighbours.  Control-flow graphs are nearly trees, so it adds few links and runs in near-linear
 * time.  Pivots are sums of probabilities rather than differences (Grassmann, Taksar and Heyman,
 * 1985), so a loop that is rarely left loses no precision.  Once the budget for new links is
 * spent, walks that would need one end instead, and the results are too low. */
#include "infer/markov_chain.h"

#include "base/heap.h"
#include "base/memory.h"
#include "infer/parameters.h"

/* These keep every product of two results finite. */
static const double smallest_pivot = 1e-30;
static const double largest_value = 1e100;

struct sp_chain_state {
    double ending; /* the probability that a walk ends here */
    double pivot;  /* the probability of not coming back through eliminated states */
    uint32_t first[2];
    uint32_t degree[2]; /* links to states that are not eliminated */
    uint32_t rank;      /* place in the order; SP_NONE until eliminated */
};

void sp_chain_init(struct sp_chain *chain, uint32_t state_count)
{
    *chain = (struct sp_chain){
        .states = SP_ALLOCATE(struct sp_chain_state, state_count),
        .order = SP_ALLOCATE(uint32_t, state_count),
        .state_count = state_count,
    };
    for (uint32_t state = 0; state < state_count; state++)
        chain->states[state] =
            (struct sp_chain_state){.first = {SP_NONE, SP_NONE}, .rank = SP_NONE};
}

void sp_chain_add(struct sp_chain *chain, uint32_t source, uint32_t target, double probability)
{
    if (target == SP_NONE)
        chain->states[source].ending += probability;
    if (target == SP_NONE || target == source)
        return;
    uint32_t fresh = (uint32_t)chain->links.count;
    uint32_t index = sp_index_intern(&chain->link_of_pair, (uint64_t)source << 32 | target, fresh);
    if (index == fresh) {
        struct sp_chain_link link = {.from = {source, target}};
        for (int direction = SP_FORWARD; direction <= SP_BACKWARD; direction++) {
            struct sp_chain_state *state = &chain->states[link.from[direction]];
            link.next[direction] = state->first[direction];
            state->first[direction] = index;
            state->degree[direction]++;
        }
        SP_ARRAY_PUSH(&chain->links, link);
    }
    chain->links.items[index].weight += probability;
}

/* Unhooks STATE from its neighbours in one direction, and leaves on its list only the links to
 * those that remain.  Returns the weight of these links. */
static double detach(struct sp_chain *chain, uint32_t state, enum sp_direction direction)
{
    double weight = 0;
    uint32_t *place = &chain->states[state].first[direction];
    while (*place != SP_NONE) {
        struct sp_chain_link *link = &chain->links.items[*place];
        struct sp_chain_state *neighbour = &chain->states[link->from[!direction]];
        if (neighbour->rank != SP_NONE) {
            *place = link->next[direction];
            continue;
        }
        neighbour->degree[!direction]--;
        weight += link->weight;
        place = &link->next[direction];
    }
    return weight;
}

#define FOR_EACH_LINK(index, chain, state, direction)                                              \
    for (uint32_t index = (state)->first[direction]; (index) != SP_NONE;                           \
         (index) = (chain)->links.items[index].next[direction])

static void eliminate(struct sp_chain *chain, uint32_t index, bool may_add_links)
{
    struct sp_chain_state *state = &chain->states[index];
    double leaving = state->ending + detach(chain, index, SP_FORWARD);
    state->pivot = SP_MAX(leaving, smallest_pivot);
    detach(chain, index, SP_BACKWARD);
    FOR_EACH_LINK(inward, chain, state, SP_BACKWARD)
    {
        uint32_t source = chain->links.items[inward].from[SP_FORWARD];
        double visits = chain->links.items[inward].weight / state->pivot;
        sp_chain_add(chain, source, SP_NONE, visits * (may_add_links ? state->ending : leaving));
        if (!may_add_links)
            continue;
        FOR_EACH_LINK(outward, chain, state, SP_FORWARD)
        {
            struct sp_chain_link link = chain->links.items[outward];
            sp_chain_add(chain, source, link.from[SP_BACKWARD], visits * link.weight);
        }
    }
}

static double pair_count(const struct sp_chain_state *state)
{
    return (double)state->degree[SP_FORWARD] * state->degree[SP_BACKWARD];
}

void sp_chain_factor(struct sp_chain *chain)
{
    double budget = CHAIN_BUDGET + BUDGET_PER_LINK * (double)chain->links.count;
    struct sp_heap heap = {0};
    for (uint32_t state = 0; state < chain->state_count; state++)
        sp_heap_push(&heap, pair_count(&chain->states[state]), state);
    uint32_t rank = 0;
    for (struct sp_heap_item item; sp_heap_pop(&heap, &item);) {
        double pairs = pair_count(&chain->states[item.value]);
        if (pairs > item.key) {
            sp_heap_push(&heap, pairs, item.value);
            continue;
        }
        budget -= pairs;
        eliminate(chain, item.value, budget >= 0);
        chain->states[item.value].rank = rank;
        chain->order[rank++] = item.value;
    }
    sp_heap_destroy(&heap);
}

void sp_chain_solve(const struct sp_chain *chain, enum sp_direction direction, double *values)
{
    const struct sp_chain_link *links = chain->links.items;
    for (uint32_t rank = 0; rank < chain->state_count; rank++) {
        const struct sp_chain_state *state = &chain->states[chain->order[rank]];
        double passed = values[chain->order[rank]] / state->pivot;
        passed = SP_MIN(passed, largest_value);
        FOR_EACH_LINK(index, chain, state, direction)
        values[links[index].from[!direction]] += passed * links[index].weight;
    }
    for (uint32_t rank = chain->state_count; rank-- > 0;) {
        const struct sp_chain_state *state = &chain->states[chain->order[rank]];
        double sum = values[chain->order[rank]];
        FOR_EACH_LINK(index, chain, state, !direction)
        sum += values[links[index].from[direction]] * links[index].weight;
        sum /= state->pivot;
        values[chain->order[rank]] = SP_MIN(sum, largest_value);
    }
}

void sp_chain_destroy(struct sp_chain *chain)
{
    SP_ARRAY_DESTROY(&chain->links);
    sp_index_destroy(&chain->link_of_pair);
    free(chain->states);
    free(chain->order);
}
