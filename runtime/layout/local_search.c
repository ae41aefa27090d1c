/* Improves an order of blocks by exchanging two runs of blocks that lie side by side.
 *
 * An exchange makes three cuts.  In a short order, all exchanges are tried.  In a long one, two of
 * the cuts are those that let some edge fall through, and the third is the one that does most for
 * the fall-throughs at its own ends.  Only then is the full score worked out.  Neighbouring runs
 * that no fall-through joins are exchanged too, for shorter jumps. */
#include <string.h>

#include "base/arena.h"
#include "base/memory.h"
#include "layout/parameters.h"
#include "layout/score.h"

/* The places [start, middle) and [middle, end) change over. */
struct exchange {
    uint32_t start;
    uint32_t middle;
    uint32_t end;
};

struct block {
    uint32_t rank;
    uint32_t first_edge[2]; /* out and in, of those with counts */
    double onward;          /* the score of falling through to the next block */
};

struct searcher {
    const struct sp_scorer *scorer;
    const struct sp_layout_graph *graph;
    uint32_t *order;
    uint32_t count;
    struct block *blocks;
    uint32_t (*next_edge)[2];
    double *address;  /* by rank, and one more for the end */
    double *joins[2]; /* by rank: the score of falling into one block, and from another */
    uint32_t *spare;
    int64_t budget;
};

enum {
    OUT,
    IN
};

#define FOR_EACH_HOT_EDGE(index, searcher, node, way)                                              \
    for (uint32_t index = (searcher)->blocks[node].first_edge[way]; (index) != SP_NONE;            \
         (index) = (searcher)->next_edge[index][way])

/* Brings what is known about the places [START, END) up to date with the order. */
static void renumber(struct searcher *searcher, uint32_t start, uint32_t end)
{
    for (uint32_t rank = start; rank < end; rank++) {
        uint32_t node = searcher->order[rank];
        searcher->blocks[node].rank = rank;
        searcher->address[rank + 1] =
            searcher->address[rank] + sp_layout_size(searcher->graph, node);
    }
    for (uint32_t rank = start ? start - 1 : 0; rank < end; rank++) {
        struct block *block = &searcher->blocks[searcher->order[rank]];
        block->onward = 0;
        FOR_EACH_HOT_EDGE(index, searcher, searcher->order[rank], OUT)
        if (searcher->blocks[searcher->graph->edges[index].target].rank == rank + 1)
            block->onward += searcher->scorer->fall_through[index];
    }
}

static double address_after(const struct searcher *searcher, struct exchange exchange,
                            uint32_t rank)
{
    const double *address = searcher->address;
    if (rank < exchange.start || rank >= exchange.end)
        return address[rank];
    if (rank < exchange.middle)
        return address[rank] + address[exchange.end] - address[exchange.middle];
    return address[rank] - address[exchange.middle] + address[exchange.start];
}

static double gain_of(struct searcher *searcher, struct exchange exchange)
{
    double gain = 0;
    for (uint32_t rank = exchange.start; rank < exchange.end; rank++) {
        for (int way = OUT; way <= IN; way++) {
            FOR_EACH_HOT_EDGE(index, searcher, searcher->order[rank], way)
            {
                uint32_t source = searcher->blocks[searcher->graph->edges[index].source].rank;
                uint32_t target = searcher->blocks[searcher->graph->edges[index].target].rank;
                searcher->budget--;
                if (way == IN && source >= exchange.start && source < exchange.end)
                    continue;
                gain += sp_scorer_rate(searcher->scorer, index,
                                       address_after(searcher, exchange, source),
                                       address_after(searcher, exchange, target)) -
                        sp_scorer_rate(searcher->scorer, index, searcher->address[source],
                                       searcher->address[target]);
            }
        }
    }
    return gain;
}

