/* Grows a match of blocks outwards from the pairs that it has, best candidate first.
 *
 * The free neighbours of two mates are candidates for each other.  A candidate scores by its
 * contents, and by each edge that joins it to matched blocks in the same way on both sides.  An
 * edge counts in full only if it leaves no choice: it has the same label, or its other end has no
 * other free neighbour.  So identical arms are told apart from the branch, not from the join.
 * The neighbours of a large switch are not all tried with each other, but sorted by key. */
#include "match/block_state.h"
#include "match/parameters.h"

/* What the neighbours say about a pair. */
struct support {
    double score;
    bool is_compelling; /* some edge leaves no choice */
    bool is_contradicted;
};

static const struct sp_shape_block *contents(const struct sp_matcher *matcher, enum sp_side side,
                                             struct sp_pair pair)
{
    return &matcher->sides[side].shape->blocks[pair.index[side]];
}

static bool have_positions(const struct sp_matcher *matcher, struct sp_pair pair)
{
    return contents(matcher, SP_OLD, pair)->flags & contents(matcher, SP_NEW, pair)->flags &
           SP_BLOCK_HAS_POSITION;
}

static int64_t line_shift(const struct sp_matcher *matcher, struct sp_pair pair)
{
    return (int64_t)contents(matcher, SP_NEW, pair)->position.line_offset -
           contents(matcher, SP_OLD, pair)->position.line_offset;
}

static int64_t index_shift(struct sp_pair pair)
{
    return (int64_t)pair.index[SP_NEW] - pair.index[SP_OLD];
}

/* Tie-breakers: a block tends to move as far as its neighbour did. */
static double score_shifts(const struct sp_matcher *matcher, struct sp_pair pair,
                           struct sp_pair neighbour)
{
    double score = index_shift(pair) == index_shift(neighbour) ? block_weights.same_order : 0;
    if (have_positions(matcher, pair) && have_positions(matcher, neighbour) &&
        line_shift(matcher, pair) == line_shift(matcher, neighbour))
        score += block_weights.same_line_shift;
    return score;
}

/* Whether two edges from mates are known to be taken on different occasions. */
static bool labels_conflict(const struct sp_matcher *matcher, const struct sp_shape_edge *old_edge,
                            const struct sp_shape_edge *new_edge)
{
    if (!old_edge->label || !new_edge->label || old_edge->label == new_edge->label)
        return false;
    return sp_matcher_edge_labelled(matcher, old_edge->source, new_edge->label) != SP_NONE;
}

static void add_support(const struct sp_matcher *matcher, struct sp_pair pair, enum sp_way way,
                        const struct sp_shape_edge *edge, struct support *support)
{
    const struct sp_matcher_block *end = sp_matcher_block(matcher, SP_NEW, sp_edge_end(edge, way));
    if (end->mate == SP_NONE)
        return;
    uint32_t old_index = way == SP_SUCCESSORS
                             ? sp_matcher_edge_between(matcher, pair.index[SP_OLD], end->mate)
                             : sp_matcher_edge_between(matcher, end->mate, pair.index[SP_OLD]);
    if (old_index == SP_NONE) {
        support->score += block_weights.missing_edge;
        return;
    }
    const struct sp_shape_edge *old_edge = sp_matcher_edge(matcher, SP_OLD, old_index);
    uint32_t choices = SP_MAX(end->free_degree[!way],
                              sp_matcher_block(matcher, SP_OLD, end->mate)->free_degree[!way]);
    if (way == SP_PREDECESSORS && !end->labels_mislead) {
        if (labels_conflict(matcher, old_edge, edge)) {
            support->score += block_weights.wrong_label;
            support->is_contradicted = true;
            return;
        }
        if (edge->label && edge->label == old_edge->label)
            choices = 1;
        else if (edge->label && old_edge->label && edge->kind != SP_EDGE_CONDITION)
            support->is_contradicted = true; /* one case was dropped and another added */
    }
    struct sp_pair neighbour = {{end->mate, sp_edge_end(edge, way)}};
    support->score += block_weights.edge[way] / choices + score_shifts(matcher, pair, neighbour);
    support->is_compelling |= choices == 1;
}

static bool tests_differ(const struct sp_shape_block *before, const struct sp_shape_block *now)
{
    return before->test_hash && now->test_hash && before->test_hash != now->test_hash;
}

/* Its place is no reason to take a branch for one that tested something else altogether. */
static bool are_strangers(const struct sp_matcher *matcher, struct sp_pair pair)
{
    const struct sp_shape_block *before = contents(matcher, SP_OLD, pair);
    const struct sp_shape_block *now = contents(matcher, SP_NEW, pair);
    return tests_differ(before, now) && now->callee_hash && before->vocabulary && now->vocabulary &&
           !(before->vocabulary & now->vocabulary);
}

