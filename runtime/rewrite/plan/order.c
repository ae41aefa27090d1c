/* Chooses, for one function, which blocks go to its cold fragment and in what order they stand.
 *
 * Blocks that ran are ordered by ext-TSP.  Those that did not keep the compiler's order, at the end
 * of the hot fragment or in the cold one.  A function without counts keeps its layout. */
#include "base/count.h"
#include "base/hash.h"
#include "base/memory.h"
#include "layout/layout.h"
#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

struct orderer {
    struct sp_rewriter *rewriter;
    const struct sp_cfg *cfg;
    const struct sp_function_counts *counts; /* null unless its blocks have counts */
    struct sp_plan *plan;
    uint32_t *order;    /* the live blocks: the hot fragment, then the cold */
    uint32_t *position; /* of each block in that */
    uint32_t count;
};

static bool has_run(const struct orderer *orderer, uint32_t block)
{
    return orderer->cfg->blocks.items[block].is_reachable &&
           (block == 0 || orderer->counts->block_counts[block]);
}

/* The graph of the blocks that ran, numbered in their old order. */
struct hot_graph {
    struct sp_layout_graph graph;
    SP_ARRAY(struct sp_layout_node) nodes;
    SP_ARRAY(struct sp_layout_edge) edges;
    uint32_t *block_of;
    uint32_t *node_of;
};

static void build_hot_graph(const struct orderer *orderer, struct hot_graph *hot)
{
    const struct sp_cfg *cfg = orderer->cfg;
    hot->block_of = SP_ALLOCATE(uint32_t, cfg->blocks.count);
    hot->node_of = SP_ALLOCATE(uint32_t, cfg->blocks.count);
    for (uint32_t block = 0; block < cfg->blocks.count; block++) {
        if (!has_run(orderer, block))
            continue;
        hot->node_of[block] = (uint32_t)hot->nodes.count;
        hot->block_of[hot->nodes.count] = block;
        SP_ARRAY_PUSH(&hot->nodes, (struct sp_layout_node){cfg->blocks.items[block].size,
                                                           orderer->counts->block_counts[block]});
    }
    for (size_t number = 0; number < cfg->edges.count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        if (edge->kind <= SP_CFG_FALL_THROUGH && has_run(orderer, edge->source) &&
            has_run(orderer, edge->target))
            SP_ARRAY_PUSH(&hot->edges,
                          (struct sp_layout_edge){.source = hot->node_of[edge->source],
                                                  .target = hot->node_of[edge->target],
                                                  .count = orderer->counts->edge_counts[number]});
    }
    hot->graph = (struct sp_layout_graph){hot->nodes.items, hot->edges.items,
                                          (uint32_t)hot->nodes.count, (uint32_t)hot->edges.count};
}

static void order_hot_blocks(struct orderer *orderer)
{
    struct hot_graph hot = {0};
    build_hot_graph(orderer, &hot);
    sp_layout_order_blocks(&hot.graph, orderer->order);
    for (; orderer->count < hot.graph.node_count; orderer->count++)
        orderer->order[orderer->count] = hot.block_of[orderer->order[orderer->count]];
    SP_ARRAY_DESTROY(&hot.nodes);
    SP_ARRAY_DESTROY(&hot.edges);
    free(hot.block_of);
    free(hot.node_of);
}

/* A cold fragment has no dynamic symbol, so a program that prints its stack could not name it. */
static bool may_split(const struct orderer *orderer)
{
    const struct sp_rewriter *rewriter = orderer->rewriter;
    return rewriter->options.splits && !rewriter->is_in_place && orderer->plan->has_frame &&
           !orderer->plan->stays_whole && !(rewriter->names_own_code && orderer->plan->is_exported);
}

static void keep_parts(struct orderer *orderer)
{
    for (uint32_t block = 0; block < orderer->plan->block_count; block++)
        orderer->plan->blocks[block].fragment = orderer->cfg->blocks.items[block].part;
}