static double heat_at_cuts(const struct searcher *searcher, struct exchange exchange)
{
    const uint32_t cuts[] = {exchange.start, exchange.middle, exchange.end};
    uint64_t heat = 1;
    for (size_t i = 0; i < SP_COUNT_OF(cuts); i++)
        for (uint32_t rank = cuts[i] - 1; rank <= cuts[i] && rank < searcher->count; rank++)
            heat = SP_MAX(heat, searcher->graph->nodes[searcher->order[rank]].count);
    return (double)heat;
}

static bool try_exchange(struct searcher *searcher, struct exchange exchange)
{
    if (gain_of(searcher, exchange) <= least_relative_gain * heat_at_cuts(searcher, exchange))
        return false;
    uint32_t *order = searcher->order;
    size_t first = exchange.middle - exchange.start;
    size_t second = exchange.end - exchange.middle;
    memcpy(searcher->spare, order + exchange.start, first * sizeof *order);
    memmove(order + exchange.start, order + exchange.middle, second * sizeof *order);
    memcpy(order + exchange.start + second, searcher->spare, first * sizeof *order);
    renumber(searcher, exchange.start, exchange.end);
    return true;
}

static bool try_every_exchange(struct searcher *searcher)
{
    bool has_improved = false;
    for (uint32_t start = 1; start < searcher->count; start++)
        for (uint32_t middle = start + 1; middle < searcher->count; middle++)
            for (uint32_t end = middle + 1; end <= searcher->count; end++)
                has_improved |= try_exchange(searcher, (struct exchange){start, middle, end});
    return has_improved;
}

/* Notes the fall-throughs that a block could have with each other place, or forgets them. */
static void note_joins(struct searcher *searcher, uint32_t rank, int way, bool forgets)
{
    if (rank >= searcher->count)
        return;
    FOR_EACH_HOT_EDGE(index, searcher, searcher->order[rank], way)
    {
        const struct sp_layout_edge *edge = &searcher->graph->edges[index];
        uint32_t other = searcher->blocks[way == OUT ? edge->target : edge->source].rank;
        searcher->joins[way][other] = forgets ? 0 : searcher->scorer->fall_through[index];
    }
}

static double onward_of(const struct searcher *searcher, uint32_t rank)
{
    return searcher->blocks[searcher->order[rank]].onward;
}

/* The third cut for an edge from the place SOURCE to the place TARGET, and its worth.  The block
 * before that cut will go on to the one after SOURCE, and the one before TARGET to that after it.
 */
static uint32_t best_third_cut(struct searcher *searcher, uint32_t source, uint32_t target,
                               double *worth)
{
    note_joins(searcher, source + 1, IN, false);
    note_joins(searcher, target - 1, OUT, false);
    uint32_t best = SP_NONE;
    uint32_t last = target > source ? searcher->count : source;
    for (uint32_t cut = target > source ? 1 : target + 1; cut <= last; cut++) {
        if (cut > source && cut <= target)
            cut = target + 1;
        double value =
            searcher->joins[IN][cut - 1] + searcher->joins[OUT][cut] - onward_of(searcher, cut - 1);
        bool is_nearer = cut <= source && target > source;
        if (best == SP_NONE || value > *worth || (value == *worth && is_nearer)) {
            best = cut;
            *worth = value;
        }
    }
    searcher->budget -= last;
    note_joins(searcher, source + 1, IN, true);
    note_joins(searcher, target - 1, OUT, true);
    return best;
}

static bool try_fall_through(struct searcher *searcher, uint32_t index)
{
    const struct sp_layout_edge *edge = &searcher->graph->edges[index];
    uint32_t source = searcher->blocks[edge->source].rank;
    uint32_t target = searcher->blocks[edge->target].rank;
    if (!edge->count || target == 0 || target == source || target == source + 1)
        return false;
    double worth = 0;
    uint32_t cut = best_third_cut(searcher, source, target, &worth);
    double lost = onward_of(searcher, source) + onward_of(searcher, target - 1);
    /* Shorter jumps can make up for a little less falling through. */
    if (searcher->scorer->fall_through[index] + worth < 0.9 * lost)
        return false;
    if (target < source)
        return try_exchange(searcher, (struct exchange){target, cut, source + 1});
    if (cut <= source)
        return try_exchange(searcher, (struct exchange){cut, source + 1, target});
    return try_exchange(searcher, (struct exchange){source + 1, target, cut});
}

