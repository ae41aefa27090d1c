/* Starts with a chain for each node, and makes the most gainful merge until none is left.
 *
 * Each chain remembers only its best merge.  That is enough: of any two chains, the one that
 * changed last has rated the other since.  A chain whose partner has changed is rated again when
 * its turn comes.  Chains are bounded, and so is the cost of one merge. */
#include "layout/chains.h"

#include <math.h>

#include "base/heap.h"
#include "base/memory.h"

/* Less than this is rounding. */
static const double least_gain = 1e-9;

struct outer_edge {
    uint32_t neighbour;
    uint32_t edge;
};

struct merger {
    struct sp_chains *chains;
    struct sp_heap queue; /* of chains, by their best gain */
    SP_ARRAY(struct outer_edge) outer;
    sp_layout_list between;
    uint32_t time;
};

struct sp_merge_map sp_merge_map_make(const struct sp_chains *chains, const struct sp_merge *merge)
{
    const struct sp_layout_chain *host = &chains->chains[merge->host];
    double head_size = host->size;
    if (merge->cut < host->nodes.count)
        head_size = chains->places[host->nodes.items[merge->cut]].offset;
    const double sizes[] = {head_size, host->size - head_size, chains->chains[merge->guest].size};
    struct sp_merge_map map = {.chains = chains, .merge = merge};
    double address = 0;
    for (int i = 0; i < SP_PIECE_COUNT; i++) {
        map.shift[merge->pieces[i]] = address;
        address += sizes[merge->pieces[i]];
    }
    map.shift[SP_PIECE_TAIL] -= head_size;
    return map;
}

/* A node is as hot as its edges say, should they say more than its count. */
static void make_single_chains(struct sp_chains *chains)
{
    const struct sp_layout_graph *graph = chains->graph;
    chains->chains = SP_ALLOCATE(struct sp_layout_chain, graph->node_count);
    chains->places = SP_ALLOCATE(struct sp_layout_place, graph->node_count);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        struct sp_layout_chain *chain = &chains->chains[node];
        SP_ARRAY_PUSH(&chain->nodes, node);
        chain->size = sp_layout_size(graph, node);
        chain->count = (double)graph->nodes[node].count;
        chains->places[node].chain = node;
    }
    for (uint32_t index = 0; index < graph->edge_count; index++) {
        const struct sp_layout_edge *edge = &graph->edges[index];
        const uint32_t ends[] = {edge->source, edge->target};
        for (int end = 0; end < 2 && edge->count; end++) {
            struct sp_layout_chain *chain = &chains->chains[ends[end]];
            chain->count = SP_MAX(chain->count, (double)edge->count);
            if (edge->source != edge->target)
                SP_ARRAY_PUSH(&chain->outer_edges, index);
        }
    }
}

static uint32_t other_chain(const struct sp_chains *chains, uint32_t chain, uint32_t index)
{
    const struct sp_layout_edge *edge = &chains->graph->edges[index];
    uint32_t source = chains->places[edge->source].chain;
    return source == chain ? chains->places[edge->target].chain : source;
}

static int compare_outer_edges(const void *left_item, const void *right_item)
{
    const struct outer_edge *left = left_item;
    const struct outer_edge *right = right_item;
    int order = SP_COMPARE(left->neighbour, right->neighbour);
    return order ? order : SP_COMPARE(left->edge, right->edge);
}

static void rate_chain(struct merger *merger, uint32_t index)
{
    struct sp_chains *chains = merger->chains;
    struct sp_layout_chain *chain = &chains->chains[index];
    merger->outer.count = 0;
    for (size_t i = 0; i < chain->outer_edges.count; i++) {
        uint32_t edge = chain->outer_edges.items[i];
        uint32_t neighbour = other_chain(chains, index, edge);
        if (chain->nodes.count + chains->chains[neighbour].nodes.count <= chains->most_nodes)
            SP_ARRAY_PUSH(&merger->outer, (struct outer_edge){neighbour, edge});
    }
    SP_ARRAY_SORT(&merger->outer, compare_outer_edges);

    chain->best = (struct sp_merge){.gain = least_gain};
    chain->rated_at = merger->time;
    for (size_t i = 0; i < merger->outer.count;) {
        uint32_t neighbour = merger->outer.items[i].neighbour;
        merger->between.count = 0;
        for (; i < merger->outer.count && merger->outer.items[i].neighbour == neighbour; i++)
            SP_ARRAY_PUSH(&merger->between, merger->outer.items[i].edge);
        /* The earlier chain is tried first as the host, so ties keep the original order. */
        uint32_t earlier = SP_MIN(index, neighbour);
        uint32_t later = SP_MAX(index, neighbour);
        chains->rate(chains, earlier, later, &merger->between, &chain->best);
        chains->rate(chains, later, earlier, &merger->between, &chain->best);
    }
    if (chain->best.gain > least_gain)
        sp_heap_push(&merger->queue, -chain->best.gain, index);
}

