/* The block matcher's working state, shared by the files that make it up. */
#ifndef SP_MATCH_BLOCK_STATE_H
#define SP_MATCH_BLOCK_STATE_H

#include "base/heap.h"
#include "base/index.h"
#include "match/blocks.h"
#include "match/pair_by_key.h"

enum sp_way {
    SP_SUCCESSORS,
    SP_PREDECESSORS
};

struct sp_matcher_block {
    const uint32_t *edges[2]; /* by way */
    uint32_t degree[2];
    uint32_t free_degree[2]; /* neighbours without a mate */
    uint32_t first_call;
    uint32_t call_count;
    uint32_t mate;       /* on the other side, or SP_NONE */
    uint64_t exact_key;  /* all its hashes */
    uint64_t label_key;  /* the labels of its edges, in any order; zero without any */
    bool is_settled;     /* its match needs no neighbour to confirm it */
    bool labels_mislead; /* its matched successors contradict them, as after renumbered cases */
    bool labels_prevail; /* they overruled its successors' fingerprints */
};

struct sp_matcher_side {
    const struct sp_shape *shape;
    struct sp_matcher_block *blocks;
    uint64_t *callee; /* by call: the hash of the plain name, or zero */
};

struct sp_offer {
    struct sp_pair pair;
    double bonus;
};

struct sp_matcher {
    struct sp_matcher_side sides[2];
    struct sp_block_match result;
    bool has_callee_hashes; /* on both sides */
    uint32_t matched_count;

    struct sp_index old_edge_by_target;
    struct sp_index old_edge_by_label;
    struct sp_index old_call_by_callee;

    enum sp_block_method level; /* the least certain method that may be used now */
    SP_ARRAY(struct sp_offer) offers;
    struct sp_heap queue; /* of offers */
    struct sp_pairing pairing;
    struct sp_arena arena;
};

static inline const struct sp_shape_edge *sp_matcher_edge(const struct sp_matcher *matcher,
                                                          enum sp_side side, uint32_t edge)
{
    return &matcher->sides[side].shape->edges[edge];
}

static inline struct sp_matcher_block *sp_matcher_block(const struct sp_matcher *matcher,
                                                        enum sp_side side, uint32_t block)
{
    return &matcher->sides[side].blocks[block];
}

/* The block at the far end of an edge that was followed this way. */
static inline uint32_t sp_edge_end(const struct sp_shape_edge *edge, enum sp_way way)
{
    return way == SP_SUCCESSORS ? edge->target : edge->source;
}

/* block_state.c */
void sp_matcher_init(struct sp_matcher *matcher, const struct sp_shape *old_shape,
                     const struct sp_shape *new_shape, struct sp_block_match result);
void sp_matcher_destroy(struct sp_matcher *matcher);
void sp_matcher_join(struct sp_matcher *matcher, struct sp_pair pair);
void sp_matcher_part(struct sp_matcher *matcher, uint32_t new_block);

/* block_state.c: from 0 to 1. */
double sp_matcher_shared_vocabulary(const struct sp_shape_block *before,
                                    const struct sp_shape_block *now);

/* block_state.c: whether the blocks are in handlers that were found to be different ones. */
bool sp_matcher_are_apart(const struct sp_matcher *matcher, struct sp_pair pair);

/* block_state.c: the most certain method that the contents of two blocks justify. */
enum sp_block_method sp_matcher_kinship(const struct sp_matcher *matcher, struct sp_pair pair);

/* block_state.c: an edge of the old shape, or SP_NONE. */
uint32_t sp_matcher_edge_between(const struct sp_matcher *matcher, uint32_t old_source,
                                 uint32_t old_target);
uint32_t sp_matcher_edge_labelled(const struct sp_matcher *matcher, uint32_t old_source,
                                  uint32_t label);

/* propagate.c: proposes a pair, which BONUS makes more attractive than its own merits. */
void sp_matcher_offer(struct sp_matcher *matcher, struct sp_pair pair, double bonus);

/* propagate.c: accepts the best offers, and the neighbours of matched pairs, up to the level. */
void sp_matcher_grow(struct sp_matcher *matcher);

/* propagate.c: sets labels_mislead on every matched new block. */
void sp_matcher_judge_labels(struct sp_matcher *matcher);

/* edges.c: once the blocks are matched. */
void sp_matcher_match_edges(struct sp_matcher *matcher);
void sp_matcher_match_calls(struct sp_matcher *matcher);

#endif
