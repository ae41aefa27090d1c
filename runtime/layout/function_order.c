/* Orders functions by cache-directed sort (CDSort), with the parameters that LLVM uses.
 *
 * Two chains gain from being joined as far as the calls between them get shorter, and lose as far
 * as the denser one is diluted, which makes it miss more often in a small model cache. */
#include <math.h>

#include "layout/chains.h"
#include "layout/parameters.h"

struct model {
    double total_size;
    double total_count;
};

/* The distance to the power of -1/4.  Square roots are exact, so the same on every machine. */
static double nearness(double distance)
{
    return 1 / sqrt(sqrt(SP_MAX(fabs(distance), 0.1)));
}

/* How often code of this density is no longer among the entries used last. */
static double expected_misses(const struct model *model, double count, double size)
{
    double share = count / size * CACHE_ENTRY_SIZE / model->total_count;
    for (int entry = 0; entry < CACHE_ENTRIES; entry++)
        count *= share < 1 ? 1 - share : 0;
    return count;
}

static void rate(const struct sp_chains *chains, uint32_t host, uint32_t guest,
                 const sp_layout_list *edges, struct sp_merge *best)
{
    const struct model *model = chains->model;
    const struct sp_layout_chain *first = &chains->chains[host];
    const struct sp_layout_chain *second = &chains->chains[guest];
    struct sp_merge merge = sp_merge_end_to_end(chains, host, guest);
    struct sp_merge_map map = sp_merge_map_make(chains, &merge);
    merge.gain = miss_weight *
                 (expected_misses(model, first->count, first->size) +
                  expected_misses(model, second->count, second->size) -
                  expected_misses(model, first->count + second->count, first->size + second->size));
    for (size_t i = 0; i < edges->count; i++) {
        const struct sp_layout_edge *call = &chains->graph->edges[edges->items[i]];
        double site = sp_merge_address(&map, call->source) + (double)call->offset;
        merge.gain += (double)call->count * (nearness(sp_merge_address(&map, call->target) - site) -
                                             nearness(model->total_size));
    }
    /* Small chains go first: they cost their neighbours least. */
    merge.gain /= SP_MIN(first->size, second->size);
    if (merge.gain > best->gain)
        *best = merge;
}

void sp_layout_order_functions(const struct sp_layout_graph *graph, uint32_t *order)
{
    struct model model = {.total_count = 1};
    for (uint32_t node = 0; node < graph->node_count; node++) {
        model.total_size += sp_layout_size(graph, node);
        model.total_count += (double)graph->nodes[node].count;
    }
    struct sp_chains chains = {
        .graph = graph, .most_nodes = MOST_FUNCTIONS_IN_CHAIN, .rate = rate, .model = &model};
    sp_chains_arrange(&chains, order);
}
