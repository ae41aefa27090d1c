/* The ext-TSP score, edge by edge, and the search that polishes an order by it. */
#ifndef SP_LAYOUT_SCORE_H
#define SP_LAYOUT_SCORE_H

#include "layout/chains.h"
#include "layout/parameters.h"

struct sp_scorer {
    const struct sp_layout_graph *graph;
    double *fall_through; /* by edge: its score when it is one */
};

/* score.c */
void sp_scorer_init(struct sp_scorer *scorer, const struct sp_layout_graph *graph);
void sp_scorer_destroy(struct sp_scorer *scorer);

/* The score of an edge whose blocks start at these addresses. */
static inline double sp_scorer_rate(const struct sp_scorer *scorer, uint32_t index,
                                    double source_address, double target_address)
{
    const struct sp_layout_edge *edge = &scorer->graph->edges[index];
    double distance = target_address - source_address - sp_layout_size(scorer->graph, edge->source);
    if (distance == 0)
        return scorer->fall_through[index];
    double nearness = 1 - (distance > 0 ? distance / forward_reach : -distance / backward_reach);
    return nearness > 0 ? jump_weight * nearness * (double)edge->count : 0;
}

/* local_search.c: improves the first COUNT places of ORDER, which hold all edges with counts. */
void sp_layout_search_locally(const struct sp_scorer *scorer, uint32_t *order, uint32_t count);

#endif