static double score_contents(const struct sp_matcher *matcher, struct sp_pair pair,
                             enum sp_block_method kinship)
{
    const struct sp_shape_block *before = contents(matcher, SP_OLD, pair);
    const struct sp_shape_block *now = contents(matcher, SP_NEW, pair);
    const struct sp_matcher_block *old = sp_matcher_block(matcher, SP_OLD, pair.index[SP_OLD]);
    const struct sp_matcher_block *new = sp_matcher_block(matcher, SP_NEW, pair.index[SP_NEW]);
    double score = block_weights.kinship[kinship];
    if (kinship == SP_BLOCK_BY_CALLS && before->loose_hash == now->loose_hash)
        score += block_weights.same_operations;
    if (kinship != SP_BLOCK_BY_STRICT_HASH)
        score += block_weights.same_vocabulary * sp_matcher_shared_vocabulary(before, now);
    if (tests_differ(before, now))
        score += block_weights.other_test;
    if (new->label_key &&new->label_key == old->label_key)
        score += block_weights.same_labels;
    if (SP_MIN(old->degree[SP_SUCCESSORS], 3) != SP_MIN(new->degree[SP_SUCCESSORS], 3))
        score += block_weights.other_degree;
    return score + block_weights.same_size * (SP_MIN(before->size, now->size) + 1.0) /
                       (SP_MAX(before->size, now->size) + 1.0);
}

/* False if the pair cannot be accepted now. */
static bool rate(const struct sp_matcher *matcher, const struct sp_offer *offer, double *score)
{
    struct sp_pair pair = offer->pair;
    const struct sp_matcher_block *block = sp_matcher_block(matcher, SP_NEW, pair.index[SP_NEW]);
    if (block->mate != SP_NONE ||
        sp_matcher_block(matcher, SP_OLD, pair.index[SP_OLD])->mate != SP_NONE)
        return false;
    enum sp_block_method kinship = sp_matcher_kinship(matcher, pair);
    if (kinship > matcher->level || sp_matcher_are_apart(matcher, pair))
        return false;
    struct support support = {0};
    for (int way = SP_SUCCESSORS; way <= SP_PREDECESSORS; way++)
        for (uint32_t i = 0; i < SP_MIN(block->degree[way], EDGES_SCORED); i++)
            add_support(matcher, pair, way, sp_matcher_edge(matcher, SP_NEW, block->edges[way][i]),
                        &support);
    *score = offer->bonus + support.score + score_contents(matcher, pair, kinship);
    if (kinship != SP_BLOCK_BY_POSITION)
        return *score > 0;
    return (support.is_compelling || offer->bonus > 0) && !support.is_contradicted &&
           !are_strangers(matcher, pair) && *score >= block_weights.least_by_position;
}

void sp_matcher_offer(struct sp_matcher *matcher, struct sp_pair pair, double bonus)
{
    struct sp_offer offer = {pair, bonus};
    double score;
    if (!rate(matcher, &offer, &score))
        return;
    sp_heap_push(&matcher->queue, -score, (uint32_t)matcher->offers.count);
    SP_ARRAY_PUSH(&matcher->offers, offer);
}

/* The ways to sort the many neighbours of one block.  Zero is no key. */
static uint64_t neighbour_key(const struct sp_matcher *matcher, enum sp_side side,
                              const struct sp_shape_edge *edge, enum sp_way way, size_t choice)
{
    uint32_t end = sp_edge_end(edge, way);
    const struct sp_shape_block *block = &matcher->sides[side].shape->blocks[end];
    const uint64_t keys[] = {edge->label, sp_matcher_block(matcher, side, end)->exact_key,
                             block->callee_hash, block->loose_hash, 1};
    return keys[choice];
}

enum {
    NEIGHBOUR_KEY_COUNT = 5
};

static void offer_many_neighbours(struct sp_matcher *matcher, struct sp_pair mates, enum sp_way way)
{
    for (size_t choice = 0; choice < NEIGHBOUR_KEY_COUNT; choice++) {
        for (int side = SP_OLD; side <= SP_NEW; side++) {
            const struct sp_matcher_block *block =
                sp_matcher_block(matcher, side, mates.index[side]);
            for (uint32_t i = 0; i < block->degree[way]; i++) {
                const struct sp_shape_edge *edge =
                    sp_matcher_edge(matcher, side, block->edges[way][i]);
                uint64_t key = neighbour_key(matcher, side, edge, way, choice);
                uint32_t end = sp_edge_end(edge, way);
                if (key && sp_matcher_block(matcher, side, end)->mate == SP_NONE)
                    sp_pairing_add(&matcher->pairing, side, key, end);
            }
        }
        sp_pairing_run(&matcher->pairing, SP_REPEATS_IF_AS_MANY);
        for (size_t i = 0; i < matcher->pairing.pairs.count; i++)
            sp_matcher_offer(matcher, matcher->pairing.pairs.items[i], 0);
    }
}