static void split_by_counts(struct orderer *orderer)
{
    const struct sp_cfg *cfg = orderer->cfg;
    struct sp_plan_block *blocks = orderer->plan->blocks;
    uint64_t cold_size = 0;
    uint64_t cost = FRAGMENT_COST;
    for (uint32_t block = 0; block < cfg->blocks.count; block++) {
        bool is_cold = orderer->counts->is_cold[block] || cfg->blocks.items[block].part == SP_COLD;
        blocks[block].fragment = is_cold && !has_run(orderer, block);
        if (blocks[block].is_live && blocks[block].fragment == SP_COLD)
            cold_size += blocks[block].old_size;
    }
    for (size_t number = 0; number < cfg->edges.count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        if (edge->kind <= SP_CFG_FALL_THROUGH && has_run(orderer, edge->source) &&
            blocks[edge->target].fragment == SP_COLD)
            cost += CROSSING_COST;
    }
    bool was_split = cfg->blocks.items[cfg->blocks.count - 1].part == SP_COLD;
    if (cold_size <= cost && !was_split)
        keep_parts(orderer);
}

static void order_by_counts(struct orderer *orderer)
{
    if (may_split(orderer))
        split_by_counts(orderer);
    bool keeps_order = !orderer->rewriter->options.orders_blocks;
    if (!keeps_order)
        order_hot_blocks(orderer);
    for (uint32_t block = 0; block < orderer->plan->block_count; block++) {
        if (orderer->plan->blocks[block].is_live && (keeps_order || !has_run(orderer, block)))
            orderer->order[orderer->count++] = block;
    }
}

static void keep_order(struct orderer *orderer)
{
    for (uint32_t block = 0; block < orderer->plan->block_count; block++) {
        if (orderer->plan->blocks[block].is_live)
            orderer->order[orderer->count++] = block;
    }
}

/* In place, a full shuffle would seldom fit; so some functions get only a few exchanges. */
static void order_at_random(struct orderer *orderer)
{
    uint64_t *state = &orderer->rewriter->random_state;
    keep_order(orderer);
    uint32_t odds = orderer->rewriter->is_in_place ? orderer->count / 2 + 1 : 1;
    for (uint32_t position = 1; position < orderer->count; position++) {
        uint32_t other = 1 + (uint32_t)(sp_random_next(state) % position);
        uint32_t block = orderer->order[position];
        if (sp_random_next(state) % odds == 0) {
            orderer->order[position] = orderer->order[other];
            orderer->order[other] = block;
        }
        if (may_split(orderer))
            orderer->plan->blocks[block].fragment = sp_random_next(state) % 2;
        if (sp_random_next(state) % 16 == 0)
            orderer->plan->blocks[block].alignment = LOOP_ALIGNMENT;
    }
}

/* Sorts the order by fragment, and gives each fragment its share. */
static void make_fragments(struct orderer *orderer)
{
    struct sp_plan *plan = orderer->plan;
    uint32_t *order = SP_ARENA_NEW(&orderer->rewriter->arena, uint32_t, orderer->count);
    uint32_t count = 0;
    for (unsigned number = 0; number < SP_PART_LIMIT; number++) {
        struct sp_fragment *fragment = &plan->fragments[number];
        *fragment =
            (struct sp_fragment){.function = orderer->cfg->function, .order = order + count};
        for (uint32_t position = 0; position < orderer->count; position++) {
            uint32_t block = orderer->order[position];
            if (plan->blocks[block].fragment != number)
                continue;
            orderer->position[block] = count;
            order[count++] = block;
            fragment->block_count++;
        }
    }
}

static bool follows(const struct orderer *orderer, uint32_t block, uint32_t next)
{
    const struct sp_plan_block *blocks = orderer->plan->blocks;
    return next < SP_OUTSIDE && orderer->position[next] == orderer->position[block] + 1 &&
           blocks[next].fragment == blocks[block].fragment;
}

static uint64_t count_towards(const struct orderer *orderer, uint32_t block, uint32_t target)
{
    const struct sp_cfg_block *source = &orderer->cfg->blocks.items[block];
    for (uint32_t edge = source->first_edge; edge < source->first_edge + source->edge_count;
         edge++) {
        if (orderer->counts && orderer->cfg->edges.items[edge].target == target)
            return orderer->counts->edge_counts[edge];
    }
    return 0;
}

/* The block that follows is reached by falling through.  If neither way follows, the likelier gets
 * the conditional jump, and so runs one jump and not two. */
