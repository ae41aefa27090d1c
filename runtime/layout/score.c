/* The ext-TSP score: edges earn their count if they fall through, and a little if they are short.
 */
#include "layout/score.h"

#include "base/memory.h"
#include "layout/parameters.h"

void sp_scorer_init(struct sp_scorer *scorer, const struct sp_layout_graph *graph)
{
    *scorer = (struct sp_scorer){graph, SP_ALLOCATE(double, graph->edge_count)};
    uint32_t *successors = SP_ALLOCATE(uint32_t, graph->node_count);
    for (uint32_t index = 0; index < graph->edge_count; index++)
        successors[graph->edges[index].source]++;
    for (uint32_t index = 0; index < graph->edge_count; index++) {
        const struct sp_layout_edge *edge = &graph->edges[index];
        scorer->fall_through[index] =
            (double)edge->count * (successors[edge->source] == 1 ? unconditional_weight : 1);
    }
    free(successors);
}

void sp_scorer_destroy(struct sp_scorer *scorer)
{
    free(scorer->fall_through);
}

double sp_layout_score(const struct sp_layout_graph *graph, const uint32_t *order)
{
    double *address = SP_ALLOCATE(double, graph->node_count);
    for (uint32_t rank = 1; rank < graph->node_count; rank++)
        address[order[rank]] = address[order[rank - 1]] + sp_layout_size(graph, order[rank - 1]);
    struct sp_scorer scorer;
    sp_scorer_init(&scorer, graph);
    double score = 0;
    for (uint32_t index = 0; index < graph->edge_count; index++) {
        const struct sp_layout_edge *edge = &graph->edges[index];
        score += sp_scorer_rate(&scorer, index, address[edge->source], address[edge->target]);
    }
    sp_scorer_destroy(&scorer);
    free(address);
    return score;
}
