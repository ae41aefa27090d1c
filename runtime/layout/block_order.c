/* Orders blocks for the ext-TSP score (Newell and Pupyrev, 2020).
 *
 * Chains are merged greedily, and the host may be cut once, where that lets an edge to or from the
 * guest fall through.  A local search then mends what greed got wrong (local_search.c).  Rating a
 * cut costs as much as the host has edges, so cuts stop when their budget is spent. */
#include <string.h>

#include "base/memory.h"
#include "layout/parameters.h"
#include "layout/score.h"

struct model {
    struct sp_scorer scorer;
    int64_t cut_budget;
};

static double rate_edges(const struct model *model, const struct sp_merge_map *map,
                         const sp_layout_list *edges)
{
    double score = 0;
    for (size_t i = 0; i < edges->count; i++) {
        const struct sp_layout_edge *edge = &model->scorer.graph->edges[edges->items[i]];
        score +=
            sp_scorer_rate(&model->scorer, edges->items[i], sp_merge_address(map, edge->source),
                           sp_merge_address(map, edge->target));
    }
    return score;
}

/* What a cut does to the host's own edges.  Only those that cross it change. */
static double rate_cut(struct model *model, const struct sp_merge_map *map)
{
    const sp_layout_list *edges = &map->chains->chains[map->merge->host].inner_edges;
    const struct sp_layout_place *places = map->chains->places;
    model->cut_budget -= (int64_t)edges->count;
    double change = 0;
    for (size_t i = 0; i < edges->count; i++) {
        uint32_t index = edges->items[i];
        uint32_t source = model->scorer.graph->edges[index].source;
        uint32_t target = model->scorer.graph->edges[index].target;
        if ((places[source].rank < map->merge->cut) == (places[target].rank < map->merge->cut))
            continue;
        change +=
            sp_scorer_rate(&model->scorer, index, sp_merge_address(map, source),
                           sp_merge_address(map, target)) -
            sp_scorer_rate(&model->scorer, index, places[source].offset, places[target].offset);
    }
    return change;
}

static void try_merge(const struct sp_chains *chains, struct sp_merge merge,
                      const sp_layout_list *edges, struct sp_merge *best)
{
    uint32_t entry_chain = chains->places[0].chain;
    if ((entry_chain == merge.host && merge.pieces[0] != SP_PIECE_HEAD) ||
        (entry_chain == merge.guest && merge.pieces[0] != SP_PIECE_GUEST))
        return;
    struct model *model = chains->model;
    struct sp_merge_map map = sp_merge_map_make(chains, &merge);
    merge.gain = rate_edges(model, &map, edges);
    if (merge.cut < chains->chains[merge.host].nodes.count) {
        model->cut_budget -= (int64_t)edges->count;
        merge.gain += rate_cut(model, &map);
    }
    if (merge.gain > best->gain)
        *best = merge;
}

/* The cut of the host that would let an edge fall through, or zero. */
static uint32_t cut_for(const struct sp_chains *chains, uint32_t host, uint32_t guest,
                        const struct sp_layout_edge *edge)
{
    const struct sp_layout_place *source = &chains->places[edge->source];
    const struct sp_layout_place *target = &chains->places[edge->target];
    if (source->chain == guest)
        return source->rank + 1 == chains->chains[guest].nodes.count ? target->rank : 0;
    return target->rank == 0 && source->rank + 1 < chains->chains[host].nodes.count
               ? source->rank + 1
               : 0;
}

static void rate(const struct sp_chains *chains, uint32_t host, uint32_t guest,
                 const sp_layout_list *edges, struct sp_merge *best)
{
    static const enum sp_chain_piece forms[][SP_PIECE_COUNT] = {
        {SP_PIECE_HEAD, SP_PIECE_GUEST, SP_PIECE_TAIL},
        {SP_PIECE_TAIL, SP_PIECE_HEAD, SP_PIECE_GUEST},
        {SP_PIECE_GUEST, SP_PIECE_TAIL, SP_PIECE_HEAD},
    };
    const struct model *model = chains->model;
    double ratio =
        sp_layout_density(&chains->chains[host]) / sp_layout_density(&chains->chains[guest]);
    if (ratio > largest_density_ratio || ratio < 1 / largest_density_ratio)
        return;
    struct sp_merge merge = sp_merge_end_to_end(chains, host, guest);
    try_merge(chains, merge, edges, best);
    for (size_t i = 0; i < edges->count && model->cut_budget > 0; i++) {
        merge.cut = cut_for(chains, host, guest, &chains->graph->edges[edges->items[i]]);
        for (size_t form = 0; form < SP_COUNT_OF(forms) && merge.cut; form++) {
            memcpy(merge.pieces, forms[form], sizeof merge.pieces);
            try_merge(chains, merge, edges, best);
        }
    }
}

void sp_layout_order_blocks(const struct sp_layout_graph *graph, uint32_t *order)
{
    struct model model = {.cut_budget = CUT_BUDGET};
    sp_scorer_init(&model.scorer, graph);
    struct sp_chains chains = {.graph = graph,
                               .most_nodes = MOST_BLOCKS_IN_CHAIN,
                               .keeps_entry_first = true,
                               .rate = rate,
                               .model = &model};
    sp_layout_search_locally(&model.scorer, order, sp_chains_arrange(&chains, order));
    sp_scorer_destroy(&model.scorer);
}
