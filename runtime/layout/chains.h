/* Greedy merging of chains of nodes, which the orders of blocks and of functions have in common. */
#ifndef SP_LAYOUT_CHAINS_H
#define SP_LAYOUT_CHAINS_H

#include <stdbool.h>

#include "base/array.h"
#include "layout/layout.h"

/* A merge cuts the host into a head and a tail, and lines these up with the guest. */
enum sp_chain_piece {
    SP_PIECE_HEAD,
    SP_PIECE_TAIL,
    SP_PIECE_GUEST,
    SP_PIECE_COUNT
};

struct sp_merge {
    double gain;
    uint32_t host;
    uint32_t guest;
    uint32_t cut; /* nodes in the head */
    enum sp_chain_piece pieces[SP_PIECE_COUNT];
};

typedef SP_ARRAY(uint32_t) sp_layout_list;

/* A chain has the number of the node that it began as.  It has no nodes once it was a guest. */
struct sp_layout_chain {
    sp_layout_list nodes;
    sp_layout_list inner_edges;
    sp_layout_list outer_edges;
    double size;
    double count;
    struct sp_merge best;
    uint32_t rated_at; /* times are counted in merges */
    uint32_t changed_at;
};

struct sp_layout_place {
    uint32_t chain;
    uint32_t rank;
    double offset;
};

struct sp_chains {
    const struct sp_layout_graph *graph;
    struct sp_layout_chain *chains;
    struct sp_layout_place *places; /* by node */
    uint32_t most_nodes;            /* in one chain */
    bool keeps_entry_first;

    /* Improves on BEST, if it can, with a merge of this host and guest.  EDGES run between them. */
    void (*rate)(const struct sp_chains *chains, uint32_t host, uint32_t guest,
                 const sp_layout_list *edges, struct sp_merge *best);
    void *model;
};

/* Where a merge would put the pieces. */
struct sp_merge_map {
    const struct sp_chains *chains;
    const struct sp_merge *merge;
    double shift[SP_PIECE_COUNT];
};

/* Empty nodes count as one byte, so that no two have the same address. */
static inline double sp_layout_size(const struct sp_layout_graph *graph, uint32_t node)
{
    return graph->nodes[node].size ? (double)graph->nodes[node].size : 1;
}

static inline double sp_layout_density(const struct sp_layout_chain *chain)
{
    return chain->count / chain->size;
}

/* The merge that puts the guest after the whole host. */
static inline struct sp_merge sp_merge_end_to_end(const struct sp_chains *chains, uint32_t host,
                                                  uint32_t guest)
{
    return (struct sp_merge){.host = host,
                             .guest = guest,
                             .cut = (uint32_t)chains->chains[host].nodes.count,
                             .pieces = {SP_PIECE_HEAD, SP_PIECE_TAIL, SP_PIECE_GUEST}};
}

struct sp_merge_map sp_merge_map_make(const struct sp_chains *chains, const struct sp_merge *merge);

static inline double sp_merge_address(const struct sp_merge_map *map, uint32_t node)
{
    const struct sp_layout_place *place = &map->chains->places[node];
    if (place->chain != map->merge->host)
        return place->offset + map->shift[SP_PIECE_GUEST];
    return place->offset +
           map->shift[place->rank < map->merge->cut ? SP_PIECE_HEAD : SP_PIECE_TAIL];
}

/* Merges while there is gain, and fills ORDER with the chains, densest first.  The caller sets the
 * graph, the limit, the flag and the model.  Returns how many nodes come before the cold ones,
 * which keep their order. */
uint32_t sp_chains_arrange(struct sp_chains *chains, uint32_t *order);

#endif