static bool try_fall_throughs(struct searcher *searcher)
{
    bool has_improved = false;
    for (uint32_t index = 0; index < searcher->graph->edge_count && searcher->budget > 0; index++)
        has_improved |= try_fall_through(searcher, index);
    return has_improved;
}

/* The first place after RANK that nothing falls into; the end counts as one. */
static uint32_t next_break(const struct searcher *searcher, uint32_t rank)
{
    do
        rank++;
    while (rank < searcher->count && onward_of(searcher, rank - 1) > 0);
    return rank;
}

/* Tries the runs from START on in other orders, which changes only the lengths of jumps. */
static bool try_nearby_runs(struct searcher *searcher, uint32_t start)
{
    uint32_t breaks[NEARBY_RUNS];
    uint32_t count = 0;
    for (uint32_t rank = start; rank < searcher->count && count < NEARBY_RUNS; count++)
        rank = breaks[count] = next_break(searcher, rank);
    for (uint32_t end = 1; end < count; end++)
        for (uint32_t middle = 0; middle < end; middle++)
            if (try_exchange(searcher, (struct exchange){start, breaks[middle], breaks[end]}))
                return true;
    return false;
}

static bool try_long_order(struct searcher *searcher)
{
    bool has_improved = try_fall_throughs(searcher);
    for (uint32_t start = next_break(searcher, 0); start < searcher->count && searcher->budget > 0;
         start = next_break(searcher, start))
        has_improved |= try_nearby_runs(searcher, start);
    return has_improved;
}

static void list_edges(struct searcher *searcher)
{
    const struct sp_layout_graph *graph = searcher->graph;
    for (uint32_t node = 0; node < graph->node_count; node++)
        searcher->blocks[node] = (struct block){.first_edge = {SP_NONE, SP_NONE}};
    for (uint32_t index = 0; index < graph->edge_count; index++) {
        const uint32_t ends[] = {graph->edges[index].source, graph->edges[index].target};
        for (int way = OUT; way <= IN && graph->edges[index].count; way++) {
            searcher->next_edge[index][way] = searcher->blocks[ends[way]].first_edge[way];
            searcher->blocks[ends[way]].first_edge[way] = index;
        }
    }
}

void sp_layout_search_locally(const struct sp_scorer *scorer, uint32_t *order, uint32_t count)
{
    if (count < 3)
        return;
    struct sp_arena arena = {0};
    const struct sp_layout_graph *graph = scorer->graph;
    struct searcher searcher = {
        .scorer = scorer,
        .graph = graph,
        .count = count,
        .blocks = SP_ARENA_NEW(&arena, struct block, graph->node_count),
        .next_edge = sp_arena_allocate(&arena, graph->edge_count, sizeof(uint32_t[2])),
        .address = SP_ARENA_NEW(&arena, double, count + 1),
        .joins = {SP_ARENA_NEW(&arena, double, count + 1), SP_ARENA_NEW(&arena, double, count + 1)},
        .spare = SP_ARENA_NEW(&arena, uint32_t, count),
        .budget = SEARCH_BUDGET,
    };
    searcher.order = order;
    list_edges(&searcher);
    renumber(&searcher, 0, count);
    bool has_improved = true;
    for (int pass = 0; pass < MOST_PASSES && has_improved; pass++)
        has_improved =
            count <= SHORT_ORDER ? try_every_exchange(&searcher) : try_long_order(&searcher);
    sp_arena_destroy(&arena);
}