static void append(sp_layout_list *list, const sp_layout_list *source, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++)
        SP_ARRAY_PUSH(list, source->items[i]);
}

static void merge_nodes(struct sp_chains *chains, const struct sp_merge *merge)
{
    struct sp_layout_chain *host = &chains->chains[merge->host];
    const struct sp_layout_chain *guest = &chains->chains[merge->guest];
    sp_layout_list nodes = {0};
    for (int i = 0; i < SP_PIECE_COUNT; i++) {
        if (merge->pieces[i] == SP_PIECE_HEAD)
            append(&nodes, &host->nodes, 0, merge->cut);
        else if (merge->pieces[i] == SP_PIECE_TAIL)
            append(&nodes, &host->nodes, merge->cut, host->nodes.count);
        else
            append(&nodes, &guest->nodes, 0, guest->nodes.count);
    }
    SP_ARRAY_DESTROY(&host->nodes);
    host->nodes = nodes;
    host->count += guest->count;
    host->size = 0;
    for (uint32_t rank = 0; rank < nodes.count; rank++) {
        chains->places[nodes.items[rank]] = (struct sp_layout_place){merge->host, rank, host->size};
        host->size += sp_layout_size(chains->graph, nodes.items[rank]);
    }
}

/* After the nodes have moved.  An edge between the two is on both lists, and is kept once. */
static void merge_edges(struct sp_chains *chains, const struct sp_merge *merge)
{
    struct sp_layout_chain *host = &chains->chains[merge->host];
    const struct sp_layout_chain *guest = &chains->chains[merge->guest];
    append(&host->inner_edges, &guest->inner_edges, 0, guest->inner_edges.count);
    size_t kept = 0;
    for (size_t i = 0; i < host->outer_edges.count; i++) {
        uint32_t edge = host->outer_edges.items[i];
        if (other_chain(chains, merge->host, edge) == merge->host)
            SP_ARRAY_PUSH(&host->inner_edges, edge);
        else
            host->outer_edges.items[kept++] = edge;
    }
    host->outer_edges.count = kept;
    for (size_t i = 0; i < guest->outer_edges.count; i++)
        if (other_chain(chains, merge->host, guest->outer_edges.items[i]) != merge->host)
            SP_ARRAY_PUSH(&host->outer_edges, guest->outer_edges.items[i]);
}

static void destroy_chain(struct sp_layout_chain *chain)
{
    SP_ARRAY_DESTROY(&chain->nodes);
    SP_ARRAY_DESTROY(&chain->inner_edges);
    SP_ARRAY_DESTROY(&chain->outer_edges);
}

static void merge_greedily(struct sp_chains *chains)
{
    struct merger merger = {.chains = chains};
    for (uint32_t index = 0; index < chains->graph->node_count; index++)
        rate_chain(&merger, index);
    for (struct sp_heap_item item; sp_heap_pop(&merger.queue, &item);) {
        const struct sp_layout_chain *chain = &chains->chains[item.value];
        struct sp_merge merge = chain->best;
        if (!chain->nodes.count || -merge.gain != item.key)
            continue;
        struct sp_layout_chain *host = &chains->chains[merge.host];
        struct sp_layout_chain *guest = &chains->chains[merge.guest];
        if (SP_MAX(host->changed_at, guest->changed_at) > chain->rated_at) {
            rate_chain(&merger, item.value);
            continue;
        }
        merge_nodes(chains, &merge);
        merge_edges(chains, &merge);
        destroy_chain(guest);
        host->changed_at = guest->changed_at = ++merger.time;
        rate_chain(&merger, merge.host);
    }
    sp_heap_destroy(&merger.queue);
    SP_ARRAY_DESTROY(&merger.outer);
    SP_ARRAY_DESTROY(&merger.between);
}

static uint32_t line_up(struct sp_chains *chains, uint32_t *order)
{
    struct sp_heap queue = {0};
    for (uint32_t index = 0; index < chains->graph->node_count; index++) {
        const struct sp_layout_chain *chain = &chains->chains[index];
        bool is_first = chains->keeps_entry_first && index == chains->places[0].chain;
        if (chain->nodes.count)
            sp_heap_push(&queue, is_first ? -INFINITY : -sp_layout_density(chain), index);
    }
    uint32_t count = 0;
    uint32_t hot_count = 0;
    for (struct sp_heap_item item; sp_heap_pop(&queue, &item);) {
        struct sp_layout_chain *chain = &chains->chains[item.value];
        for (size_t rank = 0; rank < chain->nodes.count; rank++)
            order[count++] = chain->nodes.items[rank];
        if (item.key < 0)
            hot_count = count;
        destroy_chain(chain);
    }
    sp_heap_destroy(&queue);
    return hot_count;
}

uint32_t sp_chains_arrange(struct sp_chains *chains, uint32_t *order)
{
    make_single_chains(chains);
    merge_greedily(chains);
    uint32_t hot_count = line_up(chains, order);
    free(chains->chains);
    free(chains->places);
    return hot_count;
}