static void invert_branches(struct orderer *orderer)
{
    for (uint32_t number = 0; number < orderer->plan->block_count; number++) {
        struct sp_plan_block *block = &orderer->plan->blocks[number];
        if (!block->is_live || block->taken == SP_NONE || follows(orderer, number, block->next))
            continue;
        if (follows(orderer, number, block->taken) ||
            count_towards(orderer, number, block->next) >
                count_towards(orderer, number, block->taken)) {
            uint32_t taken = block->taken;
            block->taken = block->next;
            block->next = taken;
            block->condition ^= 1;
        }
    }
}

static bool jumps_back(const struct orderer *orderer, const struct sp_cfg_edge *edge)
{
    const struct sp_plan_block *source = &orderer->plan->blocks[edge->source];
    return edge->kind <= SP_CFG_FALL_THROUGH && source->is_live &&
           source->fragment == orderer->plan->blocks[edge->target].fragment &&
           orderer->position[edge->target] <= orderer->position[edge->source];
}

static void align_hot_loops(struct orderer *orderer)
{
    const struct sp_cfg *cfg = orderer->cfg;
    const struct sp_fragment *hot = &orderer->plan->fragments[SP_HOT];
    for (size_t number = 0; number < cfg->edges.count; number++) {
        uint32_t head = cfg->edges.items[number].target;
        uint64_t turns = orderer->counts->edge_counts[number];
        if (!turns || !head || !jumps_back(orderer, &cfg->edges.items[number]) ||
            orderer->plan->blocks[head].fragment != SP_HOT)
            continue;
        uint64_t entries = count_towards(orderer, hot->order[orderer->position[head] - 1], head);
        if (turns / LOOP_TURNS >= entries && sp_count_multiply(turns, LOOP_ALIGNMENT) >=
                                                 orderer->rewriter->total_work / LOOP_WORK_DIVISOR)
            orderer->plan->blocks[head].alignment = LOOP_ALIGNMENT;
    }
}

static void measure_heat(struct orderer *orderer)
{
    struct sp_plan *plan = orderer->plan;
    const struct sp_fragment *hot = &plan->fragments[SP_HOT];
    plan->heats = SP_ARENA_NEW(&orderer->rewriter->arena, struct sp_block_heat, plan->block_count);
    for (uint32_t position = 0; position < hot->block_count; position++) {
        uint32_t block = hot->order[position];
        plan->heats[block] =
            sp_block_heat_measure(orderer->cfg, block, orderer->counts->block_counts[block]);
        if (position && plan->blocks[hot->order[position - 1]].next == block)
            plan->heats[block].fall_count =
                (float)count_towards(orderer, hot->order[position - 1], block);
    }
}

/* The alignment that HEAD had, be it by chance; the rewriter counts the evidence for that.  Padding
 * shows an alignment above its own size. */
static uint8_t note_old_alignment(const struct orderer *orderer, uint32_t head)
{
    const struct sp_cfg_block *block = &orderer->cfg->blocks.items[head];
    const struct sp_instruction *instructions = orderer->cfg->instructions.items;
    uint32_t first = block->first_instruction;
    while (first && instructions[first - 1].kind == SP_INSTRUCTION_NOP)
        first--;
    uint64_t padding = block->address - instructions[first].address;
    uint8_t alignment = LOOP_ALIGNMENT;
    for (unsigned step = 0; step < 2 && block->address % (UINT64_C(2) * alignment) == 0; step++) {
        orderer->rewriter->aligned_loops[step]++;
        orderer->rewriter->padded_loops[step] += padding >= alignment;
        alignment *= 2;
    }
    return alignment;
}

/* Without counts, the loops that the compiler aligned stay so. */
static void align_as_before(struct orderer *orderer)
{
    const struct sp_cfg *cfg = orderer->cfg;
    uint8_t least = cfg->arch->least_loop_alignment;
    bool is_entry_aligned = cfg->blocks.items[0].address % least == 0;
    for (size_t number = 0; number < cfg->edges.count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        const struct sp_cfg_block *head = &cfg->blocks.items[edge->target];
        if (!edge->target || head->address % least || !jumps_back(orderer, edge))
            continue;
        const struct sp_instruction *last =
            sp_cfg_last_instruction(cfg, &cfg->blocks.items[edge->source]);
        bool is_padded =
            cfg->instructions.items[head->first_instruction - 1].kind == SP_INSTRUCTION_NOP;
        if (is_padded || (is_entry_aligned && last->kind == SP_INSTRUCTION_BRANCH))
            orderer->plan->blocks[edge->target].alignment =
                head->address % LOOP_ALIGNMENT ? least : note_old_alignment(orderer, edge->target);
    }
}