static void offer_neighbours(struct sp_matcher *matcher, uint32_t new_block, enum sp_way way,
                             bool even_many)
{
    const struct sp_matcher_block *new = sp_matcher_block(matcher, SP_NEW, new_block);
    if (new->mate == SP_NONE || !new->free_degree[way])
        return;
    const struct sp_matcher_block *old = sp_matcher_block(matcher, SP_OLD, new->mate);
    if (!old->free_degree[way])
        return;
    if (SP_MAX(old->degree[way], new->degree[way]) > FEW_NEIGHBOURS) {
        if (even_many)
            offer_many_neighbours(matcher, (struct sp_pair){{new->mate, new_block}}, way);
        return;
    }
    for (uint32_t i = 0; i < old->degree[way]; i++) {
        for (uint32_t j = 0; j < new->degree[way]; j++) {
            struct sp_pair pair = {{
                sp_edge_end(sp_matcher_edge(matcher, SP_OLD, old->edges[way][i]), way),
                sp_edge_end(sp_matcher_edge(matcher, SP_NEW, new->edges[way][j]), way),
            }};
            sp_matcher_offer(matcher, pair, 0);
        }
    }
}

static void judge_labels_of(struct sp_matcher *matcher, struct sp_matcher_block *block)
{
    uint32_t agreeing = 0;
    uint32_t conflicting = 0;
    for (uint32_t i = 0; i < block->degree[SP_SUCCESSORS]; i++) {
        const struct sp_shape_edge *edge =
            sp_matcher_edge(matcher, SP_NEW, block->edges[SP_SUCCESSORS][i]);
        uint32_t old_index =
            sp_matcher_edge_between(matcher, block->mate, matcher->result.old_block[edge->target]);
        if (old_index == SP_NONE)
            continue;
        const struct sp_shape_edge *old_edge = sp_matcher_edge(matcher, SP_OLD, old_index);
        agreeing += edge->label == old_edge->label;
        conflicting += labels_conflict(matcher, old_edge, edge);
    }
    block->labels_mislead = (uint64_t)conflicting * 8 > agreeing;
}

void sp_matcher_judge_labels(struct sp_matcher *matcher)
{
    for (uint32_t index = 0; index < matcher->sides[SP_NEW].shape->block_count; index++)
        if (matcher->result.old_block[index] != SP_NONE)
            judge_labels_of(matcher, sp_matcher_block(matcher, SP_NEW, index));
}

/* The new pair also leaves its siblings fewer choices. */
static void accept(struct sp_matcher *matcher, struct sp_pair pair)
{
    sp_matcher_join(matcher, pair);
    struct sp_matcher_block *block = sp_matcher_block(matcher, SP_NEW, pair.index[SP_NEW]);
    judge_labels_of(matcher, block);
    for (int way = SP_SUCCESSORS; way <= SP_PREDECESSORS; way++) {
        offer_neighbours(matcher, pair.index[SP_NEW], way, true);
        for (uint32_t i = 0; i < block->degree[way]; i++) {
            const struct sp_shape_edge *edge =
                sp_matcher_edge(matcher, SP_NEW, block->edges[way][i]);
            offer_neighbours(matcher, sp_edge_end(edge, way), !way, false);
        }
    }
}

void sp_matcher_grow(struct sp_matcher *matcher)
{
    sp_matcher_judge_labels(matcher);
    for (uint32_t block = 0; block < matcher->sides[SP_NEW].shape->block_count; block++) {
        offer_neighbours(matcher, block, SP_SUCCESSORS, true);
        offer_neighbours(matcher, block, SP_PREDECESSORS, true);
    }
    for (struct sp_heap_item item; sp_heap_pop(&matcher->queue, &item);) {
        struct sp_offer offer = matcher->offers.items[item.value];
        double score;
        if (!rate(matcher, &offer, &score))
            continue;
        if (-score > item.key)
            sp_heap_push(&matcher->queue, -score, item.value);
        else
            accept(matcher, offer.pair);
    }
    matcher->offers.count = 0;
}