/* The figures of the present layout, or with ORDER of a new one. */
static struct sp_layout_figures judge_layout(const struct orderer *orderer, const uint32_t *order)
{
    const struct sp_cfg *cfg = orderer->cfg;
    struct sp_layout_figures figures = {0};
    struct sp_layout_node *nodes = SP_ALLOCATE(struct sp_layout_node, cfg->blocks.count);
    uint32_t *identity = SP_ALLOCATE(uint32_t, cfg->blocks.count);
    uint32_t count = order ? orderer->count : (uint32_t)cfg->blocks.count;
    for (uint32_t position = 0; position < count; position++) {
        uint32_t block = order ? order[position] : position;
        nodes[position] = (struct sp_layout_node){cfg->blocks.items[block].size,
                                                  orderer->counts->block_counts[block]};
        identity[position] = position;
    }
    SP_ARRAY(struct sp_layout_edge) edges = {0};
    for (size_t number = 0; number < cfg->edges.count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        uint64_t runs = orderer->counts->edge_counts[number];
        if (edge->kind == SP_CFG_EXCEPTION || !cfg->blocks.items[edge->source].is_reachable)
            continue;
        bool is_direct = edge->kind != SP_CFG_INDIRECT;
        bool falls = order ? is_direct && follows(orderer, edge->source, edge->target)
                           : edge->kind == SP_CFG_FALL_THROUGH;
        if (!falls)
            figures.taken_branches = sp_count_add(figures.taken_branches, runs);
        if (is_direct)
            SP_ARRAY_PUSH(&edges,
                          (struct sp_layout_edge){
                              .source = order ? orderer->position[edge->source] : edge->source,
                              .target = order ? orderer->position[edge->target] : edge->target,
                              .count = runs});
    }
    struct sp_layout_graph graph = {nodes, edges.items, count, (uint32_t)edges.count};
    figures.score = sp_layout_score(&graph, identity);
    SP_ARRAY_DESTROY(&edges);
    free(identity);
    free(nodes);
    return figures;
}

static void choose_layout(struct orderer *orderer)
{
    keep_parts(orderer);
    if (orderer->rewriter->options.is_random)
        order_at_random(orderer);
    else if (orderer->counts)
        order_by_counts(orderer);
    else
        keep_order(orderer);
    sp_rewriter_tie_exclusives(orderer->rewriter, orderer->cfg, orderer->order, orderer->count);
    make_fragments(orderer);
    invert_branches(orderer);
    if (orderer->counts) {
        align_hot_loops(orderer);
        measure_heat(orderer);
        orderer->plan->after = judge_layout(orderer, orderer->plan->fragments[SP_HOT].order);
    } else {
        align_as_before(orderer);
    }
}

void sp_rewriter_order_blocks(struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    struct orderer orderer = {
        .rewriter = rewriter, .cfg = cfg, .plan = &rewriter->plans[cfg->function]};
    if (rewriter->counts &&
        rewriter->counts->functions[cfg->function].status == SP_STATUS_ANNOTATED &&
        cfg->blocks.count) {
        orderer.counts = &rewriter->counts->functions[cfg->function];
        orderer.plan->before = judge_layout(&orderer, NULL);
    }
    if (!orderer.plan->moves)
        return;
    orderer.order = SP_ALLOCATE(uint32_t, cfg->blocks.count);
    orderer.position = SP_ALLOCATE(uint32_t, cfg->blocks.count);
    struct sp_cfg shorter = {0};
    if (cfg->arch->bypasses_jumps && (orderer.counts || rewriter->options.is_random)) {
        sp_plan_bypass_jumps(orderer.plan, cfg, &shorter);
        orderer.cfg = &shorter;
    }
    choose_layout(&orderer);
    free(shorter.blocks.items);
    free(shorter.edges.items);
    free(orderer.order);
    free(orderer.position);
}
